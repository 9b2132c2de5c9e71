//! A live session as a model: the lines that go to the mod, and what its results mean.

use memlamp_core::model::{Answer, BlockKind, Fork, Question, SESSION_MODEL};
use memlamp_core::price::Price;
use memlamp_core::text;
use serde::Deserialize;
use serde_json::json;

use super::as_model::WireUsage;
use super::launch::{PID_VARIABLE, SESSION_VARIABLE};
use crate::process::Process;

/// The client's process, as [`memlamp_core::launch::Launch::process`] names it, if its mod started this program.
pub fn starting_process() -> Option<String> {
    Process::parent().map(|process| process.identity)
}

/// Whether the client whose mod started this program was itself started from a command of another session.
pub fn is_inside_a_session() -> bool {
    let has = |client: &Process, name: &str| client.variables.iter().any(|own| own == name);
    Process::parent().is_some_and(|client| has(&client, PID_VARIABLE) && has(&client, SESSION_VARIABLE))
        || crate::starting_session(&super::ClaudeCode).is_some()
}

/// Has the mod make a call. Its `request` is what `$.model.complete` takes. The client may add about 2,000 tokens to
/// `maxTokens` for thinking.
pub fn ask_line(id: &str, question: Question<'_>, fork: Option<&Fork>) -> String {
    let mut request = json!({"prompt": question.text, "maxTokens": question.max_tokens});
    if let Some(fork) = fork {
        // Any other model, system text or effort than the conversation's own would miss its cache.
        request["from"] = json!({"upTo": fork.answer});
    } else {
        (request["system"], request["effort"]) = (question.system.into(), "low".into());
        if question.model != SESSION_MODEL {
            request["model"] = question.model.into();
        }
    }
    json!({"id": id, "request": request, "session": fork.map(|fork| &fork.session)}).to_string()
}

/// Has the mod abandon one call, or all of them.
pub fn cancel_line(id: Option<&str>) -> String {
    json!({"id": id}).to_string()
}

/// What the mod says of one call.
#[derive(Deserialize)]
pub struct ResultLine {
    pub id: String,
    /// The model that was asked for.
    #[serde(default)]
    model: String,
    /// Absent if the client would not send the request.
    result: Option<WireResult>,
    /// Why it would not.
    #[serde(default)]
    rejection: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireResult {
    is_answered: bool,
    text: String,
    reason: String,
    status: Option<u16>,
    error: String,
    usage: WireUsage,
    model: Option<String>,
}

impl ResultLine {
    /// `None` if the session could not make the call, which says nothing about its account.
    pub fn answer(&self) -> Option<Answer> {
        let Some(result) = &self.result else {
            // An organization may allow only some models.
            let is_about_model = !self.model.is_empty() && self.rejection.contains(&self.model);
            return is_about_model.then(|| BlockKind::NoModel.with(text::one_line(&self.rejection, 200)).into());
        };
        let text = match result.reason.as_str() {
            _ if result.is_answered => Ok(result.text.clone()),
            "empty-reply" => Err(BlockKind::Refused.with("its reply had no text")),
            "api-error" => {
                let status = result.status.map_or_else(|| "no response".to_owned(), |status| format!("HTTP {status}"));
                Err(result.error_kind().with(format!("{status}, {}", result.error.replace('_', " "))))
            }
            _ => return None,
        };
        let tokens = result.usage.tokens();
        let cost = tokens.cost(Price::of(result.model.as_deref().unwrap_or(&self.model)).unwrap_or(Price::USUAL));
        Some(Answer { model: result.model.clone(), status: result.status, ..Answer::new(text, tokens, cost) })
    }
}

impl WireResult {
    fn error_kind(&self) -> BlockKind {
        match self.error.as_str() {
            "authentication_failed" | "oauth_org_not_allowed" | "cloud_credential_error" => BlockKind::LoggedOut,
            "account_on_hold" | "verification_required" => BlockKind::LoggedOut,
            "max_output_tokens" => BlockKind::Nonsense,
            error => BlockKind::of_error(self.status, error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_the_session_could_not_make_is_told_from_one_that_failed() {
        let error = |status, error| json!({"result": {"reason": "api-error", "status": status, "error": error}});
        for (mut line, expected) in [
            (error(400, "billing_error"), Some(BlockKind::UsageLimit)),
            (error(400, "invalid_request"), Some(BlockKind::BadRequest)),
            (error(413, "invalid_request"), Some(BlockKind::TooLarge)),
            (error(404, "model_not_found"), Some(BlockKind::NoModel)),
            (error(429, "rate_limit"), Some(BlockKind::RateLimited)),
            (json!({"result": {"reason": "empty-reply"}}), Some(BlockKind::Refused)),
            (json!({"model": "haiku", "rejection": "haiku is not allowed"}), Some(BlockKind::NoModel)),
            (json!({"model": "haiku", "rejection": "the session is ending"}), None),
            (json!({"result": {"reason": "aborted"}}), None),
        ] {
            line["id"] = "1".into();
            let answer = ResultLine::deserialize(&line).unwrap().answer();
            assert_eq!(answer.map(|answer| answer.text.unwrap_err().kind), expected, "{line}");
        }
    }
}
