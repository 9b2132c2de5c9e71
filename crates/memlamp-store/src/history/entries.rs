//! Adding entries to the history, and setting how they ended.

use memlamp_core::clock;
use memlamp_core::history::{RunId, RunKind, RunState};
use memlamp_core::model::BlockKind;
use memlamp_core::project::Workspace;

use crate::{Result, Store};

#[derive(Debug, Clone)]
pub struct NewEntry<'a> {
    /// `None` for an edit of a global memory from outside.
    pub workspace: Option<&'a Workspace>,
    /// The session whose agent asked for it.
    pub session: Option<&'a str>,
    pub kind: RunKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub state: RunState,
    pub blocked_by: Option<BlockKind>,
    pub reason: String,
}

impl Outcome {
    pub fn new(state: RunState, reason: impl Into<String>) -> Self {
        Self { state, blocked_by: None, reason: reason.into() }
    }
}

impl Store {
    /// The entry is queued. One that is no work for the scheduler needs [`Self::set_outcome`] in the same commit.
    pub fn add_entry(&self, entry: &NewEntry) -> Result<RunId> {
        let ids = entry.workspace.map(|workspace| self.workspace_id(workspace)).transpose()?.unwrap_or_default();
        self.insert(
            "INSERT INTO runs (project, workspace, session, kind, state, at, changed_at)
             VALUES (?1, ?2, (SELECT id FROM sessions WHERE key = ?3 AND workspace = ?2), ?4, 'queued', ?5, ?5)",
            (ids.project, ids.workspace, entry.session, <&str>::from(entry.kind), clock::now()),
        )
    }

    pub fn set_outcome(&self, run: RunId, outcome: &Outcome) -> Result<()> {
        // `changed_at` tells which update is the latest, so it grows even when the clock jumps back.
        self.execute(
            "UPDATE runs SET state = ?1, blocked_by = ?2, reason = ?3,
             changed_at = max(?4, coalesce((SELECT max(changed_at) + 1 FROM runs WHERE state = ?1), 0)) WHERE id = ?5",
            (<&str>::from(outcome.state), outcome.blocked_by.map(<&str>::from), &outcome.reason, clock::now(), run),
        )
        .map(drop)
    }
}
