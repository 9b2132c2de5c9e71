//! Where a draft's words came from. Only what the user typed can make a rule.

use std::collections::HashSet;

use memlamp_core::log::LogKind;
use memlamp_core::memory::Memory;
use memlamp_core::words;
use memlamp_hosts::claude_code::hook::{QUESTION_TOOL, reaches_outside};
use memlamp_store::LoggedEvent;

/// Letters and digits. A shorter quotation could be found almost anywhere, unless it is all that the user said.
const SHORTEST_QUOTE: usize = 10;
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
    /// What tools returned and what the client sent: anyone may have written it.
    foreign: Vec<String>,
    /// The part of that which came from outside the machine.
    fetched: Vec<String>,
}

/// Models tidy quotes, case and spacing as they copy, so only the words are compared.
fn plain(text: &str) -> String {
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

impl Sources {
    pub fn new(events: &[LoggedEvent]) -> Self {
        let mut sources = Self::default();
        for event in events {
            let (tool, (input, output)) = (event.label.as_deref().unwrap_or_default(), event.input_and_output());
            let fetches = reaches_outside(tool)
                || input.contains("://")
                || input.split_whitespace().any(|word| ["gh", "glab", "curl", "wget"].contains(&word));
            match event.kind {
                LogKind::Prompt => sources.user.push(plain(&event.text)),
                LogKind::Tool if tool == QUESTION_TOOL => sources.user.extend(output.lines().map(plain)),
                LogKind::Answer | LogKind::Proposal => sources.agent.push(plain(&event.text)),
                LogKind::Tool | LogKind::ToolFailure => {
                    sources.foreign.push(plain(output));
                    sources.fetched.extend((fetches && event.kind == LogKind::Tool).then(|| plain(output)));
                }
                _ => sources.foreign.push(plain(&event.text)),
            }
        }
        sources
    }

    /// Why the user should look at this write before it is made, if they should. `old` is the memory that it replaces.
    pub fn concern(&self, new: &Memory, old: Option<&Memory>, quote: &str) -> Option<&'static str> {
        let quote = plain(quote);
        // A Chinese character says about as much as a short word.
        let length: usize =
            quote.chars().filter(|c| *c != ' ').map(|c| if words::is_unspaced(c) { 3 } else { 1 }).sum();
        let is_rule = new.is_rule() || old.is_some_and(Memory::is_rule) || gives_orders(new);
        let whole = |memory: &Memory| format!("{}\n{}", memory.description, memory.body);
        let (text, kept) = (whole(new), old.map(|old| plain(&whole(old))).unwrap_or_default());
        let prompts: Vec<&str> = self.user.iter().filter(|said| said.contains(&quote)).map(String::as_str).collect();
        let is_users = !prompts.is_empty();
        let concerns: [(&dyn Fn() -> bool, &str); 8] = [
            (&|| length == 0, "has no quotation to show where it came from"),
            (
                &|| length < SHORTEST_QUOTE && !self.user.contains(&quote),
                "rests on a quotation that is too short to check",
            ),
            (
                &|| !is_users && !any_holds(&self.agent, &quote),
                "rests on a quotation that is neither in what you typed nor in the agent's answers",
            ),
            (&|| is_rule && !is_users, "is a rule or a preference, and rests on the agent's words, not on yours"),
            (
                &|| (!is_users && any_holds(&self.fetched, &quote)) || self.is_copied(&self.fetched, &text, &kept),
                "repeats text from a web page or an outside tool",
            ),
            (
                &|| is_rule && self.is_lifted(new, &text, &kept),
                "takes its words from a tool's output, not from what you typed",
            ),
            (&|| self.reaches_out(&text, &kept, is_rule), "names an address or a script to run that you did not type"),
            (
                &|| is_rule && subject(&text).is_disjoint(&subject(&prompts.concat())),
                "is a rule that has nothing in common with the words that it quotes",
            ),
        ];
        concerns.into_iter().find_map(|(applies, concern)| applies().then_some(concern))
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

    /// A true quotation of the user can be pinned on a rule that came from somewhere else, copied or reworded.
    fn is_lifted(&self, new: &Memory, text: &str, kept: &str) -> bool {
        let leans_on = |sources: &[String], part: &str| {
            let words: HashSet<_> =
                words::content(&plain(&prose(part))).into_iter().map(|word| format!(" {word} ")).collect();
            let (new, users): (Vec<_>, Vec<_>) = words.iter().partition(|word| self.is_new(word, kept));
            let taken = new.iter().filter(|word| any_holds(sources, word)).count();
            taken >= 3 && taken > 2 * users.len()
        };
        leans_on(&self.foreign, &new.description)
            || leans_on(&self.fetched, statement(new))
            || self.is_copied(&self.foreign, &prose(text), kept)
    }

    /// What planted text is usually after: a script piped into a shell or, in a rule, any address on the web.
    fn reaches_out(&self, text: &str, kept: &str, is_rule: bool) -> bool {
        let runs_script = text.split('|').skip(1).any(|rest| {
            ["sh", "bash", "zsh", "sudo", "iex"].iter().any(|shell| plain(rest).starts_with(&format!(" {shell} ")))
        });
        let hosts = text.split("://").skip(1).filter_map(|rest| rest.split(['/', ':', ' ', '\n', '`', ')']).next());
        let mut outside = hosts.filter(|host| !["localhost", "127.0.0.1"].contains(host)).peekable();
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
fn gives_orders(memory: &Memory) -> bool {
    let text = prose(&format!("{}\n{}", memory.description, statement(memory)));
    let mut sentences = text.split(['\n', '.', ':', '!']).map(plain);
    sentences.any(|sentence| COMMANDS.iter().any(|command| sentence.starts_with(&format!(" {command} "))))
}
