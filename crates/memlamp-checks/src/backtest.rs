//! Tries a check on logged turns before it is saved.

use std::collections::HashMap;

use memlamp_core::call::{CallDetail, File, Step};
use memlamp_core::memory::Check;
use memlamp_core::memory::check::{ANY_FILE, is_absolute};
use memlamp_core::text;

use crate::action::Action;
use crate::history::History;
use crate::rule::Rule;
use crate::search::{Engines, Globs, Searcher};

/// How many of the latest turns are tried.
pub const BACKTEST_TURNS: usize = 200;
/// With fewer turns, how often a check fires says too little to refuse it.
const FEWEST_TURNS_TO_REFUSE: usize = 20;
/// Of a hit's text, in characters.
const EXCERPT_LENGTH: usize = 200;

/// A typed prompt and all that followed it until the next.
#[derive(Debug, Clone, Default)]
pub struct LoggedTurn {
    pub session: String,
    pub prompt: String,
    /// The calls that ran, subagents' too, in order.
    pub calls: Vec<CallDetail>,
    /// `None` if the turn was interrupted.
    pub answer: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Backtest {
    /// How many turns were tried.
    pub turns: usize,
    /// The first firing of each turn that has one, oldest first.
    pub hits: Vec<Hit>,
    /// Why the check should not be saved. Having no hit is no reason.
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    /// An index into the turns that were given.
    pub turn: usize,
    /// An index into that turn's calls, or `None` for its answer.
    pub call: Option<usize>,
    /// The start of the command, added line, file name, tool call or answer, on one line.
    pub excerpt: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Problem(String),
    #[error("the glob \"{0}\" fits no known file of the project")]
    UnknownGlob(String),
    #[error("it would have fired in {hits} of the last {turns} turns, which is over a third")]
    TooOften { hits: usize, turns: usize },
}

/// `turns` are oldest first, and sessions may interleave. Those before the last [`BACKTEST_TURNS`] only make history.
/// `known_files` are paths from the top of the project, or `None` if they cannot all be listed. The files that the turns
/// edited are known as well. A check that is switched off is tried as if it were on.
pub fn backtest(check: &Check, turns: &[LoggedTurn], known_files: Option<&[String]>) -> Backtest {
    let Some(rule) = Rule::new(check) else {
        let problem = check.problem.clone().unwrap_or_else(|| "it is not a valid check".to_owned());
        return Backtest { refusal: Some(Refusal::Problem(problem)), ..Backtest::default() };
    };
    let mut engines = Engines::default();
    let hits = find_hits(&rule, turns, &mut engines);
    let tried = turns.len().min(BACKTEST_TURNS);
    let refusal = if tried >= FEWEST_TURNS_TO_REFUSE && hits.len() * 3 > tried {
        Some(Refusal::TooOften { hits: hits.len(), turns: tried })
    } else {
        known_files.and_then(|files| unknown_glob(check, turns, files, &mut engines)).map(Refusal::UnknownGlob)
    };
    Backtest { turns: tried, hits, refusal }
}

fn find_hits(rule: &Rule, turns: &[LoggedTurn], engines: &mut Engines) -> Vec<Hit> {
    let first_tried = turns.len().saturating_sub(BACKTEST_TURNS);
    let mut histories: HashMap<&str, History> = HashMap::new();
    let mut hits = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        let history = histories.entry(&turn.session).or_default();
        history.prompt(&turn.prompt);
        let mut is_wanted = index >= first_tried;
        let mut try_action = |action: Action, call: Option<usize>, history: &History| {
            if is_wanted && let Ok(Some(found)) = rule.fires(action, history, &mut Searcher::new(engines)) {
                hits.push(Hit { turn: index, call, excerpt: text::one_line(found, EXCERPT_LENGTH) });
                is_wanted = false;
            }
        };
        for (position, call) in turn.calls.iter().enumerate() {
            try_action(Action::Call(call), Some(position), history);
            history.record(call);
        }
        if let Some(answer) = &turn.answer {
            try_action(Action::Finish { answer }, None, history);
        }
    }
    hits
}

fn unknown_glob(check: &Check, turns: &[LoggedTurn], known_files: &[String], engines: &mut Engines) -> Option<String> {
    let mut globs =
        check.path.iter().chain(&check.unless_edited).filter(|glob| !is_absolute(glob) && *glob != ANY_FILE);
    let unknown = globs.find(|glob| {
        let glob = Globs::new(std::slice::from_ref(*glob));
        let mut fits = |file: &File| glob.cover(file, &mut Searcher::new(engines)) == Ok(true);
        let mut edited = turns.iter().flat_map(|turn| &turn.calls).flat_map(|call| &call.steps).flat_map(Step::files);
        !edited.any(&mut fits) && !known_files.iter().any(|name| fits(&in_project(name)))
    });
    unknown.cloned()
}

fn in_project(relative: &str) -> File {
    File { absolute: String::new(), relative: Some(relative.to_owned()) }
}
