//! Writes memory files: all of them or none, even across a crash, and only if they are unchanged since they were read.

use std::collections::HashSet;
use std::path::Path;

use memlamp_core::file_change::{self, FileChange, TEMPORARY_PREFIX};
use memlamp_core::history::{Run, RunId, RunState};
use memlamp_core::memory::{INDEX_NAME, Memory, Place};
use memlamp_core::{paths, project, text};
use memlamp_folders::{Folder, Stamp, apply_with_link, is_index, link_target};
use memlamp_ipc::Notice;
use memlamp_store::{Change, NewEntry, Outcome, Store};

use super::Writing;
use crate::Result;
use crate::context::Task;

/// Recording more changes than this takes longer than a hook should wait.
const QUICK_CHANGES: usize = 32;
const DESCRIPTION_LENGTH: usize = 600;

impl Writing<'_> {
    /// Takes back whatever part of an unfinished write was made.
    pub fn roll_back_journal(&self) -> Result<()> {
        let journal = self.context.db.writer().journal()?;
        for (file, link) in journal.iter().rev() {
            match apply_with_link(&file.reversed(), link.as_deref()) {
                // It was never written, or someone has edited it since.
                Ok(()) | Err(memlamp_core::Error::Changed(_)) => {}
                Err(_) if file.ensure_unchanged().is_ok() => {}
                Err(error) => return Err(error.into()),
            }
        }
        for folder in folders(journal.iter().map(|(file, _)| file)) {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                    let _ = std::fs::remove_file(entry.path());
                }
            }
            file_change::sync_folder(folder);
        }
        if journal.is_empty() { Ok(()) } else { Ok(self.context.db.writer().close_journal()?) }
    }

    /// Makes the changes. What `record` stores is committed together with the end of the journal. It gets the changes
    /// with their identities.
    pub fn commit<T>(
        &self,
        mut changes: Vec<Change>,
        record: impl FnOnce(&Store, &[Change]) -> memlamp_store::Result<T>,
    ) -> Result<T> {
        self.roll_back_journal()?;
        for change in &mut changes {
            change.file.ensure_unchanged()?;
            if change.file.before.is_some() {
                change.link = link_target(&change.file.path);
            }
        }
        let is_long = changes.len() > QUICK_CHANGES;
        let write = || self.write_and_record(&mut changes, record);
        let outcome = if is_long { self.context.long_job(write) } else { write() };
        if outcome.is_err() {
            self.context.log_on_error(Task::RollBack, || self.roll_back_journal());
        }
        for folder in folders(changes.iter().map(|change| &change.file)) {
            self.catalog.refresh(folder);
        }
        self.catalog.revise();
        self.context.announce(Notice::Memories);
        outcome
    }

    fn write_and_record<T>(
        &self,
        changes: &mut [Change],
        record: impl FnOnce(&Store, &[Change]) -> memlamp_store::Result<T>,
    ) -> Result<T> {
        self.context.db.writer().open_journal(changes)?;
        let mut written = HashSet::new();
        for Change { file, link, .. } in changes.iter().filter(|change| change.file.before != change.file.after) {
            apply_with_link(file, link.as_deref())?;
            written.extend(file.path.parent().map(Path::to_owned));
            written.extend(link.as_ref().and_then(|_| paths::resolve(&file.path).parent().map(Path::to_owned)));
        }
        for folder in &written {
            file_change::sync_folder(folder);
        }
        let time = |file: &FileChange| Some((file.path.clone(), Stamp::of(&file.path.metadata().ok()?).modified));
        let times: Vec<_> = changes.iter().filter_map(|change| time(&change.file)).collect();
        let store = self.context.db.writer();
        Ok(store.atomically(|| {
            store.track(changes)?;
            times.iter().try_for_each(|(file, at)| store.set_modified(file, *at))?;
            store.close_journal()?;
            record(&store, changes)
        })?)
    }

    /// Writes `changes` as the result of a run.
    pub fn write_run(&self, run: RunId, changes: Vec<Change>, reason: &str) -> Result<Run> {
        let workspace = self.context.db.writer().workspace_of(run)?;
        self.take_in_before(workspace.as_ref(), &changes)?;
        self.write(changes, reason, |_| Ok(run))
    }

    /// Writes `changes` as a new entry of the history.
    pub fn write_entry(&self, entry: &NewEntry, changes: Vec<Change>, reason: &str) -> Result<Run> {
        self.take_in_before(entry.workspace, &changes)?;
        let run = self.write(changes, reason, |store| store.add_entry(entry))?;
        if let Some(workspace) = entry.workspace {
            self.catalog.watcher.watch_memory_folders(workspace);
        }
        Ok(run)
    }

    /// `run` gives the entry that the changes belong to, within their commit.
    pub fn write(
        &self,
        changes: Vec<Change>,
        reason: &str,
        run: impl FnOnce(&Store) -> memlamp_store::Result<RunId>,
    ) -> Result<Run> {
        let run = self.commit(changes, |store, changes| {
            let run = run(store)?;
            store.begin_write(run)?;
            store.add_changes(run, changes)?;
            store.set_outcome(run, &Outcome::new(RunState::Updated, reason))?;
            let run = store.run(run)?;
            super::check_authors::note(store, &run, changes).map(|()| run)
        })?;
        self.context.announce_run(run.id);
        Ok(run)
    }

    /// Keeps `changes` as the draft of the entry that `run` gives, for the user to approve.
    pub fn hold(
        &self,
        changes: &[Change],
        concern: &str,
        run: impl FnOnce(&Store) -> memlamp_store::Result<RunId>,
    ) -> Result<Run> {
        let run = self.context.db.step(|store| {
            store.atomically(|| {
                let run = run(store)?;
                store.set_draft(run, changes)?;
                store.set_outcome(run, &Outcome::new(RunState::Held, concern))?;
                store.run(run)
            })
        })?;
        self.context.announce_run(run.id);
        Ok(run)
    }
}

fn folders<'a>(files: impl Iterator<Item = &'a FileChange>) -> HashSet<&'a Path> {
    files.filter_map(|file| file.path.parent()).collect()
}

/// Every memory folder that the history knows, taken as one that may have an index.
pub(crate) fn personal_folders(store: &Store) -> memlamp_store::Result<Vec<Folder>> {
    Ok(store.seen_folders()?.into_iter().map(|path| Folder { path, place: Place::Personal }).collect())
}

/// `changes` without those that change nothing, followed by what keeps the index in step with them. A memory in a
/// subfolder of one of the `known` folders has its line in that one's index.
pub(crate) fn with_index(mut changes: Vec<Change>, known: &[Folder]) -> Result<Vec<Change>> {
    changes.retain(|change| change.file.before != change.file.after);
    let personal = changes.iter().filter(|change| change.place == Place::Personal);
    let folders: HashSet<_> = personal.map(|change| Folder::among(known, &change.file.path, change.place)).collect();
    for folder in folders {
        let index = folder.index_change(changes.iter().map(|change| &change.file))?;
        let given = changes.extract_if(.., |change| change.file.path == folder.path.join(INDEX_NAME)).last();
        changes.extend(index.map(|file| match given {
            Some(given) => Change { file, ..given },
            None => Change::new(file, folder.place),
        }));
    }
    Ok(changes)
}

/// What the changes say, for an entry that has no words of its own.
pub(crate) fn describe(changes: &[Change]) -> String {
    let described = |Change { file, place, .. }: &Change| match &file.after {
        Some(bytes) => Memory::parse(&file.path, *place, 0, bytes).description,
        None => format!("Deleted {}", project::name_of(&file.path)),
    };
    let parts: Vec<_> = changes.iter().filter(|change| !is_index(&change.file.path)).map(described).collect();
    text::one_line(&parts.join("; "), DESCRIPTION_LENGTH)
}
