//! Learns from a hook's environment how to start the same client as the same account.

use std::path::{Path, PathBuf};

use memlamp_core::launch::{Launch, Secrets};

use crate::claude_code::folders;
use crate::environment::{self, Passed};
use crate::process::Process;

pub(crate) const PROGRAM: &str = "claude";
/// The client sets these two for its hooks and for the commands that its agent runs.
pub(super) const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
pub(super) const PID_VARIABLE: &str = "CLAUDE_PID";
/// The version of the client that the tests run.
pub const TESTED_VERSION: &str = "2.1.358";

#[rustfmt::skip]
const PASSED: Passed = Passed {
    config_variable: folders::CONFIG_VARIABLE,
    prefixes: &[
        "ANTHROPIC_", "CLOUD_ML_", "VERTEX_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_",
        "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_CERT_", "DISABLE_",
    ],
    names: &["CLAUDE_SECURESTORAGE_CONFIG_DIR", "CLAUDE_CODE_EXTRA_BODY", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS"],
    surroundings: &["CLAUDE_CODE_GIT_BASH_PATH", "CLAUDE_CODE_PROJECT_DIR_NAME"],
};

/// `provider_key` names one more secret to pass along, if it is not empty.
pub fn from_environment(config_dir: &Path, provider_key: &str) -> (Launch, Secrets) {
    environment::capture(&PASSED, config_dir, &[provider_key])
}

pub fn client_pid() -> Option<u32> {
    std::env::var(PID_VARIABLE).ok()?.parse().ok()
}

/// False under `claude -p`.
pub fn is_attended() -> bool {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|value| value != "0")
}

/// The session whose agent is running this command, if one is.
pub fn calling_session() -> Option<String> {
    std::env::var(SESSION_VARIABLE).ok().filter(|id| !id.is_empty())
}

/// A hook has its own session's variables, so only those that the client began with show an agent behind it. A client
/// that someone attends may have them from a terminal that an agent once opened.
pub(super) fn starting_session() -> Option<String> {
    let client = client_pid().filter(|_| !is_attended())?;
    Process::variable(client, PID_VARIABLE).and_then(|_| Process::variable(client, SESSION_VARIABLE))
}

/// The client that the user would get by typing `claude`.
pub fn installed_program() -> Option<PathBuf> {
    // An older installer put the client in its config folder, behind a shell alias.
    let usual = [memlamp_core::paths::expand_home("~/.local/bin"), folders::config_dir().join("local")];
    environment::installed_program(PROGRAM, &usual)
}

/// The native installer names the program after its version, and an older client runs inside `node`.
pub(super) fn is_client(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("claude"))
        || program.parent().is_some_and(|folder| folder.ends_with("claude/versions"))
}
