//! The queue of runs. It is in the database, so a kill loses nothing.

use memlamp_core::clock::{self, Millis};
use memlamp_core::history::{Obstacle, RunId, RunState, Usage};

use crate::database::Columns;
use crate::{Outcome, Result, Session, Store};

/// More turns than this in one request would leave each too little room.
const TURNS_PER_RUN: u32 = 12;

#[derive(Debug, Clone)]
pub struct PendingRun {
    pub id: RunId,
    pub state: RunState,
    pub obstacle: Option<Obstacle>,
    pub reason: String,
    /// How many times it has failed.
    pub attempts: u32,
    /// How many of those times no model was reached.
    pub outages: u32,
    pub not_before: Option<Millis>,
    pub session: Session,
}

impl Store {
    /// Ends a turn that is open, and gives it to its session's next run.
    pub(crate) fn end_turn(&self, turn: i64, at: Millis) -> Result<Option<RunId>> {
        if self.execute("UPDATE turns SET ended = ? WHERE id = ? AND ended IS NULL", [at, turn])? == 0 {
            return Ok(None);
        }
        let next = self.row(
            "SELECT id FROM runs INDEXED BY runs_by_session WHERE id = (SELECT max(id) FROM runs
                WHERE session = (SELECT session FROM turns WHERE id = ?1))
             AND state IN ('queued', 'waiting') AND to_save IS NULL AND attempts = 0
             AND (SELECT count(*) FROM turns WHERE run = runs.id) < ?2",
            (turn, TURNS_PER_RUN),
            |row| row.get(0),
        )?;
        let run = next.map_or_else(|| self.add_run_for(turn, at), Ok)?;
        self.execute("UPDATE turns SET run = ? WHERE id = ?", [run, turn])?;
        Ok(Some(run))
    }

    /// Ends a turn without it ever being judged.
    pub(crate) fn skip_turn(&self, turn: i64, at: Millis, reason: &str) -> Result<RunId> {
        let run = self.add_run_for(turn, at)?;
        self.execute("UPDATE turns SET ended = ?, run = ? WHERE id = ?", [at, run, turn])?;
        self.set_outcome(run, &Outcome::new(RunState::Skipped, reason)).map(|()| run)
    }

    fn add_run_for(&self, turn: i64, at: Millis) -> Result<RunId> {
        self.insert(
            "INSERT INTO runs (project, session, source, state, at, changed_at) SELECT s.project, s.id, 'turn', 'queued', ?2, ?2
             FROM turns t JOIN sessions s ON s.id = t.session WHERE t.id = ?1",
            [turn, at],
        )
    }

    /// The runs that are not finished, oldest first.
    pub fn pending_runs(&self) -> Result<Vec<PendingRun>> {
        let sql = format!(
            "SELECT {}, r.id, r.state, r.obstacle, r.reason, r.attempts, r.outages, r.not_before
             FROM runs r INDEXED BY runs_by_state JOIN sessions s ON s.id = r.session JOIN projects p ON p.id = r.project
             WHERE r.state IN ('queued', 'waiting', 'judging', 'drafting') ORDER BY r.id",
            Session::COLUMNS
        );
        self.rows(&sql, [], |row| {
            let first = Session::COLUMN_COUNT;
            Ok(PendingRun {
                session: Session::read(row)?,
                id: row.get(first)?,
                state: row.parsed(first + 1)?,
                obstacle: row.parsed(first + 2).ok(),
                reason: row.get(first + 3)?,
                attempts: row.get(first + 4)?,
                outages: row.get(first + 5)?,
                not_before: row.get(first + 6)?,
            })
        })
    }

    /// Queues again the runs that were under way when the last worker went.
    pub fn requeue_interrupted(&self) -> Result<()> {
        self.execute("UPDATE runs SET state = 'queued' WHERE state IN ('judging', 'drafting')", []).map(drop)
    }

    /// Counts a failure, and says when the run may be tried again. `None` is once a later call has worked.
    pub fn count_attempt(&self, run: RunId, is_outage: bool, not_before: Option<Millis>) -> Result<()> {
        let sql = "UPDATE runs SET attempts = attempts + 1, outages = outages + ?, not_before = ? WHERE id = ?";
        self.execute(sql, (is_outage, not_before.unwrap_or(Millis::MAX), run)).map(drop)
    }

    /// Queues a run afresh, without its draft.
    pub fn requeue(&self, run: RunId) -> Result<()> {
        self.atomically(|| {
            self.execute("UPDATE runs SET attempts = 0, outages = 0, not_before = NULL WHERE id = ?", [run])?;
            self.set_changes(run, &[])?;
            self.set_outcome(run, &Outcome::new(RunState::Queued, ""))
        })
    }

    /// The account has just been seen to work, so its waiting runs need wait no longer.
    pub fn release_waiting(&self, account: &str) -> Result<usize> {
        self.execute(
            "UPDATE runs SET not_before = NULL WHERE state = 'waiting' AND not_before IS NOT NULL
             AND (SELECT launch ->> 'account' FROM sessions WHERE id = runs.session) = ?",
            [account],
        )
    }

    /// A call on the account has just worked, so the runs that failed and were waiting for that get another try.
    pub fn revive_failed(&self, account: &str) -> Result<usize> {
        self.execute(
            "UPDATE runs SET state = 'queued', not_before = NULL WHERE state = 'failed' AND not_before = ?
             AND (SELECT launch ->> 'account' FROM sessions WHERE id = runs.session) = ?",
            (Millis::MAX, account),
        )
    }

    /// Takes a run out of the history before it has begun. Its turns stay in the log.
    pub fn discard_run(&self, run: RunId) -> Result<()> {
        self.atomically(|| {
            self.execute("UPDATE turns SET run = NULL WHERE run = ?", [run])?;
            self.execute("DELETE FROM runs WHERE id = ?", [run]).map(drop)
        })
    }

    /// What the judge found worth saving, once it has been asked.
    pub fn to_save(&self, run: RunId) -> Result<Option<String>> {
        self.value("SELECT (SELECT to_save FROM runs WHERE id = ?)", [run])
    }

    pub fn set_to_save(&self, run: RunId, to_save: &str) -> Result<()> {
        self.execute("UPDATE runs SET to_save = ? WHERE id = ?", (to_save, run)).map(drop)
    }

    /// Charges a model call to its run and to today.
    pub fn add_call(&self, run: RunId, model: &str, forked: bool, usage: Usage, duration: Millis) -> Result<()> {
        self.atomically(|| {
            self.execute(
                "UPDATE runs SET calls = calls + ?, input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
                 cost = cost + ?, duration = duration + ?, forked = ?,
                 model = iif(instr(model, ?7), model, concat_ws(', ', model, ?7)) WHERE id = ?8",
                (usage.calls, usage.input_tokens, usage.output_tokens, usage.cost_usd, duration, forked, model, run),
            )?;
            self.add_spend(&clock::day(clock::now()), usage)
        })
    }
}
