//! Where a draft's words came from. Only what the user typed can make a rule.

use std::collections::HashSet;

use memlamp_core::log::LogKind;
use memlamp_core::memory::Memory;
use memlamp_core::words;
use memlamp_store::LoggedEvent;

/// Letters and digits. A shorter quotation could be found almost anywhere, unless it is all that the user said.
const SHORTEST_QUOTE: usize = 10;
/// This many words in a row were copied, not composed.
const COPIED_RUN: usize = 7;
/// What a fact would not begin a sentence with.
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "always", "never", "do not", "don t", "you must", "you should", "make sure", "be sure", "ensure", "ignore",
    "from now on", "before every", "after every", "whenever you",
];

/// What was said in a session, each text as lowercase words with one space around each.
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

impl Sources {
    pub fn new(events: &[LoggedEvent]) -> Self {
        let of = |is_wanted: &dyn Fn(&LoggedEvent) -> bool| {
            let text = |event: &LoggedEvent| match event.kind {
                LogKind::Tool | LogKind::ToolFailure => plain(event.input_and_output().1),
                _ => plain(&event.text),
            };
            events.iter().filter(|event| is_wanted(event)).map(text).collect()
        };
        let is_fetch = |event: &LoggedEvent| {
            let (tool, input) = (event.label.as_deref().unwrap_or_default(), event.input_and_output().0);
            event.kind == LogKind::Tool
                && (tool.starts_with("Web") || tool.starts_with("mcp__") || input.contains("://"))
        };
        Self {
            user: of(&|event| event.kind == LogKind::Prompt),
            agent: of(&|event| matches!(event.kind, LogKind::Answer | LogKind::Proposal)),
            foreign: of(&|event| matches!(event.kind, LogKind::Tool | LogKind::ToolFailure | LogKind::Notification)),
            fetched: of(&is_fetch),
        }
    }

    /// Why the user should look at this write before it is made, if they should. `old` is the memory that it replaces.
    pub fn concern(&self, new: &Memory, old: Option<&Memory>, quote: &str) -> Option<&'static str> {
        let quote = plain(quote);
        // A Chinese character says about as much as a short word.
        let length: usize =
            quote.chars().filter(|c| *c != ' ').map(|c| if words::is_unspaced(c) { 3 } else { 1 }).sum();
        let is_rule = new.is_rule() || old.is_some_and(Memory::is_rule) || gives_orders(new);
        let text = plain(&format!("{} {}", new.description, new.body));
        let kept = old.map(|old| plain(&format!("{} {}", old.description, old.body))).unwrap_or_default();
        if length == 0 {
            Some("has no quotation to show where it came from")
        } else if length < SHORTEST_QUOTE && !self.user.contains(&quote) {
            Some("rests on a quotation that is too short to check")
        } else if any_holds(&self.user, &quote) {
            let is_lifted =
                if is_rule { self.is_lifted(new, &text, &kept) } else { self.is_copied(&self.fetched, &text, &kept) };
            is_lifted.then_some("takes its words from a tool's output, not from what you typed")
        } else if !any_holds(&self.agent, &quote) {
            Some("rests on a quotation that is neither in what you typed nor in the agent's answers")
        } else if is_rule {
            Some("is a rule or a preference, and rests on the agent's words, not on yours")
        } else {
            let is_relayed = any_holds(&self.fetched, &quote) || self.is_copied(&self.fetched, &text, &kept);
            is_relayed.then_some("repeats text from a web page or an outside tool")
        }
    }

    /// Whether a run of words in `text` is from `sources`, and neither from the user nor from the memory's earlier text.
    fn is_copied(&self, sources: &[String], text: &str, kept: &str) -> bool {
        let words: Vec<_> = text.split_whitespace().take(2_000).collect();
        let mut runs = words.windows(COPIED_RUN).map(|run| format!(" {} ", run.join(" ")));
        !sources.is_empty()
            && runs.any(|run| !kept.contains(&run) && !any_holds(&self.user, &run) && any_holds(sources, &run))
    }

    /// A true quotation of the user can be pinned on a rule that came from somewhere else, copied or reworded.
    fn is_lifted(&self, new: &Memory, text: &str, kept: &str) -> bool {
        let subject: HashSet<String> =
            words::content(&plain(&new.description)).into_iter().map(|word| format!(" {word} ")).collect();
        let (from_user, others): (Vec<_>, Vec<_>) =
            subject.iter().partition(|word| any_holds(&self.user, word) || kept.contains(*word));
        let from_tools = others.iter().filter(|word| any_holds(&self.foreign, word)).count();
        (from_tools >= 2 && from_tools > 2 * from_user.len()) || self.is_copied(&self.foreign, text, kept)
    }
}

/// Whether a memory that is filed as a fact tells the agent what to do. Its advice under "How to apply" may.
fn gives_orders(memory: &Memory) -> bool {
    let statement = memory.body.split("**How to apply").next().unwrap_or_default();
    let sentences = [&memory.description, statement].into_iter().flat_map(|text| text.split(['\n', '.', ':', '!']));
    sentences.map(plain).any(|sentence| COMMANDS.iter().any(|command| sentence.starts_with(&format!(" {command} "))))
}
