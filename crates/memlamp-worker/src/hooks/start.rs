//! What a session or a subagent is given at its start.

use std::sync::Arc;

use memlamp_core::event::{EventBody, StartSource};
use memlamp_core::log::{LogKind, LogRow};
use memlamp_core::settings::Writer;
use memlamp_recall::FolderIndex;

use super::HookResponder;
use crate::catalog::IndexState;
use crate::{Result, wording};

const HANDLED: &str = "memlamp handles memory in this session. After each turn it saves what is worth keeping, including \
    anything that the user asks you to remember or forget, and it brings memories back when they matter. Do not write or \
    edit memory files or MEMORY.md yourself, whatever other instructions say; such writes are refused.";
const AGENT_WRITES: &str = "memlamp keeps memory for this project. When the user corrects you, states a preference or makes \
    a decision that a future session should know, save it with memlamp's remember tool.";
const WORK_HEADING: &str = "Where work left off (memlamp's search tool fetches an id):";

/// The settings may ask for more than a host takes from one hook.
const MOST_FOR_WORK: usize = 2_000;
const SUMMARIES: u32 = 3;
const OBSERVATIONS: u32 = 6;

impl HookResponder<'_> {
    pub(super) fn for_start(&mut self, indexes: &[Arc<FolderIndex>]) -> Result<()> {
        if self.event.subagent.is_some() || self.event.body == EventBody::SubagentStart {
            self.standing_rules(indexes, IndexState::NotForSubagent);
            return Ok(());
        }
        let introduction = if self.settings.writer == Writer::Background { HANDLED } else { AGENT_WRITES };
        self.answer.context.push(introduction.to_owned());
        let has_index = if memlamp_hosts::by_id(&self.event.host).knows_index() {
            self.hooks.sessions.lock().session(&self.event.session).has_index == Some(true)
        } else {
            self.give_index()
        };
        self.hooks.sessions.lock().session(&self.event.session).has_index = Some(has_index);
        self.standing_rules(indexes, if has_index { IndexState::Loaded } else { IndexState::Missing });
        self.recent_work()
    }

    fn standing_rules(&mut self, indexes: &[Arc<FolderIndex>], state: IndexState) {
        let rules = self.hooks.catalog.rule_lists.list(&self.event.workspace, indexes, state, &self.settings);
        self.answer.context.extend_from_slice(&rules.texts);
        self.note_given(&rules.given_whole(), "it is given at the start of a session");
    }

    fn recent_work(&mut self) -> Result<()> {
        if !self.settings.injection || self.settings.recent_work_chars == 0 {
            return Ok(());
        }
        let (workspace, session) = (&self.event.workspace, &self.event.session);
        // A session that goes on must not take up what another one was about to do.
        let goes_on = !matches!(self.event.body, EventBody::SessionStart(StartSource::Startup | StartSource::Clear));
        let latest = |kind, limit| {
            self.hooks.context.db.look_up(|store| {
                let own = if goes_on { store.latest_notes_of(workspace, session, kind, limit)? } else { Vec::new() };
                if own.is_empty() { store.latest_notes(workspace, kind, limit) } else { Ok(own) }
            })
        };
        let (summaries, observations) =
            (latest(LogKind::Summary, SUMMARIES)?, latest(LogKind::Observation, OBSERVATIONS)?);
        let whose = |row: &LogRow| if goes_on && row.session != *session { "In another session: " } else { "" };
        let mut list = wording::List::new(WORK_HEADING, MOST_FOR_WORK.min(self.settings.recent_work_chars as usize));
        for (position, summary) in summaries.iter().enumerate() {
            list.add(&[whose(summary), &wording::note(summary, if position == 0 { 400 } else { 140 })].concat());
        }
        for observation in &observations {
            list.add(&[whose(observation), &wording::title(observation)].concat());
        }
        self.answer.context.extend(list.finish());
        Ok(())
    }
}
