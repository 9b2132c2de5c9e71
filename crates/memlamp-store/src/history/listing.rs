//! The history as people see it.

use memlamp_core::history::{ChangedFile, Origin, Run, RunId, RunQuery, RunState, RunTotals};
use memlamp_core::project::{self, Workspace};

use crate::database::{Columns, Filter};
use crate::{Error, Result, Store, replay, spend};

const USUAL_LIMIT: u32 = 50;

impl Store {
    fn select_runs(&self, filter: &Filter, order: &str, limit: u32) -> Result<Vec<Run>> {
        let sql = format!(
            "SELECT r.calls, r.input_tokens, r.output_tokens, r.cost, r.id, r.state, r.source, r.reason, r.obstacle,
             p.root, s.key, r.at, r.duration, r.model, r.forked
             FROM runs r JOIN projects p ON p.id = r.project LEFT JOIN sessions s ON s.id = r.session
             WHERE {} ORDER BY {order} DESC LIMIT {limit}",
            filter.sql()
        );
        let mut runs = self.rows(&sql, filter.params(), |row| {
            Ok(Run {
                usage: spend::usage(row)?,
                id: row.get(4)?,
                state: row.parsed(5)?,
                source: row.parsed(6)?,
                reason: row.get(7)?,
                obstacle: row.parsed(8).ok(),
                project: row.path(9)?,
                session: row.get(10)?,
                at: row.get(11)?,
                duration_ms: row.get(12)?,
                model: row.get(13)?,
                forked: row.get(14)?,
                files: Vec::new(),
            })
        })?;
        for run in &mut runs {
            let sql = "SELECT path, added, removed, origin FROM changes WHERE run = ? ORDER BY id";
            run.files = self.rows(sql, [run.id], |row| {
                let (path, origin): (_, Origin) = (row.path(0)?, row.json(3)?);
                let name = project::name_of(&path);
                Ok(ChangedFile {
                    name,
                    path,
                    added: row.get(1)?,
                    removed: row.get(2)?,
                    quote: origin.quote,
                    diff: None,
                })
            })?;
        }
        Ok(runs)
    }

    fn run_filter(&self, query: &RunQuery) -> Result<Filter> {
        let project = query.workspace.as_ref().map(|workspace| self.find_project(workspace)).transpose()?;
        Ok(Filter::default()
            .and("r.project = ?", project)
            .and("r.session IN (SELECT id FROM sessions WHERE instr(key, ?) = 1)", query.session.clone())
            .among("r.state IN (SELECT value FROM json_each(?))", &query.states))
    }

    pub fn runs(&self, query: &RunQuery) -> Result<Vec<Run>> {
        let filter = self.run_filter(query)?.and("r.id < ?", query.before);
        self.select_runs(&filter, "r.id", query.limit.unwrap_or(USUAL_LIMIT))
    }

    pub fn run_totals(&self, query: &RunQuery) -> Result<RunTotals> {
        let filter = self.run_filter(query)?;
        let sql = format!(
            "SELECT sum(calls), sum(input_tokens), sum(output_tokens), sum(cost), count(*), sum(state = 'updated'),
             sum(state = 'skipped'), sum(state = 'held'), sum(state = 'failed'), sum(added * (state = 'updated')),
             sum(removed * (state = 'updated')) FROM runs r WHERE {} HAVING count(*)",
            filter.sql()
        );
        let totals = self.row(&sql, filter.params(), |row| {
            Ok(RunTotals {
                usage: spend::usage(row)?,
                runs: row.get(4)?,
                updated: row.get(5)?,
                skipped: row.get(6)?,
                held: row.get(7)?,
                failed: row.get(8)?,
                added: row.get(9)?,
                removed: row.get(10)?,
            })
        })?;
        Ok(totals.unwrap_or_default())
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        self.select_runs(&Filter::default().and("r.id = ?", Some(id)), "r.id", 1)?.pop().ok_or(Error::NoSuchRun(id))
    }

    pub fn run_with_diffs(&self, id: RunId) -> Result<Run> {
        let mut run = self.run(id)?;
        for (file, change) in run.files.iter_mut().zip(self.changes(id)?) {
            file.diff = Some(replay::unified_diff(&change.file));
        }
        Ok(run)
    }

    /// The entries that most recently came into `state`. `by_memlamp` leaves out edits from outside.
    pub fn latest_in(
        &self,
        state: RunState,
        workspace: Option<&Workspace>,
        by_memlamp: bool,
        limit: u32,
    ) -> Result<Vec<Run>> {
        let filter = Filter::default()
            .and("r.state = ?", Some(<&str>::from(state)))
            .and("+r.project = ?", workspace.map(|workspace| self.find_project(workspace)).transpose()?)
            .and("r.source != ?", by_memlamp.then_some("outside"));
        self.select_runs(&filter, "r.changed_at", limit)
    }

    pub fn count_in(&self, state: RunState) -> Result<u32> {
        self.value("SELECT count(*) FROM runs WHERE state = ?", [<&str>::from(state)])
    }

    /// The run that failed last, unless a later one has had a good answer from a model.
    pub fn standing_failure(&self) -> Result<Option<Run>> {
        let Some(failed) = self.latest_in(RunState::Failed, None, false, 1)?.pop() else { return Ok(None) };
        let recovered: bool = self.value(
            "SELECT EXISTS (SELECT 1 FROM runs WHERE id > ? AND calls > 0 AND +state IN ('updated', 'skipped', 'held', 'undone'))",
            [failed.id],
        )?;
        Ok((!recovered).then_some(failed))
    }

    /// The project of an entry, seen from its main checkout.
    pub fn workspace_of(&self, run: RunId) -> Result<Workspace> {
        let sql = "SELECT root, root, config_dir, memory_dir FROM projects WHERE id = (SELECT project FROM runs WHERE id = ?)";
        self.row(sql, [run], crate::projects::workspace)?.ok_or(Error::NoSuchRun(run))
    }

    /// What the user lately undid or rejected in this project, newest first.
    pub fn lately_refused(&self, workspace: &Workspace, limit: u32) -> Result<Vec<String>> {
        self.rows(
            "SELECT coalesce(nullif(to_save, ''), reason) FROM runs WHERE project = ? AND source = 'turn'
             AND state IN ('undone', 'skipped') AND added + removed > 0 ORDER BY id DESC LIMIT ?",
            (self.find_project(workspace)?, limit),
            |row| row.get(0),
        )
    }
}
