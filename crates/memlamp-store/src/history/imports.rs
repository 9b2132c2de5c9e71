//! The versions that memory files have had, by which an import tells a newer one from a conflict.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::history::Origin;

use super::changes::STANDING;
use super::memories::key;
use crate::database::Columns;
use crate::{Result, Store};

const MOST_VERSIONS: u32 = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportedVersion {
    /// Of its bytes.
    pub digest: String,
    /// When it was last changed on the machine that exported it, if the export said.
    pub modified: Option<Millis>,
}

impl Store {
    /// What imports have written to each path, oldest first, unless that was undone.
    pub fn imported_versions(&self) -> Result<HashMap<PathBuf, Vec<ImportedVersion>>> {
        let sql = format!(
            "SELECT c.path, v.digest, c.origin FROM changes c {STANDING} JOIN contents v ON v.id = c.after
             WHERE r.kind = 'import' ORDER BY c.sequence"
        );
        let mut versions = HashMap::<_, Vec<_>>::new();
        self.rows(&sql, [], |row| {
            let modified = row.json::<Option<Origin>>(2)?.and_then(|origin| origin.exported_version);
            versions.entry(row.path(0)?).or_default().push(ImportedVersion { digest: row.get(1)?, modified });
            Ok(())
        })?;
        Ok(versions)
    }

    /// The digests of the latest versions that the memory at this path has had, less those that were undone.
    pub fn versions_of(&self, memory: &Path) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT v.digest FROM memories m JOIN changes c ON c.memory = m.id {STANDING}
             JOIN contents v ON v.id IN (c.before, c.after) WHERE m.folder = ? AND m.name = ?
             GROUP BY v.digest ORDER BY max(c.sequence) DESC, v.digest LIMIT {MOST_VERSIONS}"
        );
        self.rows(&sql, key(memory), |row| row.get(0))
    }
}
