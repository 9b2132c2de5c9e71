//! Which of a folder's memories hold a word.

use std::sync::{Arc, Weak};

use memlamp_core::memory::{Memory, PASSAGE_BYTES};
use rustc_hash::FxHashMap;

use crate::terms::{self, Term};

/// A word of the name, description or tags counts as this many of the body.
const HEAD_WEIGHT: u32 = 2;

#[derive(Clone, Copy)]
pub struct Posting {
    term: Term,
    /// The memory's position in its folder. Any past the 65,536th are found by meaning alone.
    pub memory: u16,
    pub count: u16,
}

pub struct WordIndex {
    /// By term.
    postings: Vec<Posting>,
    memories: Vec<Weak<Memory>>,
    /// Each memory's number of words.
    pub lengths: Vec<u32>,
    pub total_length: u64,
    /// About how many passages the memories have between them.
    pub passages: usize,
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
        let mut lengths = vec![0; memories.len()];
        for posting in &postings {
            lengths[posting.memory as usize] += u32::from(posting.count);
        }
        Self {
            postings,
            memories: memories.iter().map(Arc::downgrade).collect(),
            total_length: lengths.iter().copied().map(u64::from).sum(),
            lengths,
            passages: memories.iter().map(|memory| memory.body.len().div_ceil(PASSAGE_BYTES).max(1)).sum(),
        }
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
        terms::split(text, |word| {
            let term = known.get(word).copied();
            let term = term.unwrap_or_else(|| *known.entry(word.to_owned()).or_insert(Term::of(word)));
            terms.extend(term.map(|term| (term, is_body)));
        });
    }
    terms.sort_unstable();
    postings.extend(terms.chunk_by(|a, b| a.0 == b.0).map(|same| {
        // A name mostly repeats its description, so the two count once.
        let (term, is_only_in_body) = same[0];
        let in_body = same.iter().filter(|(_, is_body)| *is_body).count() as u32;
        let count = in_body + if is_only_in_body { 0 } else { HEAD_WEIGHT };
        Posting { term, memory: position, count: count.try_into().unwrap_or(u16::MAX) }
    }));
}
