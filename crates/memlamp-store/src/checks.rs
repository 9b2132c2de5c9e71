//! What checks have done, and what is known of each besides its text. A check's id is a digest of its meaning, so its
//! record follows it through renames, sharing and worktrees.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::event::Event;
use strum::{EnumString, IntoStaticStr};

use crate::database::{Columns, path_text};
use crate::{Result, Store};

/// Takes the project's root as `?1`. With none, every project counts.
const IN_PROJECT: &str = "(?1 IS NULL OR project = (SELECT id FROM projects WHERE root = ?1))";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CheckMark {
    /// The drafter or an agent wrote it.
    Drafted,
    /// The user wrote it through memlamp.
    Written,
    /// It went into the repository through memlamp, on this machine.
    Shared,
    /// It is the repository's, and the user accepted it.
    Accepted,
    /// The user kept it on after the agent had overruled it again and again.
    Kept,
    /// It is the repository's, and the user switched it off.
    Declined,
    /// The user has been told that it waits to be accepted.
    Announced,
}

/// Names one check's part in one stop.
#[derive(Debug, Clone, Copy)]
pub struct StopKey<'a> {
    pub event: &'a str,
    pub check: &'a str,
    pub version: &'a str,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StopCounts {
    pub stopped: u32,
    pub heeded: u32,
    pub overruled: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HeededStop {
    pub event: String,
    pub check: String,
    pub project: PathBuf,
    pub at: Millis,
    pub action: String,
}

impl Store {
    /// `action` is what was held, redacted.
    pub fn add_stop(&self, event: &Event, key: StopKey, action: &str) -> Result<()> {
        let session = self.see_session(event)?;
        self.execute(
            "INSERT OR IGNORE INTO stops (event, check_id, version, project, session, at, action)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                key.event,
                key.check,
                key.version,
                self.find_project(&event.workspace.root)?,
                session.id,
                event.at,
                action,
            ),
        )
        .map(drop)
    }

    pub fn settle_stop(&self, key: StopKey, is_heeded: bool) -> Result<()> {
        let sql = "UPDATE stops SET is_heeded = ? WHERE event = ? AND check_id = ? AND version = ?";
        self.execute(sql, (is_heeded, key.event, key.check, key.version)).map(drop)
    }

    pub fn delete_stop(&self, key: StopKey) -> Result<()> {
        let sql = "DELETE FROM stops WHERE event = ? AND check_id = ? AND version = ?";
        self.execute(sql, (key.event, key.check, key.version)).map(drop)
    }

    pub fn stop_counts(&self, root: Option<&Path>, check: &str) -> Result<StopCounts> {
        let sql = format!(
            "SELECT count(DISTINCT event), count(DISTINCT event) FILTER (WHERE is_heeded),
             count(DISTINCT event) FILTER (WHERE NOT is_heeded) FROM stops WHERE check_id = ?2 AND {IN_PROJECT}"
        );
        let counts = self.row(&sql, (root.map(path_text), check), |row| {
            Ok(StopCounts { stopped: row.get(0)?, heeded: row.get(1)?, overruled: row.get(2)? })
        })?;
        Ok(counts.unwrap_or_default())
    }

    /// How many of the check's latest stops, under this version of its memory, were overruled. It counts to `limit`.
    pub fn overruled_in_a_row(&self, root: Option<&Path>, check: &str, version: &str, limit: u32) -> Result<u32> {
        let sql = format!(
            "SELECT is_heeded OR ends_streak FROM stops WHERE check_id = ?2 AND version = ?3 AND is_heeded IS NOT NULL
             AND {IN_PROJECT} ORDER BY at DESC LIMIT ?4"
        );
        let latest: Vec<bool> = self.rows(&sql, (root.map(path_text), check, version, limit), |row| row.get(0))?;
        Ok(latest.into_iter().take_while(|ends| !ends).count() as u32)
    }

    pub fn end_streak(&self, root: Option<&Path>, check: &str) -> Result<()> {
        let sql = format!("UPDATE stops SET ends_streak = 1 WHERE check_id = ?2 AND NOT is_heeded AND {IN_PROJECT}");
        self.execute(&sql, (root.map(path_text), check)).map(drop)
    }

    /// Newest first, with the checks of one stop next to each other.
    pub fn heeded_stops(&self, root: Option<&Path>, since: Millis) -> Result<Vec<HeededStop>> {
        let sql = format!(
            "SELECT DISTINCT event, check_id, p.root, at, action FROM stops JOIN projects p ON p.id = project
             WHERE is_heeded AND at >= ?2 AND {IN_PROJECT} ORDER BY at DESC, event DESC"
        );
        self.rows(&sql, (root.map(path_text), since), |row| {
            let (event, check) = (row.get(0)?, row.get(1)?);
            Ok(HeededStop { event, check, project: row.path(2)?, at: row.get(3)?, action: row.get(4)? })
        })
    }

    /// `root` is `None` for a check of a global memory.
    pub fn set_check_mark(&self, root: Option<&Path>, check: &str, mark: CheckMark, is_set: bool) -> Result<()> {
        let sql = match is_set {
            true => "INSERT OR IGNORE INTO check_marks VALUES (?, ?, ?)",
            false => "DELETE FROM check_marks WHERE root = ? AND check_id = ? AND mark = ?",
        };
        self.execute(sql, (root.map(path_text).unwrap_or_default(), check, <&str>::from(mark))).map(drop)
    }

    pub fn check_marks(&self, root: Option<&Path>, check: &str) -> Result<HashSet<CheckMark>> {
        let sql = "SELECT mark FROM check_marks WHERE root = ? AND check_id = ?";
        let marks = self.rows(sql, (root.map(path_text).unwrap_or_default(), check), |row| row.parsed(0))?;
        Ok(marks.into_iter().collect())
    }
}
