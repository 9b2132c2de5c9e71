//! Decides how much of a line that a later change added is its own, and how much is purged text.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memlamp_core::words;
use similar::DiffTag;

use super::line::{Line, share_most, word_set};
use super::{Cause, Related};
use crate::diff;

/// A line with purged text that the author of a change had before them.
struct Source<'a> {
    line: &'a Line,
    words: HashSet<String>,
    /// Those of its words that only a purged change can account for.
    purged_words: HashSet<String>,
    /// Whether the change took the line away, so that a new line may be its successor.
    is_replaced: bool,
}

impl Source<'_> {
    /// Whether a text with these words repeats the whole line, or is nothing but a part of it.
    fn is_copied_by(&self, words: &HashSet<String>) -> bool {
        let repeats_all = self.words.len() > 1 && self.words.is_subset(words);
        !self.purged_words.is_disjoint(words) && (repeats_all || words.is_subset(&self.words))
    }
}

pub(super) struct Editor<'a> {
    sources: Vec<Source<'a>>,
    history: &'a HashMap<String, Option<String>>,
    related: &'a Related,
    cause: Cause<'a>,
    /// The words of a model's quotation.
    own_words: HashSet<String>,
}

impl<'a> Editor<'a> {
    pub fn new(
        lines: &'a [Line],
        replaced: Vec<&'a Line>,
        history: &'a HashMap<String, Option<String>>,
        cause: Cause<'a>,
        related: &'a Related,
    ) -> Self {
        let own_words = if let Cause::Model { quote } = cause { word_set(quote) } else { HashSet::new() };
        let replaced: HashSet<*const Line> = replaced.into_iter().map(std::ptr::from_ref).collect();
        let source = |line: &'a Line, is_replaced| {
            let (words, clean) = (line.words(), word_set(line.clean_value()));
            let purged = words.iter().filter(|word| !clean.contains(*word) && !own_words.contains(*word));
            Source { line, purged_words: purged.cloned().collect(), words, is_replaced }
        };
        let purged = lines.iter().filter(|line| line.has_purged_text());
        let mut sources: Vec<_> =
            purged.map(|line| source(line, replaced.contains(&std::ptr::from_ref(line)))).collect();
        // A person who edits two files at once does not reword one into the other, but a model that merges them does.
        sources.extend(related.moved.iter().map(|line| source(line, matches!(cause, Cause::Model { .. }))));
        Self { sources, history, related, cause, own_words }
    }

    /// The text that an added line would have had without the purged changes.
    pub fn clean_text_of(&self, line: &Line) -> Option<String> {
        if line.is_structure() || !line.text().contains(char::is_alphanumeric) {
            return line.real.clone();
        }
        if let Some(replacement) = self.related.index_lines.get(line.text()) {
            return Some(line.real.as_ref()?.replacen(line.text(), replacement.as_ref()?, 1));
        }
        if let (Cause::Outside, Some(clean)) = (self.cause, self.history.get(line.text())) {
            return clean.clone();
        }
        let words = line.words();
        let sources = self.sources.iter().filter(|source| self.comes_from(source, line, &words));
        let closeness = |source: &&Source| (source.line.has_role_of(line), source.words.intersection(&words).count());
        let Some(source) = sources.max_by_key(closeness) else { return line.real.clone() };
        if line.is_pointer() {
            return source.line.clean.clone().filter(|_| source.line.has_role_of(line));
        }
        let merged = self.merge(source, line.value());
        let kept = word_set(&merged);
        let loses_own_words = words.iter().any(|word| self.own_words.contains(word) && !kept.contains(word));
        line.with_value(&if loses_own_words { self.without_purged_words(line.value()) } else { merged })
    }

    fn comes_from(&self, source: &Source, line: &Line, words: &HashSet<String>) -> bool {
        if line.is_pointer() {
            // Other lines of an index are about other memories, however alike they are.
            return source.line.has_role_of(line);
        }
        let is_edit = || match self.cause {
            Cause::Model { .. } => true,
            _ => source.line.has_role_of(line) && share_most(&source.words, words),
        };
        let has_purged_words = !source.purged_words.is_disjoint(words);
        source.is_copied_by(words) || (source.is_replaced && has_purged_words && is_edit())
    }

    /// The source's clean text, with those of the edits from its real text to `edited` that leave the purged words alone.
    fn merge(&self, source: &Source, edited: &str) -> String {
        let (real, edited) = (tokens(source.line.value()), tokens(edited));
        let clean = tokens(source.line.clean_value());
        let purged = replacements(&real, &clean);
        let is_own = |edit: &Replacement| {
            let words = word_set(&edit.text);
            let touches =
                |other: &Replacement| edit.range.start <= other.range.end && other.range.start <= edit.range.end;
            if is_sentence(&real, edit) {
                !self.sources.iter().any(|source| source.is_copied_by(&words))
            } else {
                !purged.iter().any(touches) && self.sources.iter().all(|source| source.purged_words.is_disjoint(&words))
            }
        };
        let own: Vec<_> = replacements(&real, &edited).into_iter().filter(is_own).collect();
        let mut all: Vec<&Replacement> = purged.iter().chain(&own).collect();
        all.sort_by_key(|replacement| replacement.range.start);
        let (mut merged, mut done) = (String::new(), 0);
        for Replacement { range, text } in all {
            merged.extend(real[done.min(range.start)..range.start].iter().copied().chain([text.as_str()]));
            done = done.max(range.end);
        }
        merged + &real[done..].concat()
    }

    fn without_purged_words(&self, text: &str) -> String {
        let is_own = |token: &&str| self.sources.iter().all(|source| source.purged_words.is_disjoint(&word_set(token)));
        tokens(text).into_iter().filter(is_own).collect()
    }
}

/// Some tokens of a line, and the text that takes their place.
struct Replacement {
    range: Range<usize>,
    text: String,
}

fn replacements(from: &[&str], to: &[&str]) -> Vec<Replacement> {
    let [old, new] = [from, to].map(|tokens| Vec::from_iter(tokens.iter().map(|token| token.trim())));
    let (mut found, mut at) = (Vec::new(), 0);
    for operation in diff::slices(&old, &new) {
        let range = at..at + operation.old_range().len();
        at = range.end;
        if operation.tag() != DiffTag::Equal {
            found.push(Replacement { range, text: to[operation.new_range()].concat() });
        }
    }
    found
}

/// Words and marks, each with the space before it.
fn tokens(text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_alphanumeric() && !words::is_unspaced(c);
    let (mut tokens, mut start, mut previous) = (Vec::new(), 0, ' ');
    for (at, c) in text.char_indices() {
        if !(previous.is_whitespace() || (is_letter(previous) && is_letter(c))) {
            tokens.push(&text[start..at]);
            start = at;
        }
        previous = c;
    }
    tokens.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    tokens
}

/// Whether an edit adds whole sentences between others, or at either end of the line.
fn is_sentence(line: &[&str], edit: &Replacement) -> bool {
    let ends_sentence = |text: &str| text.trim_end().ends_with(['.', '!', '?', '。']);
    let starts = edit.range.start.checked_sub(1).is_none_or(|before| ends_sentence(line[before]));
    edit.range.is_empty() && starts && (ends_sentence(&edit.text) || edit.range.end == line.len())
}
