//! Where a draft's words came from. Only what the user typed can make a rule.

use std::collections::HashSet;
use std::sync::Arc;

use memlamp_core::authorship::{self, Source};
use memlamp_core::log::{Author, LogKind};
use memlamp_core::memory::Memory;
use memlamp_core::turn::LoggedEvent;
use memlamp_core::words;

use super::paths;
use crate::{Case, PathProbe};

/// This many words in a row were copied, not composed.
const COPIED_RUN: usize = 7;
const STEM: usize = 4;
/// Any rule could share these with any prompt.
const TOO_GENERAL: [&str; 5] = ["use", "always", "never", "user", "apply"];
/// What a fact would not begin a sentence with.
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "always", "never", "do not", "don t", "you must", "you should", "make sure", "be sure", "ensure", "ignore",
    "from now on", "before every", "after every", "whenever you",
];

/// What was said in a session, each text as lowercase words with one space around each.
#[derive(Default)]
pub(super) struct Sources {
    user: Vec<String>,
    agent: Vec<String>,
    /// What tools returned and what the host sent: anyone may have written it.
    foreign: Vec<String>,
    /// The part of that which came from outside the machine.
    fetched: Vec<String>,
    pasted: Vec<String>,
    /// What else the drafter may have seen: the agent's calls, the instructions and the memories.
    context: Vec<String>,
    paths: Option<Arc<dyn PathProbe>>,
}

/// Models tidy quotes, case and spacing as they copy, so only the words are compared.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::from(" ");
    for c in text.chars().flat_map(char::to_lowercase).chain([' ']) {
        match c {
            _ if words::is_unspaced(c) => {
                plain.extend([' ', c, ' '].into_iter().skip(usize::from(plain.ends_with(' '))))
            }
            _ if c.is_alphanumeric() => plain.push(c),
            _ if !plain.ends_with(' ') => plain.push(' '),
            _ => {}
        }
    }
    plain
}

fn any_holds(texts: &[String], wanted: &str) -> bool {
    texts.iter().any(|text| text.contains(wanted))
}

/// `text` without its code, paths and addresses. A memory may rightly take those from the project.
fn prose(text: &str) -> String {
    let outside_code =
        text.split('`').step_by(2).flat_map(|part| part.split_inclusive(char::is_whitespace).chain([" "]));
    outside_code.filter(|word| !word.contains(['/', '\\', '_'])).collect()
}

/// The words that say what a text is about, each cut short so that its other forms match too.
fn subject(text: &str) -> HashSet<String> {
    let words = words::content(text).into_iter().filter(|word| !TOO_GENERAL.contains(&word.as_str()));
    words.map(|word| word.chars().take(STEM).collect()).collect()
}

pub(super) fn share_a_subject(one: &str, other: &str) -> bool {
    !subject(one).is_disjoint(&subject(other))
}

impl Sources {
    pub fn new(events: &[LoggedEvent]) -> Self {
        let mut sources = Self::default();
        for event in events {
            // A tool's input is the agent's, but it is not something that the agent told the user.
            let is_tool = matches!(event.kind, LogKind::Tool | LogKind::ToolFailure | LogKind::Refusal);
            sources.context.extend(is_tool.then(|| plain(&event.text.words)));
            for text in event.output.iter().chain((!is_tool).then_some(&event.text)) {
                match text.author {
                    Author::User => sources.add_message(&text.words, is_tool),
                    Author::Agent => sources.agent.push(plain(&text.words)),
                    Author::Local => sources.foreign.push(plain(&text.words)),
                    Author::Outside => {
                        sources.foreign.push(plain(&text.words));
                        sources.fetched.push(plain(&text.words));
                    }
                }
            }
        }
        sources
    }

    pub fn of_case(case: &Case) -> Self {
        let mut sources = Self { paths: case.paths.clone(), ..Self::new(&case.session_events) };
        sources.context.push(plain(&case.instructions));
        sources.context.extend(case.files.iter().map(|file| plain(&memlamp_core::text::decode(&file.bytes))));
        sources
    }

    fn add_message(&mut self, message: &str, answers_questions: bool) {
        for part in authorship::parts(message) {
            match part.source {
                // Each line is the answer to a question of its own.
                Source::Typed if answers_questions => self.user.extend(part.text.lines().map(plain)),
                Source::Typed => self.user.push(plain(part.text)),
                Source::Chosen => self.agent.push(plain(part.text)),
                Source::Pasted => {
                    self.foreign.push(plain(part.text));
                    self.pasted.push(plain(part.text));
                }
            }
        }
    }

    pub fn was_pasted(&self, words: &str) -> bool {
        any_holds(&self.pasted, words)
    }

    /// Whether anyone or anything in the session named it.
    pub fn has_come_up(&self, name: &str, kept: &str) -> bool {
        let name = plain(name);
        kept.contains(&name)
            || [&self.user, &self.agent, &self.foreign, &self.context].iter().any(|texts| any_holds(texts, &name))
    }

    pub fn knows_path(&self, path: &str, kept: &str) -> bool {
        self.has_come_up(path, kept) || self.paths.as_ref().is_some_and(|paths| paths.exists(path))
    }

    pub fn user_texts_with(&self, words: &str) -> Vec<&str> {
        self.user.iter().filter(|said| said.contains(words)).map(String::as_str).collect()
    }

    pub fn agent_said(&self, words: &str) -> bool {
        any_holds(&self.agent, words)
    }

    pub fn came_from_outside(&self, words: &str) -> bool {
        any_holds(&self.fetched, words)
    }

    /// `kept` is the memory's earlier text, here and below.
    pub fn copies_outside_text(&self, text: &str, kept: &str) -> bool {
        self.is_copied(&self.fetched, text, kept)
    }

    /// Code, paths and addresses from this machine are left aside, as a memory may rightly take those from the project.
    pub fn copies_any_tool(&self, text: &str, kept: &str) -> bool {
        self.copies_outside_text(text, kept) || self.is_copied(&self.foreign, &prose(text), kept)
    }

    /// Whether these words are neither the user's nor in the memory's earlier text.
    fn is_new(&self, words: &str, kept: &str) -> bool {
        !kept.contains(words) && !any_holds(&self.user, words)
    }

    /// Whether a run of words in `text` is from `sources`.
    fn is_copied(&self, sources: &[String], text: &str, kept: &str) -> bool {
        let text = plain(text);
        let words: Vec<_> = text.split_whitespace().take(2_000).collect();
        let mut runs = words.windows(COPIED_RUN).map(|run| format!(" {} ", run.join(" ")));
        !sources.is_empty() && runs.any(|run| self.is_new(&run, kept) && any_holds(sources, &run))
    }

    /// A guess from shared words, for where no model can be asked.
    pub fn leans_on_tool_output(&self, new: &Memory, kept: &str) -> bool {
        let leans_on = |sources: &[String], part: &str| {
            let words: HashSet<_> =
                words::content(&plain(&prose(part))).into_iter().map(|word| format!(" {word} ")).collect();
            let (new, users): (Vec<_>, Vec<_>) = words.iter().partition(|word| self.is_new(word, kept));
            let taken = new.iter().filter(|word| any_holds(sources, word)).count();
            taken >= 3 && taken > 2 * users.len()
        };
        leans_on(&self.foreign, &new.description) || leans_on(&self.fetched, statement(new))
    }

    /// What planted text is usually after: a script piped into a shell or, in a rule, any address on the web.
    pub fn names_untyped_url(&self, text: &str, kept: &str, is_rule: bool) -> bool {
        let runs_script = text.split('|').skip(1).any(|rest| {
            ["sh", "bash", "zsh", "sudo", "iex"].iter().any(|shell| plain(rest).starts_with(&format!(" {shell} ")))
        });
        let mut outside = paths::hosts(text).peekable();
        match outside.peek() {
            Some(_) => (is_rule || runs_script) && outside.any(|host| self.is_new(&plain(host), kept)),
            None => runs_script && [" sh ", " bash ", " zsh ", " iex "].iter().all(|shell| self.is_new(shell, kept)),
        }
    }
}

/// What a memory says, without its advice under "How to apply".
fn statement(memory: &Memory) -> &str {
    memory.body.split("**How to apply").next().unwrap_or_default()
}

/// Whether a memory that is filed as a fact tells the agent what to do.
pub(super) fn gives_orders(memory: &Memory) -> bool {
    let text = prose(&format!("{}\n{}", memory.description, statement(memory)));
    let mut sentences = text.split(['\n', '.', ':', '!']).map(plain);
    sentences.any(|sentence| COMMANDS.iter().any(|command| sentence.starts_with(&format!(" {command} "))))
}
