//! How often a check may stop an agent.
//!
//! ```text
//! armed ─ fires ─▶ holding ─ the batch ends ─▶ told ─ fires ─▶ quiet
//!   ▲                                            │               │
//!   ├─────────────── a typed prompt ─────────────┘               │
//!   └─────────────── a compaction ───────────────────────────────┘
//! ```

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use memlamp_core::call::CallDetail;

use crate::action::Action;
use crate::history::History;
use crate::set::{CheckKey, CheckSet};

/// Past this many states, those of subagents, which have mostly ended, are dropped at the next prompt.
const MOST_STATES: usize = 1_000;
/// An agent that makes the very same call more often than this is insisting, even if the end of its batch was missed.
const MOST_HOLDS_OF_ONE_CALL: u32 = 2;

/// One session's history, and each check's state for each of its agents. A cleared session starts with a new one.
///
/// | When | Call |
/// |---|---|
/// | The user types a prompt | [`prompt`](Self::prompt) |
/// | The user types one while the turn runs | [`remark`](Self::remark) |
/// | A tool is about to run | [`before_call`](Self::before_call) |
/// | A tool ran or failed | [`after_call`](Self::after_call) |
/// | The agent has the results of a batch of calls | [`batch_ended`](Self::batch_ended) |
/// | The main agent is about to end its turn | [`before_finish`](Self::before_finish) |
/// | The turn or the session has ended | [`turn_ended`](Self::turn_ended) |
/// | The context was compacted | [`compacted`](Self::compacted) |
/// | A pause touches the session | [`paused`](Self::paused) |
///
/// `subagent` is `None` for the main agent.
#[derive(Debug, Clone, Default)]
pub struct Session {
    history: History,
    /// A check that has no state is armed.
    states: BTreeMap<Subject, State>,
    has_held_finish: bool,
    /// For each agent, a hash of the call that was last held in its batch, and how often in a row.
    last_held: BTreeMap<Option<String>, (u64, u32)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    subagent: Option<String>,
    check: CheckKey,
}

#[derive(Debug, Clone, Copy)]
struct State {
    stage: Stage,
    /// Whether the stop has yet to be reported as heeded or overruled.
    is_open: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The agent has not seen the rule yet, so the other calls of its batch are held too.
    Holding,
    Told,
    Quiet,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The checks whose rules the agent is to be shown, in one stop. Empty if the action goes through.
    pub held_by: Vec<CheckKey>,
    pub events: Vec<Event>,
}

/// Something to count. Each `Stopped` is followed by at most one `Heeded` or `Overruled` for that check and agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub kind: EventKind,
    pub check: CheckKey,
    pub subagent: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// Once for a batch, however many of its calls were held.
    Stopped,
    /// The agent was told, and the check did not fire again in that turn.
    Heeded,
    /// The agent was told, and the check fired again.
    Overruled,
}

impl Verdict {
    pub fn holds(&self) -> bool {
        !self.held_by.is_empty()
    }
}

impl Subject {
    fn event(&self, kind: EventKind) -> Event {
        Event { kind, check: self.check.clone(), subagent: self.subagent.clone() }
    }
}

impl Session {
    /// Begins a turn, and ends the last one if that is still open. Text that the host sends on its own is no prompt.
    pub fn prompt(&mut self, text: &str) -> Vec<Event> {
        let events = self.turn_ended();
        let is_crowded = self.states.len() > MOST_STATES;
        self.states.retain(|subject, state| state.stage == Stage::Quiet && !(is_crowded && subject.subagent.is_some()));
        self.has_held_finish = false;
        self.last_held.clear();
        self.history.prompt(text);
        events
    }

    /// The turn goes on, with what it has edited and been told.
    pub fn remark(&mut self, text: &str) {
        let turn_start = self.history.turn_start;
        self.history.prompt(text);
        self.history.turn_start = turn_start;
    }

    pub fn before_call(&mut self, checks: &CheckSet, subagent: Option<&str>, call: &CallDetail) -> Verdict {
        let firing = checks.firing(Action::Call(call), &self.history);
        if firing.is_empty() {
            return Verdict::default();
        }
        let (agent, hash) = (subagent.map(str::to_owned), hash_of(call));
        let holds = self.last_held.get(&agent).filter(|(last, _)| *last == hash).map_or(0, |(_, holds)| *holds);
        if holds >= MOST_HOLDS_OF_ONE_CALL {
            self.batch_ended(subagent);
        }
        let verdict = self.decide(firing, subagent, true);
        if verdict.holds() {
            self.last_held.insert(agent, (hash, holds + 1));
        }
        verdict
    }

    /// Arms a check again whose stop never reached the agent.
    pub fn withdraw(&mut self, check: &CheckKey, subagent: Option<&str>) {
        self.states.remove(&Subject { subagent: subagent.map(str::to_owned), check: check.clone() });
    }

    /// Replaces the history, for a caller that has missed part of it. One that a pause took stays lost.
    pub fn restore(&mut self, history: History) {
        if !self.history.is_lost {
            self.history = history;
        }
    }

    /// Not for a call that was held or refused.
    pub fn after_call(&mut self, call: &CallDetail) {
        self.history.record(call);
    }

    /// For a host that reports no batches, call this straight after each verdict.
    pub fn batch_ended(&mut self, subagent: Option<&str>) {
        self.last_held.remove(&subagent.map(str::to_owned));
        for (subject, state) in &mut self.states {
            if state.stage == Stage::Holding && subject.subagent.as_deref() == subagent {
                state.stage = Stage::Told;
            }
        }
    }

    /// Call it for the answer after a hold too, which shows whether the agent heeded. It holds once a turn at most.
    /// `may_hold` is false when nobody attends the session, or while background tasks run.
    pub fn before_finish(&mut self, checks: &CheckSet, answer: &str, may_hold: bool) -> Verdict {
        self.batch_ended(None);
        let firing = checks.firing(Action::Finish { answer }, &self.history);
        let verdict = self.decide(firing, None, may_hold && !self.has_held_finish);
        self.has_held_finish |= verdict.holds();
        verdict
    }

    /// Reports the stops that were heeded. Checks stay told until the next prompt. While background tasks run, leave
    /// this to that prompt.
    pub fn turn_ended(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for (subject, state) in &mut self.states {
            if state.stage == Stage::Told && std::mem::take(&mut state.is_open) {
                events.push(subject.event(EventKind::Heeded));
            }
        }
        events
    }

    /// Arms the checks that were overruled, since the agent no longer knows their rules. The history stays.
    pub fn compacted(&mut self) {
        self.states.retain(|_, state| state.stage != Stage::Quiet);
    }

    /// From now on, checks that need the history or the prompt are skipped, and stops that are open get no outcome. The
    /// caller drops the events of a paused turn.
    pub fn paused(&mut self) {
        self.history.lose();
        for state in self.states.values_mut() {
            state.is_open = false;
        }
    }

    /// Unless `may_hold`, an armed check that fires stays armed and stops nothing.
    fn decide(&mut self, firing: Vec<&CheckKey>, subagent: Option<&str>, may_hold: bool) -> Verdict {
        let mut verdict = Verdict::default();
        for check in firing {
            let subject = Subject { subagent: subagent.map(str::to_owned), check: check.clone() };
            match (self.states.get_mut(&subject), may_hold) {
                (None, false) => {}
                (None, true) => {
                    verdict.held_by.push(check.clone());
                    verdict.events.push(subject.event(EventKind::Stopped));
                    self.states.insert(subject, State { stage: Stage::Holding, is_open: true });
                }
                (Some(state), _) if state.stage == Stage::Holding => verdict.held_by.push(check.clone()),
                (Some(state), _) => {
                    state.stage = Stage::Quiet;
                    if std::mem::take(&mut state.is_open) {
                        verdict.events.push(subject.event(EventKind::Overruled));
                    }
                }
            }
        }
        verdict
    }
}

/// An agent may describe the same command in other words, so a call that has steps is known by those.
fn hash_of(call: &CallDetail) -> u64 {
    let mut hasher = DefaultHasher::new();
    if call.steps.is_empty() {
        call.text.hash(&mut hasher)
    } else {
        call.steps.hash(&mut hasher)
    }
    hasher.finish()
}
