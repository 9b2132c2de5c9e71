//! Learns from a hook's environment how to start the same client as the same account.

use std::path::{Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets, Variables};
use memlamp_core::text;

use crate::claude_code::folders;

/// The version of the client that the tests run.
pub const TESTED_VERSION: &str = "2.1.358";

/// The variables that choose a provider and an account, and those that keep the client's traffic as the user set it.
#[rustfmt::skip]
const PASSED_PREFIXES: &[&str] = &[
    "ANTHROPIC_", "CLOUD_ML_", "VERTEX_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_CERT_", "DISABLE_", "SSL_CERT_",
];
/// Users keep all kinds of keys under these, by any name, so the values are looked at too.
pub(super) const CLOUD_PREFIXES: &[&str] = &["AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_"];
/// No word in the name of a bucket or a region is this long.
const SHORTEST_OPAQUE: usize = 20;
#[rustfmt::skip]
const PASSED: &[&str] = &[
    folders::CONFIG_VARIABLE, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "DO_NOT_TRACK",
    "CLAUDE_SECURESTORAGE_CONFIG_DIR", "CLAUDE_CODE_EXTRA_BODY", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS",
];
/// What any program needs. They say nothing about the account.
#[rustfmt::skip]
const SURROUNDINGS: &[&str] = &[
    "HOME", "USER", "LOGNAME", "PATH", "SHELL", "LANG", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME", "APPDATA",
    "LOCALAPPDATA", "PROGRAMFILES", "PROGRAMDATA", "TEMP", "TMP", "CLAUDE_CODE_GIT_BASH_PATH", "CLAUDE_CODE_PROJECT_DIR_NAME",
];
const SECRET_WORDS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASS", "PWD", "HEADERS", "CREDENTIAL", "AUTH", "EXTRA_BODY"];

/// `provider_key` names one more secret to pass along, if it is not empty.
pub fn from_environment(config_dir: &Path, provider_key: &str) -> (Launch, Secrets) {
    let (mut account, mut surroundings, mut secrets) = (Variables::new(), Variables::new(), Variables::new());
    let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    for (name, value) in all {
        let upper = name.to_ascii_uppercase();
        let begins = |prefixes: &[&str]| prefixes.iter().any(|start| upper.starts_with(start));
        let is_passed = PASSED.contains(&upper.as_str()) || begins(PASSED_PREFIXES) || begins(CLOUD_PREFIXES);
        // An address may have a password or a key in it.
        let is_secret = || {
            (SECRET_WORDS.iter().any(|word| upper.contains(word)) && value.len() > 1)
                || (begins(CLOUD_PREFIXES) && may_hold_a_key(&value))
                || ((value.contains("://") || upper.ends_with("_PROXY")) && value.contains(['@', '?']))
        };
        if name == provider_key || (is_passed && is_secret()) {
            secrets.insert(name, value);
        } else if is_passed {
            account.insert(name, value);
        } else if SURROUNDINGS.contains(&upper.as_str()) {
            surroundings.insert(name, value);
        }
    }
    let fingerprint = text::digest(format!("{config_dir:?}{account:?}{secrets:?}"));
    account.append(&mut surroundings);
    // The child runs in another folder, where a relative path would mean something else.
    account.entry(folders::CONFIG_VARIABLE.to_owned()).and_modify(|path| {
        *path = std::path::absolute(&path).map_or(path.clone(), |path| path.to_string_lossy().into_owned());
    });
    let needs_secrets = !secrets.is_empty();
    (Launch { variables: account, account: fingerprint, needs_secrets, ..Launch::default() }, Secrets(secrets))
}

/// Whether a value is a connection string, a JSON document or an opaque token.
fn may_hold_a_key(value: &str) -> bool {
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric() && !"+/~".contains(c));
    !Path::new(value).is_absolute() && (value.contains(['=', '{']) || words.any(|word| word.len() >= SHORTEST_OPAQUE))
}

pub fn client_pid() -> Option<u32> {
    std::env::var("CLAUDE_PID").ok()?.parse().ok()
}

/// False under `claude -p`.
pub fn is_attended() -> bool {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|value| value != "0")
}

/// The session whose agent is running this command, if one is.
pub fn calling_session() -> Option<String> {
    std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty())
}

/// The session's own program if that is still there, and otherwise the one on its PATH, as after an update.
pub fn program(launch: &Launch) -> Option<PathBuf> {
    let path = launch.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
    launch.program.clone().filter(|program| program.is_file()).or_else(|| on_path(path?.as_ref()))
}

/// The client that the user would get by typing `claude`.
pub fn installed_program() -> Option<PathBuf> {
    // An older installer put the client in its config folder, behind a shell alias.
    let usual = [memlamp_core::paths::expand_home("~/.local/bin"), folders::config_dir().join("local")];
    let on_own_path = std::env::var_os("PATH").and_then(|path| on_path(&path));
    on_own_path.or_else(|| usual.iter().find_map(|folder| on_path(folder.as_os_str())))
}

/// Relative entries are left out, since they would let a repository supply the program.
fn on_path(path: &std::ffi::OsStr) -> Option<PathBuf> {
    which::which_in_global("claude", Some(path)).ok()?.filter(|program| program.is_absolute()).find_map(behind_shim)
}

/// On Windows npm installs a batch file, which cannot pass on an argument with a line break. It names the program.
fn behind_shim(found: PathBuf) -> Option<PathBuf> {
    if !cfg!(windows) || found.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe")) {
        return Some(found);
    }
    let (script, folder) = (std::fs::read(found.with_extension("cmd")).ok()?, found.parent()?.to_string_lossy());
    let script = text::decode(&script);
    let named = script.split('"').find(|quoted| quoted.to_ascii_lowercase().ends_with("claude.exe"))?;
    let program = PathBuf::from(named.replace("%dp0%", &folder).replace("%~dp0", &format!("{folder}\\")));
    (program.is_absolute() && program.is_file()).then(|| memlamp_core::paths::resolve(&program))
}

/// The native installer names the program after its version, and an older client runs inside `node`.
pub(super) fn is_client(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("claude"))
        || program.parent().is_some_and(|folder| folder.ends_with("claude/versions"))
}
