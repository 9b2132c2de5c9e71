//! What hooks ask of the log. Each is a walk down an index, so it costs the same at any size.

use memlamp_core::log::{LogKind, LogRow};
use memlamp_core::project::Workspace;
use memlamp_core::text;

use super::{ROW, log_row};
use crate::{Result, Store};

impl Store {
    /// The project's latest summaries or observations, newest first.
    pub fn latest_notes(&self, workspace: &Workspace, kind: LogKind, limit: u32) -> Result<Vec<LogRow>> {
        let sql = format!("{ROW} WHERE e.project = ? AND e.kind = ? ORDER BY e.at DESC, e.id DESC LIMIT {limit}");
        self.rows(&sql, (self.find_project(&workspace.root)?, <&str>::from(kind)), log_row)
    }

    /// The first note on the latest turn of another session that changed this file.
    pub fn past_work_in(&self, workspace: &Workspace, file: &str, session: &str) -> Result<Option<LogRow>> {
        let sql = format!(
            "{ROW} JOIN event_files f ON f.event = e.id WHERE f.path = ? AND f.project = ? AND f.is_note = 1
             AND s.key != ? ORDER BY f.at DESC, f.event LIMIT 1"
        );
        self.row(&sql, (file, self.find_project(&workspace.root)?, session), log_row)
    }

    /// The note on a finished turn in which a command failed with the same error: a bug fix, or else its summary.
    pub fn past_fix(&self, workspace: &Workspace, error: &str) -> Result<Option<LogRow>> {
        let Some(digest) = error_digest(error) else { return Ok(None) };
        let sql = format!(
            "{ROW} JOIN (SELECT DISTINCT failed.session, (SELECT max(id) FROM turns WHERE run = t.run) AS turn
                FROM (SELECT session, turn FROM events WHERE project = ? AND error = ? ORDER BY id DESC LIMIT 8) failed
                JOIN turns t ON t.id = failed.turn) noted ON e.session = noted.session AND e.turn = noted.turn
             WHERE e.kind = 'summary' OR (e.kind = 'observation' AND e.label = 'bugfix')
             ORDER BY e.kind, e.id DESC LIMIT 1"
        );
        self.row(&sql, (self.find_project(&workspace.root)?, digest), log_row)
    }

    /// How many prompts the user has typed in the session.
    pub fn prompt_count(&self, workspace: &Workspace, session: &str) -> Result<u32> {
        self.value(
            "SELECT count(*) FROM turns t JOIN sessions s ON s.id = t.session WHERE s.key = ? AND s.workspace = ?
             AND (SELECT kind FROM events WHERE session = s.id AND turn = t.id ORDER BY id LIMIT 1) = 'prompt'",
            (session, self.find_workspace(workspace)?.workspace),
        )
    }
}

/// The same for two outputs that report the same error, whatever their line numbers and timings.
pub(super) fn error_digest(output: &str) -> Option<String> {
    const SIGNS: [&str; 10] =
        ["error", "exception", "fatal", "panic", "cannot", "not found", "no such", "denied", "refused", "fail"];
    let lowercase = output.to_lowercase();
    let says_something = |line: &&str| !line.starts_with("exit code") && line.split_whitespace().count() >= 3;
    let lines = || lowercase.lines().map(str::trim).filter(says_something);
    let line =
        SIGNS.iter().find_map(|sign| lines().find(|line| line.contains(sign))).or_else(|| lines().next_back())?;
    let words =
        line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    Some(text::digest(words.collect::<String>()))
}
