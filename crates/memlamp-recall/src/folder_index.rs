//! One folder's memories as they were when it was last scanned, with what is derived from them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use memlamp_core::memory::{INDEX_NAME, Memory, PASSAGE_BYTES, Place, Priority};
use memlamp_folders::{Folder, Listed, Listing, Stamp, index};
use parking_lot::Mutex;

use crate::embedding::Embedding;
use crate::heads::Heads;
use crate::scopes::Scopes;
use crate::word_index::WordIndex;

/// Indexing the words of so few memories is not worth a thread.
const QUICKLY_INDEXED: usize = 8;

pub struct FolderIndex {
    folder: Folder,
    listing: Listing,
    is_watched: AtomicBool,
    /// In the order of `memories`, which is by file name.
    pub(crate) entries: Vec<Arc<Entry>>,
    memories: Vec<Arc<Memory>>,
    standing: Vec<Arc<Memory>>,
    loaded_links: HashSet<String>,
    is_index_loaded_whole: bool,
    is_index_full: bool,
    /// The latest answer of [`Self::only`].
    part: Mutex<Option<Arc<Self>>>,
    scopes: OnceLock<Scopes>,
    words: OnceLock<Arc<WordIndex>>,
    /// An earlier scan's word index, which saves most of the work of building this one's.
    earlier_words: Mutex<Option<Arc<WordIndex>>>,
    /// Whether the cache has been asked for this folder's embeddings.
    pub(crate) is_restored: Mutex<bool>,
    /// Whether every memory has been found to have all its vectors.
    has_all_vectors: AtomicBool,
    /// Of the latest collection that began with this folder.
    pub(crate) heads: Mutex<Option<Arc<Heads>>>,
}

/// A memory whose scope covers a path.
pub struct Covering {
    pub memory: Arc<Memory>,
    /// How many bytes of the path its scope spells out, so more for a narrower one.
    pub depth: usize,
}

/// A memory and its embedding. Later scans share it for as long as its file is unchanged.
pub(crate) struct Entry {
    listed: Listed,
    pub memory: Arc<Memory>,
    pub embedding: Mutex<Option<Arc<Embedding>>>,
    /// The cache's key for the vectors of its passages, which are too many to hold here.
    pub passages_key: OnceLock<String>,
    /// Whether the cache is known to have them.
    pub are_passages_kept: AtomicBool,
}

impl Entry {
    fn new(listed: &Listed, memory: Memory) -> Self {
        let (listed, memory) = (listed.clone(), Arc::new(memory));
        Self {
            listed,
            memory,
            embedding: Mutex::new(None),
            passages_key: OnceLock::new(),
            are_passages_kept: false.into(),
        }
    }

    /// A shorter memory's head stands for all of it.
    pub fn has_passages(&self) -> bool {
        self.memory.body.len() > PASSAGE_BYTES
    }

    pub fn lacks_passages(&self) -> bool {
        self.has_passages() && !self.are_passages_kept.load(Ordering::SeqCst)
    }

    /// Whether its file is still as it was read.
    pub fn is_current(&self) -> bool {
        self.memory.path.metadata().is_ok_and(|metadata| Stamp::of(&metadata) == self.listed.stamp)
    }
}

impl FolderIndex {
    /// Reads the files that differ from `previous`, which is itself the answer if none does.
    pub(crate) fn scan(folder: &Folder, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let listing = folder.listing().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        if let Some(previous) = previous.filter(|previous| previous.listing == listing) {
            return previous.clone();
        }
        let known = previous.map_or(&[][..], |previous| &previous.entries);
        let entry = |listed: &Listed| match known.binary_search_by(|entry| entry.listed.name.cmp(&listed.name)) {
            Ok(position) if known[position].listed == *listed => Some(known[position].clone()),
            _ => {
                let memory = folder.read(listed).inspect_err(|error| tracing::warn!("{error}")).ok()??;
                Some(Arc::new(Entry::new(listed, memory)))
            }
        };
        let entries = listing.files.iter().filter_map(entry).collect();
        Self::new(folder, listing, entries, previous)
    }

    fn new(folder: &Folder, listing: Listing, entries: Vec<Arc<Entry>>, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let memories: Vec<_> = entries.iter().map(|entry| entry.memory.clone()).collect();
        let is_standing = |memory: &&Arc<Memory>| memory.priority == Priority::Always || memory.layer.is_rule();
        // A host loads the index of the personal folder, and no other.
        let has_index = folder.place == Place::Personal && listing.files.iter().any(|listed| listed.name == INDEX_NAME);
        let index_text = if has_index { folder.index_text() } else { String::new() };
        Arc::new(Self {
            folder: folder.clone(),
            standing: memories.iter().filter(is_standing).cloned().collect(),
            loaded_links: index::loaded_lines(&index_text).flat_map(index::links).collect(),
            is_index_loaded_whole: has_index && index::fits(&index_text),
            is_index_full: index::is_full(&index_text),
            is_watched: AtomicBool::new(false),
            part: Mutex::default(),
            has_all_vectors: AtomicBool::new(false),
            heads: Mutex::default(),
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
        &self.listing.files
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.listing.files.binary_search_by(|listed| listed.name.as_str().cmp(name)).is_ok()
    }

    /// The subfolders and the targets of links that were read, the first time that this is asked.
    pub fn unwatched_sources(&self) -> &[PathBuf] {
        if self.is_watched.swap(true, Ordering::SeqCst) { &[] } else { &self.listing.other_sources }
    }

    /// The index of these files alone, which are sorted.
    pub fn only(&self, files: &[PathBuf]) -> Arc<Self> {
        let is_wanted = |entry: &&Arc<Entry>| files.binary_search(&entry.memory.path).is_ok();
        let entries: Vec<_> = self.entries.iter().filter(is_wanted).cloned().collect();
        let listing =
            Listing { files: entries.iter().map(|entry| entry.listed.clone()).collect(), ..Listing::default() };
        let mut part = self.part.lock();
        let same = part.take().filter(|part| part.listing == listing);
        part.insert(same.unwrap_or_else(|| Self::new(&self.folder, listing, entries, None))).clone()
    }

    /// By file name. `MEMORY.md`'s own text is one of them, if it has any.
    pub fn memories(&self) -> &[Arc<Memory>] {
        &self.memories
    }

    /// The memories whose scope covers a path from the top of the project.
    pub fn scoped_to(&self, relative_path: &str) -> Vec<Covering> {
        let found = self.scopes().covering(relative_path).into_iter();
        found.map(|(position, depth)| Covering { memory: self.memories[position].clone(), depth }).collect()
    }

    /// Always-priority memories, preferences and guidelines.
    pub fn standing(&self) -> &[Arc<Memory>] {
        &self.standing
    }

    /// Whether a line of `MEMORY.md` that a host loads links to `memory`.
    pub fn is_in_loaded_index(&self, memory: &Memory) -> bool {
        !self.loaded_links.is_empty()
            && self.folder.name_of(&memory.path).is_some_and(|name| self.loaded_links.contains(&name))
    }

    /// Whether `MEMORY.md` has no room for another line.
    pub fn is_index_full(&self) -> bool {
        self.is_index_full
    }

    /// Whether the host has all of `memory` already.
    pub(crate) fn is_loaded_whole(&self, memory: &Memory) -> bool {
        self.is_index_loaded_whole && memory.is_index() && memory.path.parent() == Some(&self.folder.path)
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

    pub(crate) fn has_words(&self) -> bool {
        self.entries.len() <= QUICKLY_INDEXED || self.words.get().is_some()
    }

    pub(crate) fn lacks_any_word_index(&self) -> bool {
        !self.entries.is_empty() && self.latest_words().is_none()
    }

    fn latest_words(&self) -> Option<Arc<WordIndex>> {
        self.words.get().cloned().or_else(|| self.earlier_words.lock().clone())
    }

    /// Whether the model has begun on this folder and has more to embed.
    pub fn has_backlog(&self) -> bool {
        let is_restored = *self.is_restored.lock();
        is_restored && self.lacks_vectors()
    }

    pub(crate) fn lacks_vectors(&self) -> bool {
        if self.has_all_vectors.load(Ordering::SeqCst) {
            return false;
        }
        // The lock keeps them from being dropped in between.
        let _is_restored = self.is_restored.lock();
        let lacks = self.entries.iter().any(|entry| entry.lacks_passages() || entry.embedding.lock().is_none());
        self.has_all_vectors.store(!lacks, Ordering::SeqCst);
        lacks
    }

    pub(crate) fn unembedded(&self) -> impl Iterator<Item = &Entry> {
        let entries = if self.has_all_vectors.load(Ordering::SeqCst) { &[][..] } else { &self.entries };
        entries.iter().map(Arc::as_ref).filter(|entry| entry.embedding.lock().is_none())
    }

    pub(crate) fn drop_embeddings(&self) {
        let mut is_restored = self.is_restored.lock();
        self.entries.iter().for_each(|entry| *entry.embedding.lock() = None);
        *is_restored = false;
        self.has_all_vectors.store(false, Ordering::SeqCst);
        *self.heads.lock() = None;
        // Its memories are these, so it would go on believing that they have their vectors.
        *self.part.lock() = None;
    }
}
