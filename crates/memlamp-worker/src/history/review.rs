//! What the user does with entries of the history: list, undo, approve, reject and retry.

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Run, RunId, RunQuery, RunSource, RunState};
use memlamp_core::memory::INDEX_NAME;
use memlamp_core::project::{self, Workspace};
use memlamp_ipc::{RunPage, Undo};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, Outcome, replay};

use crate::state::Worker;
use crate::{Result, refuse};

impl Worker {
    fn catch_up_with_edits(&self, workspace: Option<&Workspace>) {
        workspace.into_iter().for_each(|workspace| drop(self.attend(workspace)));
        self.take_in_edits();
    }

    pub fn list_runs(&self, query: &RunQuery) -> Result<RunPage> {
        self.catch_up_with_edits(query.workspace.as_ref());
        let reader = self.reader();
        Ok(RunPage { runs: reader.runs(query)?, totals: reader.run_totals(query)? })
    }

    pub fn undo(&self, request: &Undo) -> Result<Run> {
        self.catch_up_with_edits(request.workspace.as_ref());
        let writing = self.writing();
        let run = match request.id {
            Some(id) => Some(self.store().run(id)?),
            None => self.store().latest_in(RunState::Updated, request.workspace.as_ref(), false, 1)?.pop(),
        };
        let Some(Run { id, state, reason, .. }) = run else { return refuse("there is no change to memory to undo") };
        match state {
            RunState::Updated => {}
            RunState::Undone => {
                return refuse(format!("run {id} is undone already; `memlamp approve {id}` writes it again"));
            }
            other => return refuse(format!("run {id} is {other} and wrote nothing, so there is nothing to undo")),
        }
        let changes = self.store().changes(id)?;
        let reversed = changes.into_iter().rev().map(|change| Change { file: change.file.reversed(), ..change });
        let files: Vec<FileChange> =
            onto_current(id, reversed.collect())?.into_iter().map(|change| change.file).collect();
        let run = writing.commit(&files, |store| {
            store.set_outcome(id, &Outcome::new(RunState::Undone, reason))?;
            store.run(id)
        })?;
        self.announce_run(id);
        Ok(run)
    }

    pub fn approve(&self, id: RunId) -> Result<Run> {
        let writing = self.writing();
        let (run, changes) = self.store_step(|store| Ok((store.run(id)?, store.changes(id)?)))?;
        let (changes, reason) = match run.state {
            RunState::Undone => (onto_current(id, changes)?, run.reason),
            RunState::Held => {
                // The index's lines are worked out again, unless the draft itself is a change to the index.
                let is_derived =
                    |change: &Change| change.file.path.ends_with(INDEX_NAME) && change.origin.quote.is_none();
                let drafted = changes.into_iter().filter(|change| !is_derived(change)).collect();
                let to_save = self.store().to_save(id)?.filter(|text| !text.is_empty());
                (writing.with_index(onto_current(id, drafted)?)?, to_save.unwrap_or_else(|| "approved".to_owned()))
            }
            other => return refuse(format!("run {id} is {other}; only a held or an undone run can be approved")),
        };
        writing.write_run(id, &changes, &reason)
    }

    pub fn reject(&self, id: RunId) -> Result<Run> {
        self.change_state(id, "rejected", &[RunState::Held, RunState::Waiting, RunState::Failed], |store| {
            store.set_outcome(id, &Outcome::new(RunState::Skipped, "rejected"))
        })
    }

    pub fn retry(&self, id: RunId) -> Result<Run> {
        self.change_state(
            id,
            "retried",
            &[RunState::Held, RunState::Waiting, RunState::Failed, RunState::Skipped],
            |store| store.requeue(id),
        )
    }

    fn change_state(
        &self,
        id: RunId,
        verb: &str,
        from: &[RunState],
        change: impl FnOnce(&memlamp_store::Store) -> memlamp_store::Result<()>,
    ) -> Result<Run> {
        let (_schedule, _writing, store) = (self.scheduler.hold(), self.writing(), self.store());
        let run = store.run(id)?;
        if run.source != RunSource::Turn || !from.contains(&run.state) {
            return refuse(format!("run {id} is {}, and cannot be {verb}", run.state));
        }
        let run = change(&store).and_then(|()| store.run(id))?;
        drop(store);
        self.announce_run(id);
        Ok(run)
    }
}

/// The changes as they apply to the files as they are now, or a refusal that names every file in conflict.
fn onto_current(id: RunId, changes: Vec<Change>) -> Result<Vec<Change>> {
    let (mut merged, mut conflicts) = (Vec::new(), Vec::new());
    for change in changes {
        let name = project::name_of(&change.file.path);
        let current = Folder::holding(&change.file.path, change.place).bytes(&name)?;
        match replay::onto(&change.file, current) {
            Some(file) if file.before == file.after => {}
            Some(file) => merged.push(Change { file, ..change }),
            None => conflicts.push(name),
        }
    }
    match conflicts.is_empty() {
        true => Ok(merged),
        false => refuse(format!(
            "run {id} conflicts with later changes to {}, so nothing was changed; undo those first, or edit by hand",
            conflicts.join(", ")
        )),
    }
}
