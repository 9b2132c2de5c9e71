//! What the writer is given, and what it gives back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlamp_core::memory::{Memory, MemoryName, Place};
use memlamp_core::turn::{LoggedEvent, Note, Turn};

/// All that a run is decided from.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub project: String,
    /// The local date of the last turn.
    pub date: String,
    pub turns: Vec<Turn>,
    /// What the agent said just before these turns, which a correction refers to.
    pub previous_answer: Option<String>,
    /// The text of the instruction files that the host loads.
    pub instructions: String,
    /// What the user lately undid or rejected.
    pub lately_refused: Vec<String>,
    /// Those that bear most on the turns come first.
    pub memories: Vec<Arc<Memory>>,
    /// For a draft: the files that it may change, the personal ones first.
    pub existing: Vec<ExistingFile>,
    /// For a draft: those of them that have been read.
    pub files: Vec<MemoryFile>,
    /// For a draft: the session's latest events, to trace its words to.
    pub session_events: Vec<LoggedEvent>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExistingFile {
    pub path: PathBuf,
    pub place: Place,
}

#[derive(Debug, Clone)]
pub struct MemoryFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// Whether the drafter sees its whole text.
    pub is_shown: bool,
}

impl Case {
    pub fn events(&self) -> impl Iterator<Item = &LoggedEvent> + Clone {
        self.turns.iter().flat_map(|turn| &turn.events)
    }

    pub(crate) fn file(&self, path: &Path) -> Option<&MemoryFile> {
        self.files.iter().find(|file| file.path == path)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    /// Whether the run goes on to a draft.
    pub is_update: bool,
    pub to_save: Option<String>,
    pub notes: Vec<Note>,
}

#[derive(Debug, PartialEq)]
pub enum Drafted {
    Plan(Plan),
    /// The draft changes these files, which were not read. Draft again with them in the case.
    NeedsFiles(Vec<PathBuf>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Why the user must see it first. If there is no reason, it may be written.
    pub concerns: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Edit {
    pub target: Target,
    /// `None` deletes the file.
    pub content: Option<String>,
    /// The words that it rests on.
    pub quote: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Existing(ExistingFile),
    New(MemoryName),
}
