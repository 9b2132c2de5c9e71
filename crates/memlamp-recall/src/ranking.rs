//! Chooses the memories for a prompt, which must often be none, and for a search, which wants the best there are.

use std::sync::Arc;

use memlamp_core::memory::Memory;
use memlamp_core::words;

use crate::encoder::Encoded;
use crate::folder_index::FolderIndex;
use crate::keywords::{Collection, SMALLEST_COLLECTION, WordMatches};
use crate::score::{self, Weights};

const PROMPT: Weights = Weights { token_chance: 0.25, commonness: 1.0, every_word: 0.0, finalists: 32 };
const MOST_FOR_A_PROMPT: usize = 3;
const PROMPT_THRESHOLD: f32 = 0.48;
/// The best chance match improves with the number of memories, so the threshold rises by this for each doubling.
const THRESHOLD_PER_DOUBLING: f32 = 0.02;
/// A second or third memory needs this share of the first one's score.
const RUNNER_UP_SHARE: f32 = 0.7;

const SEARCH: Weights = Weights { token_chance: 0.2, commonness: 2.0, every_word: 0.5, finalists: 64 };
/// Gibberish stays below this likeness. A search returns less alike memories only if they share a word with it.
const SEARCH_LIKENESS: f32 = 0.42;

/// With more memories than this, going through them is worth a thread.
const MANY: usize = 500;

pub fn for_prompt(
    folder_indexes: &[Arc<FolderIndex>],
    prompt: &str,
    encode: impl FnOnce() -> Option<Encoded>,
) -> Vec<Arc<Memory>> {
    let collection = Collection::new(folder_indexes);
    let query = words::of_query(prompt);
    let without_meaning = || (collection.matches(&query), score::candidates(&collection));
    // The model leaves the other processors idle.
    let (meaning, (matches, candidates)) = std::thread::scope(|scope| {
        let beside = (collection.size > MANY).then(|| std::thread::Builder::new().spawn_scoped(scope, without_meaning));
        (encode(), beside.and_then(|thread| thread.ok()?.join().ok()).unwrap_or_else(without_meaning))
    });
    let mut scored = score::all(&collection, candidates, &query, &matches, meaning.as_ref(), &PROMPT);
    scored.truncate(PROMPT.finalists);
    scored.retain(|found| !found.folder_index.is_loaded_whole(found.memory));
    scored.sort_by(score::best_first);
    let doublings = (collection.size as f32 / SMALLEST_COLLECTION as f32).log2();
    let runner_up = scored.first().map_or(0.0, |best| best.score * RUNNER_UP_SHARE);
    let threshold = runner_up.max(PROMPT_THRESHOLD + THRESHOLD_PER_DOUBLING * doublings);
    let passing = scored.iter().take_while(|found| found.score >= threshold);
    passing.take(MOST_FOR_A_PROMPT).map(|found| found.memory.clone()).collect()
}

pub fn search(
    folder_indexes: &[Arc<FolderIndex>],
    text: &str,
    meaning: Option<&Encoded>,
    limit: usize,
) -> Vec<Arc<Memory>> {
    let collection = Collection::new(folder_indexes);
    let query = words::of_query(text);
    let mut matches = collection.matches(&query);
    if matches.held.iter().all(|held| *held == 0) || query.iter().all(|word| words::is_lone_character(word)) {
        match_as_fragment(&collection, text, &mut matches);
    }
    let mut scored = score::all(&collection, score::candidates(&collection), &query, &matches, meaning, &SEARCH);
    scored.retain(|found| found.shares_a_word || found.likeness >= SEARCH_LIKENESS);
    scored.sort_by(score::best_first);
    scored.iter().take(limit).map(|found| found.memory.clone()).collect()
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
