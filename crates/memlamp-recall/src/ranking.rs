//! Scores memories against a text, by words and by meaning.

use std::sync::Arc;

use memlamp_core::words;

use crate::shelf::{Entry, Shelf};
use crate::vector::Vector;
use crate::word_index::Term;

const SATURATION: f32 = 1.2;
const WORDS_WEIGHT: f32 = 0.8;
/// Counted as missing from every memory, so that one word of a short text cannot carry a match.
const UNSEEN_TERMS: f32 = 3.0;

pub struct Match<'a> {
    pub shelf: &'a Shelf,
    pub entry: &'a Entry,
    pub words: f32,
    pub score: f32,
}

/// Every memory, best first. A word in a body counts `body_weight` of one in a name or a description.
pub fn rank<'a>(shelves: &'a [Arc<Shelf>], text: &str, meaning: Option<&Vector>, body_weight: f32) -> Vec<Match<'a>> {
    let mut terms = Vec::new();
    words::split(text, |word| terms.extend(Term::of(word)));
    terms.sort_unstable();
    terms.dedup();
    let unscored =
        |shelf: &'a Arc<Shelf>| shelf.entries.iter().map(|entry| Match { shelf, entry, words: 0.0, score: 0.0 });
    let mut matches: Vec<_> = shelves.iter().flat_map(unscored).collect();
    let all = matches.len() as f32;
    let rarity = |holders: usize| ((all + 1.0) / (holders as f32 + 0.5)).ln();
    let mut possible = UNSEEN_TERMS * rarity(0);
    for term in terms {
        let weight = rarity(shelves.iter().map(|shelf| shelf.words().postings(term).len()).sum());
        possible += weight;
        let mut first = 0;
        for shelf in shelves {
            for posting in shelf.words().postings(term) {
                let count = f32::from(posting.in_head) + body_weight * f32::from(posting.in_body);
                matches[first + posting.memory as usize].words +=
                    weight * count * (SATURATION + 1.0) / (count + SATURATION);
            }
            first += shelf.entries.len();
        }
    }
    for found in &mut matches {
        found.words /= possible;
        let cosine = meaning.zip(found.entry.vector.get().and_then(Option::as_ref)).map(|(a, b)| a.cosine(b));
        found.score = cosine.unwrap_or(found.words) + WORDS_WEIGHT * found.words;
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
}
