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

const FILES_PER_STEP: usize = 10;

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

        let writers = differing.iter().filter_map(|(path, ..)| worker.sessions.lock().take_writer(path));
        let session = writers.last();
        let entry = NewEntry { workspace, session: session.as_deref(), source: RunSource::Outside };
        let (mut run, mut count) = (None, 0);
        // A pull can change thousands of files, and hooks must get in between.
        for files in differing.chunks(FILES_PER_STEP) {
            let mut step = |store: &Store| {
                let mut changes = Vec::new();
                for (path, stamp, after) in files {
                    let file = FileChange { path: path.clone(), before: store.snapshot(path)?, after: after.clone() };
                    store.set_snapshot(path, stamp, after.as_deref())?;
                    if file.before != file.after && !is_first_look {
                        changes.push(Change { file, place: folder.place, origin: Origin::default() });
                    }
                }
                count += changes.len();
                let subject = match changes.first() {
                    None => return Ok(run),
                    Some(only) if count == 1 => project::name_of(&only.file.path),
                    Some(_) => text::count(count, "file", "files"),
                };
                let id = run.map_or_else(|| store.add_entry(&entry), Ok)?;
                store.add_changes(id, &changes)?;
                store
                    .set_outcome(id, &Outcome::new(RunState::Updated, format!("{subject} changed outside memlamp")))?;
                Ok(Some(id))
            };
            run = worker.store_step(|store| store.atomically(|| step(store)))?;
        }
        if is_first_look {
            worker.store().mark_snapshots_complete(&folder.path)?;
        }
        if let Some(run) = run {
            worker.announce(Notice::Memories);
            worker.announce_run(run);
        }
        Ok(())
    }
}
