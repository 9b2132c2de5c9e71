//! The text of the judge's and the drafter's requests. Each part has a budget in bytes, so a request is bounded however
//! long the session or large the memory folder.

use std::collections::HashSet;
use std::sync::Arc;

use memlamp_core::log::{Author, LogKind};
use memlamp_core::memory::{Memory, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::turn::LoggedEvent;
use memlamp_core::{text, words};

use crate::signals::{self, Signals};
use crate::{Case, Step, Writer};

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
    /// It begins with our own words, since a host would take a leading `/` for a command.
    fn new(opening: &str, Writer { redactor, signals }: Writer<'a>, case: &Case) -> Self {
        Self { text: format!("{opening}Project: {}. Date: {}.\n", case.project, case.date), redactor, signals }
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

    fn index(&mut self, case: &Case) {
        let brief = |text: &str, limit| text::one_line(&self.redactor.redact(text), limit);
        let line = |memory: &Arc<Memory>| match memory.place {
            _ if memory.is_index() => format!("Notes in MEMORY.md: {}\n", brief(&memory.body, INDEX / 4)),
            Place::Global => format!("(global, read-only): {}\n", brief(&memory.description, 200)),
            _ => format!("{}: {}\n", memory.file_name(), brief(&memory.description, 200)),
        };
        let mut lines = within(case.memories.iter().map(line), INDEX);
        match case.memories.len() - lines.len() {
            0 if lines.is_empty() => lines.push("None yet.".to_owned()),
            0 => {}
            rest => lines.push(format!("and {rest} on other subjects")),
        }
        self.element("memories", "", &lines.concat(), usize::MAX);
    }

    /// Of long instructions, the lines that share most words with the prompts, in their own order.
    fn instructions(&mut self, case: &Case) {
        let instructions = self.redactor.redact(&case.instructions);
        let asked: HashSet<String> = signals::prompts(case.events()).flat_map(words::content).collect();
        let mut lines: Vec<(usize, &str)> =
            instructions.lines().filter(|line| !line.trim().is_empty()).enumerate().collect();
        lines.sort_by_cached_key(|(_, line)| {
            std::cmp::Reverse(words::content(line).iter().filter(|w| asked.contains(*w)).count())
        });
        let shortened = |(_, line): &(usize, &str)| text::one_line(line, 500) + "\n";
        lines.truncate(within(lines.iter().map(shortened), INSTRUCTIONS).len());
        lines.sort_unstable();
        self.element("project_instructions", "", &lines.iter().map(shortened).collect::<String>(), usize::MAX);
    }

    fn turns(&mut self, case: &Case) {
        self.element("previous_answer", "", case.previous_answer.as_deref().unwrap_or_default(), 1_000);
        let share = |budget, kinds: &[LogKind]| share(budget, case.events().filter(|e| kinds.contains(&e.kind)));
        let is_tool = |event: &LoggedEvent| matches!(event.kind, LogKind::Tool | LogKind::ToolFailure);
        let tools = case.events().filter(|event| is_tool(event)).count();
        let per_tool = (TOOLS / tools.max(1)).clamp(LEAST_PER_TOOL, MOST_PER_TOOL);
        let left_out = TOOLS / per_tool / 2..tools.saturating_sub((TOOLS / per_tool).div_ceil(2));
        let (per_prompt, per_answer) =
            (share(PROMPTS, &[LogKind::Prompt]), share(ANSWERS, &[LogKind::Answer, LogKind::Notification]));
        let mut tool_number = 0;
        for turn in &case.turns {
            self.text += "<turn>\n";
            for event in &turn.events {
                match event.kind {
                    LogKind::Prompt => self.element("user", "", &event.text.words, per_prompt),
                    LogKind::Answer => self.element("agent", "", &event.text.words, per_answer),
                    LogKind::Notification => self.element("client", "", &event.text.words, per_answer),
                    LogKind::TurnEnd => self.element("client", "", &event.text.words, 200),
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
        let (input, output) = (&event.text.words, event.output.as_ref().map_or("", |output| &output.words));
        // The agent asked the user something.
        if event.output.as_ref().is_some_and(|output| output.author == Author::User) {
            self.element("agent", "", input, limit);
            return self.element("user", "", output, limit);
        }
        let input = text::one_line(&self.redactor.redact_tool_text(input), limit / 3);
        let output = text::head_and_tail(&self.redactor.redact_tool_text(output), limit * 2 / 3).into_owned();
        let tag = if event.kind == LogKind::ToolFailure { "failed_tool" } else { "tool" };
        self.element(tag, event.label.as_deref().unwrap_or_default(), &format!("{input}\n{output}"), limit + 50);
    }

    /// These stand apart from the turns, so that no cut can lose them.
    fn signals_and_proposals(&mut self, case: &Case) {
        let (found, prompts) = (self.signals, || signals::prompts(case.events()));
        let line =
            |kind: &'static str| move |sentence: &str| format!("{kind}: {}\n", text::head_and_tail(sentence, 500));
        let requests = prompts().flat_map(|prompt| found.requests(prompt)).map(line("Asks to remember or forget"));
        let corrections = prompts().flat_map(|prompt| found.corrections(prompt)).map(line("Possible correction"));
        self.element("signals", "", &within(requests.chain(corrections), SIGNALS).concat(), usize::MAX);
        let proposals: Vec<_> =
            case.events().filter(|event| event.kind == LogKind::Proposal).take(PROPOSALS / 200).collect();
        let each = share(PROPOSALS, proposals.iter().copied());
        for proposal in proposals {
            self.element("proposal", "", &proposal.text.words, each);
        }
    }

    fn files_and_task(mut self, case: &Case, to_save: Option<&str>) -> String {
        self.index(case);
        for file in case.files.iter().filter(|file| file.is_shown) {
            self.element(
                "memory_file",
                &memlamp_core::project::name_of(&file.path),
                &text::decode(&file.bytes),
                usize::MAX,
            );
        }
        self.signals_and_proposals(case);
        self.element("to_save", "", to_save.unwrap_or_default(), 1_000);
        self.text + "Reply with the JSON object of writes and deletions."
    }
}

/// The first lines that fit in `budget` together.
fn within(lines: impl Iterator<Item = String>, budget: usize) -> Vec<String> {
    let (mut kept, mut used) = (Vec::new(), 0);
    for line in lines {
        used += line.len();
        if used > budget {
            break;
        }
        kept.push(line);
    }
    kept
}

/// The limit for each of these events' texts that keeps them all within `budget`.
fn share<'a>(budget: usize, events: impl Iterator<Item = &'a LoggedEvent>) -> usize {
    text::fair_share(budget, events.map(|event| event.text.words.len())).max(LEAST_PER_TOOL)
}

pub(crate) fn for_judge(writer: Writer, case: &Case) -> String {
    let mut request = Request::new("", writer, case);
    request.instructions(case);
    request.index(case);
    request.element("lately_undone", "", &case.lately_refused.join("\n"), 1_500);
    request.turns(case);
    request.signals_and_proposals(case);
    request.text + "Reply with the JSON object of your verdict."
}

pub(crate) fn for_drafter(writer: Writer, case: &Case, to_save: Option<&str>) -> String {
    let mut request = Request::new("", writer, case);
    request.instructions(case);
    request.turns(case);
    request.files_and_task(case, to_save)
}

pub(crate) fn for_fork(writer: Writer, case: &Case, to_save: Option<&str>) -> String {
    Request::new(&[FORK_PROMPT, Step::Draft.instructions(), "\n"].concat(), writer, case).files_and_task(case, to_save)
}
