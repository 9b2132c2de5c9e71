//! A check is the part of a rule that a program can test: `{on: command, match: 'gh pr create', unless: '--draft'}`.
//!
//! This module reads, validates, describes and writes checks. `memlamp-checks` evaluates them.

mod describe;
mod entries;
mod items;
pub mod pattern;
mod read;
mod write;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use ts_rs::TS;

pub(super) use self::entries::to_json;
use super::Document;
use crate::{Error, Result, limits, text};

/// The key under `metadata`.
const KEY: &str = "checks";
/// The glob for every file of the project.
pub const ANY_FILE: &str = "**";

/// What a check looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Trigger {
    /// Each simple command of a shell line.
    Command,
    /// Any tool's name and input.
    Tool,
    /// A file that is changed, and each line that it gains.
    Edit,
    /// The answer that ends a turn.
    Finish,
}

/// A check fires when every key that it has agrees. One that cannot be used is kept, with its `problem`.
///
/// Checks come from [`Document::checks`] and [`Check::parse`]. To change one, parse its new text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Check {
    /// A digest of what the check means. Its layout in the file and `enabled` do not change it.
    pub id: String,
    /// Absent only if there is a `problem`.
    pub on: Option<Trigger>,
    #[serde(rename = "match")]
    pub pattern: Option<String>,
    pub unless: Option<String>,
    /// Globs from the top of the worktree, or absolute ones.
    pub path: Vec<String>,
    pub unless_ran: Option<String>,
    pub unless_edited: Vec<String>,
    pub unless_asked: Option<String>,
    pub enabled: bool,
    /// Why it never fires.
    pub problem: Option<String>,
    /// What it does, as a sentence.
    pub description: String,
    /// The check as YAML that [`Check::parse`] reads. One that could not be read is here as it was typed.
    pub text: String,
}

impl Check {
    /// Reads a `--check` argument: one check or a list, as YAML or JSON, with or without its braces. Any problem is an
    /// error here, since the author can still mend it.
    pub fn parse(source: &str) -> Result<Vec<Self>> {
        let checks = read::list(&items::split(&text::with_line_feeds(source)).items);
        for check in &checks {
            check.refuse_if_broken()?;
        }
        if checks.is_empty() {
            return Err(Error::Invalid("the check is empty; write one like {on: command, match: 'git push'}".into()));
        }
        Ok(checks)
    }

    pub fn can_fire(&self) -> bool {
        self.enabled && self.problem.is_none()
    }

    /// Switches it on or off. A check that has a problem is left as it is.
    pub fn set_enabled(&mut self, enabled: bool) {
        if self.problem.is_none() {
            self.enabled = enabled;
            self.text = write::flow_map(self);
        }
    }

    /// Whether it depends on what happened earlier in the session, or on the user's prompt.
    pub fn needs_history(&self) -> bool {
        (!self.path.is_empty() && self.on != Some(Trigger::Edit))
            || !self.unless_edited.is_empty()
            || self.unless_ran.is_some()
            || self.unless_asked.is_some()
    }

    fn refuse_if_broken(&self) -> Result<()> {
        let Some(problem) = &self.problem else { return Ok(()) };
        Err(Error::Invalid(format!("the check {} cannot be used: {problem}", text::one_line(&self.text, 100))))
    }
}

/// Whether a check's glob starts at the root or at a drive, and not at the top of the worktree.
pub fn is_absolute(glob: &str) -> bool {
    glob.starts_with('/') || glob.get(1..3) == Some(":/")
}

impl Document {
    pub fn checks(&self) -> Vec<Check> {
        read::list(&items::split(&self.raw(KEY).unwrap_or_default()).items)
    }

    /// Replaces the checks. Those that the file has already stay as their author typed them, even with a problem. A new
    /// one that has a problem is refused.
    pub fn set_checks(&mut self, checks: &[Check]) -> Result<()> {
        let typed = items::split(&self.raw(KEY).unwrap_or_default());
        let present = read::list(&typed.items);
        if checks == present {
            return Ok(());
        }
        if checks.len() > limits::CHECKS.max(present.len()) {
            return Err(Error::Invalid(read::too_many()));
        }
        let mut items = Vec::new();
        for check in checks {
            if let Some(at) = present.iter().position(|old| old.text == check.text) {
                items.push(typed.items[at].clone());
            } else {
                items.extend(Check::parse(&check.text)?.into_iter().map(|check| check.text));
            }
        }
        self.set_block(KEY, &items::Items { items, ..typed }.block_lines());
        Ok(())
    }
}

#[cfg(test)]
mod tests;
