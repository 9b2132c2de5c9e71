//! Runs, and every other change to memory: entries of one history.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use ts_rs::TS;

use crate::clock::Millis;
use crate::memory::{MemoryRef, Place};
use crate::model::BlockKind;
use crate::project::Workspace;

pub type RunId = i64;
/// Stays with a memory through edits, renames and sharing, and ends when it is deleted.
pub type MemoryId = i64;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    TS,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum RunState {
    Queued,
    Waiting,
    Judging,
    Drafting,
    Updated,
    /// There was nothing to remember.
    Skipped,
    /// The user dropped it. `--json` reports this as skipped.
    Rejected,
    Held,
    Failed,
    Undone,
}

/// What an entry of the history is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunKind {
    /// A background run over a session's turns.
    Turn,
    Remember,
    Update,
    Forget,
    Share,
    Import,
    Relink,
    /// A run that reads the user's messages, and makes suggestions.
    Learn,
    /// A run that reads a project's memories, and makes suggestions.
    Tidy,
    /// A suggestion that the user accepted.
    Suggestion,
    /// An edit by hand, by git or by the host.
    Outside,
}

impl RunKind {
    /// Whether it fills the inbox, and writes nothing itself.
    pub fn makes_suggestions(self) -> bool {
        matches!(self, Self::Learn | Self::Tidy)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Usage {
    pub calls: u32,
    /// Cached input included.
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// At list prices. On a subscription the calls count against the plan instead.
    pub cost_usd: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    #[serde(rename = "source")]
    pub kind: RunKind,
    /// What was saved, or why nothing was.
    pub reason: String,
    #[serde(rename = "obstacle")]
    pub blocked_by: Option<BlockKind>,
    /// For an edit of a global memory from outside, which belongs to no project, this is the global folder.
    pub project: PathBuf,
    pub session: Option<String>,
    /// The id of the session's host, where that is known.
    #[serde(default)]
    pub host: Option<String>,
    pub at: Millis,
    pub duration_ms: Millis,
    /// The judge's model, then the drafter's.
    pub model: Option<String>,
    /// Whether the draft came from a fork of the session.
    pub forked: bool,
    pub usage: Usage,
    pub files: Vec<ChangedFile>,
    /// What its model calls answered, present when one run is asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<ModelReply>>", optional)]
    pub replies: Vec<ModelReply>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ModelReply {
    /// Such as `judge` or `draft`.
    pub step: String,
    /// A digest of the instructions that the model was given.
    pub prompt_version: String,
    /// Redacted.
    pub text: String,
}

impl Run {
    /// Words to follow what it changed, if that reaches beyond its project.
    pub fn reach(&self) -> &'static str {
        if self.files.iter().any(|file| file.place == Place::Global) { " for every project" } else { "" }
    }

    /// Lines added and removed, over all files.
    pub fn lines(&self) -> (u32, u32) {
        self.files.iter().fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangedFile {
    pub name: String,
    pub path: PathBuf,
    pub place: Place,
    pub added: u32,
    pub removed: u32,
    /// The words that the change came from.
    pub quote: Option<String>,
    /// A unified diff, present when one run is asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub diff: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct RunQuery {
    /// Every project if absent.
    pub workspace: Option<Workspace>,
    /// A session's id, or the start of it.
    pub session: Option<String>,
    #[ts(as = "Option<Vec<RunState>>")]
    pub states: Vec<RunState>,
    /// Only runs whose reason, files or quotations hold each of these words.
    pub words: Option<String>,
    /// Only the changes to this memory, under whatever names it has had.
    pub memory: Option<MemoryRef>,
    /// For paging: only runs that are older than this one.
    pub before: Option<RunId>,
    pub limit: Option<u32>,
}

/// Over all runs that a query matches, whatever its limit. Lines count only where they were written and not undone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct RunTotals {
    pub runs: u32,
    pub updated: u32,
    pub skipped: u32,
    pub rejected: u32,
    pub held: u32,
    pub failed: u32,
    pub added: u32,
    pub removed: u32,
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct DailyUsage {
    /// The local date, as `2027-01-31`.
    pub day: String,
    pub usage: Usage,
}

/// Where and when a memory's text was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub quote: Option<String>,
    /// If an agent saved it through a tool, that agent's session. It is empty if the agent has no hooks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The project's files that the memory names, each with a digest of what it held.
    pub files: Vec<(String, String)>,

    /// If it came from an export, when it was last changed on that machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported_version: Option<Millis>,
}

/// One time that a memory was given to an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Use {
    pub path: PathBuf,
    pub at: Millis,
    /// It completes "because".
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct UseCount {
    pub why: String,
    pub times: u32,
}
