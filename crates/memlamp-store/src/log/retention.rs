//! Keeps the log within its age and size. Work comes in small steps, so that hooks get in between them.

use memlamp_core::clock::{self, Millis};

use super::ROW_OVERHEAD;
use crate::database::to_json;
use crate::{Result, Store};

impl Store {
    /// The rows that were logged before `before` or that do not fit in `bytes`, except those that a run still needs.
    pub fn expired_rows(&self, before: Option<Millis>, bytes: Option<i64>) -> Result<Vec<i64>> {
        // Rows are in the order in which they were logged, so the search for old ones ends at the first that is not.
        let sql = "SELECT id FROM events WHERE logged BETWEEN coalesce(?, 0) AND ? ORDER BY id LIMIT 1";
        let first_kept: Option<i64> = self.row(sql, (before, clock::now()), |row| row.get(0))?;
        let size: i64 = self.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [])?;
        // The word index takes about as much again as the text.
        let last_too_many = match bytes.filter(|bytes| size > *bytes) {
            Some(bytes) => self.row(
                "SELECT id FROM (SELECT id, sum((octet_length(text) + coalesce(octet_length(output), 0)) * 2 + ?)
                    OVER (ORDER BY id DESC) AS size FROM events) WHERE size > ? LIMIT 1",
                (ROW_OVERHEAD as i64, bytes),
                |row| row.get(0),
            )?,
            None => None,
        };
        self.rows(
            "SELECT id FROM events WHERE id <= max(?2, ?3) AND (logged < ?1 OR id <= ?3)
             AND (turn IS NULL OR turn NOT IN (SELECT t.id FROM turns t JOIN runs r ON r.id = t.run
                WHERE r.state IN ('queued', 'judging', 'drafting') OR (r.state = 'waiting' AND r.at >= ?1)))
             ORDER BY id DESC",
            (before, first_kept.unwrap_or(i64::MAX), last_too_many.unwrap_or(0i64)),
            |row| row.get(0),
        )
    }

    pub fn delete_rows(&self, ids: &[i64]) -> Result<()> {
        let ids = to_json(&ids);
        self.atomically(|| {
            self.execute(
                "DELETE FROM event_files WHERE (path, project, is_note, at, event) IN (
                    SELECT file.value, e.project, flag.value, e.at, e.id FROM json_each(?) wanted
                    JOIN events e ON e.id = wanted.value, json_each(json_array(e.files_read, e.files_changed)) list,
                    json_each(list.value) file, json_each('[0, 1]') flag)",
                [&ids],
            )?;
            self.execute("DELETE FROM event_words WHERE rowid IN (SELECT value FROM json_each(?))", [&ids])?;
            self.execute("DELETE FROM events WHERE id IN (SELECT value FROM json_each(?))", [&ids]).map(drop)
        })
    }

    /// Removes the turns, fruitless runs and sessions whose rows are all gone. Changes to memory stay in the history.
    pub fn delete_orphans(&self) -> Result<()> {
        self.atomically(|| {
            self.expire_evidence()?;
            self.batch(
                "DELETE FROM turns WHERE NOT EXISTS (SELECT 1 FROM events WHERE session = turns.session AND turn = turns.id);
                 DELETE FROM runs WHERE kind = 'turn' AND NOT EXISTS (SELECT 1 FROM turns WHERE run = runs.id)
                    AND NOT EXISTS (SELECT 1 FROM changes WHERE run = runs.id);
                 DELETE FROM replies WHERE NOT EXISTS (SELECT 1 FROM turns WHERE run = replies.run);
                 DELETE FROM sessions WHERE NOT EXISTS (SELECT 1 FROM events WHERE session = sessions.id)
                    AND NOT EXISTS (SELECT 1 FROM runs WHERE session = sessions.id)
                    AND id NOT IN (SELECT session FROM evidence);
                 DELETE FROM agent_writes WHERE session NOT IN (SELECT id FROM sessions);
                 UPDATE stops SET session = NULL, action = '' WHERE session NOT IN (SELECT id FROM sessions);",
            )?;
            self.sum_up_old_uses()
        })
    }

    /// One step of rewriting the word index without deleted rows and giving free pages back. Says if more are needed.
    pub fn shrink_step(&self, is_first: bool) -> Result<bool> {
        let changes = self.total_changes();
        self.execute(
            "INSERT INTO event_words (event_words, rank) VALUES ('merge', ?)",
            [if is_first { -40 } else { 40 }],
        )?;
        let merged = self.total_changes() - changes > 1;
        let freed = self.rows("PRAGMA incremental_vacuum(200)", [], |_| Ok(()))?.len();
        Ok(merged || freed > 0)
    }
}
