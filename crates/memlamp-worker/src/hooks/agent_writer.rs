//! With `writer = "agent"` nothing is saved in the background, so the agent is prompted to save.

use memlamp_core::event::{Decision, Ending, Event, EventBody, TurnEnd};
use memlamp_core::settings::{Escalation, Settings, StopMode, Writer};

use super::{HookResponder, Hooks};
use crate::Result;

const NUDGE: &str = "memlamp: the user may be correcting you, or saying how they want things done. If that should hold in \
    future sessions, save it with memlamp's remember tool.";
const REMINDER: &str = "memlamp: the user corrected you in this turn, and nothing was saved. If the correction should hold \
    in future sessions, call memlamp's remember tool now. Otherwise just finish.";
const CHECKPOINT: &str = "memlamp checkpoint: if the last few turns brought a preference, a decision or a hard-won fact that \
    the repository does not record, save it with memlamp's remember tool. Otherwise just finish, and do not mention this.";

impl Hooks {
    /// Makes the agent the writer in a session whose turns nothing can judge. Returns what its start says of that.
    pub(super) fn let_agent_write(&self, event: &Event, settings: &mut Settings) -> Option<String> {
        let mut sessions = self.sessions.lock();
        let session = sessions.session(&event.session);
        if let Some(launch) = &event.launch {
            session.has_no_model = launch.no_model.is_some();
        }
        if settings.writer_of(session.has_no_model) == settings.writer {
            return None;
        }
        settings.writer = Writer::Agent;
        let why =
            event.launch.as_ref()?.no_model.as_ref().filter(|_| matches!(event.body, EventBody::SessionStart(_)))?;
        let host = memlamp_hosts::by_id(&event.host).name();
        Some(format!("{host} cannot judge this session's turns, since {why}. Its agent saves memories instead."))
    }
}

impl HookResponder<'_> {
    fn agent_may_save(&self) -> bool {
        self.settings.writer == Writer::Agent && !self.event.withheld.everything
    }

    pub(super) fn nudge(&mut self, prompt: &str) {
        if self.agent_may_save()
            && self.settings.escalation != Escalation::Off
            && self.hooks.context.configuration().signals.asks_for_memory(prompt)
        {
            self.hooks.sessions.lock().session(&self.event.session).owes_a_memory = true;
            self.answer.context.push(NUDGE.to_owned());
        }
    }

    /// Makes the agent go on once at most in a turn, so it cannot loop.
    pub(super) fn checkpoint(&mut self, end: &TurnEnd) -> Result<()> {
        if !self.agent_may_save() || end.ending != Ending::Answered || end.continued {
            return Ok(());
        }
        let turn =
            self.hooks.context.db.look_up(|store| store.prompt_count(&self.event.workspace, &self.event.session))?;
        let mut sessions = self.hooks.sessions.lock();
        let session = sessions.session(&self.event.session);
        if std::mem::replace(&mut session.is_settled, true) {
            return Ok(());
        }
        if session.owes_a_memory && self.settings.escalation == Escalation::Block {
            self.answer.decision = Some(Decision::Refuse(REMINDER.to_owned()));
        } else if self.settings.stop_mode == StopMode::Checkpoints && self.settings.schedule.is_due(turn) {
            // Context also makes the agent go on, and unlike a refusal it is not shown to the user as a problem.
            self.answer.context.push(CHECKPOINT.to_owned());
        }
        Ok(())
    }
}
