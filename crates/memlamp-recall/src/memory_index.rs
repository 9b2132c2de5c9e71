//! Every folder that has been asked about, and the questions that can be put to them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use memlamp_core::limits;
use memlamp_core::memory::Memory;
use memlamp_folders::{Folder, Stamp};
use parking_lot::Mutex;

use crate::embedder::{Embedder, VectorCache};
use crate::encoder::{Encoder, Keep, Lane};
use crate::folder_index::FolderIndex;
use crate::prompt::Prompt;
use crate::ranking::Recalled;
use crate::{failures, ranking};

const PROMPT_BYTES: usize = 800;
const ERROR_BYTES: usize = 1_600;
const EMBEDDED_INLINE: usize = 4;
/// A folder of this many memories is scanned in about a millisecond.
const LARGE_FOLDER: usize = 500;
/// A folder that is large, or took longer than this to read, is never released, since a hook could not wait for it again.
const SLOW_READ: Duration = Duration::from_millis(100);

pub struct MemoryIndex {
    /// Each with when it was last asked about.
    slots: Mutex<HashMap<Folder, (Arc<Slot>, Instant)>>,
    embedder: Arc<Embedder>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Release {
    pub freed_something: bool,
    /// The time until more will have gone unused. `None` if nothing is left to release.
    pub next: Option<Duration>,
}

/// A folder has a lock of its own, so that scanning one delays no other.
#[derive(Default)]
struct Slot {
    is_stale: AtomicBool,
    is_slow: AtomicBool,
    scanning: Mutex<()>,
    /// The index, and the folder's stamp before it was scanned.
    scanned: Mutex<Option<(Arc<FolderIndex>, Option<Stamp>)>>,
}

fn stamp_of(folder: &Folder) -> Option<Stamp> {
    folder.path.metadata().ok().map(|metadata| Stamp::of(&metadata))
}

impl Slot {
    fn published(&self) -> Option<(Arc<FolderIndex>, Option<Stamp>)> {
        self.scanned.lock().clone()
    }

    fn current(&self, folder: &Folder, must_scan: bool) -> Arc<FolderIndex> {
        let _scanning = self.scanning.lock();
        // Both are read before the scan, so that a change during it brings another.
        let (is_stale, stamp) = (self.is_stale.swap(false, Ordering::SeqCst), stamp_of(folder));
        let (start, published) = (Instant::now(), self.published());
        let is_first = published.is_none();
        let folder_index = match published {
            Some((folder_index, seen)) if seen == stamp && !is_stale && !must_scan => return folder_index,
            previous => FolderIndex::scan(folder, previous.as_ref().map(|(folder_index, _)| folder_index)),
        };
        let is_large = folder_index.entries.len() > LARGE_FOLDER;
        self.is_slow.fetch_or(is_large || (is_first && start.elapsed() > SLOW_READ), Ordering::SeqCst);
        // Hooks do not wait for a large folder's scan, so they must not have to build these when they first use it.
        if is_large && !folder_index.lacks_any_word_index() {
            folder_index.words();
            folder_index.scopes();
        }
        *self.scanned.lock() = Some((folder_index.clone(), stamp));
        folder_index
    }
}

impl MemoryIndex {
    pub fn new(models: PathBuf, vectors: Arc<dyn VectorCache>) -> Self {
        Self { slots: Mutex::default(), embedder: Arc::new(Embedder::new(models, vectors)) }
    }

    /// The folder's memories, for the price of one `stat`. A file that is edited in place leaves its folder's stamp
    /// alone, and is seen only after [`Self::invalidate`] or by [`Self::rescan`].
    pub fn folder_index(&self, folder: &Folder) -> Arc<FolderIndex> {
        self.slot(folder).current(folder, false)
    }

    /// The same if that takes no scan.
    pub fn unchanged_index(&self, folder: &Folder) -> Option<Arc<FolderIndex>> {
        let slot = self.slot(folder);
        let _no_scan = slot.scanning.try_lock()?;
        let (folder_index, seen) = slot.published()?;
        (seen == stamp_of(folder) && !slot.is_stale.load(Ordering::SeqCst)).then_some(folder_index)
    }

    /// The same, or a large folder as it was a moment ago while it is scanned on a thread of its own.
    pub fn index_or_stale(&self, folder: &Folder) -> Option<Arc<FolderIndex>> {
        self.unchanged_index(folder).or_else(|| {
            let (slot, folder) = (self.slot(folder), folder.clone());
            let (folder_index, _) =
                slot.published().filter(|(folder_index, _)| folder_index.entries.len() > LARGE_FOLDER)?;
            if !slot.scanning.is_locked() {
                std::thread::Builder::new().spawn(move || slot.current(&folder, false)).ok();
            }
            Some(folder_index)
        })
    }

    /// The same as [`Self::folder_index`], unless the scan is still going on at `deadline`.
    pub fn index_before(&self, folder: &Folder, deadline: Instant) -> Option<Arc<FolderIndex>> {
        let (slot, folder) = (self.slot(folder), folder.clone());
        finished_before(deadline, move || slot.current(&folder, false))
    }

    /// The folder's memories, after a `stat` of every file.
    pub fn rescan(&self, folder: &Folder) -> Arc<FolderIndex> {
        self.slot(folder).current(folder, true)
    }

    fn slot(&self, folder: &Folder) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        let (slot, used) = slots.entry(folder.clone()).or_insert_with(|| (Arc::default(), Instant::now()));
        *used = Instant::now();
        slot.clone()
    }

    /// Those that hold `folder`, which may be a subfolder.
    fn slots_at(&self, folder: &Path) -> Vec<(Folder, Arc<Slot>)> {
        let slots = self.slots.lock();
        slots
            .iter()
            .filter(|(known, _)| folder.starts_with(&known.path))
            .map(|(known, (slot, _))| (known.clone(), slot.clone()))
            .collect()
    }

    /// Has the next [`Self::folder_index`] of this folder scan it.
    pub fn invalidate(&self, folder: &Path) {
        self.slots_at(folder).iter().for_each(|(_, slot)| slot.is_stale.store(true, Ordering::SeqCst));
    }

    /// Scans a folder now if it has been asked about, so that even [`Self::index_or_stale`] has what was just written.
    pub fn refresh(&self, folder: &Path) {
        self.slots_at(folder).iter().for_each(|(folder, slot)| drop(slot.current(folder, true)));
    }

    /// Does ahead of time what a query would otherwise wait for or go without, and says whether all of it was done by
    /// `deadline`. It blocks, but only its caller.
    pub fn prepare(&self, folder_indexes: &[Arc<FolderIndex>], deadline: Instant) -> bool {
        for folder_index in folder_indexes {
            folder_index.scopes();
            folder_index.words();
        }
        embed_all(&self.embedder, folder_indexes, Lane::Bulk, deadline);
        self.embedder.heads(folder_indexes);
        Instant::now() < deadline
    }

    /// Whether the folders' words are indexed, and with `by_meaning`, the model is loaded too.
    pub fn is_ready(&self, folder_indexes: &[Arc<FolderIndex>], by_meaning: bool) -> bool {
        folder_indexes.iter().all(|index| index.has_words())
            && (!by_meaning || self.embedder.is_ready_for(folder_indexes))
    }

    /// Makes that so, and says whether it was by `deadline`. If not, the work goes on.
    pub fn get_ready_before(&self, folder_indexes: &[Arc<FolderIndex>], by_meaning: bool, deadline: Instant) -> bool {
        let (embedder, folder_indexes) = (self.embedder.clone(), folder_indexes.to_vec());
        let get_ready = move || {
            if by_meaning {
                restore(&embedder, &folder_indexes);
            }
            for folder_index in &folder_indexes {
                folder_index.words();
            }
        };
        finished_before(deadline, get_ready).is_some()
    }

    /// Has the model begin on a prompt, if it is loaded.
    pub fn read_prompt(&self, text: &str) -> Prompt {
        Prompt::new(&both_ends(text, PROMPT_BYTES), self.embedder.loaded())
    }

    /// Up to three memories that bear on a prompt, best first. `has_index` is whether the session has loaded `MEMORY.md`.
    pub fn for_prompt(&self, folder_indexes: &[Arc<FolderIndex>], prompt: Prompt, has_index: bool) -> Vec<Recalled> {
        let encoder = restore(&self.embedder, folder_indexes).inspect(|encoder| {
            // A memory that was just written is worth the wait. A backlog is left to `prepare`.
            let missing: Vec<_> = folder_indexes
                .iter()
                .flat_map(|folder_index| folder_index.unembedded())
                .take(EMBEDDED_INLINE + 1)
                .collect();
            if missing.len() <= EMBEDDED_INLINE {
                self.embedder.embed(encoder, missing.into_iter(), Lane::Query);
            }
        });
        let text = prompt.text.clone();
        ranking::for_prompt(folder_indexes, &text, has_index, &self.embedder, || prompt.meaning(&*encoder?))
    }

    /// The memory that speaks of the error in a failed command's output. Keywords alone decide.
    pub fn for_error(&self, folder_indexes: &[Arc<FolderIndex>], output: &str) -> Option<Recalled> {
        let output = both_ends(output, ERROR_BYTES);
        Some(Recalled::new(failures::explain(folder_indexes, &output)?, &output))
    }

    /// The best `limit` memories for a deliberate search. It waits up to `timeout` for vectors that are missing.
    pub fn search(
        &self,
        folder_indexes: &[Arc<FolderIndex>],
        query: &str,
        limit: usize,
        timeout: Duration,
    ) -> Vec<Arc<Memory>> {
        let query = both_ends(query, limits::QUERY);
        if folder_indexes.iter().any(|folder_index| folder_index.lacks_vectors()) {
            let (embedder, indexes, deadline) =
                (self.embedder.clone(), folder_indexes.to_vec(), Instant::now() + timeout);
            // Somebody is waiting, so both of the model's lanes work on it.
            let embed = move || {
                std::thread::scope(|scope| {
                    let beside = || embed_all(&embedder, &indexes, Lane::Bulk, deadline);
                    std::thread::Builder::new().spawn_scoped(scope, beside).ok();
                    embed_all(&embedder, &indexes, Lane::Query, deadline);
                })
            };
            finished_before(deadline, embed);
        }
        let encoder = restore(&self.embedder, folder_indexes);
        let meaning = encoder.and_then(|encoder| encoder.encode(&query, Keep::Start, Lane::Query));
        ranking::search(folder_indexes, &query, meaning.as_ref(), &self.embedder, limit)
    }

    /// The same for work in the background, which makes do with the vectors that there are.
    pub fn search_as_is(&self, folder_indexes: &[Arc<FolderIndex>], query: &str, limit: usize) -> Vec<Arc<Memory>> {
        let query = both_ends(query, limits::QUERY);
        let meaning =
            restore(&self.embedder, folder_indexes).and_then(|encoder| encoder.encode(&query, Keep::Start, Lane::Bulk));
        ranking::search(folder_indexes, &query, meaning.as_ref(), &self.embedder, limit)
    }

    /// Drops the model and the embeddings if they have gone unused for `idle`, and each folder that has.
    pub fn release_if_idle(&self, idle: Duration) -> Release {
        let model_left = self.embedder.release_if_idle(idle);
        let mut slots = self.slots.lock();
        let may_go = |slot: &Slot| !slot.is_slow.load(Ordering::SeqCst);
        let unused: Vec<_> = slots.extract_if(|_, (slot, used)| may_go(slot) && used.elapsed() >= idle).collect();
        let kept: Vec<_> = slots.values().cloned().collect();
        drop(slots);
        let is_model_released = model_left.is_some_and(|left| left.is_zero());
        for (folder_index, _) in kept.iter().filter(|_| is_model_released).filter_map(|(slot, _)| slot.published()) {
            folder_index.drop_embeddings();
        }
        let folders_left =
            kept.iter().filter(|(slot, _)| may_go(slot)).map(|(_, used)| idle.saturating_sub(used.elapsed()));
        let left = folders_left.chain(model_left.filter(|_| !is_model_released)).min();
        Release { freed_something: is_model_released || !unused.is_empty(), next: left }
    }
}

/// Gives every memory its vectors, or as many as `deadline` allows. Heads come first, since they matter most.
fn embed_all(embedder: &Embedder, folder_indexes: &[Arc<FolderIndex>], lane: Lane, deadline: Instant) {
    let Some(encoder) = restore(embedder, folder_indexes) else { return };
    let heads = folder_indexes.iter().flat_map(|folder_index| folder_index.unembedded());
    embedder.embed(&encoder, heads.take_while(|_| Instant::now() < deadline), Lane::Bulk);
    let lacking = folder_indexes.iter().filter(|folder_index| folder_index.lacks_vectors());
    let entries = lacking.flat_map(|folder_index| &folder_index.entries).map(Arc::as_ref);
    embedder.embed_passages(&encoder, entries.take_while(|_| Instant::now() < deadline), lane);
}

/// The model, once memories have the embeddings that were computed before. No memories need no model.
fn restore(embedder: &Embedder, folder_indexes: &[Arc<FolderIndex>]) -> Option<Arc<Encoder>> {
    std::thread::scope(|scope| {
        // A cold worker has both to do, and they take about as long. If no thread starts, the query builds it.
        for folder_index in folder_indexes.iter().filter(|folder_index| folder_index.lacks_any_word_index()) {
            std::thread::Builder::new().spawn_scoped(scope, || folder_index.words()).ok();
        }
        let encoder = folder_indexes.iter().any(|index| !index.entries.is_empty()).then(|| embedder.encoder())??;
        for folder_index in folder_indexes {
            embedder.restore(folder_index);
        }
        Some(encoder)
    })
}

/// The result of `work`, which runs to its end on a thread of its own, if it is there by `deadline`.
fn finished_before<T: Send + 'static>(deadline: Instant, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(work())).ok()?;
    receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
}

/// `text` in `limit` bytes, without its middle if need be.
fn both_ends(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    Cow::Owned(format!("{}\n{}", &text[..head], &text[tail..]))
}
