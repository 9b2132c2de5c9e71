//! The `memlamp` command: the hook, the MCP server, the worker, and everything that a person types.

mod arguments;
mod band;
mod commands;
mod here;
mod hook;
mod import;
mod mcp;
mod style;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    // Building the argument parser would cost a hook more than its round trip does.
    if std::env::args_os().skip(1).eq(["hook"]) {
        hook::run();
        return ExitCode::SUCCESS;
    }
    let arguments = arguments::Arguments::parse();
    let output = here::Here::from_environment(arguments.json).and_then(|here| {
        // If this fails, `doctor` says so.
        let _ = memlamp_worker::setup::follow_program(&here.paths);
        commands::run(&here, arguments.command)
    });
    match output.and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "memlamp: {}", style::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// Colours go only to a terminal, and a reader that has gone, as `head` does, is no error.
fn print(text: &str) -> anyhow::Result<()> {
    let written = if text.is_empty() { Ok(()) } else { writeln!(anstream::stdout().lock(), "{}", text.trim_end()) };
    Ok(written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?)
}
