//! What checks need to know of a session's past, in bounded memory.

use std::collections::VecDeque;

use memlamp_core::call::{CallDetail, File, Step};
use memlamp_core::{limits, text};

/// How many different files are remembered, and how many different commands.
const MOST_ENTRIES: usize = 1_000;
/// How much of a command's start is remembered, in bytes.
const COMMAND_START: usize = 500;

/// Counts the session's edits and commands, from 1.
pub(crate) type Serial = u64;

/// The files that were edited, the commands that ran, and the last typed prompt. Subagents' deeds count too.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub(crate) edits: Recent<File>,
    pub(crate) commands: Recent<String>,
    pub(crate) prompt: String,
    /// The last serial before this turn.
    pub(crate) turn_start: Serial,
    pub(crate) last: Serial,
    pub(crate) is_lost: bool,
}

/// The latest time of each value, oldest first.
#[derive(Debug, Clone)]
pub(crate) struct Recent<T> {
    entries: VecDeque<(Serial, T)>,
    /// The serial of the newest entry that was dropped for room, or 0.
    pub forgotten: Serial,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), forgotten: 0 }
    }
}

impl<T: PartialEq> Recent<T> {
    fn push(&mut self, serial: Serial, value: T) {
        if let Some(at) = self.entries.iter().rposition(|(_, known)| *known == value) {
            self.entries.remove(at);
        } else if self.entries.len() == MOST_ENTRIES
            && let Some((oldest, _)) = self.entries.pop_front()
        {
            self.forgotten = oldest;
        }
        self.entries.push_back((serial, value));
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (Serial, &T)> {
        self.entries.iter().rev().map(|(serial, value)| (*serial, value))
    }
}

impl History {
    /// Begins a turn with a prompt of the user's. What they pasted into it asks for nothing.
    pub fn prompt(&mut self, prompt: &str) {
        if !self.is_lost {
            let typed = Vec::from_iter(memlamp_core::authorship::typed(prompt)).join("\n");
            self.prompt = text::head_and_tail(&typed, limits::MESSAGE).into_owned();
            self.turn_start = self.last;
        }
    }

    /// For a session whose first edits and commands are not known.
    pub fn without_its_start() -> Self {
        let mut history = Self { last: 1, ..Self::default() };
        (history.edits.forgotten, history.commands.forgotten) = (1, 1);
        history
    }

    /// Records a call that ran, even if it failed.
    pub fn record(&mut self, call: &CallDetail) {
        if self.is_lost {
            return;
        }
        for step in &call.steps {
            // A command's files come first, so that `make lint > report` has run since the last edit.
            for file in step.files() {
                self.last += 1;
                self.edits.push(self.last, file.clone());
            }
            if let Step::Command { text, .. } = step {
                self.last += 1;
                self.commands.push(self.last, text[..text.floor_char_boundary(COMMAND_START)].to_owned());
            }
        }
    }

    /// Drops all of it and records no more. Checks that need a history or a prompt no longer fire.
    pub fn lose(&mut self) {
        *self = Self { is_lost: true, ..Self::default() };
    }
}
