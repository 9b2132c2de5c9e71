//! The request that imports the hosts' old transcripts, and its reply.

use std::path::PathBuf;

use memlamp_core::project::Workspace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// With no fields, it imports every project's sessions and replies at the end.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ImportSessions {
    /// Every project if absent.
    pub workspace: Option<Workspace>,
    /// One more config folder of the primary host to look in.
    #[ts(skip)]
    pub config_dir: Option<PathBuf>,
    /// Only counts.
    #[ts(as = "Option<bool>")]
    pub dry_run: bool,
    /// Replies after about a second, with `next` if there is more to do. To stop, ask no further.
    #[ts(as = "Option<bool>")]
    pub in_steps: bool,
    /// That of the reply before.
    pub next: Option<String>,
}

/// The counts are of all the steps so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct SessionsImported {
    pub dry_run: bool,
    #[serde(flatten)]
    pub total: PastCounts,
    pub projects: Vec<PastProject>,
    pub left_out: Vec<LeftOutCount>,
    /// How many were found, whether or not they are imported.
    pub transcripts: u32,
    pub transcripts_read: u32,
    /// Absent once all have been read.
    pub next: Option<String>,
}

/// What is new to the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct PastCounts {
    pub sessions: u32,
    pub turns: u32,
    /// What the user typed, in dialogs too.
    pub prompts: u32,
    pub log_rows: u32,
}

impl PastCounts {
    pub fn add(&mut self, other: &Self) {
        self.sessions += other.sessions;
        self.turns += other.turns;
        self.prompts += other.prompts;
        self.log_rows += other.log_rows;
    }
}

/// One project's sessions in one host, under one config folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PastProject {
    /// Its root.
    pub project: PathBuf,
    pub host: String,
    pub config_dir: PathBuf,
    #[serde(flatten)]
    pub counts: PastCounts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LeftOutCount {
    pub why: LeftOut,
    pub sessions: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum LeftOut {
    /// An earlier import took it.
    Present,
    /// Other sessions have all of its turns, or it has none that may be kept.
    NothingNew,
    /// Hooks logged it, or it came from another tool or machine.
    InLog,
    AfterConnecting,
    MemlampRan,
    Purged,
    Paused,
    Unreadable,
}
