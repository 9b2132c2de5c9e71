//! Format 3's code: gives an identity to each memory in a history that knew them only by their paths.
//!
//! It uses no other part of the store, since those move on to later formats.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::memory::Document;
use memlamp_core::{paths, text};

use crate::database::{Columns, path_text};
use crate::{Result, Store};

struct OldChange {
    id: i64,
    path: PathBuf,
    place: String,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

#[derive(Default)]
struct Identities {
    last: i64,
    at_path: HashMap<PathBuf, i64>,
    /// The memories that were deleted, by their path and a digest of their last bytes.
    deleted: HashMap<(PathBuf, String), i64>,
}

pub(super) fn assign(store: &Store) -> Result<()> {
    let mut identities = Identities::default();
    let sql =
        "SELECT r.id, r.kind, r.state FROM runs r JOIN old_changes c ON c.run = r.id GROUP BY r.id ORDER BY min(c.id)";
    for (run, kind, state) in store.rows::<(i64, String, String)>(sql, [], |row| row.try_into())? {
        let sql = "SELECT id, path, place, before, after FROM old_changes WHERE run = ? ORDER BY id";
        let changes = store.rows(sql, [run], |row| {
            let (path, place) = (row.path(1)?, row.get::<_, String>(2)?);
            let path = if place == "shared" { path } else { in_resolved_folder(&path) };
            Ok(OldChange { id: row.get(0)?, path, place, before: row.get(3)?, after: row.get(4)? })
        })?;
        let is_written = ["updated", "undone"].contains(&state.as_str());
        let memories = identities.of(&changes, &kind);
        for (change, memory) in changes.iter().zip(&memories) {
            let memory = Some(memory).filter(|_| is_written || change.before.is_some());
            let contents = (content(store, &change.before)?, content(store, &change.after)?);
            store.execute(
                "INSERT INTO changes (run, write, memory, path, place, added, removed, before, after, origin)
                 SELECT run, ?, ?, ?, ?, added, removed, ?, ?, origin FROM old_changes WHERE id = ?",
                (is_written, memory, path_text(&change.path), &change.place, contents.0, contents.1, change.id),
            )?;
        }
        if state == "updated" {
            identities.follow(&changes, &memories);
        }
    }
    carry_snapshots(store, &mut identities)?;
    store.batch("DROP TABLE old_changes; DROP TABLE snapshots")
}

impl Identities {
    fn fresh(&mut self) -> i64 {
        self.last += 1;
        self.last
    }

    fn at(&mut self, path: &Path) -> i64 {
        let id = self.at_path.get(path).copied().unwrap_or_else(|| self.fresh());
        *self.at_path.entry(path.to_owned()).or_insert(id)
    }

    /// The identity for each of one entry's changes.
    fn of(&mut self, changes: &[OldChange], kind: &str) -> Vec<i64> {
        let body = |bytes: &Vec<u8>| Document::parse(&text::decode(bytes)).body().trim().to_owned();
        let additions = changes.iter().enumerate().filter(|(_, change)| change.before.is_none());
        let mut added: HashMap<_, _> = additions.filter_map(|(at, c)| Some((body(c.after.as_ref()?), at))).collect();
        let mut ids = vec![None; changes.len()];
        for (at, change) in changes.iter().enumerate() {
            let Some(before) = &change.before else { continue };
            let moved_to = change.after.is_none().then(|| added.remove(&body(before))).flatten();
            // A relink gave the memory's earlier history its new path.
            let relinked = moved_to.filter(|_| kind == "relink").and_then(|to| self.at_path.get(&changes[to].path));
            ids[at] = Some(relinked.copied().unwrap_or_else(|| self.at(&change.path)));
            if let Some(to) = moved_to {
                ids[to] = ids[at];
            }
        }
        let mut created = |change: &OldChange| {
            let key = (change.path.clone(), text::digest(change.after.as_deref().unwrap_or_default()));
            self.deleted.remove(&key).filter(|_| kind == "outside").unwrap_or_else(|| self.fresh())
        };
        ids.into_iter().zip(changes).map(|(id, change)| id.unwrap_or_else(|| created(change))).collect()
    }

    fn follow(&mut self, changes: &[OldChange], ids: &[i64]) {
        for (change, id) in changes.iter().zip(ids) {
            if change.after.is_some() {
                self.at_path.insert(change.path.clone(), *id);
            } else {
                self.at_path.remove(&change.path);
                self.deleted
                    .insert((change.path.clone(), text::digest(change.before.as_deref().unwrap_or_default())), *id);
            }
        }
    }
}

/// A snapshot does not say which place its folder is. The next look at the folder corrects the guess.
fn carry_snapshots(store: &Store, identities: &mut Identities) -> Result<()> {
    for folder in store.rows("DELETE FROM seen_folders RETURNING folder", [], |row| row.path(0))? {
        let is_shared = folder.ends_with(".memlamp/memories");
        let resolved = if is_shared { folder.clone() } else { paths::resolve(&folder) };
        store.execute("INSERT OR IGNORE INTO seen_folders VALUES (?)", [path_text(&resolved)])?;
        let sql = "SELECT name, bytes FROM snapshots WHERE folder = ?";
        for (name, bytes) in store.rows::<(String, _)>(sql, [path_text(&folder)], |row| row.try_into())? {
            let (id, place) = (identities.at(&resolved.join(&name)), if is_shared { "shared" } else { "personal" });
            store.execute(
                "INSERT OR REPLACE INTO memories (id, folder, name, place, content) VALUES (?, ?, ?, ?, ?)",
                (id, path_text(&resolved), name, place, content(store, &bytes)?),
            )?;
        }
    }
    for path in store.rows("SELECT path FROM uses", [], |row| row.path(0))? {
        let paths = [path_text(&in_resolved_folder(&path)), path_text(&path)];
        store.execute("UPDATE OR REPLACE uses SET path = ? WHERE path = ?", paths)?;
    }
    Ok(())
}

fn in_resolved_folder(file: &Path) -> PathBuf {
    file.parent().zip(file.file_name()).map_or(file.to_owned(), |(folder, name)| paths::resolve(folder).join(name))
}

fn content(store: &Store, bytes: &Option<Vec<u8>>) -> Result<Option<i64>> {
    let Some(bytes) = bytes else { return Ok(None) };
    let digest = text::digest(bytes);
    store.execute("INSERT OR IGNORE INTO contents (digest, bytes) VALUES (?, ?)", (&digest, bytes))?;
    store.value("SELECT id FROM contents WHERE digest = ?", [digest])
}
