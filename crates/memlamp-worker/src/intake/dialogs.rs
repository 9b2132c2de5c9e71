//! What the user typed in a dialog, and what they refused, reaches no hook. It is read from the turn's part of the
//! host's transcript once the turn has ended, and only for the time that hooks found free of pauses.

use std::path::Path;
use std::time::{Duration, Instant};

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_core::event::{Ending, Event, EventBody, RemarkKind, Withheld};
use memlamp_core::history::RunId;
use memlamp_core::log::LogKind;
use memlamp_core::pause::Subject;
use memlamp_hosts::{TranscriptEvent, TranscriptPart};
use memlamp_store::{Session, Store, UnreadTurn};

use crate::Result;
use crate::accounts::Accounts;
use crate::context::Context;

/// A transcript lags the hook that ends a turn by about a tenth of a second. It is waited for this long.
const LONGEST_LAG: Millis = SECOND;
const POLL: Duration = Duration::from_millis(20);
/// How much of a transcript's end is read first, in bytes. More is read until the turn's start is in it.
const FIRST_STRETCH: u64 = 256 << 10;

pub(crate) struct Dialogs<'a> {
    pub context: &'a Context,
    pub accounts: &'a Accounts,
}

/// What a stretch of the transcript holds of one turn.
#[derive(Default)]
struct TurnPart {
    events: Vec<TranscriptEvent>,
    has_start: bool,
    has_end: bool,
}

impl Dialogs<'_> {
    /// Logs them for the ended turns of this run's session, or of all sessions.
    pub fn take_in(&self, run: Option<RunId>) -> Result<()> {
        for turn in self.context.db.look_up(|store| store.unread_turns(run))? {
            let Some(session) = self.context.db.look_up(|store| store.session_of_turn(turn.id))? else { continue };
            let transcript = session.transcript.as_deref().filter(|file| file.is_file());
            if transcript.is_some() && self.context.is_paused(&session.workspace, Some(&session.key)) {
                continue;
            }
            let found = transcript.map(|file| read_when_written(file, &turn)).unwrap_or_default();
            let events = self.fit_to_keep(found, &session, &turn);
            let requeued = self.context.db.step(|store| store.atomically(|| add(store, &turn, &events)))?;
            if let Some(run) = requeued {
                self.context.announce_run(run);
            }
            if !events.is_empty() {
                self.context.wakeups.chore(|due| due.log = true);
            }
        }
        Ok(())
    }

    /// The events, redacted, up to the first that a pause covers.
    fn fit_to_keep(&self, found: Vec<TranscriptEvent>, session: &Session, turn: &UnreadTurn) -> Vec<Event> {
        let (configuration, mut events) = (self.context.configuration(), Vec::new());
        let secrets = self.accounts.secrets(&turn.launch).unwrap_or_default();
        for TranscriptEvent { id, at, cwd, sensitive, searched, body, .. } in found {
            let mut subject = Subject { searched, ..Subject::new(&session.workspace, Some(&session.key)) };
            if let EventBody::Refusal(call) = &body {
                subject.touched = [&call.read[..], &call.changed].concat();
            }
            let withheld = Withheld { observations: turn.without_observations, ..Withheld::default() };
            let mut event = Event {
                id,
                at: at.min(turn.clear_until).max(turn.started),
                host: turn.host.clone(),
                session: session.key.clone(),
                workspace: session.workspace.clone(),
                cwd,
                transcript: None,
                prompt_id: turn.prompt_id.clone(),
                subagent: None,
                unattended: false,
                leaves_tasks: false,
                withheld: withheld.union(self.context.ruling(&subject).withheld()),
                sensitive,
                launch: None,
                body,
            };
            configuration.redactor.clean(&mut event, &secrets);
            let is_paused = event.withheld.everything;
            event.sensitive |= !event.is_kept();
            events.push(event);
            if is_paused {
                break;
            }
        }
        events
    }
}

/// Returns the turn's run if it has been queued again, having been taken for one that held nothing.
fn add(store: &Store, turn: &UnreadTurn, events: &[Event]) -> memlamp_store::Result<Option<RunId>> {
    if !store.set_read(turn.id)? || events.is_empty() {
        return Ok(None);
    }
    let (logged, mut has_words) = (store.events_of_turn(turn.id)?, false);
    let is_logged = |kind, words: &str| logged.iter().any(|own| own.kind == kind && own.text.words.contains(words));
    for event in events {
        let session = store.see_session(event)?;
        let is_new = match &event.body {
            EventBody::Remark { text, .. } => !text.trim().is_empty(),
            EventBody::TurnEnd(end) => !is_logged(LogKind::TurnEnd, &end.answer),
            _ => true,
        };
        if is_new && event.is_kept() && !store.has_row(&event.id)? {
            store.add_event(event, session, Some(turn.id))?;
            has_words |= matches!(event.body, EventBody::Remark { .. });
        }
    }
    let Some(run) = store.run_skipped_unasked(turn.id)?.filter(|_| has_words) else { return Ok(None) };
    store.requeue(run).map(|()| Some(run))
}

fn read_when_written(file: &Path, turn: &UnreadTurn) -> Vec<TranscriptEvent> {
    let wait = (turn.clear_until + LONGEST_LAG - clock::now()).clamp(0, LONGEST_LAG);
    let deadline = Instant::now() + Duration::from_millis(wait as u64);
    let (mut part, mut length_read) = (TurnPart::default(), 0);
    loop {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        if length != length_read {
            (part, length_read) = (read_from_end(file, length, turn), length);
        }
        if part.has_end || Instant::now() >= deadline {
            return part.events;
        }
        std::thread::sleep(POLL);
    }
}

fn read_from_end(file: &Path, length: u64, turn: &UnreadTurn) -> TurnPart {
    let mut stretch = FIRST_STRETCH;
    loop {
        let wanted = TranscriptPart { from: length.saturating_sub(stretch), without_tool_results: true };
        let Ok(events) = memlamp_hosts::by_id(&turn.host).read_transcript(file, wanted) else {
            return TurnPart { has_end: true, ..TurnPart::default() };
        };
        let part = part_of(turn, events);
        if part.has_start || wanted.from == 0 {
            return part;
        }
        stretch *= 4;
    }
}

fn part_of(turn: &UnreadTurn, events: impl Iterator<Item = TranscriptEvent>) -> TurnPart {
    let (mut part, mut is_inside) = (TurnPart::default(), false);
    for event in events {
        let is_by_id = event.prompt_id.is_some() && turn.prompt_id.is_some();
        let is_first_of_prompt = is_by_id && !turn.continues;
        let is_own =
            (!is_by_id || event.prompt_id == turn.prompt_id) && (is_first_of_prompt || event.at >= turn.started);
        // The transcript may be stamped a little later than the hook that saw the same moment.
        let is_clear = event.at <= turn.clear_until || (turn.is_clear_to_end && is_first_of_prompt && !part.has_end);
        let is_prompt = matches!(event.body, EventBody::Prompt { .. });
        part.has_start |= if is_own { is_prompt && !is_inside } else { event.at < turn.started };
        part.has_end |= if is_own { matches!(event.body, EventBody::TurnEnd(_)) } else { is_inside && is_prompt };
        is_inside |= is_own;
        let is_wanted = match &event.body {
            // A host whose hooks have ids for prompts gives them its queued messages too.
            EventBody::Remark { kind, .. } => *kind != RemarkKind::Queued || turn.prompt_id.is_none(),
            EventBody::TurnEnd(end) => end.ending == Ending::Interrupted,
            body => matches!(body, EventBody::Refusal(_)),
        };
        if is_own && is_clear && is_wanted {
            part.events.push(event);
        }
    }
    part
}
