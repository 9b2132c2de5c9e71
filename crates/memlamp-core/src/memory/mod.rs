//! A memory is one Markdown file in Claude Code's own format. Files are read as they are and never rejected.

pub mod check;
mod document;
pub mod likeness;
mod name;
mod passages;
pub mod scope;
mod value;
mod wording;

use std::path::{Path, PathBuf};

pub use check::{Check, Trigger};
pub use document::Document;
pub use name::{INDEX_NAME, MemoryName};
pub use passages::{PASSAGE_BYTES, passages};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use ts_rs::TS;
pub use value::split_list;
pub use wording::{for_agent, with_labels};

use crate::clock::Millis;
use crate::paths::Paths;
use crate::project::Workspace;
use crate::text;

/// The longest description that is made from a memory's text, in characters.
pub const DESCRIPTION_LENGTH: usize = 150;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    TS,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Layer {
    /// How the user likes to work.
    Preferences,
    /// Rules for the work.
    Guidelines,
    /// Decisions about one part of the project.
    AreaContext,
    /// Facts about the project and what it depends on.
    Technical,
}

impl Layer {
    /// Reads a layer as people write it: in any letter case, with a space or a hyphen, or in the singular.
    pub fn from_loose(text: &str) -> Option<Self> {
        let name = text.trim().replace([' ', '-'], "_");
        name.parse().or_else(|_| format!("{name}s").parse()).ok()
    }

    /// Whether it tells the agent how to behave, as opposed to stating a fact.
    pub fn is_rule(self) -> bool {
        matches!(self, Self::Preferences | Self::Guidelines)
    }

    /// The closest of Claude Code's own types.
    pub fn client_type(self) -> &'static str {
        match self {
            Self::Preferences => "user",
            Self::Guidelines => "feedback",
            Self::AreaContext | Self::Technical => "project",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Place {
    /// Claude Code's auto-memory folder for the project.
    Personal,
    /// `.memlamp/memories` in the worktree, which git carries to the team.
    Shared,
    /// memlamp's data folder. It applies to every project.
    Global,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Personal, Self::Shared, Self::Global];

    pub fn folder(self, workspace: &Workspace, paths: &Paths) -> PathBuf {
        match self {
            Self::Personal => workspace.memory_dir.clone(),
            Self::Shared => workspace.worktree.join(".memlamp").join("memories"),
            Self::Global => paths.global_memories(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Priority {
    #[default]
    Normal,
    /// Given to every session at its start.
    Always,
}

/// A memory as its file has it. Its name need be neither unique nor the file's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Memory {
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub place: Place,
    /// Claude Code's type: `user`, `feedback`, `project` or `reference`.
    #[serde(rename = "type")]
    pub client_type: Option<String>,
    pub layer: Layer,
    /// Globs from the top of the project. None means all of it.
    pub scope: Vec<String>,
    pub priority: Priority,
    pub tags: Vec<String>,
    pub contributor: Option<String>,
    /// Also those that are switched off or have a problem.
    #[serde(default)]
    pub checks: Vec<Check>,
    /// How often the user has had to say it again.
    #[serde(default)]
    pub repeated: u32,
    pub modified: Millis,
    pub body: String,
}

impl Memory {
    pub fn parse(path: &Path, place: Place, modified: Millis, bytes: &[u8]) -> Self {
        let document = Document::parse(&text::decode(bytes));
        let body = document.body().trim().to_owned();
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let client_type = document.text("type").map(|kind| kind.to_lowercase());
        let scope = scope::normalize_all(&document.list("scope"));
        let derived_layer = match client_type.as_deref() {
            Some("user") => Layer::Preferences,
            Some("feedback") => Layer::Guidelines,
            _ if scope.is_empty() => Layer::Technical,
            _ => Layer::AreaContext,
        };
        Self {
            name: document.text("name").unwrap_or_else(stem),
            description: document.text("description").unwrap_or_else(|| describe(&body)),
            path: path.to_owned(),
            place,
            client_type,
            layer: document.text("layer").and_then(|layer| Layer::from_loose(&layer)).unwrap_or(derived_layer),
            scope,
            priority: document.text("priority").and_then(|priority| priority.parse().ok()).unwrap_or_default(),
            tags: document.list("tags"),
            contributor: document.text("contributor"),
            checks: document.checks(),
            repeated: document.text("repeated").and_then(|count| count.parse().ok()).unwrap_or_default(),
            modified,
            body,
        }
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether this is `MEMORY.md`'s own text.
    pub fn is_index(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INDEX_NAME))
    }

    /// Whether this later version says nothing anew, as after a pin, a new tag or a move.
    pub fn has_same_text_as(&self, earlier: &Self) -> bool {
        self.body == earlier.body && self.repeated == earlier.repeated
    }

    /// Whether it steers the agent, by its layer, its type, its priority or a check.
    pub fn is_rule(&self) -> bool {
        self.layer.is_rule()
            || self.priority == Priority::Always
            || !self.checks.is_empty()
            || matches!(self.client_type.as_deref(), Some("user" | "feedback"))
    }
}

/// Names one memory.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct MemoryRef {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    /// Its path, its file's name or its name.
    pub name: String,
}

/// A description for a text that has none: its first line.
pub fn describe(body: &str) -> String {
    let mut lines = body.lines().map(|line| line.trim_start_matches(['#', ' ', '\t']));
    text::one_line(lines.find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default(), DESCRIPTION_LENGTH)
}

#[cfg(test)]
mod tests;
