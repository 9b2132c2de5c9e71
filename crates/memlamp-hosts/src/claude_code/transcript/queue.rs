//! Messages that the user typed while a turn ran, and that the agent read before it ended.

use std::collections::VecDeque;

use super::line::{self, Line};
use crate::claude_code::hook::DIALECT;

/// More than a person types in one turn. Past it, the oldest are forgotten.
const MOST_WAITING: usize = 200;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<String>,
    /// The messages of this turn that were given on leaving the queue. Some clients attach them as well.
    given: Vec<String>,
}

impl Queue {
    /// Older clients show that a message was read only by removing it, without saying which.
    pub fn operate(&mut self, line: &Line) -> Option<String> {
        self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
        self.given.drain(..self.given.len().saturating_sub(MOST_WAITING));
        match line.operation.text()?.as_str() {
            "enqueue" => self.waiting.push_back(line::text_of(&line::blocks(line.content))),
            "popAll" => self.waiting.clear(),
            "remove" if !line.content.is_present() => {
                let message = self.take()?;
                self.given.push(message.clone());
                return Some(message);
            }
            _ => drop(self.take()),
        }
        None
    }

    /// The user's messages go before the client's own notices.
    fn take(&mut self) -> Option<String> {
        self.waiting.remove(self.waiting.iter().position(|message| DIALECT.is_typed(message)).unwrap_or(0))
    }

    pub fn attached(&mut self, line: &Line) -> Option<String> {
        let [kind, prompt, mode, origin] = line.attachment.fields(["type", "prompt", "commandMode", "origin"]);
        let is_message = kind.is_text("queued_command") && (!mode.is_present() || mode.is_text("prompt"));
        let message = (is_message && line::may_be_human(origin)).then(|| line::text_of(&line::blocks(prompt)))?;
        (!self.given.contains(&message)).then_some(message)
    }

    pub fn begin_turn(&mut self) {
        self.given.clear();
    }
}
