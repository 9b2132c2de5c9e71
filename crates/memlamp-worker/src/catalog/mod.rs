//! The memories as they are on disk, kept ready to search, with what is known of each.

mod discovery;
mod git;
mod labels;
mod revision;
mod rules;
mod vectors;
mod watcher;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use memlamp_core::clock;
use memlamp_core::history::Use;
use memlamp_core::memory::{Memory, Place};
use memlamp_core::project::{self, Workspace};
use memlamp_folders::Folder;
use memlamp_recall::{Covering, FolderIndex, MemoryIndex};
use parking_lot::Mutex;
use tokio::task::block_in_place;

use self::discovery::Discovery;
pub use self::discovery::found_roots;
pub(crate) use self::discovery::past_folders;
pub(crate) use self::git::{Rename, is_ignored, project_files, renames, user_name};
pub(crate) use self::labels::{Labeller, origin};
use self::revision::Revision;
pub(crate) use self::revision::Source;
pub(crate) use self::rules::IndexState;
use self::rules::RuleLists;
use self::vectors::StoredVectors;
use self::watcher::Watcher;
use crate::Result;
use crate::context::Context;

pub(crate) struct Catalog {
    context: Arc<Context>,
    pub index: Arc<MemoryIndex>,
    pub watcher: Arc<Watcher>,
    pub labeller: Arc<Labeller>,
    pub rule_lists: RuleLists,
    pub discovery: Discovery,
    /// What was recalled, each with its session, until a chore writes that down.
    uses: Mutex<Vec<(Option<String>, Use)>>,
    revision: Revision,
    /// For each project's root, the files that the user has shared from its personal folder, as of a revision.
    shared_by_user: Mutex<HashMap<PathBuf, (u64, Vec<PathBuf>)>>,
}

impl Catalog {
    pub fn new(context: &Arc<Context>) -> Self {
        let index = Arc::new(MemoryIndex::new(context.paths.models(), Arc::new(StoredVectors(context.clone()))));
        let revision = Revision::default();
        let labeller = Arc::new(Labeller::new(context.clone(), revision.clone()));
        Self {
            watcher: Arc::new(Watcher::new(context.clone(), index.clone())),
            rule_lists: RuleLists::new(labeller.clone(), revision.clone()),
            labeller,
            discovery: Discovery::new(context.clone()),
            context: context.clone(),
            index,
            uses: Mutex::default(),
            revision,
            shared_by_user: Mutex::default(),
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

    /// The same, unless reading a folder takes until `deadline`. The reading then goes on.
    pub fn indexes_before(
        &self,
        workspace: &Workspace,
        deadline: Instant,
        may_be_stale: bool,
    ) -> Option<Vec<Arc<FolderIndex>>> {
        let scan = |folder| block_in_place(|| self.index.index_before(folder, deadline));
        let folders = self.watcher.watch_memory_folders(workspace);
        let at_hand = if may_be_stale { MemoryIndex::index_or_stale } else { MemoryIndex::unchanged_index };
        let indexes = folders.iter().map(|folder| at_hand(&self.index, folder).or_else(|| scan(folder)));
        let mut indexes = indexes.collect::<Option<_>>()?;
        self.complete(workspace, &mut indexes);
        Some(indexes)
    }

    /// The indexes of the project's own folders, checked against every file.
    pub fn rescan(&self, workspace: &Workspace) -> Vec<Arc<FolderIndex>> {
        self.watcher.watch_memory_folders(workspace).iter().map(|folder| self.index.rescan(folder)).collect()
    }

    /// Takes in what memlamp has just written in a folder.
    pub fn refresh(&self, folder: &Path) {
        self.index.refresh(folder);
    }

    /// Watches all that a project's indexes were read from. Adds what the user has shared in another of its worktrees
    /// and git has not brought to this one, since it was a personal memory of them all.
    pub fn complete(&self, workspace: &Workspace, indexes: &mut Vec<Arc<FolderIndex>>) {
        for index in indexes.iter() {
            self.watcher.watch_sources(index);
        }
        let Some(own) = indexes.iter().find(|index| index.folder().place == Place::Shared).cloned() else { return };
        let mut files = self.shared_by_user(&workspace.root);
        files.retain(|file| !file.starts_with(&own.folder().path) && !own.has_file(&project::name_of(file)));
        for files in files.chunk_by(|one, next| one.parent() == next.parent()) {
            indexes.push(self.index.folder_index(&Folder::holding(&files[0], Place::Shared)).only(files));
        }
    }

    fn shared_by_user(&self, root: &Path) -> Vec<PathBuf> {
        let revision = self.revision.number();
        if let Some((_, files)) = self.shared_by_user.lock().get(root).filter(|(known, _)| *known == revision) {
            return files.clone();
        }
        let Ok(files) = self.context.db.look_up(|store| store.shared_by_user(root)) else { return Vec::new() };
        self.shared_by_user.lock().insert(root.to_owned(), (revision, files.clone()));
        files
    }

    fn indexes_by(
        &self,
        workspace: &Workspace,
        at_hand: fn(&MemoryIndex, &Folder) -> Option<Arc<FolderIndex>>,
    ) -> Vec<Arc<FolderIndex>> {
        let scan = |folder| block_in_place(|| self.index.folder_index(folder));
        let folders = self.watcher.watch_memory_folders(workspace);
        let mut indexes =
            folders.iter().map(|folder| at_hand(&self.index, folder).unwrap_or_else(|| scan(folder))).collect();
        self.complete(workspace, &mut indexes);
        indexes
    }

    /// What something that is worked out from these indexes and the database rests on.
    pub fn source(&self, indexes: &[Arc<FolderIndex>]) -> Source {
        self.revision.source(indexes)
    }

    /// Says that what the database knows of memories or their checks has changed.
    pub fn revise(&self) {
        self.revision.raise();
    }

    /// Frees what was worked out from memories' text.
    pub fn release(&self) {
        self.labeller.release();
        self.rule_lists.release();
    }

    pub fn note_use(&self, memories: &[Arc<Memory>], session: Option<&str>, why: &str) {
        let at = clock::now();
        let uses = memories.iter().map(|memory| Use { path: memory.path.clone(), at, why: why.to_owned() });
        self.uses.lock().extend(uses.map(|one| (session.map(str::to_owned), one)));
        self.context.wakeups.chore(|due| due.uses |= !memories.is_empty());
    }

    pub fn record_uses(&self) -> Result<()> {
        // They are taken under the database's lock, so that a caller who finds none left can read them all.
        self.context.db.step(|store| {
            let uses = std::mem::take(&mut *self.uses.lock());
            let record = || uses.iter().try_for_each(|(session, one)| store.record_use(session.as_deref(), one));
            if uses.is_empty() { Ok(()) } else { store.atomically(record) }
        })
    }
}

/// The memories whose scope covers any of the paths. The user's come before the repository's, and of each the pinned
/// ones first, then the narrowest scope, then the newest.
pub(crate) fn scoped_to(indexes: &[Arc<FolderIndex>], paths: &[String]) -> Vec<Arc<Memory>> {
    let mut found = Vec::new();
    for path in paths {
        // `src/auth/**` does not match the folder `src/auth` itself, but someone who names it means what is in it.
        let inside = Path::new(path).extension().is_none().then(|| format!("{path}/-"));
        for form in std::iter::once(path).chain(&inside) {
            found.extend(indexes.iter().flat_map(|index| index.scoped_to(form)));
        }
    }
    found.sort_by_key(|Covering { memory, depth }| {
        (memory.place == Place::Shared, Reverse((memory.priority as u8, *depth, memory.modified)))
    });
    let mut seen = HashSet::new();
    found.into_iter().map(|found| found.memory).filter(|memory| seen.insert(Arc::as_ptr(memory))).collect()
}
