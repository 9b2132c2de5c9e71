//! The answer to each hook: what to bring back, what to refuse, and what to tell the user.

mod agent_writer;
mod files;
mod sessions;
mod start;
mod wording;

use std::sync::Arc;

use memlamp_core::event::{Decision, Event, EventBody, HookAnswer, StartSource, ToolCall, ToolKind};
use memlamp_core::memory::Memory;
use memlamp_core::settings::{Settings, Writer};
use memlamp_ipc::Hook;
pub(crate) use sessions::Sessions;

use crate::Result;
use crate::state::Worker;

const WRITE_REFUSED: &str = "memlamp writes memory in the background, so this file was not changed. What you wrote has \
    been passed on to it, and will be considered when this turn ends. Do not try again or in another way.";
/// Characters of memories for one prompt, file or error. The client takes 10,000 from a hook.
const ROOM: usize = 8_000;

/// One hook's answer, as it is being put together.
struct Moment<'a> {
    worker: &'a Worker,
    event: &'a Event,
    settings: Settings,
    answer: HookAnswer,
    /// The names of the memories that the answer holds.
    recalled: Vec<String>,
    /// Whether this hook starts the only open session of its project.
    is_first_session: bool,
}

impl Worker {
    pub fn answer_hook(&self, Hook { mut event, secrets }: Hook) -> Result<HookAnswer> {
        let settings = self.settings(&event.workspace);
        if let Some(launch) = &event.launch {
            self.scheduler.learn_secrets(&launch.account, &secrets);
        }
        if let EventBody::BeforeTool(call) = &event.body
            && call.kind == ToolKind::MemoryFileWrite
            && settings.writer == Writer::Background
            && self.runs_can_happen(&event.workspace)?
        {
            event.body = EventBody::Proposal(call.clone());
        }
        if event.is_kept() {
            self.log(&mut event, &secrets)?;
        }
        let mut moment = Moment {
            worker: self,
            event: &event,
            settings,
            answer: HookAnswer::default(),
            recalled: Vec::new(),
            is_first_session: false,
        };
        // The event is committed, so a failure to recall must not send it to the spool.
        self.attempt(moment.respond());
        Ok(moment.finish())
    }
}

impl Moment<'_> {
    fn respond(&mut self) -> Result<()> {
        let (worker, event) = (self.worker, self.event);
        match &event.body {
            EventBody::SessionStart(source) => {
                self.is_first_session = !worker.sessions.lock().is_open_in(&event.workspace);
                worker.sessions.lock().open(event, matches!(source, StartSource::Clear | StartSource::Compact));
                self.answer.problem = worker.warning.lock().clone();
                // A resumed or forked session still has what it was given.
                if !matches!(source, StartSource::Resume | StartSource::Fork) {
                    self.start_session()?;
                }
                worker.chores.prepare(&event.workspace);
            }
            EventBody::SubagentStart => self.standing_rules(false),
            EventBody::Prompt { text, typed } => {
                self.answer.problem = worker.warning.lock().clone();
                let (is_new, report) = worker.sessions.lock().begin_turn(event);
                self.answer.messages.extend(report);
                if *typed {
                    self.mentioned_files(text)?;
                    self.for_prompt(text);
                    self.nudge(text);
                }
                if is_new {
                    worker.chores.prepare(&event.workspace);
                }
            }
            EventBody::Proposal(_) => self.answer.decision = Some(Decision::Refuse(WRITE_REFUSED.to_owned())),
            EventBody::BeforeTool(call @ ToolCall { kind: ToolKind::OwnRead | ToolKind::OwnWrite, .. }) => {
                worker.sessions.lock().expect_call(&call.id, event);
                self.answer.decision = Some(Decision::Allow);
            }
            EventBody::BeforeTool(call @ ToolCall { kind: ToolKind::MemoryFileWrite, .. }) => {
                worker.sessions.lock().expect_writes(&call.changed, &event.session);
                worker.attend(&event.workspace);
            }
            EventBody::BeforeTool(call) => self.for_tool(call)?,
            EventBody::AfterTool { call, output, failed: true } if call.kind == ToolKind::Shell => {
                self.for_error(output)?
            }
            EventBody::TurnEnd(end) => {
                worker.sessions.lock().expect_no_more_writes(&event.session);
                self.checkpoint(end)?;
            }
            EventBody::SessionEnd => {
                worker.sessions.lock().close(&event.session);
                worker.scheduler.wake();
            }
            _ => {}
        }
        Ok(())
    }

    fn for_prompt(&mut self, prompt: &str) {
        if self.settings.recall_prompts {
            let found = self.worker.library.for_prompt(&self.worker.shelves_at_once(&self.event.workspace), prompt);
            self.give(self.not_yet_given(found), "Memories that may bear on this prompt", "it matched a prompt");
        }
    }

    fn for_error(&mut self, output: &str) -> Result<()> {
        if !self.settings.recall_errors {
            return Ok(());
        }
        let workspace = &self.event.workspace;
        let found = self.worker.library.for_error(&self.worker.shelves_at_once(workspace), output);
        self.give(
            self.not_yet_given(Vec::from_iter(found)),
            "A memory that matches this error",
            "it matched a failed command",
        );
        let fix = self.worker.store().past_fix(workspace, output)?;
        if let Some(fix) = fix.filter(|fix| self.with_reader(|reader| reader.is_new_row(fix.id))) {
            self.answer.context.push(format!("memlamp: this error has come up before. {}", wording::note(&fix, 600)));
            self.recalled.push("a past fix".to_owned());
        }
        Ok(())
    }

    fn with_reader<T>(&self, action: impl FnOnce(&mut sessions::Reader) -> T) -> T {
        action(self.worker.sessions.lock().reader(&self.event.session, self.event.agent.as_deref()))
    }

    fn not_yet_given(&self, mut memories: Vec<Arc<Memory>>) -> Vec<Arc<Memory>> {
        self.with_reader(|reader| memories.retain(|memory| !reader.has(memory)));
        memories
    }

    /// Adds as many of the memories as there is room for, and returns those that are left.
    fn give(&mut self, mut memories: Vec<Arc<Memory>>, heading: &str, why: &str) -> Vec<Arc<Memory>> {
        let used: usize = self.answer.context.iter().map(|text| wording::length(text)).sum();
        let (mut text, mut given) = (format!("memlamp: {heading}:"), 0);
        for memory in &memories {
            let item = wording::memory(memory, &self.worker.labels(&self.event.workspace, memory));
            if used + wording::length(&text) + wording::length(&item) > ROOM {
                break;
            }
            text.extend(["\n\n", &item]);
            given += 1;
        }
        let left = memories.split_off(given);
        if given > 0 {
            self.answer.context.push(text);
            self.note_given(&memories, why);
        }
        left
    }

    fn note_given(&mut self, memories: &[Arc<Memory>], why: &str) {
        self.with_reader(|reader| reader.give(memories));
        self.recalled.extend(memories.iter().map(|memory| memory.name.clone()));
        // Even which memories a paused turn called for is something of that turn.
        if !self.event.withheld.any() {
            memories.iter().for_each(|memory| self.worker.chores.memory_used(memory.path.clone(), why));
        }
    }

    fn finish(mut self) -> HookAnswer {
        if self.settings.announce && !self.recalled.is_empty() && self.event.agent.is_none() {
            self.answer.messages.push(wording::recalled(&self.recalled));
        }
        self.answer
    }
}
