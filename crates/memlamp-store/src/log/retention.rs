//! Keeps the log within its age and size. Work comes in small steps, so that hooks get in between them.

use memlamp_core::clock::Millis;

use crate::database::to_json;
use crate::{Result, Store};

/// Indexes and page overhead come to about this much per row, and about as much again as its text.
const ROW_OVERHEAD: i64 = 300;

impl Store {
    /// The rows that were logged before `before` or that do not fit in `bytes`, except those that a run still needs.
    pub fn expired_rows(&self, before: Option<Millis>, bytes: Option<i64>) -> Result<Vec<i64>> {
        self.rows(
            "SELECT id FROM (SELECT id, turn, logged, sum(octet_length(text) * 2 + ?3) OVER (ORDER BY id DESC) AS size
                FROM events)
             WHERE (logged < ?1 OR size > ?2) AND (turn IS NULL OR turn NOT IN (SELECT t.id FROM turns t JOIN runs r
                ON r.id = t.run WHERE r.state IN ('queued', 'judging', 'drafting') OR (r.state = 'waiting' AND r.at >= ?1)))",
            (before, bytes, ROW_OVERHEAD),
            |row| row.get(0),
        )
    }

    pub fn delete_rows(&self, ids: &[i64]) -> Result<()> {
        let ids = to_json(&ids);
        self.atomically(|| {
            self.execute(
                "DELETE FROM event_files WHERE (path, project, is_note, event) IN (
                    SELECT file.value, e.project, flag.value, e.id FROM json_each(?) wanted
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
            self.batch(
                "DELETE FROM turns WHERE NOT EXISTS (SELECT 1 FROM events WHERE session = turns.session AND turn = turns.id);
                 DELETE FROM runs WHERE source = 'turn' AND NOT EXISTS (SELECT 1 FROM turns WHERE run = runs.id)
                    AND NOT EXISTS (SELECT 1 FROM changes WHERE run = runs.id);
                 DELETE FROM sessions WHERE NOT EXISTS (SELECT 1 FROM events WHERE session = sessions.id)
                    AND NOT EXISTS (SELECT 1 FROM runs WHERE session = sessions.id);",
            )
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
