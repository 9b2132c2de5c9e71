//! A tool's input and result as text that a person would read, without images or the contents of secret files.

use std::path::{Path, PathBuf};

use memlamp_core::event::{ToolCall, ToolKind};
use memlamp_core::redact::is_secret_file;
use memlamp_core::{limits, paths};
use serde_json::Value;

use super::wire::Wire;
use super::{Trimmer, command_line};
use crate::claude_code::plugin::TOOL_PREFIXES;

pub(super) const NOT_KEPT: &str = "[contents not kept]";
/// The tool through which the agent asks the user something.
pub const QUESTION_TOOL: &str = "AskUserQuestion";
const IMAGE: &str = "[image left out]";
const EDITORS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// An unbroken run of base64 this long is a file, not text.
const SHORTEST_BLOB: usize = 1_000;

/// Whether a tool of this name brings in text from outside the machine.
pub fn reaches_outside(tool: &str) -> bool {
    tool.starts_with("Web") || tool.starts_with("mcp__")
}

/// The call, and whether it touches a secret file.
pub(super) fn call(wire: &Wire, cwd: &Path, memory: &[&Path], trimmer: &mut Trimmer) -> Option<(ToolCall, bool)> {
    let (name, input) = (wire.tool_name.clone()?, wire.tool_input());
    let (folders, resolved) = (std::cell::OnceCell::new(), || Vec::from_iter(memory.iter().map(|f| paths::resolve(f))));
    let in_memory = |path: &Path| {
        let path = paths::resolve(path);
        !path.ends_with(".memlamp/memories/README.md")
            && folders.get_or_init(resolved).iter().any(|folder| path.starts_with(folder))
    };
    let file = ["file_path", "notebook_path", "path"].iter().find_map(|key| input[key].as_str());
    let path: Option<PathBuf> = file.map(|file| cwd.join(paths::expand_home(file)));
    let mut secret_files: Vec<String> =
        file.into_iter().chain(input["glob"].as_str()).filter(|file| is_secret_file(file)).map(Into::into).collect();
    let mut call = ToolCall { id: wire.tool_use_id.clone().unwrap_or_default(), ..ToolCall::default() };
    let own_tool = TOOL_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    let text = match (name.as_str(), input["command"].as_str()) {
        ("Bash" | "PowerShell", Some(command)) => {
            let line = command_line::parse(&name, command);
            let effects = command_line::effects(&line, cwd);
            let writes_memory =
                command_line::runs_memlamp_write(&line) || effects.may_write.iter().any(|path| in_memory(path));
            call.kind = if writes_memory { ToolKind::MemoryFileWrite } else { ToolKind::Shell };
            (call.changed, call.read) = (effects.written(), effects.named);
            secret_files = command_line::secret_files(&line, command, cwd);
            command.to_owned()
        }
        (editor, _) if EDITORS.contains(&editor) => {
            if path.as_deref().is_some_and(in_memory) {
                call.kind = ToolKind::MemoryFileWrite;
            }
            call.changed.extend(path);
            [file.unwrap_or_default(), &flatten(&input, &["file_path", "notebook_path"])].join("\n")
        }
        ("Read", _) => {
            call.kind = ToolKind::Read;
            call.read.extend(path);
            file.unwrap_or_default().to_owned()
        }
        _ => {
            call.kind = match own_tool {
                Some("recall" | "search") => ToolKind::OwnRead,
                Some(_) => ToolKind::OwnWrite,
                None => ToolKind::Other,
            };
            let pattern = input["pattern"].as_str().filter(|_| name == "Glob").map(memlamp_shell::glob_folder);
            let folder =
                pattern.filter(|folder| !folder.is_empty()).map(|folder| path.as_deref().unwrap_or(cwd).join(folder));
            call.read.extend(path.into_iter().chain(folder));
            flatten(&input, &[])
        }
    };
    let is_secret = !secret_files.is_empty();
    // A refused write to memory is kept whole, as a proposal. A memory may well speak of `.env`.
    call.input = match call.kind {
        ToolKind::MemoryFileWrite => trimmer.trim(&text, limits::MESSAGE),
        _ if is_secret => format!("{} {NOT_KEPT}", secret_files.join(" ")),
        _ => trimmer.trim(&without_blobs(&text), limits::TOOL_TEXT),
    };
    trimmer.dropped_something |= is_secret;
    Some((ToolCall { name, ..call }, is_secret))
}

pub(super) fn output(wire: &Wire, call: &ToolCall) -> String {
    let result = wire.tool_result();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let output = match &result {
        Value::String(text) => text.clone(),
        _ if result["isImage"] == true => IMAGE.to_owned(),
        // The result of an edit repeats its input, and the whole file besides.
        _ if EDITORS.contains(&call.name.as_str()) => String::new(),
        // The rest repeats the question. What is left is the user's own words.
        _ if call.name == QUESTION_TOOL => result["answers"]
            .as_object()
            .into_iter()
            .flat_map(|answers| answers.values())
            .map(text)
            .collect::<Vec<_>>()
            .join("\n"),
        _ if result["stdout"].is_string() => [text(&result["stdout"]), text(&result["stderr"])].join("\n"),
        _ if result["type"] == "text" && result["file"]["content"].is_string() => text(&result["file"]["content"]),
        _ => flatten(&result, &[]),
    };
    without_blobs(output.trim())
}

/// A line of `key: text` for each text or number in `value`. Unlike JSON it has no escapes to hide a secret behind.
fn flatten(value: &Value, except: &[&str]) -> String {
    fn walk(key: &str, value: &Value, lines: &mut Vec<String>) {
        let label = if ["", "text", "content"].contains(&key) { String::new() } else { format!("{key}: ") };
        match value {
            _ if ["image", "pdf", "audio", "base64"].iter().any(|kind| value["type"] == *kind) => {
                lines.push(IMAGE.into())
            }
            Value::Object(fields) => {
                fields.iter().filter(|(key, _)| *key != "type").for_each(|(k, v)| walk(k, v, lines))
            }
            Value::Array(items) => items.iter().for_each(|item| walk(key, item, lines)),
            // Quotes tell redaction that a lone word is a value and not code.
            Value::String(text) if !label.is_empty() && !text.contains(['\n', '"']) => {
                lines.push(format!("{label}\"{text}\""))
            }
            Value::String(text) => lines.push(label + text),
            Value::Number(number) => lines.push(format!("{label}{number}")),
            Value::Bool(_) | Value::Null => {}
        }
    }
    let mut lines = Vec::new();
    match value {
        Value::Object(fields) if !except.is_empty() => {
            fields.iter().filter(|(key, _)| !except.contains(&key.as_str())).for_each(|(k, v)| walk(k, v, &mut lines));
        }
        _ => walk("", value, &mut lines),
    }
    lines.join("\n")
}

fn without_blobs(text: &str) -> String {
    let in_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let (mut kept, mut start, mut done) = (String::new(), 0, 0);
    for run in text.as_bytes().split(|byte| !in_base64(byte)) {
        let is_mixed = || run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase);
        if run.len() >= SHORTEST_BLOB && is_mixed() {
            kept.extend([&text[done..start], "[encoded data left out]"]);
            done = start + run.len();
        }
        start += run.len() + 1;
    }
    kept + &text[done..]
}
