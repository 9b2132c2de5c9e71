//! The answer to each hook: what to bring back, what to refuse, and what to tell the user.

mod agent_writer;
mod checks;
mod files;
mod index;
mod start;

use std::cell::OnceCell;
use std::sync::Arc;

use memlamp_core::event::{Decision, Event, EventBody, HookAnswer, StartSource, ToolCall, ToolKind};
use memlamp_core::memory::Memory;
use memlamp_core::settings::{Settings, Writer};
use memlamp_ipc::Hook;
use memlamp_recall::FolderIndex;

use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::checks::Checks;
use crate::context::{Context, Task};
use crate::intake::Intake;
use crate::sessions::{InjectedSet, Sessions};
use crate::status::StatusBoard;
use crate::{Result, wording};

const WRITE_REFUSED: &str = "memlamp writes memory in the background, so this file was not changed. What you wrote has \
    been passed on to it, and will be considered when this turn ends. Do not try again or in another way.";
/// Characters of memories for one prompt, file or error. A host takes 10,000 from a hook.
const ROOM: usize = 8_000;

pub(crate) struct Hooks {
    pub context: Arc<Context>,
    pub accounts: Arc<Accounts>,
    pub catalog: Arc<Catalog>,
    pub checks: Arc<Checks>,
    pub intake: Arc<Intake>,
    pub sessions: Arc<Sessions>,
    pub status: Arc<StatusBoard>,
}

/// One hook's answer, as it is being put together.
struct HookResponder<'a> {
    hooks: &'a Hooks,
    event: &'a Event,
    settings: Settings,
    answer: HookAnswer,
    /// Checks and recall look at the folders once between them.
    indexes: OnceCell<Vec<Arc<FolderIndex>>>,
    /// The names of the memories that the answer holds.
    recalled: Vec<String>,
    /// Whether this hook starts the only open session of its project.
    is_first_session: bool,
}

impl Hooks {
    pub fn answer(&self, Hook { mut event, secrets }: Hook) -> Result<HookAnswer> {
        let settings = self.context.settings(&event.workspace);
        let detail = event.take_detail();
        if let Some(launch) = &event.launch {
            self.accounts.learn_secrets(&launch.account, &secrets);
        }
        if let EventBody::BeforeTool(call) = &event.body
            && call.kind == ToolKind::MemoryFileWrite
            && settings.writer == Writer::Background
            && self.accounts.runs_can_happen(&event.workspace)?
        {
            event.body = EventBody::Proposal(call.clone());
        }
        if event.is_kept() {
            self.intake.log(&mut event, &secrets)?;
        }
        let mut responder = HookResponder {
            hooks: self,
            event: &event,
            settings,
            answer: HookAnswer::default(),
            indexes: OnceCell::new(),
            recalled: Vec::new(),
            is_first_session: false,
        };
        // The event is committed, so a failure to recall must not send it to the spool.
        if self.context.log_on_error(Task::RunChecks, || responder.run_checks(detail, &secrets)) != Some(true) {
            self.context.log_on_error(Task::Recall, || responder.respond());
        }
        Ok(responder.finish())
    }
}

impl HookResponder<'_> {
    fn respond(&mut self) -> Result<()> {
        let (hooks, event) = (self.hooks, self.event);
        match &event.body {
            EventBody::SessionStart(source) => {
                self.is_first_session = !hooks.sessions.lock().is_open_in(&event.workspace);
                hooks.sessions.lock().open(event, matches!(source, StartSource::Clear | StartSource::Compact));
                self.answer.problem = hooks.status.warning();
                // A resumed or forked session still has what it was given.
                if !matches!(source, StartSource::Resume | StartSource::Fork) {
                    self.start_session()?;
                }
                hooks.context.wakeups.prepare(Some(&event.workspace));
                // Runs may be waiting for a live session on this one's account.
                if !hooks.accounts.live.all().is_empty() {
                    hooks.context.wakeups.tick();
                }
            }
            EventBody::SubagentStart => self.standing_rules(false),
            EventBody::Prompt { text, typed } => {
                self.answer.problem = hooks.status.warning();
                let start = hooks.sessions.lock().begin_turn(event);
                self.answer.messages.extend(start.report);
                if *typed {
                    self.mentioned_files(text)?;
                    self.for_prompt(text);
                    self.nudge(text);
                }
                if start.is_new_session {
                    hooks.context.wakeups.prepare(Some(&event.workspace));
                }
            }
            EventBody::Proposal(_) => self.answer.decision = Some(Decision::Refuse(WRITE_REFUSED.to_owned())),
            EventBody::BeforeTool(call @ ToolCall { kind: ToolKind::OwnRead | ToolKind::OwnWrite, .. }) => {
                hooks.sessions.lock().expect_call(&call.id, event);
                self.answer.decision = Some(Decision::Allow);
            }
            EventBody::BeforeTool(ToolCall { kind: ToolKind::MemoryFileWrite, .. }) => {
                hooks.catalog.watcher.watch_memory_folders(&event.workspace);
            }
            EventBody::BeforeTool(call) => self.for_tool(call)?,
            EventBody::AfterTool { call, output, failed: true } if call.kind == ToolKind::Shell => {
                self.for_error(output)?
            }
            EventBody::TurnEnd(end) => self.checkpoint(end)?,
            EventBody::SessionEnd => {
                hooks.sessions.lock().close(&event.session);
                hooks.context.wakeups.tick();
            }
            _ => {}
        }
        Ok(())
    }

    fn for_prompt(&mut self, prompt: &str) {
        if self.settings.recall_prompts {
            let found = self.hooks.catalog.index.for_prompt(&self.indexes(), prompt);
            self.give(self.not_yet_given(found), "Memories that may bear on this prompt", "it matched a prompt");
        }
    }

    fn for_error(&mut self, output: &str) -> Result<()> {
        if !self.settings.recall_errors {
            return Ok(());
        }
        let workspace = &self.event.workspace;
        let found = self.hooks.catalog.index.for_error(&self.indexes(), output);
        self.give(
            self.not_yet_given(Vec::from_iter(found)),
            "A memory that matches this error",
            "it matched a failed command",
        );
        let fix = self.hooks.context.db.look_up(|store| store.past_fix(workspace, output))?;
        if let Some(fix) = fix.filter(|fix| self.with_injected(|injected| injected.is_new_row(fix.id))) {
            self.answer.context.push(format!("memlamp: this error has come up before. {}", wording::note(&fix, 600)));
            self.recalled.push("a past fix".to_owned());
        }
        Ok(())
    }

    fn indexes(&self) -> Vec<Arc<FolderIndex>> {
        self.indexes.get_or_init(|| self.hooks.catalog.indexes_or_stale(&self.event.workspace)).clone()
    }

    fn labels(&self, memory: &Memory) -> Vec<String> {
        self.hooks.catalog.labeller.labels(&self.event.workspace, memory)
    }

    fn with_injected<T>(&self, action: impl FnOnce(&mut InjectedSet) -> T) -> T {
        action(self.hooks.sessions.lock().injected(&self.event.session, self.event.subagent.as_deref()))
    }

    fn not_yet_given(&self, mut memories: Vec<Arc<Memory>>) -> Vec<Arc<Memory>> {
        self.with_injected(|injected| memories.retain(|memory| !injected.has(memory)));
        memories
    }

    /// Adds as many of the memories as there is room for, and returns those that are left.
    fn give(&mut self, mut memories: Vec<Arc<Memory>>, heading: &str, why: &str) -> Vec<Arc<Memory>> {
        let used: usize = self.answer.context.iter().map(|text| wording::length(text)).sum();
        let (mut text, mut given) = (format!("memlamp: {heading}:"), 0);
        for memory in &memories {
            let item = wording::memory(memory, &self.labels(memory));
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
        self.with_injected(|injected| injected.give(memories));
        self.recalled.extend(memories.iter().map(|memory| memory.name.clone()));
        // Even which memories a paused turn called for is something of that turn.
        if !self.event.withheld.any() {
            self.hooks.catalog.note_use(memories, why);
        }
    }

    fn finish(mut self) -> HookAnswer {
        if self.settings.announce && !self.recalled.is_empty() && self.event.subagent.is_none() {
            self.answer.messages.push(wording::recalled(&self.recalled));
        }
        self.answer
    }
}
