//! A tool's input and result as text that a person would read, without images or the contents of secret files.

use std::path::{Path, PathBuf};

use memlamp_core::authorship::Source;
use memlamp_core::event::{EventBody, ToolCall, ToolKind};
use memlamp_core::log::Author;
use memlamp_core::redact::{Exposure, NOT_KEPT};
use memlamp_core::{limits, paths};

use super::wire::Wire;
use super::{Trimmer, command_line, detail, patch};
use crate::Guarded;
use crate::claude_code::prompt;
use crate::json::{IMAGE, Json, flatten, with_leaves};

/// Begins the name of each of our MCP tools.
pub(super) const OWN_PREFIXES: [&str; 2] = ["mcp__plugin_memlamp_memlamp__", "mcp__memlamp__"];
/// The tool through which the agent asks the user something.
const QUESTION_TOOL: &str = "AskUserQuestion";
pub(super) const EDITORS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// An unbroken run of base64 this long is a file, not text.
const SHORTEST_BLOB: usize = 1_000;
/// Of a server's tool: the files whose names are looked at, and those that count as read.
const MOST_FILES_NAMED: usize = 1_000;
const MOST_FILES_READ: usize = 40;

pub(crate) struct ParsedCall {
    pub call: ToolCall,
    /// Its output may show secrets.
    pub hides_output: bool,
    /// Folders below which it may read files that it does not name.
    pub searched: Vec<PathBuf>,
}

impl ParsedCall {
    /// The event of the call with its result.
    pub fn finish(self, wire: &Wire, failed: bool, trimmer: &mut Trimmer) -> EventBody {
        let Self { mut call, hides_output, .. } = self;
        let output = if hides_output { NOT_KEPT.to_owned() } else { output(wire, &call) };
        // What a question gives in place of answers is the client's own text.
        if call.name == QUESTION_TOOL && (failed || !wire.tool_result().get("answers").is_present()) {
            call.output_author = Author::Local;
        }
        EventBody::AfterTool { call, output: trimmer.trim(output.trim(), limits::TOOL_TEXT), failed }
    }
}

pub(crate) fn call(wire: &Wire, cwd: &Path, guarded: &Guarded, trimmer: &mut Trimmer) -> Option<ParsedCall> {
    let (name, input, mut searched) = (wire.tool_name.clone()?, wire.tool_input(), Vec::new());
    let [file_path, notebook_path, other_path, glob, pattern, command] =
        input.fields(["file_path", "notebook_path", "path", "glob", "pattern", "command"]).map(Json::text);
    let file = file_path.or(notebook_path).or(other_path);
    let file = file.as_deref();
    let is_path = |text: &&str| text.len() <= limits::PATH;
    let path: Option<PathBuf> = file.filter(is_path).map(|file| cwd.join(paths::expand_home(file)));
    let mut exposure = Exposure::default();
    let output_author = match name.as_str() {
        QUESTION_TOOL => Author::User,
        name if name.starts_with("Web") || name.starts_with("web") || name.starts_with("mcp__") => Author::Outside,
        _ => Author::Local,
    };
    let mut call = ToolCall { id: wire.tool_use_id.clone().unwrap_or_default(), output_author, ..ToolCall::default() };
    let own_tool = OWN_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    // Of a call that has run, checks need only its commands and the names of its files.
    let checked_input = if wire.event_name() == "PreToolUse" { input } else { Json::default() };
    let mut checked = with_leaves(&name, checked_input);
    let is_shell_or_patch = matches!(name.as_str(), "Bash" | "PowerShell" | patch::TOOL);
    let other_files = if is_shell_or_patch { Vec::new() } else { other_files(input) };
    let text = match (name.as_str(), command.as_deref()) {
        ("Bash" | "PowerShell", Some(command)) => {
            let line = command_line::parse(&name, command);
            let effects = command_line::effects(&line, cwd);
            checked = checked.with_shell(&line, &effects);
            call.kind = command_line::kind(&line, &effects, guarded);
            call.output_author = command_line::output_author(&line, command);
            call.changed = effects.written();
            if call.kind == ToolKind::MemoryFileWrite {
                // A script's writes are a guess, which counts only for memory files.
                let is_missed = |file: &&PathBuf| {
                    !call.changed.contains(file) && guarded.kind_of_write(std::slice::from_ref(file)).is_some()
                };
                call.changed.extend(Vec::from_iter(effects.may_write.iter().filter(is_missed).cloned()));
            }
            (call.read, searched) = (effects.named, effects.searched);
            exposure = Exposure::of_command(&line);
            command.to_owned()
        }
        (editor, _) if EDITORS.contains(&editor) => {
            call.kind = guarded.kind_of_write(path.as_slice()).unwrap_or_default();
            if let Some(path) = &path {
                checked = detail::with_edits(checked, path, checked_input);
            }
            call.changed.extend(path);
            [file.unwrap_or_default(), &flatten(input, &["file_path", "notebook_path"])].join("\n")
        }
        (patch::TOOL, Some(text)) => {
            let changes = patch::changes(text);
            for change in &changes {
                let path = change.path(cwd);
                checked =
                    change.add_to(checked, &path, text.len() <= limits::CHECKED_CALL && checked_input.is_present());
                call.changed.push(path);
            }
            call.kind = guarded.kind_of_write(&call.changed).unwrap_or_default();
            exposure = Exposure::of_tool(&name, changes.iter().map(|change| change.name));
            text.to_owned()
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
            let pattern = pattern.as_deref().filter(|_| name == "Glob").filter(is_path).map(memlamp_shell::glob_folder);
            let folder =
                pattern.filter(|folder| !folder.is_empty()).map(|folder| path.as_deref().unwrap_or(cwd).join(folder));
            // Any tool that is given a folder may read all that is below it.
            let is_search = matches!(name.as_str(), "Grep" | "Glob");
            searched.extend(folder.clone().or(path.clone()).or(is_search.then(|| cwd.to_owned())));
            call.read.extend(path.into_iter().chain(folder));
            if own_tool.is_none() {
                let names = other_files.iter().map(|name| name.strip_prefix("file://").unwrap_or(name));
                let names = names.filter(|name| is_path(name) && !name.contains("://")).take(MOST_FILES_READ);
                call.read.extend(names.map(|name| cwd.join(paths::expand_home(name))));
            }
            flatten(input, &[])
        }
    };
    if !is_shell_or_patch && own_tool.is_none() {
        let files = file.into_iter().chain(glob.as_deref()).chain(other_files.iter().map(String::as_str));
        exposure = exposure_of_tool(&name, input, files);
    }
    // A refused write to memory is kept whole, as a proposal. A memory may well speak of `.env`.
    call.input = match (call.kind, &exposure.input_stand_in) {
        (ToolKind::MemoryFileWrite, _) => trimmer.trim(&text, limits::MESSAGE),
        (_, Some(stand_in)) => trimmer.trim(stand_in, limits::TOOL_TEXT),
        _ => trimmer.trim(&without_blobs(text), limits::TOOL_TEXT),
    };
    trimmer.dropped_something |= exposure.any();
    Some(ParsedCall { call: ToolCall { name, detail: checked, ..call }, hides_output: exposure.hides_output, searched })
}

/// Servers have names of their own for the fields that hold files.
fn other_files(input: Json) -> Vec<String> {
    let fields = input.fields([
        "file",
        "filename",
        "filePath",
        "relative_path",
        "uri",
        "paths",
        "files",
        "directory",
        "repo_path",
    ]);
    let texts = fields.map(|field| if field.is_present() { flatten(field, &[]) } else { String::new() });
    texts.iter().flat_map(|text| text.lines()).take(MOST_FILES_NAMED).map(str::to_owned).collect()
}

/// A server's tool may also be given a command to run.
fn exposure_of_tool<'a>(name: &str, input: Json, files: impl Iterator<Item = &'a str>) -> Exposure {
    let exposure = Exposure::of_tool(name, files);
    match input.fields(["command", "cmd", "script", "code"]).into_iter().find_map(Json::text) {
        Some(script) if !exposure.any() => Exposure::of_command(&command_line::parse(name, &script)),
        _ => exposure,
    }
}

fn output(wire: &Wire, call: &ToolCall) -> String {
    let result = wire.tool_result();
    if let Some(text) = result.text() {
        return without_blobs(text);
    }
    // The result of an edit repeats its input, and the whole file besides.
    if EDITORS.contains(&call.name.as_str()) {
        return String::new();
    }
    let [is_image, stdout, stderr, kind, file] = result.fields(["isImage", "stdout", "stderr", "type", "file"]);
    let output = if is_image.parse() == Some(true) {
        IMAGE.to_owned()
    } else if call.name == QUESTION_TOOL {
        answers(result)
    } else if let Some(stdout) = stdout.text() {
        stdout + "\n" + &stderr.text().unwrap_or_default()
    } else if kind.text().as_deref() == Some("text")
        && let Some(content) = file.get("content").text()
    {
        content
    } else {
        flatten(result, &[])
    };
    without_blobs(output)
}

/// A line for each answer. The rest of the result repeats the questions.
fn answers(result: Json) -> String {
    let [questions, answers, annotations] = result.fields(["questions", "answers", "annotations"]);
    let mut labels = Vec::new();
    questions.for_each(|_, question| {
        question.get("options").for_each(|_, option| labels.extend(option.get("label").text()));
    });
    labels.truncate(100);
    labels.sort_by_key(|label| std::cmp::Reverse(label.len()));
    let mut words = String::new();
    answers.for_each(|_, answer| {
        let answer = answer.text().unwrap_or_default();
        // Several choices are joined by commas, and what was typed comes last.
        let mut rest = answer.as_str();
        while let Some((label, after)) = labels.iter().find_map(|label| Some((label, after_option(rest, label)?))) {
            words += &Source::Chosen.mark(label);
            rest = after;
        }
        words.extend([&prompt::with_marks(rest), "\n"]);
    });
    annotations.for_each(|_, annotation| words.extend(annotation.get("notes").text().map(|notes| notes + "\n")));
    words
}

fn after_option<'a>(answer: &'a str, label: &str) -> Option<&'a str> {
    let rest = answer.strip_prefix(label).filter(|_| !label.is_empty())?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(", ") }
}

fn without_blobs(text: String) -> String {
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
    if done == 0 { text } else { kept + &text[done..] }
}
