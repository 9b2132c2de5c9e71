//! When each memory was last recalled.

use std::path::Path;

use memlamp_core::clock::Millis;

use crate::database::path_text;
use crate::{Result, Store};

impl Store {
    pub fn record_use(&self, memory: &Path, at: Millis, why: &str) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO uses VALUES (?, ?, ?)", (path_text(memory), at, why)).map(drop)
    }

    /// When a memory was last recalled, and why.
    pub fn last_use(&self, memory: &Path) -> Result<Option<(Millis, String)>> {
        self.row("SELECT at, why FROM uses WHERE path = ?", [path_text(memory)], |row| row.try_into())
    }
}
