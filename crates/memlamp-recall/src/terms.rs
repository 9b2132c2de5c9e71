//! What the words of a text are compared by.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use memlamp_core::words;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What a Chinese character, or two Thai letters, count for beside a word.
const PART_OF_A_WORD: f32 = 1.0 / 3.0;

/// The hash of a word's stem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    /// `word` is in lowercase. A stop word has no term.
    pub fn of(word: &str) -> Option<Self> {
        if words::is_stop_word(word) {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        stem(word).hash(&mut hasher);
        Some(Self(hasher.finish() as u32))
    }
}

/// The script tells the language. Words in Latin letters lose their accents, and are taken as English.
fn stem(word: &str) -> Cow<'_, str> {
    let language = match word.chars().next() {
        _ if word.is_ascii() => Algorithm::English,
        Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
        Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
        Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
        Some(..='\u{24f}') => {
            let plain: String = word.nfd().filter(|c| !is_combining_mark(*c)).collect();
            return Stemmer::create(Algorithm::English).stem(&plain).into_owned().into();
        }
        _ => return word.into(),
    };
    Stemmer::create(language).stem(word)
}

/// Calls `each` for every word of `text`. Chinese is found by single characters as well as by pairs.
pub fn split(text: &str, mut each: impl FnMut(&str)) {
    words::split(text, |word| {
        if word.is_ascii() || !words::is_lone_character(word) {
            each(word);
        }
        if let Some(first) = word.chars().next().filter(|first| words::is_ideograph(*first)) {
            each(&word[..first.len_utf8()]);
        }
    });
}

pub struct QueryTerm {
    pub term: Term,
    pub word: String,
    pub weight: f32,
}

/// The distinct terms of a query.
pub fn of_query(text: &str) -> Vec<QueryTerm> {
    let mut terms = Vec::new();
    split(text, |word| {
        let is_part = words::is_lone_character(word) || word.starts_with(words::is_unspaced_alphabet);
        let weight = if is_part { PART_OF_A_WORD } else { 1.0 };
        terms.extend(Term::of(word).map(|term| QueryTerm { term, word: word.to_owned(), weight }));
    });
    terms.sort_by_key(|own| own.term);
    terms.dedup_by_key(|own| own.term);
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_s_forms_have_one_term() {
        for (one, other) in
            [("retries", "retry"), ("миграцию", "миграции"), ("migración", "migraciones"), ("δοκιμή", "δοκιμές")]
        {
            assert_eq!(Term::of(one), Term::of(other), "{one}");
        }
        assert_ne!(Term::of("миграция"), Term::of("база"));
    }
}
