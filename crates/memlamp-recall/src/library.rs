//! Every folder that has been asked about, and the questions that can be put to them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use memlamp_core::memory::Memory;
use memlamp_core::{limits, text};
use memlamp_store::folder::{Folder, Stamp};
use parking_lot::Mutex;

use crate::embedder::{Embedder, VectorCache};
use crate::encoder::Lane;
use crate::ranking::rank;
use crate::shelf::Shelf;

pub struct Library {
    slots: Mutex<HashMap<Folder, Arc<Slot>>>,
    embedder: Embedder,
}

/// A folder has a lock of its own, so that scanning one delays no other.
#[derive(Default)]
struct Slot {
    is_stale: AtomicBool,
    /// The shelf, and the folder's stamp before it was scanned.
    scanned: Mutex<Option<(Arc<Shelf>, Option<Stamp>)>>,
}

impl Library {
    pub fn new(models: PathBuf, vectors: Arc<dyn VectorCache>) -> Self {
        Self { slots: Mutex::default(), embedder: Embedder::new(models, vectors) }
    }

    /// The folder's memories, for the price of one `stat`. A file that is edited in place leaves its folder's stamp
    /// alone, and is seen only after [`Self::invalidate`] or by [`Self::rescan`].
    pub fn shelf(&self, folder: &Folder) -> Arc<Shelf> {
        self.current(folder, false)
    }

    /// The folder's memories, after a `stat` of every file.
    pub fn rescan(&self, folder: &Folder) -> Arc<Shelf> {
        self.current(folder, true)
    }

    fn current(&self, folder: &Folder, must_scan: bool) -> Arc<Shelf> {
        let slot = self.slots.lock().entry(folder.clone()).or_default().clone();
        let mut scanned = slot.scanned.lock();
        // Both are read before the scan, so that a change during it brings another.
        let is_stale = slot.is_stale.swap(false, Ordering::SeqCst);
        let stamp = folder.path.metadata().ok().map(|metadata| Stamp::of(&metadata));
        let shelf = match &*scanned {
            Some((shelf, seen)) if *seen == stamp && !is_stale && !must_scan => return shelf.clone(),
            previous => Shelf::scan(folder, previous.as_ref().map(|(shelf, _)| shelf)),
        };
        *scanned = Some((shelf.clone(), stamp));
        shelf
    }

    /// Has the next [`Self::shelf`] of this folder scan it.
    pub fn invalidate(&self, folder: &Path) {
        for (_, slot) in self.slots.lock().iter().filter(|(known, _)| known.path == folder) {
            slot.is_stale.store(true, Ordering::SeqCst);
        }
    }

    /// Does ahead of time what a query would otherwise wait for or go without. It blocks, but only its caller.
    pub fn prepare(&self, shelves: &[Arc<Shelf>]) {
        for shelf in shelves {
            shelf.scopes();
            shelf.words();
        }
        self.embed_all(shelves);
    }

    fn embed_all(&self, shelves: &[Arc<Shelf>]) {
        for shelf in shelves.iter().filter(|shelf| !shelf.entries.is_empty()) {
            let Some(encoder) = self.embedder.encoder() else { return };
            self.embedder.restore(shelf);
            self.embedder.embed(&encoder, shelf.entries.iter().map(Arc::as_ref), Lane::Bulk);
        }
    }

    /// Up to three memories that bear on a prompt, best first.
    pub fn for_prompt(&self, shelves: &[Arc<Shelf>], prompt: &str) -> Vec<Arc<Memory>> {
        if shelves.iter().all(|shelf| shelf.entries.is_empty()) {
            return Vec::new();
        }
        let prompt = text::head_and_tail(prompt, 2_000);
        let meaning = self.embedder.encoder().and_then(|encoder| {
            shelves.iter().for_each(|shelf| self.embedder.restore(shelf));
            let entries = shelves.iter().flat_map(|shelf| &shelf.entries).map(Arc::as_ref);
            self.embedder.embed(&encoder, entries.filter(|entry| entry.vector.get().is_none()).take(4), Lane::Query);
            encoder.encode(&prompt, 48, Lane::Query)
        });
        let ranked = rank(shelves, &prompt, meaning.as_ref(), 0.0).into_iter().take_while(|found| found.score >= 0.43);
        let news = ranked.filter(|found| !found.shelf.is_loaded_whole(&found.entry.memory));
        news.take(3).map(|found| found.entry.memory.clone()).collect()
    }

    /// The memory that speaks of the error in a failed command's output.
    pub fn for_error(&self, shelves: &[Arc<Shelf>], output: &str) -> Option<Arc<Memory>> {
        let ranked = rank(shelves, &text::head_and_tail(output, 1_000), None, 1.0);
        ranked.first().filter(|found| found.words >= 0.2).map(|found| found.entry.memory.clone())
    }

    /// The best `limit` memories for a deliberate search.
    pub fn search(&self, shelves: &[Arc<Shelf>], query: &str, limit: usize) -> Vec<Arc<Memory>> {
        let query = &query[..query.floor_char_boundary(limits::QUERY)];
        self.embed_all(shelves);
        let meaning = self.embedder.encoder().and_then(|encoder| encoder.encode(query, 96, Lane::Query));
        let ranked = rank(shelves, query, meaning.as_ref(), 0.5).into_iter();
        let found = ranked.filter(|found| found.words > 0.0 || found.score >= 0.3);
        found.take(limit).map(|found| found.entry.memory.clone()).collect()
    }

    /// Drops the model if it has gone unused for `idle`. Returns the time left until then, while it stays loaded.
    pub fn release_if_idle(&self, idle: Duration) -> Option<Duration> {
        self.embedder.release_if_idle(idle)
    }

    /// Forgets every folder's text and vectors.
    pub fn clear(&self) {
        self.slots.lock().clear();
    }
}
