//! Writes memory files: all of them or none, even across a crash, and only if they are unchanged since they were read.

use std::collections::HashSet;

use memlamp_core::file_change::{FileChange, TEMPORARY_PREFIX};
use memlamp_core::history::{Run, RunId, RunState};
use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_ipc::Notice;
use memlamp_store::folder::Folder;
use memlamp_store::{Change, NewEntry, Outcome, Store};

use crate::Result;
use crate::state::Worker;

/// Proof that no other change to memory is under way.
pub(crate) struct Writing<'a> {
    pub(super) worker: &'a Worker,
    _lock: parking_lot::MutexGuard<'a, ()>,
}

impl Worker {
    pub fn writing(&self) -> Writing<'_> {
        Writing { worker: self, _lock: self.writing.lock() }
    }

    /// Takes back whatever part of an unfinished write was made.
    pub fn roll_back_journal(&self) -> Result<()> {
        let files = self.store().journal()?;
        for file in files.iter().rev() {
            match file.reversed().apply() {
                // It was never written, or someone has edited it since.
                Ok(()) | Err(memlamp_core::Error::Changed(_)) => {}
                Err(_) if file.ensure_unchanged().is_ok() => {}
                Err(error) => return Err(error.into()),
            }
        }
        for folder in files.iter().filter_map(|file| file.path.parent()).collect::<HashSet<_>>() {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let unfinished = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX));
            unfinished.for_each(|entry| drop(std::fs::remove_file(entry.path())));
        }
        if files.is_empty() { Ok(()) } else { Ok(self.store().close_journal()?) }
    }
}

impl Writing<'_> {
    /// Makes the changes, and commits what `record` stores together with the end of the journal.
    pub fn commit<T>(
        &self,
        files: &[FileChange],
        record: impl FnOnce(&Store) -> memlamp_store::Result<T>,
    ) -> Result<T> {
        let worker = self.worker;
        worker.roll_back_journal()?;
        files.iter().try_for_each(FileChange::ensure_unchanged)?;
        worker.store().open_journal(files)?;
        let outcome = files.iter().try_for_each(FileChange::apply).map_err(Into::into).and_then(|()| {
            let store = worker.store();
            store.atomically(|| {
                files.iter().try_for_each(|file| store.set_snapshot(&file.path, "", file.after.as_deref()))?;
                store.close_journal()?;
                record(&store)
            })
        });
        if outcome.is_err() {
            worker.attempt(worker.roll_back_journal());
        }
        let folders: HashSet<_> = files.iter().filter_map(|file| file.path.parent()).collect();
        folders.into_iter().for_each(|folder| worker.library.refresh(folder));
        worker.announce(Notice::Memories);
        Ok(outcome?)
    }

    /// `changes` without those that change nothing, followed by what keeps the index in step with them.
    pub fn with_index(&self, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        changes.retain(|change| change.file.before != change.file.after);
        let personal = changes.iter().filter(|change| change.place == Place::Personal);
        let folders: HashSet<_> = personal.map(|change| Folder::holding(&change.file.path, change.place)).collect();
        for folder in folders {
            let index = folder.index_change(changes.iter().map(|change| &change.file))?;
            let given = changes.extract_if(.., |change| change.file.path == folder.path.join(INDEX_NAME)).last();
            let origin = given.map(|given| given.origin).unwrap_or_default();
            changes.extend(index.map(|file| Change { file, place: folder.place, origin }));
        }
        Ok(changes)
    }

    /// Writes `changes` as the result of a run.
    pub fn write_run(&self, run: RunId, changes: &[Change], reason: &str) -> Result<Run> {
        let workspace = self.worker.store().workspace_of(run)?;
        self.take_in_before(&workspace, changes)?;
        self.write(changes, reason, |_| Ok(run))
    }

    /// Writes `changes` as a new entry of the history.
    pub fn write_entry(&self, entry: &NewEntry, changes: &[Change], reason: &str) -> Result<Run> {
        self.take_in_before(entry.workspace, changes)?;
        let run = self.write(changes, reason, |store| store.add_entry(entry))?;
        self.worker.attend(entry.workspace);
        Ok(run)
    }

    fn write(
        &self,
        changes: &[Change],
        reason: &str,
        run: impl FnOnce(&Store) -> memlamp_store::Result<RunId>,
    ) -> Result<Run> {
        let files: Vec<_> = changes.iter().map(|change| change.file.clone()).collect();
        let run = self.commit(&files, |store| {
            let run = run(store)?;
            store.set_changes(run, changes)?;
            store.set_outcome(run, &Outcome::new(RunState::Updated, reason))?;
            store.run(run)
        })?;
        self.worker.announce_run(run.id);
        Ok(run)
    }
}
