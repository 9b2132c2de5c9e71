//! All the checks that apply in a project.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memlamp_core::memory::Check;

use crate::action::Action;
use crate::history::History;
use crate::rule::Rule;
use crate::search::{Engines, Searcher, Trigrams};

/// Names a check across sets, sessions and restarts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CheckKey {
    /// Whatever the caller knows the memory by.
    pub memory: String,
    /// The check's `id`.
    pub check: String,
}

/// Threads can share one. Build another when the memories change; sessions carry over, since they hold only keys.
#[derive(Debug, Default)]
pub struct CheckSet {
    rules: Vec<(CheckKey, Rule)>,
    engines: Mutex<Engines>,
}

impl CheckSet {
    /// Takes each check with what its memory is known by, and leaves out those that are switched off or have a problem. The
    /// caller leaves out those that are retired or not accepted. If an evaluation runs out of steps, the later checks
    /// are the ones that do not fire, so the user's own should come first.
    pub fn new<'a>(checks: impl IntoIterator<Item = (impl Into<String>, &'a Check)>) -> Self {
        let mut seen = HashSet::new();
        let mut rules = Vec::new();
        for (memory, check) in checks {
            let key = CheckKey { memory: memory.into(), check: check.id.clone() };
            if check.can_fire() && seen.insert(key.clone()) {
                rules.extend(Rule::new(check).map(|rule| (key, rule)));
            }
        }
        Self { rules, engines: Mutex::default() }
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether any check depends on what happened earlier in the session, or on the user's prompt.
    pub fn needs_history(&self) -> bool {
        self.rules.iter().any(|(_, rule)| rule.needs_history)
    }

    /// The checks that fire, in the order in which they were given. [`Session`](crate::Session) decides which may stop.
    pub fn firing(&self, action: Action, history: &History) -> Vec<&CheckKey> {
        if self.is_empty() {
            return Vec::new();
        }
        let trigrams = Trigrams::of(action);
        let mut engines = self.engines();
        let mut searcher = Searcher::new(&mut engines);
        let mut keys = Vec::new();
        for (key, rule) in self.rules.iter().filter(|(_, rule)| rule.may_fire(&trigrams)) {
            searcher.begin_check();
            if let Ok(Some(_)) = rule.fires(action, history, &mut searcher) {
                keys.push(key);
            }
        }
        keys
    }

    /// What the patterns that have been compiled so far take up.
    pub fn compiled_bytes(&self) -> usize {
        self.engines().bytes
    }

    fn engines(&self) -> MutexGuard<'_, Engines> {
        self.engines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
