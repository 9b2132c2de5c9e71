//! What a run reads from the log, and the notes that it adds.

use std::collections::BTreeSet;
use std::path::PathBuf;

use memlamp_core::history::RunId;
use memlamp_core::log::LogKind;
use memlamp_core::project::Workspace;
use memlamp_core::turn::{AuthoredText, LoggedEvent, Note, Turn};

use super::{NewRow, SessionId, TurnId};
use crate::database::{Columns, Read};
use crate::{Error, Result, Store, projects};

#[derive(Debug, Clone)]
pub struct Session {
    pub key: String,
    pub workspace: Workspace,
    pub transcript: Option<PathBuf>,
    pub seen_from_start: bool,
    pub sensitive: bool,
    /// Its host cannot serve as a model for it.
    pub has_no_model: bool,
    id: SessionId,
}

#[derive(Debug, Clone)]
pub struct RunMaterial {
    pub session: Session,
    pub turns: Vec<Turn>,
    /// How the turn before these ended, which a correction refers to.
    pub earlier_turn: Vec<LoggedEvent>,
}

/// Whether the turn before `t` has the same prompt.
pub(super) const CONTINUES: &str = "coalesce(t.prompt_id = (SELECT prompt_id FROM turns WHERE session = t.session AND id < t.id ORDER BY id DESC LIMIT 1), 0)";
/// The turns that a provider would not take. As context for a later turn, they would take that one down too.
const TURNED_DOWN: &str = "SELECT t.id FROM runs r JOIN turns t ON t.run = r.id
    WHERE r.state = 'failed' AND r.blocked_by IN ('refused', 'too_large', 'bad_request')";
/// How many of its last calls show what a turn was doing when it was stopped.
const LAST_CALLS: usize = 3;

const EVENT: &str = "SELECT kind, label, author, text, output_author, output, files_read, files_changed FROM events";

fn logged_event(row: &rusqlite::Row) -> Read<LoggedEvent> {
    let output = match row.get::<_, Option<String>>(5)? {
        Some(words) => Some(AuthoredText { author: row.parsed(4)?, words }),
        None => None,
    };
    Ok(LoggedEvent {
        kind: row.parsed(0)?,
        label: row.get(1)?,
        text: AuthoredText { author: row.parsed(2)?, words: row.get(3)? },
        output,
        files_read: row.json(6)?,
        files_changed: row.json(7)?,
    })
}

impl Store {
    pub fn session_of_turn(&self, turn: TurnId) -> Result<Option<Session>> {
        self.session_where("(SELECT session FROM turns WHERE id = ?)", turn)
    }

    fn session_where(&self, id: &str, value: i64) -> Result<Option<Session>> {
        let sql = format!(
            "SELECT p.root, s.worktree, w.config_dir, w.memory_dir, s.key, s.transcript, s.seen_from_start, s.sensitive,
             s.id, p.id, s.launch ->> 'no_model' IS NOT NULL
             FROM sessions s JOIN workspaces w ON w.id = s.workspace JOIN projects p ON p.id = w.project
             WHERE s.id = {id}"
        );
        self.row(&sql, [value], |row| {
            Ok(Session {
                workspace: projects::workspace(row)?,
                key: row.get(4)?,
                transcript: row.optional_path(5)?,
                seen_from_start: row.get(6)?,
                sensitive: row.get(7)?,
                has_no_model: row.get(10)?,
                id: SessionId { id: row.get(8)?, project: row.get(9)? },
            })
        })
    }

    /// A turn's events, without the judge's notes on it.
    pub fn events_of_turn(&self, turn: TurnId) -> Result<Vec<LoggedEvent>> {
        let sql = format!(
            "{EVENT} WHERE session = (SELECT session FROM turns WHERE id = ?1) AND turn = ?1
             AND kind NOT IN ('summary', 'observation') ORDER BY at, id"
        );
        self.rows(&sql, [turn], logged_event)
    }

    pub fn material(&self, run: RunId) -> Result<RunMaterial> {
        let session =
            self.session_where("(SELECT session FROM runs WHERE id = ?)", run)?.ok_or(Error::NoSuchRun(run))?;
        let sql = format!(
            "SELECT id, prompt_id, ended, answered, model, effort, without_observations, without_summary,
            {CONTINUES} FROM turns t WHERE run = ? ORDER BY id"
        );
        let mut turns = self.rows(&sql, [run], |row| {
            Ok(Turn {
                id: row.get(0)?,
                prompt_id: row.get(1)?,
                ended: row.get(2)?,
                answered: row.get(3)?,
                model: row.get(4)?,
                effort: row.get(5)?,
                without_observations: row.get(6)?,
                without_summary: row.get(7)?,
                continues: row.get(8)?,
                events: Vec::new(),
            })
        })?;
        for turn in &mut turns {
            turn.events = self.events_of_turn(turn.id)?;
        }
        let earlier_turn = self.end_of_turn_before(session.id, turns.first().map_or(0, |turn| turn.id))?;
        Ok(RunMaterial { session, turns, earlier_turn })
    }

    /// Its answer, or else what it had been asked and was doing. Nothing of a turn that a pause cut short, nor of
    /// one that the provider turned down.
    fn end_of_turn_before(&self, session: SessionId, turn: TurnId) -> Result<Vec<LoggedEvent>> {
        let sql = format!(
            "SELECT id FROM turns WHERE id = (SELECT max(id) FROM turns WHERE session = ? AND id < ?) AND NOT is_cut
             AND id NOT IN ({TURNED_DOWN})"
        );
        let Some(earlier) = self.row(&sql, [session.id, turn], |row| row.get(0))? else { return Ok(Vec::new()) };
        let mut events = self.events_of_turn(earlier)?;
        if let Some(answer) = events.iter().rposition(|event| event.kind == LogKind::Answer) {
            return Ok(vec![events.swap_remove(answer)]);
        }
        let is_call =
            |event: &LoggedEvent| matches!(event.kind, LogKind::Tool | LogKind::ToolFailure | LogKind::Refusal);
        let mut calls_left = events.iter().filter(|event| is_call(event)).count();
        events.retain(|event| {
            calls_left -= usize::from(is_call(event));
            !is_call(event) || calls_left < LAST_CALLS
        });
        Ok(events)
    }

    /// The session's latest events up to the end of this turn, for tracing where a draft's words came from. The calls
    /// come first and then the messages, each in order. Messages go to a model, so those of a turn that was
    /// turned down are left out, and those of another run's turn that a pause cut short.
    pub fn said_in_session(&self, until: TurnId, limit: u32) -> Result<Vec<LoggedEvent>> {
        let latest = |wanted: &str| {
            let sql = format!(
                "{EVENT} WHERE session = (SELECT session FROM turns WHERE id = ?1) AND turn <= ?1 AND {wanted}
                 ORDER BY turn DESC, at DESC, id DESC LIMIT ?2"
            );
            self.rows(&sql, (until, limit), logged_event)
        };
        let mut events = latest(&format!(
            "kind IN ('prompt', 'answer', 'proposal') AND turn NOT IN ({TURNED_DOWN}) AND NOT EXISTS (SELECT 1
             FROM turns t WHERE t.id = turn AND t.is_cut AND t.run IS NOT (SELECT run FROM turns WHERE id = ?1))"
        ))?;
        events.extend(latest("kind IN ('tool', 'tool_failure', 'refusal', 'notification')")?);
        events.reverse();
        Ok(events)
    }

    /// Adds the judge's notes to the run's last turn, with the files that the turns' tools read and changed.
    pub fn add_notes(&self, material: &RunMaterial, notes: &[Note]) -> Result<()> {
        let Some(last) = material.turns.last() else { return Ok(()) };
        let files = |of: fn(&LoggedEvent) -> &Vec<String>| {
            let all = material.turns.iter().flat_map(|turn| &turn.events).flat_map(of).cloned();
            Vec::from_iter(all.collect::<BTreeSet<_>>())
        };
        let (files_read, files_changed) = (&files(|event| &event.files_read), &files(|event| &event.files_changed));
        self.atomically(|| {
            // A run that is judged again has its notes already.
            let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE session = ? AND turn = ? AND kind IN ('summary', 'observation'))";
            if self.value(sql, [material.session.id.id, last.id])? {
                return Ok(());
            }
            for (number, Note { kind, label, text }) in notes.iter().enumerate() {
                let (uid, label) = (format!("note-{}-{}-{number}", last.ended, last.id), label.as_deref());
                let row = NewRow { label, files_read, files_changed, ..NewRow::new(&uid, last.ended, *kind, text) };
                self.add_row(material.session.id, Some(last.id), &row)?;
            }
            Ok(())
        })
    }
}
