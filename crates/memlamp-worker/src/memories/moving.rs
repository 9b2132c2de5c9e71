//! Memories that arrive from elsewhere, and projects that move.

use std::collections::HashSet;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Origin, RunSource};
use memlamp_core::memory::{INDEX_NAME, MemoryName, Place};
use memlamp_core::pause::{Pause, PauseFile, Reach};
use memlamp_core::{settings, text};
use memlamp_ipc::{ImportMemories, Imported, ImportedFile, Notice, Relink, Relinked};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, NewEntry};

use crate::state::Worker;
use crate::{Result, refuse};

impl Worker {
    pub fn import_memories(&self, request: ImportMemories) -> Result<Imported> {
        let ImportMemories { workspace, source, files, dry_run } = request;
        let writing = self.writing();
        let (mut imported, mut changes, mut paths) = (Imported::default(), Vec::new(), HashSet::new());
        for ImportedFile { place, name, content } in files {
            let folder = Folder::of(place, &workspace, &self.paths);
            let content = self.redact(&content).into_bytes();
            let file = MemoryName::new(&name).and_then(|name| folder.change(name.as_str(), Some(content.clone())));
            let mut file = match file {
                Ok(file) => file,
                Err(error) => {
                    imported.skipped.push((name, error.to_string()));
                    continue;
                }
            };
            if name == INDEX_NAME {
                file.after = Some(joined_indexes(file.before.as_deref(), &content));
            }
            // A memory that the user has edited or forgotten since an earlier import stays as the user left it.
            let is_repeat = !paths.insert(file.path.to_string_lossy().to_lowercase());
            if file.before == file.after || self.store().was_imported(&file.path, &content)? {
                imported.present += u32::from(name != INDEX_NAME);
            } else if is_repeat || (file.before.is_some() && name != INDEX_NAME) {
                imported.skipped.push((name, "another memory has that file name".to_owned()));
            } else {
                imported.added += u32::from(name != INDEX_NAME);
                changes.push(Change { file, place, origin: Origin::default() });
            }
        }
        if !dry_run && !changes.is_empty() {
            let entry = NewEntry { workspace: &workspace, session: None, source: RunSource::Import };
            let reason =
                format!("Imported {} from {source}", text::count(imported.added as usize, "memory", "memories"));
            writing.write_entry(&entry, &writing.with_index(changes)?, &reason)?;
        }
        Ok(imported)
    }

    pub fn relink(&self, Relink { old, new }: &Relink) -> Result<Relinked> {
        if old.root == new.root {
            return refuse("the old and the new folder are the same project");
        }
        let _schedule = self.scheduler.hold();
        self.scheduler.cancel_and_wait(|session| session.workspace.root == old.root);
        let writing = self.writing();
        let [from, to] = [old, new].map(|workspace| Folder::of(Place::Personal, workspace, &self.paths));
        let (mut changes, mut memories) = (Vec::new(), 0);
        for listed in from.list()?.into_iter().filter(|_| from != to) {
            let deletion = from.change(&listed.name, None)?;
            let mut addition = to.change(&listed.name, deletion.before.clone())?;
            if listed.name == INDEX_NAME {
                addition.after =
                    Some(joined_indexes(addition.before.as_deref(), &deletion.before.clone().unwrap_or_default()));
            } else if addition.before.is_some() && addition.before != addition.after {
                return refuse(format!("both projects have a different {}; rename or forget one first", listed.name));
            }
            memories += u32::from(listed.name != INDEX_NAME);
            let origin = self.store().origins(&deletion.path)?.into_iter().next().unwrap_or_default();
            let files = [addition, deletion].into_iter().filter(|file: &FileChange| file.before != file.after);
            changes.extend(files.map(|file| Change { file, place: Place::Personal, origin: origin.clone() }));
        }
        let is_old = |pause: &Pause| pause.reach == Reach::Project(old.root.clone());
        let is_paused = PauseFile::load(&self.paths).active(memlamp_core::clock::now()).iter().any(is_old);
        let is_known = self.store().projects()?.iter().any(|(known, _)| known.root == old.root);
        if changes.is_empty() && !is_known && !is_paused {
            return refuse(format!("memlamp knows nothing of a project at {}", old.root.display()));
        }
        settings::move_project(&self.paths, &old.root, &new.root)?;
        PauseFile::edit(&self.paths, |file| {
            let moved =
                file.end(is_old).into_iter().map(|pause| Pause { reach: Reach::Project(new.root.clone()), ..pause });
            moved.for_each(|pause| file.add(pause));
        })?;
        let log_rows = self.store().relink(old, new)?;
        self.store().forget_snapshots(&Folder::of(Place::Shared, old, &self.paths).path)?;
        if !changes.is_empty() {
            let entry = NewEntry { workspace: new, session: None, source: RunSource::Relink };
            writing.write_entry(&entry, &changes, &format!("Moved from {}", old.root.display()))?;
        }
        self.announce(Notice::Everything);
        Ok(Relinked { memories, log_rows })
    }
}

/// The index that is there, followed by the lines of the other that it lacks.
fn joined_indexes(own: Option<&[u8]>, other: &[u8]) -> Vec<u8> {
    let Some(own) = own else { return other.to_vec() };
    let (known, other) = (text::decode(own), text::decode(other));
    let known: HashSet<_> = known.lines().map(str::trim).collect();
    let new: String = other
        .lines()
        .filter(|line| !line.trim().is_empty() && !known.contains(line.trim()))
        .flat_map(|line| [line, "\n"])
        .collect();
    let gap = if new.is_empty() || own.is_empty() || own.ends_with(b"\n") { "" } else { "\n" };
    [own, gap.as_bytes(), new.as_bytes()].concat()
}
