//! Pauses: what they cover, where they are kept, and which turns they touch.

mod file;
mod identity;
mod marker;
mod policy;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use file::PauseFile;
pub use marker::{Marker, MarkerFile, TurnDecision, TurnPhase, Work};
pub use policy::{Policy, Ruling, SessionEnvironment, Subject};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clock::{self, Millis};
use crate::event::Withheld;
use crate::paths::Paths;
use crate::{project, text};

/// What an agent is told when it tries to save something during a pause.
pub const NOT_SAVED: &str =
    "memlamp: paused, not saved. The user has paused memory, so do not try to save this in another way.";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Everywhere,
    /// This folder and all below it.
    Project(PathBuf),
    Session(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Everything,
    /// Tool calls, and the observations that the judge draws from them.
    Observations,
    Summaries,
}

/// What put a pause in place, which decides how it ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    User,
    /// The user chose Quit in the tray.
    Quit,
    /// A switch in this settings file of the host's.
    ClientSetting(PathBuf),
    /// `MEMLAMP_PAUSED` in the session's environment.
    Environment,
    /// This setting of ours leaves the project or the session out.
    Setting(String),
    /// The user chose never to record the project. This is a setting, so it does not mark the lamp.
    NeverRecord,
    /// The turn that is running was touched by a pause.
    Turn,
    /// The pause file cannot be read, or could not be written.
    UnreadablePauses,
    /// A setting that protects privacy cannot be read.
    UnreadableSetting,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Pause {
    pub reach: Reach,
    pub part: Part,
    pub cause: Cause,
    pub reason: Option<String>,
    pub start: Option<Millis>,
    pub end: Option<Millis>,
}

impl Reach {
    pub fn describe(&self) -> String {
        match self {
            Self::Everywhere => "everywhere".to_owned(),
            Self::Project(root) => format!("in project {}", project::name_of(root)),
            Self::Session(id) if id.is_empty() => "in sessions that start in this environment".to_owned(),
            Self::Session(id) => format!("in session {}", id.chars().take(8).collect::<String>()),
        }
    }
}

impl Part {
    pub fn withheld(self) -> Withheld {
        match self {
            Self::Everything => Withheld::EVERYTHING,
            Self::Observations => Withheld { observations: true, ..Withheld::default() },
            Self::Summaries => Withheld { summaries: true, ..Withheld::default() },
        }
    }
}

impl Pause {
    /// A pause of everything that lasts as long as its cause.
    pub fn because(cause: Cause, reach: Reach, reason: Option<String>) -> Self {
        Self { reach, part: Part::Everything, cause, reason, start: None, end: None }
    }

    /// A session's pause outlives the session, in case it is resumed, but hides nothing meanwhile.
    pub fn is_of_ended_session(&self, paths: &Paths) -> bool {
        matches!(&self.reach, Reach::Session(id) if Marker::read(&paths.marker(id)).is_some_and(|marker| marker.ended))
    }

    pub fn is_total(&self) -> bool {
        self.reach == Reach::Everywhere && self.part == Part::Everything
    }

    /// Such as `Recording is paused in project shop until 14:30 (client call)`.
    pub fn describe(&self) -> String {
        let mut text = match (&self.cause, self.part) {
            (Cause::Quit, _) => return "memlamp was quit, so nothing is recorded or recalled".to_owned(),
            (Cause::NeverRecord, _) => format!("Nothing is ever recorded {}", self.reach.describe()),
            (_, Part::Everything) => format!("Recording is paused {}", self.reach.describe()),
            (_, Part::Observations) => format!("Observations are paused {}", self.reach.describe()),
            (_, Part::Summaries) => format!("Summaries are paused {}", self.reach.describe()),
        };
        text.extend(self.end.map(|end| format!(" until {}", clock::display(end))));
        text.extend(self.reason.as_ref().map(|reason| format!(" ({reason})")));
        text
    }

    /// How to switch back.
    pub fn remedy(&self) -> String {
        match (&self.cause, &self.reach) {
            (Cause::Environment, _) => "To record, start a new session without MEMLAMP_PAUSED.".to_owned(),
            (Cause::Setting(key), _) => format!("To record, change the setting {key} with `memlamp config`."),
            (Cause::Turn, _) => "The next turn is recorded.".to_owned(),
            (Cause::UnreadableSetting, _) => "To record, correct that setting in config.toml.".to_owned(),
            (Cause::NeverRecord, Reach::Project(root)) => {
                format!("To record, run `memlamp never-record --off {}`.", text::argument(root))
            }
            (Cause::Quit, _) => "To resume, start memlamp-tray or run `memlamp resume`.".to_owned(),
            (_, Reach::Everywhere) => "To resume, run `memlamp resume`.".to_owned(),
            (_, Reach::Project(root)) => format!("To resume, run `memlamp resume --project {}`.", text::argument(root)),
            (_, Reach::Session(id)) => format!("To resume, run `memlamp resume --session {id}`."),
        }
    }
}
