//! One call of a model, whoever carries it out.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use ts_rs::TS;

use crate::clock::Millis;
use crate::history::Usage;
use crate::price::Tokens;

/// As the name of a model: whichever one the host's session uses.
pub const SESSION_MODEL: &str = "";

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub text: &'a str,
    /// The longest reply, thinking included.
    pub max_tokens: u32,
}

/// A session's own conversation, up to one of its answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fork {
    pub session: String,
    /// The transcript's id for the answer.
    pub answer: String,
    pub model: String,
    pub context_tokens: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: Result<String, Blocked>,
    pub usage: Usage,
    pub cached_tokens: i64,
    /// The model's full name, if the provider gives it.
    pub model: Option<String>,
    /// The HTTP status of a failure, if there was one.
    pub status: Option<u16>,
}

impl From<Blocked> for Answer {
    fn from(blocked: Blocked) -> Self {
        Self { text: Err(blocked), usage: Usage::default(), cached_tokens: 0, model: None, status: None }
    }
}

impl Answer {
    pub fn new(text: Result<String, Blocked>, tokens: Tokens, cost_usd: f64) -> Self {
        Self { text, usage: tokens.usage(cost_usd), cached_tokens: tokens.cache_read, model: None, status: None }
    }

    /// Whether the same request might work with another model. Gateways and clouds say so with several statuses.
    pub fn may_lack_model(&self) -> bool {
        let Err(Blocked { kind, .. }) = &self.text else { return false };
        matches!(kind, BlockKind::NoModel | BlockKind::BadRequest) || self.status == Some(403)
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
    /// The provider cannot be reached, or is out of order.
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
    /// The model declined to answer this request.
    Refused,
    /// The request does not fit the model's context.
    TooLarge,
    /// The provider rejected this request for another reason.
    BadRequest,
    /// The provider has no such model.
    NoModel,
    /// Only a live session can reach the account that the turn came from.
    NeedsSession,
    /// The host's settings now name another provider than the one that the turn came from.
    OtherProvider,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocked {
    pub kind: BlockKind,
    /// May be empty.
    pub detail: String,
    /// How long the provider asked to be left alone.
    pub retry_after: Option<Millis>,
}

impl BlockKind {
    pub fn with(self, detail: impl Into<String>) -> Blocked {
        Blocked { kind: self, detail: detail.into(), retry_after: None }
    }

    /// What a provider's error means. `message` is all that it said, its code included, and may be empty.
    pub fn of_error(status: Option<u16>, message: &str) -> Self {
        let message = message.to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let lacks_credit = says(&["credit balance", "insufficient quota", "insufficient credit", "billing error"]);
        let lacks_model = says(&["model"]) && says(&["not found", "invalid model", "unknown model", "does not exist"]);
        match status {
            Some(401) => Self::LoggedOut,
            Some(402) => Self::UsageLimit,
            _ if lacks_credit => Self::UsageLimit,
            Some(413) => Self::TooLarge,
            Some(429 | 529) => Self::RateLimited,
            _ if says(&["too long", "too large", "context length", "context size", "context window"]) => Self::TooLarge,
            _ if says(&["content filter", "content policy", "moderation"]) => Self::Refused,
            _ if lacks_model => Self::NoModel,
            Some(403) => Self::LoggedOut,
            _ if says(&["usage limit"]) => Self::UsageLimit,
            Some(400 | 422) => Self::BadRequest,
            _ if says(&["rate limit", "overloaded"]) => Self::RateLimited,
            _ => Self::Unavailable,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_about_one_request_is_told_from_one_about_the_account() {
        for (status, message, kind) in [
            (400, "prompt is too long: 300000 tokens > 200000 maximum", BlockKind::TooLarge),
            (400, "context_length_exceeded", BlockKind::TooLarge),
            (500, "the request exceeds the available context size", BlockKind::TooLarge),
            (429, "Request too large for tokens per minute", BlockKind::RateLimited),
            (400, "Your credit balance is too low", BlockKind::UsageLimit),
            (429, "insufficient_quota", BlockKind::UsageLimit),
            (400, "content_filter", BlockKind::Refused),
            (403, "Your input was flagged by moderation", BlockKind::Refused),
            (404, "model 'haiku' not found, try pulling it first", BlockKind::NoModel),
            (400, "Invalid model name passed in", BlockKind::NoModel),
            (404, "page not found", BlockKind::Unavailable),
            (400, "", BlockKind::BadRequest),
            (403, "", BlockKind::LoggedOut),
        ] {
            assert_eq!(BlockKind::of_error(Some(status), message), kind, "{status} {message}");
        }
    }
}
