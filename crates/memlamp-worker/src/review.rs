//! What the user does with entries of the history: list, undo, approve, reject and retry.

use std::sync::Arc;

use memlamp_core::history::{MemoryId, Run, RunId, RunKind, RunQuery, RunState};
use memlamp_ipc::{MemoryRef, RunPage, Undo};
use memlamp_store::{Outcome, Store};

use crate::catalog::Catalog;
use crate::context::Context;
use crate::history::{self, Direction, History, IfPaused, Writing};
use crate::memories::Finder;
use crate::runs::Scheduler;
use crate::{Result, refuse};

pub(crate) struct Review {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub finder: Arc<Finder>,
    pub history: Arc<History>,
    pub scheduler: Arc<Scheduler>,
}

impl Review {
    pub fn list(&self, query: &RunQuery) -> Result<RunPage> {
        if let Some(workspace) = &query.workspace {
            self.catalog.watcher.watch_memory_folders(workspace);
        }
        self.history.writing().take_in_edits();
        let memories = query.memory.as_ref().map_or(Ok(Vec::new()), |memory| self.identities(memory))?;
        let reader = self.context.db.reader();
        Ok(RunPage { runs: reader.runs(query, &memories)?, totals: reader.run_totals(query, &memories)? })
    }

    /// The memory that has this name now and those that were merged into it, or else those that had the name before they
    /// were deleted.
    fn identities(&self, wanted: &MemoryRef) -> Result<Vec<MemoryId>> {
        match self.finder.find(wanted) {
            Ok((_, memory)) => {
                let reader = self.context.db.reader();
                // One that has never been seen has no changes, and no memory has the identity 0.
                let own = reader.memory_at(&memory.path)?.map_or(0, |known| known.id);
                let merged = reader.merged_memories()?.into_iter().filter(|merged| merged.into == memory.path);
                Ok(merged.map(|merged| merged.memory).chain([own]).collect())
            }
            Err(error) => Some(self.context.db.reader().memories_once_named(&wanted.name)?)
                .filter(|all| !all.is_empty())
                .ok_or(error),
        }
    }

    pub fn undo(&self, request: &Undo) -> Result<Run> {
        let writing = self.history.writing();
        let run = self.context.db.step(|store| match request.id {
            Some(id) => store.run(id).map(Some),
            None => store.latest_in(RunState::Updated, request.workspace.as_ref()),
        })?;
        let Some(Run { id, state, reason, .. }) = run else { return refuse("there is no change to memory to undo") };
        match state {
            RunState::Updated => {}
            RunState::Undone => {
                return refuse("that change is undone already");
            }
            other => return refuse(format!("that run is {other} and wrote nothing, so there is nothing to undo")),
        }
        self.catch_up(&writing, id)?;
        let run = writing.commit(writing.replay(id, Direction::Undo)?, |store, _| {
            store.set_outcome(id, &Outcome::new(RunState::Undone, reason))?;
            store.run(id)
        })?;
        self.context.announce_run(id);
        Ok(run)
    }

    pub fn approve(&self, id: RunId) -> Result<Run> {
        let writing = self.history.writing();
        let (run, finding) = self.context.db.step(|store| Ok((store.run(id)?, store.finding(id)?)))?;
        let direction = match run.state {
            RunState::Undone => Direction::Restore,
            RunState::Held => Direction::Approve,
            other => return refuse(format!("that run is {other}; only a held or an undone run can be approved")),
        };
        self.catch_up(&writing, id)?;
        let changes = writing.replay(id, direction)?;
        if changes.is_empty() {
            return refuse("memory already says what that run would write, so nothing was changed");
        }
        let reason = match direction {
            Direction::Approve => finding.and_then(|found| found.words).unwrap_or_else(|| history::describe(&changes)),
            _ => run.reason,
        };
        writing.write_run(id, changes, &reason)
    }

    /// The entry's memories may have been edited or renamed since the watcher last reported.
    fn catch_up(&self, writing: &Writing, id: RunId) -> Result<()> {
        writing.take_in_edits();
        let workspace = self.context.db.writer().workspace_of(id)?;
        workspace.map_or(Ok(()), |workspace| writing.take_in_project(&workspace, IfPaused::Compare))
    }

    pub fn reject(&self, id: RunId) -> Result<Run> {
        let is_possible = |run: &Run| matches!(run.state, RunState::Held | RunState::Waiting | RunState::Failed);
        let reject = |store: &Store| store.set_outcome(id, &Outcome::new(RunState::Rejected, "rejected"));
        self.change_state(id, "rejected", is_possible, reject)
    }

    pub fn retry(&self, id: RunId) -> Result<Run> {
        use RunState::{Failed, Held, Rejected, Skipped, Waiting};
        let is_possible = |run: &Run| {
            (run.kind == RunKind::Turn || run.kind.makes_suggestions())
                && matches!(run.state, Held | Waiting | Failed | Skipped | Rejected)
        };
        self.change_state(id, "retried", is_possible, |store| store.requeue(id).map(|()| self.scheduler.hurry(id)))
    }

    fn change_state(
        &self,
        id: RunId,
        verb: &str,
        is_possible: impl FnOnce(&Run) -> bool,
        change: impl FnOnce(&Store) -> memlamp_store::Result<()>,
    ) -> Result<Run> {
        let (_schedule, _writing, store) = (self.scheduler.hold(), self.history.writing(), self.context.db.writer());
        let run = store.run(id)?;
        if !is_possible(&run) {
            return refuse(format!("that run is {}, and cannot be {verb}", run.state));
        }
        let run = change(&store).and_then(|()| store.run(id))?;
        drop(store);
        self.context.announce_run(id);
        Ok(run)
    }
}
