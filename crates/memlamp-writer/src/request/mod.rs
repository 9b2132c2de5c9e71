//! The text of requests. Each part has a budget in bytes, so a request is bounded however long the session or large the
//! memory folder.

mod tools;
mod turns;

use std::collections::HashSet;
use std::sync::Arc;

use memlamp_core::log::LogKind;
use memlamp_core::memory::{Memory, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{project, text, words};

use crate::signals::{self, Signals};
use crate::{Case, Step, Writer};

const FORK_PROMPT: &str = include_str!("../prompts/fork.txt");

const PROPOSALS: usize = 8_000;
const SIGNALS: usize = 3_000;
const INDEX: usize = 6_000;
const INSTRUCTIONS: usize = 5_000;
/// Texts that share a budget keep this much each.
const LEAST_SHARE: usize = 150;

#[rustfmt::skip]
const TAGS: &[&str] = &[
    "user", "pasted", "chosen", "agent", "tool", "failed_tool", "refused", "client", "proposal", "turn", "earlier_turn",
    "signals", "memories", "memory_file", "project_instructions", "lately_undone", "to_save", "change", "before", "after",
];

/// A request as it is put together. All that goes in is redacted, with today's patterns, before it is cut.
pub(crate) struct Request<'a> {
    pub text: String,
    redactor: &'a Redactor,
    signals: &'a Signals,
}

impl<'a> Request<'a> {
    /// It begins with our own words, since a host would take a leading `/` for a command.
    pub fn new(opening: &str, Writer { redactor, signals }: Writer<'a>, case: &Case) -> Self {
        Self { text: format!("{opening}Project: {}. Date: {}.\n", case.project, case.date), redactor, signals }
    }

    /// Adds nothing if there is no content. `name` says which one it is, and may be empty.
    pub fn element(&mut self, tag: &str, name: &str, content: &str, limit: usize) {
        let content = escape(&text::head_and_tail(self.redactor.redact(content).trim(), limit));
        let name =
            if name.is_empty() { String::new() } else { format!(" name={:?}", escape(&text::one_line(name, 200))) };
        if !content.is_empty() {
            self.text += &format!("<{tag}{name}>\n{content}\n</{tag}>\n");
        }
    }

    fn index(&mut self, case: &Case) {
        let brief = |text: &str, limit| text::one_line(&self.redactor.redact(text), limit);
        let line = |memory: &Arc<Memory>| match memory.is_index() {
            true => format!("Notes in MEMORY.md: {}\n", brief(&memory.body, INDEX / 4)),
            false => {
                format!("{}: {}\n", with_place(&memory.file_name(), memory.place), brief(&memory.description, 200))
            }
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

    /// These stand apart from the turns, so that no cut can lose them.
    fn signals_and_proposals(&mut self, case: &Case) {
        let (found, prompts) = (self.signals, || signals::prompts(case.events()));
        let line =
            |kind: &'static str| move |sentence: &str| format!("{kind}: {}\n", text::head_and_tail(sentence, 500));
        let requests = prompts().flat_map(|prompt| found.requests(prompt)).map(line("Asks to remember or forget"));
        let corrections = prompts().flat_map(|prompt| found.corrections(prompt)).map(line("Possible correction"));
        self.element("signals", "", &within(requests.chain(corrections), SIGNALS).concat(), usize::MAX);
        let proposals = case.events().filter(|event| event.kind == LogKind::Proposal).take(PROPOSALS / 200);
        let proposals = proposals.map(|event| event.text.words.as_str());
        let each = share(PROPOSALS, proposals.clone());
        for proposal in proposals {
            self.element("proposal", "", proposal, each);
        }
    }

    fn files_and_task(mut self, case: &Case, to_save: Option<&str>) -> String {
        self.index(case);
        for file in case.files.iter().filter(|file| file.is_shown) {
            let place = case.existing.iter().find(|own| own.path == file.path).map_or(Place::Personal, |own| own.place);
            let name = with_place(&project::name_of(&file.path), place);
            self.element("memory_file", &name, &text::decode(&file.bytes), usize::MAX);
        }
        self.signals_and_proposals(case);
        self.element("to_save", "", to_save.unwrap_or_default(), 1_000);
        self.text + "Reply with the JSON object of writes and deletions."
    }
}

fn with_place(name: &str, place: Place) -> String {
    if place == Place::Personal { name.to_owned() } else { format!("{name} ({place})") }
}

/// Text from a tool must not be able to close its own element and speak as the user.
fn escape(content: &str) -> String {
    let mut pieces = content.split('<');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut words = piece.trim_start_matches(['/', ' ']).split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_ours = words.next().is_some_and(|name| TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name)));
        escaped.extend([if is_ours { "<\\" } else { "<" }, piece]);
    }
    escaped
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

/// The limit for each of these texts that keeps them all within `budget`.
pub(crate) fn share<'a>(budget: usize, texts: impl Iterator<Item = &'a str>) -> usize {
    text::fair_share(budget, texts.map(str::len)).max(LEAST_SHARE)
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
