//! The log of sessions: their turns and events.

mod ingest;
mod material;
mod past_work;
mod retention;
mod search;
mod word_index;

pub use material::{LoggedEvent, Note, RunMaterial, Session, Turn};
use memlamp_core::clock::{self, Millis};
use memlamp_core::log::{ImportedRow, LogKind, LogRow};
use memlamp_core::project::Workspace;

use crate::database::{Columns, Read, path_text, to_json};
use crate::{Result, Store};

/// Stands between a tool's input and its output in a row's text.
pub const OUTPUT_MARK: &str = "\n→ ";

/// Selects a [`LogRow`] from `events e`.
const ROW: &str = "SELECT e.id, e.at, e.kind, e.label, e.text, p.root, s.key, e.files_read, e.files_changed
    FROM events e JOIN projects p ON p.id = e.project JOIN sessions s ON s.id = e.session";

fn log_row(row: &rusqlite::Row) -> Read<LogRow> {
    Ok(LogRow {
        id: row.get(0)?,
        at: row.get(1)?,
        kind: row.parsed(2)?,
        label: row.get(3)?,
        text: row.get(4)?,
        project: row.path(5)?,
        session: row.get(6)?,
        files_read: row.json(7)?,
        files_changed: row.json(8)?,
    })
}

/// Where in the log a row belongs.
#[derive(Debug, Clone, Copy)]
struct Position {
    project: i64,
    session: i64,
    turn: Option<i64>,
}

struct NewRow<'a> {
    uid: &'a str,
    at: Millis,
    kind: LogKind,
    label: Option<&'a str>,
    text: &'a str,
    error: Option<String>,
    files_read: &'a [String],
    files_changed: &'a [String],
}

impl Store {
    fn has_row(&self, uid: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM events WHERE uid = ?)", [uid])
    }

    fn add_row(&self, position: Position, row: &NewRow) -> Result<()> {
        let Position { project, session, turn } = position;
        let (kind, read, changed) = (<&str>::from(row.kind), to_json(&row.files_read), to_json(&row.files_changed));
        let id = self.insert(
            "INSERT INTO events (uid, project, session, turn, at, logged, kind, label, error, files_read, files_changed, text)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (row.uid, project, session, turn, row.at, clock::now(), kind, row.label, &row.error, read, changed, row.text),
        )?;
        let is_note = matches!(row.kind, LogKind::Summary | LogKind::Observation);
        let read = row.files_read.iter().map(|path| (path, false));
        for (path, is_note) in read.chain(row.files_changed.iter().map(|path| (path, is_note))) {
            self.execute(
                "INSERT OR IGNORE INTO event_files VALUES (?, ?, ?, ?, ?)",
                (path, project, is_note, row.at, id),
            )?;
        }
        Ok(())
    }

    fn session_id(&self, key: &str, project: i64, workspace: &Workspace, seen_from_start: bool) -> Result<i64> {
        match self.row("SELECT id FROM sessions WHERE key = ? AND project = ?", (key, project), |row| row.get(0))? {
            Some(id) => Ok(id),
            None => self.insert(
                "INSERT INTO sessions (key, project, worktree, seen_from_start) VALUES (?, ?, ?, ?)",
                (key, project, path_text(&workspace.worktree), seen_from_start),
            ),
        }
    }

    /// The client's ids of the sessions in the log that begin so.
    pub fn sessions_beginning(&self, start: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT key FROM sessions WHERE substr(key, 1, length(?1)) = ?1";
        self.rows(sql, [start], |row| row.get(0))
    }

    /// Adds the rows that are not there yet, or only counts them. They are never judged.
    pub fn import_rows(&self, workspace: &Workspace, rows: &[ImportedRow], dry_run: bool) -> Result<u32> {
        self.atomically(|| {
            let mut added = 0;
            for row in rows {
                if self.has_row(&row.uid)? {
                    continue;
                }
                added += 1;
                if !dry_run {
                    let project = self.project_id(workspace)?;
                    let session = self.session_id(&row.session, project, workspace, false)?;
                    let ImportedRow { uid, at, kind, label, text, files_read, files_changed, .. } = row;
                    let label = label.as_deref();
                    let new = NewRow { uid, at: *at, kind: *kind, label, text, error: None, files_read, files_changed };
                    self.add_row(Position { project, session, turn: None }, &new)?;
                }
            }
            Ok(added)
        })
    }
}
