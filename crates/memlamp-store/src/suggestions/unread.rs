//! The user's messages that have not been learned from yet, and the runs that they are given to.

use std::path::{Path, PathBuf};

use memlamp_core::history::RunId;
use memlamp_core::launch::Launch;
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::UserMessage;

use crate::database::{Columns, Filter, to_json};
use crate::log::BEFORE_A_PAUSE;
use crate::{Result, Store, projects};

/// A session's unread messages.
#[derive(Debug, Clone)]
pub struct UnreadSession {
    pub workspace: Workspace,
    pub key: String,
    pub host: String,
    /// `None` for a session that was imported, which names no account.
    pub launch: Option<Launch>,
    /// Each row, with the length of its text in bytes.
    pub rows: Vec<(i64, usize)>,
}

/// The rows of `events e` that hold the user's words, from a turn that is over and that no pause cut short.
const IS_MESSAGE: &str = "e.kind = 'prompt' AND e.author = 'user'
    AND NOT EXISTS (SELECT 1 FROM turns t WHERE t.id = e.turn AND (t.is_cut OR t.ended IS NULL))";

impl Store {
    /// Oldest first. `retrying` includes the messages of runs that failed or were rejected.
    pub fn unread_sessions(&self, project: Option<&Path>, retrying: bool) -> Result<Vec<UnreadSession>> {
        let filter = Filter::default().and("p.id = ?", project.map(|root| self.find_project(root)).transpose()?);
        let sql = format!(
            "SELECT p.root, p.root, w.config_dir, w.memory_dir, s.key, s.host, s.launch, found.rows
             FROM (SELECT e.session, min(e.at) AS first,
                    json_group_array(json_array(e.id, octet_length(e.text)) ORDER BY e.id) AS rows
                FROM projects p CROSS JOIN events e INDEXED BY events_by_kind ON e.project = p.id
                WHERE {} AND NOT EXISTS (SELECT 1 FROM learned_rows l WHERE l.event = e.id AND (l.run IS NULL
                    OR NOT {retrying} OR EXISTS (SELECT 1 FROM runs r
                        WHERE r.id = l.run AND r.state IN ('queued', 'waiting', 'judging', 'drafting'))))
                AND {IS_MESSAGE} AND e.label IS NOT '{BEFORE_A_PAUSE}' GROUP BY e.session) found
             JOIN sessions s ON s.id = found.session JOIN workspaces w ON w.id = s.workspace
             JOIN projects p ON p.id = w.project ORDER BY found.first, s.id",
            filter.sql()
        );
        self.rows(&sql, filter.params(), |row| {
            Ok(UnreadSession {
                workspace: projects::workspace(row)?,
                key: row.get(4)?,
                host: row.get(5)?,
                launch: row.json(6)?,
                rows: row.json(7)?,
            })
        })
    }

    pub fn newest_row(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(id), 0) FROM events", [])
    }

    /// The projects in which a turn has been answered since this row.
    pub fn projects_answered_since(&self, row: i64) -> Result<Vec<PathBuf>> {
        let sql = "SELECT root FROM projects
            WHERE id IN (SELECT project FROM events NOT INDEXED WHERE id > ? AND kind = 'answer')";
        self.rows(sql, [row], |row| row.path(0))
    }

    pub fn give_to_learn(&self, run: RunId, rows: &[i64]) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO learned_rows SELECT value, ? FROM json_each(?)", (run, to_json(&rows)))
            .map(drop)
    }

    /// The messages that a run has to learn from, session by session.
    pub fn messages_to_learn(&self, run: RunId) -> Result<Vec<UserMessage>> {
        let sql = "SELECT e.id, s.key, e.text FROM learned_rows l JOIN events e ON e.id = l.event
            JOIN sessions s ON s.id = e.session WHERE l.run = ? ORDER BY s.id, e.at, e.id";
        self.rows(sql, [run], |row| Ok(UserMessage { row: row.get(0)?, session: row.get(1)?, text: row.get(2)? }))
    }

    /// The run has read these rows. Its others become unread.
    pub fn finish_learning(&self, run: RunId, rows: &[i64]) -> Result<()> {
        let sql = "UPDATE learned_rows SET run = NULL WHERE event IN (SELECT value FROM json_each(?))";
        self.execute(sql, [to_json(&rows)])?;
        self.execute("DELETE FROM learned_rows WHERE run = ?", [run]).map(drop)
    }
}
