//! The words of several folders as one collection, whose memories are numbered in order.

use std::sync::Arc;

use memlamp_core::words;

use crate::folder_index::{Entry, FolderIndex};
use crate::terms::{self, Term};

/// In a handful of memories every word would look common, so a collection counts as at least this large.
pub const SMALLEST_COLLECTION: usize = 30;

/// BM25's `k1`, which is how soon repeating a word stops adding to it, and its `b`, which is how much length counts.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// BM25's weight for a word that a text holds `count` times. `length` is 1 for a text of the usual length.
pub fn strength(count: f32, length: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length))
}

/// Inverse document frequency among `texts`, from 1 for a word that none holds down to 0.
pub fn rarity(holders: usize, texts: usize) -> f32 {
    let inverse = |holders: usize| ((texts + 1) as f32 / (holders as f32 + 0.5)).ln();
    inverse(holders) / inverse(0)
}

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
    /// The score of a usual memory that holds each of the words once.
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
        let total_length: u64 = self.folder_indexes.iter().map(|index| index.words().total_length).sum();
        let (mut first, usual_length) = (0, total_length as f32 / self.size as f32);
        for folder_index in self.folder_indexes {
            let words = folder_index.words();
            for posting in words.postings(term) {
                let length = words.lengths[posting.memory as usize] as f32 / usual_length;
                each(first + posting.memory as usize, strength(posting.count.into(), length));
            }
            first += folder_index.entries.len();
        }
    }

    pub fn rarity(&self, holders: usize) -> f32 {
        rarity(holders, self.size.max(SMALLEST_COLLECTION))
    }

    /// At least 1.
    pub fn passages_per_memory(&self) -> f32 {
        let passages: usize = self.folder_indexes.iter().map(|index| index.words().passages).sum();
        passages.max(1) as f32 / self.size.max(1) as f32
    }

    /// The rarity of a word as it was typed. An identifier is as rare as its rarest part.
    pub fn rarity_of(&self, word: &str) -> f32 {
        let mut rarest = 0f32;
        words::split(word, |part| {
            rarest = Term::of(part).map_or(rarest, |term| rarest.max(self.rarity(self.holder_count(term))));
        });
        rarest
    }

    pub fn matches(&self, query: &str) -> WordMatches {
        let terms = terms::of_query(query);
        let mut found =
            WordMatches { scores: vec![0.0; self.size], held: vec![0; self.size], words: terms.len(), possible: 0.0 };
        for terms::QueryTerm { term, word, weight } in terms {
            let (holders, is_pair) = (self.holder_count(term), word.starts_with(words::is_unspaced));
            let rarity = weight * self.rarity(holders);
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
