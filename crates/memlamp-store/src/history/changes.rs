//! What each entry changed, in a sequence that is set once.

use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::file_change::FileChange;
use memlamp_core::history::{MemoryId, Origin, RunId, RunKind};
use memlamp_core::memory::Place;
use memlamp_core::text;
use memlamp_folders::diff;
use rusqlite::Params;

use crate::database::{Columns, path_text, to_json};
use crate::{Result, Store};

/// A change to one memory file. A move is two of them, a deletion and a creation, with one identity.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub file: FileChange,
    pub place: Place,
    pub origin: Origin,
    pub identity: Identity,
    /// The target of the symlink that the file is, was, or is to be.
    pub link: Option<PathBuf>,
    /// The file's own time, for an edit from outside.
    pub modified: Option<Millis>,
}

/// Which memory a change is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Identity {
    /// The one at the change's path, or a new one if the change creates the file.
    AtPath,
    /// The one at this other path.
    MovedFrom(PathBuf),
    Known(MemoryId),
}

impl Change {
    pub fn new(file: FileChange, place: Place) -> Self {
        Self { file, place, origin: Origin::default(), identity: Identity::AtPath, link: None, modified: None }
    }

    pub fn memory(&self) -> Option<MemoryId> {
        if let Identity::Known(id) = self.identity { Some(id) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct StoredChange {
    pub sequence: i64,
    pub change: Change,
}

/// One occasion on which a run's changes were written, or its draft.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Write {
    pub run: RunId,
    pub kind: RunKind,
    /// 0 is a draft, which never reached the files.
    pub number: u32,
    /// The sequence number and the memory of each change.
    pub changes: Vec<(i64, Option<MemoryId>)>,
}

/// Joins each change to its run, and keeps those that are in effect.
pub(super) const STANDING: &str = "JOIN runs r ON r.id = c.run AND r.writes = c.write AND r.state = 'updated'";

impl Store {
    pub(crate) fn content_id(&self, bytes: &[u8]) -> Result<i64> {
        let digest = text::digest(bytes);
        match self.row("SELECT id FROM contents WHERE digest = ?", [&digest], |row| row.get(0))? {
            Some(id) => Ok(id),
            None => self.insert("INSERT INTO contents (digest, bytes) VALUES (?, ?)", (digest, bytes)),
        }
    }

    /// Replaces the run's draft. With no changes it has none.
    pub fn set_draft(&self, run: RunId, changes: &[Change]) -> Result<()> {
        self.atomically(|| {
            self.execute("DELETE FROM changes WHERE run = ? AND write = 0", [run])?;
            self.count_lines(run)?;
            for change in changes {
                let known = self.memory_at(&change.file.path)?.filter(|_| change.file.before.is_some());
                let identity = known.map_or(Identity::AtPath, |known| Identity::Known(known.id));
                self.add_changes(run, &[Change { identity, ..change.clone() }])?;
            }
            Ok(())
        })
    }

    /// Begins another write of the run, in the place of its draft. Earlier writes stay, for a purge to follow.
    pub fn begin_write(&self, run: RunId) -> Result<()> {
        self.execute("DELETE FROM changes WHERE run = ? AND write = 0", [run])?;
        self.execute("UPDATE runs SET writes = writes + 1, added = 0, removed = 0 WHERE id = ?", [run]).map(drop)
    }

    /// Adds to the run's latest write. Call it within a commit, after [`Self::track`].
    pub fn add_changes(&self, run: RunId, changes: &[Change]) -> Result<()> {
        for change in changes {
            let sql = "INSERT INTO changes (run, write, path, place, added, removed)
                SELECT id, writes, '', '', 0, 0 FROM runs WHERE id = ?";
            let (added, removed) = self.fill_change(self.insert(sql, [run])?, change)?;
            self.execute(
                "UPDATE runs SET added = added + ?, removed = removed + ? WHERE id = ?",
                (added, removed, run),
            )?;
        }
        Ok(())
    }

    /// Sets all that a stored change says, and returns its lines added and removed.
    pub(crate) fn fill_change(&self, sequence: i64, change: &Change) -> Result<(u32, u32)> {
        let content = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(|bytes| self.content_id(bytes)).transpose();
        let (added, removed) = diff::line_counts(&change.file);
        self.execute(
            "UPDATE changes SET memory = ?, path = ?, place = ?, added = ?, removed = ?, before = ?, after = ?,
             modified = ?, link = ?, origin = ? WHERE sequence = ?",
            (
                change.memory(),
                path_text(&change.file.path),
                change.place.to_string(),
                added,
                removed,
                content(&change.file.before)?,
                content(&change.file.after)?,
                change.modified,
                change.link.as_deref().map(path_text),
                (change.origin != Origin::default()).then(|| to_json(&change.origin)),
                sequence,
            ),
        )?;
        Ok((added, removed))
    }

    pub(crate) fn count_lines(&self, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET (added, removed) = (SELECT coalesce(sum(added), 0), coalesce(sum(removed), 0)
            FROM changes WHERE run = runs.id AND write = runs.writes) WHERE id = ?";
        self.execute(sql, [run]).map(drop)
    }

    fn select_changes(&self, rest: &str, params: impl Params) -> Result<Vec<StoredChange>> {
        let sql = format!(
            "SELECT c.sequence, c.path, (SELECT bytes FROM contents WHERE id = c.before),
             (SELECT bytes FROM contents WHERE id = c.after), c.place, c.origin, c.memory, c.link, c.modified
             FROM changes c {rest} ORDER BY c.sequence"
        );
        self.rows(&sql, params, |row| {
            let change = Change {
                file: FileChange { path: row.path(1)?, before: row.get(2)?, after: row.get(3)? },
                place: row.parsed(4)?,
                origin: row.json::<Option<Origin>>(5)?.unwrap_or_default(),
                identity: row.get::<_, Option<MemoryId>>(6)?.map_or(Identity::AtPath, Identity::Known),
                link: row.optional_path(7)?,
                modified: row.get(8)?,
            };
            Ok(StoredChange { sequence: row.get(0)?, change })
        })
    }

    /// The changes of the run's latest write, or else of its draft.
    pub fn changes(&self, run: RunId) -> Result<Vec<StoredChange>> {
        self.select_changes("WHERE c.run = ?1 AND c.write = (SELECT writes FROM runs WHERE id = ?1)", [run])
    }

    pub fn changes_in(&self, write: &Write) -> Result<Vec<StoredChange>> {
        self.select_changes("WHERE c.run = ? AND c.write = ?", (write.run, write.number))
    }

    /// The changes that memlamp has made to a memory since the one with this number, and that are in effect.
    pub fn later_changes(&self, memory: MemoryId, sequence: i64) -> Result<Vec<StoredChange>> {
        let rest = format!("{STANDING} WHERE c.memory = ? AND c.sequence > ? AND r.kind != 'outside'");
        self.select_changes(&rest, [memory, sequence])
    }

    /// Every write and draft from the one that holds this change on, in order.
    pub fn writes_from(&self, sequence: i64) -> Result<Vec<Write>> {
        let sql = "SELECT c.run, r.kind, c.write, c.sequence, c.memory FROM changes c JOIN runs r ON r.id = c.run
            WHERE c.sequence >= ? ORDER BY c.sequence";
        let mut writes: Vec<Write> = Vec::new();
        self.rows(sql, [sequence], |row| {
            let (run, number, change) = (row.get(0)?, row.get(2)?, (row.get(3)?, row.get(4)?));
            match writes.last_mut().filter(|last| (last.run, last.number) == (run, number)) {
                Some(last) => last.changes.push(change),
                None => writes.push(Write { run, kind: row.parsed(1)?, number, changes: vec![change] }),
            }
            Ok(())
        })?;
        Ok(writes)
    }

    /// The origins of the changes in effect to the memory at this path, newest first.
    pub fn origins(&self, memory: &Path) -> Result<Vec<Origin>> {
        let sql = format!(
            "SELECT c.origin FROM memories m JOIN changes c ON c.memory = m.id {STANDING}
             WHERE m.folder = ? AND m.name = ? AND c.after IS NOT NULL ORDER BY c.sequence DESC LIMIT 8"
        );
        self.rows(&sql, super::memories::key(memory), |row| Ok(row.json::<Option<Origin>>(0)?.unwrap_or_default()))
    }

    /// The origin of the change that made the memory at this path, if the history has that change.
    pub fn creation_origin(&self, memory: &Path) -> Result<Option<Origin>> {
        let sql = "SELECT c.origin FROM memories m JOIN changes c ON c.memory = m.id
            WHERE m.folder = ? AND m.name = ? AND c.before IS NULL ORDER BY c.sequence LIMIT 1";
        Ok(self.row(sql, super::memories::key(memory), |row| row.json(0))?.flatten())
    }
}
