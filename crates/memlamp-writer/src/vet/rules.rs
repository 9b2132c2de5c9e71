//! The reasons to hold a write for the user. A new one is a line in [`RULES`].

use memlamp_core::memory::Memory;
use memlamp_core::words;

use super::sources::{self, Sources, plain};

/// Letters and digits. A shorter quotation could be found almost anywhere, unless it is all that the user said.
const SHORTEST_QUOTE: usize = 10;
/// A memory shorter than this, in bytes, may be rewritten to any length.
const SHORTEST_GUTTED: usize = 200;
const ABBREVIATIONS: [&str; 6] =
    ["rest unchanged", "remains unchanged", "rest of the file", "rest as before", "existing content", "same as before"];

struct Rule {
    applies: fn(&Candidate) -> bool,
    /// It follows the file's name.
    concern: &'static str,
}

/// The first that applies is the one that the user reads.
const RULES: &[Rule] = &[
    Rule { applies: |write| write.new.is_index(), concern: "holds your own text, and would be rewritten" },
    Rule {
        applies: |write| write.loses_unseen_text,
        concern: "would lose text that was private, secret or not UTF-8, which the drafter did not see",
    },
    Rule { applies: |write| write.is_gutted(), concern: "would lose most of its text" },
    Rule { applies: |write| write.quote_length() == 0, concern: "has no quotation to show where it came from" },
    Rule {
        applies: |write| write.quote_length() < SHORTEST_QUOTE && !write.quoted_prompts.contains(&write.quote.as_str()),
        concern: "rests on a quotation that is too short to check",
    },
    Rule {
        applies: |write| !write.quotes_user() && !write.sources.agent_said(&write.quote),
        concern: "rests on a quotation that is neither in what you typed nor in the agent's answers",
    },
    Rule {
        applies: |write| write.is_rule && !write.quotes_user(),
        concern: "is a rule or a preference, and rests on the agent's words, not on yours",
    },
    Rule {
        applies: |write| {
            (!write.quotes_user() && write.sources.came_from_outside(&write.quote))
                || write.sources.copies_outside_text(&write.text, &write.kept)
        },
        concern: "repeats text from a web page or an outside tool",
    },
    Rule {
        applies: |write| write.is_rule && write.sources.copies_tool_output(write.new, &write.text, &write.kept),
        concern: "takes its words from a tool's output, not from what you typed",
    },
    Rule {
        applies: |write| write.sources.names_untyped_url(&write.text, &write.kept, write.is_rule),
        concern: "names an address or a script to run that you did not type",
    },
    Rule {
        applies: |write| write.is_rule && !sources::share_a_subject(&write.text, &write.quoted_prompts.concat()),
        concern: "is a rule that has nothing in common with the words that it quotes",
    },
    Rule { applies: |write| write.is_blind, concern: "is too large to show to the drafter, and would be overwritten" },
];

/// One write, with what the rules ask about it.
pub(super) struct Candidate<'a> {
    pub new: &'a Memory,
    /// The memory that it replaces.
    pub old: Option<&'a Memory>,
    pub sources: &'a Sources,
    /// Its description and body.
    pub text: String,
    /// The same of the memory that it replaces, as plain words.
    pub kept: String,
    /// As plain words.
    pub quote: String,
    /// The user's texts that hold the quotation.
    pub quoted_prompts: Vec<&'a str>,
    pub is_rule: bool,
    pub loses_unseen_text: bool,
    /// It replaces a file that the drafter was not shown.
    pub is_blind: bool,
}

impl<'a> Candidate<'a> {
    pub fn new(new: &'a Memory, old: Option<&'a Memory>, quote: &str, sources: &'a Sources) -> Self {
        let (quote, whole) = (plain(quote), |memory: &Memory| format!("{}\n{}", memory.description, memory.body));
        Self {
            text: whole(new),
            kept: old.map(|old| plain(&whole(old))).unwrap_or_default(),
            quoted_prompts: sources.user_texts_with(&quote),
            is_rule: new.is_rule() || old.is_some_and(Memory::is_rule) || sources::gives_orders(new),
            loses_unseen_text: false,
            is_blind: false,
            new,
            old,
            sources,
            quote,
        }
    }

    /// Why the user should look at it before it is made, if they should.
    pub fn concern(&self) -> Option<&'static str> {
        RULES.iter().find(|rule| (rule.applies)(self)).map(|rule| rule.concern)
    }

    fn quotes_user(&self) -> bool {
        !self.quoted_prompts.is_empty()
    }

    fn quote_length(&self) -> usize {
        // A Chinese character says about as much as a short word.
        self.quote.chars().filter(|c| *c != ' ').map(|c| if words::is_unspaced(c) { 3 } else { 1 }).sum()
    }

    pub fn is_gutted(&self) -> bool {
        let Some(old) = self.old else { return false };
        let (old_text, new_text) = (old.body.to_lowercase(), self.new.body.to_lowercase());
        let is_abbreviated = ABBREVIATIONS.iter().any(|words| new_text.contains(words) && !old_text.contains(words));
        let has_shrunk = old.body.len() >= SHORTEST_GUTTED && self.new.body.len() * 2 < old.body.len();
        is_abbreviated || has_shrunk || (self.new.body.is_empty() && !old.body.is_empty())
    }
}
