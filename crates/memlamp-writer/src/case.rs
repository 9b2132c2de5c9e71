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
    /// How the turn before these ended, which a correction refers to.
    pub earlier_turn: Vec<LoggedEvent>,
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
    /// For a draft: tells whether a path that it names is real.
    pub paths: Option<Arc<dyn PathProbe>>,
}

pub trait PathProbe: std::fmt::Debug {
    /// `path` is absolute, or from the home folder, or from the top of the project.
    fn exists(&self, path: &str) -> bool;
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

    pub fn memory(&self, path: &Path) -> Option<&Memory> {
        self.memories.iter().map(Arc::as_ref).find(|memory| memory.path == path)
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
    /// Why the drafter changed nothing, if it said.
    pub declined: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Edit {
    pub target: Target,
    /// `None` deletes the file.
    pub content: Option<String>,
    /// The words that it rests on.
    pub quote: Option<String>,
    /// It concerns a rule or a global memory, so only the user's words can support it.
    pub needs_user: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Existing(ExistingFile),
    /// In the project's usual place.
    New(MemoryName),
    NewGlobal {
        name: MemoryName,
        moved_from: Option<ExistingFile>,
    },
}

impl Target {
    /// The file that is replaced or removed.
    pub fn existing(&self) -> Option<&ExistingFile> {
        match self {
            Self::Existing(file) => Some(file),
            Self::New(_) => None,
            Self::NewGlobal { moved_from, .. } => moved_from.as_ref(),
        }
    }

    /// `None` for the project's usual place.
    pub(crate) fn place(&self) -> Option<Place> {
        match self {
            Self::Existing(file) => Some(file.place),
            Self::New(_) => None,
            Self::NewGlobal { .. } => Some(Place::Global),
        }
    }
}
