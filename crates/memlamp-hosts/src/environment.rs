//! What a hook's environment tells of how to start the same host as the same account, and where its program is.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets, Variables};
use memlamp_core::text;

/// The variables of one host that a child of it gets, besides those that every host's does.
pub(crate) struct Passed {
    pub config_variable: &'static str,
    /// With `names`: those that choose a provider and an account, or keep the host's traffic as the user set it.
    pub prefixes: &'static [&'static str],
    pub names: &'static [&'static str],
    /// Those that say nothing about the account.
    pub surroundings: &'static [&'static str],
}

const NETWORK: &[&str] = &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "DO_NOT_TRACK"];
/// Users keep all kinds of keys under these, by any name, so the values are looked at too.
pub(crate) const CLOUD_PREFIXES: &[&str] = &["AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_"];
/// No word in the name of a bucket or a region is this long.
const SHORTEST_OPAQUE: usize = 20;
/// What any program needs. They say nothing about the account.
#[rustfmt::skip]
const SURROUNDINGS: &[&str] = &[
    "HOME", "USER", "LOGNAME", "PATH", "SHELL", "LANG", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME", "APPDATA",
    "LOCALAPPDATA", "PROGRAMFILES", "PROGRAMDATA", "TEMP", "TMP",
];
const SECRET_WORDS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASS", "PWD", "HEADERS", "CREDENTIAL", "AUTH", "EXTRA_BODY"];

/// `secret_names` are more variables to pass along as secrets.
pub(crate) fn capture(passed: &Passed, config_dir: &Path, secret_names: &[&str]) -> (Launch, Secrets) {
    let (mut account, mut surroundings, mut secrets) = (Variables::new(), Variables::new(), Variables::new());
    let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    for (name, value) in all {
        let upper = name.to_ascii_uppercase();
        let begins = |prefixes: &[&str]| prefixes.iter().any(|start| upper.starts_with(start));
        let is_in = |lists: [&[&str]; 2]| lists.iter().any(|list| list.contains(&upper.as_str()));
        let is_passed = name == passed.config_variable
            || is_in([passed.names, NETWORK])
            || [passed.prefixes, CLOUD_PREFIXES, &["SSL_CERT_"]].into_iter().any(begins);
        // An address may have a password or a key in it.
        let is_secret = || {
            (SECRET_WORDS.iter().any(|word| upper.contains(word)) && value.len() > 1)
                || (begins(CLOUD_PREFIXES) && may_hold_a_key(&value))
                || ((value.contains("://") || upper.ends_with("_PROXY")) && value.contains(['@', '?']))
        };
        if secret_names.contains(&name.as_str()) || (is_passed && is_secret()) {
            secrets.insert(name, value);
        } else if is_passed {
            account.insert(name, value);
        } else if is_in([passed.surroundings, SURROUNDINGS]) {
            surroundings.insert(name, value);
        }
    }
    let fingerprint = text::digest(format!("{config_dir:?}{account:?}{secrets:?}"));
    account.append(&mut surroundings);
    // The child runs in another folder, where a relative path would mean something else.
    account.entry(passed.config_variable.to_owned()).and_modify(|path| {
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

/// The session's own program if that is still there, and otherwise the one on its PATH, as after an update.
pub(crate) fn program_of(launch: &Launch, name: &str) -> Option<PathBuf> {
    let path = launch.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
    launch.program.clone().filter(|program| program.is_file()).or_else(|| on_path(name, path?.as_ref()))
}

/// The program that the user would get by typing `name`, or else the one in a folder that its installers use.
pub(crate) fn installed_program(name: &str, usual: &[PathBuf]) -> Option<PathBuf> {
    let on_own_path = std::env::var_os("PATH").and_then(|path| on_path(name, &path));
    on_own_path.or_else(|| usual.iter().find_map(|folder| on_path(name, folder.as_os_str())))
}

/// Relative entries are left out, since they would let a repository supply the program.
fn on_path(name: &str, path: &OsStr) -> Option<PathBuf> {
    let mut found = which::which_in_global(name, Some(path)).ok()?.filter(|program| program.is_absolute());
    found.find_map(|program| behind_shim(program, name))
}

/// On Windows npm installs a batch file, which cannot pass on an argument with a line break. It names the program.
fn behind_shim(found: PathBuf, name: &str) -> Option<PathBuf> {
    if !cfg!(windows) || found.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe")) {
        return Some(found);
    }
    let (script, folder) = (std::fs::read(found.with_extension("cmd")).ok()?, found.parent()?.to_string_lossy());
    let script = text::decode(&script);
    let named = script.split('"').find(|quoted| quoted.to_ascii_lowercase().ends_with(&format!("{name}.exe")))?;
    let program = PathBuf::from(named.replace("%dp0%", &folder).replace("%~dp0", &format!("{folder}\\")));
    (program.is_absolute() && program.is_file()).then(|| memlamp_core::paths::resolve(&program))
}
