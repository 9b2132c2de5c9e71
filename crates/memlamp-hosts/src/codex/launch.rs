//! Learns from a hook's environment how to start Codex as the same account.

use std::path::{Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::{file_read, limits, text};

use super::rollout::Head;
use super::{CONFIG_VARIABLE, config};
use crate::environment::{self, Passed};
use crate::process::Process;

/// Kept with the launch's variables, and not passed on: the session's provider, and where a later choice is written.
pub(super) const PROVIDER: &str = "MEMLAMP_CODEX_PROVIDER";
pub(super) const TRANSCRIPT: &str = "MEMLAMP_CODEX_TRANSCRIPT";
const PASSED: Passed = Passed {
    prefixes: &["OPENAI_", "CODEX_OSS_", "CODEX_CA_", "CODEX_ACCESS_", "CODEX_SQLITE_"],
    config_variable: CONFIG_VARIABLE,
    names: &["CODEX_API_KEY"],
    surroundings: &[],
};
const BUILT_IN_PROVIDERS: [&str; 4] = ["openai", "ollama", "lmstudio", "amazon-bedrock"];
/// The settings that decide where a request goes, and as whom.
const ACCOUNT_KEYS: [&str; 4] = ["model_providers", "base_url", "forced_", "cli_auth_"];

fn read(file: &Path) -> String {
    text::decode(&file_read::head(file, limits::SETTINGS_FILE).unwrap_or_default()).into_owned()
}

/// The lines of the user's settings that define providers. Every hook needs them, so the TOML is not parsed.
fn provider_lines(config: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    config.lines().map(str::trim).filter(move |line| {
        if line.starts_with('[') || !is_inside {
            is_inside = line.contains("model_providers");
        }
        is_inside
    })
}

pub(super) fn from_environment(provider_key: &str) -> (Launch, Secrets) {
    let config_dir = super::config_dir();
    let config = read(&config::file(&config_dir));
    // A provider may take its key and its headers from variables of any name.
    let quoted = provider_lines(&config).flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
    environment::capture(&PASSED, &config_dir, &Vec::from_iter(quoted.chain([provider_key])))
}

pub(super) fn with_signs(mut launch: Launch, transcript: Option<PathBuf>) -> Launch {
    let process = Process::behind(is_codex);
    let provider = transcript.as_deref().and_then(|transcript| Head::read(transcript).text("model_provider"));
    launch.no_model = match &provider {
        Some(provider) => hidden_account(provider, process.as_ref()),
        None => Some("it keeps no transcript that names its provider".to_owned()),
    };
    launch.program = process.and_then(|process| process.program);
    launch.account = text::digest(format!("{}{provider:?}{:?}", launch.account, launch.no_model));
    launch.variables.extend(provider.map(|provider| (PROVIDER.to_owned(), provider)));
    launch.variables.extend(transcript.map(|path| (TRANSCRIPT.to_owned(), path.to_string_lossy().into_owned())));
    launch.provider_settings = Some(provider_settings(&launch));
    launch
}

/// The config folder of the session that `launch` describes.
pub(super) fn config_dir_of(launch: &Launch) -> PathBuf {
    let home = launch.variables.get("HOME").or(launch.variables.get("USERPROFILE"));
    let usual = || home.map_or_else(super::config_dir, |home| Path::new(home).join(".codex"));
    launch.variables.get(CONFIG_VARIABLE).map_or_else(usual, Into::into)
}

/// A digest of the addresses in the user's settings, less those in the tables of other providers than the session's.
pub(super) fn provider_settings(launch: &Launch) -> String {
    let config = read(&config::file(&config_dir_of(launch)));
    let provider = launch.variables.get(PROVIDER).map_or("", String::as_str);
    let (mut addresses, mut is_wanted) = (String::new(), true);
    for line in config.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some((table, _)) = line.strip_prefix('[').and_then(|header| header.split_once(']')) {
            let name =
                table.trim().strip_prefix("model_providers").map(|name| name.trim_matches(['.', '"', '\'', ' ']));
            is_wanted = name.is_some_and(|name| name.is_empty() || name == provider);
        } else if is_wanted && line.contains("base_url") {
            addresses.extend(line.split_whitespace());
        }
    }
    text::digest(addresses)
}

fn is_codex(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("codex"))
}

/// Why a child that reads only the user's `config.toml` might reach another account than the session did.
fn hidden_account(provider: &str, process: Option<&Process>) -> Option<String> {
    let config_dir = super::config_dir();
    let is_defined = || provider_lines(&read(&config::file(&config_dir))).any(|line| line.contains(provider));
    if !BUILT_IN_PROVIDERS.contains(&provider) && !is_defined() {
        return Some(format!("its provider {provider} is not in config.toml"));
    }
    let (process, names_account) = (process?, |text: &str| ACCOUNT_KEYS.iter().any(|key| text.contains(key)));
    let is_override = |pair: &[String]| {
        let is_joined = pair[1].starts_with("--config=") || pair[1].starts_with("-c");
        let is_setting = is_joined || pair[0] == "-c" || pair[0] == "--config";
        pair[1] == "--ignore-user-config" || (is_setting && names_account(&pair[1]))
    };
    if process.arguments.windows(2).any(is_override) {
        return Some("its provider was set on the command line".to_owned());
    }
    let profile = process.option("--profile").or(process.option("-p"))?;
    names_account(&read(&config_dir.join(format!("{profile}.config.toml"))))
        .then(|| "its provider was set in a profile".to_owned())
}
