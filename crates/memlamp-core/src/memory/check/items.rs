//! Splits the value of `checks` into the text of each check, so that a slip in one does not cost the others.

use crate::limits;

/// A list that is longer is not split, and so is reported as one check that cannot be read.
const MOST_ITEMS: usize = 4 * limits::CHECKS;

#[derive(Default)]
pub(super) struct Items {
    /// The comments before the first item.
    pub comments: Vec<String>,
    /// Each without its dash, and with its first line's indent taken from every line.
    pub items: Vec<String>,
}

/// `raw` is a block list, a flow list or a single map.
pub(super) fn split(raw: &str) -> Items {
    let lines: Vec<&str> = raw.lines().filter(|line| !line.trim().is_empty()).collect();
    let (comments, lines) = lines.split_at(lines.iter().take_while(|line| is_comment(line)).count());
    let comments = comments.iter().map(|line| line.trim().to_owned()).collect();
    let Some(first) = lines.first() else { return Items::default() };
    let whole = dedent(lines, indent(first));
    let items = if whole.len() > limits::YAML_VALUE {
        None
    } else if ["~", "null"].contains(&whole.trim()) {
        Some(Vec::new())
    } else if after_dash(first).is_some() {
        Some(block_items(lines))
    } else {
        split_flow(&whole, '[')
    };
    Items { comments, items: items.filter(|items| items.len() <= MOST_ITEMS).unwrap_or_else(|| vec![whole]) }
}

impl Items {
    /// The lines of a block list.
    pub fn block_lines(&self) -> Vec<String> {
        let mut lines = if self.items.is_empty() { Vec::new() } else { self.comments.clone() };
        for item in &self.items {
            for (number, line) in item.lines().enumerate() {
                lines.push(format!("{} {line}", if number == 0 { '-' } else { ' ' }));
            }
        }
        lines
    }
}

pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn dedent(lines: &[&str], width: usize) -> String {
    lines.iter().map(|line| &line[indent(line).min(width)..]).collect::<Vec<_>>().join("\n")
}

fn after_dash(line: &str) -> Option<&str> {
    line[indent(line)..].strip_prefix('-').filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '{']))
}

fn block_items(lines: &[&str]) -> Vec<String> {
    let depth = indent(lines[0]);
    let starts_item = |line: &str| indent(line) <= depth && after_dash(line).is_some();
    let mut items = Vec::new();
    for group in lines.chunk_by(|_, next| !starts_item(next)) {
        let without_dash = group[0].replacen('-', " ", 1);
        let mut group = group.to_vec();
        group[0] = &without_dash;
        group.retain(|line| !line.trim().is_empty());
        if let Some(first) = group.first() {
            items.push(dedent(&group, indent(first)));
        }
    }
    items
}

/// The parts of `[a, b]` or `{a, b}`, split at the commas that are outside quotes and inner brackets. `None` if the
/// text does not start with `opening`, or is not closed at its end.
pub(super) fn split_flow(text: &str, opening: char) -> Option<Vec<String>> {
    let mut characters = text.strip_prefix(opening)?.chars();
    let (mut parts, mut part) = (Vec::new(), String::new());
    let (mut depth, mut previous) = (0, opening);
    while let Some(c) = characters.next() {
        match c {
            // An apostrophe within a plain value opens nothing. One after a closing one is YAML's way to escape it.
            '\'' | '"' if "[{,:".contains(previous) || (c == '\'' && previous == '\0') => {
                part.push(c);
                copy_quoted(c, &mut characters, &mut part)?;
                previous = '\0';
                continue;
            }
            '#' if part.is_empty() || part.ends_with(char::is_whitespace) => {
                characters.find(|c| *c == '\n');
                continue;
            }
            ',' | ']' | '}' if depth == 0 => {
                parts.extend(Some(part.trim().to_owned()).filter(|part| !part.is_empty()));
                part.clear();
                if c != ',' {
                    let rest = characters.as_str();
                    return rest.lines().all(|line| line.trim().is_empty() || is_comment(line)).then_some(parts);
                }
            }
            _ => {
                depth += i32::from("[{".contains(c)) - i32::from("]}".contains(c));
                part.push(c);
            }
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    None
}

/// Copies up to and with the closing quote. `None` if there is none.
fn copy_quoted(quote: char, characters: &mut std::str::Chars, into: &mut String) -> Option<()> {
    loop {
        let c = characters.next()?;
        into.push(c);
        if c == quote {
            return Some(());
        }
        if c == '\\' && quote == '"' {
            into.push(characters.next()?);
        }
    }
}
