//! Which parts of one memory bear on a query.

use std::ops::Range;

use memlamp_core::memory;

use crate::keywords::{rarity, strength};
use crate::score::{UNSEEN_WORDS, WORDS_WEIGHT};
use crate::terms::{self, Term};

/// The passages of `body` that have anything in common with `query`, the best first. `cosines` has the likeness in
/// meaning of as many passages as it is known for.
pub fn best_passages(body: &str, query: &str, cosines: &[f32]) -> Vec<Range<usize>> {
    let (passages, wanted) = (memory::passages(body), terms::of_query(query));
    // For each term, its passage at each time that it occurs.
    let mut occurrences = vec![Vec::new(); wanted.len()];
    for (position, passage) in passages.iter().enumerate() {
        terms::split(&body[passage.clone()], |word| {
            // Stemming takes the most time, and leaves the start of a word alone.
            if wanted.iter().any(|own| own.word.bytes().take(2).eq(word.bytes().take(2)))
                && let Some(Ok(at)) = Term::of(word).map(|term| wanted.binary_search_by_key(&term, |own| own.term))
            {
                occurrences[at].push(position);
            }
        });
    }
    let (mut words, mut possible) = (vec![0.0; passages.len()], UNSEEN_WORDS);
    for (term, positions) in wanted.iter().zip(&occurrences).filter(|(_, positions)| !positions.is_empty()) {
        let holders = || positions.chunk_by(|one, next| one == next);
        let weight = term.weight * rarity(holders().count(), passages.len());
        possible += weight;
        for same in holders() {
            words[same[0]] += weight * strength(same.len() as f32, 1.0);
        }
    }
    let score = |at: usize| WORDS_WEIGHT * words[at] / possible + cosines.get(at).unwrap_or(&0.0);
    let mut order: Vec<_> = (0..passages.len()).filter(|at| score(*at) > 0.0).collect();
    order.sort_by(|a, b| score(*b).total_cmp(&score(*a)));
    order.into_iter().map(|at| passages[at].clone()).collect()
}
