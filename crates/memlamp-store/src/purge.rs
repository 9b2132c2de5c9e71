//! Erases a stretch of the log, and the runs that were made from it, beyond recovery.

use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::history::RunId;
use memlamp_core::memory::INDEX_NAME;

use crate::database::{Filter, path_text, to_json};
use crate::{Change, Result, Store};

/// A counter that is 1 from an erasure until it has been scrubbed.
const UNSCRUBBED: &str = "unscrubbed";

/// All the limits that are given apply together.
#[derive(Debug, Clone, Default)]
pub struct Stretch {
    pub since: Option<Millis>,
    pub session: Option<String>,
    pub project: Option<PathBuf>,
}

#[derive(Debug, Clone, Default)]
pub struct PurgePlan {
    pub rows: Vec<i64>,
    /// The client's ids.
    pub sessions: Vec<String>,
    /// Newest first, which is the order to take them back in.
    pub runs: Vec<RunId>,
    is_everything: bool,
}

impl Store {
    pub fn plan_purge(&self, stretch: &Stretch) -> Result<PurgePlan> {
        let filter = Filter::default()
            .and("at >= ?", stretch.since)
            .and("session IN (SELECT id FROM sessions WHERE key = ?)", stretch.session.clone())
            .and("project IN (SELECT id FROM projects WHERE root = ?)", stretch.project.as_deref().map(path_text));
        let events = format!("WITH hit AS MATERIALIZED (SELECT id, session, turn FROM events WHERE {})", filter.sql());
        let select = |rest: &str| format!("{events} {rest}");
        // What an agent saved through a tool came from its session too. What the user typed in a command did not.
        let sql = format!("SELECT id FROM runs WHERE session IS NOT NULL AND {}", filter.sql());
        let mut runs: Vec<RunId> = self.rows(&sql, filter.params(), |row| row.get(0))?;
        let sql = select("SELECT DISTINCT run FROM turns WHERE run IS NOT NULL AND id IN (SELECT turn FROM hit)");
        runs.extend(self.rows(&sql, filter.params(), |row| row.get::<_, RunId>(0))?);
        let sql = "SELECT id FROM runs WHERE id IN (SELECT value FROM json_each(?)) ORDER BY changed_at DESC";
        let runs: Vec<RunId> = self.rows(sql, [to_json(&runs)], |row| row.get(0))?;

        let mut rows: Vec<i64> = self.rows(&select("SELECT id FROM hit"), filter.params(), |row| row.get(0))?;
        // A run's notes may repeat any of its turns.
        let sql = "SELECT e.id FROM turns t JOIN events e ON e.session = t.session AND e.turn = t.id
            WHERE t.run IN (SELECT value FROM json_each(?)) AND e.kind IN ('summary', 'observation')";
        rows.extend(self.rows(sql, [to_json(&runs)], |row| row.get::<_, i64>(0))?);
        rows.sort_unstable();
        rows.dedup();

        let sql = select("SELECT DISTINCT key FROM sessions WHERE id IN (SELECT session FROM hit)");
        let sessions = self.rows(&sql, filter.params(), |row| row.get(0))?;
        let is_everything = stretch.since.is_none() && stretch.session.is_none() && stretch.project.is_none();
        Ok(PurgePlan { rows, sessions, runs, is_everything })
    }

    /// The entries that changed any of this run's files after it did, oldest first.
    pub fn later_runs_on_same_files(&self, run: RunId) -> Result<Vec<RunId>> {
        let sql = "SELECT later.run FROM changes own JOIN changes later ON later.path = own.path AND later.id > own.id
            WHERE own.run = ? GROUP BY later.run ORDER BY min(later.id)";
        self.rows(sql, [run], |row| row.get(0))
    }

    /// Replaces what a later entry changed, and forgets its words if they were about a memory that is being purged.
    pub fn rewrite_entry(&self, run: RunId, changes: &[Change]) -> Result<()> {
        let memories =
            |changes: &[Change]| Vec::from_iter(changes.iter().filter(|c| !c.file.path.ends_with(INDEX_NAME)).cloned());
        if memories(&self.changes(run)?) != memories(changes) {
            self.execute(
                "UPDATE runs SET reason = 'a change to a memory that was purged', to_save = '' WHERE id = ?",
                [run],
            )?;
        }
        self.set_changes(run, changes)
    }

    /// Deletes what the plan names. The bytes are gone from the files only after [`Self::scrub`].
    pub fn erase(&self, plan: &PurgePlan) -> Result<()> {
        self.atomically(|| {
            self.set_counter(UNSCRUBBED, 1)?;
            self.delete_rows(&plan.rows)?;
            let runs = [to_json(&plan.runs)];
            self.execute("DELETE FROM changes WHERE run IN (SELECT value FROM json_each(?))", runs.clone())?;
            self.execute("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))", runs)?;
            // The client's transcript still holds the text, so these sessions must never be forked.
            let sessions = [to_json(&plan.sessions)];
            self.execute("UPDATE sessions SET sensitive = 1 WHERE key IN (SELECT value FROM json_each(?))", sessions)?;
            self.delete_orphans()?;
            // Turns from before the stretch that shared a run with it are judged again on their own.
            let sql = "UPDATE turns SET ended = NULL, run = NULL WHERE run IN (SELECT value FROM json_each(?))
                RETURNING id, started";
            let mut turns: Vec<(i64, Millis)> = self.rows(sql, [to_json(&plan.runs)], |row| row.try_into())?;
            turns.sort_unstable();
            for (turn, started) in turns {
                let sql =
                    "SELECT EXISTS (SELECT 1 FROM turns t JOIN events e ON e.session = t.session AND e.turn = t.id
                    WHERE t.id = ? AND e.kind = 'answer')";
                match self.value(sql, [turn])? {
                    true => self.end_turn(turn, started).map(drop)?,
                    false => self.skip_turn(turn, started, "part of the turn was purged").map(drop)?,
                }
            }
            if plan.is_everything {
                // The history is the last place that holds the text of a memory that was deleted.
                self.batch(
                    "DELETE FROM changes WHERE run IN (SELECT run FROM changes WHERE path NOT IN (
                        SELECT folder || separator.value || name FROM snapshots, json_each('[\"/\", \"\\\\\"]') separator))",
                )?;
            }
            self.batch(
                "DELETE FROM vectors; DELETE FROM runs WHERE source != 'turn' AND id NOT IN (SELECT run FROM changes);
                 DELETE FROM uses;
                 DELETE FROM projects WHERE id NOT IN (SELECT project FROM sessions UNION SELECT project FROM runs);",
            )
        })
    }

    /// After an erasure, rewrites the word index and the file, and empties the write-ahead log.
    pub fn scrub(&self) -> Result<()> {
        if self.counter(UNSCRUBBED)? == 0 {
            return Ok(());
        }
        self.batch("INSERT INTO event_words (event_words) VALUES ('optimize'); VACUUM;")?;
        self.truncate_log()?;
        self.set_counter(UNSCRUBBED, 0)
    }
}
