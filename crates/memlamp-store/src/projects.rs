//! The projects that memlamp has seen.

use memlamp_core::clock::{self, Millis};
use memlamp_core::launch::Launch;
use memlamp_core::project::Workspace;

use crate::database::{Columns, Read, path_text};
use crate::{Result, Store};

/// Stands for a project that was never seen, and matches no row.
const UNKNOWN: i64 = -1;

impl Store {
    /// The project's id, for a filter.
    pub(crate) fn find_project(&self, workspace: &Workspace) -> Result<i64> {
        let identity = (path_text(&workspace.root), path_text(&workspace.config_dir));
        let id = self.row("SELECT id FROM projects WHERE root = ? AND config_dir = ?", identity, |row| row.get(0))?;
        Ok(id.unwrap_or(UNKNOWN))
    }

    /// Notes that the project is in use, and returns its id.
    pub(crate) fn see_project(&self, workspace: &Workspace) -> Result<i64> {
        self.value(
            "INSERT INTO projects (root, config_dir, memory_dir, last_seen) VALUES (?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET memory_dir = excluded.memory_dir, last_seen = excluded.last_seen RETURNING id",
            (
                path_text(&workspace.root),
                path_text(&workspace.config_dir),
                path_text(&workspace.memory_dir),
                clock::now(),
            ),
        )
    }

    /// The project's id. Unlike [`Self::see_project`], it writes nothing if the project is known.
    pub(crate) fn project_id(&self, workspace: &Workspace) -> Result<i64> {
        match self.find_project(workspace)? {
            UNKNOWN => self.see_project(workspace),
            id => Ok(id),
        }
    }

    /// Each project, seen from its main checkout, with when it was last used. The most recent comes first.
    pub fn projects(&self) -> Result<Vec<(Workspace, Millis)>> {
        let sql = "SELECT root, root, config_dir, memory_dir, last_seen FROM projects ORDER BY last_seen DESC";
        self.rows(sql, [], |row| Ok((workspace(row)?, row.get(4)?)))
    }

    /// How the latest sessions' clients were started, the newest first.
    pub fn latest_launches(&self) -> Result<Vec<Launch>> {
        self.rows("SELECT launch FROM sessions WHERE launch IS NOT NULL ORDER BY id DESC LIMIT 100", [], |row| {
            row.json(0)
        })
    }

    /// Gives all that is known of `old` to `new`, and returns the number of log rows that moved.
    pub fn relink(&self, old: &Workspace, new: &Workspace) -> Result<u32> {
        self.atomically(|| {
            let ids = (self.find_project(old)?, self.see_project(new)?);
            let rows = self.execute("UPDATE events SET project = ?2 WHERE project = ?1", ids)?;
            for table in ["sessions", "event_files", "runs"] {
                self.execute(&format!("UPDATE OR IGNORE {table} SET project = ?2 WHERE project = ?1"), ids)?;
            }
            self.execute("DELETE FROM projects WHERE id = ?1 AND id NOT IN (SELECT project FROM sessions)", [ids.0])?;
            for (old, new) in [(&old.memory_dir, &new.memory_dir), (&old.root, &new.root)] {
                let (old, new) = (path_text(old), path_text(new));
                for (table, column) in [("changes", "path"), ("uses", "path"), ("sessions", "worktree")] {
                    let sql = format!(
                        "UPDATE OR REPLACE {table} SET {column} = ?2 || substr({column}, length(?1) + 1)
                         WHERE {column} = ?1 OR substr({column}, 1, length(?1) + 1) = ?1 || ?3"
                    );
                    self.execute(&sql, (&old, &new, std::path::MAIN_SEPARATOR_STR))?;
                }
            }
            Ok(rows as u32)
        })
    }
}

/// Reads the root, the worktree, the config folder and the memory folder, from the first four columns.
pub(crate) fn workspace(row: &rusqlite::Row) -> Read<Workspace> {
    Ok(Workspace { root: row.path(0)?, worktree: row.path(1)?, config_dir: row.path(2)?, memory_dir: row.path(3)? })
}
