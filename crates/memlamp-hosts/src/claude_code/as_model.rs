//! A child of the user's own, unmodified client as a model: how to call it, and what its result means.

use std::path::Path;
use std::process::Command;

use memlamp_core::model::{Answer, BlockKind, SESSION_MODEL};
use memlamp_core::price::Tokens;
use memlamp_core::text;
use serde::Deserialize;
use serde_json::json;

use super::signs;
use crate::ModelCall;

/// Without the first, an `@path` in quoted text would send that file. Left to itself the client retries for minutes,
/// and pays to cache a request that never comes again.
const VARIABLES: [(&str, &str); 5] = [
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_MAX_RETRIES", "1"),
    ("DISABLE_PROMPT_CACHING", "1"),
    ("DISABLE_AUTO_COMPACT", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
];

/// One request, with no tools, hooks, plugins or project. In the user's plan mode, Haiku would become Sonnet.
#[rustfmt::skip]
const ARGUMENTS: [&str; 15] = [
    "-p", "--output-format", "json", "--no-session-persistence", "--max-turns", "1", "--strict-mcp-config",
    "--tools", "", "--safe-mode", "--disable-slash-commands", "--permission-mode", "dontAsk", "--effort", "low",
];

pub(super) fn command(program: &Path, ModelCall { launch, secrets, question, .. }: &ModelCall) -> Command {
    let mut command = Command::new(program);
    command.args(ARGUMENTS).args(["--system-prompt", question.system]);
    command.env_clear().envs(&launch.variables).envs(&secrets.0).envs(VARIABLES);
    command.env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", question.max_tokens.to_string());
    if question.model != SESSION_MODEL {
        command.args(["--model", question.model]);
    }
    if signs::overrides_user_settings(launch) {
        command.args(["--setting-sources", ""]);
    }
    if signs::is_key_declined(launch, secrets) {
        // The key may also stand in the user's `env` block, which only a higher layer of settings overrides.
        command.env_remove(signs::API_KEY).arg("--settings").arg(json!({"env": {signs::API_KEY: ""}}).to_string());
    }
    command
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    is_error: bool,
    subtype: Option<String>,
    result: Option<String>,
    stop_reason: Option<String>,
    api_error: Option<String>,
    api_error_status: Option<u16>,
    total_cost_usd: f64,
    usage: WireUsage,
    #[serde(rename = "modelUsage")]
    models: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct WireUsage {
    input_tokens: i64,
    cache_creation_input_tokens: i64,
    cache_read_input_tokens: i64,
    pub output_tokens: i64,
}

impl WireUsage {
    pub fn all_input(&self) -> i64 {
        self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens
    }

    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            cache_read: self.cache_read_input_tokens,
            cache_write: self.cache_creation_input_tokens,
            output: self.output_tokens,
        }
    }
}

/// Reads what the client printed. A failure still calls itself a success, so the other fields decide.
pub(super) fn parse_result(output: &str, errors: &str) -> Answer {
    // With the user's `verbose` setting the result is the last of a list of messages.
    let last = |value: serde_json::Value| value.as_array().and_then(|list| list.last().cloned()).unwrap_or(value);
    let parse = |text: &str| serde_json::from_value::<Wire>(last(serde_json::from_str(text).ok()?)).ok();
    let Some(wire) = parse(output).or_else(|| output.lines().rev().find_map(parse)) else {
        let said = text::one_line(if errors.trim().is_empty() { output } else { errors }, 300);
        return BlockKind::Unavailable.with(format!("claude gave no result: {said}")).into();
    };
    let said = wire.result.as_deref().or(wire.subtype.as_deref().filter(|_| wire.is_error)).unwrap_or_default();
    let failure = match (wire.api_error.as_deref(), wire.api_error_status) {
        _ if wire.stop_reason.as_deref() == Some("refusal") => Some(BlockKind::Refused),
        _ if !wire.is_error => None,
        (Some("usage_limit_reached"), _) => Some(BlockKind::UsageLimit),
        (Some("no_credential"), _) => Some(BlockKind::LoggedOut),
        (_, Some(404)) => Some(BlockKind::NoModel),
        // It asked for a tool, or went on past the bound on its reply.
        _ if wire.subtype.as_deref() == Some("error_max_turns") || said.contains("output token maximum") => {
            Some(BlockKind::Nonsense)
        }
        (_, status) => Some(BlockKind::of_error(status, said)),
    };
    let text = failure.map_or_else(|| Ok(said.to_owned()), |failure| Err(failure.with(text::one_line(said, 300))));
    let (model, status) = (wire.models.keys().next().cloned(), wire.api_error_status);
    Answer { model, status, ..Answer::new(text, wire.usage.tokens(), wire.total_cost_usd) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_failure_is_told_apart() {
        for (result, failure) in [
            (include_str!("../../../../tests/data/results/401.json"), BlockKind::LoggedOut),
            (include_str!("../../../../tests/data/results/logged_out.json"), BlockKind::LoggedOut),
            (include_str!("../../../../tests/data/results/429.json"), BlockKind::RateLimited),
            (include_str!("../../../../tests/data/results/529.json"), BlockKind::RateLimited),
            (include_str!("../../../../tests/data/results/usage_limit.json"), BlockKind::UsageLimit),
            ("Segmentation fault", BlockKind::Unavailable),
        ] {
            assert_eq!(parse_result(result, "").text.unwrap_err().kind, failure);
        }
        let success = parse_result(include_str!("../../../../tests/data/results/success.json"), "");
        assert_eq!((success.text.unwrap().as_str(), success.usage.input_tokens), ("OK", 536));
    }
}
