//! The project's memories as they were when a request was made, and which of them the drafter is shown.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::memory::{Memory, Place};
use memlamp_core::text;
use memlamp_store::RunMaterial;
use memlamp_store::folder::{Folder, Stamp};

use super::signals;
use crate::Result;
use crate::state::Worker;

/// Memories with less text than this all fit in a request, so their order does not matter.
const FEW_BYTES: usize = 3_000;
/// The room for whole files, in bytes.
const FILES: usize = 12_000;
/// The room for files when the drafter has asked to change ones that it was not shown.
const FILES_ASKED_FOR: usize = 48_000;

pub(super) struct Memories {
    /// Those that bear most on the turns come first.
    pub all: Vec<Arc<Memory>>,
    /// The personal folder and the shared one.
    pub folders: [Folder; 2],
    pub stamps: HashMap<PathBuf, Stamp>,
    /// The files whose whole text the drafter sees.
    pub shown: Vec<(PathBuf, String)>,
}

impl Memories {
    pub fn read(worker: &Worker, material: &RunMaterial, to_save: &str) -> Result<Self> {
        let mut workspace = material.session.workspace.clone();
        if !workspace.worktree.exists() {
            workspace.worktree = workspace.root.clone();
        }
        let [personal, shared, global] = worker.attend(&workspace);
        let shelves = [&personal, &shared, &global].map(|folder| worker.library.rescan(folder));
        let listed = shelves[..2]
            .iter()
            .flat_map(|shelf| shelf.listing().iter().map(|file| (shelf.folder().path.join(&file.name), file.stamp)));
        let stamps = listed.collect();
        let mut all: Vec<_> = shelves.iter().flat_map(|shelf| shelf.memories()).cloned().collect();
        all.sort_by_key(|memory| std::cmp::Reverse(memory.modified));
        if all.iter().map(|memory| memory.body.len() + memory.description.len()).sum::<usize>() > FEW_BYTES {
            let subject =
                std::iter::once(to_save).chain(signals::prompts(&material.turns)).collect::<Vec<_>>().join("\n");
            let closest = worker.library.search_as_is(&shelves, &text::head_and_tail(&subject, 1_500), 20);
            all.sort_by_cached_key(|memory| {
                closest.iter().position(|close| Arc::ptr_eq(close, memory)).unwrap_or(usize::MAX)
            });
        }
        Ok(Self { all, folders: [personal, shared], stamps, shown: Vec::new() })
    }

    pub fn choose_shown(&mut self, must_show: &[PathBuf]) {
        let mut room = if must_show.is_empty() { FILES } else { FILES_ASKED_FOR };
        let (asked_for, others): (Vec<_>, Vec<_>) =
            self.all.iter().partition(|memory| must_show.contains(&memory.path));
        for memory in
            asked_for.into_iter().chain(others).filter(|memory| memory.place != Place::Global && !memory.is_index())
        {
            let size = self.stamps.get(&memory.path).map_or(usize::MAX, |stamp| stamp.size as usize + 100);
            let bytes = || Folder::holding(&memory.path, memory.place).bytes(&memory.file_name()).ok()?;
            if let Some(bytes) = (size <= room).then(bytes).flatten() {
                room -= size;
                self.shown.push((memory.path.clone(), text::decode(&bytes).into_owned()));
            }
        }
    }
}
