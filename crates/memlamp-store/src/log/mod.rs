//! The log of sessions: their turns and events.

mod deeds;
mod dialogs;
mod material;
mod past_sessions;
mod past_work;
mod retention;
mod search;
mod turns;
mod word_index;

use std::path::Path;

pub use deeds::Deed;
pub use dialogs::UnreadTurn;
pub use material::{RunMaterial, Session};
use memlamp_core::clock::{self, Millis};
use memlamp_core::log::{Author, ImportedRow, LogKind, LogRow, OUTPUT_MARK};
use memlamp_core::project::Workspace;
pub use past_sessions::{PastPart, ProjectMoves, transcript_key};
pub use turns::LatestTurn;

use crate::database::{Columns, Read, path_text, to_json};
use crate::projects::WorkspaceId;
use crate::trusted_clock::TRUSTED;
use crate::{Result, Store};

pub type TurnId = i64;

/// What a row takes besides its text, in bytes, with its indexes and its share of a page.
const ROW_OVERHEAD: usize = 300;

/// A session's row, and its project's.
#[derive(Debug, Clone, Copy)]
pub struct SessionId {
    pub(crate) id: i64,
    project: i64,
}

/// The label of a prompt whose turn a pause cut short. An export has no turns, and this keeps the prompt from a model
/// on the other machine too.
pub(crate) const BEFORE_A_PAUSE: &str = "before a pause";

/// Selects a [`LogRow`] from `events e`.
const ROW: &str =
    "SELECT e.id, e.at, e.kind, e.label, e.text, p.root, s.key, e.files_read, e.files_changed, e.output, s.host,
    CASE e.kind WHEN 'prompt' THEN (SELECT is_cut FROM turns WHERE id = e.turn) END
    FROM events e JOIN projects p ON p.id = e.project JOIN sessions s ON s.id = e.session";

fn log_row(row: &rusqlite::Row) -> Read<LogRow> {
    let mut text: String = row.get(4)?;
    if let Some(output) = row.get::<_, Option<String>>(9)? {
        text.extend([OUTPUT_MARK, &output]);
    }
    Ok(LogRow {
        id: row.get(0)?,
        at: row.get(1)?,
        kind: row.parsed(2)?,
        label: if row.get::<_, Option<bool>>(11)? == Some(true) {
            Some(BEFORE_A_PAUSE.to_owned())
        } else {
            row.get(3)?
        },
        text,
        project: row.path(5)?,
        session: row.get(6)?,
        host: row.get(10)?,
        files_read: row.json(7)?,
        files_changed: row.json(8)?,
    })
}

struct NewRow<'a> {
    uid: &'a str,
    at: Millis,
    kind: LogKind,
    label: Option<&'a str>,
    text: &'a str,
    output: Option<(Author, &'a str)>,
    error: Option<String>,
    files_read: &'a [String],
    files_changed: &'a [String],
}

impl<'a> NewRow<'a> {
    fn new(uid: &'a str, at: Millis, kind: LogKind, text: &'a str) -> Self {
        Self { uid, at, kind, text, label: None, output: None, error: None, files_read: &[], files_changed: &[] }
    }
}

impl Store {
    /// Whether the event or imported row with this id is in the log.
    pub fn has_row(&self, uid: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM events WHERE uid = ?)", [uid])
    }

    fn add_row(&self, session: SessionId, turn: Option<TurnId>, row: &NewRow) -> Result<()> {
        let (output_author, output) = row.output.map(|(author, output)| (<&str>::from(author), output)).unzip();
        // Under a clock that is behind, a row must not count as old from the start.
        let id = self.insert(
            "INSERT INTO events (uid, project, session, turn, at, logged, kind, label, error, files_read, files_changed,
             author, text, output_author, output)
             VALUES (?, ?, ?, ?, ?, max(?, coalesce((SELECT value FROM counters WHERE name = ?), 0)), ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                row.uid,
                session.project,
                session.id,
                turn,
                row.at,
                clock::now(),
                TRUSTED,
                <&str>::from(row.kind),
                row.label,
                &row.error,
                to_json(&row.files_read),
                to_json(&row.files_changed),
                <&str>::from(row.kind.author()),
                row.text,
                output_author,
                output,
            ),
        )?;
        let is_note = matches!(row.kind, LogKind::Summary | LogKind::Observation);
        let read = row.files_read.iter().map(|path| (path, false));
        for (path, is_note) in read.chain(row.files_changed.iter().map(|path| (path, is_note))) {
            self.execute(
                "INSERT OR IGNORE INTO event_files VALUES (?, ?, ?, ?, ?)",
                (path, session.project, is_note, row.at, id),
            )?;
        }
        Ok(())
    }

    /// Makes `event_files` again from the rows.
    pub(crate) fn rebuild_file_index(&self) -> Result<()> {
        self.batch(
            "DELETE FROM event_files;
             INSERT OR IGNORE INTO event_files SELECT file.value, project, 0, at, e.id FROM events e, json_each(files_read) file;
             INSERT OR IGNORE INTO event_files SELECT file.value, project, kind IN ('summary', 'observation'), at, e.id
                FROM events e, json_each(files_changed) file;",
        )
    }

    fn session_id(&self, key: &str, ids: WorkspaceId, worktree: &Path, seen_from_start: bool) -> Result<SessionId> {
        let sql = "SELECT id FROM sessions WHERE key = ? AND workspace = ?";
        let id = match self.row(sql, (key, ids.workspace), |row| row.get(0))? {
            Some(id) => id,
            None => self.insert(
                "INSERT INTO sessions (key, workspace, worktree, seen_from_start) VALUES (?, ?, ?, ?)",
                (key, ids.workspace, path_text(worktree), seen_from_start),
            )?,
        };
        Ok(SessionId { id, project: ids.project })
    }

    /// The hosts' ids of the sessions in the log that begin so.
    pub fn sessions_beginning(&self, start: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT key FROM sessions WHERE substr(key, 1, length(?1)) = ?1";
        self.rows(sql, [start], |row| row.get(0))
    }

    /// Adds the rows that are not there yet, or only counts them. They are never judged.
    pub fn import_rows(&self, workspace: &Workspace, rows: &[ImportedRow], dry_run: bool) -> Result<u32> {
        self.atomically(|| {
            let mut added = 0;
            let mut last_session: Option<(&str, SessionId)> = None;
            for ImportedRow { uid: given, at, kind, label, text, session: key, host, files_read, files_changed } in rows
            {
                // With the time first, new ids fall on the same few pages of their index, however large that is.
                // Release 0.1.0 stored the id as it was given.
                let uid = &format!("import-{at:011x}-{}", memlamp_core::text::digest(given));
                if self.has_row(uid)? || self.has_row(given)? {
                    continue;
                }
                added += 1;
                if dry_run {
                    continue;
                }
                let session = match last_session {
                    Some((last, session)) if last == key => session,
                    _ => {
                        let session =
                            self.session_id(key, self.workspace_id(workspace)?, &workspace.worktree, false)?;
                        self.execute(
                            "UPDATE sessions SET host = ?1 WHERE id = ?2 AND host = '' AND ?1 != ''",
                            (host, session.id),
                        )?;
                        session
                    }
                };
                last_session = Some((key, session));
                let label = label.as_deref();
                let mut row = NewRow { label, files_read, files_changed, ..NewRow::new(uid, *at, *kind, text) };
                if let (LogKind::Tool | LogKind::ToolFailure, Some((input, output))) =
                    (kind, text.split_once(OUTPUT_MARK))
                {
                    (row.text, row.output) = (input, Some((Author::Outside, output)));
                }
                self.add_row(session, None, &row)?;
            }
            Ok(added)
        })
    }
}
