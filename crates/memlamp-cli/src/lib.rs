//! The `memlamp` command: the hook, the MCP server, the worker, and everything that a person types.

mod archive;
mod arguments;
mod band;
mod commands;
mod here;
mod import;
mod mcp;
mod style;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use memlamp_core::actor::Action;

pub fn main() -> ExitCode {
    // Building the argument parser would cost a hook more time than its round trip, and each session's server memory.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let [hook, host @ ..] = &words[..]
        && hook == "hook"
        && host.iter().all(|host| memlamp_hosts::HOOKS.iter().any(|known| host == known.id()))
    {
        memlamp_hook::run(host.first().map(|host| &**host));
        return ExitCode::SUCCESS;
    }
    let output = if words == ["mcp"] { mcp::run() } else { run(arguments::Arguments::parse()) };
    match output.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "memlamp: {}", style::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: arguments::Arguments) -> anyhow::Result<String> {
    let here = here::Here::from_environment(arguments.json)?;
    // A host starts these two with its session's variable, and they act for the user.
    if !matches!(arguments.command, arguments::Command::Band(_) | arguments::Command::Hook { .. }) {
        let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        Action::of_command(&words).map_or(Ok(()), |action| here.actor.permit(action))?;
    }
    // If this fails, `doctor` says so.
    let _ = memlamp_worker::setup::follow_program(&here.paths);
    commands::run(&here, arguments.command)
}

/// Colours go only to a terminal, and a reader that has gone, as `head` does, is no error.
fn print(text: &str) -> anyhow::Result<()> {
    let written = if text.is_empty() { Ok(()) } else { writeln!(anstream::stdout().lock(), "{}", text.trim_end()) };
    Ok(written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?)
}
