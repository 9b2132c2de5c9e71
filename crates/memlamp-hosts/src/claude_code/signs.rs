//! Whether a child of the client would be on the session's account, and what makes it so.
//!
//! A child gets the hook's variables and the user's settings, whose `env` block overrides them. It lacks the project's
//! settings, `--settings` and a token login, and it uses an exported key that the user has declined.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::project::Workspace;
use memlamp_core::{file_read, limits, text};
use serde::Deserialize;
use serde_json::Value;

use super::{client_settings, folders, launch};
use crate::environment::CLOUD_PREFIXES;
use crate::process::Process;

pub(super) const API_KEY: &str = "ANTHROPIC_API_KEY";
const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
/// The client keeps these from the programs that it starts.
const LOGIN_TOKENS: [&str; 3] =
    ["CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR", "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR"];
/// Settings that name a command which gives a credential.
const HELPERS: [&str; 4] = ["apiKeyHelper", "awsCredentialExport", "awsAuthRefresh", "gcpAuthRefresh"];
const ACCOUNT_PREFIXES: [&str; 6] =
    ["ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_CLIENT_", "CLOUD_ML_"];

/// A sign: the session asked the user whether to use the exported key.
const KEY_NEEDS_APPROVAL: &str = "key needs approval";
/// A sign: the user's settings did not decide the session's account, so the child must not read them.
const OVERRIDES_USER: &str = "overrides the user's settings";

/// What some settings say about the account.
#[derive(Default)]
struct AccountSettings {
    variables: BTreeSet<String>,
    helpers: Vec<String>,
    is_unreadable: bool,
}

impl AccountSettings {
    fn add_file(&mut self, file: &Path) {
        if let Ok(bytes) = file_read::whole(file, limits::SETTINGS_FILE) {
            self.add_text(&text::decode(&bytes));
        }
    }

    fn add_text(&mut self, json: &str) {
        // Hooks read these files, and most do not need parsing.
        if !json.contains("\"env\"") && !HELPERS.iter().any(|helper| json.contains(helper)) {
            return;
        }
        let Some(settings) = jsonc_parser::parse_to_value(json, &Default::default()).ok().flatten() else {
            self.is_unreadable = true;
            return;
        };
        let jsonc_parser::JsonValue::Object(settings) = settings else { return };
        let names = settings.get_object("env").cloned().into_iter().flatten();
        self.variables.extend(names.map(|(name, _)| name.to_ascii_uppercase()));
        self.helpers.extend(HELPERS.iter().filter_map(|key| Some(settings.get_string(key)?.to_string())));
    }
}

pub(super) fn add(mut launch: Launch, secrets: &Secrets, workspace: &Workspace, launch_folder: &Path) -> Launch {
    let process = launch::client_pid().and_then(Process::find).unwrap_or_default();
    launch.program = process.program.clone().filter(|program| launch::is_client(program));
    launch.process = Some(process.identity.clone()).filter(|identity| !identity.is_empty());
    if secrets.0.contains_key(API_KEY) && launch::is_attended() {
        launch.signs.push(KEY_NEEDS_APPROVAL.to_owned());
    }
    let own = own_settings(&process, workspace, launch_folder);
    let has_token = process.variables.iter().chain(&own.variables).any(|name| LOGIN_TOKENS.contains(&name.as_str()));
    let why_not_child = if has_token {
        Some("the session logged in with a token (CLAUDE_CODE_OAUTH_TOKEN), which Claude Code keeps to itself")
    } else if !own.helpers.is_empty() {
        Some("the session's key came from a helper in the project's settings or in --settings")
    } else if own.is_unreadable {
        Some("the session had settings of its own that memlamp cannot read")
    } else {
        set_user_settings_aside(&mut launch, secrets, &own, &process, &workspace.config_dir)
    };
    if let Some(why) = why_not_child {
        launch.account = text::digest(format!("{}{why}{:?}", launch.account, own.helpers));
        launch.needs_session = Some(why.to_owned());
    } else if !overrides_user_settings(&launch) {
        launch.provider_settings = Some(provider_settings(&workspace.config_dir));
    }
    launch
}

/// A digest of the variables in the user's settings that say where requests go.
pub(super) fn provider_settings(config_dir: &Path) -> String {
    let bytes = file_read::whole(&client_settings::user_file(config_dir), limits::SETTINGS_FILE).unwrap_or_default();
    let json = text::decode(&bytes);
    let chooses_provider = |name: &str| name.contains("_BASE_URL") || name.contains("CLAUDE_CODE_USE_");
    // Hooks read this file, and most do not need parsing.
    let settings: Value =
        if chooses_provider(&json) { serde_json::from_str(&json).unwrap_or_default() } else { Value::Null };
    let is_chosen = |name: &str| chooses_provider(name) && ACCOUNT_PREFIXES.iter().any(|start| name.starts_with(start));
    let variables = settings["env"].as_object().into_iter().flatten().filter(|(name, _)| is_chosen(name));
    text::digest(format!("{:?}", BTreeSet::from_iter(variables.map(|(name, value)| format!("{name}={value}")))))
}

/// The settings that the session has and a child lacks.
fn own_settings(process: &Process, workspace: &Workspace, launch_folder: &Path) -> AccountSettings {
    let (mut own, user_file) = (AccountSettings::default(), client_settings::user_file(&workspace.config_dir));
    let folders = BTreeSet::from([launch_folder, workspace.worktree.as_path(), workspace.root.as_path()]);
    for file in folders.into_iter().flat_map(client_settings::project_files).filter(|file| *file != user_file) {
        own.add_file(&file);
    }
    match process.option("--settings") {
        Some(json) if json.trim_start().starts_with('{') => own.add_text(json),
        Some(file) if launch_folder.join(file).is_file() => own.add_file(&launch_folder.join(file)),
        Some(_) => own.is_unreadable = true,
        None => {}
    }
    own
}

/// Notes that the child must do without the user's settings, if they would take it to another account. Returns why
/// it cannot do without them either, if so: they hold its only credential, or a key helper. A session whose
/// `--setting-sources` leave out `user` never read them, so its child does not either.
fn set_user_settings_aside(
    launch: &mut Launch,
    secrets: &Secrets,
    own: &AccountSettings,
    process: &Process,
    config_dir: &Path,
) -> Option<&'static str> {
    if process.option("--setting-sources").is_some_and(|sources| !sources.split(',').any(|one| one.trim() == "user")) {
        launch.signs.push(OVERRIDES_USER.to_owned());
        return None;
    }
    if own.variables.is_empty() {
        return None;
    }
    let mut user = AccountSettings::default();
    user.add_file(&client_settings::user_file(config_dir));
    // A project also sets a cloud's variables for its own code, and they choose the account only if that cloud is used.
    let uses_cloud = launch.variables.keys().any(|name| name.starts_with("CLAUDE_CODE_USE_"));
    let chooses_account = |name: &String| {
        let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        (begins(&ACCOUNT_PREFIXES) && !name.contains("_MODEL")) || (uses_cloud && begins(CLOUD_PREFIXES))
    };
    if !own.variables.intersection(&user.variables).any(chooses_account) {
        return None;
    }
    let has_credential = [API_KEY, AUTH_TOKEN].iter().any(|name| secrets.0.contains_key(*name));
    if has_credential && user.helpers.is_empty() {
        launch.signs.push(OVERRIDES_USER.to_owned());
        return None;
    }
    Some("the project's settings or --settings chose another provider or account than your own settings do")
}

pub(super) fn overrides_user_settings(launch: &Launch) -> bool {
    launch.signs.iter().any(|sign| sign == OVERRIDES_USER)
}

/// Whether the session ran without its exported key, because the user answered No to using it.
pub(super) fn is_key_declined(launch: &Launch, secrets: &Secrets) -> bool {
    #[derive(Deserialize)]
    struct State {
        #[serde(rename = "customApiKeyResponses")]
        responses: Value,
    }

    let Some(key) = secrets.0.get(API_KEY).filter(|_| launch.signs.iter().any(|sign| sign == KEY_NEEDS_APPROVAL))
    else {
        return false;
    };
    let read = || {
        let homes = [folders::CONFIG_VARIABLE, if cfg!(windows) { "USERPROFILE" } else { "HOME" }];
        let folder = homes.iter().find_map(|name| launch.variables.get(*name))?;
        let bytes = file_read::whole(&PathBuf::from(folder).join(".claude.json"), usize::MAX).ok()?;
        serde_json::from_str::<State>(&text::decode(&bytes)).ok()
    };
    let Some(State { responses }) = read() else { return false };
    // The client notes a key by its last 20 characters.
    let is_in = |list: &str| {
        let mut endings = responses[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        endings.any(|ending| !ending.is_empty() && key.trim().ends_with(ending))
    };
    is_in("rejected") && !is_in("approved")
}
