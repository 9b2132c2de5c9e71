//! The text of the judge's and the drafter's requests. Each part has a budget in bytes, so a request is bounded however
//! long the session or large the memory folder.

use std::collections::HashSet;
use std::sync::Arc;

use memlamp_core::log::LogKind;
use memlamp_core::memory::{Memory, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{clock, text, words};
use memlamp_hosts::claude_code::folders;
use memlamp_hosts::claude_code::hook::QUESTION_TOOL;
use memlamp_store::{LoggedEvent, RunMaterial};

use super::memories::Memories;
use super::signals::{self, Signals};
use crate::state::Configuration;

pub(super) const JUDGE_PROMPT: &str = include_str!("prompts/judge.txt");
pub(super) const DRAFT_PROMPT: &str = include_str!("prompts/draft.txt");
const FORK_PROMPT: &str = include_str!("prompts/fork.txt");

const PROMPTS: usize = 12_000;
const ANSWERS: usize = 6_000;
const TOOLS: usize = 6_000;
const PROPOSALS: usize = 8_000;
const SIGNALS: usize = 3_000;
const INDEX: usize = 6_000;
const INSTRUCTIONS: usize = 5_000;
/// Tool calls share their budget down to this much each. Past that, the ones in the middle are left out.
const LEAST_PER_TOOL: usize = 150;
const MOST_PER_TOOL: usize = 700;

#[rustfmt::skip]
const TAGS: [&str; 14] = [
    "user", "agent", "tool", "failed_tool", "client", "proposal", "turn", "signals", "memories", "memory_file",
    "project_instructions", "lately_undone", "previous_answer", "to_save",
];

/// A request as it is put together. All that goes in is redacted, with today's patterns, before it is cut.
struct Request<'a> {
    text: String,
    redactor: &'a Redactor,
    signals: &'a Signals,
}

impl<'a> Request<'a> {
    /// It begins with our own words, since the client would take a leading `/` for a command.
    fn new(opening: &str, material: &RunMaterial, Configuration { redactor, signals, .. }: &'a Configuration) -> Self {
        let date = clock::day(material.turns.last().map_or_else(clock::now, |turn| turn.ended));
        Self {
            text: format!("{opening}Project: {}. Date: {date}.\n", material.session.workspace.name()),
            redactor,
            signals,
        }
    }

    fn element(&mut self, tag: &str, attribute: &str, content: &str, limit: usize) {
        let mut content = text::head_and_tail(self.redactor.redact(content).trim(), limit).into_owned();
        // Text from a tool must not be able to close its own element and speak as the user.
        for own in TAGS.iter().filter(|_| content.contains('<')).collect::<Vec<_>>() {
            content = content
                .replace(&format!("</{own}>"), &format!("<\\/{own}>"))
                .replace(&format!("<{own}>"), &format!("<\\{own}>"));
        }
        let attribute =
            if attribute.is_empty() { String::new() } else { format!(" name={:?}", text::one_line(attribute, 200)) };
        if !content.is_empty() {
            self.text += &format!("<{tag}{attribute}>\n{content}\n</{tag}>\n");
        }
    }

    fn index(&mut self, memories: &Memories) {
        let brief = |text: &str, limit| text::one_line(&self.redactor.redact(text), limit);
        let line = |memory: &Arc<Memory>| match memory.place {
            _ if memory.is_index() => format!("Notes in MEMORY.md: {}\n", brief(&memory.body, INDEX / 4)),
            Place::Global => format!("(global, read-only): {}\n", brief(&memory.description, 200)),
            _ => format!("{}: {}\n", memory.file_name(), brief(&memory.description, 200)),
        };
        let (lines, shown) = within(memories.all.iter().map(line), INDEX);
        let rest = Some(memories.all.len() - shown)
            .filter(|rest| *rest > 0)
            .map(|rest| format!("and {rest} on other subjects"));
        self.element(
            "memories",
            "",
            &if memories.all.is_empty() { "None yet.".into() } else { lines + &rest.unwrap_or_default() },
            usize::MAX,
        );
    }

    /// Of long instructions, the lines that share most words with the prompts, in their own order.
    fn instructions(&mut self, material: &RunMaterial) {
        let instructions = folders::instructions(&material.session.workspace);
        let instructions = self.redactor.redact(&instructions);
        let asked: HashSet<String> = signals::prompts(&material.turns).flat_map(words::content).collect();
        let mut lines: Vec<(usize, &str)> =
            instructions.lines().filter(|line| !line.trim().is_empty()).enumerate().collect();
        lines.sort_by_cached_key(|(_, line)| {
            std::cmp::Reverse(words::content(line).iter().filter(|w| asked.contains(*w)).count())
        });
        let shortened = |(_, line): &(usize, &str)| text::one_line(line, 500) + "\n";
        lines.truncate(within(lines.iter().map(shortened), INSTRUCTIONS).1);
        lines.sort_unstable();
        self.element("project_instructions", "", &lines.iter().map(shortened).collect::<String>(), usize::MAX);
    }

    fn turns(&mut self, material: &RunMaterial) {
        self.element("previous_answer", "", material.previous_answer.as_deref().unwrap_or_default(), 1_000);
        let all = || material.turns.iter().flat_map(|turn| &turn.events);
        let share = |budget: usize, kinds: &[LogKind]| {
            fair_share(budget, all().filter(|e| kinds.contains(&e.kind)).map(|e| e.text.len()))
        };
        let is_tool = |event: &LoggedEvent| matches!(event.kind, LogKind::Tool | LogKind::ToolFailure);
        let tools = all().filter(|event| is_tool(event)).count();
        let per_tool = (TOOLS / tools.max(1)).clamp(LEAST_PER_TOOL, MOST_PER_TOOL);
        let left_out = TOOLS / per_tool / 2..tools.saturating_sub((TOOLS / per_tool).div_ceil(2));
        let (per_prompt, per_answer) =
            (share(PROMPTS, &[LogKind::Prompt]), share(ANSWERS, &[LogKind::Answer, LogKind::Notification]));
        let mut tool_number = 0;
        for turn in &material.turns {
            self.text += "<turn>\n";
            for event in &turn.events {
                match event.kind {
                    LogKind::Prompt => self.element("user", "", &event.text, per_prompt),
                    LogKind::Answer => self.element("agent", "", &event.text, per_answer),
                    LogKind::Notification => self.element("client", "", &event.text, per_answer),
                    LogKind::TurnEnd => self.element("client", "", &event.text, 200),
                    _ if is_tool(event) => {
                        if !left_out.contains(&tool_number) {
                            self.tool(event, per_tool);
                        } else if tool_number == left_out.start {
                            self.text += &format!("({} tool calls left out)\n", left_out.len());
                        }
                        tool_number += 1;
                    }
                    _ => {}
                }
            }
            self.text += "</turn>\n";
        }
    }

    fn tool(&mut self, event: &LoggedEvent, limit: usize) {
        let (input, output) = event.input_and_output();
        if event.kind == LogKind::Tool && event.label.as_deref() == Some(QUESTION_TOOL) {
            self.element("agent", "", input, limit);
            return self.element("user", "", output, limit);
        }
        let input = text::one_line(&self.redactor.redact(input), limit / 3);
        let output = text::head_and_tail(&self.redactor.redact(output), limit * 2 / 3).into_owned();
        let tag = if event.kind == LogKind::ToolFailure { "failed_tool" } else { "tool" };
        self.element(tag, event.label.as_deref().unwrap_or_default(), &format!("{input}\n{output}"), limit + 50);
    }

    /// These stand apart from the turns, so that no cut can lose them.
    fn signals_and_proposals(&mut self, material: &RunMaterial) {
        let (found, prompts) = (self.signals, || signals::prompts(&material.turns));
        let line =
            |kind: &'static str| move |sentence: &str| format!("{kind}: {}\n", text::head_and_tail(sentence, 500));
        let requests = prompts().flat_map(|prompt| found.requests(prompt)).map(line("Asks to remember or forget"));
        let corrections = prompts().flat_map(|prompt| found.corrections(prompt)).map(line("Possible correction"));
        self.element("signals", "", &within(requests.chain(corrections), SIGNALS).0, usize::MAX);
        let events = material.turns.iter().flat_map(|turn| &turn.events);
        let proposals: Vec<_> = events.filter(|event| event.kind == LogKind::Proposal).take(PROPOSALS / 200).collect();
        let each = fair_share(PROPOSALS, proposals.iter().map(|proposal| proposal.text.len()));
        proposals.iter().for_each(|proposal| self.element("proposal", "", &proposal.text, each));
    }

    fn files_and_task(mut self, material: &RunMaterial, memories: &Memories, to_save: &str) -> String {
        self.index(memories);
        for (path, content) in &memories.shown {
            self.element("memory_file", &memlamp_core::project::name_of(path), content, usize::MAX);
        }
        self.signals_and_proposals(material);
        self.element("to_save", "", to_save, 1_000);
        self.text + "Reply with the JSON object of writes and deletions."
    }
}

/// The first lines that fit in `budget`, and how many they are.
fn within(lines: impl Iterator<Item = String>, budget: usize) -> (String, usize) {
    let mut used = 0;
    let kept: Vec<_> = lines.take_while(|line| (used += line.len(), used <= budget).1).collect();
    (kept.concat(), kept.len())
}

/// The limit for each text that keeps them all within `budget`. Short ones leave their unused share to long ones.
fn fair_share(budget: usize, lengths: impl Iterator<Item = usize>) -> usize {
    let mut lengths: Vec<_> = lengths.collect();
    lengths.sort_unstable();
    let mut left = budget;
    for (position, length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - position);
        if *length > share {
            return share.max(LEAST_PER_TOOL);
        }
        left -= length;
    }
    budget
}

pub(super) fn for_judge(
    material: &RunMaterial,
    memories: &Memories,
    refused: &[String],
    configuration: &Configuration,
) -> String {
    let mut request = Request::new("", material, configuration);
    request.instructions(material);
    request.index(memories);
    request.element("lately_undone", "", &refused.join("\n"), 1_500);
    request.turns(material);
    request.signals_and_proposals(material);
    request.text + "Reply with the JSON object of your verdict."
}

pub(super) fn for_drafter(
    material: &RunMaterial,
    memories: &Memories,
    to_save: &str,
    configuration: &Configuration,
) -> String {
    let mut request = Request::new("", material, configuration);
    request.instructions(material);
    request.turns(material);
    request.files_and_task(material, memories, to_save)
}

pub(super) fn for_fork(
    material: &RunMaterial,
    memories: &Memories,
    to_save: &str,
    configuration: &Configuration,
) -> String {
    Request::new(&[FORK_PROMPT, DRAFT_PROMPT, "\n"].concat(), material, configuration)
        .files_and_task(material, memories, to_save)
}
