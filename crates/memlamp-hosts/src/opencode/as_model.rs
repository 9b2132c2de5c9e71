//! The user's own OpenCode as a model: how to reach a session's account, how to call it, and what its result means.

use std::path::Path;
use std::process::Command;

use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::{Answer, BlockKind};
use memlamp_core::price::Tokens;
use memlamp_core::settings::Settings;
use memlamp_core::{Error, Result, text};
use serde_json::{Map, Value, json};

use crate::environment::{self, Passed};
use crate::process::Process;
use crate::{ModelCall, claude_code};

// The plugin sets these four for each hook. A model is `provider/name`.
const MODEL: &str = "MEMLAMP_OPENCODE_MODEL";
const SMALL_MODEL: &str = "MEMLAMP_OPENCODE_SMALL_MODEL";
/// The names of the session's MCP servers, as JSON.
const SERVERS: &str = "MEMLAMP_OPENCODE_SERVERS";
/// The provider's settings as the session has them, from whichever files and variables, as JSON. They may hold a key.
const PROVIDER: &str = "MEMLAMP_OPENCODE_PROVIDER";
const PROVIDER_KEY: &str = "MEMLAMP_OPENCODE_KEY";

const PASSED: Passed = Passed {
    prefixes: &["OPENCODE_DISABLE_", "OPENCODE_MODELS_", "OPENCODE_AUTH_", "CLOUDFLARE_", "VERTEX_"],
    config_variable: super::CONFIG_VARIABLE,
    names: &["OPENCODE_CONFIG", "XDG_DATA_HOME", "NPM_CONFIG_OFFLINE"],
    surroundings: &[MODEL, SMALL_MODEL, SERVERS, "XDG_CACHE_HOME", "XDG_STATE_HOME"],
};
/// For each run of the program that memlamp starts.
pub(super) const QUIET: [(&str, &str); 3] = [
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_CLAUDE_CODE", "1"),
    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
];

fn provider_of(model: &str) -> &str {
    model.split('/').next().unwrap_or_default()
}

pub(super) fn launch(provider_key: &str) -> (Launch, Secrets) {
    let model = std::env::var(MODEL).unwrap_or_default();
    let settings: Value = serde_json::from_str(&std::env::var(PROVIDER).unwrap_or_default()).unwrap_or_default();
    // OpenCode knows a hundred providers, and each has variables of its own.
    let own = provider_of(&model).split('-').next().unwrap_or_default().to_ascii_uppercase() + "_";
    let is_key = |name: &String| {
        name.ends_with("_API_KEY") || (name.starts_with(&own) && (name.ends_with("_TOKEN") || name.ends_with("_URL")))
    };
    let keys: Vec<String> =
        std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_key).collect();
    let named = settings["env"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let secret_names: Vec<&str> =
        keys.iter().map(String::as_str).chain(named).chain([PROVIDER, provider_key]).collect();
    let (mut launch, mut secrets) = environment::capture(&PASSED, &super::config_dir(), &secret_names);
    // On its own, so that redaction knows it wherever it shows.
    secrets.0.extend(settings["options"]["apiKey"].as_str().map(|key| (PROVIDER_KEY.to_owned(), key.to_owned())));
    launch.account = text::digest(launch.account + provider_of(&model));
    (launch, secrets)
}

pub(super) fn with_signs(launch: Launch) -> Launch {
    let is_opencode = |program: &std::path::PathBuf| {
        program.file_stem().is_some_and(|name| name.to_string_lossy().trim_start_matches('.') == "opencode")
    };
    let no_model = (!launch.variables.contains_key(MODEL)).then(|| "it does not say which model it uses".to_owned());
    Launch { program: Process::parent().and_then(|parent| parent.program).filter(is_opencode), no_model, ..launch }
}

/// The default models are Claude Code's. `None` is the session's own.
pub(super) fn model_for(wanted: &str, launch: &Launch) -> Option<String> {
    if wanted == Settings::default().judge_model {
        return launch.variables.get(SMALL_MODEL).cloned();
    }
    (wanted.contains('/') || !claude_code::is_own_model(wanted)).then(|| wanted.to_owned())
}

pub(super) fn command(program: &Path, ModelCall { launch, secrets, question, .. }: &ModelCall) -> Result<Command> {
    let own =
        launch.variables.get(MODEL).ok_or_else(|| Error::Invalid("the session's model is not known".to_owned()))?;
    // Another provider would be another account.
    let model = match question.model.split_once('/') {
        Some((provider, _)) if provider == provider_of(own) => question.model.to_owned(),
        None if !question.model.is_empty() => format!("{}/{}", provider_of(own), question.model),
        _ => own.clone(),
    };
    let parse = |json: Option<&String>| serde_json::from_str::<Value>(json?).ok();
    let providers =
        Map::from_iter(parse(secrets.0.get(PROVIDER)).map(|settings| (provider_of(own).to_owned(), settings)));
    let servers = parse(launch.variables.get(SERVERS)).unwrap_or_default();
    let servers = servers.as_array().into_iter().flatten().filter_map(Value::as_str);
    let config = json!({
        "snapshot": false,
        "share": "disabled",
        "provider": providers,
        "small_model": model,
        "mcp": Map::from_iter(servers.map(|name| (name.to_owned(), json!({"enabled": false})))),
        "agent": {"memlamp": {"mode": "primary", "prompt": question.system, "permission": {"*": "deny"}}},
    });
    let mut command = Command::new(program);
    command.args(["run", "--pure", "--agent", "memlamp", "--title", "memlamp", "--format", "json", "--model", &model]);
    command.env_clear().envs(&launch.variables).envs(&secrets.0).envs(QUIET).env("OPENCODE_DB", ":memory:");
    command.env("OPENCODE_CONFIG_CONTENT", config.to_string());
    Ok(command)
}

pub(super) fn parse_result(output: &str, errors: &str) -> Answer {
    let events: Vec<Value> = output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let of_kind = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
    if let Some(error) = of_kind("error").next().map(|event| &event["error"]) {
        let status = error["data"]["statusCode"].as_u64().and_then(|status| status.try_into().ok());
        let message = error["data"]["message"].as_str().or(error["name"].as_str()).unwrap_or_default();
        let kind = if error["name"] == "ProviderAuthError" {
            BlockKind::LoggedOut
        } else {
            BlockKind::of_error(status, message)
        };
        return Answer { status, ..kind.with(text::one_line(message, 300)).into() };
    }
    if of_kind("step_finish").next().is_none() {
        return BlockKind::Unavailable.with(format!("opencode gave no result: {}", text::one_line(errors, 300))).into();
    }
    let sum = |pointer: &str| -> f64 {
        of_kind("step_finish").filter_map(|step| step["part"].pointer(pointer)?.as_f64()).sum()
    };
    let count = |name: &str| sum(&format!("/tokens/{name}")) as i64;
    let output = count("output").saturating_add(count("reasoning"));
    let tokens =
        Tokens { input: count("input"), cache_read: count("cache/read"), cache_write: count("cache/write"), output };
    Answer::new(Ok(of_kind("text").filter_map(|event| event["part"]["text"].as_str()).collect()), tokens, sum("/cost"))
}

#[cfg(test)]
mod tests {
    use memlamp_core::model::Question;

    use super::*;

    #[test]
    fn a_model_of_another_provider_is_never_asked() {
        let launch = Launch { variables: [(MODEL.to_owned(), "work/big".to_owned())].into(), ..Launch::default() };
        for (wanted, asked) in
            [("work/small", "work/small"), ("small", "work/small"), ("home/small", "work/big"), ("", "work/big")]
        {
            let question = Question { model: wanted, system: "", text: "", max_tokens: 1 };
            let call = ModelCall { launch: &launch, secrets: &Secrets::default(), question, folder: Path::new("") };
            assert_eq!(command(Path::new("opencode"), &call).unwrap().get_args().last().unwrap(), asked);
        }
    }

    #[test]
    fn a_failure_is_told_by_its_status() {
        let failure =
            json!({"type": "error", "error": {"name": "APIError", "data": {"message": "no", "statusCode": 401}}});
        assert_eq!(parse_result(&failure.to_string(), "").text.unwrap_err().kind, BlockKind::LoggedOut);
        assert_eq!(parse_result("", "Segmentation fault").text.unwrap_err().kind, BlockKind::Unavailable);
    }
}
