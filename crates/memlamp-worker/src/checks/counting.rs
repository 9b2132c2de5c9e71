//! Writes down what checks did, and tells the user of one that the agent keeps overruling.

use memlamp_core::event::{Event, EventBody, ToolKind};
use memlamp_core::launch::Secrets;
use memlamp_core::text;
use memlamp_ipc::{CheckState, Notice};
use memlamp_store::StopKey;

use super::Checks;
use super::following::{Count, Stop};
use super::standing::{OVERRULED_TO_RETIRE, Standing};
use crate::Result;

/// Of what was held, in characters.
const ACTION_LENGTH: usize = 200;

impl Checks {
    /// Returns lines for the user. Nothing is counted during a long job, since a hook does not wait for one.
    pub(super) fn count(&self, event: &Event, secrets: &Secrets, counts: &[(Count, Stop)]) -> Result<Vec<String>> {
        if counts.is_empty() {
            return Ok(Vec::new());
        }
        let has_stopped = counts.iter().any(|(count, _)| *count == Count::Stopped);
        let action = if has_stopped { self.describe(event, secrets) } else { String::new() };
        let Some(store) = self.context.db.writer_unless_busy() else { return Ok(Vec::new()) };
        store.atomically(|| {
            counts.iter().try_for_each(|(count, stop)| {
                let key = StopKey { event: &stop.event, check: &stop.check.check, version: &stop.check.memory };
                match count {
                    Count::Stopped => store.add_stop(event, key, &action),
                    Count::Heeded | Count::Overruled => store.settle_stop(key, *count == Count::Heeded),
                    Count::Withdrawn => store.delete_stop(key),
                }
            })
        })?;
        drop(store);
        let mut news = Vec::new();
        for (count, stop) in counts.iter().filter(|(count, _)| *count != Count::Stopped) {
            news.extend(self.review(event, stop)?.filter(|_| *count == Count::Overruled));
        }
        self.context.announce(Notice::Checks);
        Ok(news)
    }

    /// What was held, redacted as the log would have it.
    fn describe(&self, event: &Event, secrets: &Secrets) -> String {
        let mut event = event.clone();
        self.context.configuration().redactor.clean(&mut event, secrets);
        let EventBody::BeforeTool(call) = &event.body else { return "The end of a turn".to_owned() };
        let subject = match call.changed.first() {
            _ if call.kind == ToolKind::Shell => call.input.clone(),
            Some(file) => {
                let name = event.workspace.relative(file).unwrap_or_else(|| file.display().to_string());
                format!("{} {}", call.name, self.context.redact(&name))
            }
            None => format!("{} {}", call.name, call.input),
        };
        text::one_line(&subject, ACTION_LENGTH)
    }

    /// Looks whether a stop's outcome has changed its check's state. Returns what to say if it has just reached the limit.
    fn review(&self, event: &Event, stop: &Stop) -> Result<Option<String>> {
        let active = self.active(&event.workspace)?;
        let Some(before) = active.standings.iter().find(|standing| standing.key == stop.check) else { return Ok(None) };
        let standings = self.context.db.look_up(|store| Standing::read(store, &event.workspace, &before.memory))?;
        let now = &standings[before.position];
        if now.state != before.state {
            self.catalog.revise();
        }
        let (name, argument) = (text::one_line(&now.memory.name, 60), now.argument());
        let overruled = format!("The agent overruled a check of {name} three times in a row");
        Ok(match now.state {
            _ if now.overruled_in_a_row != OVERRULED_TO_RETIRE => None,
            CheckState::Retired => {
                Some(format!("{overruled}, so it is retired; `memlamp checks on {argument}` brings it back."))
            }
            CheckState::Doubted => {
                Some(format!("{overruled}. Keep it? It stays on unless you run `memlamp checks off {argument}`."))
            }
            _ => None,
        })
    }
}
