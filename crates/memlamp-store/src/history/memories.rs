//! The memories that exist: each one's identity, and its file as it was last seen.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::history::MemoryId;
use memlamp_core::memory::Place;
use memlamp_core::{project, text};
use rusqlite::Params;

use super::same_text::FileTimes;
use crate::database::{Columns, path_text};
use crate::{Change, Identity, Result, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownMemory {
    pub id: MemoryId,
    pub path: PathBuf,
    pub place: Place,
    pub bytes: Vec<u8>,
    /// What the file system knows the file by.
    pub file_id: Option<String>,
    pub link: Option<PathBuf>,
    /// The file's own time.
    pub modified: Option<Millis>,
    /// When its text was written, if the file has since been changed in other ways.
    pub written: Option<Millis>,
}

pub(super) fn key(file: &Path) -> (String, String) {
    (path_text(file.parent().unwrap_or(file)), project::name_of(file))
}

impl Store {
    fn select_memories(&self, condition: &str, params: impl Params) -> Result<Vec<KnownMemory>> {
        let sql = format!(
            "SELECT m.id, folder, name, place, bytes, file_id, link, modified, written
             FROM memories m JOIN contents c ON c.id = m.content WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(KnownMemory {
                id: row.get(0)?,
                path: row.path(1)?.join(row.path(2)?),
                place: row.parsed(3)?,
                bytes: row.get(4)?,
                file_id: row.get(5)?,
                link: row.optional_path(6)?,
                modified: row.get(7)?,
                written: row.get(8)?,
            })
        })
    }

    /// `None` once it has been deleted.
    pub fn memory(&self, id: MemoryId) -> Result<Option<KnownMemory>> {
        Ok(self.select_memories("m.id = ?", [id])?.pop())
    }

    pub fn memory_at(&self, path: &Path) -> Result<Option<KnownMemory>> {
        Ok(self.select_memories("folder = ? AND name = ?", key(path))?.pop())
    }

    pub fn memories_with(&self, bytes: &[u8]) -> Result<Vec<KnownMemory>> {
        self.select_memories("c.digest = ?", [text::digest(bytes)])
    }

    pub fn all_memories(&self) -> Result<Vec<KnownMemory>> {
        self.select_memories("1", [])
    }

    /// The deleted memory that last had exactly these bytes: at this path, or else anywhere in the project at `root`.
    pub fn deleted_memory_with(&self, bytes: &[u8], path: &Path, root: Option<&Path>) -> Result<Option<MemoryId>> {
        self.row(
            "SELECT c.memory FROM changes c JOIN runs r ON r.id = c.run
             WHERE c.after IS NULL AND c.before = (SELECT id FROM contents WHERE digest = ?1) AND c.write > 0
             AND (c.path = ?2 OR r.project = (SELECT id FROM projects WHERE root = ?3))
             AND c.memory NOT IN (SELECT id FROM memories) ORDER BY c.path = ?2 DESC, c.sequence DESC LIMIT 1",
            (text::digest(bytes), path_text(path), root.map(path_text)),
            |row| row.get(0),
        )
    }

    /// Notes that these changes have been made to the files, and gives each its memory's identity.
    pub fn track(&self, changes: &mut [Change]) -> Result<()> {
        let sql =
            "SELECT max((SELECT coalesce(max(id), 0) FROM memories), (SELECT coalesce(max(memory), 0) FROM changes))";
        let mut last: MemoryId = self.value(sql, [])?;
        let last_known = last;
        let mut at_path: HashMap<PathBuf, MemoryId> = HashMap::new();
        for change in changes.iter_mut() {
            let path = match &change.identity {
                Identity::Known(_) => continue,
                Identity::MovedFrom(path) => Some(path),
                Identity::AtPath => change.file.before.as_ref().map(|_| &change.file.path),
            };
            let mut known = path.and_then(|path| at_path.get(path).copied());
            if let (None, Some(path)) = (known, path) {
                known =
                    self.row("SELECT id FROM memories WHERE folder = ? AND name = ?", key(path), |row| row.get(0))?;
            }
            let id = known.unwrap_or(last + 1);
            last = last.max(id);
            at_path.extend(path.map(|path| (path.clone(), id)));
            change.identity = Identity::Known(id);
        }
        let times = changes.iter_mut().map(|change| self.carry_over(change)).collect::<Result<Vec<_>>>()?;
        let mut left_paths = HashMap::new();
        for change in changes.iter().filter(|change| change.file.after.is_none()) {
            self.execute("DELETE FROM memories WHERE folder = ? AND name = ?", key(&change.file.path))?;
            left_paths.insert(change.memory(), change.file.path.as_path());
        }
        for change in changes.iter().filter(|change| change.file.before.is_none()) {
            let moved_from = left_paths.get(&change.memory()).copied();
            // A file from outside may have been recalled before it was taken in.
            let is_new = change.memory() > Some(last_known) && change.modified.is_none();
            if moved_from.map_or(is_new, |from| from != change.file.path) {
                self.move_uses(moved_from, &change.file.path)?;
            }
        }
        for (change, FileTimes { modified, written }) in changes.iter().zip(times) {
            let (Some(after), (folder, name)) = (&change.file.after, key(&change.file.path)) else { continue };
            let link = change.link.as_deref().map(path_text);
            self.execute(
                "INSERT OR REPLACE INTO memories (id, folder, name, place, content, link, modified, written)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    change.memory(),
                    folder,
                    name,
                    change.place.to_string(),
                    self.content_id(after)?,
                    link,
                    modified,
                    written,
                ),
            )?;
        }
        Ok(())
    }

    /// Notes how the file looked from outside when it held the bytes that are known.
    pub fn set_stamp(&self, file: &Path, stamp: &str, file_id: Option<&str>) -> Result<()> {
        let (folder, name) = key(file);
        let sql = "UPDATE memories SET stamp = ?, file_id = ? WHERE folder = ? AND name = ?";
        self.execute(sql, (stamp, file_id, folder, name)).map(drop)
    }

    /// The stamp of each known file in a folder or below it, by its name from there with forward slashes.
    pub fn stamps(&self, folder: &Path) -> Result<HashMap<String, String>> {
        let sql =
            "SELECT substr(replace(substr(folder, length(?1) + 1), ?2, '/') || '/' || name, 2), stamp FROM memories
            WHERE folder = ?1 OR (folder > ?1 || ?2 AND folder < ?1 || char(unicode(?2) + 1))";
        let stamps =
            self.rows::<(String, String)>(sql, (path_text(folder), MAIN_SEPARATOR_STR), |row| row.try_into())?;
        Ok(stamps.into_iter().collect())
    }

    /// Every memory folder that has been looked at.
    pub fn seen_folders(&self) -> Result<Vec<PathBuf>> {
        self.rows("SELECT folder FROM seen_folders", [], |row| row.path(0))
    }

    /// The root of the project in which the memory at this path was made, if memlamp made it.
    pub fn project_that_made(&self, memory: &Path) -> Result<Option<PathBuf>> {
        self.row(
            "SELECT p.root FROM memories m JOIN changes c ON c.memory = m.id JOIN runs r ON r.id = c.run
             JOIN projects p ON p.id = r.project WHERE m.folder = ? AND m.name = ? AND c.before IS NULL
             AND r.kind != 'outside' ORDER BY c.sequence LIMIT 1",
            key(memory),
            |row| row.path(0),
        )
    }

    /// Where the memories now are that the user moved from a project's personal folder to one of its worktrees.
    pub fn shared_by_user(&self, root: &Path) -> Result<Vec<PathBuf>> {
        self.rows(
            "SELECT folder, name FROM memories m WHERE place = 'shared' AND EXISTS (SELECT 1 FROM changes c
                JOIN runs r ON r.id = c.run JOIN projects p ON p.id = r.project
                WHERE c.memory = m.id AND r.kind = 'share' AND p.root = ?) ORDER BY folder, name",
            [path_text(root)],
            |row| Ok(row.path(0)?.join(row.path(1)?)),
        )
    }

    /// Whether all of the folder's files have been looked at once, so that a difference is an edit.
    pub fn has_seen(&self, folder: &Path) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM seen_folders WHERE folder = ?)", [path_text(folder)])
    }

    pub fn mark_seen(&self, folder: &Path) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO seen_folders VALUES (?)", [path_text(folder)]).map(drop)
    }
}
