//! What was asked, done and answered, without the tools' output. Checks are tried on this.

use std::path::Path;

use memlamp_core::clock::Millis;
use memlamp_core::history::RunId;
use memlamp_core::log::LogKind;

use crate::database::{Columns, Read};
use crate::{Result, Store};

const DEED: &str = "SELECT e.id, e.at, s.key, s.host, e.kind, e.label, e.text, e.files_changed
    FROM events e JOIN sessions s ON s.id = e.session WHERE +e.kind IN ('prompt', 'tool', 'tool_failure', 'answer')";

#[derive(Debug, Clone)]
pub struct Deed {
    pub row: i64,
    pub at: Millis,
    pub session: String,
    pub host: String,
    pub kind: LogKind,
    pub tool: Option<String>,
    pub text: String,
    pub files_changed: Vec<String>,
}

fn deed(row: &rusqlite::Row) -> Read<Deed> {
    Ok(Deed {
        row: row.get(0)?,
        at: row.get(1)?,
        session: row.get(2)?,
        host: row.get(3)?,
        kind: row.parsed(4)?,
        tool: row.get(5)?,
        text: row.get(6)?,
        files_changed: row.json(7)?,
    })
}

impl Store {
    /// The project's deeds since its `prompts` latest prompts began, oldest first. Of more than `limit`, the newest.
    pub fn latest_deeds(&self, root: &Path, prompts: u32, limit: u32) -> Result<Vec<Deed>> {
        let sql = format!(
            "{DEED} AND e.project = ?1 AND e.at >= coalesce(
                (SELECT at FROM events WHERE project = ?1 AND kind = 'prompt' ORDER BY at DESC LIMIT 1 OFFSET ?2 - 1), 0)
             ORDER BY e.at DESC, e.id DESC LIMIT ?3"
        );
        let mut deeds = self.rows(&sql, (self.find_project(root)?, prompts, limit), deed)?;
        deeds.reverse();
        Ok(deeds)
    }

    /// Whether a run on `account` may show a model this row: it is of that run, or of a judged turn on that account.
    pub fn may_be_sent(&self, row: i64, run: RunId, account: &str) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM events e JOIN sessions s ON s.id = e.session JOIN turns t ON t.id = e.turn
                JOIN runs r ON r.id = t.run WHERE e.id = ?1
                AND (r.id = ?2 OR (s.launch ->> 'account' = ?3 AND (t.answered OR r.calls > 0))))",
            (row, run, account),
        )
    }

    /// A session's last `limit` deeds, oldest first.
    pub fn deeds_of_session(&self, session: &str, limit: u32) -> Result<Vec<Deed>> {
        let sql = format!("{DEED} AND s.key = ? ORDER BY e.at DESC, e.id DESC LIMIT ?");
        Ok(self.rows(&sql, (session, limit), deed)?.into_iter().rev().collect())
    }
}
