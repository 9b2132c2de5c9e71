//! Takes private text out of what a host sent, and cuts what is long.

use memlamp_core::event::EventBody;
use memlamp_core::redact::private;
use memlamp_core::{authorship, limits};

use super::Dialect;

/// Private text goes before any cut, since a cut could take away the tag that opens it.
#[derive(Default)]
pub(crate) struct Trimmer {
    pub dropped_something: bool,
}

impl Trimmer {
    pub fn trim_prompt(&mut self, prompt: &str, dialect: &Dialect) -> String {
        self.trim(&(dialect.with_marks)(prompt), limits::MESSAGE)
    }

    /// Whether `body` is a prompt that had nothing but private text.
    pub fn left_nothing_of(&self, body: &EventBody) -> bool {
        let is_blank = |text| authorship::parts(text).iter().all(|part| !part.text.contains(char::is_alphanumeric));
        self.dropped_something && matches!(body, EventBody::Prompt { text, .. } if is_blank(text))
    }

    pub fn trim(&mut self, text: &str, kept: usize) -> String {
        let public = private::strip(text);
        self.dropped_something |= public.len() != text.len();
        authorship::shorten(&public, kept + 2 * limits::REDACTION_MARGIN).into_owned()
    }
}
