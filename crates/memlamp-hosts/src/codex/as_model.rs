//! The user's own Codex as a model: how to call it, and what its result means.

use std::path::Path;
use std::process::Command;

use memlamp_core::launch::Launch;
use memlamp_core::model::{Answer, BlockKind, SESSION_MODEL};
use memlamp_core::price::{Price, Tokens};
use memlamp_core::program::output_of;
use memlamp_core::settings::Settings;
use memlamp_core::{Error, Result, file_change, text};
use serde_json::{Value, json};

use super::config::Config;
use super::launch::{PROVIDER, TRANSCRIPT, config_dir_of};
use super::rollout;
use crate::transcript::Lines;
use crate::{ModelCall, claude_code};

/// What judges on OpenAI's own service. A draft, and any other provider, get the session's model.
const SMALL_MODEL: &str = "gpt-6-luna";
const DISABLED: [&str; 8] =
    ["hooks", "plugins", "apps", "memories", "shell_tool", "view_image", "goals", "image_generation"];
/// Together these leave the request with no tools and nothing of the user's but `AGENTS.md`.
const OVERRIDES: [&str; 11] = [
    "web_search=\"disabled\"",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "developer_instructions=\"\"",
    "project_doc_max_bytes=0",
    "approval_policy=\"never\"",
    // The user's own program would be told of the answer.
    "notify=[]",
];

/// The default models are Claude's. `None` is the session's own.
pub(super) fn model_for(wanted: &str, launch: &Launch) -> Option<String> {
    let is_openai = launch.variables.get(PROVIDER).is_some_and(|provider| provider == "openai");
    match claude_code::is_own_model(wanted) {
        false => Some(wanted.to_owned()),
        true => (is_openai && wanted == Settings::default().judge_model).then(|| SMALL_MODEL.to_owned()),
    }
}

pub(super) fn command(program: &Path, ModelCall { launch, secrets, question, folder }: &ModelCall) -> Result<Command> {
    let codex = || {
        let mut command = Command::new(program);
        command.env_clear().envs(&launch.variables).envs(&secrets.0).env_remove(PROVIDER).env_remove(TRANSCRIPT);
        command
    };
    let config = Config::read(&config_dir_of(launch))?;
    let provider = provider(launch).ok_or_else(|| Error::Invalid("the session's provider is not known".to_owned()))?;
    let configured = || config.get(&["model"])?.as_str();
    let model = Some(question.model).filter(|model| *model != SESSION_MODEL).or_else(configured);

    let mut overrides = Vec::from(OVERRIDES.map(str::to_owned));
    overrides.push(format!("model_provider={}", toml_edit::Value::from(provider)));
    overrides.push(file_setting("model_instructions_file", folder, question.system)?);
    if let Some(entry) = catalog_entry(codex(), model) {
        let has_low = entry["supported_reasoning_levels"].to_string().contains("\"low\"");
        overrides.extend(has_low.then(|| "model_reasoning_effort=\"low\"".to_owned()));
        overrides.push(file_setting("model_catalog_json", folder, &json!({"models": [entry]}).to_string())?);
    }
    let servers = config.get(&["mcp_servers"]).and_then(|servers| servers.as_table_like());
    let off = |(name, _)| format!("{}={{enabled=false}}", toml_edit::Key::new(name));
    overrides.extend(
        servers.map(|servers| format!("mcp_servers={{{}}}", Vec::from_iter(servers.iter().map(off)).join(","))),
    );

    let mut command = codex();
    command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]);
    command.args(model.iter().flat_map(|model| ["--model", model]));
    command.args(DISABLED.iter().flat_map(|feature| ["--disable", feature]));
    command.args(overrides.iter().flat_map(|setting| ["--config", setting])).arg("-");
    Ok(command)
}

/// The provider that the session used last. It may have been resumed with another than it began with.
fn provider(launch: &Launch) -> Option<String> {
    let mut provider = launch.variables.get(PROVIDER)?.clone();
    if let Some(mut lines) = launch.variables.get(TRANSCRIPT).and_then(|path| Lines::open(Path::new(path), 0).ok()) {
        while let Some(line) = lines.next_line() {
            if line.contains("\"thread_settings_applied\"") {
                provider = rollout::text_after(line, "model_provider_id").unwrap_or(provider);
            }
        }
    }
    Some(provider)
}

/// Codex takes these two only as files. Neither holds anything of a session, and each is named for its content.
fn file_setting(key: &str, folder: &Path, content: &str) -> Result<String> {
    let file = folder.join(format!("codex-{}", text::digest(content)));
    file_change::replace(&file, content.as_bytes())?;
    Ok(format!("{key}={}", toml_edit::Value::from(&*file.to_string_lossy())))
}

/// What Codex knows of the model, less the tools that no setting takes away.
fn catalog_entry(mut codex: Command, model: Option<&str>) -> Option<Value> {
    codex.args(["debug", "models", "--bundled"]);
    let catalog: Value = serde_json::from_str(&output_of(codex, "").ok()?).ok()?;
    let mut entry =
        catalog["models"].as_array()?.iter().find(|entry| model.is_none_or(|own| entry["slug"] == own))?.clone();
    for key in ["tool_mode", "apply_patch_tool_type", "multi_agent_version"] {
        entry.as_object_mut()?.insert(key.to_owned(), Value::Null);
    }
    (entry["experimental_supported_tools"], entry["supports_search_tool"]) = (json!([]), false.into());
    Some(entry)
}

/// Codex gives tokens and no cost, so the daily cap goes by a usual price.
pub(super) fn parse_result(output: &str, errors: &str) -> Answer {
    let events: Vec<Value> = output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
    if let Some(completed) = last("turn.completed") {
        let count = |key: &str| completed["usage"][key].as_i64().unwrap_or(0).max(0);
        let cache_read = count("cached_input_tokens").min(count("input_tokens"));
        let tokens = Tokens {
            input: count("input_tokens") - cache_read,
            cache_read,
            cache_write: 0,
            output: count("output_tokens"),
        };
        let message = events.iter().rfind(|event| event["item"]["type"] == "agent_message");
        let text = message.and_then(|message| message["item"]["text"].as_str()).unwrap_or_default();
        return Answer::new(Ok(text.to_owned()), tokens, tokens.cost(Price::USUAL));
    }
    let Some(message) = last("turn.failed").and_then(|failed| failed["error"]["message"].as_str()) else {
        let said = errors.lines().rfind(|line| line.starts_with("Error")).unwrap_or(errors);
        return BlockKind::Unavailable.with(format!("codex gave no result: {}", text::one_line(said, 300))).into();
    };
    let after_status = message.split_once("status").map(|(_, rest)| rest.trim_start_matches([' ', ':', '"']));
    let status = after_status.and_then(|rest| rest.get(..3)?.parse().ok());
    let kind = if message.contains("Missing environment variable") {
        BlockKind::LoggedOut
    } else {
        BlockKind::of_error(status, message)
    };
    Answer { status, ..kind.with(text::one_line(message, 300)).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_failure_is_told_apart() {
        for (message, failure) in [
            ("unexpected status 401 Unauthorized: no, url: http://127.0.0.1/v1/responses", BlockKind::LoggedOut),
            ("You’ve hit your usage limit. Try again at 6:13 PM.", BlockKind::UsageLimit),
            ("exceeded retry limit, last status: 429 Too Many Requests", BlockKind::RateLimited),
            ("unexpected status 404 Not Found: The model `x` does not exist", BlockKind::NoModel),
        ] {
            let output = json!({"type": "turn.failed", "error": {"message": message}}).to_string();
            assert_eq!(parse_result(&output, "").text.unwrap_err().kind, failure, "{message}");
        }
        let blocked = parse_result("", "WARNING: x\nError: unknown configuration field").text.unwrap_err();
        assert_eq!(blocked.detail, "codex gave no result: Error: unknown configuration field");
    }
}
