//! Runs, and every other change to memory: entries of one history.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use ts_rs::TS;

use crate::clock::Millis;
use crate::project::Workspace;

pub type RunId = i64;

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
    Skipped,
    Held,
    Failed,
    Undone,
}

/// What began an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunSource {
    /// A background run over a session's turns.
    Turn,
    Remember,
    Update,
    Forget,
    Share,
    Import,
    Relink,
    /// An edit by hand, by git or by the client.
    Outside,
}

/// Why a run waits or failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Obstacle {
    Paused,
    LoggedOut,
    RateLimited,
    UsageLimit,
    /// The provider cannot be reached, or refuses the request.
    Unavailable,
    Hung,
    Nonsense,
    OverCap,
    NoClient,
    /// The session's key went with the worker that held it.
    NoSecret,
    CannotWrite,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Usage {
    pub calls: u32,
    /// Cached input included.
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// At list prices, as the client reports it. On a subscription the calls count against the plan instead.
    pub cost_usd: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    pub source: RunSource,
    /// What was saved, or why nothing was.
    pub reason: String,
    pub obstacle: Option<Obstacle>,
    pub project: PathBuf,
    pub session: Option<String>,
    pub at: Millis,
    pub duration_ms: Millis,
    /// The judge's model, then the drafter's.
    pub model: Option<String>,
    /// Whether the draft came from a fork of the session.
    pub forked: bool,
    pub usage: Usage,
    pub files: Vec<ChangedFile>,
}

impl Run {
    /// Lines added and removed, over all files.
    pub fn lines(&self) -> (u32, u32) {
        self.files.iter().fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangedFile {
    pub name: String,
    pub path: PathBuf,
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
pub struct Origin {
    pub quote: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The project's files that the memory names, each with a digest of what it held.
    pub files: Vec<(String, String)>,
}
