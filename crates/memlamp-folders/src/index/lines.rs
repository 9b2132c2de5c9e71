//! The forms that a pointer to a memory takes in an index: plain, bold, starred, in a table, wrapped, or several to a line.

/// What stands between two pointers on one line.
const SEPARATORS: [&str; 6] = [" · ", " • ", " | ", "; ", ", ", " / "];

/// The Markdown files that a line links to.
pub fn links(line: &str) -> impl Iterator<Item = String> {
    line.split("](").skip(1).filter_map(|rest| {
        let target = rest.strip_prefix('<').map_or_else(|| rest.split([')', '#']).next(), |r| r.split('>').next())?;
        let target = target.trim().trim_start_matches("./").replace("%20", " ");
        (target.to_lowercase().ends_with(".md") && !target.contains("://")).then_some(target)
    })
}

/// The file that a line points to, if it has one link, into the folder, with only a bullet or other marks before it.
pub fn pointer(line: &str) -> Option<String> {
    let (marks, rest) = line.split_once('[')?;
    let (title, _) = rest.split_once("](")?;
    // The first bracket was a checkbox or a tag, and the link comes later.
    let is_tag = title.find(['[', ']']).is_some_and(|at| title[at..].starts_with(']'));
    // A heading is also about the lines below it.
    if is_tag || marks.contains(|c: char| c.is_alphabetic() || c == '#') {
        return None;
    }
    let mut links = links(line);
    links.next().filter(|link| links.next().is_none() && !link.starts_with(['/', '~']) && !link.starts_with("../"))
}

/// A pointer's line with another hook, in the form that it had.
pub(super) fn with_hook(line: &str, hook: &str) -> Option<String> {
    let target = line.find("](")?;
    let closing = if line[target..].starts_with("](<") { ">)" } else { ")" };
    let rest = &line[target + line[target..].find(closing)? + closing.len()..];
    let link = &line[..line.len() - rest.trim_start_matches(['*', '_', '`']).len()];
    let is_table_row = line.trim_start().starts_with('|');
    Some(if is_table_row { format!("{link} | {} |", hook.replace('|', "\\|")) } else { format!("{link} — {hook}") })
}

pub(super) fn first_line(entry: &str) -> &str {
    entry.lines().next().unwrap_or_default()
}

/// The index's lines with their endings, each pointer together with the lines that continue it.
pub(super) fn entries(index: &str) -> Vec<&str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut entries, mut start, mut lines) = (Vec::new(), 0, index.split_inclusive('\n').peekable());
    while let Some(first) = lines.next() {
        let mut end = start + first.len();
        if pointer(first).is_some() {
            // A line that is not indented may be a note of its own, unless the sentence plainly goes on.
            let continues = |line: &str, so_far: &str| {
                let goes_on = so_far.trim_end().ends_with([',', '—']) && line.starts_with(char::is_alphanumeric);
                (indent(line) > indent(first) || goes_on) && !line.trim().is_empty() && links(line).next().is_none()
            };
            while let Some(line) = lines.next_if(|line| continues(line, &index[start..end])) {
                end += line.len();
            }
        }
        entries.push(&index[start..end]);
        start = end;
    }
    entries
}

/// A line of several pointers.
pub(super) struct Row<'a> {
    bullet: &'a str,
    separator: &'static str,
    pointers: Vec<&'a str>,
    ending: &'a str,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        links(line).nth(1)?;
        let (text, ending) = line.split_at(line.trim_end().len());
        let rest = ["- ", "* ", "+ "].iter().find_map(|bullet| text.trim_start().strip_prefix(bullet)).unwrap_or(text);
        let bullet = &text[..text.len() - rest.len()];
        // A table's cells cannot be taken out of their row.
        SEPARATORS.into_iter().filter(|_| !rest.starts_with('|')).find_map(|separator| {
            let (mut starts, mut at) = (vec![0], 0);
            for part in rest.split(separator) {
                // A hook may have the separator in it too.
                starts.extend((at > 0 && pointer(part).is_some()).then_some(at));
                at += part.len() + separator.len();
            }
            starts.push(at);
            let pointers: Vec<_> = starts.windows(2).map(|pair| &rest[pair[0]..pair[1] - separator.len()]).collect();
            pointers.iter().all(|part| pointer(part).is_some()).then_some(Self { bullet, separator, pointers, ending })
        })
    }

    /// The line with each pointer to `file` given another hook, or with `None`, taken out.
    pub fn rewritten(&self, file: &str, hook: Option<&str>) -> String {
        let rewrite = |part: &&str| match pointer(part) {
            Some(target) if target == file => with_hook(part, hook?),
            _ => Some((*part).to_owned()),
        };
        let parts: Vec<_> = self.pointers.iter().filter_map(rewrite).collect();
        if parts.is_empty() { String::new() } else { [self.bullet, &parts.join(self.separator), self.ending].concat() }
    }
}
