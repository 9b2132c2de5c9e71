//! Every folder that has been asked about, and the questions that can be put to them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use memlamp_core::limits;
use memlamp_core::memory::Memory;
use memlamp_store::folder::{Folder, Stamp};
use parking_lot::Mutex;

use crate::embedder::{Embedder, VectorCache};
use crate::encoder::{Encoder, Keep, Lane};
use crate::shelf::Shelf;
use crate::{allocator, failures, ranking};

const PROMPT_BYTES: usize = 800;
const ERROR_BYTES: usize = 1_600;
const EMBEDDED_INLINE: usize = 4;
/// A folder of this many memories is scanned in about a millisecond.
const LARGE_FOLDER: usize = 500;
/// A folder that took longer than this to read is never released, since a hook could not wait for it again.
const SLOW_READ: Duration = Duration::from_millis(100);

pub struct Library {
    /// Each with when it was last asked about.
    slots: Mutex<HashMap<Folder, (Arc<Slot>, Instant)>>,
    embedder: Embedder,
}

/// A folder has a lock of its own, so that scanning one delays no other.
#[derive(Default)]
struct Slot {
    is_stale: AtomicBool,
    is_slow: AtomicBool,
    scanning: Mutex<()>,
    /// The shelf, and the folder's stamp before it was scanned.
    scanned: Mutex<Option<(Arc<Shelf>, Option<Stamp>)>>,
}

fn stamp_of(folder: &Folder) -> Option<Stamp> {
    folder.path.metadata().ok().map(|metadata| Stamp::of(&metadata))
}

impl Slot {
    fn published(&self) -> Option<(Arc<Shelf>, Option<Stamp>)> {
        self.scanned.lock().clone()
    }

    fn current(&self, folder: &Folder, must_scan: bool) -> Arc<Shelf> {
        let _scanning = self.scanning.lock();
        // Both are read before the scan, so that a change during it brings another.
        let (is_stale, stamp) = (self.is_stale.swap(false, Ordering::SeqCst), stamp_of(folder));
        let (start, published) = (Instant::now(), self.published());
        let is_first = published.is_none();
        let shelf = match published {
            Some((shelf, seen)) if seen == stamp && !is_stale && !must_scan => return shelf,
            previous => Shelf::scan(folder, previous.as_ref().map(|(shelf, _)| shelf)),
        };
        self.is_slow.fetch_or(is_first && start.elapsed() > SLOW_READ, Ordering::SeqCst);
        // Or the hooks that were spared the scan would wait for this instead.
        if shelf.entries.len() > LARGE_FOLDER && !shelf.lacks_any_word_index() {
            shelf.words();
            shelf.scopes();
        }
        *self.scanned.lock() = Some((shelf.clone(), stamp));
        shelf
    }
}

impl Library {
    /// It sets limits for the whole process's allocator, which hold best if few threads have started yet.
    pub fn new(models: PathBuf, vectors: Arc<dyn VectorCache>) -> Self {
        allocator::limit_hoarding();
        Self { slots: Mutex::default(), embedder: Embedder::new(models, vectors) }
    }

    /// The folder's memories, for the price of one `stat`. A file that is edited in place leaves its folder's stamp
    /// alone, and is seen only after [`Self::invalidate`] or by [`Self::rescan`].
    pub fn shelf(&self, folder: &Folder) -> Arc<Shelf> {
        self.slot(folder).current(folder, false)
    }

    /// The same if that takes no scan.
    pub fn unchanged_shelf(&self, folder: &Folder) -> Option<Arc<Shelf>> {
        let slot = self.slot(folder);
        let _no_scan = slot.scanning.try_lock()?;
        let (shelf, seen) = slot.published()?;
        (seen == stamp_of(folder) && !slot.is_stale.load(Ordering::SeqCst)).then_some(shelf)
    }

    /// The same, or a large folder as it was a moment ago while it is scanned on a thread of its own.
    pub fn shelf_at_once(&self, folder: &Folder) -> Option<Arc<Shelf>> {
        self.unchanged_shelf(folder).or_else(|| {
            let (slot, folder) = (self.slot(folder), folder.clone());
            let (shelf, _) = slot.published().filter(|(shelf, _)| shelf.entries.len() > LARGE_FOLDER)?;
            if !slot.scanning.is_locked() {
                std::thread::Builder::new().spawn(move || slot.current(&folder, false)).ok();
            }
            Some(shelf)
        })
    }

    /// The folder's memories, after a `stat` of every file.
    pub fn rescan(&self, folder: &Folder) -> Arc<Shelf> {
        self.slot(folder).current(folder, true)
    }

    fn slot(&self, folder: &Folder) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        let (slot, used) = slots.entry(folder.clone()).or_insert_with(|| (Arc::default(), Instant::now()));
        *used = Instant::now();
        slot.clone()
    }

    fn slots_at(&self, folder: &Path) -> Vec<(Folder, Arc<Slot>)> {
        let slots = self.slots.lock();
        slots
            .iter()
            .filter(|(known, _)| known.path == folder)
            .map(|(known, (slot, _))| (known.clone(), slot.clone()))
            .collect()
    }

    /// Has the next [`Self::shelf`] of this folder scan it.
    pub fn invalidate(&self, folder: &Path) {
        self.slots_at(folder).iter().for_each(|(_, slot)| slot.is_stale.store(true, Ordering::SeqCst));
    }

    /// Scans a folder now if it has been asked about, so that even [`Self::shelf_at_once`] has what was just written.
    pub fn refresh(&self, folder: &Path) {
        self.slots_at(folder).iter().for_each(|(folder, slot)| drop(slot.current(folder, true)));
    }

    /// Does ahead of time what a query would otherwise wait for or go without. It blocks, but only its caller.
    pub fn prepare(&self, shelves: &[Arc<Shelf>]) {
        for shelf in shelves {
            shelf.scopes();
            shelf.words();
        }
        self.embed_all(shelves);
    }

    /// The model, once every memory has its embedding.
    fn embed_all(&self, shelves: &[Arc<Shelf>]) -> Option<Arc<Encoder>> {
        let encoder = self.restore(shelves)?;
        self.embedder.embed(&encoder, shelves.iter().flat_map(|shelf| shelf.unembedded()), Lane::Bulk);
        Some(encoder)
    }

    /// The model, once memories have the embeddings that were computed before. No memories need no model.
    fn restore(&self, shelves: &[Arc<Shelf>]) -> Option<Arc<Encoder>> {
        let encoder = std::thread::scope(|scope| {
            // A cold worker has both to do, and they take about as long. If no thread starts, the query builds it.
            for shelf in shelves.iter().filter(|shelf| shelf.lacks_any_word_index()) {
                std::thread::Builder::new().spawn_scoped(scope, || shelf.words()).ok();
            }
            shelves.iter().any(|shelf| !shelf.entries.is_empty()).then(|| self.embedder.encoder())?
        })?;
        shelves.iter().for_each(|shelf| self.embedder.restore(shelf));
        Some(encoder)
    }

    /// Up to three memories that bear on a prompt, best first.
    pub fn for_prompt(&self, shelves: &[Arc<Shelf>], prompt: &str) -> Vec<Arc<Memory>> {
        let prompt = both_ends(prompt, PROMPT_BYTES);
        let encoder = self.restore(shelves).inspect(|encoder| {
            // A memory that was just written is worth the wait. A backlog is left to `prepare`.
            let missing: Vec<_> =
                shelves.iter().flat_map(|shelf| shelf.unembedded()).take(EMBEDDED_INLINE + 1).collect();
            if missing.len() <= EMBEDDED_INLINE {
                self.embedder.embed(encoder, missing.into_iter(), Lane::Query);
            }
        });
        ranking::for_prompt(shelves, &prompt, || encoder?.encode(&prompt, Keep::Gist, Lane::Query))
    }

    /// The memory that speaks of the error in a failed command's output. Keywords alone decide.
    pub fn for_error(&self, shelves: &[Arc<Shelf>], output: &str) -> Option<Arc<Memory>> {
        failures::explain(shelves, &both_ends(output, ERROR_BYTES))
    }

    /// The best `limit` memories for a deliberate search. It waits for any embeddings that are missing.
    pub fn search(&self, shelves: &[Arc<Shelf>], query: &str, limit: usize) -> Vec<Arc<Memory>> {
        let query = both_ends(query, limits::QUERY);
        let meaning = self.embed_all(shelves).and_then(|encoder| encoder.encode(&query, Keep::Start, Lane::Query));
        ranking::search(shelves, &query, meaning.as_ref(), limit)
    }

    /// The same for work in the background, which makes do with the embeddings that there are.
    pub fn search_as_is(&self, shelves: &[Arc<Shelf>], query: &str, limit: usize) -> Vec<Arc<Memory>> {
        let query = both_ends(query, limits::QUERY);
        let meaning = self.restore(shelves).and_then(|encoder| encoder.encode(&query, Keep::Start, Lane::Bulk));
        ranking::search(shelves, &query, meaning.as_ref(), limit)
    }

    /// Drops the model and the embeddings if they have gone unused for `idle`, and each folder that has. Returns the
    /// time until the next of those, or `None` if there is none. With the last, `also` frees the caller's own caches.
    pub fn release_if_idle(&self, idle: Duration, also: impl FnOnce()) -> Option<Duration> {
        let model_left = self.embedder.release_if_idle(idle);
        let mut slots = self.slots.lock();
        let may_go = |slot: &Slot| !slot.is_slow.load(Ordering::SeqCst);
        let unused: Vec<_> = slots.extract_if(|_, (slot, used)| may_go(slot) && used.elapsed() >= idle).collect();
        let kept: Vec<_> = slots.values().cloned().collect();
        drop(slots);
        let is_model_released = model_left.is_some_and(|left| left.is_zero());
        for (shelf, _) in kept.iter().filter(|_| is_model_released).filter_map(|(slot, _)| slot.published()) {
            shelf.drop_embeddings();
        }
        let folders_left =
            kept.iter().filter(|(slot, _)| may_go(slot)).map(|(_, used)| idle.saturating_sub(used.elapsed()));
        let left = folders_left.chain(model_left.filter(|_| !is_model_released)).min();
        if is_model_released || !unused.is_empty() {
            drop(unused);
            left.is_none().then(also);
            allocator::return_freed_memory();
        }
        left
    }

    /// Forgets every folder's text and embeddings.
    pub fn clear(&self) {
        self.slots.lock().clear();
    }
}

/// `text` in `limit` bytes, without its middle if need be.
fn both_ends(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    Cow::Owned(format!("{}\n{}", &text[..head], &text[tail..]))
}
