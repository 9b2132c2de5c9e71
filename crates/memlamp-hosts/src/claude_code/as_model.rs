//! The user's own, unmodified client as a model: how to call it, and what its result means.

use std::path::Path;
use std::process::Command;

use memlamp_core::history::Usage;
use memlamp_core::model::{Answer, BlockKind};
use memlamp_core::text;
use serde::Deserialize;

use crate::{Fork, ModelCall};

/// Without the first, an `@path` in quoted text would send that file. Left to itself the client retries for minutes.
const VARIABLES: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_MAX_RETRIES", "1"),
    ("DISABLE_AUTO_COMPACT", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
];

const COMMON: [&str; 7] =
    ["-p", "--output-format", "json", "--no-session-persistence", "--max-turns", "1", "--strict-mcp-config"];

pub(super) fn command(program: &Path, ModelCall { launch, secrets, question, fork }: &ModelCall) -> Command {
    let mut command = Command::new(program);
    command.args(fork.map_or_else(|| plain_arguments(question.model, question.system), fork_arguments));
    command.env_clear().envs(&launch.variables).envs(&secrets.0).envs(VARIABLES);
    command
}

/// A call with no tools, hooks, plugins or project. The prompt goes on standard input.
fn plain_arguments(model: &str, system_prompt: &str) -> Vec<String> {
    let own =
        ["--model", model, "--system-prompt", system_prompt, "--tools", "", "--safe-mode", "--disable-slash-commands"];
    COMMON.iter().chain(&own).map(|&argument| argument.to_owned()).collect()
}

/// Asking for every tool while nobody can be asked is the one way to deny them all that leaves the request's prefix,
/// and so the prompt cache, as it was.
fn fork_arguments(fork: &Fork) -> Vec<String> {
    let resume =
        ["--resume", &fork.session, "--fork-session", "--resume-session-at", &fork.answer, "--model", &fork.model];
    let deny =
        ["--permission-mode", "dontAsk", "--settings", r#"{"disableAllHooks":true,"permissions":{"ask":["*"]}}"#];
    let effort = fork.effort.iter().flat_map(|effort| ["--effort", effort]);
    COMMON.into_iter().chain(resume).chain(effort).chain(deny).map(str::to_owned).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    is_error: bool,
    subtype: Option<String>,
    result: Option<String>,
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
    let failure = match (wire.api_error.as_deref(), wire.api_error_status) {
        _ if !wire.is_error => None,
        (Some("usage_limit_reached"), _) => Some(BlockKind::UsageLimit),
        (Some("no_credential"), _) | (_, Some(401 | 403)) => Some(BlockKind::LoggedOut),
        (_, Some(429 | 529)) => Some(BlockKind::RateLimited),
        // It asked for a tool.
        _ if wire.subtype.as_deref() == Some("error_max_turns") => Some(BlockKind::Nonsense),
        _ => Some(BlockKind::Unavailable),
    };
    let said = wire.result.or(wire.subtype.filter(|_| wire.is_error)).unwrap_or_default();
    let (input_tokens, output_tokens) = (wire.usage.all_input(), wire.usage.output_tokens);
    Answer {
        text: match failure {
            Some(failure) => Err(failure.with(text::one_line(&said, 300))),
            None => Ok(said),
        },
        usage: Usage { calls: 1, input_tokens, output_tokens, cost_usd: wire.total_cost_usd },
        cached_tokens: wire.usage.cache_read_input_tokens,
        model: wire.models.keys().next().cloned(),
    }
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
