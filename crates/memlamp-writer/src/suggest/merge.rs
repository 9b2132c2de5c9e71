//! Makes one memory of several, and loses nothing that any of them said.

use std::collections::HashSet;

use memlamp_core::memory::likeness::{Likeness, WordSet};
use memlamp_core::memory::{self, Document, Place, Priority};
use memlamp_core::suggestion::{SuggestedChange, SuggestionKind};
use memlamp_core::{limits, words};

use super::{MemoryText, add_checks, add_tags};

/// A model's text must have this share of a line's words to stand for it.
const SHARE_KEPT: f64 = 0.7;
/// Words that a sentence says the same without.
const EMPTY_WORDS: [&str; 7] = ["a", "always", "an", "and", "please", "the", "you"];
const ENDINGS: [&str; 6] = ["s", "es", "ed", "ing", "ted", "ting"];

/// A model's words for the merged memory.
pub(super) struct Rewording {
    pub description: String,
    pub text: String,
}

/// `None` if they cannot be one memory without a loss, or without taking text to where more people or projects see it.
pub(super) fn merge(files: &[&MemoryText], rewording: Option<Rewording>) -> Option<SuggestedChange> {
    let kept = *files.iter().max_by_key(|file| (file.memory.place != Place::Personal, file.memory.modified))?;
    let others: Vec<&MemoryText> = files.iter().copied().filter(|file| !std::ptr::eq(*file, kept)).collect();
    let mut document = Document::parse(&kept.text);
    let unchanged = document.render();
    let is_one_place = others.iter().all(|other| other.memory.place == kept.memory.place);
    match rewording.filter(|_| is_one_place) {
        Some(Rewording { description, text }) => {
            document.set_body(&with_lost_lines(text, &description, files));
            document.set_text("description", Some(&description));
        }
        None => {
            let body = with_new_paragraphs(kept, &others);
            if body != kept.memory.body {
                document.set_body(&body);
            }
        }
    }
    for other in &others {
        if !take_fields(&mut document, kept, other, is_one_place) {
            return None;
        }
    }
    let merged = Some(document.render()).filter(|merged| *merged != unchanged).unwrap_or_else(|| kept.text.clone());
    let only_drops_own_copies = merged == kept.text && others.iter().all(|other| other.memory.place == Place::Personal);
    if merged.len() > limits::MEMORY_FILE || !(is_one_place || only_drops_own_copies) {
        return None;
    }
    let names: Vec<&str> = others.iter().map(|other| other.name.as_str()).collect();
    Some(SuggestedChange {
        kind: SuggestionKind::Merge,
        title: format!("Merge {} into {}", names.join(", "), kept.name),
        reason: "They say the same thing.".to_owned(),
        files: std::iter::once(kept.edit(Some(merged))).chain(others.iter().map(|other| other.edit(None))).collect(),
    })
}

/// The merged memory applies wherever, and as strongly as, either did. Says whether all of the checks fit.
fn take_fields(document: &mut Document, kept: &MemoryText, other: &MemoryText, is_one_place: bool) -> bool {
    let (theirs, mut scope) = (&other.memory, document.list("scope"));
    if !scope.is_empty() && theirs.scope != kept.memory.scope {
        scope.extend(theirs.scope.iter().filter(|glob| !scope.contains(glob)).cloned().collect::<Vec<_>>());
        document.set_list("scope", if theirs.scope.is_empty() { &[] } else { &scope });
    }
    if theirs.priority == Priority::Always && kept.memory.priority != Priority::Always {
        document.set_text("priority", Some("always"));
    }
    if theirs.layer.is_rule() && !kept.memory.layer.is_rule() {
        document.set_text("type", Some(theirs.layer.client_type()));
        document.set_text("layer", Some(&theirs.layer.to_string()));
    }
    add_tags(document, theirs.tags.iter().map(String::as_str));
    let has_all_checks = add_checks(document, theirs.checks.iter().cloned());
    if is_one_place {
        let mut own_keys = Document::parse(&other.text);
        for key in ["name", "description", "type", "layer", "scope", "priority", "tags", "checks"] {
            own_keys.set_text(key, None);
        }
        document.add_keys_of(&own_keys);
    }
    has_all_checks
}

/// The kept memory's text, and then each paragraph of the others whose words it does not have in a row.
fn with_new_paragraphs(kept: &MemoryText, others: &[&MemoryText]) -> String {
    let mut body = kept.memory.body.clone();
    let mut known: Vec<_> =
        paragraphs(&body).iter().chain([&kept.memory.description]).map(|text| Wording::of(text)).collect();
    for other in others {
        for paragraph in all_it_says(other) {
            let wording = Wording::of(&paragraph);
            if !known.iter().any(|known| wording.is_part_of(known)) {
                body.extend(["\n\n", &paragraph]);
                known.push(wording);
            }
        }
    }
    body
}

/// Its paragraphs, and its description unless that was cut from them.
fn all_it_says(MemoryText { memory, .. }: &MemoryText) -> Vec<String> {
    let mut all = paragraphs(&memory.body);
    let is_cut_from_text = memory.description.ends_with('…') || memory.description == memory::describe(&memory.body);
    all.extend((!is_cut_from_text).then(|| memory.description.clone()));
    all
}

/// A block of code is one paragraph, whatever blank lines it has.
fn paragraphs(text: &str) -> Vec<String> {
    let (mut all, mut is_in_code) = (Vec::<String>::new(), false);
    for part in text.split("\n\n") {
        match all.last_mut().filter(|_| is_in_code) {
            Some(last) => last.extend(["\n\n", part]),
            None => all.push(part.to_owned()),
        }
        is_in_code ^= part.matches("```").count() % 2 == 1;
    }
    all
}

struct Wording {
    words: Vec<String>,
    set: WordSet,
}

impl Wording {
    fn of(text: &str) -> Self {
        let mut words: Vec<String> = words::verbatim(text).map(str::to_lowercase).collect();
        words.retain(|word| !EMPTY_WORDS.contains(&word.as_str()));
        Self { words, set: WordSet::of(text) }
    }

    /// A word in between can make it another fact: "tabs in Go" is not in "tabs in C, spaces in Go".
    fn is_part_of(&self, other: &Self) -> bool {
        let is_same = |theirs: &[String]| theirs.iter().zip(&self.words).all(|(their, own)| is_same_word(their, own));
        self.words.is_empty() || (other.words.windows(self.words.len()).any(is_same) && !self.set.opposes(&other.set))
    }
}

/// Whether they are equal, or one is the other with an English ending.
fn is_same_word(one: &str, other: &str) -> bool {
    let is_inflected = |long: &str, short: &str| {
        short.len() > 3 && long.strip_prefix(short).is_some_and(|ending| ENDINGS.contains(&ending))
    };
    one == other || is_inflected(one, other) || is_inflected(other, one)
}

/// A model's text, and then each line of the memories that it left out, reversed, or lost a name or a number of.
fn with_lost_lines(mut text: String, description: &str, files: &[&MemoryText]) -> String {
    let all = format!("{description}\n{text}");
    let (wording, lowercase) = (WordSet::of_whole(&all), all.to_lowercase());
    let sentences: Vec<WordSet> = all.lines().flat_map(|line| line.split(". ")).map(WordSet::of).collect();
    let (mut lost, mut seen) = (Vec::new(), HashSet::new());
    for paragraph in files.iter().flat_map(|file| all_it_says(file)) {
        let is_code = paragraph.contains("```");
        for line in if is_code { vec![paragraph.as_str()] } else { paragraph.lines().collect() } {
            let has_names = names(line).all(|name| lowercase.contains(&name.to_lowercase()));
            let own = WordSet::of_whole(line);
            let closest = sentences.iter().max_by(|one, other| own.share_in(one).total_cmp(&own.share_in(other)));
            let is_reversed = closest.is_some_and(|sentence| own.opposes(sentence));
            if (is_reversed || !has_names || own.share_in(&wording) < SHARE_KEPT) && seen.insert(line.to_owned()) {
                lost.push(line.to_owned());
            }
        }
    }
    if !lost.is_empty() {
        text.extend(["\n\n", &lost.join("\n")]);
    }
    text
}

/// The words that no rewording can stand for: code, paths, options and numbers.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let in_code = line.split('`').skip(1).step_by(2).flat_map(str::split_whitespace);
    let words = line.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    in_code.chain(words.filter(|word| word.contains(|c: char| c.is_ascii_digit() || "/_.@=".contains(c))))
}

/// Whether code alone can be sure that these two are duplicates, or that they contradict each other.
pub(super) fn is_clear(likeness: Likeness, one: &MemoryText, other: &MemoryText) -> bool {
    match likeness {
        Likeness::Same => true,
        // A rule and its exception for some files read like opposites.
        Likeness::Opposite => one.memory.scope == other.memory.scope,
        Likeness::Near | Likeness::Different => false,
    }
}
