//! One call of a model, whoever carries it out.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use ts_rs::TS;

use crate::history::Usage;

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub text: &'a str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub text: Result<String, Blocked>,
    pub usage: Usage,
    pub cached_tokens: i64,
    /// The model's full name, if the provider gives it.
    pub model: Option<String>,
}

impl From<Blocked> for Answer {
    fn from(blocked: Blocked) -> Self {
        Self { text: Err(blocked), usage: Usage::default(), cached_tokens: 0, model: None }
    }
}

/// Why a run waits or failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BlockKind {
    Paused,
    LoggedOut,
    RateLimited,
    UsageLimit,
    /// The provider cannot be reached, or refuses the request.
    Unavailable,
    Hung,
    /// The reply cannot be used.
    Nonsense,
    OverCap,
    /// The host's program was not found.
    NoClient,
    /// The session's key went with the worker that held it.
    NoSecret,
    CannotWrite,
    /// A fault in memlamp or its database.
    Internal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocked {
    pub kind: BlockKind,
    /// May be empty.
    pub detail: String,
}

impl BlockKind {
    pub fn with(self, detail: impl Into<String>) -> Blocked {
        Blocked { kind: self, detail: detail.into() }
    }
}
