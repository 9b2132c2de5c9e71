//! What a run reads from the log, and the notes that it adds.

use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::history::RunId;
use memlamp_core::launch::Launch;
use memlamp_core::log::LogKind;
use memlamp_core::project::Workspace;

use super::{NewRow, OUTPUT_MARK, Position};
use crate::database::{Columns, Read};
use crate::{Error, Result, Store, projects};

#[derive(Debug, Clone)]
pub struct Session {
    pub key: String,
    pub workspace: Workspace,
    pub transcript: Option<PathBuf>,
    pub launch: Launch,
    pub seen_from_start: bool,
    pub sensitive: bool,
    id: i64,
    project: i64,
}

impl Session {
    /// From `sessions s` and `projects p`.
    pub(crate) const COLUMNS: &str = "p.root, s.worktree, p.config_dir, p.memory_dir, s.key, s.transcript, s.launch,
        s.seen_from_start, s.sensitive, s.id, p.id";
    pub(crate) const COLUMN_COUNT: usize = 11;

    pub(crate) fn read(row: &rusqlite::Row) -> Read<Self> {
        Ok(Self {
            workspace: projects::workspace(row)?,
            key: row.get(4)?,
            transcript: row.get::<_, Option<String>>(5)?.map(PathBuf::from),
            launch: row.json::<Option<Launch>>(6)?.unwrap_or_default(),
            seen_from_start: row.get(7)?,
            sensitive: row.get(8)?,
            id: row.get(9)?,
            project: row.get(10)?,
        })
    }
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub prompt_id: Option<String>,
    pub ended: Millis,
    /// Whether it ended with an answer, as opposed to an error or an interruption.
    pub answered: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub without_observations: bool,
    pub without_summary: bool,
    pub events: Vec<LoggedEvent>,
    id: i64,
}

#[derive(Debug, Clone)]
pub struct LoggedEvent {
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

impl LoggedEvent {
    /// A tool's input and its output.
    pub fn input_and_output(&self) -> (&str, &str) {
        self.text.split_once(OUTPUT_MARK).unwrap_or((&self.text, ""))
    }
}

#[derive(Debug, Clone)]
pub struct RunMaterial {
    pub session: Session,
    pub turns: Vec<Turn>,
    /// What the agent said just before these turns, which a correction refers to.
    pub previous_answer: Option<String>,
    /// What the judge found on an earlier attempt.
    pub to_save: Option<String>,
}

/// A summary or an observation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
}

const EVENT: &str = "SELECT kind, label, text, files_read, files_changed FROM events";

fn logged_event(row: &rusqlite::Row) -> Read<LoggedEvent> {
    Ok(LoggedEvent {
        kind: row.parsed(0)?,
        label: row.get(1)?,
        text: row.get(2)?,
        files_read: row.json(3)?,
        files_changed: row.json(4)?,
    })
}

impl Store {
    pub fn material(&self, run: RunId) -> Result<RunMaterial> {
        let sql = format!(
            "SELECT {}, r.to_save FROM runs r JOIN sessions s ON s.id = r.session JOIN projects p ON p.id = r.project
             WHERE r.id = ?",
            Session::COLUMNS
        );
        let read = |row: &rusqlite::Row| Ok((Session::read(row)?, row.get(Session::COLUMN_COUNT)?));
        let (session, to_save) = self.row(&sql, [run], read)?.ok_or(Error::NoSuchRun(run))?;
        let sql = "SELECT id, prompt_id, ended, answered, model, effort, without_observations, without_summary
            FROM turns WHERE run = ? ORDER BY id";
        let mut turns = self.rows(sql, [run], |row| {
            Ok(Turn {
                id: row.get(0)?,
                prompt_id: row.get(1)?,
                ended: row.get(2)?,
                answered: row.get(3)?,
                model: row.get(4)?,
                effort: row.get(5)?,
                without_observations: row.get(6)?,
                without_summary: row.get(7)?,
                events: Vec::new(),
            })
        })?;
        let sql =
            format!("{EVENT} WHERE session = ? AND turn = ? AND kind NOT IN ('summary', 'observation') ORDER BY id");
        for turn in &mut turns {
            turn.events = self.rows(&sql, [session.id, turn.id], logged_event)?;
        }
        let previous_answer = self.row(
            "SELECT text FROM events WHERE session = ?1 AND kind = 'answer'
             AND turn = (SELECT max(id) FROM turns WHERE session = ?1 AND id < ?2) ORDER BY id DESC LIMIT 1",
            [session.id, turns.first().map_or(0, |turn| turn.id)],
            |row| row.get(0),
        )?;
        Ok(RunMaterial { session, turns, previous_answer, to_save })
    }

    /// The session's latest events up to the end of the run's turns, for tracing where a draft's words came from.
    pub fn said_in_session(&self, material: &RunMaterial, limit: u32) -> Result<Vec<LoggedEvent>> {
        let last = material.turns.last().map_or(0, |turn| turn.id);
        let latest = |kinds: &str| {
            let sql =
                format!("{EVENT} WHERE session = ? AND turn <= ? AND kind IN ({kinds}) ORDER BY turn DESC LIMIT ?");
            self.rows(&sql, (material.session.id, last, limit), logged_event)
        };
        Ok([latest("'prompt', 'answer', 'proposal'")?, latest("'tool', 'tool_failure', 'notification'")?].concat())
    }

    /// Adds the judge's notes to the run's last turn, with the files that the turns' tools read and changed.
    pub fn add_notes(&self, run: RunId, material: &RunMaterial, notes: &[Note]) -> Result<()> {
        let Some(last) = material.turns.last() else { return Ok(()) };
        let files = |of: fn(&LoggedEvent) -> &Vec<String>| {
            let all = material.turns.iter().flat_map(|turn| &turn.events).flat_map(of).cloned();
            Vec::from_iter(all.collect::<std::collections::BTreeSet<_>>())
        };
        let (files_read, files_changed) = (&files(|event| &event.files_read), &files(|event| &event.files_changed));
        let position =
            Position { project: material.session.project, session: material.session.id, turn: Some(last.id) };
        self.atomically(|| {
            for (number, Note { kind, label, text }) in notes.iter().enumerate() {
                let (uid, label) = (&format!("note-{run}-{number}"), label.as_deref());
                if !self.has_row(uid)? {
                    let row = NewRow {
                        uid,
                        at: last.ended,
                        kind: *kind,
                        label,
                        text,
                        error: None,
                        files_read,
                        files_changed,
                    };
                    self.add_row(position, &row)?;
                }
            }
            Ok(())
        })
    }
}
