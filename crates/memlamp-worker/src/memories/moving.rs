//! Memories that arrive from elsewhere, and projects that move.

use std::collections::{HashMap, HashSet};

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Origin, RunSource};
use memlamp_core::memory::{INDEX_NAME, MemoryName, Place, index};
use memlamp_core::pause::{Pause, PauseFile, Reach};
use memlamp_core::{settings, text};
use memlamp_ipc::{ImportMemories, Imported, ImportedFile, Notice, Relink, Relinked};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, NewEntry};

use crate::state::Worker;
use crate::{Result, refuse};

/// No more lines than this fit the index, so only the last of a large import are tried.
const MOST_INDEXED: usize = 200;

impl Worker {
    pub fn import_memories(&self, request: ImportMemories) -> Result<Imported> {
        let ImportMemories { workspace, source, files, dry_run } = request;
        let writing = self.writing();
        let (indexes, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.place == Place::Personal && file.name == INDEX_NAME);
        let (mut imported, mut changes) = (Imported::default(), Vec::new());
        // Windows and macOS take names that differ only in letter case for the same file.
        let mut arrived = HashMap::new();
        for ImportedFile { place, name, content: original } in files {
            let (folder, content) = (Folder::of(place, &workspace, &self.paths), self.redact(&original));
            let file = MemoryName::new(&name).and_then(|_| folder.change(&name, Some(content.clone().into_bytes())));
            let file = match file {
                Ok(file) => file,
                Err(error) => {
                    imported.skipped.push((name, error.to_string()));
                    continue;
                }
            };
            let earlier = arrived.insert(file.path.to_string_lossy().to_lowercase(), content.clone());
            let own = file.before.as_deref().map(|bytes| text::decode(bytes).into_owned()).or(earlier);
            // Git may have changed the line endings of a shared one.
            let is_same = own.as_ref().is_some_and(|own| {
                [&content, &original].iter().any(|new| text::decode(new.as_bytes()).lines().eq(own.lines()))
            });
            // A memory that the user has edited or forgotten since an earlier import stays as the user left it.
            if is_same || self.store().was_imported(&file.path, content.as_bytes())? {
                imported.present += 1;
            } else if own.is_some() {
                imported.skipped.push((name, "another memory has that file name".to_owned()));
            } else {
                imported.added += 1;
                changes.push(Change { file, place, origin: Origin::default() });
            }
        }
        if dry_run {
            return Ok(imported);
        }
        let folder = Folder::of(Place::Personal, &workspace, &self.paths);
        let index = self.imported_index(&folder, indexes.first().map_or("", |index| &index.content), &changes)?;
        // A line that came with its memory may be in the user's own words, and is not written anew.
        let index_text = text::decode(index.after.as_deref().unwrap_or_default());
        let listed: HashSet<_> = index_text.lines().flat_map(index::links).map(|name| folder.path.join(name)).collect();
        let (mut unlisted, mut changes): (Vec<_>, Vec<_>) = changes
            .into_iter()
            .partition(|change| change.place == Place::Personal && !listed.contains(&change.file.path));
        changes.extend(unlisted.drain(..unlisted.len().saturating_sub(MOST_INDEXED)));
        unlisted.push(Change { file: index, place: Place::Personal, origin: Origin::default() });
        changes.extend(writing.with_index(unlisted)?);
        if !changes.is_empty() {
            let entry = NewEntry { workspace: &workspace, session: None, source: RunSource::Import };
            let count = text::count(imported.added as usize, "memory", "memories");
            writing.write_entry(&entry, &changes, &format!("Imported {count} from {source}"))?;
        }
        Ok(imported)
    }

    /// The index with the lines of `other` added, less those that would point at no file.
    fn imported_index(&self, folder: &Folder, other: &str, changes: &[Change]) -> Result<FileChange> {
        let arriving: HashSet<_> = changes.iter().map(|change| &change.file.path).collect();
        let is_there = |name: String| arriving.contains(&folder.path.join(&name)) || folder.path.join(&name).exists();
        let other = self.redact(other);
        let lines: String =
            other.split_inclusive('\n').filter(|line| index::pointer(line).is_none_or(is_there)).collect();
        let before = folder.bytes(INDEX_NAME)?;
        let after = if lines.is_empty() { before } else { Some(joined_indexes(before.as_deref(), lines.as_bytes())) };
        Ok(folder.change(INDEX_NAME, after)?)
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
        // `a-b` and `a/b` have one memory folder between them, and the one that has not moved keeps it.
        let projects = self.store().projects()?;
        let is_shared = projects.iter().any(|(other, _)| other.root != old.root && other.memory_dir == old.memory_dir);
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
            let files = std::iter::once(addition)
                .chain((!is_shared).then_some(deletion))
                .filter(|file: &FileChange| file.before != file.after);
            changes.extend(files.map(|file| Change { file, place: Place::Personal, origin: origin.clone() }));
        }
        let is_old = |pause: &Pause| pause.reach == Reach::Project(old.root.clone());
        let is_paused = PauseFile::load(&self.paths).active(memlamp_core::clock::now()).iter().any(is_old);
        let is_known = projects.iter().any(|(known, _)| known.root == old.root);
        if changes.is_empty() && !is_known && !is_paused {
            return refuse(format!("memlamp knows nothing of a project at {}", old.root.display()));
        }
        settings::move_project(&self.paths, &old.root, &new.root)?;
        PauseFile::edit(&self.paths, |file| {
            for pause in file.end(is_old) {
                // A project that was copied is still there, and must stay paused.
                if old.root.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                    file.add(pause.clone());
                }
                file.add(Pause { reach: Reach::Project(new.root.clone()), ..pause });
            }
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
    let identity = |line: &str| index::pointer(line).unwrap_or_else(|| line.trim().to_owned());
    let known: HashSet<_> = known.lines().map(identity).collect();
    let new: String = other
        .lines()
        .filter(|line| !line.trim().is_empty() && !known.contains(&identity(line)))
        .flat_map(|line| [line, "\n"])
        .collect();
    let gap = if new.is_empty() || own.is_empty() || own.ends_with(b"\n") { "" } else { "\n" };
    [own, gap.as_bytes(), new.as_bytes()].concat()
}
