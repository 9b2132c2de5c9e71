//! Sessions that were imported from a host's transcripts. What was taken and what was purged is noted as digests, which
//! outlast the rows, so that nothing comes twice and nothing comes back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::event::{Event, EventBody};
use memlamp_core::text;

use super::{ROW_OVERHEAD, SessionId, TurnId};
use crate::database::{Columns, path_text};
use crate::{Result, Store};

pub enum PastPart {
    /// The next events of a turn, redacted. There is at least one.
    Events {
        /// The turn's key.
        turn: String,
        transcript: PathBuf,
        /// How many of its events come before these.
        before: usize,
        events: Vec<Event>,
    },
    /// All of the transcript with this [`transcript_key`] has been taken.
    End(String),
}

impl PastPart {
    /// Roughly what storing it takes.
    pub fn bytes(&self) -> usize {
        let Self::Events { events, .. } = self else { return ROW_OVERHEAD };
        let length = |event: &Event| match &event.body {
            EventBody::Prompt { text, .. } | EventBody::Remark { text, .. } => text.len(),
            EventBody::AfterTool { call, output, .. } => call.input.len() + output.len(),
            EventBody::TurnEnd(end) => end.answer.len(),
            _ => 0,
        };
        events.iter().map(|event| ROW_OVERHEAD + length(event)).sum()
    }
}

pub fn transcript_key(session: &str, size: u64) -> String {
    text::digest(format!("transcript {session} {size}"))
}

/// Where the projects that were relinked are now, and when they moved, by a digest of their old root.
pub struct ProjectMoves(HashMap<String, (PathBuf, Millis)>);

impl ProjectMoves {
    /// Where what was at `path` at that time is now, if its project has been relinked since.
    pub fn new_path(&self, path: &Path, at: Millis) -> Option<PathBuf> {
        if self.0.is_empty() {
            return None;
        }
        path.ancestors().find_map(|old| {
            let (new, _) =
                self.0.get(&text::digest(path_text(old))).filter(|(new, moved)| at < *moved && new != old)?;
            Some(new.iter().chain(path.strip_prefix(old).ok()?).collect())
        })
    }
}

impl Store {
    /// How many events of the turn with this key have been imported. A whole transcript's key gives 0.
    pub fn imported_events(&self, key: &str) -> Result<Option<usize>> {
        let events = self.row("SELECT events FROM imported_parts WHERE key = ?", [key], |row| row.get::<_, u32>(0))?;
        Ok(events.map(|events| events as usize))
    }

    pub fn was_purged(&self, session: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM purged_sessions WHERE digest = ?)", [text::digest(session)])
    }

    pub(crate) fn note_purged(&self, sessions: &[String]) -> Result<()> {
        let note = |key| self.execute("INSERT OR IGNORE INTO purged_sessions VALUES (?)", [text::digest(key)]);
        sessions.iter().try_for_each(|key| note(key).map(drop))
    }

    /// Whether the session came into the log through hooks, or from another tool or machine.
    pub fn is_logged_otherwise(&self, session: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM sessions WHERE key = ? AND NOT is_from_transcript)", [session])
    }

    /// When the earliest turn or run that came through the host's hooks began. Those of release 0.1.0 name no host.
    pub fn first_recorded_turn(&self, host: &str, with_unnamed: bool) -> Result<Option<Millis>> {
        self.value(
            "SELECT min(at) FROM (SELECT session, started AS at FROM turns UNION ALL SELECT session, at FROM runs WHERE kind = 'turn')
             JOIN sessions s ON s.id = session WHERE NOT s.is_from_transcript AND (s.host = ? OR (s.host = '' AND ?))",
            (host, with_unnamed),
        )
    }

    /// Call it within a commit. It adds nothing that is there already, or that belongs to a session that was purged.
    pub fn add_past(&self, part: &PastPart) -> Result<()> {
        let (key, transcript, before, events) = match part {
            PastPart::End(key) => return self.note_imported(key, 0, None),
            PastPart::Events { turn, transcript, before, events } => (turn, transcript, *before, events),
        };
        let (Some(first), Some(last)) = (events.first(), events.last()) else { return Ok(()) };
        if self.imported_events(key)?.unwrap_or(0) != before || self.was_purged(&first.session)? {
            return Ok(());
        }
        let place = if before == 0 { Some(self.begin_past_turn(first, transcript)?) } else { self.past_turn(key)? };
        let Some((session, turn)) = place else { return Ok(()) };
        for event in events {
            if event.is_kept() && !self.has_row(&event.id)? {
                self.add_event(event, session, Some(turn))?;
            }
            if let EventBody::TurnEnd(end) = &event.body {
                self.set_ending(turn, end)?;
            }
        }
        if last.withheld.any() {
            self.add_withheld(turn, last.withheld)?;
        }
        // A turn that was left open would be ended later, and judged. Its dialogs are among these events.
        self.execute("UPDATE turns SET ended = ?, dialogs = NULL WHERE id = ?", [last.at, turn])?;
        self.note_imported(key, before + events.len(), Some(turn))
    }

    fn note_imported(&self, key: &str, events: usize, turn: Option<TurnId>) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO imported_parts VALUES (?, ?, ?)", (key, events as i64, turn)).map(drop)
    }

    fn begin_past_turn(&self, first: &Event, transcript: &Path) -> Result<(SessionId, TurnId)> {
        let is_new = self.find_workspace(&first.workspace)?.is_unknown();
        let ids = self.workspace_id(&first.workspace)?;
        // A project is as recent as its latest session, and not as its import.
        let sql = "UPDATE workspaces SET last_seen = ?1 WHERE id = ?2 AND (?3 OR last_seen < ?1)";
        self.execute(sql, (first.at.min(clock::now()), ids.workspace, is_new))?;
        let session = self.session_id(&first.session, ids, &first.workspace.root, false)?;
        // Its transcript has all that was redacted here, so it must never be forked.
        self.execute(
            "UPDATE sessions SET host = ?, transcript = ?, is_from_transcript = 1, sensitive = 1 WHERE id = ? AND host = ''",
            (&first.host, path_text(transcript), session.id),
        )?;
        Ok((session, self.begin_turn(session, first)?))
    }

    /// Where the earlier events of a turn went. `None` if they have expired, or their session was purged.
    fn past_turn(&self, key: &str) -> Result<Option<(SessionId, TurnId)>> {
        let sql = "SELECT s.id, w.project, t.id, s.key FROM imported_parts p JOIN turns t ON t.id = p.turn
            JOIN sessions s ON s.id = t.session JOIN workspaces w ON w.id = s.workspace WHERE p.key = ?";
        let found: Option<(i64, i64, TurnId, String)> = self.row(sql, [key], |row| row.try_into())?;
        let Some((id, project, turn, session)) = found else { return Ok(None) };
        Ok((!self.was_purged(&session)?).then_some((SessionId { id, project }, turn)))
    }

    pub fn project_moves(&self) -> Result<ProjectMoves> {
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, (row.path(1)?, row.get(2)?)));
        Ok(ProjectMoves(self.rows("SELECT old, root, at FROM project_moves", [], read)?.into_iter().collect()))
    }

    /// Transcripts go on naming the old folder, and must get the pauses and the settings of the new one.
    pub(crate) fn note_move(&self, old: &Path, new: &Path) -> Result<()> {
        let (old, new) = (path_text(old), path_text(new));
        self.execute("UPDATE project_moves SET root = ? WHERE root = ?", [&new, &old])?;
        let sql = "INSERT OR REPLACE INTO project_moves VALUES (?, ?, ?)";
        self.execute(sql, (text::digest(&old), new, clock::now())).map(drop)
    }
}
