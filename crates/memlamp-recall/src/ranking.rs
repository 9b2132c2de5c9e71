//! Chooses the memories for a prompt, which must often be none, and for a search, which wants the best there are.

use std::ops::Range;
use std::sync::Arc;

use memlamp_core::memory::Memory;
use memlamp_core::words;

use crate::embedder::Embedder;
use crate::encoder::Encoded;
use crate::folder_index::FolderIndex;
use crate::keywords::{Collection, SMALLEST_COLLECTION, WordMatches};
use crate::passages::best_passages;
use crate::score::{self, Candidates, Scored, WORDS_WEIGHT, Weights};

const PROMPT: Weights =
    Weights { words: WORDS_WEIGHT, tokens: 1.5, commonness: 0.5, length: 0.07, every_word: 0.0, finalists: 12 };
const MOST_FOR_A_PROMPT: usize = 3;
const PROMPT_THRESHOLD: f32 = 0.63;
/// The best chance match improves with the number of memories, so the threshold rises by this for each doubling.
const THRESHOLD_PER_DOUBLING: f32 = 0.02;
/// A second or third memory needs this share of the first one's score.
const RUNNER_UP_SHARE: f32 = 0.7;

const SEARCH: Weights =
    Weights { words: 1.0, tokens: 2.0, commonness: 2.0, length: 0.0, every_word: 0.5, finalists: 64 };
/// Gibberish stays below this likeness. A search returns less alike memories only if they share a word with it.
const SEARCH_LIKENESS: f32 = 0.42;

/// A memory, and what it was found for.
#[derive(Clone)]
pub struct Recalled {
    pub memory: Arc<Memory>,
    query: String,
    /// How close in meaning each passage is, as far as that is known.
    cosines: Vec<f32>,
}

impl Recalled {
    pub fn new(memory: Arc<Memory>, query: &str) -> Self {
        Self { memory, query: query.to_owned(), cosines: Vec::new() }
    }

    /// The passages that bear on what it was found for, the best first.
    pub fn best_passages(&self) -> Vec<Range<usize>> {
        if self.query.is_empty() { Vec::new() } else { best_passages(&self.memory.body, &self.query, &self.cosines) }
    }
}

pub fn for_prompt(
    folder_indexes: &[Arc<FolderIndex>],
    prompt: &str,
    has_index: bool,
    embedder: &Embedder,
    meaning: impl FnOnce() -> Option<Encoded>,
) -> Vec<Recalled> {
    let (collection, heads) = (Collection::new(folder_indexes), embedder.heads(folder_indexes));
    // The model may be at work already, so what does not need it comes first.
    let candidates = Candidates::new(&collection, &heads, prompt);
    let mut scored = candidates.score(meaning().as_ref(), embedder, &PROMPT);
    scored.truncate(PROMPT.finalists);
    scored.retain(|found| !(has_index && found.folder_index.is_loaded_whole(&found.entry.memory)));
    scored.sort_by(score::best_first);
    let doublings = (collection.size as f32 / SMALLEST_COLLECTION as f32).log2();
    let runner_up = scored.first().map_or(0.0, |best| best.score * RUNNER_UP_SHARE);
    let threshold = runner_up.max(PROMPT_THRESHOLD + THRESHOLD_PER_DOUBLING * doublings);
    let passing = scored.into_iter().take_while(|found| found.score >= threshold);
    let recalled =
        |found: Scored| Recalled { cosines: found.passages, ..Recalled::new(found.entry.memory.clone(), prompt) };
    passing.take(MOST_FOR_A_PROMPT).map(recalled).collect()
}

pub fn search(
    folder_indexes: &[Arc<FolderIndex>],
    text: &str,
    meaning: Option<&Encoded>,
    embedder: &Embedder,
    limit: usize,
) -> Vec<Arc<Memory>> {
    let (collection, heads) = (Collection::new(folder_indexes), embedder.heads(folder_indexes));
    let query = words::of_query(text);
    let mut candidates = Candidates::new(&collection, &heads, text);
    let matches = &mut candidates.matches;
    if matches.held.iter().all(|held| *held == 0) || query.iter().all(|word| words::is_lone_character(word)) {
        match_as_fragment(&collection, text, matches);
    }
    let mut scored = candidates.score(meaning, embedder, &SEARCH);
    let is_alike = |found: &Scored| found.passages.iter().chain([&found.likeness]).any(|own| *own >= SEARCH_LIKENESS);
    scored.retain(|found| found.shares_a_word || is_alike(found));
    scored.sort_by(score::best_first);
    scored.iter().take(limit).map(|found| found.entry.memory.clone()).collect()
}

/// Finds what the index of words cannot, such as the start of a word or one Chinese character.
fn match_as_fragment(collection: &Collection, text: &str, matches: &mut WordMatches) {
    let fragment = text.trim().to_lowercase();
    for ((_, entry), held) in collection.entries().zip(&mut matches.held).filter(|_| !fragment.is_empty()) {
        let texts = [&entry.memory.name, &entry.memory.description, &entry.memory.body];
        if texts.iter().any(|text| text.to_lowercase().contains(&fragment)) {
            *held = matches.words.max(1);
        }
    }
}
