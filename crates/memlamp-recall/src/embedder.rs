//! Gives memories their embeddings, and holds the model only while it is in use.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use memlamp_core::memory::{self, Memory, PASSAGE_BYTES};
use memlamp_core::{text, words};
use memlamp_folders::Stamp;
use parking_lot::Mutex;

use crate::embedding::{DIMENSIONS, Embedding, Vector};
use crate::encoder::{Encoder, Failure, Keep, Lane};
use crate::folder_index::{Entry, FolderIndex};
use crate::heads::Heads;
use crate::model;

/// Where vectors outlive the process. It may lose any of them.
pub trait VectorCache: Send + Sync {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)>;
    /// Says whether it could.
    fn keep(&self, vectors: &[(String, Vec<u8>)]) -> bool;
}

/// Part of every key in the cache. Raise it when the same text would give other bytes.
const FORMAT: u32 = 2;
/// More than the model reads of any ordinary text.
const HEAD_BYTES: usize = 600;
/// Past so many of a memory's passages, only keywords find it.
const MOST_PASSAGES: usize = 128;
const LOADED_AT_ONCE: usize = 128;
/// Keeping vectors holds the database's write lock, which hooks wait for.
const KEPT_AT_ONCE: usize = 16;

pub struct Embedder {
    models: PathBuf,
    cache: Arc<dyn VectorCache>,
    state: Mutex<State>,
    /// Held for each memory of a backlog, so that threads which come to the same one share the work.
    backlog: Mutex<()>,
    /// Grows whenever a memory gets an embedding.
    version: AtomicU64,
}

#[derive(Default)]
struct State {
    /// The model, and when it was last used.
    loaded: Option<(Arc<Encoder>, Instant)>,
    /// The stamps of the files that were last tried, and whether they were sound. They are not checked twice.
    tried: Option<([Stamp; 2], bool)>,
}

impl Embedder {
    pub fn new(models: PathBuf, cache: Arc<dyn VectorCache>) -> Self {
        Self { models, cache, state: Mutex::default(), backlog: Mutex::new(()), version: AtomicU64::default() }
    }

    pub fn heads(&self, folder_indexes: &[Arc<FolderIndex>]) -> Arc<Heads> {
        Heads::of(folder_indexes, self.version.load(Ordering::SeqCst))
    }

    fn give(&self, entry: &Entry, embedding: Embedding) {
        *entry.embedding.lock() = Some(Arc::new(embedding));
        self.version.fetch_add(1, Ordering::SeqCst);
    }

    /// The model, loaded now if need be, or `None` if there is no usable one.
    pub fn encoder(&self) -> Option<Arc<Encoder>> {
        let mut state = self.state.lock();
        let encoder = state.loaded.take().map(|(encoder, _)| encoder).or_else(|| self.load(&mut state))?;
        state.loaded = Some((encoder.clone(), Instant::now()));
        Some(encoder)
    }

    /// The model, if that takes no wait.
    pub fn loaded(&self) -> Option<Arc<Encoder>> {
        Some(self.state.try_lock()?.loaded.as_ref()?.0.clone())
    }

    /// Whether a query of these folders would wait for neither the model nor the cache.
    pub fn is_ready_for(&self, folder_indexes: &[Arc<FolderIndex>]) -> bool {
        let mut used = folder_indexes.iter().filter(|index| !index.entries.is_empty()).peekable();
        used.peek().is_none()
            || (self.loaded().is_some()
                && used.all(|index| index.is_restored.try_lock().is_some_and(|is_restored| *is_restored)))
            || !model::is_installed(&self.models)
    }

    fn load(&self, state: &mut State) -> Option<Arc<Encoder>> {
        let stamp = |part: model::Part| part.path(&self.models).metadata().ok().map(|metadata| Stamp::of(&metadata));
        let stamps = [stamp(model::WEIGHTS)?, stamp(model::TOKENIZER)?];
        let loaded = match state.tried.filter(|(tried, _)| *tried == stamps) {
            Some((_, false)) => return None,
            Some((_, true)) => Encoder::load(&self.models),
            None => model::verify(&self.models).map_err(Failure::from).and_then(|()| Encoder::load(&self.models)),
        };
        state.tried = Some((stamps, loaded.is_ok()));
        let warn =
            |error: &Failure| tracing::warn!("the embedding model is unusable, so keywords alone serve: {error}");
        loaded.inspect_err(warn).ok().map(Arc::new)
    }

    /// The time until the model will have gone unused for `idle`. At zero it is dropped.
    pub fn release_if_idle(&self, idle: Duration) -> Option<Duration> {
        let mut state = self.state.lock();
        let (encoder, used) = state.loaded.as_ref()?;
        let unused_for = if Arc::strong_count(encoder) > 1 { Duration::ZERO } else { used.elapsed() };
        if unused_for >= idle {
            state.loaded = None;
        }
        Some(idle.saturating_sub(unused_for))
    }

    /// Gives the folder's memories the embeddings that the cache has. That is done once for a folder, until they are dropped.
    pub fn restore(&self, folder_index: &FolderIndex) {
        let mut is_restored = folder_index.is_restored.lock();
        if !std::mem::replace(&mut *is_restored, true) {
            folder_index
                .unembedded()
                .collect::<Vec<_>>()
                .chunks(LOADED_AT_ONCE)
                .for_each(|entries| self.take_from_cache(entries));
        }
    }

    fn take_from_cache(&self, entries: &[&Entry]) {
        let keys: Vec<_> = entries.iter().map(|entry| key(&head(&entry.memory))).collect();
        let kept: HashMap<_, _> = self.cache.load(&keys).into_iter().collect();
        for (key, entry) in keys.iter().zip(entries) {
            if let Some(embedding) = kept.get(key).and_then(|bytes| Embedding::from_bytes(bytes)) {
                self.give(entry, embedding);
            }
        }
    }

    /// Gives `entries` the embeddings of their heads that they still lack.
    pub fn embed<'a>(&self, encoder: &Encoder, entries: impl Iterator<Item = &'a Entry>, lane: Lane) {
        let mut fresh = Vec::new();
        for entry in entries {
            let turn = matches!(lane, Lane::Bulk).then(|| self.backlog.lock());
            // A file that was only touched, or that git has brought back, has been embedded before.
            self.take_from_cache(&[entry]);
            if entry.embedding.lock().is_some() {
                continue;
            }
            let head = head(&entry.memory);
            let Some(encoded) = encoder.encode(&head, Keep::Start, lane) else { continue };
            let tokens = encoded.tokens.iter().map(|token| token.signs).collect();
            let embedding = Embedding { whole: encoded.whole, tokens };
            fresh.push((entry, (key(&head), embedding.to_bytes())));
            self.give(entry, embedding);
            drop(turn);
            if fresh.len() == KEPT_AT_ONCE {
                self.keep(std::mem::take(&mut fresh));
            }
        }
        self.keep(fresh);
    }

    /// Has the cache hold the vectors of these entries' passages.
    pub fn embed_passages<'a>(&self, encoder: &Encoder, entries: impl Iterator<Item = &'a Entry>, lane: Lane) {
        for entry in entries.filter(|entry| entry.lacks_passages()) {
            // A thread that comes to the same memory goes on to the next.
            if entry.are_passages_kept.swap(true, Ordering::SeqCst) || !self.passages_of(&[entry])[0].is_empty() {
                continue;
            }
            let body = &entry.memory.body;
            let passages = memory::passages(body).into_iter().take(MOST_PASSAGES).take_while(|_| entry.is_current());
            let encoded = passages.map(|passage| encoder.encode(&without_markup(&body[passage]), Keep::Passage, lane));
            let bytes = encoded.flat_map(|encoded| encoded.map_or([0; DIMENSIONS], |encoded| encoded.whole.to_bytes()));
            let is_kept = self.keep(vec![(entry, (passages_key(&entry.memory), bytes.collect()))]);
            entry.are_passages_kept.store(is_kept, Ordering::SeqCst);
            // The disk may be full. The next session or search tries again.
            if !is_kept && entry.is_current() {
                return;
            }
        }
    }

    /// A backlog can take minutes, and text that was purged meanwhile must leave no vector.
    fn keep(&self, fresh: Vec<(&Entry, (String, Vec<u8>))>) -> bool {
        let current: Vec<_> = fresh.into_iter().filter(|(entry, _)| entry.is_current()).map(|(_, kept)| kept).collect();
        !current.is_empty() && self.cache.keep(&current)
    }

    /// The vectors of each entry's passages, where the cache has them.
    pub fn passages_of(&self, entries: &[&Entry]) -> Vec<Vec<Vector>> {
        let key = |entry: &&Entry| {
            entry.has_passages().then(|| entry.passages_key.get_or_init(|| passages_key(&entry.memory)).clone())
        };
        let keys: Vec<_> = entries.iter().map(key).collect();
        let kept: HashMap<_, _> =
            self.cache.load(&Vec::from_iter(keys.iter().flatten().cloned())).into_iter().collect();
        let vectors = |key: &Option<String>| {
            Some(kept.get(key.as_ref()?)?.as_chunks().0.iter().map(Vector::from_bytes).collect())
        };
        keys.iter().map(|key| vectors(key).unwrap_or_default()).collect()
    }
}

/// Without the labels that every memory shares, too.
fn without_markup(text: &str) -> String {
    text.replace("**Why:**", "").replace("**How to apply:**", "").replace(['`', '*', '#'], "")
}

/// The text that stands for a memory as a whole: its description, and the start of its body.
fn head(memory: &Memory) -> String {
    let start = |text: &String| without_markup(&text[..text.floor_char_boundary(HEAD_BYTES)]);
    let [description, body] = [&memory.description, &memory.body].map(start);
    let repeats = words::verbatim(&description).zip(words::verbatim(&body).chain([""])).all(|(a, b)| b.starts_with(a));
    if repeats { body } else { format!("{}. {body}", description.trim_end_matches('.')) }
}

/// The keys that a memory's vectors have in the cache.
pub fn vector_keys(memory: &Memory) -> [String; 2] {
    [key(&head(memory)), passages_key(memory)]
}

fn passages_key(memory: &Memory) -> String {
    key(&format!("passages of {PASSAGE_BYTES}: {}", memory.body))
}

fn key(text: &str) -> String {
    text::digest(format!("{} {FORMAT} {text}", model::NAME))
}
