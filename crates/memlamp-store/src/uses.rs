//! When and why memories were recalled, and to which session.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::history::{Use, UseCount};

use crate::database::{Columns, path_text};
use crate::{Result, Store};

impl Store {
    /// `session` is `None` for an MCP client that has no hooks.
    pub fn record_use(&self, session: Option<&str>, Use { path, at, why }: &Use) -> Result<()> {
        self.execute("INSERT INTO uses VALUES (?, ?, ?, ?, 1)", (path_text(path), session, at, why)).map(drop)
    }

    /// When a memory was last recalled, and why.
    pub fn last_use(&self, memory: &Path) -> Result<Option<(Millis, String)>> {
        let sql = "SELECT at, why FROM uses WHERE path = ? ORDER BY at DESC, rowid DESC LIMIT 1";
        self.row(sql, [path_text(memory)], |row| row.try_into())
    }

    /// How often each memory was recalled, if it ever was.
    pub fn times_used(&self) -> Result<HashMap<PathBuf, u32>> {
        let sql = "SELECT path, sum(times) FROM uses GROUP BY path";
        Ok(self.rows(sql, [], |row| Ok((row.path(0)?, row.get(1)?)))?.into_iter().collect())
    }

    pub fn times_used_of(&self, memory: &Path) -> Result<u32> {
        self.value("SELECT coalesce(sum(times), 0) FROM uses WHERE path = ?", [path_text(memory)])
    }

    /// Why a memory was recalled, the commonest reason first.
    pub fn reasons_for_use(&self, memory: &Path, limit: u32) -> Result<Vec<UseCount>> {
        let sql = "SELECT why, sum(times) FROM uses WHERE path = ? AND why != '' GROUP BY why
            ORDER BY 2 DESC, max(at) DESC LIMIT ?";
        self.rows(sql, (path_text(memory), limit), |row| Ok(UseCount { why: row.get(0)?, times: row.get(1)? }))
    }

    /// What a session was given, in order.
    pub fn uses_in(&self, session: &str) -> Result<Vec<Use>> {
        let sql = "SELECT path, at, why FROM uses WHERE session = ? ORDER BY at, rowid";
        self.rows(sql, [session], |row| Ok(Use { path: row.path(0)?, at: row.get(1)?, why: row.get(2)? }))
    }

    /// A memory keeps its uses when it moves. With no `from` it is a new one, and inherits none from its path.
    pub(crate) fn move_uses(&self, from: Option<&Path>, to: &Path) -> Result<()> {
        self.execute("DELETE FROM uses WHERE path = ?", [path_text(to)])?;
        self.execute("UPDATE uses SET path = ? WHERE path = ?", (path_text(to), from.map(path_text))).map(drop)
    }

    /// Leaves only a count of the uses in sessions that are no longer in the log, since a reason can name their files.
    pub(crate) fn sum_up_old_uses(&self) -> Result<()> {
        let is_old = "(session IS NULL OR session != '' AND session NOT IN (SELECT key FROM sessions))";
        let last: i64 = self.value("SELECT coalesce(max(rowid), 0) FROM uses", [])?;
        self.batch(&format!(
            "INSERT INTO uses SELECT path, NULL, max(at), iif(session IS NULL, why, ''), sum(times) FROM uses
                WHERE {is_old} GROUP BY path, iif(session IS NULL, why, '');
             DELETE FROM uses WHERE rowid <= {last} AND {is_old};"
        ))
    }
}
