//! Where one session stands with the checks. It is kept in memory only; a restart costs at most a second stop.

use std::time::Instant;

use memlamp_checks::{CheckKey, CheckSet, EventKind, History, Session, Verdict};
use memlamp_core::call::CallDetail;
use memlamp_core::event::{Ending, Event, EventBody, StartSource, ToolKind};

use crate::intake::Spooled;

pub(super) struct Followed {
    session: Session,
    /// The stops of this turn that have been counted.
    stops: Vec<Stop>,
    /// The id of the prompt whose turn is running.
    open_prompt: Option<String>,
    /// The log has events of the session that this worker did not follow.
    pub lacks_history: bool,
    /// Lines for the user that arose in a subagent.
    pub news: Vec<String>,
    pub last_seen: Instant,
}

/// One check's part in one stop.
#[derive(Debug, Clone)]
pub(super) struct Stop {
    pub event: String,
    pub check: CheckKey,
    subagent: Option<String>,
    /// The id of the call that was held, if the host gave one.
    call: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Count {
    Stopped,
    Heeded,
    Overruled,
    /// It never reached the agent, or a pause has since touched its turn.
    Withdrawn,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub held_by: Vec<CheckKey>,
    pub is_new_stop: bool,
    pub counts: Vec<(Count, Stop)>,
}

impl Followed {
    /// For the first event of the session that this worker sees.
    pub fn new(event: &Event) -> Self {
        let mut session = Session::default();
        let is_start = matches!(event.body, EventBody::SessionStart(StartSource::Startup | StartSource::Clear));
        // The log has neither what a fork was copied from, nor what a pause withheld.
        if event.body == EventBody::SessionStart(StartSource::Fork) || (event.sensitive && !is_start) {
            session.paused();
        }
        Self {
            session,
            stops: Vec::new(),
            open_prompt: None,
            lacks_history: !is_start,
            news: Vec::new(),
            last_seen: Instant::now(),
        }
    }

    pub fn restore(&mut self, history: History) {
        self.lacks_history = false;
        self.session.restore(history);
    }

    /// Takes in the events that came through the spool. Returns the outcomes of the turn that they ended.
    pub fn catch_up(&mut self, event: &Event, spooled: Spooled) -> Vec<(Count, Stop)> {
        self.lacks_history = true;
        if spooled.has_compaction {
            self.session.compacted();
        }
        if !spooled.has_prompt {
            return Vec::new();
        }
        // The prompt's words come with the history.
        let outcomes = self.session.prompt("");
        let counts = outcomes.into_iter().filter_map(|counted| self.count(event, counted)).collect();
        (self.stops, self.open_prompt) = (Vec::new(), None);
        counts
    }

    /// After `deadline` the hook no longer waits, so the action goes through whatever the checks say.
    pub fn follow(&mut self, event: &Event, detail: &CallDetail, checks: &CheckSet, deadline: Instant) -> Outcome {
        self.last_seen = Instant::now();
        let mut outcome = Outcome::default();
        let begins_turn = matches!(event.body, EventBody::Prompt { typed: true, .. }) && !self.is_in_open_turn(event);
        if event.withheld.any() {
            self.session.paused();
            // A new prompt is not part of the turn that these stops were in.
            let stops = std::mem::take(&mut self.stops).into_iter().filter(|_| !begins_turn);
            outcome.counts.extend(stops.map(|stop| (Count::Withdrawn, stop)));
        }
        if let EventBody::AfterTool { call, .. } = &event.body {
            // The hook had given up waiting, so the call ran although it was held.
            for stop in self.stops.extract_if(.., |stop| stop.call.as_ref() == Some(&call.id)) {
                self.session.withdraw(&stop.check, stop.subagent.as_deref());
                outcome.counts.push((Count::Withdrawn, stop));
            }
        }
        let Verdict { mut held_by, mut events } = self.evaluate(event, detail, checks);
        if Instant::now() > deadline {
            held_by.clear();
            for stop in events.extract_if(.., |counted| counted.kind == EventKind::Stopped) {
                self.session.withdraw(&stop.check, stop.subagent.as_deref());
            }
        }
        outcome.is_new_stop = events.iter().any(|event| event.kind == EventKind::Stopped);
        if !event.withheld.any() {
            outcome.counts.extend(events.into_iter().filter_map(|counted| self.count(event, counted)));
        }
        if begins_turn || (ends_turn(event) && held_by.is_empty()) {
            self.stops.clear();
            self.open_prompt = event.prompt_id.clone().filter(|_| begins_turn);
        }
        Outcome { held_by, ..outcome }
    }

    /// A message that is typed while a turn runs has that turn's id.
    fn is_in_open_turn(&self, event: &Event) -> bool {
        event.prompt_id.is_some() && event.prompt_id == self.open_prompt
    }

    fn evaluate(&mut self, event: &Event, detail: &CallDetail, checks: &CheckSet) -> Verdict {
        let is_in_turn = self.is_in_open_turn(event);
        let (session, subagent, mut verdict) = (&mut self.session, event.subagent.as_deref(), Verdict::default());
        match &event.body {
            EventBody::Prompt { text, typed: true } if is_in_turn => session.remark(text),
            EventBody::Prompt { text, typed: true } => verdict.events = session.prompt(text),
            EventBody::BeforeTool(_) => {
                verdict = session.before_call(checks, subagent, detail);
                if !memlamp_hosts::by_id(&event.host).reports_batches() {
                    session.batch_ended(subagent);
                }
            }
            // A command that failed has still run, but an edit that failed has changed nothing.
            EventBody::AfterTool { call, failed, .. } if !failed || call.kind == ToolKind::Shell => {
                session.after_call(detail);
            }
            EventBody::BatchEnd => session.batch_ended(subagent),
            EventBody::TurnEnd(end) if end.ending == Ending::Answered && subagent.is_none() => {
                verdict = session.before_finish(checks, &end.answer, !event.unattended && !event.leaves_tasks);
            }
            EventBody::SessionStart(StartSource::Compact) | EventBody::Compaction => session.compacted(),
            _ => {}
        }
        if ends_turn(event) && !verdict.holds() {
            verdict.events.extend(session.turn_ended());
        }
        verdict
    }

    /// `None` for the outcome of a stop that was not counted.
    fn count(&mut self, event: &Event, counted: memlamp_checks::Event) -> Option<(Count, Stop)> {
        let memlamp_checks::Event { kind, check, subagent } = counted;
        let count = match kind {
            EventKind::Heeded => Count::Heeded,
            EventKind::Overruled => Count::Overruled,
            EventKind::Stopped => {
                let call = match &event.body {
                    EventBody::BeforeTool(call) if !call.id.is_empty() => Some(call.id.clone()),
                    _ => None,
                };
                let stop = Stop { event: event.id.clone(), check, subagent, call };
                self.stops.push(stop.clone());
                return Some((Count::Stopped, stop));
            }
        };
        let stop = self.stops.iter_mut().rfind(|stop| stop.check == check && stop.subagent == subagent)?;
        stop.call = None;
        Some((count, stop.clone()))
    }
}

/// While background tasks run, the turn's stops may still be overruled.
fn ends_turn(event: &Event) -> bool {
    match event.body {
        EventBody::TurnEnd(_) => !event.leaves_tasks && event.subagent.is_none(),
        _ => event.body == EventBody::SessionEnd,
    }
}
