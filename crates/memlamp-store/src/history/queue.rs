//! The runs that are not finished. They are in the database, so a kill loses none.

use memlamp_core::clock::{self, Millis};
use memlamp_core::history::{ModelReply, RunId, RunKind, RunState, Usage};
use memlamp_core::launch::Launch;
use memlamp_core::model::BlockKind;
use memlamp_core::project::Workspace;

use crate::database::{Columns, to_json};
use crate::{NewEntry, Outcome, Result, Store, projects};

#[derive(Debug, Clone)]
pub struct PendingRun {
    pub id: RunId,
    pub kind: RunKind,
    pub state: RunState,
    pub blocked_by: Option<BlockKind>,
    pub reason: String,
    /// How many times it has failed.
    pub attempts: u32,
    /// How many of those times no model was reached.
    pub outages: u32,
    pub retry_at: Option<Millis>,
    pub workspace: Workspace,
    /// The session that it came from, if any.
    pub session: Option<String>,
    /// The host and the account that serve it: its own, its session's, or else those of the workspace's latest.
    pub host: String,
    pub launch: Launch,
}

impl PendingRun {
    /// A run with no session as it would be if it were queued, to ask who would serve it.
    pub fn unqueued(workspace: &Workspace, host: &str, launch: &Launch) -> Self {
        Self {
            id: 0,
            kind: RunKind::Learn,
            state: RunState::Queued,
            blocked_by: None,
            reason: String::new(),
            attempts: 0,
            outages: 0,
            retry_at: None,
            workspace: workspace.clone(),
            session: None,
            host: host.to_owned(),
            launch: launch.clone(),
        }
    }
}

/// When a run that has failed is tried again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    At(Millis),
    /// Once a later call on its account has worked.
    WhenCallsWork,
    Never,
}

/// The judge's decision that a run goes on to a draft. It is kept so that a retry need not ask again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finding {
    /// What to save, if the judge said.
    pub words: Option<String>,
}

/// The session whose account serves a run, from `runs`.
const ACCOUNT_SESSION: &str =
    "coalesce(runs.session, (SELECT max(id) FROM sessions WHERE workspace = runs.workspace AND launch IS NOT NULL))";

impl Store {
    /// Oldest first.
    pub fn pending_runs(&self) -> Result<Vec<PendingRun>> {
        let sql = format!(
            "SELECT p.root, coalesce(s.worktree, p.root), w.config_dir, w.memory_dir, runs.id, kind, state, blocked_by,
             reason, attempts, outages, retry_at, iif(runs.session IS NULL, NULL, s.key),
             coalesce(runs.host, s.host, ''), coalesce(runs.launch, s.launch)
             FROM runs INDEXED BY runs_by_state JOIN workspaces w ON w.id = runs.workspace
             JOIN projects p ON p.id = w.project LEFT JOIN sessions s ON s.id = {ACCOUNT_SESSION}
             WHERE state IN ('queued', 'waiting', 'judging', 'drafting') ORDER BY runs.id"
        );
        self.rows(&sql, [], |row| {
            Ok(PendingRun {
                workspace: projects::workspace(row)?,
                id: row.get(4)?,
                kind: row.parsed(5)?,
                state: row.parsed(6)?,
                blocked_by: row.parsed(7).ok(),
                reason: row.get(8)?,
                attempts: row.get(9)?,
                outages: row.get(10)?,
                retry_at: row.get(11)?,
                session: row.get(12)?,
                host: row.get(13)?,
                launch: row.json::<Option<Launch>>(14)?.unwrap_or_default(),
            })
        })
    }

    /// How the latest session that a host's process ran in this workspace reached its account.
    pub fn launch_of_process(&self, workspace: &Workspace, process: &str) -> Result<Option<Launch>> {
        let sql =
            "SELECT launch FROM sessions WHERE workspace = ? AND launch ->> 'process' = ? ORDER BY id DESC LIMIT 1";
        self.row(sql, (self.find_workspace(workspace)?.workspace, process), |row| row.json(0))
    }

    /// Gives each of a run's turns a queued run of its own. Says whether it had more than one.
    pub fn split_run(&self, run: RunId) -> Result<bool> {
        self.atomically(|| {
            let sql = "SELECT id, ended FROM turns WHERE run = ? ORDER BY id LIMIT -1 OFFSET 1";
            let later: Vec<(i64, Millis)> = self.rows(sql, [run], |row| row.try_into())?;
            if later.is_empty() {
                return Ok(false);
            }
            for (turn, ended) in later {
                self.add_to_run(turn, self.add_turn_run(turn, ended)?)?;
            }
            // What the judge said was about all of the turns.
            self.execute("UPDATE runs SET is_judged = 0, finding = NULL WHERE id = ?", [run])?;
            self.execute("DELETE FROM replies WHERE run = ?", [run])?;
            self.requeue(run).map(|()| true)
        })
    }

    /// Queues a run that has no session, on this account.
    pub fn add_run_on(&self, workspace: &Workspace, kind: RunKind, host: &str, launch: &Launch) -> Result<RunId> {
        self.atomically(|| {
            let run = self.add_entry(&NewEntry { workspace: Some(workspace), session: None, kind })?;
            self.execute("UPDATE runs SET host = ?, launch = ? WHERE id = ?", (host, to_json(launch), run))?;
            Ok(run)
        })
    }

    /// For each host, the account of its latest session in the workspace. The newest comes first.
    pub fn latest_accounts(&self, workspace: &Workspace) -> Result<Vec<(String, Launch)>> {
        let sql = "SELECT host, launch, max(id) FROM sessions WHERE workspace = ? AND launch IS NOT NULL
            GROUP BY host ORDER BY 3 DESC";
        self.rows(sql, [self.find_workspace(workspace)?.workspace], |row| Ok((row.get(0)?, row.json(1)?)))
    }

    /// Queues again the runs that were under way when the last worker went.
    pub fn requeue_interrupted(&self) -> Result<()> {
        self.execute("UPDATE runs SET state = 'queued' WHERE state IN ('judging', 'drafting')", []).map(drop)
    }

    pub fn count_failure(&self, run: RunId, is_outage: bool, retry: Retry) -> Result<()> {
        let retry_at = if let Retry::At(time) = retry { Some(time) } else { None };
        let sql =
            "UPDATE runs SET attempts = attempts + 1, outages = outages + ?, retry_at = ?, awaits_working_call = ?
            WHERE id = ?";
        self.execute(sql, (is_outage, retry_at, retry == Retry::WhenCallsWork, run)).map(drop)
    }

    /// Queues a run afresh, without its draft.
    pub fn requeue(&self, run: RunId) -> Result<()> {
        self.atomically(|| {
            let sql =
                "UPDATE runs SET attempts = 0, outages = 0, retry_at = NULL, awaits_working_call = 0 WHERE id = ?";
            self.execute(sql, [run])?;
            self.set_draft(run, &[])?;
            self.set_outcome(run, &Outcome::new(RunState::Queued, ""))
        })
    }

    /// The account has just been seen to work, so its waiting runs need wait no longer.
    pub fn release_waiting(&self, account: &str) -> Result<()> {
        self.update_on_account("retry_at = NULL WHERE state = 'waiting' AND retry_at IS NOT NULL", account)
    }

    /// A call on the account has just worked, so the runs that failed and were waiting for that get another try.
    pub fn revive_failed(&self, account: &str) -> Result<()> {
        let update = "state = 'queued', awaits_working_call = 0 WHERE state = 'failed' AND awaits_working_call";
        self.update_on_account(update, account)
    }

    fn update_on_account(&self, update: &str, account: &str) -> Result<()> {
        let sql = format!(
            "UPDATE runs SET {update}
             AND coalesce(runs.launch, (SELECT launch FROM sessions WHERE id = {ACCOUNT_SESSION})) ->> 'account' = ?"
        );
        self.execute(&sql, [account]).map(drop)
    }

    /// `None` until the judge has passed the run on.
    pub fn finding(&self, run: RunId) -> Result<Option<Finding>> {
        self.row("SELECT finding FROM runs WHERE id = ? AND is_judged", [run], |row| Ok(Finding { words: row.get(0)? }))
    }

    pub fn set_finding(&self, run: RunId, finding: &Finding) -> Result<()> {
        self.execute("UPDATE runs SET is_judged = 1, finding = ? WHERE id = ?", (&finding.words, run)).map(drop)
    }

    /// The run's draft is being asked for without a fork after all.
    pub fn set_unforked(&self, run: RunId) -> Result<()> {
        self.execute("UPDATE runs SET forked = 0 WHERE id = ?", [run]).map(drop)
    }

    /// Charges a model call to its run and to today.
    pub fn add_call(&self, run: RunId, model: &str, forked: bool, usage: Usage, duration: Millis) -> Result<()> {
        self.atomically(|| {
            self.execute(
                "UPDATE runs SET calls = calls + ?, input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
                 cost = cost + ?, duration = duration + ?, forked = forked OR ?,
                 model = iif(instr(model, ?7), model, concat_ws(', ', model, ?7)) WHERE id = ?8",
                (usage.calls, usage.input_tokens, usage.output_tokens, usage.cost_usd, duration, forked, model, run),
            )?;
            self.add_spend(&clock::day(clock::now()), usage)
        })
    }

    pub fn add_reply(&self, run: RunId, ModelReply { step, prompt_version, text }: &ModelReply) -> Result<()> {
        let sql = "INSERT INTO replies (run, step, prompt_version, text) VALUES (?, ?, ?, ?)";
        self.execute(sql, (run, step, prompt_version, text)).map(drop)
    }
}
