//! The literal text that a pattern requires, which rules out most texts without compiling it.

use regex_syntax::hir::literal::{Extractor, Seq};
use regex_syntax::hir::{Hir, HirKind};

use super::{Fit, Trigrams};

/// More alternatives than this are cut shorter, so that fewer are left.
const MOST_ALTERNATIVES: usize = 16;
/// A search for a literal covers about this many bytes in one step.
const BYTES_PER_STEP: usize = 16;

/// An empty list requires nothing.
#[derive(Debug)]
pub(super) struct Literals {
    /// The text starts with one of these.
    starts: Vec<Vec<u8>>,
    /// The text has one of these.
    within: Vec<Vec<u8>>,
    /// Whether a text that has them is a match.
    pub are_whole_pattern: bool,
}

impl Literals {
    pub fn of(hir: &Hir, fit: Fit) -> Self {
        let prefixes = prefixes(hir);
        let mut starts = alternatives(&prefixes);
        // The extractor passes over `\b`, `^` and `$`.
        let are_whole_pattern = !starts.is_empty() && prefixes.is_exact() && hir.properties().look_set().is_empty();
        let mut within = if are_whole_pattern { Vec::new() } else { after_gaps(hir) };
        if fit == Fit::Anywhere {
            within = more_telling(std::mem::take(&mut starts), within);
        }
        Self { starts, within, are_whole_pattern }
    }

    pub fn fit_start(&self, text: &str) -> bool {
        self.starts.is_empty() || self.starts.iter().any(|start| text.as_bytes().starts_with(start))
    }

    pub fn fit_within(&self, text: &str) -> bool {
        self.within.is_empty() || self.within.iter().any(|part| memchr::memmem::find(text.as_bytes(), part).is_some())
    }

    pub fn may_be_in(&self, trigrams: &Trigrams) -> bool {
        self.within.is_empty() || self.within.iter().any(|part| trigrams.may_have(part))
    }

    /// What `fit_within` costs.
    pub fn steps(&self, text: &str) -> usize {
        self.within.len() * (text.len() / BYTES_PER_STEP)
    }
}

fn prefixes(hir: &Hir) -> Seq {
    Extractor::new().limit_total(MOST_ALTERNATIVES).extract(hir)
}

/// None if a match may start with anything.
fn alternatives(prefixes: &Seq) -> Vec<Vec<u8>> {
    let literals = prefixes.literals().filter(|literals| literals.iter().all(|literal| !literal.is_empty()));
    literals.unwrap_or_default().iter().map(|literal| literal.as_bytes().to_vec()).collect()
}

/// The best literals that follow a repetition or a wide class, such as `--force` in `git .*--force`.
fn after_gaps(hir: &Hir) -> Vec<Vec<u8>> {
    let HirKind::Concat(parts) = hir.kind() else { return Vec::new() };
    let mut best = Vec::new();
    for run in parts.split(|part| !prefixes(part).is_exact()).skip(1) {
        best = more_telling(best, alternatives(&prefixes(&Hir::concat(run.to_vec()))));
    }
    best
}

/// The list whose shortest literal is longer.
fn more_telling(first: Vec<Vec<u8>>, second: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let shortest = |literals: &[Vec<u8>]| literals.iter().map(Vec::len).min();
    if shortest(&second) > shortest(&first) { second } else { first }
}
