//! Gets an event to the worker in time, or else into the spool.

use std::time::Instant;

use memlamp_core::event::{Event, EventBody, HookAnswer, ToolKind, Warning};
use memlamp_core::launch::Secrets;
use memlamp_core::paths::{self, Paths};
use memlamp_core::redact::Redactor;
use memlamp_core::settings::SettingsFile;
use memlamp_ipc::{Client, ClientError, Hook, spool};

pub struct EventSender<'a> {
    pub paths: &'a Paths,
    pub settings: &'a SettingsFile,
    pub secrets: &'a Secrets,
    /// After Quit no worker is asked or started.
    pub is_quit: bool,
    pub has_checks_on: bool,
}

impl EventSender<'_> {
    /// `None` if nobody has said how things stand.
    pub fn send(&self, mut event: Event) -> Option<HookAnswer> {
        if (event.is_kept() || may_be_answered(&event.body) || (self.has_checks_on && concerns_checks(&event.body)))
            && !self.is_quit
            && !spool::worker_is_away(self.paths)
            && let Some(answer) = self.ask_worker(&event)
        {
            return Some(answer);
        }
        if event.body.empties_context() && !self.is_quit {
            let _ = paths::open_private(&self.paths.missed_start(&event.session));
        }
        if event.is_kept() {
            Redactor::new(&self.settings.general.patterns.0).clean(&mut event, self.secrets);
            if let Err(error) = spool::append(self.paths, &event) {
                crate::note_error(self.paths, &error.to_string());
                let problem = Warning { message: format!("Nothing can be recorded: {error}"), remedy: String::new() };
                return Some(HookAnswer { problem: Some(problem), ..HookAnswer::default() });
            }
        }
        None
    }

    fn ask_worker(&self, event: &Event) -> Option<HookAnswer> {
        let timeout = event.body.timeout();
        let start = Instant::now();
        let ask = || {
            let client = Client::starting(self.paths).within(timeout.saturating_sub(start.elapsed()));
            client.call(Hook { event: event.clone(), secrets: self.secrets.clone() })
        };
        // A worker that dies in mid-request is replaced at once. The event's id keeps it from counting twice.
        let outcome = ask().or_else(|error| if matches!(error, ClientError::Broken(_)) { ask() } else { Err(error) });
        if let Err(error @ (ClientError::TimedOut | ClientError::CannotStart(_))) = &outcome {
            let _ = spool::mark_worker_away(self.paths);
            if matches!(error, ClientError::CannotStart(_)) {
                crate::note_error(self.paths, &error.to_string());
            }
        }
        outcome.ok()
    }
}

/// Whether the worker could have anything to say to an event that it does not log.
fn may_be_answered(body: &EventBody) -> bool {
    match body {
        EventBody::BeforeTool(call) => {
            !matches!(call.kind, ToolKind::Shell | ToolKind::Other) || !call.read.is_empty() || !call.changed.is_empty()
        }
        EventBody::AfterTool { failed, .. } => *failed,
        EventBody::SessionStart(_) | EventBody::SubagentStart | EventBody::Prompt { .. } | EventBody::SessionEnd => {
            true
        }
        EventBody::Proposal(_)
        | EventBody::TurnEnd(_)
        | EventBody::TurnCut
        | EventBody::Compaction
        | EventBody::BatchEnd => false,
        EventBody::Refusal(_) | EventBody::Remark { .. } => false,
    }
}

/// Checks go on in a paused turn, as recall does.
fn concerns_checks(body: &EventBody) -> bool {
    matches!(body, EventBody::BeforeTool(_) | EventBody::BatchEnd | EventBody::TurnEnd(_))
}
