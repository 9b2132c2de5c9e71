//! Scores memories against a text, by words and by meaning. `ranking` has the weights and thresholds.

use std::cmp::Ordering;

use memlamp_core::words;

use crate::embedder::Embedder;
use crate::embedding::Vector;
use crate::encoder::{self, Encoded};
use crate::folder_index::{Entry, FolderIndex};
use crate::heads::{Head, Heads};
use crate::keywords::{Collection, WordMatches};

pub const WORDS_WEIGHT: f32 = 1.5;
/// Words that a query is taken to have and no memory to hold, so that one word of a short prompt cannot carry a match.
pub const UNSEEN_WORDS: f32 = 3.0;
/// Where the model has nothing to say, words count this many times, and so reach the same thresholds by themselves.
const WORDS_ALONE: f32 = 2.0;
/// The same for pairs of characters. Most of a query's pairs are in no memory, so their number counts by its root.
const PAIRS_WEIGHT: f32 = 0.67;
/// Tokens that are up to this alike are taken to be so by chance.
const TOKEN_CHANCE: f32 = 0.25;

pub struct Weights {
    pub words: f32,
    pub tokens: f32,
    /// Against a text that resembles all the others, since it will resemble most queries too.
    pub commonness: f32,
    /// Against long memories, which match more by chance, for each doubling of the collection's passages per memory.
    pub length: f32,
    /// For a memory that holds every word of the query.
    pub every_word: f32,
    /// Tokens and passages are compared for this many of the memories that lead without them.
    pub finalists: usize,
}

pub struct Scored<'a> {
    pub folder_index: &'a FolderIndex,
    pub entry: &'a Entry,
    head: Option<&'a Head>,
    pub shares_a_word: bool,
    /// How close its head is in meaning.
    pub likeness: f32,
    /// The same for each of its passages, if it is a finalist.
    pub passages: Vec<f32>,
    pub score: f32,
}

pub fn best_first(a: &Scored, b: &Scored) -> Ordering {
    b.score.total_cmp(&a.score)
}

/// Every memory, with all of its score that does not depend on the query's meaning.
pub struct Candidates<'a> {
    collection: &'a Collection<'a>,
    pub scored: Vec<Scored<'a>>,
    pub matches: WordMatches,
    average: &'a Vector,
    /// The shares of the query's words that the model can read, and that are pairs of characters.
    readable: f32,
    unspaced: f32,
}

impl<'a> Candidates<'a> {
    pub fn new(collection: &'a Collection<'a>, heads: &'a Heads, query: &str) -> Self {
        let mut scored = Vec::with_capacity(collection.size);
        scored.extend(collection.entries().zip(&heads.by_number).map(|((folder_index, entry), head)| Scored {
            folder_index,
            entry,
            head: head.as_ref(),
            shares_a_word: false,
            likeness: 0.0,
            passages: Vec::new(),
            score: 0.0,
        }));
        let words = words::of_query(query);
        let share = |is: fn(char) -> bool| {
            words.iter().filter(|word| word.chars().all(is)).count() as f32 / words.len().max(1) as f32
        };
        let (readable, unspaced) = (share(encoder::can_read), share(words::is_unspaced));
        Self { collection, scored, matches: collection.matches(query), average: &heads.average, readable, unspaced }
    }

    /// The memories with their scores. The finalists come first, in no order.
    pub fn score(mut self, meaning: Option<&Encoded>, embedder: &Embedder, weights: &Weights) -> Vec<Scored<'a>> {
        let (matches, length) = (&self.matches, weights.length * self.collection.passages_per_memory().log2());
        let per_pair = self.unspaced * PAIRS_WEIGHT / (matches.possible + 1.0).sqrt();
        for ((found, bm25), held) in self.scored.iter_mut().zip(&matches.scores).zip(&matches.held) {
            // The model is trusted for the share of the query that it can read, and words make up for the rest.
            let mut trust = 0.0;
            if let (Some(meaning), Some(head)) = (meaning, found.head) {
                (trust, found.likeness) = (self.readable, self.readable * meaning.whole.dot(&head.vector));
                found.score = found.likeness - trust * weights.commonness * head.commonness;
            }
            let words = weights.words * bm25 / (matches.possible + UNSEEN_WORDS) - length;
            found.score += words * (trust + WORDS_ALONE * (1.0 - trust - self.unspaced)) + per_pair * bm25;
            found.shares_a_word = *held > 0;
            if *held >= matches.words.max(1) {
                found.score += weights.every_word;
            }
        }
        if self.scored.len() > weights.finalists {
            self.scored.select_nth_unstable_by(weights.finalists, best_first);
        }
        if let Some(meaning) = meaning.filter(|_| self.readable > 0.0) {
            self.look_closer(meaning, embedder, weights);
        }
        self.scored
    }

    /// Credits each finalist's head for its closest token to each of the query's, which finds a word's synonyms and
    /// tells its senses apart. Where a passage is closer than the head even so, that counts instead.
    fn look_closer(&mut self, meaning: &Encoded, embedder: &Embedder, weights: &Weights) {
        let (collection, trust, count) = (self.collection, self.readable, weights.finalists.min(self.scored.len()));
        let rarities: Vec<_> =
            meaning.tokens.iter().map(|token| token.share * collection.rarity_of(&token.word)).collect();
        // The root keeps a long prompt from burying the one sentence that matters.
        let scale = trust * weights.tokens / (rarities.iter().sum::<f32>() + 1.0).sqrt();
        let finalists = &mut self.scored[..count];
        let passages = embedder.passages_of(&finalists.iter().map(|found| found.entry).collect::<Vec<_>>());
        for (found, passages) in finalists.iter_mut().zip(passages) {
            let (Some(own), Some(embedding)) = (found.head, found.entry.embedding.lock().clone()) else { continue };
            let above_chance =
                meaning.tokens.iter().map(|token| (embedding.closest(&token.signs) - TOKEN_CHANCE).max(0.0));
            let credit = scale * above_chance.zip(&rarities).map(|(likeness, rarity)| likeness * rarity).sum::<f32>();
            let head = found.likeness - trust * weights.commonness * own.commonness;
            let mut best = head + credit;
            for passage in &passages {
                let likeness = trust * meaning.whole.dot(passage);
                best = best.max(likeness - trust * weights.commonness * self.average.dot(passage));
                found.passages.push(likeness);
            }
            found.likeness += credit;
            found.score += best - head;
        }
    }
}
