//! Searches for patterns and globs, compiling as few as it can and within a budget.

mod engine;
mod globs;
mod literals;
mod trigrams;

use std::collections::HashMap;

use engine::Engine;
pub(crate) use globs::Globs;
use literals::Literals;
use memlamp_core::memory::check::pattern::{self, Case};
use regex_syntax::hir::Hir;
pub(crate) use trigrams::Trigrams;

/// What the engines of one set may hold, in bytes.
const MOST_COMPILED: usize = 4 << 20;
/// A step is about one byte through an automaton, or a few nanoseconds.
const STEPS_PER_CHECK: usize = 5_000_000;
const STEPS_PER_EVALUATION: usize = 15_000_000;
/// What any search costs, however short its text.
const STEPS_PER_SEARCH: usize = 16;

/// The search could not be finished within its budget, so the check does not fire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Undecided;

pub(crate) type Answer = Result<bool, Undecided>;

/// Where in the text a pattern has to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Start,
    Anywhere,
}

/// A pattern's text, and how to read it. The syntax tree is not kept, as it is many times larger.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Source {
    Regex(String),
    RegexIgnoringCase(String),
    /// The expression that `globset` makes of a glob, which is over bytes.
    Glob(String),
}

impl Source {
    fn parse(&self) -> Option<Hir> {
        match self {
            Self::Regex(source) => pattern::parse(source, Case::Sensitive).ok(),
            Self::RegexIgnoringCase(source) => pattern::parse(source, Case::Ignored).ok(),
            Self::Glob(source) => {
                regex_syntax::ParserBuilder::new().utf8(false).dot_matches_new_line(true).build().parse(source).ok()
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Pattern {
    source: Source,
    fit: Fit,
    literals: Literals,
}

impl Pattern {
    pub fn new(source: &str, fit: Fit) -> Option<Self> {
        Self::from_source(Source::Regex(source.to_owned()), fit)
    }

    pub fn ignoring_case(source: &str) -> Option<Self> {
        Self::from_source(Source::RegexIgnoringCase(source.to_owned()), Fit::Anywhere)
    }

    /// False if no text with these trigrams can match.
    pub fn may_be_in(&self, trigrams: &Trigrams) -> bool {
        self.literals.may_be_in(trigrams)
    }

    fn from_source(source: Source, fit: Fit) -> Option<Self> {
        Some(Self { literals: Literals::of(&source.parse()?, fit), source, fit })
    }
}

/// The patterns that have been compiled. Checks with the same pattern share one.
#[derive(Debug, Default)]
pub(crate) struct Engines {
    by_source: HashMap<Source, Engine>,
    pub bytes: usize,
}

/// One evaluation's use of the engines.
pub(crate) struct Searcher<'a> {
    engines: &'a mut Engines,
    budget: Budget,
}

struct Budget {
    for_check: usize,
    for_evaluation: usize,
}

impl Budget {
    fn spend(&mut self, steps: usize) -> Result<(), Undecided> {
        if steps > self.for_check.min(self.for_evaluation) {
            return Err(Undecided);
        }
        self.charge(steps);
        Ok(())
    }

    /// For work whose cost is known only once it is done.
    fn charge(&mut self, steps: usize) {
        self.for_check = self.for_check.saturating_sub(steps);
        self.for_evaluation = self.for_evaluation.saturating_sub(steps);
    }
}

impl<'a> Searcher<'a> {
    pub fn new(engines: &'a mut Engines) -> Self {
        Self { engines, budget: Budget { for_check: STEPS_PER_CHECK, for_evaluation: STEPS_PER_EVALUATION } }
    }

    pub fn begin_check(&mut self) {
        self.budget.for_check = STEPS_PER_CHECK;
    }

    /// Pays for a step of a loop that may search nothing.
    pub fn step(&mut self) -> Result<(), Undecided> {
        self.budget.spend(1)
    }

    /// False if the text lacks the literals that the pattern requires. This compiles nothing.
    pub fn may_find(&mut self, pattern: &Pattern, text: &str) -> Answer {
        self.budget.spend(STEPS_PER_SEARCH)?;
        if !pattern.literals.fit_start(text) {
            return Ok(false);
        }
        self.budget.spend(pattern.literals.steps(text))?;
        Ok(pattern.literals.fit_within(text))
    }

    pub fn finds(&mut self, pattern: &Pattern, text: &str) -> Answer {
        if !self.may_find(pattern, text)? {
            return Ok(false);
        }
        if pattern.literals.are_whole_pattern {
            return Ok(true);
        }
        let engines = &mut *self.engines;
        if !engines.by_source.contains_key(&pattern.source) {
            let engine = pattern.source.parse().and_then(|hir| Engine::new(&hir)).ok_or(Undecided)?;
            self.budget.charge(engine.steps_to_build());
            engines.bytes += engine.bytes();
            engines.by_source.insert(pattern.source.clone(), engine);
        }
        let engine = engines.by_source.get_mut(&pattern.source).ok_or(Undecided)?;
        engines.bytes -= engine.bytes();
        let answer = engine.finds(text, pattern.fit, &mut self.budget);
        engines.bytes += engine.bytes();
        if engines.bytes > MOST_COMPILED {
            *engines = Engines::default();
        }
        answer
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 500,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_search_agrees_with_the_regex_crate(
            source in r"(\(\?i\))?((a|b|ab|é| |\.|\[ab\]|\[\^a\]|\(a\|bb\)|\(ab\|\))(\*|\+|\?|\{2\}|\{12\})?|a|b|\\b|\^|\$|\|){1,5}",
            texts in prop::collection::vec("[abAé \n]{0,8}|a{12}b?", 10),
        ) {
            let mut engines = Engines::default();
            for (fit, anchor) in [(Fit::Start, r"\A"), (Fit::Anywhere, "")] {
                let pattern = Pattern::new(&source, fit).unwrap();
                let regex = regex::Regex::new(&format!("(?s){anchor}(?:{source})")).unwrap();
                for text in &texts {
                    let found = Searcher::new(&mut engines).finds(&pattern, text);
                    let trigrams = Trigrams::of(crate::Action::Finish { answer: text });
                    prop_assert!(pattern.may_be_in(&trigrams) || !regex.is_match(text));
                    prop_assert_eq!(found, Ok(regex.is_match(text)), "{:?} in {:?}", fit, text);
                }
            }
        }
    }
}
