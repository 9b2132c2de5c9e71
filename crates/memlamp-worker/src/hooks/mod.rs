//! The answer to each hook: what to bring back, what to refuse, and what to tell the user.

mod agent_writer;
mod checks;
mod files;
mod index;
mod recall;
mod start;

use std::cell::OnceCell;
use std::sync::Arc;

use memlamp_core::event::{Decision, Event, EventBody, HookAnswer, StartSource, ToolCall, ToolKind};
use memlamp_core::memory::Memory;
use memlamp_core::settings::{Settings, Writer};
use memlamp_ipc::Hook;
use memlamp_recall::{FolderIndex, Prompt};

use self::recall::Delivery;
use crate::Result;
use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::checks::Checks;
use crate::context::{Context, Task};
use crate::intake::Intake;
use crate::sessions::{InjectedSet, Occasion, Sessions};
use crate::status::StatusBoard;

const WRITE_REFUSED: &str = "memlamp writes memory in the background, so this file was not changed. What you wrote has \
    been passed on to it, and will be considered when this turn ends. Do not try again or in another way.";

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
    /// This event's prompt, which the model has begun to read.
    prompt: Option<Prompt>,
    delivery: Delivery,
    /// Whether this hook starts the only open session of its project.
    is_first_session: bool,
}

impl Hooks {
    pub fn answer(&self, Hook { mut event, secrets }: Hook) -> Result<HookAnswer> {
        let mut settings = self.context.settings(&event.workspace);
        let no_model = self.let_agent_write(&event, &mut settings);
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
        if let Some(reason) = self.guard_checks(&event) {
            return Ok(HookAnswer::refusal(reason));
        }
        let mut prompt = None;
        let mut read_prompt = |event: &Event| {
            if let EventBody::Prompt { text, typed: true } = &event.body {
                prompt = settings.recall_prompts.then(|| self.catalog.index.read_prompt(text));
            }
        };
        if event.is_kept() {
            self.intake.log(&mut event, &secrets, read_prompt)?;
        } else {
            read_prompt(&event);
        }
        let mut responder = HookResponder {
            hooks: self,
            event: &event,
            settings,
            answer: HookAnswer { messages: Vec::from_iter(no_model), ..HookAnswer::default() },
            indexes: OnceCell::new(),
            prompt,
            delivery: Delivery::new(&event),
            is_first_session: false,
        };
        // The event is committed, so a failure to recall must not send it to the spool.
        if self.context.log_on_error(Task::RunChecks, || responder.run_checks(detail, &secrets)) != Some(true) {
            self.context.log_on_error(Task::Recall, || responder.respond());
        }
        responder.deliver();
        Ok(responder.answer)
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
                let has_index = event.launch.as_ref().is_some_and(|launch| launch.loads_index);
                hooks.sessions.lock().session(&event.session).has_index = Some(has_index);
                if event.body.empties_context() {
                    self.take_missed_start();
                    self.recall(Occasion::Start)?;
                }
                hooks.context.wakeups.prepare(Some(&event.workspace));
                // Runs may be waiting for a live session on this one's account.
                if !hooks.accounts.live.all().is_empty() {
                    hooks.context.wakeups.tick();
                }
            }
            EventBody::SubagentStart => self.recall(Occasion::Start)?,
            EventBody::Prompt { text, typed } => {
                self.answer.problem = hooks.status.warning();
                let start = hooks.sessions.lock().begin_turn(event);
                self.answer.messages.extend(start.report);
                self.catch_up()?;
                if *typed {
                    self.mentioned_files(text)?;
                    self.recall(Occasion::Prompt(text.clone()))?;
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
                self.recall(Occasion::Error(output.clone()))?
            }
            EventBody::TurnEnd(end) => self.checkpoint(end)?,
            EventBody::SessionEnd => {
                hooks.sessions.lock().close(&event.session);
                self.take_missed_start();
                hooks.context.wakeups.tick();
            }
            _ => {}
        }
        Ok(())
    }

    fn labels(&self, memory: &Memory) -> Vec<String> {
        self.hooks.catalog.labeller.labels(&self.event.workspace, memory)
    }

    fn with_injected<T>(&self, action: impl FnOnce(&mut InjectedSet) -> T) -> T {
        action(self.hooks.sessions.lock().injected(&self.event.session, self.event.subagent.as_deref()))
    }
}
