//! The words of several folders as one collection, whose memories are numbered in order.

use std::sync::Arc;

use memlamp_core::words;

use crate::folder_index::{Entry, FolderIndex};
use crate::word_index::Term;

/// In a handful of memories every word would look common, so a collection counts as at least this large.
pub const SMALLEST_COLLECTION: usize = 30;

pub struct Collection<'a> {
    folder_indexes: &'a [Arc<FolderIndex>],
    pub size: usize,
}

/// How well each memory's words match a query's.
pub struct WordMatches {
    /// BM25, by the memory's number.
    pub scores: Vec<f32>,
    /// How many of the query's words each memory holds.
    pub held: Vec<usize>,
    pub words: usize,
    /// The score of a short memory that holds each of the words once.
    pub possible: f32,
}

impl<'a> Collection<'a> {
    pub fn new(folder_indexes: &'a [Arc<FolderIndex>]) -> Self {
        Self { folder_indexes, size: folder_indexes.iter().map(|folder_index| folder_index.entries.len()).sum() }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a FolderIndex, &'a Entry)> + use<'a> {
        self.folder_indexes
            .iter()
            .flat_map(|folder_index| folder_index.entries.iter().map(|entry| (&**folder_index, &**entry)))
    }

    pub fn holder_count(&self, term: Term) -> usize {
        self.folder_indexes.iter().map(|folder_index| folder_index.words().postings(term).len()).sum()
    }

    /// Calls `each` with the number of every memory that holds `term`, and the term's strength there.
    pub fn for_each_holder(&self, term: Term, mut each: impl FnMut(usize, f32)) {
        let mut first = 0;
        for folder_index in self.folder_indexes {
            for posting in folder_index.words().postings(term) {
                each(first + posting.memory as usize, posting.strength());
            }
            first += folder_index.entries.len();
        }
    }

    /// Inverse document frequency, from 1 for a word that no memory holds down to 0.
    pub fn rarity(&self, holders: usize) -> f32 {
        let inverse = |holders: usize| ((self.size.max(SMALLEST_COLLECTION) + 1) as f32 / (holders as f32 + 0.5)).ln();
        inverse(holders) / inverse(0)
    }

    /// The rarity of a word as it was typed. An identifier is as rare as its rarest part.
    pub fn rarity_of(&self, word: &str) -> f32 {
        let mut rarest = 0f32;
        words::split(word, |part| {
            rarest = Term::of(part).map_or(rarest, |term| rarest.max(self.rarity(self.holder_count(term))));
        });
        rarest
    }

    pub fn matches(&self, query: &[String]) -> WordMatches {
        let is_pair = |word: &String| word.starts_with(words::is_unspaced);
        let mut terms: Vec<_> = query.iter().filter_map(|word| Some((Term::of(word)?, is_pair(word)))).collect();
        terms.sort_unstable();
        terms.dedup();
        let mut found =
            WordMatches { scores: vec![0.0; self.size], held: vec![0; self.size], words: terms.len(), possible: 0.0 };
        for (term, is_pair) in terms {
            let holders = self.holder_count(term);
            let rarity = self.rarity(holders);
            // About half of all pairs of characters straddle two words, and no memory could be expected to hold them.
            found.possible += if is_pair && holders == 0 { rarity / 2.0 } else { rarity };
            self.for_each_holder(term, |number, strength| {
                found.scores[number] += rarity * strength;
                found.held[number] += 1;
            });
        }
        found
    }
}
