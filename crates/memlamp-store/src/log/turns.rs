//! The rows of sessions and their turns, and the row that an event adds.

use memlamp_core::clock::Millis;
use memlamp_core::event::{Ending, Event, EventBody, StartSource, ToolCall, TurnEnd, Withheld};
use memlamp_core::history::RunId;
use memlamp_core::log::LogKind;
use memlamp_core::project::Workspace;

use super::past_work::error_digest;
use super::{NewRow, SessionId, TurnId};
use crate::database::{path_text, to_json};
use crate::{Result, Store};

#[derive(Debug, Clone)]
pub struct LatestTurn {
    pub id: TurnId,
    pub prompt_id: Option<String>,
    pub is_open: bool,
    pub is_answered: bool,
}

impl Store {
    /// Notes what the event says of its session.
    pub fn see_session(&self, event: &Event) -> Result<SessionId> {
        let workspace = &event.workspace;
        let ids = if event.launch.is_some() { self.see_workspace(workspace)? } else { self.workspace_id(workspace)? };
        let is_fresh = matches!(event.body, EventBody::SessionStart(StartSource::Startup | StartSource::Clear));
        let session = self.session_id(&event.session, ids, &workspace.worktree, is_fresh)?;
        if let Some(launch) = &event.launch {
            let (transcript, worktree) = (event.transcript.as_deref().map(path_text), path_text(&workspace.worktree));
            self.execute(
                "UPDATE sessions SET host = ?, launch = ?, transcript = ?, worktree = ? WHERE id = ?",
                (&event.host, to_json(launch), transcript, worktree, session.id),
            )?;
        }
        if event.sensitive {
            self.execute("UPDATE sessions SET sensitive = 1 WHERE id = ? AND NOT sensitive", [session.id])?;
        }
        Ok(session)
    }

    pub fn latest_turn(&self, session: SessionId) -> Result<Option<LatestTurn>> {
        let sql = "SELECT id, prompt_id, ended IS NULL, answered FROM turns WHERE session = ? ORDER BY id DESC LIMIT 1";
        self.row(sql, [session.id], |row| {
            Ok(LatestTurn { id: row.get(0)?, prompt_id: row.get(1)?, is_open: row.get(2)?, is_answered: row.get(3)? })
        })
    }

    pub fn latest_turn_of(&self, workspace: &Workspace, session: &str) -> Result<Option<TurnId>> {
        let sql = "SELECT max(id) FROM turns WHERE session = (SELECT id FROM sessions WHERE key = ? AND workspace = ?)";
        self.value(sql, (session, self.find_workspace(workspace)?.workspace))
    }

    pub fn begin_turn(&self, session: SessionId, event: &Event) -> Result<TurnId> {
        let turn = (session.id, &event.prompt_id, event.at);
        self.insert("INSERT INTO turns (session, prompt_id, started, dialogs) VALUES (?, ?, ?, 'to_last_row')", turn)
    }

    /// Says whether the turn was still open.
    pub fn end_turn(&self, turn: TurnId, at: Millis) -> Result<bool> {
        Ok(self.execute("UPDATE turns SET ended = ? WHERE id = ? AND ended IS NULL", [at, turn])? > 0)
    }

    pub fn set_ending(&self, turn: TurnId, end: &TurnEnd) -> Result<()> {
        let values = (end.ending == Ending::Answered, &end.model, &end.effort, turn);
        self.execute("UPDATE turns SET answered = ?, model = ?, effort = ? WHERE id = ?", values).map(drop)
    }

    /// Notes that a pause of some part touched the turn.
    pub fn add_withheld(&self, turn: TurnId, withheld: Withheld) -> Result<()> {
        let sql = "UPDATE turns SET without_observations = without_observations OR ?,
            without_summary = without_summary OR ? WHERE id = ?";
        self.execute(sql, (withheld.observations, withheld.summaries, turn)).map(drop)
    }

    /// The open turns in which nothing has happened since `before`.
    pub fn silent_turns(&self, before: Millis) -> Result<Vec<TurnId>> {
        let sql = "SELECT t.id FROM turns t WHERE t.run IS NULL AND t.ended IS NULL AND t.started < ?1
            AND NOT EXISTS (SELECT 1 FROM events e WHERE e.session = t.session AND e.turn = t.id AND e.at >= ?1)";
        self.rows(sql, [before], |row| row.get(0))
    }

    /// The latest run of the turn's session and the number of its turns, if no model has been asked about it yet.
    pub fn untried_run(&self, turn: TurnId) -> Result<Option<(RunId, u32)>> {
        self.row(
            "SELECT id, (SELECT count(*) FROM turns WHERE run = runs.id) FROM runs
             WHERE id = (SELECT max(id) FROM runs WHERE session = (SELECT session FROM turns WHERE id = ?))
             AND state IN ('queued', 'waiting') AND kind = 'turn' AND NOT is_judged AND attempts = 0",
            [turn],
            |row| row.try_into(),
        )
    }

    /// A queued run for the turn's session. It has no turn until [`Self::add_to_run`].
    pub fn add_turn_run(&self, turn: TurnId, at: Millis) -> Result<RunId> {
        self.insert(
            "INSERT INTO runs (project, workspace, session, kind, state, at, changed_at)
             SELECT w.project, w.id, s.id, 'turn', 'queued', ?2, ?2
             FROM turns t JOIN sessions s ON s.id = t.session JOIN workspaces w ON w.id = s.workspace WHERE t.id = ?1",
            [turn, at],
        )
    }

    pub fn add_to_run(&self, turn: TurnId, run: RunId) -> Result<()> {
        self.execute("UPDATE turns SET run = ? WHERE id = ?", [run, turn]).map(drop)
    }

    /// Adds the row for a redacted event, if events of its kind have one.
    pub fn add_event(&self, event: &Event, session: SessionId, turn: Option<TurnId>) -> Result<()> {
        let (kind, call, text) = match &event.body {
            EventBody::SessionStart(source) => (LogKind::SessionStart, None, &source.to_string()),
            EventBody::SessionEnd => (LogKind::SessionEnd, None, &String::new()),
            EventBody::Compaction => (LogKind::Compaction, None, &String::new()),
            EventBody::Prompt { text, typed: true } => (LogKind::Prompt, None, text),
            EventBody::Prompt { text, typed: false } => (LogKind::Notification, None, text),
            EventBody::Remark { text, .. } => (LogKind::Prompt, None, text),
            EventBody::Refusal(call) => (LogKind::Refusal, Some(call), &call.input),
            EventBody::Proposal(call) => (LogKind::Proposal, Some(call), &call.input),
            EventBody::AfterTool { call, failed: true, .. } => (LogKind::ToolFailure, Some(call), &call.input),
            EventBody::AfterTool { call, failed: false, .. } => (LogKind::Tool, Some(call), &call.input),
            EventBody::TurnEnd(end) => match end.ending {
                Ending::Answered => (LogKind::Answer, None, &end.answer),
                Ending::Failed => (LogKind::TurnEnd, None, &format!("Failed: {}", end.answer)),
                Ending::Interrupted if end.answer.is_empty() => (LogKind::TurnEnd, None, &"Interrupted".to_owned()),
                Ending::Interrupted => (LogKind::TurnEnd, None, &format!("Interrupted after: {}", end.answer)),
            },
            _ => return Ok(()),
        };
        let inside = |paths: fn(&ToolCall) -> &[std::path::PathBuf]| -> Vec<String> {
            let relative = call.into_iter().flat_map(paths).filter_map(|path| event.workspace.relative(path));
            relative.filter(|path| !path.is_empty()).collect()
        };
        let files_read = &if kind == LogKind::Refusal { Vec::new() } else { inside(|call| &call.read) };
        let has_no_effect = matches!(kind, LogKind::ToolFailure | LogKind::Refusal);
        let files_changed = &if has_no_effect { Vec::new() } else { inside(|call| &call.changed) };
        let label = match event.body {
            EventBody::Remark { kind, .. } => Some(kind.into()),
            _ => call.map(|call| call.name.as_str()),
        };
        let mut row = NewRow { label, files_read, files_changed, ..NewRow::new(&event.id, event.at, kind, text) };
        if let EventBody::AfterTool { call, output, failed } = &event.body {
            row.output = (!output.is_empty()).then_some((call.output_author, output));
            row.error = failed.then(|| error_digest(output)).flatten();
        }
        self.add_row(session, turn, &row)
    }
}
