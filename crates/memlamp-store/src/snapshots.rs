//! Each memory file as it was last seen, which is what an edit from outside is measured against.

use std::collections::HashMap;
use std::path::Path;

use memlamp_core::project;

use crate::database::path_text;
use crate::{Result, Store};

fn key(file: &Path) -> (String, String) {
    (path_text(file.parent().unwrap_or(file)), project::name_of(file))
}

impl Store {
    /// Each file's stamp by its name, or `None` if the folder has never been looked at.
    pub fn snapshot_stamps(&self, folder: &Path) -> Result<Option<HashMap<String, String>>> {
        if !self.has_snapshots(folder)? {
            return Ok(None);
        }
        let folder = [path_text(folder)];
        let stamps = self.rows("SELECT name, stamp FROM snapshots WHERE folder = ?", folder, |row| row.try_into())?;
        Ok(Some(stamps.into_iter().collect::<HashMap<String, String>>()))
    }

    pub fn has_snapshots(&self, folder: &Path) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM snapshot_folders WHERE folder = ?)", [path_text(folder)])
    }

    pub fn mark_snapshots_complete(&self, folder: &Path) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO snapshot_folders VALUES (?)", [path_text(folder)]).map(drop)
    }

    pub fn snapshot(&self, file: &Path) -> Result<Option<Vec<u8>>> {
        self.row("SELECT bytes FROM snapshots WHERE folder = ? AND name = ?", key(file), |row| row.get(0))
    }

    /// An empty stamp makes the next look compare the bytes.
    pub fn set_snapshot(&self, file: &Path, stamp: &str, bytes: Option<&[u8]>) -> Result<()> {
        let (folder, name) = key(file);
        match bytes {
            Some(bytes) => {
                self.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)", (folder, name, stamp, bytes))
            }
            None => self.execute("DELETE FROM snapshots WHERE folder = ? AND name = ?", (folder, name)),
        }
        .map(drop)
    }

    /// The next look at the folder takes it as it is.
    pub fn forget_snapshots(&self, folder: &Path) -> Result<()> {
        self.atomically(|| {
            self.execute("DELETE FROM snapshots WHERE folder = ?", [path_text(folder)])?;
            self.execute("DELETE FROM snapshot_folders WHERE folder = ?", [path_text(folder)]).map(drop)
        })
    }
}
