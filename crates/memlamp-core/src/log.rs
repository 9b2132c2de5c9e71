//! Rows of the session log, and how to ask for them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use ts_rs::TS;

use crate::clock::Millis;
use crate::project::Workspace;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum LogKind {
    SessionStart,
    SessionEnd,
    Prompt,
    /// Text that the host sent in the user's place.
    Notification,
    Tool,
    ToolFailure,
    Proposal,
    /// A tool call that the user refused or stopped.
    Refusal,
    Answer,
    /// A turn that ended in an API error or was interrupted.
    TurnEnd,
    Compaction,
    Summary,
    Observation,
}

/// Stands between a tool's input and its output where the two are shown or exported as one text.
pub const OUTPUT_MARK: &str = "\n→ ";

/// Whose words a text holds. Only the user's can make a rule.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Author {
    User,
    Agent,
    /// A file, a command or the host itself, on this machine.
    Local,
    /// The web, or a service that a tool reached. Text of unknown origin counts as this.
    #[default]
    Outside,
}

impl LogKind {
    /// Who wrote the text of a row of this kind. For a tool that is its input.
    pub fn author(self) -> Author {
        match self {
            Self::Prompt => Author::User,
            Self::Tool | Self::ToolFailure | Self::Proposal | Self::Refusal | Self::Answer => Author::Agent,
            _ => Author::Local,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct LogRow {
    pub id: i64,
    pub at: Millis,
    pub kind: LogKind,
    /// The tool's name, the observation's type, or the dialog that a prompt was typed in.
    pub label: Option<String>,
    pub text: String,
    pub project: PathBuf,
    pub session: String,
    /// The id of the session's host. It is empty for a row that was imported, or that release 0.1.0 logged.
    #[serde(default)]
    pub host: String,
    /// From the top of the project.
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

/// A row that comes from an export or from another tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ImportedRow {
    /// The same for the same row each time, so that a second import adds nothing.
    pub uid: String,
    pub at: Millis,
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
    pub session: String,
    /// The id of the session's host, or empty.
    #[serde(default)]
    pub host: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

/// Filters apply before the limit. With `words` the best rows come first, and otherwise the newest.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct LogQuery {
    /// Every project if absent.
    pub workspace: Option<Workspace>,
    pub words: Option<String>,
    #[ts(as = "Option<Vec<LogKind>>")]
    pub kinds: Vec<LogKind>,
    /// A file or folder, from the top of the project.
    pub file: Option<String>,
    pub session: Option<String>,
    /// Only the turns that this run was made from.
    pub run: Option<crate::history::RunId>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    /// Only these rows.
    #[ts(as = "Option<Vec<i64>>")]
    pub ids: Vec<i64>,
    /// The rows of the same session on both sides of this one, oldest first.
    pub around: Option<i64>,
    /// For paging: only rows that are older than this one.
    pub before: Option<i64>,
    pub limit: Option<u32>,
}
