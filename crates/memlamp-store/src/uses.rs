//! When and why memories were recalled, and to which session.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::history::{Use, UseCount};

use crate::database::{Columns, Read, path_text, to_json};
use crate::{Merged, Result, Store};

#[derive(Debug, Clone)]
pub struct MemoryUses {
    pub times: u32,
    /// The commonest first.
    pub reasons: Vec<UseCount>,
    pub last: Option<Use>,
}

fn one_use(row: &rusqlite::Row) -> Read<Use> {
    Ok(Use { path: row.path(0)?, at: row.get(1)?, why: row.get(2)? })
}

impl Store {
    /// `session` is `None` for an MCP client that has no hooks.
    pub fn record_use(&self, session: Option<&str>, Use { path, at, why }: &Use) -> Result<()> {
        self.execute("INSERT INTO uses VALUES (?, ?, ?, ?, 1)", (path_text(path), session, at, why)).map(drop)
    }

    /// How often each memory was recalled, if it ever was. The uses of those that were merged into it count too.
    pub fn times_used(&self) -> Result<HashMap<PathBuf, u32>> {
        let sql = "SELECT path, sum(times) FROM uses GROUP BY path";
        let mut times: HashMap<PathBuf, u32> =
            self.rows(sql, [], |row| Ok((row.path(0)?, row.get(1)?)))?.into_iter().collect();
        for Merged { last_path, into, .. } in self.merged_memories()? {
            if let Some(earlier) = last_path.and_then(|path| times.remove(&path)) {
                *times.entry(into).or_default() += earlier;
            }
        }
        Ok(times)
    }

    /// The same for one memory, with up to `reasons` of its reasons.
    pub fn uses_of(&self, memory: &Path, reasons: u32) -> Result<MemoryUses> {
        let merged = self.merged_memories()?.into_iter().filter(|merged| merged.into == memory);
        let paths = merged.filter_map(|merged| merged.last_path).chain([memory.to_owned()]);
        let paths = to_json(&Vec::from_iter(paths.map(|path| path_text(&path))));
        let own = "FROM uses WHERE path IN (SELECT value FROM json_each(?))";
        let by_reason =
            format!("SELECT why, sum(times) {own} AND why != '' GROUP BY why ORDER BY 2 DESC, max(at) DESC LIMIT ?");
        let latest = format!("SELECT path, at, why {own} ORDER BY at DESC, rowid DESC LIMIT 1");
        Ok(MemoryUses {
            times: self.value(&format!("SELECT coalesce(sum(times), 0) {own}"), [&paths])?,
            reasons: self
                .rows(&by_reason, (&paths, reasons), |row| Ok(UseCount { why: row.get(0)?, times: row.get(1)? }))?,
            last: self.row(&latest, [&paths], one_use)?,
        })
    }

    /// What a session was given, in order.
    pub fn uses_in(&self, session: &str) -> Result<Vec<Use>> {
        let sql = "SELECT path, at, why FROM uses WHERE session = ? ORDER BY at, rowid";
        self.rows(sql, [session], one_use)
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
