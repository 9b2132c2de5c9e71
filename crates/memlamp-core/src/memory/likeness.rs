//! How alike two memories are, by their words alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Memory;
use crate::words;

/// Only this many bytes of a text are compared.
const COMPARED: usize = 4_000;
/// A rule says what to do or not to do within this many bytes.
const OPENING: usize = 300;
/// Words that begin with the same letters count as one, which serves for most inflected languages.
const STEM_LENGTH: usize = 5;
/// Texts with fewer words in common are alike only if those are all the words of one.
const FEWEST_SHARED: usize = 3;
/// A memory with more bytes than this says more than its description does.
const ONE_FACT: usize = 600;
/// A text is compared with those that share one of its rarest words, and with only so many for each word.
const RARE_WORDS: usize = 8;
const TEXTS_PER_WORD: usize = 16;

const NEGATIONS: [&str; 11] =
    ["avoid", "cannot", "doesn", "don", "dont", "instead", "never", "no", "not", "rather", "without"];
const FILLERS: [&str; 7] = ["always", "apply", "ever", "every", "must", "only", "project"];

type Stem = u64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// They share most words, but a word or a number may make them two facts.
    Near,
    /// They share most words, and one forbids what the other asks for.
    Opposite,
    /// One says hardly anything that the other does not.
    Same,
}

/// The words of a text that say what it is about.
#[derive(Debug, Clone, Default)]
pub struct WordSet {
    /// Sorted, each once.
    stems: Vec<Stem>,
    numbers: BTreeSet<Stem>,
    /// The words of the opening that follow a negation in their clause, and those that do not.
    negated: BTreeSet<Stem>,
    affirmed: BTreeSet<Stem>,
}

impl WordSet {
    /// One that was taken from a heading such as "Notes" says too little to go by.
    fn of_description(memory: &Memory) -> Self {
        Some(Self::of(&memory.description)).filter(|set| set.stems.len() >= FEWEST_SHARED).unwrap_or_default()
    }

    fn of_memory(memory: &Memory) -> Self {
        Self::of(&format!("{}\n{}", memory.description, head(&memory.body, COMPARED)))
    }

    /// Of a long text, only the start counts.
    pub fn of(text: &str) -> Self {
        Self::of_whole(head(text, COMPARED))
    }

    pub fn of_whole(text: &str) -> Self {
        let mut set = Self::default();
        words::split(text, |word| {
            let Some(stem) = stem(word) else { return };
            set.stems.push(stem);
            if word.contains(|c: char| c.is_ascii_digit()) {
                set.numbers.insert(stem);
            }
        });
        set.stems.sort_unstable();
        set.stems.dedup();
        // The reason for a rule often names what the rule forbids.
        let opening = head(text, OPENING).split("**Why").next().unwrap_or_default();
        for clause in opening.split([',', '.', ';', ':', '\n', '(', ')']) {
            let mut is_negated = false;
            words::split(clause, |word| {
                is_negated |= NEGATIONS.contains(&word);
                if is_negated { &mut set.negated } else { &mut set.affirmed }.extend(stem(word));
            });
        }
        set
    }

    /// The share of this text's words that the other has too. A text without words is all there.
    pub fn share_in(&self, other: &Self) -> f64 {
        if self.stems.is_empty() { 1.0 } else { self.shared_with(other) as f64 / self.stems.len() as f64 }
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.stems.iter().filter(|stem| other.stems.binary_search(stem).is_ok()).count()
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        let (shared, fewer) = (self.shared_with(other), self.stems.len().min(other.stems.len()));
        let overlap = shared as f64 / (self.stems.len() + other.stems.len() - shared).max(1) as f64;
        let has_other_numbers = !self.numbers.is_subset(&other.numbers) && !other.numbers.is_subset(&self.numbers);
        if overlap < 0.5 || (shared < FEWEST_SHARED && shared < fewer) {
            Likeness::Different
        } else if has_other_numbers {
            Likeness::Near
        } else if self.opposes(other) {
            if overlap >= 0.7 { Likeness::Opposite } else { Likeness::Near }
        } else if shared * 6 >= fewer * 5 {
            Likeness::Same
        } else {
            Likeness::Near
        }
    }

    /// Whether one of them forbids a word that the other asks for.
    pub fn opposes(&self, other: &Self) -> bool {
        self.forbids_part_of(other) || other.forbids_part_of(self)
    }

    fn forbids_part_of(&self, other: &Self) -> bool {
        let mut forbidden = self.negated.difference(&self.affirmed);
        forbidden.any(|stem| other.affirmed.contains(stem) && !other.negated.contains(stem))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair {
    pub first: usize,
    pub second: usize,
    pub likeness: Likeness,
}

/// The pairs of memories whose descriptions or whole texts are alike, by their positions and in that order.
pub fn alike_memories(memories: &[&Memory]) -> Vec<Pair> {
    let pairs_by =
        |words: fn(&Memory) -> WordSet| alike_pairs(&memories.iter().map(|memory| words(memory)).collect::<Vec<_>>());
    let mut found = BTreeMap::new();
    for Pair { first, second, likeness } in pairs_by(WordSet::of_memory) {
        found.insert((first, second), likeness);
    }
    for Pair { first, second, likeness } in pairs_by(WordSet::of_description) {
        let is_long = [first, second].iter().any(|at| memories[*at].body.len() > ONE_FACT);
        let likeness = if is_long { Likeness::Near } else { likeness };
        let known = found.entry((first, second)).or_insert(likeness);
        // Two short memories with one description differ only in their reasons.
        *known = match (*known, likeness) {
            (Likeness::Opposite, _) | (_, Likeness::Opposite) => Likeness::Opposite,
            (by_text, _) if is_long => by_text,
            (_, by_description) => by_description,
        };
    }
    found.into_iter().map(|((first, second), likeness)| Pair { first, second, likeness }).collect()
}

/// Those of `others` that are like `memory`, the most alike first.
pub fn memories_like<'a>(memory: &Memory, others: impl Iterator<Item = &'a Memory>) -> Vec<&'a Memory> {
    let (description, whole) = (WordSet::of_description(memory), WordSet::of_memory(memory));
    let size = |memory: &Memory| memory.description.len() + memory.body.len().min(COMPARED);
    let likeness = |other: &Memory| {
        // Texts of very different sizes cannot share half of their words, and most are not read for that reason.
        let is_comparable = size(memory).max(size(other)) <= 3 * size(memory).min(size(other));
        let by_text = if is_comparable { WordSet::of_memory(other).likeness(&whole) } else { Likeness::Different };
        by_text.max(WordSet::of_description(other).likeness(&description))
    };
    let mut alike: Vec<_> =
        others.map(|other| (likeness(other), other)).filter(|(own, _)| *own != Likeness::Different).collect();
    alike.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    alike.into_iter().map(|(_, other)| other).collect()
}

/// In time that is linear in the number of texts.
fn alike_pairs(texts: &[WordSet]) -> Vec<Pair> {
    let mut counts: HashMap<Stem, usize> = HashMap::new();
    for stem in texts.iter().flat_map(|text| &text.stems) {
        *counts.entry(*stem).or_default() += 1;
    }
    let (mut holders, mut pairs) = (HashMap::<Stem, Vec<usize>>::new(), Vec::new());
    for (second, text) in texts.iter().enumerate() {
        let mut stems = text.stems.clone();
        stems.sort_by_cached_key(|stem| (counts[stem], *stem));
        // Two texts that share half of their words share one among the rarer half of each.
        stems.truncate(stems.len() / 2 + 1);
        let mut compared = HashSet::new();
        for stem in stems.into_iter().filter(|stem| counts[stem] > 1).take(RARE_WORDS) {
            let earlier = holders.entry(stem).or_default();
            for &first in earlier.iter().rev().take(TEXTS_PER_WORD).filter(|first| compared.insert(**first)) {
                let likeness = texts[first].likeness(text);
                pairs.extend((likeness != Likeness::Different).then_some(Pair { first, second, likeness }));
            }
            earlier.push(second);
        }
    }
    pairs
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// `None` for a word that says nothing of the subject.
fn stem(word: &str) -> Option<Stem> {
    if words::is_stop_word(word) || NEGATIONS.contains(&word) || FILLERS.contains(&word) {
        return None;
    }
    let mut stem = word;
    if word.chars().all(char::is_alphabetic) {
        let without = |ending: &&str| word.strip_suffix(*ending).filter(|rest| rest.len() > 1);
        stem = ["ing", "ed", "es", "e", "s"].iter().find_map(without).unwrap_or(word);
        stem = stem.char_indices().nth(STEM_LENGTH).map_or(stem, |(end, _)| &stem[..end]).trim_end_matches('s');
    }
    let mut hasher = DefaultHasher::new();
    stem.hash(&mut hasher);
    Some(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_is_the_same_and_a_changed_word_or_number_is_not() {
        for (one, other, likeness) in [
            ("Always use pnpm, never npm, in this repository", "Use pnpm in this repo instead of npm", Likeness::Same),
            ("Run the tests before committing", "Run tests before you commit.", Likeness::Same),
            ("提交之前先运行测试", "提交之前先运行测试。", Likeness::Same),
            ("Use pnpm, never npm", "Use npm, not pnpm", Likeness::Opposite),
            ("Always squash commits when merging", "Don't squash commits when merging", Likeness::Opposite),
            ("Use tabs for indentation in Go files", "Use spaces for indentation in Go files", Likeness::Near),
            ("The billing service listens on port 8001", "The billing service listens on port 8002", Likeness::Near),
            ("Use pnpm, never npm", "Deploys happen on Tuesdays", Likeness::Different),
            ("", "", Likeness::Different),
        ] {
            let (first, second) = (WordSet::of(one), WordSet::of(other));
            assert_eq!((first.likeness(&second), second.likeness(&first)), (likeness, likeness), "{one} / {other}");
        }
    }

    #[test]
    fn the_pairs_grow_with_the_texts_and_not_with_their_square() {
        let mut texts = vec![WordSet::of("Staging has its own database")];
        texts.extend((0..2_000).map(|_| WordSet::of("The same words again and again")));
        texts.push(WordSet::of("Staging has a database of its own"));
        let pairs = alike_pairs(&texts);
        assert!(pairs.len() <= texts.len() * TEXTS_PER_WORD);
        assert!(pairs.contains(&Pair { first: 0, second: 2_001, likeness: Likeness::Same }));
    }
}
