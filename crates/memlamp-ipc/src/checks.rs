//! The requests about checks, and their replies.

use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::memory::{Check, Place};
use memlamp_core::project::Workspace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::MemoryRef;

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ListChecks {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    /// Only this memory's, by its path, its file's name or its name.
    pub memory: Option<String>,
}

/// Switching a check on also accepts it if it is the repository's, and brings it back if it was retired.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SwitchCheck {
    pub memory: MemoryRef,
    /// The check's id.
    pub check: String,
    pub on: bool,
}

/// Shows where checks would have fired in a project's log. It changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct TryChecks {
    pub workspace: Workspace,
    /// Each is one check or a list, as YAML or JSON.
    pub checks: Vec<String>,
}

/// The stops of the last seven days that the agent heeded, newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ListStops {
    /// Every project if absent.
    pub workspace: Option<Workspace>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    On,
    /// It was overruled three times in a row, and stays on until the user decides.
    Doubted,
    /// It was overruled three times in a row, and is off until its memory changes.
    Retired,
    /// It is the repository's, and off until the user accepts it.
    Unaccepted,
    Off,
    /// It has a problem.
    Broken,
}

impl CheckState {
    pub fn can_fire(self) -> bool {
        matches!(self, Self::On | Self::Doubted)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckAuthor {
    User,
    /// The drafter, or an agent through a tool.
    Model,
    /// It came with a shared memory.
    Repository,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CheckView {
    /// Its memory's name.
    pub memory: String,
    /// Its memory's description.
    pub rule: String,
    pub file: PathBuf,
    pub place: Place,
    /// Which of its memory's checks it is, from 1.
    pub number: u32,
    #[serde(flatten)]
    pub check: Check,
    pub state: CheckState,
    pub author: CheckAuthor,
    pub stopped: u32,
    pub heeded: u32,
    pub overruled: u32,
    /// How often the user has had to say the rule again.
    pub repeated: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CheckTrial {
    pub check: Check,
    /// How many logged turns it was tried on.
    pub turns: u32,
    /// The first firing of each turn that has one, newest first.
    pub hits: Vec<CheckHit>,
    /// Why the drafter would not be allowed to save it.
    pub objection: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CheckHit {
    /// The id of the log's row.
    pub row: i64,
    pub at: Millis,
    /// The start of the prompt that began the turn.
    pub prompt: String,
    /// The start of the command, added line, file name, tool call or answer.
    pub excerpt: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct StopView {
    pub at: Millis,
    pub project: PathBuf,
    /// What was held. Empty once its session has left the log.
    pub action: String,
    /// The descriptions of the memories that still have the checks that fired.
    pub rules: Vec<String>,
}
