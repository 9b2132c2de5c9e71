//! Erases a stretch of the log, and the runs that were made from it, beyond recovery.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::history::RunId;

use crate::database::{Columns, Filter, path_text, to_json};
use crate::{Result, Store, StoredChange, TurnId};

/// A counter that is 1 from an erasure until it has been scrubbed.
const UNSCRUBBED: &str = "unscrubbed";
/// A file's time may lag the clock by this much.
const FILE_TIME_LAG: Millis = 50;

/// All the limits that are given apply together.
#[derive(Debug, Clone, Default)]
pub struct PurgeFilter {
    pub since: Option<Millis>,
    pub session: Option<String>,
    pub project: Option<PathBuf>,
}

#[derive(Debug, Clone, Default)]
pub struct PurgePlan {
    pub rows: Vec<i64>,
    /// The ids that their hosts know the sessions by.
    pub sessions: Vec<String>,
    pub runs: Vec<RunId>,
    /// The roots of the projects that those rows and runs are in.
    pub projects: Vec<PathBuf>,
    /// When the first of the rows was logged.
    pub first_logged: Option<Millis>,
    /// The sequence numbers of those runs' changes, and of the ones that the sessions' agents made by themselves.
    pub changes: HashSet<i64>,
    pub(crate) suggestions: Vec<i64>,
    pub(crate) filter: PurgeFilter,
    pub stops: Vec<i64>,
}

/// What a plan takes from one project.
#[derive(Debug, Clone, Default)]
pub struct ProjectShare {
    pub sessions: Vec<String>,
    pub rows: u32,
    pub runs: u32,
    pub files: Vec<PathBuf>,
}

impl PurgeFilter {
    pub fn is_everything(&self) -> bool {
        self.since.is_none() && self.session.is_none() && self.project.is_none()
    }

    /// Whether it takes all that there is of a project, or of every project.
    pub(crate) fn is_for_all_time(&self) -> bool {
        self.since.is_none() && self.session.is_none()
    }

    /// For rows that have the columns `at`, `session` and `project`.
    pub(crate) fn conditions(&self) -> Filter {
        Filter::default()
            .and("at >= ?", self.since)
            .and("session IN (SELECT id FROM sessions WHERE key = ?)", self.session.clone())
            .and("project IN (SELECT id FROM projects WHERE root = ?)", self.project.as_deref().map(path_text))
    }
}

impl Store {
    pub fn plan_purge(&self, stretch: &PurgeFilter) -> Result<PurgePlan> {
        let filter = stretch.conditions();
        let ids = |sql: &str| self.rows::<i64>(sql, filter.params(), |row| row.get(0));
        let within = filter.sql();
        let events = format!("WITH hit AS MATERIALIZED (SELECT id, session, turn FROM events WHERE {within})");

        // What an agent saved through a tool came from a session too, even an unknown one. What the user typed did not.
        let by_agent = "session IS NOT NULL OR id IN (SELECT run FROM changes WHERE origin ->> 'agent' IS NOT NULL)";
        let mut runs = ids(&format!("SELECT id FROM runs WHERE ({by_agent}) AND {within}"))?;
        runs.extend(ids(&format!(
            "{events} SELECT run FROM turns WHERE run IS NOT NULL AND id IN (SELECT turn FROM hit)"
        ))?);
        runs.extend(self.runs_learned_from(stretch)?);
        runs.sort_unstable();
        runs.dedup();

        let mut rows = ids(&format!("{events} SELECT id FROM hit"))?;
        // A run's notes may repeat any of its turns.
        let sql = "SELECT e.id FROM turns t JOIN events e ON e.session = t.session AND e.turn = t.id
            WHERE t.run IN (SELECT value FROM json_each(?)) AND e.kind IN ('summary', 'observation')";
        rows.extend(self.rows::<i64>(sql, [to_json(&runs)], |row| row.get(0))?);
        rows.sort_unstable();
        rows.dedup();

        let sql = "SELECT sequence FROM changes WHERE run IN (SELECT value FROM json_each(?))";
        let mut changes: HashSet<i64> = self.rows(sql, [to_json(&runs)], |row| row.get(0))?.into_iter().collect();
        changes.extend(ids(&format!(
            "SELECT sequence FROM (SELECT c.sequence, c.modified + {FILE_TIME_LAG} AS at, a.session, w.project
                FROM changes c JOIN agent_writes a ON a.path = c.path
                JOIN sessions s ON s.id = a.session JOIN workspaces w ON w.id = s.workspace
                WHERE c.modified BETWEEN a.since - {FILE_TIME_LAG} AND coalesce(a.until, c.modified)) WHERE {within}"
        ))?);

        let sql = format!("{events} SELECT DISTINCT key FROM sessions WHERE id IN (SELECT session FROM hit)");
        let sessions = self.rows(&sql, filter.params(), |row| row.get(0))?;
        let stops = ids(&format!("SELECT rowid FROM stops WHERE {within}"))?;
        let sql = format!(
            "SELECT root FROM projects WHERE id IN (SELECT project FROM (SELECT at, session, project FROM events
                UNION ALL SELECT at, session, project FROM runs WHERE session IS NOT NULL) WHERE {within})"
        );
        let projects = self.rows(&sql, filter.params(), |row| row.path(0))?;
        let first_logged = self.value(&format!("SELECT min(logged) FROM events WHERE {within}"), filter.params())?;
        let mut plan = PurgePlan {
            rows,
            sessions,
            runs,
            projects,
            first_logged,
            changes,
            stops,
            suggestions: Vec::new(),
            filter: stretch.clone(),
        };
        plan.suggestions = self.suggestions_made_from(&plan)?;
        Ok(plan)
    }

    /// By each project's root.
    pub fn shares_of(&self, plan: &PurgePlan) -> Result<BTreeMap<PathBuf, ProjectShare>> {
        let mut shares = BTreeMap::<PathBuf, ProjectShare>::new();
        let sql = "SELECT p.root, s.key, count(*) FROM json_each(?) JOIN events e ON e.id = value
            JOIN projects p ON p.id = e.project JOIN sessions s ON s.id = e.session GROUP BY e.session";
        self.rows(sql, [to_json(&plan.rows)], |row| {
            let share = shares.entry(row.path(0)?).or_default();
            share.sessions.push(row.get(1)?);
            row.get(2).map(|rows: u32| share.rows += rows)
        })?;
        let sql = "SELECT p.root FROM json_each(?) JOIN runs r ON r.id = value JOIN projects p ON p.id = r.project";
        self.rows(sql, [to_json(&plan.runs)], |row| row.path(0).map(|root| shares.entry(root).or_default().runs += 1))?;
        let sql = "SELECT DISTINCT p.root, c.path FROM json_each(?) JOIN changes c ON c.sequence = value
            JOIN runs r ON r.id = c.run JOIN projects p ON p.id = r.project WHERE c.write > 0";
        self.rows(sql, [to_json(&plan.changes)], |row| {
            shares.entry(row.path(0)?).or_default().files.push(row.path(1)?);
            Ok(())
        })?;
        Ok(shares)
    }

    /// Replaces changes of a later entry with what they would have been. One that then changes nothing goes.
    pub fn rewrite_changes(&self, run: RunId, changes: &[StoredChange]) -> Result<()> {
        for StoredChange { sequence, change } in changes {
            if change.file.before == change.file.after {
                self.execute("DELETE FROM changes WHERE sequence = ?", [sequence])?;
            } else {
                self.fill_change(*sequence, change)?;
            }
        }
        self.count_lines(run)
    }

    /// Takes away an entry's own words for what it did, which may repeat purged text.
    pub fn forget_reason(&self, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET reason = 'a change to a memory that was partly purged', finding = NULL WHERE id = ?";
        self.execute(sql, [run]).map(drop)
    }

    /// Deletes what the plan names, and returns the turns that are left of its runs, which are open again, each with its
    /// start. The bytes are gone from the files only after [`Self::scrub`].
    pub fn erase(&self, plan: &PurgePlan) -> Result<Vec<(TurnId, Millis)>> {
        self.atomically(|| {
            self.set_counter(UNSCRUBBED, 1)?;
            self.erase_suggestions(plan)?;
            self.erase_uses(&plan.filter)?;
            self.delete_rows(&plan.rows)?;
            self.execute("DELETE FROM stops WHERE rowid IN (SELECT value FROM json_each(?))", [to_json(&plan.stops)])?;
            self.note_purged(&plan.sessions)?;
            let sql = "UPDATE turns SET ended = NULL WHERE run IN (SELECT value FROM json_each(?))
                AND EXISTS (SELECT 1 FROM events WHERE session = turns.session AND turn = turns.id) RETURNING id, started";
            let mut left: Vec<(TurnId, Millis)> = self.rows(sql, [to_json(&plan.runs)], |row| row.try_into())?;
            left.sort_unstable();
            // Any later model call was shown the purged memories, and its reply may repeat them.
            self.execute("DELETE FROM replies", [])?;
            self.delete_entries(&plan.runs)?;
            // The host's transcript still holds the text, so these sessions must never be forked.
            let sessions = [to_json(&plan.sessions)];
            self.execute("UPDATE sessions SET sensitive = 1 WHERE key IN (SELECT value FROM json_each(?))", sessions)?;
            // A run that made suggestions never had changes. It holds no text, unless a provider's error quotes some.
let filter = plan.filter.conditions();
let sql = format!(
"DELETE FROM runs WHERE kind != 'turn' AND id NOT IN (SELECT run FROM changes)
                 AND state NOT IN ('queued', 'waiting') AND (kind NOT IN ('learn', 'tidy') OR blocked_by IS NOT NULL OR {})",
filter.sql());
self.execute(&sql, filter.params())?;
self.batch("DELETE FROM agent_writes WHERE path NOT IN (SELECT path FROM changes)")?;
            self.delete_orphans()?;
            self.delete_unused_contents()?;
            self.batch(
                "DELETE FROM workspaces WHERE id NOT IN (SELECT workspace FROM sessions UNION SELECT workspace FROM runs
                    UNION SELECT workspace FROM suggestions);
                 DELETE FROM projects WHERE id NOT IN (SELECT project FROM workspaces);
                 DELETE FROM stops WHERE project NOT IN (SELECT id FROM projects);",
            )?;
            Ok(left)
        })
    }

    /// Which memories the stretch called for is something of that stretch, and a purged memory's name is its text.
    fn erase_uses(&self, stretch: &PurgeFilter) -> Result<()> {
        let (filter, separator) = (stretch.conditions(), std::path::MAIN_SEPARATOR);
        let sql = format!(
            "DELETE FROM uses WHERE session = '' OR path NOT IN (SELECT folder || '{separator}' || name FROM memories)
             OR rowid IN (SELECT id FROM (SELECT u.rowid AS id, u.at, s.id AS session, w.project FROM uses u
                LEFT JOIN sessions s ON s.key = u.session LEFT JOIN workspaces w ON w.id = s.workspace) WHERE {})",
            filter.sql()
        );
        self.execute(&sql, filter.params()).map(drop)
    }

    /// Whether an erasure is still waiting for [`Self::scrub`].
    pub fn needs_scrub(&self) -> Result<bool> {
        Ok(self.counter(UNSCRUBBED)? != 0)
    }

    /// Rewrites the word index and the file, and empties the write-ahead log.
    pub fn scrub(&self) -> Result<()> {
        self.batch("INSERT INTO event_words (event_words) VALUES ('optimize'); VACUUM;")?;
        self.truncate_wal()?;
        self.set_counter(UNSCRUBBED, 0)
    }
}
