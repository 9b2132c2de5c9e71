//! A memory that a merge folded into another lives on in that one, for as long as the merge is in effect.

use std::path::PathBuf;

use memlamp_core::history::MemoryId;

use crate::database::Columns;
use crate::{Result, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Merged {
    pub memory: MemoryId,
    /// Where it last was. `None` if another memory is there now.
    pub last_path: Option<PathBuf>,
    /// Where the memory that holds it now is.
    pub into: PathBuf,
}

impl Store {
    pub fn merged_memories(&self) -> Result<Vec<Merged>> {
        let sql = "WITH RECURSIVE
            merges AS MATERIALIZED (SELECT kept.memory AS kept, gone.memory AS gone, gone.path FROM suggestions g
                CROSS JOIN runs r ON r.id = g.run AND r.state = 'updated'
                CROSS JOIN changes gone ON gone.run = r.id AND gone.write = r.writes AND gone.after IS NULL
                CROSS JOIN changes kept ON kept.run = r.id AND kept.write = r.writes AND kept.after IS NOT NULL
                WHERE g.state = 'accepted' AND g.kind = 'merge' AND kept.path NOT GLOB '*MEMORY.md'),
            chains AS (SELECT * FROM merges UNION SELECT c.kept, m.gone, m.path FROM chains c JOIN merges m ON m.kept = c.gone)
            SELECT gone, path, folder, name FROM chains CROSS JOIN memories m ON m.id = kept";
        let mut all = self.rows(sql, [], |row| {
            Ok(Merged { memory: row.get(0)?, last_path: row.optional_path(1)?, into: row.path(2)?.join(row.path(3)?) })
        })?;
        for Merged { last_path, .. } in &mut all {
            if let Some(path) = last_path
                && self.memory_at(path)?.is_some()
            {
                *last_path = None;
            }
        }
        Ok(all)
    }
}
