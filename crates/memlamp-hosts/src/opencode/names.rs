//! OpenCode's names for its tools and their fields, and the ones that memlamp knows them by in every host.

use serde_json::{Map, Value, json};

const TOOLS: &[(&str, &str)] = &[
    ("apply_patch", crate::hook::patch::TOOL),
    ("bash", "Bash"),
    ("codesearch", "WebCodeSearch"),
    ("edit", "Edit"),
    ("glob", "Glob"),
    ("grep", "Grep"),
    ("multiedit", "MultiEdit"),
    ("question", "AskUserQuestion"),
    ("read", "Read"),
    ("skill", "Skill"),
    ("task", "Agent"),
    ("todowrite", "TodoWrite"),
    ("webfetch", "WebFetch"),
    ("websearch", "WebSearch"),
    ("write", "Write"),
];
const FIELDS: &[(&str, &str)] = &[
    ("filePath", "file_path"),
    ("include", "glob"),
    ("newString", "new_string"),
    ("oldString", "old_string"),
    ("patchText", "command"),
];

/// For the plugin, which does the renaming in a live session.
pub(super) fn as_json() -> String {
    let table = |pairs: &[(&str, &str)]| Map::from_iter(pairs.iter().map(|&(own, ours)| (own.to_owned(), ours.into())));
    json!({"tools": table(TOOLS), "fields": table(FIELDS)}).to_string()
}

/// A call of a past session, renamed. Its servers are not known, so a server's name is taken to be one word.
pub(super) fn renamed(tool: &str, input: Value) -> (String, Value) {
    let ours =
        |pairs: &[(&str, &'static str)], name: &str| pairs.iter().find(|(own, _)| *own == name).map(|pair| pair.1);
    match (ours(TOOLS, tool), input) {
        (Some(name), Value::Object(fields)) => {
            let rename = |(key, value): (String, Value)| (ours(FIELDS, &key).map_or(key, str::to_owned), value);
            (name.to_owned(), fields.into_iter().map(rename).collect())
        }
        (_, input) if tool.contains('_') => (format!("mcp__{}", tool.replacen('_', "__", 1)), input),
        (_, input) => (tool.to_owned(), input),
    }
}
