//! The memories as they are on disk, kept ready to search, with what is known of each.

mod git;
mod labels;
mod vectors;
mod watcher;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use memlamp_core::clock::{self, Millis};
use memlamp_core::memory::Memory;
use memlamp_core::project::Workspace;
use memlamp_folders::Folder;
use memlamp_recall::{FolderIndex, MemoryIndex};
use parking_lot::Mutex;
use tokio::task::block_in_place;

pub(crate) use self::git::user_name;
pub(crate) use self::labels::{Labeller, origin};
use self::vectors::StoredVectors;
use self::watcher::Watcher;
use crate::Result;
use crate::context::Context;

pub(crate) struct Catalog {
    context: Arc<Context>,
    pub index: Arc<MemoryIndex>,
    pub watcher: Arc<Watcher>,
    pub labeller: Labeller,
    /// When and why each memory was last recalled, until a chore writes that down.
    uses: Mutex<HashMap<PathBuf, (Millis, String)>>,
    revision: AtomicU64,
}

impl Catalog {
    pub fn new(context: &Arc<Context>) -> Self {
        let index = Arc::new(MemoryIndex::new(context.paths.models(), Arc::new(StoredVectors(context.clone()))));
        Self {
            watcher: Arc::new(Watcher::new(context.clone(), index.clone())),
            labeller: Labeller::new(context.clone()),
            context: context.clone(),
            index,
            uses: Mutex::default(),
            revision: AtomicU64::default(),
        }
    }

    /// The indexes of a project's folders, as the watcher has kept them.
    pub fn indexes(&self, workspace: &Workspace) -> Vec<Arc<FolderIndex>> {
        self.indexes_by(workspace, MemoryIndex::unchanged_index)
    }

    /// The same for a hook, which does not wait for a large folder to be scanned again.
    pub fn indexes_or_stale(&self, workspace: &Workspace) -> Vec<Arc<FolderIndex>> {
        self.indexes_by(workspace, MemoryIndex::index_or_stale)
    }

    /// The same, checked against every file.
    pub fn rescan(&self, workspace: &Workspace) -> Vec<Arc<FolderIndex>> {
        self.watcher.watch_memory_folders(workspace).iter().map(|folder| self.index.rescan(folder)).collect()
    }

    fn indexes_by(
        &self,
        workspace: &Workspace,
        at_hand: fn(&MemoryIndex, &Folder) -> Option<Arc<FolderIndex>>,
    ) -> Vec<Arc<FolderIndex>> {
        let scan = |folder| block_in_place(|| self.index.folder_index(folder));
        let folders = self.watcher.watch_memory_folders(workspace);
        folders.iter().map(|folder| at_hand(&self.index, folder).unwrap_or_else(|| scan(folder))).collect()
    }

    /// Grows whenever what the database knows of memories and their checks has changed.
    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::SeqCst)
    }

    pub fn revise(&self) {
        self.revision.fetch_add(1, Ordering::SeqCst);
    }

    pub fn note_use(&self, memories: &[Arc<Memory>], why: &str) {
        let now = clock::now();
        self.uses.lock().extend(memories.iter().map(|memory| (memory.path.clone(), (now, why.to_owned()))));
        self.context.wakeups.chore(|due| due.uses |= !memories.is_empty());
    }

    pub fn record_uses(&self) -> Result<()> {
        let uses = std::mem::take(&mut *self.uses.lock());
        uses.iter().try_for_each(|(path, (at, why))| self.context.db.step(|store| store.record_use(path, *at, why)))
    }
}

/// The memories whose scope covers any of the paths: pinned ones first, then the narrowest scope, then the newest.
pub(crate) fn scoped_to(indexes: &[Arc<FolderIndex>], paths: &[String]) -> Vec<Arc<Memory>> {
    let mut found = Vec::new();
    for path in paths {
        // `src/auth/**` does not match the folder `src/auth` itself, but someone who names it means what is in it.
        let inside = Path::new(path).extension().is_none().then(|| format!("{path}/-"));
        for form in std::iter::once(path).chain(&inside) {
            found.extend(indexes.iter().flat_map(|index| index.scoped_to(form)));
        }
    }
    let narrowness =
        |memory: &Memory| memory.scope.iter().map(|glob| glob.find(['*', '?']).unwrap_or(glob.len() + 1)).max();
    found.sort_by_cached_key(|m| (std::cmp::Reverse((m.priority as u8, narrowness(m), m.modified)), Arc::as_ptr(m)));
    found.dedup_by(|a, b| Arc::ptr_eq(a, b));
    found
}
