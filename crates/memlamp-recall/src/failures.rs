//! Finds the memory that speaks of an error.
//!
//! A command's output shares many words with any memory about the same code. What marks the right memory is that it has
//! the telling words of one line close together, and often quotes them.

use std::sync::Arc;

use memlamp_core::memory::Memory;
use memlamp_core::words;

use crate::folder_index::FolderIndex;
use crate::keywords::Collection;
use crate::terms::Term;

/// Three rare words, or two codes, or one rare word inside a quotation of four.
const THRESHOLD: f32 = 2.2;
/// Added for a word such as `ECONNREFUSED` or `TS2322`.
const CODE_BONUS: f32 = 0.5;
/// Added for each word of a quotation after its first.
const QUOTED_BONUS: f32 = 0.5;
/// Words of a memory are close together if they are within this many.
const WINDOW: usize = 12;
const WORDS_PER_LINE: usize = 32;
/// So many memories are read for their closeness, each against one line.
const FINALISTS: usize = 3;
/// A word that more memories hold than this picks out none of them.
const MOST_HOLDERS: usize = 100;

/// Words of every error. They can be part of a quotation, and are no evidence by themselves.
#[rustfmt::skip]
const COMMONPLACE: &[&str] = &[
    "bash", "build", "call", "cannot", "code", "command", "directory", "err", "error", "errors", "exception", "exit",
    "expected", "fail", "failed", "failure", "fatal", "file", "files", "find", "found", "last", "line", "module", "most",
    "named", "passed", "recent", "run", "test", "tests", "traceback", "warning",
];

struct Word<'a> {
    text: &'a str,
    is_stop_word: bool,
    /// Zero if it is no evidence.
    weight: f32,
}

pub fn explain(folder_indexes: &[Arc<FolderIndex>], output: &str) -> Option<Arc<Memory>> {
    let collection = Collection::new(folder_indexes);
    if collection.size == 0 {
        return None;
    }
    let mut lines = Vec::new();
    let mut candidates: Vec<(f32, usize, usize)> = Vec::new();
    let mut sums = vec![0f32; collection.size];
    // The frames of a stack trace say where, and not what.
    for text in
        output.lines().filter(|line| !["at ", "File \""].iter().any(|frame| line.trim_start().starts_with(frame)))
    {
        let mut touched = Vec::new();
        let line = weigh(&collection, text, |number, weight| {
            touched.extend((sums[number] == 0.0).then_some(number));
            sums[number] += weight;
        });
        candidates.extend(touched.into_iter().map(|number| (std::mem::take(&mut sums[number]), number, lines.len())));
        lines.push(line);
    }
    if candidates.len() > FINALISTS {
        candidates.select_nth_unstable_by(FINALISTS, |a, b| b.0.total_cmp(&a.0));
    }
    let read = |&(_, number, line): &(f32, usize, usize)| {
        let memory = &collection.entries().nth(number)?.1.memory;
        Some((evidence(&lines[line], memory), memory))
    };
    let best = candidates.iter().take(FINALISTS).filter_map(read).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(evidence, _)| *evidence >= THRESHOLD).map(|(_, memory)| memory.clone())
}

/// The words of a line, without its paths and addresses. `credit` hears of each memory that holds a telling one.
fn weigh<'a>(collection: &Collection, line: &'a str, mut credit: impl FnMut(usize, f32)) -> Vec<Word<'a>> {
    let mut weighed: Vec<Word> = Vec::new();
    let is_place = |chunk: &&str| chunk.contains(['/', '\\']) || chunk.parse::<std::net::Ipv4Addr>().is_ok();
    for chunk in line.split([' ', '\t', ':', '"', '\'']).filter(|chunk| !is_place(chunk)) {
        for text in words::verbatim(chunk).take(WORDS_PER_LINE - weighed.len()) {
            let lowercase = text.to_lowercase();
            let is_telling = text.len() > 1
                && COMMONPLACE.binary_search(&lowercase.as_str()).is_err()
                && !weighed.iter().any(|earlier| earlier.text.eq_ignore_ascii_case(text));
            let mut weight = 0.0;
            if let Some(term) = is_telling.then(|| Term::of(&lowercase)).flatten()
                && let holders @ 1..=MOST_HOLDERS = collection.holder_count(term)
            {
                let is_code = text.len() > 3 && text.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
                weight = collection.rarity(holders) + if is_code || chunk.contains('_') { CODE_BONUS } else { 0.0 };
                collection.for_each_holder(term, |number, _| credit(number, weight));
            }
            weighed.push(Word { text, is_stop_word: words::is_stop_word(&lowercase), weight });
        }
    }
    weighed
}

/// The most that one stretch of `memory` shares with `line`.
fn evidence(line: &[Word], memory: &Memory) -> f32 {
    // For each word of the line: where the memory last had it, and the length of the quotation that ended there.
    let mut seen: Vec<Option<(usize, usize)>> = vec![None; line.len()];
    let mut best = 0f32;
    for (at, text) in words::verbatim(&memory.description).chain(words::verbatim(&memory.body)).enumerate() {
        for (index, word) in line.iter().enumerate().rev().filter(|(_, word)| word.text.eq_ignore_ascii_case(text)) {
            let before = index.checked_sub(1).and_then(|before| seen[before]).filter(|(then, _)| then + 1 == at);
            let quoted = before.map_or(0, |(_, quoted)| quoted);
            // A quotation neither starts nor ends with a stop word.
            let quoted = if word.is_stop_word && quoted == 0 { 0 } else { quoted + 1 };
            seen[index] = Some((at, quoted));
            if !word.is_stop_word && line[index + 1 - quoted..=index].iter().any(|word| word.weight > 0.0) {
                let near = line.iter().zip(&seen).filter(|(_, seen)| seen.is_some_and(|(then, _)| at - then < WINDOW));
                best = best.max(near.map(|(word, _)| word.weight).sum::<f32>() + QUOTED_BONUS * (quoted - 1) as f32);
            }
        }
    }
    best
}
