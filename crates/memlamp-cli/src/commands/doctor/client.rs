//! Claude Code, and memlamp's plugin in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memlamp_hosts::claude_code::launch::{self, TESTED_VERSION};
use memlamp_hosts::claude_code::plugin::{self, State};
use memlamp_ipc::is_newer;
use memlamp_worker::setup;

use super::{Check, output_of};
use crate::here::Here;

pub(super) fn program() -> Check {
    const NAME: &str = "client";
    let Some(program) = launch::installed_program() else {
        return Check::failed(NAME, "Claude Code was not found", "Install it, so that `claude` is on the PATH.");
    };
    let mut command = Command::new(&program);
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

/// The first config folder is this environment's.
pub(super) fn plugins(here: &Here, config_dirs: &[PathBuf]) -> Result<Vec<Check>> {
    let own = setup::program()?;
    let others = config_dirs.iter().skip(1).filter(|config_dir| config_dir.is_dir());
    let others = others.map(|other| plugin_in(other, &own, &format!(" with CLAUDE_CONFIG_DIR={}", other.display())));
    let mut checks: Vec<_> = [plugin_in(&here.workspace.config_dir, &own, "")].into_iter().chain(others).collect();
    checks.extend(plugin::hooks_disabled_by(&here.workspace).map(|file| {
        let finding = format!("disableAllHooks is true in {}, so nothing is recorded or recalled", file.display());
        Check::failed("plugin", finding, "Remove that setting, and restart Claude Code.")
    }));
    Ok(checks)
}

fn plugin_in(config_dir: &Path, own: &Path, environment: &str) -> Check {
    const NAME: &str = "plugin";
    let folder = plugin::folder(config_dir).display().to_string();
    let remedy = |command: &str| format!("Run `memlamp {command}`{environment}, and restart Claude Code.");
    match plugin::state(config_dir, own) {
        State::Current => Check::ok(NAME, folder),
        State::Missing => Check::failed(NAME, format!("{folder} is missing"), remedy("init")),
        State::Different { program: Some(other), .. } if plugin::state(config_dir, &other) == State::Current => {
            Check::warning(NAME, format!("{folder} runs another copy of memlamp, {}", other.display()), remedy("init"))
        }
        State::Different { .. } => {
            Check::failed(NAME, format!("{folder} is damaged, or from another version"), remedy("init --force"))
        }
    }
}
