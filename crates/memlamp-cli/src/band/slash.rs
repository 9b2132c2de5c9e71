//! `/memlamp pause`, `undo` and a few more, inside a session: the same commands, answered with no model call.

use clap::Parser;
use memlamp_core::actor::Action;

use crate::arguments::{Arguments, Command};
use crate::commands;
use crate::here::Here;

const USAGE: &str = "takes pause, resume, status, list, runs, undo, approve or reject. For the rest, run `memlamp --help` in a terminal.";

/// What to show the user for the text that follows `name`, which is how their host spells `/memlamp`.
pub fn run(here: &Here, name: &str, arguments: &str) -> String {
    // People do not quote in a prompt, and a lone apostrophe or a Windows path must not keep a pause from beginning.
    let as_shell = shlex::split(arguments).filter(|_| !arguments.contains('\\'));
    let words =
        as_shell.unwrap_or_else(|| arguments.split_whitespace().map(|word| word.trim_matches('"').into()).collect());
    let words = if words.is_empty() { vec!["status".to_owned()] } else { words };
    if let Some(refusal) = Action::of_command(&words).and_then(|action| here.actor.permit(action).err()) {
        return refusal.to_string();
    }
    let text =
        match Arguments::try_parse_from(std::iter::once(name.to_owned()).chain(words)).map(|parsed| parsed.command) {
            Ok(
                command @ (Command::Pause(_)
                | Command::Resume(_)
                | Command::Status
                | Command::List(_)
                | Command::Runs(_)
                | Command::Undo(_)
                | Command::Approve(_)
                | Command::Reject(_)),
            ) => commands::run(here, command).unwrap_or_else(|error| format!("Nothing changed: {error:#}")),
            Ok(_) => format!("{name} {USAGE}"),
            Err(error) if error.use_stderr() => format!("Nothing changed. {error}"),
            Err(help) => help.to_string(),
        };
    anstream::adapter::strip_str(&text)
        .to_string()
        .replace("run `memlamp resume", &format!("type `{name} resume"))
        .replace("run `memlamp pause", &format!("type `{name} pause"))
        .replace("`memlamp approve", &format!("`{name} approve"))
        .replace("`memlamp reject", &format!("`{name} reject"))
}
