//! One folder's memories as they were when it was last scanned, with what is derived from them.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use memlamp_core::memory::{INDEX_NAME, Memory, Place, Priority};
use memlamp_folders::{Folder, Listed, index};
use parking_lot::Mutex;

use crate::embedding::Embedding;
use crate::scopes::Scopes;
use crate::word_index::WordIndex;

pub struct FolderIndex {
    folder: Folder,
    listing: Vec<Listed>,
    /// In the order of `memories`, which is by file name.
    pub(crate) entries: Vec<Arc<Entry>>,
    memories: Vec<Arc<Memory>>,
    standing: Vec<Arc<Memory>>,
    loaded_links: HashSet<String>,
    is_index_loaded_whole: bool,
    scopes: OnceLock<Scopes>,
    words: OnceLock<Arc<WordIndex>>,
    /// An earlier scan's word index, which saves most of the work of building this one's.
    earlier_words: Mutex<Option<Arc<WordIndex>>>,
    /// Whether the cache has been asked for this folder's embeddings.
    pub(crate) is_restored: Mutex<bool>,
}

/// A memory and its embedding. Later scans share it for as long as its file is unchanged.
pub(crate) struct Entry {
    listed: Listed,
    pub memory: Arc<Memory>,
    pub embedding: Mutex<Option<Arc<Embedding>>>,
}

impl FolderIndex {
    /// Reads the files that differ from `previous`, which is itself the answer if none does.
    pub(crate) fn scan(folder: &Folder, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let listing = folder.list().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        if let Some(previous) = previous.filter(|previous| previous.listing == listing) {
            return previous.clone();
        }
        let known = previous.map_or(&[][..], |previous| &previous.entries);
        let entry = |listed: &Listed| match known.binary_search_by(|entry| entry.listed.name.cmp(&listed.name)) {
            Ok(position) if known[position].listed == *listed => Some(known[position].clone()),
            _ => {
                let memory = folder.read(listed).inspect_err(|error| tracing::warn!("{error}")).ok()??;
                Some(Arc::new(Entry { listed: listed.clone(), memory: Arc::new(memory), embedding: Mutex::new(None) }))
            }
        };
        let entries: Vec<_> = listing.iter().filter_map(entry).collect();
        let memories: Vec<_> = entries.iter().map(|entry| entry.memory.clone()).collect();
        let is_standing = |memory: &&Arc<Memory>| memory.priority == Priority::Always || memory.layer.is_rule();
        // A host loads the index of the personal folder, and no other.
        let has_index = folder.place == Place::Personal && listing.iter().any(|listed| listed.name == INDEX_NAME);
        let index_text = if has_index { folder.index_text() } else { String::new() };
        Arc::new(Self {
            folder: folder.clone(),
            standing: memories.iter().filter(is_standing).cloned().collect(),
            loaded_links: index::loaded_lines(&index_text).flat_map(index::links).collect(),
            is_index_loaded_whole: has_index && index::fits(&index_text),
            listing,
            entries,
            memories,
            scopes: OnceLock::new(),
            words: OnceLock::new(),
            earlier_words: Mutex::new(previous.and_then(|previous| previous.latest_words())),
            is_restored: Mutex::new(previous.is_some_and(|previous| *previous.is_restored.lock())),
        })
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The files as they were listed.
    pub fn listing(&self) -> &[Listed] {
        &self.listing
    }

    /// By file name. `MEMORY.md`'s own text is one of them, if it has any.
    pub fn memories(&self) -> &[Arc<Memory>] {
        &self.memories
    }

    /// The memories whose scope covers a path from the top of the project, the most narrowly scoped first.
    pub fn scoped_to(&self, relative_path: &str) -> Vec<Arc<Memory>> {
        self.scopes().covering(relative_path).into_iter().map(|position| self.memories[position].clone()).collect()
    }

    /// Always-priority memories, preferences and guidelines.
    pub fn standing(&self) -> &[Arc<Memory>] {
        &self.standing
    }

    /// Whether a line of `MEMORY.md` that a host loads links to `memory`.
    pub fn is_in_loaded_index(&self, memory: &Memory) -> bool {
        self.loaded_links.contains(&memory.file_name()) && memory.path.parent() == Some(&self.folder.path)
    }

    /// Whether the host has all of `memory` already.
    pub(crate) fn is_loaded_whole(&self, memory: &Memory) -> bool {
        self.is_index_loaded_whole && memory.is_index()
    }

    pub(crate) fn scopes(&self) -> &Scopes {
        self.scopes.get_or_init(|| Scopes::new(&self.memories))
    }

    pub(crate) fn words(&self) -> &WordIndex {
        self.words.get_or_init(|| {
            let index = WordIndex::new(&self.memories, self.latest_words().as_deref());
            *self.earlier_words.lock() = None;
            Arc::new(index)
        })
    }

    pub(crate) fn lacks_any_word_index(&self) -> bool {
        !self.entries.is_empty() && self.latest_words().is_none()
    }

    fn latest_words(&self) -> Option<Arc<WordIndex>> {
        self.words.get().cloned().or_else(|| self.earlier_words.lock().clone())
    }

    pub(crate) fn unembedded(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(Arc::as_ref).filter(|entry| entry.embedding.lock().is_none())
    }

    pub(crate) fn drop_embeddings(&self) {
        let mut is_restored = self.is_restored.lock();
        self.entries.iter().for_each(|entry| *entry.embedding.lock() = None);
        *is_restored = false;
    }
}
