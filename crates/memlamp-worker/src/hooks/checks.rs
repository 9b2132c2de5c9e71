//! What the agent and the user are told when a check holds a call or the end of a turn.

use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::call::CallDetail;
use memlamp_core::event::{Decision, Event, EventBody, StartSource, ToolKind};
use memlamp_core::launch::Secrets;
use memlamp_core::memory::{self, Memory, Place};
use memlamp_core::{paths, text};

use super::{HookResponder, Hooks};
use crate::Result;

const CALL_ADVICE: &str = "Follow the rule. If the user asked for exactly this, or the rule does not apply here, go \
    ahead: repeat the call, and it will run.";
const FINISH_ADVICE: &str = "If the rule is not met yet, meet it now. If the user asked for exactly this, or the rule \
    does not apply here, go ahead and finish.";
/// More rules than this in one stop are counted and not shown.
const MOST_RULES: usize = 6;
/// The characters that the rules' texts share.
const ROOM_FOR_BODIES: usize = 4_000;
const QUOTE_LENGTH: usize = 300;
const RULE_LENGTH: usize = 160;

impl Hooks {
    /// Why a write to memory files is refused even where the agent may write them: it could take a check away, which
    /// memlamp's own tools hold for the user's review.
    pub(super) fn guard_checks(&self, event: &Event) -> Option<String> {
        let call = match &event.body {
            EventBody::BeforeTool(call) if call.kind == ToolKind::MemoryFileWrite => call,
            _ => return None,
        };
        // A pattern stands for all of the folder that it begins in.
        let fixed_part = |path: &PathBuf| {
            paths::resolve(&PathBuf::from_iter(path.components().take_while(|part| {
                !matches!(part, std::path::Component::Normal(name) if name.to_string_lossy().contains(['*', '?', '{']))
            })))
        };
        let written: Vec<PathBuf> = call.changed.iter().map(fixed_part).collect();
        let is_written = |memory: &&Arc<Memory>| {
            let file = paths::resolve(&memory.path);
            written.iter().any(|path| file.starts_with(path))
        };
        let indexes = self.catalog.indexes_or_stale(&event.workspace);
        let memories = indexes.iter().flat_map(|index| index.memories());
        let memory = memories.filter(|memory| !memory.checks.is_empty()).find(is_written)?;
        Some(format!(
            "memlamp: {} has a check, so no file was changed. Change that memory with memlamp's update or forget tool.",
            text::one_line(&memory.file_name(), RULE_LENGTH)
        ))
    }
}

impl HookResponder<'_> {
    /// Says whether a check holds the action, in which case the answer is complete.
    pub(super) fn run_checks(&mut self, detail: CallDetail, secrets: &Secrets) -> Result<bool> {
        let (checks, event) = (&self.hooks.checks, self.event);
        if !self.settings.checks {
            checks.forget(&event.session);
            return Ok(false);
        }
        let verdict = checks.follow(event, detail, secrets, self.delivery.deadline, || {
            self.folders_in_time(true).unwrap_or_default()
        })?;
        let is_start = matches!(event.body, EventBody::SessionStart(source) if source != StartSource::Compact);
        if is_start
            && !event.withheld.any()
            && !event.unattended
            && let Some(indexes) = self.folders_in_time(true)
        {
            let line = checks.announce_unaccepted(&event.workspace, &indexes)?;
            self.answer.messages.extend(line);
        }
        if !verdict.held_by.is_empty() {
            self.hold(&verdict.held_by, verdict.is_new_stop);
        }
        self.answer.messages.extend(verdict.news);
        Ok(!verdict.held_by.is_empty())
    }

    fn hold(&mut self, memories: &[Arc<Memory>], is_new_stop: bool) {
        let shown = &memories[..memories.len().min(MOST_RULES)];
        let room = text::fair_share(ROOM_FOR_BODIES, shown.iter().map(|memory| memory.body.len()));
        let texts = shown.iter().map(|memory| self.rule_in_full(memory, room)).collect::<Vec<_>>().join("\n\n");
        let (rules, is_call) = (rules_in_brief(memories), matches!(self.event.body, EventBody::BeforeTool(_)));
        if is_call {
            let reason = format!("memlamp held this call, so it was not run. It may break {rules}. {CALL_ADVICE}");
            self.answer.decision = Some(Decision::Refuse(reason));
            self.answer.context.push(format!("memlamp: what held that call:\n\n{texts}"));
        } else {
            // Context makes the agent go on, and unlike a refusal it is not shown to the user as a problem.
            self.answer.context.push(format!("memlamp: before you finish:\n\n{texts}\n\n{FINISH_ADVICE}"));
        }
        if is_new_stop {
            let reminder = rules_in_brief(&memories[..1]);
            let more = if memories.len() > 1 { format!(", and of {} more", memories.len() - 1) } else { String::new() };
            self.answer.messages.push(format!("Reminded the agent of {reminder}{more}."));
        }
        if !self.event.withheld.any() {
            self.hooks.catalog.note_use(memories, Some(&self.event.session), "its check stopped the agent");
        }
    }

    fn rule_in_full(&self, memory: &Memory, room: usize) -> String {
        let text = memory::for_agent(memory, &self.labels(memory), room, Vec::new);
        let origins = self.hooks.context.db.look_up(|store| store.origins(&memory.path)).unwrap_or_default();
        let Some(quote) = origins.into_iter().find_map(|origin| origin.quote) else { return text };
        // A fact may rest on the agent's own answer, but a rule only on what the user said.
        let source = if memory.is_rule() { "The user's own words" } else { "It was saved from these words" };
        format!("{text}\n{source}: “{}”", text::one_line(&quote, QUOTE_LENGTH))
    }
}

/// Such as `the rule “Use pnpm, never npm”`.
fn rules_in_brief(memories: &[Arc<Memory>]) -> String {
    let brief = |memory: &Arc<Memory>| {
        let whose = if memory.place == Place::Shared { "the repository's" } else { "the" };
        format!("{whose} rule “{}”", text::one_line(memory.description.trim_end_matches('.'), RULE_LENGTH))
    };
    let mut rules: Vec<String> = memories.iter().take(MOST_RULES).map(brief).collect();
    rules.extend((memories.len() > MOST_RULES).then(|| format!("{} more", memories.len() - MOST_RULES)));
    rules.join(" and ")
}
