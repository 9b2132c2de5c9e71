//! What a hook's environment tells of how to start the same host as the same account, and where its program is.

use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets, Variables};
use memlamp_core::{paths, text};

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
    let is_shim = |found: &Path| cfg!(windows) && !found.extension().is_some_and(|own| own.eq_ignore_ascii_case("exe"));
    found.find_map(|program| if is_shim(&program) { behind_shim(&program, name) } else { Some(program) })
}

/// On Windows npm installs a batch file, which cannot pass on an argument with a line break. It names the program, or
/// a script that starts it.
fn behind_shim(shim: &Path, name: &str) -> Option<PathBuf> {
    let (batch, folder) = (std::fs::read(shim.with_extension("cmd")).ok()?, shim.parent()?.to_string_lossy());
    let (batch, file_name) = (text::decode(&batch), format!("{name}.exe"));
    let named = |ending: &str| {
        let quoted = batch.split('"').find(|quoted| quoted.to_ascii_lowercase().ends_with(ending))?;
        let path = quoted
            .replace('\\', MAIN_SEPARATOR_STR)
            .replace("%dp0%", &folder)
            .replace("%~dp0", &format!("{folder}{MAIN_SEPARATOR_STR}"));
        Some(PathBuf::from(path)).filter(|path| path.is_absolute() && path.is_file()).map(|path| paths::resolve(&path))
    };
    named(&file_name).or_else(|| vendored(&named(&format!("{name}.js"))?, &file_name))
}

/// The script is in a package's `bin`. The program is in `vendor/TARGET/bin` of that package, or of one whose name
/// adds a platform to its name, which lies inside it or beside it.
fn vendored(script: &Path, file_name: &str) -> Option<PathBuf> {
    let package = script.ancestors().nth(2)?;
    let (scope, prefix) = (package.parent()?, format!("{}-", package.file_name()?.to_str()?));
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let near = [package.join("node_modules").join(scope.file_name()?), scope.to_owned()].into_iter().flat_map(entries);
    let of_platform = near.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
    let packages = of_platform.map(|entry| entry.path()).chain([package.to_owned()]);
    let targets = packages.flat_map(|package| entries(package.join("vendor")));
    targets.map(|target| target.path().join("bin").join(file_name)).find(|program| program.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn npm_s_batch_file_leads_to_the_program_that_it_names_or_that_its_script_starts() {
        let vendor = "codex-win32-x64/vendor/x86_64-pc-windows-msvc/bin/codex.exe";
        for (named, program) in [
            (r"%dp0%\node_modules\@a\codex\bin\codex.exe", "codex/bin/codex.exe".to_owned()),
            (r"%dp0%\node_modules\@a\codex\bin\codex.js", format!("codex/node_modules/@a/{vendor}")),
            (r"%~dp0\node_modules\@a\codex\bin\codex.js", vendor.to_owned()),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let (shim, scope) = (folder.path().join("codex.cmd"), folder.path().join("node_modules/@a"));
            std::fs::write(&shim, format!("IF EXIST \"%dp0%\\node.exe\" (\r\n)\r\n\"%_prog%\"  \"{named}\" %*\r\n"))
                .unwrap();
            for file in ["codex/bin/codex.js", &program] {
                assert_eq!(behind_shim(&shim, "codex"), None);
                memlamp_core::file_change::replace(&scope.join(file), b"-").unwrap();
            }
            assert_eq!(behind_shim(&shim, "codex"), Some(paths::resolve(&scope.join(program))));
        }
    }
}
