//! Edits by hand, by git and by the client become entries of the history, so that they can be undone too.

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Origin, RunSource, RunState};
use memlamp_core::project::{self, Workspace};
use memlamp_core::{limits, text};
use memlamp_ipc::Notice;
use memlamp_store::folder::Folder;
use memlamp_store::{Change, NewEntry, Outcome, Store};

use super::Writing;
use crate::Result;
use crate::state::Worker;

const FILES_PER_STEP: usize = 50;

impl Worker {
    /// Compares each folder that the watcher has heard from with its snapshots.
    pub fn take_in_edits(&self) {
        let writing = self.writing();
        for (workspace, folder) in self.watcher.take_changed() {
            self.attempt(writing.take_in(&workspace, &folder));
            if self.sessions.lock().is_open_in(&workspace) {
                self.chores.prepare(&workspace);
            }
        }
    }
}

impl Writing<'_> {
    /// Gives an edit that the watcher has not yet reported its own entry, ahead of the changes that build on it.
    pub(super) fn take_in_before(&self, workspace: &Workspace, changes: &[Change]) -> Result<()> {
        let mut compared = std::collections::HashSet::new();
        for Change { file, place, .. } in changes {
            let folder = Folder::holding(&file.path, *place);
            let is_known =
                |store: &Store| Ok(store.has_snapshots(&folder.path)? && store.snapshot(&file.path)? == file.before);
            if !self.worker.store_step(is_known)? && compared.insert(folder.clone()) {
                self.take_in(workspace, &folder)?;
            }
        }
        Ok(())
    }

    fn take_in(&self, workspace: &Workspace, folder: &Folder) -> Result<()> {
        let worker = self.worker;
        // Nothing is copied out of a paused project. It is looked at again when the pause is over.
        if worker.withheld(workspace, None).everything {
            worker.watcher.put_back(folder);
            return Ok(());
        }
        // A folder whose project is gone or unplugged has not been emptied by anyone.
        if !workspace.worktree.exists() && folder.path.starts_with(&workspace.worktree) {
            return Ok(());
        }
        let known = worker.reader().snapshot_stamps(&folder.path)?;
        let is_first_look = known.is_none();
        let mut known = known.unwrap_or_default();
        let mut differing = Vec::new();
        for file in folder.list()? {
            let stamp = file.stamp.to_string();
            if known.remove(&file.name).as_ref() != Some(&stamp) && file.stamp.size <= limits::MEMORY_FILE as u64 {
                differing
                    .extend(folder.bytes(&file.name).ok().map(|bytes| (folder.path.join(&file.name), stamp, bytes)));
            }
        }
        differing.extend(known.into_keys().map(|gone| (folder.path.join(gone), String::new(), None)));

        if is_first_look {
            for files in differing.chunks(FILES_PER_STEP) {
                worker.store_step(|store| {
                    store.atomically(|| {
                        files.iter().try_for_each(|(p, stamp, b)| store.set_snapshot(p, stamp, b.as_deref()))
                    })
                })?;
            }
            return Ok(worker.store().mark_snapshots_complete(&folder.path)?);
        }
        if differing.is_empty() {
            return Ok(());
        }
        let writers: Vec<_> =
            differing.iter().filter_map(|(path, ..)| worker.sessions.lock().take_writer(path)).collect();
        let session = writers.first().map(String::as_str);
        let store = worker.store();
        let run = store.atomically(|| {
            let mut changes = Vec::new();
            for (path, stamp, after) in differing {
                let before = store.snapshot(&path)?;
                store.set_snapshot(&path, &stamp, after.as_deref())?;
                if before != after {
                    let file = FileChange { path, before, after };
                    changes.push(Change { file, place: folder.place, origin: Origin::default() });
                }
            }
            let subject = match changes.as_slice() {
                [] => return Ok(None),
                [only] => project::name_of(&only.file.path),
                several => text::count(several.len(), "file", "files"),
            };
            let run = store.add_entry(&NewEntry { workspace, session, source: RunSource::Outside })?;
            store.set_changes(run, &changes)?;
            store.set_outcome(run, &Outcome::new(RunState::Updated, format!("{subject} changed outside memlamp")))?;
            Ok(Some(run))
        })?;
        drop(store);
        if let Some(run) = run {
            worker.announce(Notice::Memories);
            worker.announce_run(run);
        }
        Ok(())
    }
}
