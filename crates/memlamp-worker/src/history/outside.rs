//! Edits by hand, by git and by a host become entries of the history, so that they can be undone too.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{RunKind, RunState};
use memlamp_core::memory::{Document, Place};
use memlamp_core::project::{self, Workspace};
use memlamp_core::{limits, paths, text};
use memlamp_folders::{Folder, Stamp, is_index, link_target};
use memlamp_ipc::Notice;
use memlamp_store::{Change, Identity, KnownMemory, NewEntry, Outcome, Store};

use super::{Writing, personal_folders};
use crate::Result;
use crate::context::Task;

const FILES_PER_STEP: usize = 10;

/// What a pause means for a folder that is about to be compared with how it was last seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfPaused {
    /// Nothing is copied out of it. It is compared when the pause is over.
    Wait,
    /// The user has asked for a change to its memories, which must be found even if they were renamed. A folder that
    /// has never been seen still waits.
    Compare,
}

/// A file that is not as it was last seen.
enum Difference {
    Present { path: PathBuf, stamp: Stamp, bytes: Vec<u8>, file_id: Option<String>, moved_from: Option<KnownMemory> },
    Gone(KnownMemory),
}

impl Writing<'_> {
    /// Compares each folder that the watcher has heard from with how it was last seen. Returns their projects.
    pub fn take_in_edits(&self) -> Vec<Workspace> {
        let changed = self.catalog.watcher.take_changed();
        if !changed.is_empty() {
            self.context.log_on_error(Task::TakeInEdits, || {
                let outcomes: Vec<_> = changed
                    .iter()
                    .map(|(workspace, folder)| self.take_in(Some(workspace), folder, IfPaused::Wait))
                    .collect();
                outcomes.into_iter().collect::<Result<()>>()
            });
        }
        changed.into_iter().map(|(workspace, _)| workspace).collect()
    }

    /// Compares a project's folders now, whatever the watcher has heard so far.
    pub fn take_in_project(&self, workspace: &Workspace, if_paused: IfPaused) -> Result<()> {
        let folders = self.catalog.watcher.watch_memory_folders(workspace);
        folders.iter().try_for_each(|folder| self.take_in(Some(workspace), folder, if_paused))
    }

    /// Gives an edit that the watcher has not yet reported its own entry, ahead of the changes that build on it.
    pub fn take_in_before(&self, workspace: Option<&Workspace>, changes: &[Change]) -> Result<()> {
        let mut compared = HashSet::new();
        let mut folders = self.context.db.step(personal_folders)?;
        folders.extend(workspace.into_iter().flat_map(|workspace| Folder::all(workspace, &self.context.paths)));
        for Change { file, place, .. } in changes {
            let folder = Folder::among(&folders, &file.path, *place);
            let is_known = |store: &Store| {
                Ok(store.has_seen(&folder.path)?
                    && store.memory_at(&file.path)?.map(|known| known.bytes) == file.before)
            };
            if !compared.contains(&folder) && !self.context.db.step(is_known)? {
                self.take_in(workspace, &folder, IfPaused::Compare)?;
                compared.insert(folder);
            }
        }
        Ok(())
    }

    fn take_in(&self, workspace: Option<&Workspace>, folder: &Folder, if_paused: IfPaused) -> Result<()> {
        let context = self.context;
        // The global folder belongs to no project.
        let owner = workspace.filter(|_| folder.place != Place::Global);
        let is_first_look = !context.db.reader().has_seen(&folder.path)?;
        let subject = memlamp_core::pause::Subject { workspace: owner, ..Default::default() };
        if (if_paused == IfPaused::Wait || is_first_look) && context.ruling(&subject).withheld().everything {
            self.catalog.watcher.put_back(folder);
            return Ok(());
        }
        // A folder whose project is gone or unplugged has not been emptied by anyone.
        if owner.is_some_and(|owner| !owner.worktree.exists() && folder.path.starts_with(&owner.worktree)) {
            return Ok(());
        }
        let mut differences = self.differences(folder)?;
        if let Some(workspace) = workspace.filter(|_| !is_first_look) {
            self.find_moves_from_elsewhere(&mut differences, workspace)?;
        }
        let entry = NewEntry { workspace: owner, session: None, kind: RunKind::Outside };
        let (mut run, mut count, mut lost_checks) = (None, 0, 0);
        // A pull can change thousands of files, and hooks must get in between.
        for differences in differences.chunks(FILES_PER_STEP) {
            let mut step = |store: &Store| {
                let changes = track(store, differences, folder, owner)?;
                let Some(last) = changes.last().filter(|_| !is_first_look) else { return Ok(run) };
                count += changes.chunk_by(|one, next| one.identity == next.identity).count();
                let subject =
                    if count == 1 { project::name_of(&last.file.path) } else { text::count(count, "file", "files") };
                let id =
                    run.map_or_else(|| store.add_entry(&entry).and_then(|id| store.begin_write(id).map(|()| id)), Ok)?;
                store.add_changes(id, &changes)?;
                lost_checks += super::check_authors::count_lost(&changes);
                let mut reason = format!("{subject} changed outside memlamp");
                if lost_checks > 0 {
                    reason += &format!(", which removed or changed {}", text::count(lost_checks, "check", "checks"));
                }
                store.set_outcome(id, &Outcome::new(RunState::Updated, reason))?;
                Ok(Some(id))
            };
            run = context.db.step(|store| store.atomically(|| step(store)))?;
        }
        if is_first_look {
            context.db.writer().mark_seen(&folder.path)?;
        }
        if let Some(run) = run {
            self.catalog.revise();
            context.announce(Notice::Memories);
            context.announce_run(run);
        }
        Ok(())
    }

    fn differences(&self, folder: &Folder) -> Result<Vec<Difference>> {
        let mut stamps = self.context.db.reader().stamps(&folder.path)?;
        let (mut differences, mut new) = (Vec::new(), Vec::new());
        for file in folder.list()? {
            let known = stamps.remove(&file.name);
            if known == Some(file.stamp.to_string()) || file.stamp.size > limits::MEMORY_FILE as u64 {
                continue;
            }
            if let Ok(Some(bytes)) = folder.bytes(&file.name) {
                new.extend(known.is_none().then_some(differences.len()));
                let path = folder.path_of(&file.name);
                let file_id = paths::file_id(&path);
                differences.push(Difference::Present { path, stamp: file.stamp, bytes, file_id, moved_from: None });
            }
        }
        let mut gone = HashMap::new();
        // A file below this folder that is there and is not listed belongs to another memory folder.
        for name in stamps.into_keys().filter(|name| !name.contains('/') || !folder.path_of(name).exists()) {
            gone.extend(self.context.db.reader().memory_at(&folder.path_of(&name))?.map(|known| (known.id, known)));
        }
        let by_sign: HashMap<String, _> =
            gone.values().flat_map(|known| signs(&known.file_id, &known.bytes).map(|sign| (sign, known.id))).collect();
        for at in new.into_iter().filter(|_| !by_sign.is_empty()) {
            if let Difference::Present { bytes, file_id, moved_from, .. } = &mut differences[at] {
                *moved_from = signs(file_id, bytes).find_map(|sign| gone.remove(by_sign.get(&sign)?));
            }
        }
        differences.extend(gone.into_values().map(Difference::Gone));
        Ok(differences)
    }

    /// A file that was moved here from another of the project's folders, which has not been compared yet.
    fn find_moves_from_elsewhere(&self, differences: &mut [Difference], workspace: &Workspace) -> Result<()> {
        let folders = Folder::all(workspace, &self.context.paths);
        for difference in differences {
            let Difference::Present { path, bytes, moved_from: moved_from @ None, .. } = difference else { continue };
            let reader = self.context.db.reader();
            let has_left = |known: &KnownMemory| {
                let is_in = |folder: &Folder| known.path.starts_with(&folder.path) && folder.path.is_dir();
                known.path.parent() != path.parent() && folders.iter().any(is_in) && !known.path.exists()
            };
            if !is_index(path) && reader.memory_at(path)?.is_none() {
                *moved_from = reader.memories_with(bytes)?.into_iter().find(has_left);
            }
        }
        Ok(())
    }
}

/// What shows that a new file is one that was renamed, the surest first: the file system's own id, its bytes, or its
/// body, since its name may be in its frontmatter too.
fn signs(file_id: &Option<String>, bytes: &[u8]) -> impl Iterator<Item = String> + use<> {
    let document = Document::parse(&text::decode(bytes));
    let body =
        Some(document.body().trim()).filter(|body| !body.is_empty()).map(|body| format!("body {}", text::digest(body)));
    [file_id.clone(), Some(text::digest(bytes)), body].into_iter().flatten()
}

/// Notes the files as they now are, and returns the changes that this amounts to.
fn track(
    store: &Store,
    differences: &[Difference],
    folder: &Folder,
    owner: Option<&Workspace>,
) -> memlamp_store::Result<Vec<Change>> {
    let folder_time = folder.path.metadata().ok().map(|metadata| Stamp::of(&metadata).modified);
    let deletion = |known: &KnownMemory| Change {
        identity: Identity::Known(known.id),
        link: known.link.clone(),
        modified: folder_time,
        ..Change::new(
            FileChange { path: known.path.clone(), before: Some(known.bytes.clone()), after: None },
            known.place,
        )
    };
    let mut all = Vec::new();
    for difference in differences {
        let mut changes = Vec::new();
        match difference {
            Difference::Gone(known) => changes.push(deletion(known)),
            Difference::Present { path, stamp, bytes, moved_from, .. } => {
                let known = store.memory_at(path)?;
                let id = match known.as_ref().or(moved_from.as_ref()) {
                    Some(known) => Some(known.id),
                    // Switching to a branch and back deletes a memory and brings the same one again.
                    None => store.deleted_memory_with(bytes, path, owner.map(|owner| &*owner.root))?,
                };
                changes.extend(moved_from.as_ref().map(deletion));
                let file = FileChange {
                    path: path.clone(),
                    before: known.map(|known| known.bytes),
                    after: Some(bytes.clone()),
                };
                let (identity, link) = (id.map_or(Identity::AtPath, Identity::Known), link_target(path));
                changes.push(Change {
                    identity,
                    link,
                    modified: Some(stamp.modified),
                    ..Change::new(file, folder.place)
                });
            }
        }
        store.track(&mut changes)?;
        if let Difference::Present { path, stamp, file_id, .. } = difference {
            store.set_stamp(path, &stamp.to_string(), file_id.as_deref())?;
        }
        all.extend(changes.into_iter().filter(|change| change.file.before != change.file.after));
    }
    Ok(all)
}
