//! `/memlamp` is the one hook that needs the whole command, so it is passed on to that.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use memlamp_core::program::Program;
use memlamp_core::text;
use memlamp_hosts::{Hooks, Payload};

/// What to show the user for the text that follows `/memlamp`.
pub fn answer(host: &dyn Hooks, payload: &dyn Payload, session: &str, arguments: &str, is_by_agent: bool) -> String {
    run(host, payload, session, arguments, is_by_agent).unwrap_or_else(|error| format!("Nothing changed: {error:#}"))
}

fn run(host: &dyn Hooks, payload: &dyn Payload, session: &str, arguments: &str, is_by_agent: bool) -> Result<String> {
    let mut command = Command::new(Program::Command.path()?);
    command.args(["band", "command", "--typed-as", host.own_command_name()]);
    command.args(is_by_agent.then_some("--by-agent")).args(["--", session, arguments]);
    command.arg(payload.launch_folder()).stdin(Stdio::null());
    // A pause must work even in a folder that has been removed.
    if let Some(folder) = payload.cwd().ancestors().find(|folder| folder.is_dir()) {
        command.current_dir(folder);
    }
    let output = command.output()?;
    ensure!(output.status.success(), "{}", text::decode(&output.stderr).trim());
    Ok(text::decode(&output.stdout).trim_end().to_owned())
}
