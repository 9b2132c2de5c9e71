//! What an entry changed, and the journal of a write that is under way.

use std::path::Path;

use memlamp_core::clock;
use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Obstacle, Origin, RunId, RunSource, RunState};
use memlamp_core::memory::Place;
use memlamp_core::project::Workspace;

use crate::database::{Columns, Read, path_text, to_json};
use crate::{Result, Store, replay};

/// A change to one memory file.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub file: FileChange,
    pub place: Place,
    pub origin: Origin,
}

/// An entry that does not come from a turn.
#[derive(Debug, Clone)]
pub struct NewEntry<'a> {
    pub workspace: &'a Workspace,
    /// The session whose agent asked for it.
    pub session: Option<&'a str>,
    pub source: RunSource,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub state: RunState,
    pub obstacle: Option<Obstacle>,
    pub reason: String,
}

impl Outcome {
    pub fn new(state: RunState, reason: impl Into<String>) -> Self {
        Self { state, obstacle: None, reason: reason.into() }
    }
}

fn file_change(row: &rusqlite::Row) -> Read<FileChange> {
    Ok(FileChange { path: row.path(0)?, before: row.get(1)?, after: row.get(2)? })
}

impl Store {
    /// Call it in the same commit as [`Self::set_outcome`].
    pub fn add_entry(&self, entry: &NewEntry) -> Result<RunId> {
        self.insert(
            "INSERT INTO runs (project, session, source, state, at, changed_at)
             VALUES (?1, (SELECT id FROM sessions WHERE key = ?2 AND project = ?1), ?3, 'updated', ?4, ?4)",
            (self.project_id(entry.workspace)?, entry.session, <&str>::from(entry.source), clock::now()),
        )
    }

    pub fn set_outcome(&self, run: RunId, outcome: &Outcome) -> Result<()> {
        // `changed_at` orders entries for undo, so it grows even when the clock jumps back.
        self.execute(
            "UPDATE runs SET state = ?1, obstacle = ?2, reason = ?3,
             changed_at = max(?4, coalesce((SELECT max(changed_at) + 1 FROM runs WHERE state = ?1), 0)) WHERE id = ?5",
            (<&str>::from(outcome.state), outcome.obstacle.map(<&str>::from), &outcome.reason, clock::now(), run),
        )
        .map(drop)
    }

    pub fn set_changes(&self, run: RunId, changes: &[Change]) -> Result<()> {
        self.atomically(|| {
            self.execute("DELETE FROM changes WHERE run = ?", [run])?;
            self.execute("UPDATE runs SET added = 0, removed = 0 WHERE id = ?", [run])?;
            self.add_changes(run, changes)
        })
    }

    /// Call it within a commit.
    pub fn add_changes(&self, run: RunId, changes: &[Change]) -> Result<()> {
        for Change { file, place, origin } in changes {
            let (added, removed) = replay::line_counts(file);
            self.execute(
                "INSERT INTO changes (run, path, place, added, removed, origin, before, after)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    run,
                    path_text(&file.path),
                    place.to_string(),
                    added,
                    removed,
                    to_json(origin),
                    &file.before,
                    &file.after,
                ),
            )?;
            self.execute(
                "UPDATE runs SET added = added + ?, removed = removed + ? WHERE id = ?",
                (added, removed, run),
            )?;
        }
        Ok(())
    }

    pub fn changes(&self, run: RunId) -> Result<Vec<Change>> {
        self.rows("SELECT path, before, after, place, origin FROM changes WHERE run = ? ORDER BY id", [run], |row| {
            Ok(Change { file: file_change(row)?, place: row.parsed(3)?, origin: row.json(4)? })
        })
    }

    /// The origins of the changes to a memory that stand, newest first.
    pub fn origins(&self, memory: &Path) -> Result<Vec<Origin>> {
        self.rows(
            "SELECT c.origin FROM changes c JOIN runs r ON r.id = c.run WHERE c.path = ? AND r.state = 'updated'
             AND c.id > coalesce((SELECT max(d.id) FROM changes d JOIN runs u ON u.id = d.run WHERE d.path = c.path
                AND d.after IS NULL AND u.state = 'updated' AND u.source != 'outside'), 0)
             ORDER BY c.id DESC LIMIT 8",
            [path_text(memory)],
            |row| row.json(0),
        )
    }

    /// Whether an import has brought a file to this path before, and was not undone.
    pub fn was_imported(&self, memory: &Path, content: &[u8]) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes c JOIN runs r ON r.id = c.run
             WHERE c.path = ? AND c.after = ? AND r.source = 'import' AND r.state = 'updated')",
            (path_text(memory), content),
        )
    }

    pub fn open_journal(&self, files: &[FileChange]) -> Result<()> {
        self.atomically(|| {
            files.iter().try_for_each(|FileChange { path, before, after }| {
                self.execute("INSERT INTO journal VALUES (?, ?, ?)", (path_text(path), before, after)).map(drop)
            })
        })
    }

    pub fn journal(&self) -> Result<Vec<FileChange>> {
        self.rows("SELECT path, before, after FROM journal ORDER BY rowid", [], file_change)
    }

    pub fn close_journal(&self) -> Result<()> {
        self.execute("DELETE FROM journal", []).map(drop)
    }
}
