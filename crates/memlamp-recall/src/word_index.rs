//! Which of a folder's memories hold a word.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use memlamp_core::memory::Memory;
use memlamp_core::words;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

/// BM25's `k1`: how soon repeating a word stops adding to it.
const SATURATION: f32 = 1.2;
/// A longer body holds more words by chance, so each counts for less.
const USUAL_BODY_WORDS: f32 = 60.0;

/// The hash of a word's stem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    /// `word` is in lowercase. A stop word has no term.
    pub fn of(word: &str) -> Option<Self> {
        if words::is_stop_word(word) {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        Stemmer::create(Algorithm::English).stem(word).hash(&mut hasher);
        Some(Self(hasher.finish() as u32))
    }
}

#[derive(Clone, Copy)]
pub struct Posting {
    term: Term,
    /// The memory's position in its folder. Any past the 65,536th are found by meaning alone.
    pub memory: u16,
    thousandths: u16,
}

impl Posting {
    /// 1 for a word that a short memory holds once.
    pub fn strength(self) -> f32 {
        f32::from(self.thousandths) / 1000.0
    }
}

pub struct WordIndex {
    /// By term.
    postings: Vec<Posting>,
    memories: Vec<Weak<Memory>>,
}

impl WordIndex {
    /// Reads only the memories that `earlier` does not hold.
    pub fn new(memories: &[Arc<Memory>], earlier: Option<&Self>) -> Self {
        let mut unread: FxHashMap<_, _> = memories.iter().map(Arc::as_ptr).zip(0..=u16::MAX).collect();
        let mut postings = Vec::new();
        if let Some(earlier) = earlier {
            let moved: Vec<_> = earlier.memories.iter().map(|memory| unread.remove(&memory.as_ptr())).collect();
            let carry = |old: &Posting| Some(Posting { memory: moved[old.memory as usize]?, ..*old });
            postings.reserve(earlier.postings.len());
            postings.extend(earlier.postings.iter().filter_map(carry));
        }
        let mut known = FxHashMap::default();
        for position in unread.into_values() {
            read(&memories[position as usize], position, &mut known, &mut postings);
        }
        // The stable sort merges what is sorted already in one pass.
        postings.sort_by_key(|posting| posting.term);
        postings.shrink_to_fit();
        Self { postings, memories: memories.iter().map(Arc::downgrade).collect() }
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        let from = &self.postings[self.postings.partition_point(|posting| posting.term < term)..];
        &from[..from.partition_point(|posting| posting.term == term)]
    }
}

/// `known` saves stemming a word twice.
fn read(memory: &Memory, position: u16, known: &mut FxHashMap<String, Option<Term>>, postings: &mut Vec<Posting>) {
    let mut terms = Vec::new();
    let head = [&memory.name, &memory.description].into_iter().chain(&memory.tags);
    for (text, is_body) in head.map(|text| (text, false)).chain([(&memory.body, true)]) {
        words::split(text, |word| {
            let term = known.get(word).copied();
            let term = term.unwrap_or_else(|| *known.entry(word.to_owned()).or_insert(Term::of(word)));
            terms.extend(term.map(|term| (term, is_body)));
        });
    }
    terms.sort_unstable();
    let in_body = |terms: &[(Term, bool)]| terms.iter().filter(|(_, is_body)| *is_body).count() as f32;
    let dilution = (in_body(&terms) / USUAL_BODY_WORDS).max(1.0);
    postings.extend(terms.chunk_by(|a, b| a.0 == b.0).map(|same| {
        // A name mostly repeats its description, so the two count once.
        let (term, is_only_in_body) = same[0];
        let count = f32::from(!is_only_in_body) + in_body(same) / dilution;
        let strength = count * (SATURATION + 1.0) / (count + SATURATION);
        Posting { term, memory: position, thousandths: (strength * 1000.0).ceil() as u16 }
    }));
}
