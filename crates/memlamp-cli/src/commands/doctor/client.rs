//! Claude Code, and memlamp's plugin in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memlamp_core::launch::Launch;
use memlamp_hosts::PluginState;
use memlamp_hosts::claude_code::health;
use memlamp_hosts::claude_code::launch::{self, TESTED_VERSION};
use memlamp_hosts::claude_code::plugin;
use memlamp_ipc::{Problem, ProblemKind, is_newer};
use memlamp_worker::setup;

use super::{Check, Outcome, output_of};
use crate::here::Here;

/// `launches` tells how the latest sessions were started. An editor's client, for one, is on no PATH.
pub(super) fn program(launches: &[Launch]) -> Check {
    const NAME: &str = "client";
    let installed = launch::installed_program().map(|program| (program, None));
    let of_session = || launches.iter().find_map(|own| Some((launch::program(own)?, own.variables.get("PATH"))));
    let Some((program, path)) = installed.or_else(of_session) else {
        if launches.is_empty() {
            let remedy = "Install it. If it is installed off the PATH, as in an editor, start a session there first.";
            return Check::failed(NAME, "Claude Code was not found", remedy);
        }
        let finding = "sessions have reached memlamp, but their Claude Code program was not found";
        return Check::warning(NAME, finding, "Start a new session, or put `claude` on the PATH.");
    };
    let mut command = Command::new(&program);
    // A client that is a script finds its interpreter on the session's PATH.
    command.envs(path.map(|path| ("PATH", path)));
    command.arg("--version");
    let output = match output_of(command, "") {
        Ok(output) => output,
        Err(error) => {
            return Check::failed(NAME, format!("{} does not run: {error}", program.display()), "Install it again.");
        }
    };
    let version = output.split_whitespace().next().unwrap_or_default();
    let finding = format!("Claude Code {version} at {}", program.display());
    if is_newer(TESTED_VERSION, version) {
        let finding = format!("{finding} is older than {TESTED_VERSION}, which memlamp is tested with");
        return Check::warning(NAME, finding, "Run `claude update`.");
    }
    Check::ok(NAME, finding)
}

/// The first config folder is this environment's, and `problems` are the lamp's for it.
pub(super) fn plugins(here: &Here, config_dirs: &[PathBuf], problems: &[Problem]) -> Result<Vec<Check>> {
    let own = setup::program()?;
    let mut checks = vec![plugin_in(&here.workspace.config_dir, &own, "")];
    if plugin::is_installed(&here.workspace.config_dir) {
        for problem in problems.iter().filter(|problem| problem.kind == ProblemKind::Plugin) {
            checks.retain(|check| check.outcome != Outcome::Ok);
            checks.push(Check::failed("plugin", &problem.message, &problem.remedy));
        }
    }
    for other in config_dirs.iter().skip(1).filter(|config_dir| config_dir.is_dir()) {
        let environment = format!(" with CLAUDE_CONFIG_DIR={}", other.display());
        checks.push(match health::problem(other, None).filter(|_| plugin::is_installed(other)) {
            Some(problem) => {
                Check::failed("plugin", problem.message, format!("{} Do so{environment}.", problem.remedy))
            }
            None => plugin_in(other, &own, &environment),
        });
    }
    Ok(checks)
}

fn plugin_in(config_dir: &Path, own: &Path, environment: &str) -> Check {
    const NAME: &str = "plugin";
    let folder = plugin::folder(config_dir).display().to_string();
    let remedy = |command: &str| format!("Run `memlamp {command}`{environment}, and restart Claude Code.");
    match plugin::state(config_dir, own) {
        PluginState::Current => Check::ok(NAME, folder),
        PluginState::Missing => Check::failed(NAME, format!("{folder} is missing"), remedy("init")),
        PluginState::Different { program: Some(other), .. }
            if plugin::state(config_dir, &other) == PluginState::Current =>
        {
            Check::warning(NAME, format!("{folder} runs another copy of memlamp, {}", other.display()), remedy("init"))
        }
        PluginState::Different { .. } => {
            Check::failed(NAME, format!("{folder} is damaged, or from another version"), remedy("init --force"))
        }
    }
}
