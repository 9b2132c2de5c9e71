//! Takes secrets and private text out of whatever is stored, spooled or sent.
//!
//! [`Exposure`] says from a tool call alone that its output cannot be kept. [`Redactor`] then hides secrets inside text.
//! Each finder passes over the text once and looks a bounded distance around what it finds, so time and memory are linear.

mod assigned_value;
mod assignments;
mod colour;
mod exposure;
mod files;
mod flags;
mod joints;
mod listings;
mod names;
mod opaque;
pub mod private;
mod programs;
mod scan;
mod sentences;
mod shapes;
mod tables;
#[cfg(test)]
mod tests;
mod values;
mod variables;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use exposure::{Exposure, NOT_KEPT};
pub use files::is_secret_file;
use names::Name;
use regex::{Regex, RegexBuilder};
use scan::{Regime, Scan};

use crate::event::{Event, EventBody, ToolCall, ToolKind};
use crate::launch::Secrets;
use crate::{authorship, limits};

pub const REDACTED: &str = "[redacted]";
const EVERYTHING: &str = "(?s).+";
/// A shorter value would also match ordinary words.
const SHORTEST_KNOWN_SECRET: usize = 12;

/// The built-in patterns are compiled at their first use.
#[derive(Debug, Default)]
pub struct Redactor {
    shapes: shapes::Shapes,
    stems: OnceLock<regex::bytes::Regex>,
    programs: OnceLock<regex::bytes::Regex>,
    custom: Vec<Regex>,
}

impl Redactor {
    /// The built-in patterns and the user's own. One that is too large to compile hides all text, and not none.
    pub fn new(patterns: &[String]) -> Self {
        let compile = |pattern: &String| Self::compile(pattern).or_else(|_| Self::compile(EVERYTHING)).ok();
        Self { custom: patterns.iter().filter_map(compile).collect(), ..Self::default() }
    }

    pub fn hides_everything(&self) -> bool {
        self.custom.iter().any(|pattern| pattern.as_str() == EVERYTHING)
    }

    pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
        // One `\w` takes some 50 KB, so the usual limit is too low for a long key.
        RegexBuilder::new(pattern).size_limit(128 << 20).build()
    }

    /// For prompts, answers and what an agent saves: hides what looks like a secret value, and drops private text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.redact_as(Regime::Message, text, &Secrets::default())
    }

    /// For a tool's input or output, which is only evidence: also hides what merely may be a secret.
    pub fn redact_tool_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.redact_as(Regime::ToolText, text, &Secrets::default())
    }

    /// Whether a person's own text seems to carry a secret or a private part.
    pub fn finds_secret(&self, text: &str) -> bool {
        self.redact(text) != text
    }

    /// Borrows `text` unless something was taken out of it.
    fn redact_as<'a>(&self, regime: Regime, text: &'a str, known: &Secrets) -> Cow<'a, str> {
        let public = private::strip(text);
        let plain = colour::strip(&public);
        let mut scan = Scan::new(&plain, regime);
        self.shapes.find(&mut scan);
        self.find_by_name(&mut scan);
        self.find_by_program(&mut scan);
        listings::find(&mut scan);
        opaque::find(&mut scan);
        if regime == Regime::ToolText {
            variables::find(&mut scan);
        }
        for found in self.custom.iter().flat_map(|pattern| pattern.find_iter(&plain)) {
            scan.hide(found.as_str());
        }
        for secret in known.0.values().filter(|secret| secret.len() >= SHORTEST_KNOWN_SECRET) {
            for found in plain.matches(secret.as_str()) {
                scan.hide(found);
            }
        }
        scan.redacted().map_or(public, Cow::Owned)
    }

    fn find_by_name(&self, scan: &mut Scan) {
        let stems = self.stems.get_or_init(|| shapes::ascii_regex(names::STEMS));
        let (text, mut tables, mut done) = (scan.text, tables::Tables::default(), 0);
        while let Some(stem) = stems.find_at(text.as_bytes(), done) {
            let word = names::around(text, done, stem.start());
            done = stem.end().max(scan.offset_of(word) + word.len());
            let Some(name) = Name::new(scan, word) else { continue };
            match assignments::find(scan, name).or_else(|| sentences::find(scan, name)) {
                Some(end) => done = done.max(end),
                None => tables.find(scan, name),
            }
        }
    }

    fn find_by_program(&self, scan: &mut Scan) {
        let programs = self.programs.get_or_init(|| shapes::ascii_regex(flags::PROGRAMS));
        // One command may hold another. To stay linear, a stretch is read once for each letter that begins a program.
        let (text, mut done) = (scan.text, [0; 256]);
        for program in programs.find_iter(text.as_bytes()) {
            let done = &mut done[usize::from(program.as_bytes()[0])];
            if program.start() >= *done {
                *done = flags::find(scan, &text[program.range()]);
            }
        }
    }

    /// Makes an event fit to keep: redacted, then cut to size. The session's own keys go whatever they look like.
    pub fn clean(&self, event: &mut Event, known: &Secrets) {
        let mut is_changed = false;
        event.take_detail();
        let mut clean = |text: &mut String, regime, limit| {
            let redacted = self.redact_as(regime, text, known);
            is_changed |= matches!(redacted, Cow::Owned(_));
            *text = authorship::shorten(&redacted, limit).into_owned();
        };
        match &mut event.body {
            EventBody::Prompt { text, typed: true } | EventBody::Remark { text, .. } => {
                clean(text, Regime::Message, limits::MESSAGE)
            }
            EventBody::Prompt { text, typed: false } => clean(text, Regime::ToolText, limits::MESSAGE),
            EventBody::TurnEnd(end) => clean(&mut end.answer, Regime::Message, limits::MESSAGE),
            EventBody::Proposal(call) => clean(&mut call.input, Regime::Message, limits::MESSAGE),
            EventBody::BeforeTool(call) | EventBody::Refusal(call) => {
                let regime = regime_of_input(call);
                clean(&mut call.input, regime, limits::TOOL_TEXT);
            }
            EventBody::AfterTool { call, output, .. } => {
                // A path is kept as it is or not at all, since half a path would name another file.
                for paths in [&mut call.read, &mut call.changed] {
                    paths.retain(|path| !self.finds_secret(&path.to_string_lossy()));
                }
                let regime = regime_of_input(call);
                clean(&mut call.input, regime, limits::TOOL_TEXT);
                clean(output, Regime::ToolText, limits::TOOL_TEXT);
            }
            _ => {}
        }
        event.sensitive |= is_changed;
    }
}

/// What an agent saves as a memory is a message, whichever tool carries it.
fn regime_of_input(call: &ToolCall) -> Regime {
    if matches!(call.kind, ToolKind::OwnWrite | ToolKind::MemoryFileWrite) { Regime::Message } else { Regime::ToolText }
}
