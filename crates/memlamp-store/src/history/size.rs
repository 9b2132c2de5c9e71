//! Keeps the history within its size.

use memlamp_core::history::RunId;

use crate::database::to_json;
use crate::{Result, Store};

/// What a change takes besides the versions that it refers to, in bytes.
const CHANGE_OVERHEAD: i64 = 250;

impl Store {
    /// The entries that do not fit in `bytes`. Edits from outside give way first, and then the oldest. A run that is held
    /// and the latest update always stay.
    pub fn entries_over(&self, bytes: i64) -> Result<Vec<RunId>> {
        let sql = "SELECT (SELECT count(*) FROM changes) * ? + (SELECT coalesce(sum(length(bytes)), 0) FROM contents
            WHERE id NOT IN (SELECT content FROM memories))";
        let mut excess = self.value::<i64>(sql, [CHANGE_OVERHEAD])? - bytes;
        if excess <= 0 {
            return Ok(Vec::new());
        }
        // A version counts for the last entry that replaced it.
        let sql = "WITH owners AS (SELECT max(sequence) AS sequence, before FROM changes GROUP BY before)
            SELECT r.id, sum(? + coalesce(length(v.bytes), 0)) FROM runs r JOIN changes c ON c.run = r.id
            LEFT JOIN owners o USING (sequence)
            LEFT JOIN contents v ON v.id = o.before AND v.id NOT IN (SELECT content FROM memories)
            WHERE r.state != 'held' AND r.id IS NOT
                (SELECT id FROM runs WHERE state = 'updated' AND kind != 'outside' ORDER BY changed_at DESC LIMIT 1)
            GROUP BY r.id ORDER BY r.kind != 'outside', r.id";
        let mut over = Vec::new();
        for (run, size) in self.rows::<(RunId, i64)>(sql, [CHANGE_OVERHEAD], |row| row.try_into())? {
            if excess <= 0 {
                break;
            }
            over.push(run);
            excess -= size;
        }
        Ok(over)
    }

    /// Their turns stay in the log.
    pub fn delete_entries(&self, runs: &[RunId]) -> Result<()> {
        self.atomically(|| {
            for sql in [
                "DELETE FROM changes WHERE run IN (SELECT value FROM json_each(?))",
                "DELETE FROM replies WHERE run IN (SELECT value FROM json_each(?))",
                "UPDATE turns SET run = NULL WHERE run IN (SELECT value FROM json_each(?))",
                "DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))",
            ] {
                self.execute(sql, [to_json(&runs)])?;
            }
            Ok(())
        })
    }

    /// Deletes the versions that no change and no memory has any more.
    pub fn delete_unused_contents(&self) -> Result<()> {
        self.batch(
            "DELETE FROM contents WHERE id NOT IN (SELECT content FROM memories UNION
                SELECT before FROM changes WHERE before IS NOT NULL UNION SELECT after FROM changes WHERE after IS NOT NULL)",
        )
    }
}
