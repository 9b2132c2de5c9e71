//! A memory file as lines, so that changing one key leaves all else as its author wrote it.

use std::collections::HashSet;

use super::value;

const METADATA: &str = "metadata";
/// None of these can stand inside another, so an uneven indent between them means nothing.
const SIBLING_KEYS: [&str; 8] = ["type", "layer", "scope", "priority", "tags", "contributor", "checks", "repeated"];
/// A deeper indent is not copied to the lines that are added, since each would grow by that much.
const DEEPEST_INDENT: usize = 32;

#[derive(Debug, Clone, Default)]
pub struct Document {
    top: Vec<Field>,
    /// The fields under `metadata:`.
    nested: Vec<Field>,
    body: String,
    uses_crlf: bool,
}

/// A key's line and the lines that continue it.
#[derive(Debug, Clone)]
struct Field {
    /// In lowercase. Empty for a line that has no key.
    key: String,
    lines: Vec<String>,
}

impl Field {
    fn new(line: &str) -> Self {
        let key = line.split_once(':').map_or("", |(key, _)| key).trim().trim_matches(['"', '\'']);
        let is_key = key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        Self { key: if is_key { key.to_lowercase() } else { String::new() }, lines: vec![line.to_owned()] }
    }

    fn raw_value(&self) -> String {
        self.lines.join("\n").split_once(':').map(|(_, value)| value.to_owned()).unwrap_or_default()
    }
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Groups lines into the fields at the depth of the first one.
fn fields<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Field> {
    let (mut fields, mut depth) = (Vec::<Field>::new(), None);
    for line in lines {
        let field = Field::new(line);
        let begins = !field.key.is_empty() && indent(line).len() <= *depth.get_or_insert(indent(line).len());
        let is_sibling_of =
            |last: &Field| [&last.key, &field.key].iter().all(|key| SIBLING_KEYS.contains(&key.as_str()));
        match fields.last_mut() {
            Some(last) if !begins && !is_sibling_of(last) => last.lines.push(line.to_owned()),
            _ => fields.push(field),
        }
    }
    fields
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let uses_crlf = text.contains("\r\n");
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let plain = |body| Self { body, uses_crlf, ..Self::default() };
        let mut lines = text.trim_start().split_inclusive('\n');
        if lines.next().map(str::trim_end) != Some("---") {
            return plain(text);
        }
        let Some(length) = lines.clone().position(|line| ["---", "..."].contains(&line.trim_end())) else {
            return plain(text);
        };
        let mut top = fields(lines.by_ref().take(length).map(|line| line.trim_end_matches('\n')));
        if length > 0 && top.iter().all(|field| field.key.is_empty()) {
            return plain(text);
        }
        let mut nested = Vec::new();
        if let Some(metadata) = top.iter_mut().find(|field| field.key == METADATA) {
            let lines = match value::flow_map_lines(&metadata.raw_value()) {
                Some(lines) => {
                    metadata.lines = vec![format!("{METADATA}:")];
                    lines
                }
                None => metadata.lines.split_off(1),
            };
            nested = fields(lines.iter().map(String::as_str));
        }
        Self { top, nested, body: lines.skip(1).collect(), uses_crlf }
    }

    fn field(&self, key: &str) -> Option<&Field> {
        let (first, second) = if is_top_key(key) { (&self.top, &self.nested) } else { (&self.nested, &self.top) };
        first.iter().chain(second).find(|field| field.key == key)
    }

    /// A key's value, whether it stands at the top or under `metadata`.
    pub fn text(&self, key: &str) -> Option<String> {
        value::text(&self.field(key)?.raw_value(), !is_top_key(key))
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.field(key).map(|field| value::list(&field.raw_value())).unwrap_or_default()
    }

    /// All that follows a key's colon, continuation lines included.
    pub(super) fn raw(&self, key: &str) -> Option<String> {
        self.field(key).map(Field::raw_value)
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn set_body(&mut self, body: &str) {
        let gap = if self.body.starts_with('\n') { "\n" } else { "" };
        self.body = format!("{gap}{}\n", body.replace("\r\n", "\n").trim());
    }

    /// Sets a key where it stands, or adds it where Claude Code would. `None` removes it.
    pub fn set_text(&mut self, key: &str, text: Option<&str>) {
        self.set(key, text.map(|text| value::write_text(&crate::text::one_line(text, usize::MAX))));
    }

    /// 0 removes the key.
    pub fn set_count(&mut self, key: &str, count: u32) {
        self.set(key, (count > 0).then(|| count.to_string()));
    }

    pub fn set_list(&mut self, key: &str, items: &[String]) {
        self.set(key, (!items.is_empty()).then(|| value::write_list(items)));
    }

    /// Sets a key to lines that stand below it. No lines remove it.
    pub(super) fn set_block(&mut self, key: &str, lines: &[String]) {
        self.set(key, (!lines.is_empty()).then(String::new));
        if let Some(field) = self.top.iter_mut().chain(&mut self.nested).find(|field| field.key == key) {
            let indent = indent(&field.lines[0]).to_owned();
            field.lines = vec![format!("{indent}{key}:")];
            field.lines.extend(lines.iter().map(|line| format!("{indent}  {line}")));
        }
    }

    fn set(&mut self, key: &str, written: Option<String>) {
        let Some(written) = written else {
            self.top.retain(|field| field.key != key);
            return self.nested.retain(|field| field.key != key);
        };
        if self.field(key).is_none() {
            self.add(vec![Field::new(&format!("{key}:"))], !is_top_key(key));
        }
        // A key that stands twice is written once, so that the file cannot grow by a multiple of the value.
        let mut written = Some(written);
        let mut rewrite = |field: &mut Field| {
            if field.key != key {
                return true;
            }
            let Some(written) = written.take() else { return false };
            field.lines = vec![format!("{}{key}: {written}", indent(&field.lines[0]))];
            true
        };
        let (first, second) = match is_top_key(key) {
            true => (&mut self.top, &mut self.nested),
            false => (&mut self.nested, &mut self.top),
        };
        first.retain_mut(&mut rewrite);
        second.retain_mut(&mut rewrite);
    }

    /// Appends fields at the top or under `metadata`, indented as those there are.
    fn add(&mut self, fields: Vec<Field>, nested: bool) {
        if nested && !fields.is_empty() && !self.top.iter().any(|field| field.key == METADATA) {
            self.add(vec![Field::new(&format!("{METADATA}:"))], false);
        }
        let (siblings, usual) = if nested { (&mut self.nested, "  ") } else { (&mut self.top, "") };
        let first = siblings.iter().find(|field| !field.key.is_empty());
        let theirs = first.map(|field| indent(&field.lines[0])).filter(|indent| indent.len() <= DEEPEST_INDENT);
        let new = theirs.unwrap_or(usual).to_owned();
        for mut field in fields {
            let old = indent(&field.lines[0]).to_owned();
            for line in &mut field.lines {
                *line = format!("{new}{}", line.strip_prefix(&old).unwrap_or(line));
            }
            siblings.push(field);
        }
    }

    /// Takes over from the file's earlier text its line endings and every key that this one lacks.
    pub fn keep_from(&mut self, earlier: &Self) {
        self.add_keys_of(earlier);
        self.uses_crlf = earlier.uses_crlf;
    }

    /// Adds every key of the other's that this one lacks.
    pub fn add_keys_of(&mut self, other: &Self) {
        let mut keys: HashSet<String> = self.top.iter().chain(&self.nested).map(|field| field.key.clone()).collect();
        for (fields, nested) in [(&other.top, false), (&other.nested, true)] {
            let lacking = fields.iter().filter(|field| !field.key.is_empty() && keys.insert(field.key.clone()));
            self.add(lacking.cloned().collect(), nested);
        }
    }

    pub fn render(&self) -> String {
        let mut lines = Vec::new();
        let mut nested = Some(&self.nested);
        for field in &self.top {
            let children = nested.take_if(|_| field.key == METADATA).into_iter().flatten();
            lines.extend(field.lines.iter().chain(children.flat_map(|child| &child.lines)).map(String::as_str));
        }
        let text = match lines.is_empty() {
            true => self.body.clone(),
            false => format!("---\n{}\n---\n{}", lines.join("\n"), self.body),
        };
        if self.uses_crlf { text.replace('\n', "\r\n") } else { text }
    }
}

fn is_top_key(key: &str) -> bool {
    ["name", "description"].contains(&key)
}
