//! What the line of a Bash or PowerShell call means to memlamp.

use std::path::Path;

use memlamp_shell::{Dialect, Effects, Environment, Line};

use crate::claude_code::folders::CONFIG_VARIABLE;

pub(super) fn parse<'a>(tool: &str, source: &'a str) -> Line<'a> {
    Line::parse(source, if tool == "PowerShell" { Dialect::PowerShell } else { Dialect::Bash })
}

/// Of the hook's own variables, this follows only those that lead to a memory folder.
pub(super) fn effects(line: &Line, cwd: &Path) -> Effects {
    line.effects(Environment::inherit(cwd, &[CONFIG_VARIABLE]))
}

pub(super) fn runs_memlamp_write(line: &Line) -> bool {
    line.commands().iter().any(|command| {
        let verb = command.arguments.iter().find(|word| !word.starts_with('-'));
        command.program.eq_ignore_ascii_case("memlamp")
            && verb.is_some_and(|verb| ["remember", "update", "forget"].contains(&verb.as_str()))
            && !command.arguments.iter().any(|word| word == "--help" || word == "-h")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_through_the_command_is_seen_inside_any_wrapper() {
        for source in
            ["memlamp remember x", "env -u A timeout 5 /bin/memlamp --json forget x", "sh -c 'memlamp update x'"]
        {
            assert!(runs_memlamp_write(&parse("Bash", source)), "{source}");
        }
        for source in ["memlamp recall remember", "memlamp remember --help", "echo memlamp forget x"] {
            assert!(!runs_memlamp_write(&parse("Bash", source)), "{source}");
        }
    }
}
