//! Which memories hold a word, and how often.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use memlamp_core::memory::Memory;
use memlamp_core::words;
use rust_stemmers::{Algorithm, Stemmer};

/// The hash of a word's stem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(u64);

impl Term {
    /// `None` for a stop word.
    pub fn of(word: &str) -> Option<Self> {
        if words::is_stop_word(word) {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        Stemmer::create(Algorithm::English).stem(word).hash(&mut hasher);
        Some(Self(hasher.finish()))
    }
}

pub struct Posting {
    term: Term,
    pub memory: u32,
    pub in_head: u16,
    pub in_body: u16,
}

pub struct WordIndex {
    postings: Vec<Posting>,
}

impl WordIndex {
    pub fn new(memories: &[Arc<Memory>]) -> Self {
        let mut known: HashMap<String, Option<Term>> = HashMap::new();
        let mut postings = Vec::new();
        for (position, memory) in memories.iter().enumerate() {
            let mut terms = Vec::new();
            for (text, is_head) in [(&memory.name, true), (&memory.description, true), (&memory.body, false)] {
                words::split(text, |word| {
                    let term = known.get(word).copied();
                    let term = term.unwrap_or_else(|| *known.entry(word.to_owned()).or_insert(Term::of(word)));
                    terms.extend(term.map(|term| (term, is_head)));
                });
            }
            terms.sort_unstable();
            postings.extend(terms.chunk_by(|a, b| a.0 == b.0).map(|same| {
                let count = |head| same.iter().filter(|(_, is_head)| *is_head == head).count().min(255) as u16;
                Posting { term: same[0].0, memory: position as u32, in_head: count(true), in_body: count(false) }
            }));
        }
        postings.sort_unstable_by_key(|posting| posting.term);
        Self { postings }
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        let from = &self.postings[self.postings.partition_point(|posting| posting.term < term)..];
        &from[..from.partition_point(|posting| posting.term == term)]
    }
}
