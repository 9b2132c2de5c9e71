//! A tool call in the terms that checks see, whichever host made it. Nothing here is redacted, so it is never stored.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use memlamp_shell::{Effects, Line};
use serde::{Deserialize, Serialize};

use crate::limits;

/// A list repeats its key for each item, so a key is cut at this many bytes.
const LONGEST_KEY: usize = 100;

/// A call of any tool. A shell's or an editor's also has steps.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallDetail {
    /// What `on: tool` sees: the tool's name, then a `key: value` line for each leaf of its input.
    pub text: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// A simple command's text, and the files that it writes.
    Command { text: String, writes: Vec<File> },
    /// `added` has the lines that the file gains.
    Edit { file: File, added: String },
}

/// A file's names, with forward slashes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct File {
    /// What absolute globs see.
    pub absolute: String,
    /// From the top of its worktree, which is what other globs see. `None` outside the project, and until
    /// [`CallDetail::placed`] has been called.
    pub relative: Option<String>,
}

impl CallDetail {
    pub fn new(tool: &str) -> Self {
        Self { text: tool.to_owned(), steps: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.steps.is_empty()
    }

    /// Adds one leaf of the tool's input. A string is given raw, and the items of a list share its key.
    pub fn add_leaf(&mut self, key: &str, value: &str) {
        if self.text.len() < 2 * limits::CHECKED_CALL {
            self.text.extend(["\n", &key[..key.floor_char_boundary(LONGEST_KEY)], ": ", value]);
        }
    }

    /// Adds the commands of a shell line, and the files that each writes.
    pub fn with_shell(mut self, line: &Line, effects: &Effects) -> Self {
        let (mut writes, mut room) = (effects.writes.iter().peekable(), limits::CHECKED_CALL);
        for (index, command) in line.commands().iter().enumerate() {
            let mut files = Vec::new();
            while let Some(write) = writes.next_if(|write| write.command == index) {
                files.push(File::new(&write.path));
            }
            let mut text = command.text();
            text.truncate(text.floor_char_boundary(room));
            room -= text.len();
            if !text.is_empty() {
                self.steps.push(Step::Command { text, writes: files });
            }
        }
        self
    }

    /// Adds an edit that puts `new` in place of `old`. For a file that is written whole, `old` is what it holds now. A
    /// line counts as added if, trimmed, it is not a line of `old`.
    pub fn with_edit(mut self, file: &Path, old: &str, new: &str) -> Self {
        let old: HashSet<&str> = old.lines().map(str::trim).collect();
        let mut added = String::new();
        for line in new.lines().filter(|line| !old.contains(line.trim())) {
            added.extend([line, "\n"]);
        }
        match (self.steps.last_mut(), File::new(file)) {
            (Some(Step::Edit { file: last, added: so_far }), file) if *last == file => so_far.push_str(&added),
            (_, file) => self.steps.push(Step::Edit { file, added }),
        }
        self
    }

    /// Gives each file the path that `relative` finds for it, from the top of its worktree.
    pub fn placed(mut self, relative: impl Fn(&Path) -> Option<String>) -> Self {
        for step in &mut self.steps {
            let files = match step {
                Step::Command { writes, .. } => writes.as_mut_slice(),
                Step::Edit { file, .. } => std::slice::from_mut(file),
            };
            for file in files {
                file.relative = relative(Path::new(&file.absolute));
            }
        }
        self
    }

    pub fn tool(&self) -> &str {
        self.text.split('\n').next().unwrap_or_default()
    }
}

impl Step {
    pub fn files(&self) -> &[File] {
        match self {
            Self::Command { writes, .. } => writes,
            Self::Edit { file, .. } => std::slice::from_ref(file),
        }
    }
}

impl File {
    /// `path` is absolute. `..` is taken out by name alone.
    pub fn new(path: &Path) -> Self {
        let mut plain = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(plain.pop()),
                other => plain.push(other),
            }
        }
        Self { absolute: plain.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"), relative: None }
    }

    /// The shorter of its names.
    pub fn name(&self) -> &str {
        self.relative.as_deref().unwrap_or(&self.absolute)
    }
}
