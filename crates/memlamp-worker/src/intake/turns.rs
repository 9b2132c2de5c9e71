//! Which turn an event belongs to, when a turn ends, and which run judges it.

use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::event::{Ending, Event, EventBody, StartSource, ToolKind};
use memlamp_core::history::{RunId, RunState};
use memlamp_core::log::LogKind;
use memlamp_core::paths;
use memlamp_core::settings::Writer;
use memlamp_store::{Outcome, Result, SessionId, Store, TurnId};

use crate::context::Configuration;

/// More turns than this in one request would leave each too little room.
const TURNS_PER_RUN: u32 = 12;

/// Use it within one commit.
pub(crate) struct Turns<'a> {
    pub store: &'a Store,
    pub configuration: &'a Configuration,
}

impl Turns<'_> {
    /// Logs a redacted event, unless it is there already. Returns the runs that it queued or added to.
    pub(super) fn add(&self, event: &Event) -> Result<Vec<RunId>> {
        let (store, mut runs) = (self.store, Vec::new());
        let session = store.see_session(event)?;
        self.note_agent_writes(event, session)?;
        if matches!(event.body, EventBody::BeforeTool(_)) || store.has_row(&event.id)? {
            return Ok(runs);
        }
        let turn = self.turn_for(event, session, &mut runs)?;
        store.add_event(event, session, turn)?;
        let Some(turn) = turn else { return Ok(runs) };
        if event.withheld.any() {
            store.add_withheld(turn, event.withheld)?;
        }
        if let EventBody::TurnEnd(end) = &event.body {
            store.set_ending(turn, end)?;
            store.set_clear_to_end(turn)?;
            runs.extend(self.end(turn, event.at)?);
            if let (Ending::Answered, Some(launch)) = (end.ending, &event.launch) {
                store.release_waiting(&launch.account)?;
            }
        }
        Ok(runs)
    }

    fn note_agent_writes(&self, event: &Event, session: SessionId) -> Result<()> {
        match &event.body {
            EventBody::BeforeTool(call) => call
                .changed
                .iter()
                .try_for_each(|file| self.store.begin_agent_write(session, &as_listed(file), event.at)),
            EventBody::AfterTool { call, .. } if call.kind == ToolKind::MemoryFileWrite => {
                call.changed.iter().try_for_each(|file| self.store.end_agent_write(session, &as_listed(file), event.at))
            }
            EventBody::TurnEnd(_) | EventBody::TurnCut | EventBody::SessionEnd => {
                self.store.end_agent_writes(session, event.at)
            }
            _ => Ok(()),
        }
    }

    /// The turn that the event belongs to. Ends the one before it where the event shows that it is over.
    fn turn_for(&self, event: &Event, session: SessionId, runs: &mut Vec<RunId>) -> Result<Option<TurnId>> {
        let latest = self.store.latest_turn(session)?;
        let open = latest.as_ref().filter(|turn| turn.is_open).map(|turn| turn.id);
        let has_same_prompt = latest.as_ref().is_some_and(|turn| turn.prompt_id == event.prompt_id);
        let begin = || self.store.begin_turn(session, event).map(Some);
        let is_answered = latest.as_ref().is_some_and(|turn| turn.is_answered);
        let mut end_open = || open.map_or(Ok(()), |turn| self.end_unanswered(turn, event).map(|run| runs.extend(run)));
        match &event.body {
            EventBody::SessionStart(StartSource::Compact) | EventBody::Compaction => Ok(None),
            EventBody::SessionStart(_) | EventBody::SessionEnd => end_open().map(|()| None),
            // A message that is typed while a turn runs has that turn's id.
            EventBody::Prompt { .. } if open.is_some() && has_same_prompt && event.prompt_id.is_some() => Ok(open),
            EventBody::Prompt { .. } => end_open().and_then(|()| begin()),
            EventBody::TurnCut => {
                runs.extend(open.map_or(Ok(None), |turn| self.cut(turn, event.at))?);
                Ok(None)
            }
            _ if open.is_some() => Ok(open),
            // A subagent may go on after its turn has ended; the turn that reports its result is judged.
            EventBody::AfterTool { .. } if event.subagent.is_some() => Ok(latest.map(|turn| turn.id)),
            // The same prompt can end several times. That is more work to judge only if something happened between, or
            // if this is its first answer, as after a long wait.
            EventBody::TurnEnd(end) if has_same_prompt && (is_answered || end.ending != Ending::Answered) => {
                Ok(latest.map(|turn| turn.id))
            }
            _ => begin(),
        }
    }

    /// Ends a turn that `next` shows to be over. In a session that has had a pause, one may have come between the two.
    fn end_unanswered(&self, turn: TurnId, next: &Event) -> Result<Option<RunId>> {
        if !next.sensitive {
            self.store.set_clear_to_end(turn)?;
        }
        self.end(turn, next.at)
    }

    /// Ends a turn that is open, and gives it to its session's next run.
    pub(super) fn end(&self, turn: TurnId, at: Millis) -> Result<Option<RunId>> {
        if !self.store.end_turn(turn, at)? || !self.is_judged(turn)? {
            return Ok(None);
        }
        let untried = self.store.untried_run(turn)?.filter(|(_, turns)| *turns < TURNS_PER_RUN);
        let run = untried.map_or_else(|| self.store.add_turn_run(turn, at), |(run, _)| Ok(run))?;
        self.store.add_to_run(turn, run).map(|()| Some(run))
    }

    /// What the user asked to have remembered before a pause began is still wanted. Nothing else of that turn is sent.
    fn cut(&self, turn: TurnId, at: Millis) -> Result<Option<RunId>> {
        self.store.set_cut(turn)?;
        if self.configuration.signals.must_be_drafted(self.store.events_of_turn(turn)?.iter()) {
            return self.end(turn, at);
        }
        self.skip(turn, at, "a pause began before the turn ended, so it was not sent to the judge")
    }

    /// Ends a turn whose run was purged. If the purge left the turn whole, it is judged again.
    pub fn end_after_purge(&self, turn: TurnId, at: Millis) -> Result<Option<RunId>> {
        if self.store.events_of_turn(turn)?.iter().any(|event| event.kind == LogKind::Answer) {
            return self.end(turn, at);
        }
        self.skip(turn, at, "part of the turn was purged")
    }

    fn skip(&self, turn: TurnId, at: Millis, reason: &str) -> Result<Option<RunId>> {
        if !self.store.end_turn(turn, at)? || !self.is_judged(turn)? {
            return Ok(None);
        }
        let run = self.store.add_turn_run(turn, at)?;
        self.store.add_to_run(turn, run)?;
        self.store.set_outcome(run, &Outcome::new(RunState::Skipped, reason)).map(|()| Some(run))
    }

    /// Where the agent is the writer, a turn gets no run.
    fn is_judged(&self, turn: TurnId) -> Result<bool> {
        let session = self.store.session_of_turn(turn)?;
        let writer = session.map(|session| {
            self.configuration.file.for_project(&session.workspace.root).writer_of(session.has_no_model)
        });
        Ok(writer == Some(Writer::Background))
    }
}

/// A memory is known by its folder's real path and its own name, since the file may be a link.
fn as_listed(file: &Path) -> PathBuf {
    paths::resolve(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default())
}
