//! The files of a write that is under way. Any that a start finds here are taken back.

use std::path::PathBuf;

use memlamp_core::file_change::FileChange;

use crate::database::{Columns, path_text};
use crate::{Change, Result, Store};

impl Store {
    pub fn open_journal(&self, changes: &[Change]) -> Result<()> {
        self.atomically(|| {
            for Change { file: FileChange { path, before, after }, link, .. } in changes {
                let values = (path_text(path), before, after, link.as_deref().map(path_text));
                self.execute("INSERT INTO journal VALUES (?, ?, ?, ?)", values)?;
            }
            Ok(())
        })
    }

    /// Each change, with the target of the symlink that its file is or was.
    pub fn journal(&self) -> Result<Vec<(FileChange, Option<PathBuf>)>> {
        self.rows("SELECT path, before, after, link FROM journal ORDER BY rowid", [], |row| {
            Ok((FileChange { path: row.path(0)?, before: row.get(1)?, after: row.get(2)? }, row.optional_path(3)?))
        })
    }

    pub fn close_journal(&self) -> Result<()> {
        self.execute("DELETE FROM journal", []).map(drop)
    }
}
