//! Who asks for a change, and what only the user may ask for.

use serde::{Deserialize, Serialize};

use crate::pause::SessionEnvironment;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    #[default]
    User,
    /// Through MCP, or through a command that has a host's session variable.
    Agent(Agent),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Ties an MCP call to the session whose hook saw the same id.
    pub tool_use_id: Option<String>,
    /// The session, where the caller knows it.
    pub session: Option<String>,
    pub environment: SessionEnvironment,
}

/// What a request or a command would change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// An agent may do this, though not during a pause.
    WriteMemory,
    DecideRun,
    DecideSuggestion,
    /// Have a model read the log or the memories, for suggestions.
    AskForSuggestions,
    ChangeSeveral,
    /// Accept a check, or switch one on or off.
    SwitchCheck,
    EndPause,
    ChangeSettings,
    Purge,
    Uninstall,
    /// Go on although memlamp has warned of a secret.
    Insist,
    /// Use the ways in which a host passes on what the user typed, or what its model answered.
    SpeakAsUser,
}

impl Actor {
    pub fn is_agent(&self) -> bool {
        matches!(self, Self::Agent(_))
    }

    pub fn permit(&self, action: Action) -> Result<()> {
        match action.refusal() {
            Some(refusal) if self.is_agent() => Err(Error::Invalid(refusal)),
            _ => Ok(()),
        }
    }
}

impl Action {
    /// What an agent is told if only the user may do this. It does not say how the user would.
    pub fn refusal(self) -> Option<String> {
        let what = match self {
            Self::WriteMemory => return None,
            Self::DecideRun => "approve, reject, retry or undo a change to memory",
            Self::SwitchCheck => "accept a check, or switch one on or off",
            Self::DecideSuggestion => "accept or dismiss a suggestion",
            Self::AskForSuggestions => "have memlamp learn or tidy",
            Self::ChangeSeveral => "change several memories at once",
            Self::EndPause => "end a pause",
            Self::ChangeSettings => "change memlamp's settings and data",
            Self::Purge => "purge",
            Self::Uninstall => "uninstall memlamp",
            Self::Insist => "share what may be a secret",
            Self::SpeakAsUser => "use that command",
        };
        Some(format!("only the user can {what}, so nothing was changed. An agent must not try this in another way."))
    }

    /// What `memlamp` would change if it were run with these arguments.
    pub fn of_command(arguments: &[String]) -> Option<Self> {
        let (words, literal) = arguments.split_at(arguments.iter().take_while(|word| *word != "--").count());
        let has = |option: &str| words.iter().any(|word| word == option);
        let mut operands = words.iter().filter(|word| !word.starts_with("--")).chain(literal.iter().skip(1));
        if has("--help") || has("-h") {
            return None;
        }
        Some(match operands.next()?.as_str() {
            "remember" | "update" | "share" if has("--force") => Self::Insist,
            "import" | "learn" if has("--dry-run") => return None,
            "learn" | "tidy" => Self::AskForSuggestions,
            "accept" | "dismiss" => Self::DecideSuggestion,
            "import" if operands.next().is_some_and(|source| source.eq_ignore_ascii_case("sessions")) => {
                Self::SpeakAsUser
            }
            "remember" | "update" | "forget" | "share" | "import" => Self::WriteMemory,
            "approve" | "reject" | "retry" | "undo" => Self::DecideRun,
            "checks" if matches!(operands.next()?.as_str(), "accept" | "on" | "off") => Self::SwitchCheck,
            "resume" => Self::EndPause,
            "config" if has("--unset") || operands.by_ref().count() > 1 => Self::ChangeSettings,
            "never-record" | "relink" => Self::ChangeSettings,
            "hosts" if operands.next().is_some() => Self::ChangeSettings,
            "purge" => Self::Purge,
            "uninstall" => Self::Uninstall,
            "band" | "hook" => Self::SpeakAsUser,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_told_by_its_verb_wherever_its_options_stand() {
        for (line, action) in [
            ("--json approve 3", Some(Action::DecideRun)),
            ("config --project writer agent", Some(Action::ChangeSettings)),
            ("config budget.daily_usd -1", Some(Action::ChangeSettings)),
            ("config --unset --project writer", Some(Action::ChangeSettings)),
            ("config privacy.patterns -- -h", Some(Action::ChangeSettings)),
            ("config memories.contributor -- --nobody", Some(Action::ChangeSettings)),
            ("share notes --force", Some(Action::Insist)),
            ("accept --all", Some(Action::DecideSuggestion)),
            ("learn --yes", Some(Action::AskForSuggestions)),
            ("learn --dry-run", None),
            ("remember resume the job", Some(Action::WriteMemory)),
            ("checks --json off use-pnpm", Some(Action::SwitchCheck)),
            ("checks try use-pnpm", None),
            ("config --project writer", None),
            ("import --all sessions", Some(Action::SpeakAsUser)),
            ("import sessions --dry-run", None),
            ("search purge", None),
            ("resume --help", None),
            ("hosts off claude-code", Some(Action::ChangeSettings)),
            ("hosts --json", None),
            ("pause", None),
        ] {
            let words: Vec<String> = line.split(' ').map(Into::into).collect();
            assert_eq!(Action::of_command(&words), action, "{line}");
        }
    }
}
