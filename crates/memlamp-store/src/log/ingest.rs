//! Takes in one event: its row, the turn that it belongs to, and the run that a turn's end queues, in one commit.

use memlamp_core::clock::Millis;
use memlamp_core::event::{Ending, Event, EventBody, StartSource, ToolCall};
use memlamp_core::history::RunId;
use memlamp_core::log::LogKind;

use super::past_work::error_digest;
use super::{NewRow, OUTPUT_MARK, Position};
use crate::database::{path_text, to_json};
use crate::{Result, Store};

const CUT_REASON: &str = "a pause began before the turn ended, so it was not sent to the judge";

struct LatestTurn {
    id: i64,
    prompt_id: Option<String>,
    is_open: bool,
}

impl Store {
    /// Logs a redacted event, unless it is there already. Returns the runs that it queued or added to.
    pub fn ingest(&self, event: &Event) -> Result<Vec<RunId>> {
        self.atomically(|| {
            if self.has_row(&event.id)? {
                return Ok(Vec::new());
            }
            let (project, session) = self.see_session(event)?;
            let mut runs = Vec::new();
            let turn = self.turn_for(event, session, &mut runs)?;
            if let Some(turn) = turn.filter(|_| event.withheld.any()) {
                self.execute(
                    "UPDATE turns SET without_observations = without_observations OR ?,
                     without_summary = without_summary OR ? WHERE id = ?",
                    (event.withheld.observations, event.withheld.summaries, turn),
                )?;
            }
            self.add_event_row(event, Position { project, session, turn })?;
            if let (EventBody::TurnEnd(end), Some(turn)) = (&event.body, turn) {
                let ending = (end.ending == Ending::Answered, &end.model, &end.effort, turn);
                self.execute("UPDATE turns SET answered = ?, model = ?, effort = ? WHERE id = ?", ending)?;
                runs.extend(self.end_turn(turn, event.at)?);
            }
            Ok(runs)
        })
    }

    fn see_session(&self, event: &Event) -> Result<(i64, i64)> {
        let workspace = &event.workspace;
        let project = if event.launch.is_some() { self.see_project(workspace)? } else { self.project_id(workspace)? };
        let is_fresh = matches!(event.body, EventBody::SessionStart(StartSource::Startup | StartSource::Clear));
        let session = self.session_id(&event.session, project, workspace, is_fresh)?;
        if let Some(launch) = &event.launch {
            self.execute(
                "UPDATE sessions SET launch = ?, transcript = ?, worktree = ? WHERE id = ?",
                (to_json(launch), event.transcript.as_deref().map(path_text), path_text(&workspace.worktree), session),
            )?;
        }
        if event.sensitive {
            self.execute("UPDATE sessions SET sensitive = 1 WHERE id = ? AND NOT sensitive", [session])?;
        }
        Ok((project, session))
    }

    /// The turn that the event belongs to. Ends the one before it where the event shows that it is over.
    fn turn_for(&self, event: &Event, session: i64, runs: &mut Vec<RunId>) -> Result<Option<i64>> {
        let sql = "SELECT id, prompt_id, ended IS NULL FROM turns WHERE session = ? ORDER BY id DESC LIMIT 1";
        let read =
            |row: &rusqlite::Row| Ok(LatestTurn { id: row.get(0)?, prompt_id: row.get(1)?, is_open: row.get(2)? });
        let latest = self.row(sql, [session], read)?;
        let open = latest.as_ref().filter(|turn| turn.is_open).map(|turn| turn.id);
        let mut end_open = || open.map_or(Ok(()), |turn| self.end_turn(turn, event.at).map(|run| runs.extend(run)));
        let begin = || {
            let turn = (session, &event.prompt_id, event.at);
            self.insert("INSERT INTO turns (session, prompt_id, started) VALUES (?, ?, ?)", turn).map(Some)
        };
        match &event.body {
            EventBody::SessionStart(StartSource::Compact) | EventBody::Compaction => Ok(None),
            EventBody::SessionStart(_) | EventBody::SessionEnd => end_open().map(|()| None),
            EventBody::Prompt { .. } => end_open().and_then(|()| begin()),
            EventBody::TurnCut => {
                if let Some(turn) = open {
                    runs.push(self.skip_turn(turn, event.at, CUT_REASON)?);
                }
                Ok(None)
            }
            _ if open.is_some() => Ok(open),
            // A subagent may go on after its turn has ended; the turn that reports its result is judged.
            EventBody::AfterTool { .. } if event.agent.is_some() => Ok(latest.map(|turn| turn.id)),
            // The same prompt can end several times. That is more work to judge only if something happened between.
            EventBody::TurnEnd(_) => match latest.filter(|turn| turn.prompt_id == event.prompt_id) {
                Some(turn) => Ok(Some(turn.id)),
                None => begin(),
            },
            _ => begin(),
        }
    }

    fn add_event_row(&self, event: &Event, position: Position) -> Result<()> {
        let (kind, call, text) = match &event.body {
            EventBody::SessionStart(source) => (LogKind::SessionStart, None, source.to_string()),
            EventBody::SessionEnd => (LogKind::SessionEnd, None, String::new()),
            EventBody::Compaction => (LogKind::Compaction, None, String::new()),
            EventBody::Prompt { text, typed: true } => (LogKind::Prompt, None, text.clone()),
            EventBody::Prompt { text, typed: false } => (LogKind::Notification, None, text.clone()),
            EventBody::Proposal(call) => (LogKind::Proposal, Some(call), call.input.clone()),
            EventBody::AfterTool { call, output, failed } => {
                let kind = if *failed { LogKind::ToolFailure } else { LogKind::Tool };
                (
                    kind,
                    Some(call),
                    [call.input.as_str(), if output.is_empty() { "" } else { OUTPUT_MARK }, output].concat(),
                )
            }
            EventBody::TurnEnd(end) => match end.ending {
                Ending::Answered => (LogKind::Answer, None, end.answer.clone()),
                Ending::Failed => (LogKind::TurnEnd, None, format!("Failed: {}", end.answer)),
                Ending::Interrupted => (LogKind::TurnEnd, None, "Interrupted".to_owned()),
            },
            EventBody::TurnCut | EventBody::BeforeTool(_) | EventBody::SubagentStart => return Ok(()),
        };
        let inside = |paths: fn(&ToolCall) -> &[std::path::PathBuf]| -> Vec<String> {
            let relative = call.into_iter().flat_map(paths).filter_map(|path| event.workspace.relative(path));
            relative.filter(|path| !path.is_empty()).collect()
        };
        let error = match &event.body {
            EventBody::AfterTool { output, failed: true, .. } => error_digest(output),
            _ => None,
        };
        let (files_read, files_changed) = (&inside(|call| &call.read), &inside(|call| &call.changed));
        let label = call.map(|call| call.name.as_str());
        let row = NewRow { uid: &event.id, at: event.at, kind, label, text: &text, error, files_read, files_changed };
        self.add_row(position, &row)
    }

    /// Ends the turns that have been silent since `before`, as when the client was killed. Returns their runs.
    pub fn end_abandoned_turns(&self, before: Millis) -> Result<Vec<RunId>> {
        self.atomically(|| {
            let sql = "SELECT t.id FROM turns t WHERE t.run IS NULL AND t.ended IS NULL AND t.started < ?1
                AND NOT EXISTS (SELECT 1 FROM events e WHERE e.session = t.session AND e.turn = t.id AND e.at >= ?1)";
            let turns: Vec<i64> = self.rows(sql, [before], |row| row.get(0))?;
            turns.into_iter().filter_map(|turn| self.end_turn(turn, before).transpose()).collect()
        })
    }
}
