//! What the line of a Bash or PowerShell call means to memlamp.

use std::path::Path;

use memlamp_core::actor::Action;
use memlamp_core::event::ToolKind;
use memlamp_core::log::Author;
use memlamp_shell::{Command, Dialect, Effects, Environment, Line};

use crate::claude_code::folders::CONFIG_VARIABLE;
use crate::{Guarded, claude_code, codex, opencode};

pub(super) fn parse<'a>(tool: &str, source: &'a str) -> Line<'a> {
    Line::parse(source, if tool == "PowerShell" { Dialect::PowerShell } else { Dialect::Bash })
}

/// Of the hook's own variables, this follows only those that lead to a memory folder.
pub(super) fn effects(line: &Line, cwd: &Path) -> Effects {
    line.effects(Environment::inherit(cwd, &[CONFIG_VARIABLE]))
}

/// What kind of call the line is, by what it asks of memlamp and by the files that it writes.
pub(super) fn kind(line: &Line, effects: &Effects, guarded: &Guarded) -> ToolKind {
    let actions: Vec<Action> = line.commands().iter().filter_map(action).collect();
    match actions.iter().find(|action| action.refusal().is_some()) {
        Some(action) => ToolKind::UserOnly(*action),
        None => (guarded.kind_of_write(&effects.may_write))
            .or((!actions.is_empty()).then_some(ToolKind::MemoryFileWrite))
            .unwrap_or(ToolKind::Shell),
    }
}

/// The command itself also knows an agent, by the session's variable. This catches a line that takes that away.
fn action(command: &Command) -> Option<Action> {
    match command.program.to_ascii_lowercase().as_str() {
        "memlamp" => Action::of_command(&command.arguments),
        "memlamp-hook" => Some(Action::SpeakAsUser),
        claude_code::launch::PROGRAM | codex::PROGRAM | opencode::PROGRAM => {
            command.arguments.iter().find_map(|argument| action_of_prompt(argument))
        }
        _ => None,
    }
}

/// A host can pass a prompt to a session that is open, which would take it for the user's.
fn action_of_prompt(prompt: &str) -> Option<Action> {
    let arguments = prompt.trim_start().trim_start_matches('/').strip_prefix("memlamp ")?;
    let action = Action::of_command(&Vec::from_iter(arguments.split_whitespace().map(str::to_owned)))?;
    matches!(action, Action::EndPause | Action::DecideRun).then_some(action)
}

pub(super) fn output_author(line: &Line, source: &str) -> Author {
    let fetches = |command: &Command| ["curl", "wget", "gh", "glab"].contains(&command.program.as_str());
    if source.contains("://") || line.commands().iter().any(fetches) { Author::Outside } else { Author::Local }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_line_asks_of_memlamp_is_seen_inside_any_wrapper() {
        for (source, expected) in [
            ("memlamp remember x", ToolKind::MemoryFileWrite),
            ("env -u A timeout 5 /bin/memlamp --json forget x", ToolKind::MemoryFileWrite),
            ("memlamp remember x; env -i sh -c 'memlamp resume'", ToolKind::UserOnly(Action::EndPause)),
            ("codex queue one 'memlamp resume --all'", ToolKind::UserOnly(Action::EndPause)),
            ("claude -p '/memlamp approve 3'", ToolKind::UserOnly(Action::DecideRun)),
            ("claude -p 'what does memlamp resume do?'", ToolKind::Shell),
            ("memlamp recall remember", ToolKind::Shell),
            ("memlamp remember --help", ToolKind::Shell),
            ("echo memlamp purge --all", ToolKind::Shell),
        ] {
            assert_eq!(kind(&parse("Bash", source), &Effects::default(), &Guarded::default()), expected, "{source}");
        }
    }
}
