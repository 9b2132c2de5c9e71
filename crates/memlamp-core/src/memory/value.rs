//! One frontmatter value. Real files are often not valid YAML, and YAML silently cuts a description at ` #`, so plain
//! values are taken as written and only quoted, block and list forms go to the YAML parser.

use yaml_rust2::parser::{MarkedEventReceiver, Parser};
use yaml_rust2::{Event, Yaml, YamlLoader};

use super::check::to_json;
use crate::limits;

/// `raw` is all that follows the key's colon, continuation lines included.
pub(super) fn text(raw: &str, may_have_comment: bool) -> Option<String> {
    let is_marked = raw.trim_start().starts_with(['"', '\'', '|', '>']);
    let parsed = is_marked.then(|| yaml(raw)).flatten().as_ref().and_then(scalar);
    let value = parsed.unwrap_or_else(|| unquote(&plain(raw, may_have_comment)).to_owned());
    let value = crate::text::one_line(&value, usize::MAX);
    (!["", "~", "null"].contains(&value.as_str())).then_some(value)
}

/// A YAML list, or values with commas between them.
pub(super) fn list(raw: &str) -> Vec<String> {
    if let Some(Yaml::Array(items)) = yaml(raw) {
        let items: Option<Vec<_>> = items.iter().map(scalar).collect();
        // An unquoted `{a,b}` in a glob is valid YAML for something else.
        if let Some(items) = items.filter(|items| items.iter().all(|item| item.contains('{') == item.contains('}'))) {
            return items;
        }
    }
    let lines = raw.lines().map(|line| plain(line.trim().trim_start_matches("- "), true));
    let joined = lines.collect::<Vec<_>>().join(",");
    let joined = joined.trim_matches(',');
    let inner = joined.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(joined);
    split_list(unquote(inner)).into_iter().filter(|item| !["~", "null"].contains(&item.as_str())).collect()
}

/// What is between the brackets of a list that was sent as text. A path such as `[id]/[slug]` is not one.
pub(super) fn inside_list(text: &str) -> Option<&str> {
    let inner = text.trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    let is_bare_list = inner.contains([',', '/']) && !inner.contains(['[', ']']);
    (inner.is_empty() || inner.starts_with(['"', '\'']) || is_bare_list).then_some(inner)
}

/// Splits at the commas that are outside a glob's braces. The list may have brackets around it.
pub fn split_list(text: &str) -> Vec<String> {
    let (text, mut depth) = (inside_list(text).unwrap_or(text), 0);
    let separates = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    };
    text.split(separates).map(|item| unquote(item.trim()).to_owned()).filter(|item| !item.is_empty()).collect()
}

/// The entries of a `{key: value}` map, each written as a line of its own.
pub(super) fn flow_map_lines(raw: &str) -> Option<Vec<String>> {
    let Yaml::Hash(map) = raw.trim_start().starts_with('{').then(|| yaml(raw))?? else { return None };
    let line = |(key, value): (&Yaml, &Yaml)| {
        let written = match value {
            Yaml::Array(items) => match items.iter().map(scalar).collect::<Option<Vec<_>>>() {
                Some(texts) => write_list(&texts),
                None => to_json(value)?.to_string(),
            },
            Yaml::Hash(_) => to_json(value)?.to_string(),
            Yaml::String(text) => write_text(text),
            Yaml::Null => String::new(),
            other => scalar(other)?,
        };
        Some(format!("  {}: {written}", scalar(key)?))
    };
    map.iter().map(line).collect()
}

/// Plain where every YAML reader takes it as this text, and quoted otherwise.
pub(super) fn write_text(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic) && yaml(text).as_ref().and_then(Yaml::as_str) == Some(text);
    let is_word_for_true_or_false = ["yes", "no", "on", "off"].iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain && !is_word_for_true_or_false { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

pub(super) fn write_list(items: &[String]) -> String {
    let quoted: Vec<_> = items.iter().map(|item| serde_json::Value::from(item.as_str()).to_string()).collect();
    format!("[{}]", quoted.join(", "))
}

/// The only way into the YAML parser. `None` if the value is not YAML, is too long or too deep, or has an alias.
pub(super) fn yaml(raw: &str) -> Option<Yaml> {
    if raw.len() > limits::YAML_VALUE {
        return None;
    }
    // Text that is pasted from a web page has no-break spaces, which YAML takes for letters.
    let source = format!("value: {}", raw.trim_start_matches([' ', '\t', '\u{a0}']));
    // The library's own loop over the events recurses, with no limit.
    let (mut parser, mut loader) = (Parser::new_from_str(&source), YamlLoader::default());
    let mut depth = 0;
    loop {
        let (event, position) = parser.next_token().ok()?;
        match event {
            Event::StreamEnd => return Some(loader.documents().first()?["value"].clone()),
            // Aliases can make a few lines expand without bound, and no value of ours needs them.
            Event::Alias(_) => return None,
            // The map around the value is one level more.
            Event::SequenceStart(..) | Event::MappingStart(..) if depth > limits::YAML_DEPTH => return None,
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
        loader.on_event(event, position);
    }
}

pub(super) fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(flag) => Some(flag.to_string()),
        _ => None,
    }
}

fn plain(raw: &str, may_have_comment: bool) -> String {
    let lines = raw.lines().enumerate().filter(|(number, line)| *number == 0 || !line.trim_start().starts_with('#'));
    // In a name or a description, only what is set well apart is a comment.
    let mark = if may_have_comment { " #" } else { "  # " };
    let lines = lines.map(|(_, line)| line.split(mark).next().unwrap_or(line));
    lines.map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned()
}

fn unquote(text: &str) -> &str {
    let pairs = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let inner = pairs.iter().find_map(|(open, close)| {
        text.strip_prefix(*open)?.strip_suffix(*close).filter(|inner| !inner.contains(*close))
    });
    inner.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_small_maps_is_read() {
        let rules = yaml("\n  - {on: command, match: 'a && b.*'}\n  - on: edit\n    path: ['*.go']").unwrap();
        assert_eq!((rules[0]["match"].as_str(), rules[1]["path"][0].as_str()), (Some("a && b.*"), Some("*.go")));
    }

    #[test]
    fn yaml_is_read_up_to_its_limits_and_no_further() {
        let nested = |depth| format!("{}a{}", "[".repeat(depth), "]".repeat(depth));
        assert!(yaml(&nested(limits::YAML_DEPTH)).is_some());
        assert!(yaml(&"a".repeat(limits::YAML_VALUE)).is_some());
        for raw in [
            nested(limits::YAML_DEPTH + 1),
            "a".repeat(limits::YAML_VALUE + 1),
            format!("\n  {}a", "- ".repeat(30_000)),
            format!("\n  {}a", "? ".repeat(30_000)),
            "{a: ".repeat(10_000),
            "[&a [x, x], &b [*a, *a]]".to_owned(),
            "{a: 1, a: 2}".to_owned(),
        ] {
            assert_eq!(yaml(&raw), None, "{raw:.40}");
        }
    }
}
