//! `/memlamp` is the one hook that needs the whole command, so it is passed on to that.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use memlamp_core::program::Program;
use memlamp_core::text;

/// What to show the user for the text that follows `/memlamp`.
pub fn answer(folder: &Path, session: &str, arguments: &str) -> String {
    run(folder, session, arguments).unwrap_or_else(|error| format!("Nothing changed: {error:#}"))
}

fn run(folder: &Path, session: &str, arguments: &str) -> Result<String> {
    let mut command = Command::new(Program::Command.path()?);
    command.args(["band", "command", "--", session, arguments]).current_dir(folder).stdin(Stdio::null());
    let output = command.output()?;
    ensure!(output.status.success(), "{}", text::decode(&output.stderr).trim());
    Ok(text::decode(&output.stdout).trim_end().to_owned())
}
