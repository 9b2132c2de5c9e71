//! Logged turns, as a run reads them.

use crate::clock::Millis;
use crate::log::{Author, LogKind};

#[derive(Debug, Clone, Default)]
pub struct Turn {
    pub id: i64,
    pub prompt_id: Option<String>,
    pub ended: Millis,
    /// Whether it ended with an answer, as opposed to an error or an interruption.
    pub answered: bool,
    /// It goes on with the prompt of an earlier turn, which ended or was given up for abandoned.
    pub continues: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub without_observations: bool,
    pub without_summary: bool,
    pub events: Vec<LoggedEvent>,
}

#[derive(Debug, Clone)]
pub struct LoggedEvent {
    pub kind: LogKind,
    /// The tool's name.
    pub label: Option<String>,
    /// For a tool, its input.
    pub text: AuthoredText,
    pub output: Option<AuthoredText>,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct AuthoredText {
    pub author: Author,
    pub words: String,
}

/// A summary or an observation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
}
