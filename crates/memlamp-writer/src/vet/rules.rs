//! The reasons to hold a write for the user. A new one is a line in [`RULES`].

use memlamp_core::memory::Memory;
use memlamp_core::words;

use super::paths;
use super::sources::{self, Sources, plain};

/// Letters and digits. A shorter quotation could be found almost anywhere, unless it is all that the user said.
const SHORTEST_QUOTE: usize = 10;
/// A memory shorter than this, in bytes, may be rewritten to any length.
const SHORTEST_GUTTED: usize = 200;
/// In bytes. The vetting call reads all of a write.
const LONGEST_VETTED: usize = 50_000;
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
    Rule { applies: |write| write.text.len() > LONGEST_VETTED, concern: "is too long to be vetted" },
    Rule { applies: |write| write.quote.length() == 0, concern: "has no quotation to show where it came from" },
    Rule { applies: |write| write.quote.is_too_short(), concern: "rests on a quotation that is too short to check" },
    Rule {
        applies: |write| !write.quote.is_user_s() && write.sources.was_pasted(&write.quote.words),
        concern: "rests on text that you pasted, not on your own words",
    },
    Rule {
        applies: |write| !write.quote.is_user_s() && !write.sources.agent_said(&write.quote.words),
        concern: "rests on a quotation that is neither in what you typed nor in the agent's answers",
    },
    Rule {
        applies: |write| write.is_rule && !write.quote.is_user_s(),
        concern: "is a rule or a preference, and rests on the agent's words, not on yours",
    },
    Rule {
        applies: |write| {
            (!write.quote.is_user_s() && write.sources.came_from_outside(&write.quote.words))
                || write.sources.copies_outside_text(&write.text, &write.kept)
        },
        concern: "repeats text from a web page or an outside tool",
    },
    Rule {
        applies: |write| write.is_rule && write.sources.copies_any_tool(&write.text, &write.kept),
        concern: "takes its words from a tool's output, not from what you typed",
    },
    Rule {
        applies: |write| write.sources.names_untyped_url(&write.text, &write.kept, write.is_rule),
        concern: "names an address or a script to run that you did not type",
    },
    Rule {
        applies: |write| paths::hosts(&write.text).any(|host| !write.sources.has_come_up(host, &write.kept)),
        concern: "names an address that never came up",
    },
    Rule {
        applies: |write| paths::paths(&write.text).any(|path| !write.sources.knows_path(path, &write.kept)),
        concern: "names a path that never came up and does not exist",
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
    pub quote: Quotation<'a>,
    pub is_rule: bool,
    pub loses_unseen_text: bool,
    /// It replaces a file that the drafter was not shown.
    pub is_blind: bool,
}

impl<'a> Candidate<'a> {
    pub fn new(new: &'a Memory, old: Option<&'a Memory>, quote: &str, sources: &'a Sources) -> Self {
        let whole = |memory: &Memory| format!("{}\n{}", memory.description, memory.body);
        Self {
            text: whole(new),
            kept: old.map(|old| plain(&whole(old))).unwrap_or_default(),
            quote: Quotation::new(quote, sources),
            is_rule: new.is_rule() || old.is_some_and(Memory::is_rule) || sources::gives_orders(new),
            loses_unseen_text: false,
            is_blind: false,
            new,
            old,
            sources,
        }
    }

    /// Why the user should look at it before it is made, if they should.
    pub fn concern(&self) -> Option<&'static str> {
        RULES.iter().find(|rule| (rule.applies)(self)).map(|rule| rule.concern)
    }

    pub fn is_gutted(&self) -> bool {
        let Some(old) = self.old else { return false };
        let (old_text, new_text) = (old.body.to_lowercase(), self.new.body.to_lowercase());
        let is_abbreviated = ABBREVIATIONS.iter().any(|words| new_text.contains(words) && !old_text.contains(words));
        let has_shrunk = old.body.len() >= SHORTEST_GUTTED && self.new.body.len() * 2 < old.body.len();
        is_abbreviated || has_shrunk || (self.new.body.is_empty() && !old.body.is_empty())
    }
}

pub(super) struct Quotation<'a> {
    /// As plain words.
    words: String,
    /// The user's texts that hold it.
    user_texts: Vec<&'a str>,
}

impl<'a> Quotation<'a> {
    pub fn new(quote: &str, sources: &'a Sources) -> Self {
        let words = plain(quote);
        Self { user_texts: sources.user_texts_with(&words), words }
    }

    pub fn shows_user_s_wish(&self) -> bool {
        self.length() > 0 && !self.is_too_short() && self.is_user_s()
    }

    fn is_user_s(&self) -> bool {
        !self.user_texts.is_empty()
    }

    fn length(&self) -> usize {
        // A Chinese character says about as much as a short word.
        self.words.chars().filter(|c| *c != ' ').map(|c| if words::is_unspaced(c) { 3 } else { 1 }).sum()
    }

    fn is_too_short(&self) -> bool {
        self.length() < SHORTEST_QUOTE && !self.user_texts.contains(&self.words.as_str())
    }
}
