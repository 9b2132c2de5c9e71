//! Gives memories their vectors, and holds the model only while it is in use.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::memory::Memory;
use memlamp_core::text;
use memlamp_store::folder::Stamp;
use parking_lot::Mutex;

use crate::encoder::{Encoder, Lane};
use crate::model;
use crate::shelf::{Entry, Shelf};
use crate::vector::Vector;

/// Where vectors outlive the process. It may lose any of them.
pub trait VectorCache: Send + Sync {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)>;
    fn keep(&self, vectors: &[(String, Vec<u8>)]);
}

const MEMORY_TOKENS: usize = 96;
/// Keeping vectors holds the database's write lock, which hooks wait for.
const KEPT_AT_ONCE: usize = 16;

pub struct Embedder {
    models: PathBuf,
    cache: Arc<dyn VectorCache>,
    state: Mutex<State>,
}

enum State {
    Released,
    Loaded {
        encoder: Arc<Encoder>,
        used: Instant,
    },
    /// The files with these stamps did not load, and are not tried again.
    Damaged([Option<Stamp>; 2]),
}

impl Embedder {
    pub fn new(models: PathBuf, cache: Arc<dyn VectorCache>) -> Self {
        Self { models, cache, state: Mutex::new(State::Released) }
    }

    /// The model, loaded now if need be, or `None` if there is no usable one.
    pub fn encoder(&self) -> Option<Arc<Encoder>> {
        let mut state = self.state.lock();
        if let State::Loaded { encoder, used } = &mut *state {
            *used = Instant::now();
            return Some(encoder.clone());
        }
        let stamp = |part: model::Part| part.path(&self.models).metadata().ok().map(|metadata| Stamp::of(&metadata));
        let stamps = [model::WEIGHTS, model::TOKENIZER].map(stamp);
        if stamps.contains(&None) || matches!(*state, State::Damaged(tried) if tried == stamps) {
            return None;
        }
        let loaded = Encoder::load(&self.models).map(Arc::new);
        *state = match &loaded {
            Ok(encoder) => State::Loaded { encoder: encoder.clone(), used: Instant::now() },
            Err(error) => {
                tracing::warn!("the embedding model cannot be used, so keywords alone serve: {error}");
                State::Damaged(stamps)
            }
        };
        loaded.ok()
    }

    pub fn release_if_idle(&self, idle: Duration) -> Option<Duration> {
        let mut state = self.state.lock();
        let State::Loaded { encoder, used } = &*state else { return None };
        let unused_for = if Arc::strong_count(encoder) > 1 { Duration::ZERO } else { used.elapsed() };
        if unused_for < idle {
            return Some(idle - unused_for);
        }
        *state = State::Released;
        drop(state);
        return_freed_memory();
        None
    }

    /// Gives the shelf's memories the vectors that the cache has. Only the first call for a shelf asks it.
    pub fn restore(&self, shelf: &Shelf) {
        shelf.restored.get_or_init(|| {
            let missing = shelf.entries.iter().filter(|entry| entry.vector.get().is_none());
            let (keys, entries): (Vec<_>, Vec<_>) = missing.map(|entry| (key(&passage(&entry.memory)), entry)).unzip();
            let kept: HashMap<_, _> =
                if keys.is_empty() { Vec::new() } else { self.cache.load(&keys) }.into_iter().collect();
            for (key, entry) in keys.iter().zip(entries) {
                if let Some(vector) = kept.get(key).and_then(|bytes| Vector::from_bytes(bytes)) {
                    entry.vector.get_or_init(|| Some(vector));
                }
            }
        });
    }

    /// Computes the vectors that `entries` lack. Threads that come to the same entries share the work.
    pub fn embed<'a>(&self, encoder: &Encoder, entries: impl Iterator<Item = &'a Entry>, lane: Lane) {
        let mut fresh = Vec::new();
        for entry in entries {
            entry.vector.get_or_init(|| {
                let passage = passage(&entry.memory);
                let vector = encoder.encode(&passage, MEMORY_TOKENS, lane)?;
                fresh.push((key(&passage), vector.to_bytes()));
                Some(vector)
            });
            if fresh.len() == KEPT_AT_ONCE {
                self.cache.keep(&std::mem::take(&mut fresh));
            }
        }
        if !fresh.is_empty() {
            self.cache.keep(&fresh);
        }
    }
}

/// The text that stands for a memory's meaning.
fn passage(memory: &Memory) -> String {
    format!("{}: {}", memory.name.replace(['-', '_'], " "), memory.description)
}

fn key(passage: &str) -> String {
    text::digest(format!("{} {MEMORY_TOKENS} {passage}", model::NAME))
}

/// glibc keeps freed pages for reuse unless it is asked. Other allocators return them by themselves.
#[allow(unsafe_code)]
fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}
