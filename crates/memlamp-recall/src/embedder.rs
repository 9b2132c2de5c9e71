//! Gives memories their embeddings, and holds the model only while it is in use.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::memory::Memory;
use memlamp_core::{text, words};
use memlamp_folders::Stamp;
use parking_lot::Mutex;

use crate::embedding::Embedding;
use crate::encoder::{Encoder, Failure, Keep, Lane};
use crate::folder_index::{Entry, FolderIndex};
use crate::model;

/// Where vectors outlive the process. It may lose any of them.
pub trait VectorCache: Send + Sync {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)>;
    fn keep(&self, vectors: &[(String, Vec<u8>)]);
}

/// Part of every key in the cache. Raise it when the same passage would give other bytes.
const FORMAT: u32 = 2;
/// More than the model reads of any ordinary text.
const PASSAGE_BYTES: usize = 600;
const LOADED_AT_ONCE: usize = 128;
/// Keeping vectors holds the database's write lock, which hooks wait for.
const KEPT_AT_ONCE: usize = 16;

pub struct Embedder {
    models: PathBuf,
    cache: Arc<dyn VectorCache>,
    state: Mutex<State>,
    /// Held for each memory of a backlog, so that threads which come to the same one share the work.
    backlog: Mutex<()>,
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
        Self { models, cache, state: Mutex::default(), backlog: Mutex::new(()) }
    }

    /// The model, loaded now if need be, or `None` if there is no usable one.
    pub fn encoder(&self) -> Option<Arc<Encoder>> {
        let mut state = self.state.lock();
        let encoder = state.loaded.take().map(|(encoder, _)| encoder).or_else(|| self.load(&mut state))?;
        state.loaded = Some((encoder.clone(), Instant::now()));
        Some(encoder)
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
        let keys: Vec<_> = entries.iter().map(|entry| vector_key(&entry.memory)).collect();
        let kept: HashMap<_, _> = self.cache.load(&keys).into_iter().collect();
        for (key, entry) in keys.iter().zip(entries) {
            if let Some(embedding) = kept.get(key).and_then(|bytes| Embedding::from_bytes(bytes)) {
                *entry.embedding.lock() = Some(Arc::new(embedding));
            }
        }
    }

    /// Gives `entries` the embeddings that they still lack.
    pub fn embed<'a>(&self, encoder: &Encoder, entries: impl Iterator<Item = &'a Entry>, lane: Lane) {
        let mut fresh = Vec::new();
        for entry in entries {
            let turn = matches!(lane, Lane::Bulk).then(|| self.backlog.lock());
            // A file that was only touched, or that git has brought back, has been embedded before.
            self.take_from_cache(&[entry]);
            if entry.embedding.lock().is_some() {
                continue;
            }
            let passage = passage(&entry.memory);
            let Some(encoded) = encoder.encode(&passage, Keep::Start, lane) else { continue };
            let tokens = encoded.tokens.iter().map(|token| token.signs).collect();
            let embedding = Embedding { whole: encoded.whole, tokens };
            fresh.push((key(&passage), embedding.to_bytes()));
            *entry.embedding.lock() = Some(Arc::new(embedding));
            drop(turn);
            if fresh.len() == KEPT_AT_ONCE {
                self.cache.keep(&std::mem::take(&mut fresh));
            }
        }
        if !fresh.is_empty() {
            self.cache.keep(&fresh);
        }
    }
}

/// The text that stands for a memory's meaning: its description, and the start of its body without the labels that
/// every memory shares.
fn passage(memory: &Memory) -> String {
    let start = |text: &str| text[..text.floor_char_boundary(PASSAGE_BYTES)].to_owned();
    let body = start(&memory.body).replace("**Why:**", "").replace("**How to apply:**", "");
    let [description, body] = [start(&memory.description), body].map(|text| text.replace(['`', '*', '#'], ""));
    let repeats = words::verbatim(&description).zip(words::verbatim(&body).chain([""])).all(|(a, b)| b.starts_with(a));
    if repeats { body } else { format!("{}. {body}", description.trim_end_matches('.')) }
}

/// The key that a memory's vector has in the cache.
pub fn vector_key(memory: &Memory) -> String {
    key(&passage(memory))
}

fn key(passage: &str) -> String {
    text::digest(format!("{} {FORMAT} {passage}", model::NAME))
}
