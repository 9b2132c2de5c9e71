//! A transcript's events, turn by turn.

use std::iter::Peekable;

use memlamp_core::clock::Millis;
use memlamp_core::event::{Event, EventBody, Withheld};
use memlamp_core::pause::Subject;
use memlamp_core::text;
use memlamp_hosts::{Transcript, TranscriptEvent};
use memlamp_store::ProjectMoves;

use super::plan::Planned;

pub(super) struct Turns {
    events: Peekable<Transcript>,
}

/// What a turn's first event says of it.
pub(super) struct TurnStart {
    /// The same in every copy of the turn.
    pub key: String,
    pub at: Millis,
    /// The session that wrote it, which for a copy may not be the transcript's own.
    pub session: String,
    pub prompt_id: Option<String>,
    /// The host began it, as with the report of a task that an earlier turn left running.
    pub is_continuation: bool,
}

impl Turns {
    pub fn new(transcript: Transcript) -> Self {
        Self { events: transcript.peekable() }
    }

    /// The events of the turn before must all have been taken.
    pub fn next_start(&mut self) -> Option<TurnStart> {
        let TranscriptEvent { id, at, session, prompt_id, body, .. } = self.events.peek()?;
        let prompt = if let EventBody::Prompt { text, .. } = body { text.as_str() } else { "" };
        Some(TurnStart {
            key: text::digest(format!("turn {id} {at} {prompt}")),
            at: *at,
            session: session.clone(),
            prompt_id: prompt_id.clone(),
            is_continuation: matches!(body, EventBody::Prompt { typed: false, .. }),
        })
    }

    /// The events up to the next prompt.
    pub fn events(&mut self) -> impl Iterator<Item = TranscriptEvent> {
        let first = self.events.next();
        let rest = std::iter::from_fn(|| self.events.next_if(|event| !matches!(event.body, EventBody::Prompt { .. })));
        first.into_iter().chain(rest)
    }
}

/// The session with the paths that this event touched, as a hook would have asked the pauses about it.
pub(super) fn subject_of<'a>(planned: &'a Planned, event: &'a TranscriptEvent, moves: &ProjectMoves) -> Subject<'a> {
    let mut subject = Subject { searched: event.searched.clone(), ..planned.subject() };
    subject.touched = match &event.body {
        EventBody::AfterTool { call, .. } | EventBody::Refusal(call) => [&call.read[..], &call.changed].concat(),
        EventBody::Prompt { text, .. } | EventBody::Remark { text, .. } => {
            planned.host.mentioned_files(text, &event.cwd)
        }
        _ => Vec::new(),
    };
    subject.touched.extend(event.cwd.is_absolute().then(|| event.cwd.clone()));
    let moved: Vec<_> = subject.touched.iter().filter_map(|path| moves.new_path(path, event.at)).collect();
    subject.touched.extend(moved);
    if let EventBody::AfterTool { output, .. } = &event.body {
        subject.output = output;
    }
    subject
}

/// `position` is the event's in its turn. Ids that are in order of time keep their index quick to add to.
pub(super) fn to_event(planned: &Planned, turn: &TurnStart, position: usize, event: TranscriptEvent) -> Event {
    Event {
        id: format!("past-{:011x}-{}-{position:x}", turn.at, turn.key),
        at: if event.at > 0 { event.at } else { planned.session.began },
        host: planned.host.id().to_owned(),
        session: planned.session.id.clone(),
        workspace: planned.session.workspace.clone(),
        cwd: event.cwd,
        transcript: None,
        prompt_id: event.prompt_id,
        subagent: None,
        withheld: Withheld::default(),
        sensitive: event.sensitive,
        launch: None,
        leaves_tasks: false,
        unattended: planned.session.is_unattended,
        body: event.body,
    }
}
