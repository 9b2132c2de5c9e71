//! What hooks ask of the log. Each is a walk down an index, so it costs the same at any size.

use memlamp_core::log::{LogKind, LogRow};
use memlamp_core::project::Workspace;
use memlamp_core::{text, words};

use super::{ROW, TurnId, log_row};
use crate::{Result, Store};

impl Store {
    /// The project's latest summaries or observations, newest first.
    pub fn latest_notes(&self, workspace: &Workspace, kind: LogKind, limit: u32) -> Result<Vec<LogRow>> {
        let sql = format!("{ROW} WHERE e.project = ? AND e.kind = ? ORDER BY e.at DESC, e.id DESC LIMIT {limit}");
        self.rows(&sql, (self.find_project(&workspace.root)?, <&str>::from(kind)), log_row)
    }

    /// The same for one session.
    pub fn latest_notes_of(
        &self,
        workspace: &Workspace,
        session: &str,
        kind: LogKind,
        limit: u32,
    ) -> Result<Vec<LogRow>> {
        let sql = format!(
            "{ROW} WHERE e.session = (SELECT id FROM sessions WHERE key = ? AND workspace = ?) AND e.kind = ?
             ORDER BY e.id DESC LIMIT {limit}"
        );
        self.rows(&sql, (session, self.find_workspace(workspace)?.workspace, <&str>::from(kind)), log_row)
    }

    /// The first note on the latest turn of another session that changed this file.
    pub fn past_work_in(&self, workspace: &Workspace, file: &str, session: &str) -> Result<Option<LogRow>> {
        let sql = format!(
            "{ROW} JOIN event_files f ON f.event = e.id WHERE f.path = ? AND f.project = ? AND f.is_note = 1
             AND s.key != ? ORDER BY f.at DESC, f.event LIMIT 1"
        );
        self.row(&sql, (file, self.find_project(&workspace.root)?, session), log_row)
    }

    /// The note on a turn that fixed the same error. The command that failed must have passed later in that turn,
    /// after other work; or, if it was not tried again, a note of a bug fix must name the error.
    pub fn past_fix(&self, workspace: &Workspace, error: &str) -> Result<Option<LogRow>> {
        let Some(line) = error_line(error) else { return Ok(None) };
        let failures: Vec<(i64, i64, TurnId)> = self.rows(
            "SELECT max(id), session, turn FROM (SELECT id, session, turn FROM events WHERE project = ? AND error = ?
                ORDER BY id DESC LIMIT 8) WHERE turn IS NOT NULL GROUP BY turn ORDER BY 1 DESC",
            (self.find_project(&workspace.root)?, digest_of(&line)),
            |row| row.try_into(),
        )?;
        for (failure, session, turn) in failures {
            // A run's notes are on the last of its turns.
            let sql = format!(
                "{ROW} WHERE e.session = ? AND e.turn = (SELECT max(id) FROM turns WHERE run = (SELECT run FROM turns WHERE id = ?))
                 AND (e.kind = 'summary' OR (e.kind = 'observation' AND e.label = 'bugfix')) ORDER BY e.kind, e.id DESC"
            );
            let mut notes = self.rows(&sql, (session, turn), log_row)?.into_iter();
            if notes.len() == 0 {
                continue;
            }
            let later: Vec<(bool, bool)> = self.rows(
                "SELECT text = (SELECT text FROM events WHERE id = ?1), kind = 'tool' FROM events
                 WHERE session = ?2 AND turn = ?3 AND id > ?1 AND kind IN ('tool', 'tool_failure') ORDER BY id",
                (failure, session, turn),
                |row| row.try_into(),
            )?;
            let naming = notes.clone().find(|note| note.kind == LogKind::Observation && names_error(&note.text, &line));
            let fix = match later.iter().rposition(|(is_same_command, _)| *is_same_command) {
                Some(at) if at > 0 && later[at].1 => naming.or_else(|| notes.next()),
                None if !later.is_empty() => naming,
                _ => None,
            };
            if fix.is_some() {
                return Ok(fix);
            }
        }
        Ok(None)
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

/// Words of a line that reports an error, the surest first.
const SIGNS: [&str; 10] =
    ["error", "exception", "fatal", "panic", "cannot", "not found", "no such", "denied", "refused", "fail"];
/// A word of this many letters is enough to name an error.
const TELLING_WORD: usize = 9;

/// The line of a command's output that says what went wrong, in lowercase.
fn error_line(output: &str) -> Option<String> {
    let lowercase = output.to_lowercase();
    let says_something = |line: &&str| !line.starts_with("exit code") && line.split_whitespace().count() >= 3;
    let lines = || lowercase.lines().map(str::trim).filter(says_something);
    let line = SIGNS.iter().find_map(|sign| lines().find(|line| line.contains(sign))).or_else(|| lines().next_back());
    line.map(str::to_owned)
}

/// Whether a note has two of the line's words, or a long one, besides those of every error.
fn names_error(note: &str, line: &str) -> bool {
    let (note, mut shared) = (words::content(note), words::of_query(line));
    shared.retain(|word| note.contains(word) && !SIGNS.iter().any(|sign| word.starts_with(sign)));
    shared.len() > 1 || shared.iter().any(|word| word.len() >= TELLING_WORD)
}

/// The same for two outputs that report the same error, whatever their line numbers and timings.
pub(super) fn error_digest(output: &str) -> Option<String> {
    error_line(output).map(|line| digest_of(&line))
}

fn digest_of(line: &str) -> String {
    let words =
        line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    text::digest(words.collect::<String>())
}
