//! Messages that the user typed while a turn ran, and that the agent read before it ended.

use std::collections::VecDeque;

use super::line::{self, Line};

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<String>,
    /// The messages of this turn that were given on leaving the queue. Some clients attach them as well.
    given: Vec<String>,
}

impl Queue {
    /// Older clients show that a message was read only by removing it, without saying which.
    pub fn operate(&mut self, line: &Line) -> Option<String> {
        match line.operation.text()?.as_str() {
            "enqueue" => self.waiting.push_back(line::text_of(&line::blocks(line.content))),
            "popAll" => self.waiting.clear(),
            "remove" if !line.content.is_present() => {
                let message = self.waiting.pop_front()?;
                self.given.push(message.clone());
                return Some(message);
            }
            _ => drop(self.waiting.pop_front()),
        }
        None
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
