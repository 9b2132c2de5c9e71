//! The keys and values of one check. What people type is often not quite YAML: `path: **/*.go` is an alias, and
//! `"a\.b"` has an unknown escape. So a check that no parser takes is read one value at a time.

use serde_json::Value;
use yaml_rust2::Yaml;

use super::items::{indent, is_comment, split_flow};
use crate::limits;
use crate::memory::value;

pub(super) struct Entry {
    /// In lowercase, with `_` between words.
    pub key: String,
    pub value: Value,
}

impl Entry {
    fn new(key: &str, value: Value) -> Self {
        Self { key: key.trim().trim_matches(['"', '\'']).to_lowercase().replace(['-', ' '], "_"), value }
    }
}

/// `None` if the text is not a map.
pub(super) fn parse(item: &str) -> Option<Vec<Entry>> {
    if item.len() > limits::YAML_VALUE {
        return None;
    }
    match json_or_yaml(item) {
        Some(Value::Object(map)) => Some(map.into_iter().map(|(key, value)| Entry::new(&key, value)).collect()),
        _ => loose_lines(item)?.iter().map(|line| loose_entry(line)).collect(),
    }
}

/// JSON goes first, because YAML does not read its surrogate pairs.
fn json_or_yaml(text: &str) -> Option<Value> {
    let as_yaml = || to_json(&value::yaml(&format!("\n  {}", text.replace('\n', "\n  ")))?);
    serde_json::from_str(text).ok().or_else(as_yaml)
}

/// Numbers become text, which is all that a check holds.
pub(in crate::memory) fn to_json(yaml: &Yaml) -> Option<Value> {
    Some(match yaml {
        Yaml::Null => Value::Null,
        Yaml::Array(items) => Value::Array(items.iter().map(to_json).collect::<Option<_>>()?),
        Yaml::Hash(map) => {
            let entry = |(key, inner)| Some((value::scalar(key)?, to_json(inner)?));
            Value::Object(map.iter().map(entry).collect::<Option<_>>()?)
        }
        scalar => Value::String(value::scalar(scalar)?),
    })
}

/// One `key: value` for each entry.
fn loose_lines(item: &str) -> Option<Vec<String>> {
    if item.starts_with('{') {
        return split_flow(item, '{');
    }
    let lines: Vec<&str> = item.lines().filter(|line| !is_comment(line)).collect();
    if let [line] = lines[..] {
        return split_flow(&format!("{{{line}\n}}"), '{');
    }
    // With tabs for an indent, the depth of a line says little, so only a dash continues an entry.
    let entries = lines.chunk_by(|_, next| next[indent(next)..].starts_with("- "));
    Some(entries.map(|lines| lines.join("\n")).collect())
}

fn loose_entry(line: &str) -> Option<Entry> {
    let (key, raw) = line.split_once(':')?;
    let mut entry = Entry::new(key, Value::Null);
    if entry.key.is_empty() || !entry.key.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return None;
    }
    entry.value = match entry.key.as_str() {
        "path" | "unless_edited" => value::list(raw).into(),
        _ => loose_text(raw.trim())?.into(),
    };
    Some(entry)
}

/// `None` if a quote is left open.
fn loose_text(raw: &str) -> Option<String> {
    if let Some(quoted) = raw.strip_prefix('“') {
        return quoted.strip_suffix('”').map(str::to_owned);
    }
    if !raw.starts_with(['"', '\'']) {
        let is_block = raw.contains('\n') || ["|", "|-", ">", ">-"].contains(&raw);
        return raw.split(" #").next().filter(|_| !is_block).map(|text| text.trim_end().to_owned());
    }
    let parsed = json_or_yaml(raw).or_else(|| json_or_yaml(&with_literal_backslashes(raw)))?;
    parsed.as_str().map(str::to_owned)
}

/// Doubles each backslash that escapes neither a quote nor another backslash.
fn with_literal_backslashes(raw: &str) -> String {
    let mut doubled = String::new();
    let mut characters = raw.chars().peekable();
    while let Some(c) = characters.next() {
        doubled.push(c);
        if c == '\\' {
            doubled.push(characters.next_if(|next| ['"', '\\'].contains(next)).unwrap_or('\\'));
        }
    }
    doubled
}
