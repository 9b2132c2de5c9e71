//! The history as people see it.

use memlamp_core::history::{ChangedFile, MemoryId, ModelReply, Origin, Run, RunId, RunQuery, RunState, RunTotals};
use memlamp_core::project::{self, Workspace};
use memlamp_folders::diff;

use crate::database::{Columns, Filter};
use crate::{Error, Result, Store, spend};

const USUAL_LIMIT: u32 = 50;
const MOST_WORDS: usize = 16;
/// The index is left out, since it names every memory.
const HOLDS_WORD: &str = "EXISTS (SELECT 1 FROM (SELECT ? AS word) WHERE instr(lower(r.reason), word) OR EXISTS (
    SELECT 1 FROM changes c JOIN contents v ON v.id = coalesce(c.after, c.before)
    WHERE c.run = r.id AND c.path NOT LIKE '%MEMORY.md' AND (instr(lower(CAST(v.bytes AS TEXT)), word)
        OR instr(lower(c.origin ->> 'quote'), word) OR lower(c.path) LIKE '%' || word)))";

impl Store {
    fn select_runs(&self, filter: &Filter, order: &str, limit: u32) -> Result<Vec<Run>> {
        let sql = format!(
            "SELECT r.calls, r.input_tokens, r.output_tokens, r.cost, r.id, r.state, r.kind, r.reason, r.blocked_by,
             p.root, s.key, r.at, r.duration, r.model, r.forked, s.host
             FROM runs r LEFT JOIN projects p ON p.id = r.project LEFT JOIN sessions s ON s.id = r.session
             WHERE {} ORDER BY {order} DESC LIMIT {limit}",
            filter.sql()
        );
        let mut runs = self.rows(&sql, filter.params(), |row| {
            Ok(Run {
                usage: spend::usage(row)?,
                id: row.get(4)?,
                state: row.parsed(5)?,
                kind: row.parsed(6)?,
                reason: row.get(7)?,
                blocked_by: row.parsed(8).ok(),
                project: row.optional_path(9)?.unwrap_or_default(),
                session: row.get(10)?,
                host: row.get::<_, Option<String>>(15)?.filter(|host| !host.is_empty()),
                at: row.get(11)?,
                duration_ms: row.get(12)?,
                model: row.get(13)?,
                forked: row.get(14)?,
                files: Vec::new(),
                replies: Vec::new(),
            })
        })?;
        for run in &mut runs {
            let sql = "SELECT path, added, removed, origin, place FROM changes WHERE run = ?1
                AND write = (SELECT writes FROM runs WHERE id = ?1) ORDER BY sequence";
            run.files = self.rows(sql, [run.id], |row| {
                let (path, origin): (_, Option<Origin>) = (row.path(0)?, row.json(3)?);
                let name = project::name_of(&path);
                Ok(ChangedFile {
                    name,
                    path,
                    place: row.parsed(4)?,
                    added: row.get(1)?,
                    removed: row.get(2)?,
                    quote: origin.and_then(|origin| origin.quote),
                    diff: None,
                })
            })?;
            if let Some(global) = run.files.first().filter(|_| run.project.as_os_str().is_empty()) {
                run.project = global.path.with_file_name("").components().collect();
            }
        }
        Ok(runs)
    }

    fn run_filter(&self, query: &RunQuery, memories: &[MemoryId]) -> Result<Filter> {
        let project = query.workspace.as_ref().map(|workspace| self.find_project(&workspace.root)).transpose()?;
        let mut filter = Filter::default()
            .and("r.project IN (?, 0)", project)
            .and("r.session IN (SELECT id FROM sessions WHERE instr(key, ?) = 1)", query.session.clone())
            .among("r.state IN (SELECT value FROM json_each(?))", &query.states)
            .among("r.id IN (SELECT run FROM changes WHERE memory IN (SELECT value FROM json_each(?)))", memories);
        for word in query.words.iter().flat_map(|words| words.split_whitespace()).take(MOST_WORDS) {
            filter = filter.and(HOLDS_WORD, Some(word.to_ascii_lowercase()));
        }
        Ok(filter)
    }

    /// `memories` are those that the query's `memory` stands for.
    pub fn runs(&self, query: &RunQuery, memories: &[MemoryId]) -> Result<Vec<Run>> {
        let filter = self.run_filter(query, memories)?.and("r.id < ?", query.before);
        self.select_runs(&filter, "r.id", query.limit.unwrap_or(USUAL_LIMIT))
    }

    pub fn run_totals(&self, query: &RunQuery, memories: &[MemoryId]) -> Result<RunTotals> {
        let filter = self.run_filter(query, memories)?;
        let sql = format!(
            "SELECT sum(calls), sum(input_tokens), sum(output_tokens), sum(cost), count(*), sum(state = 'updated'),
             sum(state = 'skipped'), sum(state = 'rejected'), sum(state = 'held'), sum(state = 'failed'),
             sum(added * (state = 'updated')), sum(removed * (state = 'updated')) FROM runs r WHERE {} HAVING count(*)",
            filter.sql()
        );
        let totals = self.row(&sql, filter.params(), |row| {
            Ok(RunTotals {
                usage: spend::usage(row)?,
                runs: row.get(4)?,
                updated: row.get(5)?,
                skipped: row.get(6)?,
                rejected: row.get(7)?,
                held: row.get(8)?,
                failed: row.get(9)?,
                added: row.get(10)?,
                removed: row.get(11)?,
            })
        })?;
        Ok(totals.unwrap_or_default())
    }

    /// The memories that the history has under this path or file name, with or without `.md`.
    pub fn memories_once_named(&self, name: &str) -> Result<Vec<MemoryId>> {
        let sql = "SELECT DISTINCT memory FROM changes WHERE memory IS NOT NULL
            AND (path = ?1 OR lower(substr(path, -length(?2))) = lower(?2))";
        let ending = format!("{}{}.md", std::path::MAIN_SEPARATOR, name.trim_end_matches(".md"));
        self.rows(sql, (name, ending), |row| row.get(0))
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        self.select_runs(&Filter::default().and("r.id = ?", Some(id)), "r.id", 1)?.pop().ok_or(Error::NoSuchRun(id))
    }

    pub fn run_in_full(&self, id: RunId) -> Result<Run> {
        let mut run = self.run(id)?;
        for (file, stored) in run.files.iter_mut().zip(self.changes(id)?) {
            file.diff = Some(diff::unified(&stored.change.file));
        }
        let sql = "SELECT step, prompt_version, text FROM replies WHERE run = ? ORDER BY id";
        run.replies = self.rows(sql, [id], |row| {
            Ok(ModelReply { step: row.get(0)?, prompt_version: row.get(1)?, text: row.get(2)? })
        })?;
        Ok(run)
    }

    /// The entry that most recently came into `state`, leaving out edits from outside.
    pub fn latest_in(&self, state: RunState, workspace: Option<&Workspace>) -> Result<Option<Run>> {
        let ids = workspace.map(|workspace| self.find_workspace(workspace)).transpose()?;
        let filter = Filter::default()
            .and("r.state = ? AND r.kind != 'outside'", Some(<&str>::from(state)))
            .and("+r.workspace = ?", ids.map(|ids| ids.workspace));
        Ok(self.select_runs(&filter, "r.changed_at", 1)?.pop())
    }

    pub fn count_in(&self, state: RunState) -> Result<u32> {
        self.value("SELECT count(*) FROM runs WHERE state = ?", [<&str>::from(state)])
    }

    /// The run that failed last, unless a later one has had a good answer from a model.
    pub fn standing_failure(&self) -> Result<Option<Run>> {
        let Some(failed) = self.latest_in(RunState::Failed, None)? else { return Ok(None) };
        let recovered: bool = self.value(
            "SELECT EXISTS (SELECT 1 FROM runs WHERE id > ? AND calls > 0 AND +state IN ('updated', 'skipped', 'rejected', 'held', 'undone'))",
            [failed.id],
        )?;
        Ok((!recovered).then_some(failed))
    }

    /// The workspace of an entry, seen from its main checkout. An edit of a global memory from outside has none.
    pub fn workspace_of(&self, run: RunId) -> Result<Option<Workspace>> {
        let sql = "SELECT root, root, config_dir, memory_dir FROM workspaces w JOIN projects p ON p.id = w.project
            WHERE w.id = (SELECT workspace FROM runs WHERE id = ?)";
        self.row(sql, [run], crate::projects::workspace)
    }

    /// What the user lately undid or rejected in this workspace, newest first.
    pub fn lately_refused(&self, workspace: &Workspace, limit: u32) -> Result<Vec<String>> {
        let ids = self.find_workspace(workspace)?;
        self.rows(
            "SELECT coalesce(finding, reason) FROM runs WHERE project = ? AND workspace = ? AND kind = 'turn'
             AND state IN ('undone', 'rejected') AND added + removed > 0 ORDER BY id DESC LIMIT ?",
            (ids.project, ids.workspace, limit),
            |row| row.get(0),
        )
    }
}
