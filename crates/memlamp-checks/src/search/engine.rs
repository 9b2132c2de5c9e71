//! One compiled pattern. `regex::Regex` would also build a reverse automaton and a cache for each thread, and tells
//! neither its size nor its cost. A check only asks whether there is a match, which takes far less.

use memlamp_core::memory::check::pattern;
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input};
use regex_syntax::hir::Hir;

use super::{Answer, Budget, Fit};

/// The states that the lazy automaton may build, in bytes.
const DFA_CACHE: usize = 128 << 10;
/// Building takes about this many steps for each byte that is built.
const STEPS_PER_BUILT_BYTE: usize = 4;

#[derive(Debug)]
pub(super) struct Engine {
    dfa: DFA,
    cache: dfa::Cache,
    positions: usize,
}

impl Engine {
    pub fn new(hir: &Hir) -> Option<Self> {
        let nfa_config =
            thompson::Config::new().which_captures(WhichCaptures::Implicit).utf8(hir.properties().is_utf8());
        let nfa = thompson::Compiler::new().configure(nfa_config).build_from_hir(hir).ok()?;
        // It gives up when its cache is full, and at a `\b` in text that is not ASCII.
        let dfa_config = DFA::config()
            .cache_capacity(DFA_CACHE)
            .skip_cache_capacity_check(true)
            .minimum_cache_clear_count(Some(0))
            .unicode_word_boundary(true);
        let dfa = DFA::builder().configure(dfa_config).build_from_nfa(nfa).ok()?;
        Some(Self { cache: dfa.create_cache(), dfa, positions: pattern::positions(hir) })
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.dfa.get_nfa().memory_usage() + self.cache.memory_usage()
    }

    pub fn steps_to_build(&self) -> usize {
        self.bytes() * STEPS_PER_BUILT_BYTE
    }

    pub fn finds(&mut self, text: &str, fit: Fit, budget: &mut Budget) -> Answer {
        let anchored = if fit == Fit::Start { Anchored::Yes } else { Anchored::No };
        let input = Input::new(text).anchored(anchored).earliest(true);
        budget.spend(text.len())?;
        let before = self.cache.memory_usage();
        let found = self.dfa.try_search_fwd(&mut self.cache, &input);
        budget.charge(self.cache.memory_usage().saturating_sub(before) * STEPS_PER_BUILT_BYTE);
        match found {
            Ok(found) => Ok(found.is_some()),
            Err(error) => {
                if matches!(error.kind(), regex_automata::MatchErrorKind::GaveUp { .. }) {
                    self.cache = self.dfa.create_cache();
                }
                self.finds_slowly(input, budget)
            }
        }
    }

    /// Follows every position of the pattern at once, which always works.
    fn finds_slowly(&self, input: Input, budget: &mut Budget) -> Answer {
        let nfa = self.dfa.get_nfa();
        budget
            .spend(input.haystack().len().saturating_mul(self.positions + 8).saturating_add(nfa.states().len() * 8))?;
        let machine = PikeVM::new_from_nfa(nfa.clone()).map_err(|_| super::Undecided)?;
        Ok(machine.is_match(&mut machine.create_cache(), input))
    }
}
