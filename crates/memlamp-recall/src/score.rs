//! Scores memories against a text, by words and by meaning. `docs/recall.md` explains each part.

use std::cmp::Ordering;
use std::sync::Arc;

use memlamp_core::memory::Memory;

use crate::embedding::{Embedding, Vector};
use crate::encoder::{self, Encoded};
use crate::folder_index::FolderIndex;
use crate::keywords::{Collection, SMALLEST_COLLECTION, WordMatches};

const WORDS_WEIGHT: f32 = 0.6;
/// Where the model has nothing to say, this lets words reach the same thresholds by themselves.
const WORDS_ALONE_WEIGHT: f32 = 2.6;
/// Words that a query is taken to have and no memory to hold, so that one word of a short prompt cannot carry a match.
const UNSEEN_WORDS: f32 = 3.0;
const TOKENS_WEIGHT: f32 = 2.0;
/// The average memory is taken from at most this many.
const AVERAGED: usize = 256;

pub struct Weights {
    /// Tokens that are up to this alike are taken to be so by chance.
    pub token_chance: f32,
    /// Against a memory that resembles all the others, since it will resemble most queries too.
    pub commonness: f32,
    /// For a memory that holds every word of the query, perhaps further down than the model reads.
    pub every_word: f32,
    /// Tokens are compared for this many of the memories that lead without them.
    pub finalists: usize,
}

pub struct Scored<'a> {
    pub folder_index: &'a FolderIndex,
    pub memory: &'a Arc<Memory>,
    embedding: Option<Arc<Embedding>>,
    /// How much it resembles the average memory.
    commonness: f32,
    pub shares_a_word: bool,
    /// The part of the score that is for meaning.
    pub likeness: f32,
    pub score: f32,
}

pub fn best_first(a: &Scored, b: &Scored) -> Ordering {
    b.score.total_cmp(&a.score)
}

/// Every memory, with all of its score that does not depend on the query.
pub fn candidates<'a>(collection: &Collection<'a>) -> Vec<Scored<'a>> {
    let mut scored = Vec::with_capacity(collection.size);
    scored.extend(collection.entries().map(|(folder_index, entry)| {
        let (memory, embedding) = (&entry.memory, entry.embedding.lock().clone());
        Scored { folder_index, memory, embedding, commonness: 0.0, shares_a_word: false, likeness: 0.0, score: 0.0 }
    }));
    let average = average(&scored);
    for found in &mut scored {
        found.commonness = found.embedding.as_ref().map_or(0.0, |embedding| average.dot(&embedding.whole));
    }
    scored
}

/// The candidates with their scores. The finalists come first, in no order.
pub fn all<'a>(
    collection: &Collection<'a>,
    mut scored: Vec<Scored<'a>>,
    query: &[String],
    matches: &WordMatches,
    meaning: Option<&Encoded>,
    weights: &Weights,
) -> Vec<Scored<'a>> {
    // The model is trusted for the share of the query that it can read, and words make up for the rest.
    let readable = query.iter().filter(|word| word.chars().all(encoder::can_read)).count();
    let trust = readable as f32 / query.len().max(1) as f32;
    for ((found, bm25), held) in scored.iter_mut().zip(&matches.scores).zip(&matches.held) {
        let words = bm25 / (matches.possible + UNSEEN_WORDS);
        found.shares_a_word = *held > 0;
        found.score = WORDS_ALONE_WEIGHT * words;
        if let (Some(meaning), Some(embedding)) = (meaning, &found.embedding) {
            let cosine = meaning.whole.dot(&embedding.whole);
            let with_model = cosine + WORDS_WEIGHT * words - weights.commonness * found.commonness;
            found.likeness = trust * cosine;
            found.score = trust * with_model + (1.0 - trust) * found.score;
        }
        if *held >= matches.words.max(1) {
            found.score += weights.every_word;
        }
    }
    if scored.len() > weights.finalists {
        scored.select_nth_unstable_by(weights.finalists, best_first);
    }
    if let Some(meaning) = meaning {
        let finalists = &mut scored[..weights.finalists.min(collection.size)];
        compare_tokens(collection, meaning, trust, weights.token_chance, finalists);
    }
    scored
}

/// Among a handful of memories it shrinks towards nothing, or each would be marked down for resembling itself.
fn average(scored: &[Scored]) -> Vector {
    let embeddings = scored.iter().filter_map(|found| found.embedding.as_deref());
    let sample: Vec<_> = embeddings.step_by(scored.len() / AVERAGED + 1).map(|embedding| &embedding.whole).collect();
    Vector::sum(sample.iter().copied(), sample.len().max(SMALLEST_COLLECTION) as f32)
}

/// Credits each memory for its closest token to each of the query's, which finds a word's synonyms and tells its
/// senses apart. Rare words count most.
fn compare_tokens(collection: &Collection, meaning: &Encoded, trust: f32, chance: f32, finalists: &mut [Scored]) {
    let weights: Vec<_> = meaning.tokens.iter().map(|token| token.share * collection.rarity_of(&token.word)).collect();
    // The root keeps a long prompt from burying the one sentence that matters.
    let scale = trust * TOKENS_WEIGHT / (weights.iter().sum::<f32>() + 1.0).sqrt();
    for found in finalists {
        let Some(embedding) = &found.embedding else { continue };
        let above_chance = meaning.tokens.iter().map(|token| (embedding.closest(&token.signs) - chance).max(0.0));
        let credit = scale * above_chance.zip(&weights).map(|(likeness, weight)| likeness * weight).sum::<f32>();
        found.likeness += credit;
        found.score += credit;
    }
}
