//! What an agent is about to do, in the terms that checks see.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use memlamp_shell::{Effects, Line};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Call(&'a Call),
    /// The main agent ends its turn.
    Finish {
        answer: &'a str,
    },
}

/// A call of any tool. A shell's or an editor's also has steps.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// What `on: tool` sees: the tool's name, then a `key: value` line for each leaf of its input.
    pub text: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// A simple command's text, and the files that it writes.
    Command { text: String, writes: Vec<File> },
    /// `added` has the lines that the file gains.
    Edit { file: File, added: String },
}

/// A file's names, with forward slashes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// What absolute globs see. A log may not know it.
    pub absolute: Option<String>,
    /// From the top of its worktree, which is what other globs see. `None` outside the project.
    pub relative: Option<String>,
}

impl Call {
    pub fn new(tool: &str) -> Self {
        Self { text: tool.to_owned(), steps: Vec::new() }
    }

    /// Adds a line for each leaf of the tool's input. Strings are raw, and the items of a list share its key.
    pub fn with_input(mut self, input: &Value) -> Self {
        let mut pending = vec![("", input)];
        while let Some((key, value)) = pending.pop() {
            match value {
                Value::Object(fields) => pending.extend(fields.iter().rev().map(|(key, value)| (key.as_str(), value))),
                Value::Array(items) => pending.extend(items.iter().rev().map(|item| (key, item))),
                Value::String(text) => self.add_leaf(key, text),
                other => self.add_leaf(key, &other.to_string()),
            }
        }
        self
    }

    /// Adds one leaf, for a caller that walks the input itself. A key is cut at 100 bytes, as a list repeats it.
    pub fn add_leaf(&mut self, key: &str, value: &str) {
        self.text.extend(["\n", &key[..key.floor_char_boundary(100)], ": ", value]);
    }

    /// Adds the commands of a shell line, and the files that each writes. `tops` is as for [`File::new`].
    pub fn with_shell(mut self, line: &Line, effects: &Effects, tops: &[&Path]) -> Self {
        let mut writes = effects.writes.iter().peekable();
        for (index, command) in line.commands().iter().enumerate() {
            let mut files = Vec::new();
            while let Some(write) = writes.next_if(|write| write.command == index) {
                files.push(File::new(&write.path, tops));
            }
            let text = command.text();
            if !text.is_empty() {
                self.steps.push(Step::Command { text, writes: files });
            }
        }
        self
    }

    /// Adds an edit that puts `new` in place of `old`. For a file that is written whole, `old` is what it holds now. A
    /// line counts as added if, trimmed, it is not a line of `old`.
    pub fn with_edit(mut self, file: File, old: &str, new: &str) -> Self {
        let old: HashSet<&str> = old.lines().map(str::trim).collect();
        let mut added = String::new();
        for line in new.lines().filter(|line| !old.contains(line.trim())) {
            added.extend([line, "\n"]);
        }
        self.steps.push(Step::Edit { file, added });
        self
    }

    pub fn tool(&self) -> &str {
        self.text.split('\n').next().unwrap_or_default()
    }
}

impl Step {
    pub(crate) fn files(&self) -> &[File] {
        match self {
            Self::Command { writes, .. } => writes,
            Self::Edit { file, .. } => std::slice::from_ref(file),
        }
    }
}

impl File {
    /// `path` is absolute, and `tops` are the project's worktrees; the innermost one around it counts. `..` is taken
    /// out by name alone, so a caller that cares about links resolves them first.
    pub fn new(path: &Path, tops: &[&Path]) -> Self {
        let mut plain = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(plain.pop()),
                other => plain.push(other),
            }
        }
        let relative =
            tops.iter().filter_map(|top| plain.strip_prefix(top).ok()).map(with_slashes).min_by_key(String::len);
        Self { absolute: Some(with_slashes(&plain)), relative }
    }

    /// A file that is known only by its path from the top of the project.
    pub fn in_project(relative: &str) -> Self {
        Self { absolute: None, relative: Some(relative.to_owned()) }
    }

    /// The shorter of its names.
    pub fn name(&self) -> &str {
        self.relative.as_deref().or(self.absolute.as_deref()).unwrap_or_default()
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
