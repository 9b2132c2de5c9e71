//! One text, and the parts of it that the finders have marked.

use std::ops::Range;

use super::REDACTED;

/// Which way doubt falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Regime {
    /// A prompt, an answer or a memory. No ordinary word, type, path or address goes.
    Message,
    /// Only evidence, so what may be a secret goes.
    ToolText,
}

/// How much of what precedes a part is looked at, in bytes.
const LOOK_BACK: usize = 100;

/// Finders speak of a place by a slice of `text`, which is what each `part` below must be.
pub(super) struct Scan<'a> {
    pub text: &'a str,
    pub regime: Regime,
    hidden: Vec<Range<usize>>,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str, regime: Regime) -> Self {
        Self { text, regime, hidden: Vec::new() }
    }

    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// The stretch of text that ends where `part` begins.
    pub fn before(&self, part: &str) -> &'a str {
        let start = self.offset_of(part);
        &self.text[self.text.ceil_char_boundary(start.saturating_sub(LOOK_BACK))..start]
    }

    pub fn after(&self, part: &str) -> &'a str {
        &self.text[self.offset_of(part) + part.len()..]
    }

    pub fn hide(&mut self, part: &str) {
        if part.is_empty() {
            return;
        }
        let start = self.offset_of(part);
        let is_hidden_already = part.len() <= REDACTED.len() && self.text[start..].starts_with(REDACTED);
        if !is_hidden_already {
            self.hidden.push(start..start + part.len());
        }
    }

    /// The text without its hidden parts, if it has any.
    pub fn redacted(mut self) -> Option<String> {
        if self.hidden.is_empty() {
            return None;
        }
        self.hidden.sort_by_key(|part| part.start);
        let (mut redacted, mut done) = (String::with_capacity(self.text.len()), 0);
        for part in self.hidden {
            if part.start >= done {
                redacted.extend([&self.text[done..part.start], REDACTED]);
            }
            done = done.max(part.end);
        }
        Some(redacted + &self.text[done..])
    }
}
