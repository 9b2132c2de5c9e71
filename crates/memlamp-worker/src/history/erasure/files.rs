//! What happens to the files on disk, once every write has been followed.

use memlamp_core::file_change::FileChange;
use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_core::project;
use memlamp_folders::erase::Cause;
use memlamp_folders::{Folder, is_index};
use memlamp_store::{Change, Identity, Store};

use super::purged_lines::{PurgedLines, line_for};
use super::tracer::{LineSources, Tracer, neutral_path};
use crate::Result;
use crate::history::with_index;

impl Tracer<'_> {
    /// Any version of a memory may have been under any of its names.
    pub fn purged_index_lines(&mut self, store: &Store) -> Result<PurgedLines> {
        let mut lines = std::mem::take(&mut self.index_lines);
        for path in self.line_sources.values().flat_map(|sources| &sources.paths) {
            if let Some(namesake) = store.memory_at(path)?.filter(|known| !self.traced.contains_key(&known.id)) {
                lines.keep(&self.folders, path, line_for(&self.folders, path, &namesake.bytes));
            }
        }
        for (id, LineSources { paths, versions }) in &self.line_sources {
            let Some(traced) = self.traced.get(id) else { continue };
            for path in paths {
                for (real, clean) in versions {
                    let replacement =
                        clean.as_ref().map(|clean| line_for(&self.folders, &traced.clean_path(*id, path), clean));
                    lines.replace(&self.folders, path, line_for(&self.folders, path, real), replacement);
                }
            }
        }
        Ok(lines)
    }

    pub fn file_changes(self, store: &Store, index_lines: &PurgedLines) -> Result<Vec<Change>> {
        let mut traced: Vec<_> = self.traced.into_iter().collect();
        traced.sort_by_key(|(id, _)| *id);
        let (mut changes, mut stale) = (Vec::new(), Vec::new());
        for (id, mut traced) in traced {
            let known = store.memory(id)?;
            let (path, place) =
                known.as_ref().map_or((traced.path.clone(), traced.place), |k| (k.path.clone(), k.place));
            let on_disk = Folder::holding(&path, place).bytes(&project::name_of(&path))?;
            let current = on_disk.clone().filter(|_| known.is_some());
            traced.eraser.advance(current.as_deref(), Cause::Outside, &self.related);
            let clean = traced.eraser.clean();
            // A memory that a purged change deleted comes back, even if another has taken its name.
            let is_taken = known.is_none() && on_disk.is_some();
            if is_taken && is_index(&path) {
                continue;
            }
            let clean_path = if is_taken { neutral_path(id, &path) } else { traced.clean_path(id, &path) };
            let change = |path, before, after| Change {
                identity: Identity::Known(id),
                link: traced.link.clone(),
                ..Change::new(FileChange { path, before, after }, place)
            };
            if clean_path != path && clean.is_some() {
                changes.extend(current.map(|current| change(path, Some(current), None)));
                changes.push(change(clean_path, None, clean));
            } else if current != clean {
                changes.push(change(path, current, clean));
            } else if known.is_some_and(|known| Some(known.bytes) != clean) {
                // The file is clean already, but our own copy of it is from before that.
                stale.push(change(path, current, clean));
            }
        }
        for index in index_lines.indexes() {
            if !changes.iter().any(|change| change.file.path == *index) {
                let folder = Folder::holding(index, Place::Personal);
                changes.push(Change::new(folder.change(INDEX_NAME, folder.bytes(INDEX_NAME)?)?, folder.place));
            }
        }
        for Change { file, .. } in &mut changes {
            index_lines.apply(&file.path, &mut file.after);
        }
        let mut changes = with_index(changes, &self.folders)?;
        stale.retain(|stale| !changes.iter().any(|change| change.file.path == stale.file.path));
        changes.extend(stale);
        Ok(changes)
    }
}
