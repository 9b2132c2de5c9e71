//! The projects that memlamp has seen, each with a workspace for every config folder that it was used under.

use std::path::Path;

use memlamp_core::clock::{self, Millis};
use memlamp_core::launch::Launch;
use memlamp_core::project::Workspace;

use crate::database::{Columns, Read, path_text};
use crate::{Result, Store};

/// Stands for one that was never seen, and matches no row.
const UNKNOWN: i64 = -1;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WorkspaceId {
    pub project: i64,
    pub workspace: i64,
}

impl WorkspaceId {
    pub fn is_unknown(self) -> bool {
        self.workspace == UNKNOWN
    }
}

impl Store {
    /// The project's id, for a filter.
    pub(crate) fn find_project(&self, root: &Path) -> Result<i64> {
        Ok(self.row("SELECT id FROM projects WHERE root = ?", [path_text(root)], |row| row.get(0))?.unwrap_or(UNKNOWN))
    }

    /// The workspace's ids, for a filter.
    pub(crate) fn find_workspace(&self, workspace: &Workspace) -> Result<WorkspaceId> {
        let ids = self.row(
            "SELECT p.id, w.id FROM projects p JOIN workspaces w ON w.project = p.id WHERE root = ? AND config_dir = ?",
            (path_text(&workspace.root), path_text(&workspace.config_dir)),
            |row| Ok(WorkspaceId { project: row.get(0)?, workspace: row.get(1)? }),
        )?;
        Ok(ids.unwrap_or(WorkspaceId { project: UNKNOWN, workspace: UNKNOWN }))
    }

    /// Notes that the workspace is in use.
    pub(crate) fn see_workspace(&self, workspace: &Workspace) -> Result<WorkspaceId> {
        let project = match self.find_project(&workspace.root)? {
            UNKNOWN => self.insert("INSERT INTO projects (root) VALUES (?)", [path_text(&workspace.root)])?,
            known => known,
        };
        let workspace = self.value(
            "INSERT INTO workspaces (project, config_dir, memory_dir, last_seen) VALUES (?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET memory_dir = excluded.memory_dir, last_seen = excluded.last_seen RETURNING id",
            (project, path_text(&workspace.config_dir), path_text(&workspace.memory_dir), clock::now()),
        )?;
        Ok(WorkspaceId { project, workspace })
    }

    /// Unlike [`Self::see_workspace`], it writes nothing if the workspace is known.
    pub(crate) fn workspace_id(&self, workspace: &Workspace) -> Result<WorkspaceId> {
        match self.find_workspace(workspace)? {
            WorkspaceId { workspace: UNKNOWN, .. } => self.see_workspace(workspace),
            known => Ok(known),
        }
    }

    /// Each workspace, seen from its main checkout, with when it was last used. The most recent comes first.
    pub fn workspaces(&self) -> Result<Vec<(Workspace, Millis)>> {
        let sql = "SELECT root, root, config_dir, memory_dir, last_seen FROM workspaces w
            JOIN projects p ON p.id = w.project ORDER BY last_seen DESC";
        self.rows(sql, [], |row| Ok((workspace(row)?, row.get(4)?)))
    }

    /// How the latest sessions' clients were started, with each one's host, the newest first.
    pub fn latest_launches(&self) -> Result<Vec<(String, Launch)>> {
        self.rows("SELECT host, launch FROM sessions WHERE launch IS NOT NULL ORDER BY id DESC LIMIT 100", [], |row| {
            Ok((row.get(0)?, row.json(1)?))
        })
    }

    /// Gives all that is known of `old` to `new`, and returns the number of log rows that moved. `personal` is the path
    /// of the personal memory folder before and after.
    pub fn relink(&self, old: &Workspace, new: &Workspace, personal: [&Path; 2]) -> Result<u32> {
        self.atomically(|| {
            let (from, to) = (self.find_workspace(old)?, self.see_workspace(new)?);
            let projects = [self.find_project(&old.root)?, to.project];
            let rows = self.execute("UPDATE events SET project = ?2 WHERE project = ?1", projects)?;
            self.execute("UPDATE OR IGNORE event_files SET project = ?2 WHERE project = ?1", projects)?;
            self.execute("UPDATE runs SET project = ?2 WHERE project = ?1", projects)?;
            self.execute("UPDATE stops SET project = ?2 WHERE project = ?1", projects)?;
            for table in ["sessions", "runs", "suggestions"] {
                let sql = format!("UPDATE OR IGNORE {table} SET workspace = ?2 WHERE workspace = ?1");
                self.execute(&sql, [from.workspace, to.workspace])?;
            }
            let sql = "DELETE FROM workspaces WHERE id = ? AND id NOT IN (SELECT workspace FROM sessions)";
            self.execute(sql, [from.workspace])?;
            self.execute(
                "DELETE FROM projects WHERE id = ? AND id NOT IN (SELECT project FROM workspaces)",
                [from.project],
            )?;

            self.note_move(&old.root, &new.root)?;
            let roots = [old.root.as_path(), &new.root];
            for (table, column) in [("changes", "path"), ("uses", "path"), ("agent_writes", "path")] {
                self.move_paths(table, column, personal)?;
                self.move_paths(table, column, roots)?;
            }
            for (table, column) in [("sessions", "worktree"), ("memories", "folder"), ("seen_folders", "folder")] {
                self.move_paths(table, column, roots)?;
            }
            self.move_paths("check_marks", "root", roots)?;
            self.move_paths("suggestions", "worktree", roots)?;
            Ok(rows as u32)
        })
    }

    /// Rewrites each path in a column that is `old` or is below it.
    fn move_paths(&self, table: &str, column: &str, [old, new]: [&Path; 2]) -> Result<()> {
        let sql = format!(
            "UPDATE OR REPLACE {table} SET {column} = ?2 || substr({column}, length(?1) + 1)
             WHERE {column} = ?1 OR substr({column}, 1, length(?1) + 1) = ?1 || ?3"
        );
        self.execute(&sql, (path_text(old), path_text(new), std::path::MAIN_SEPARATOR_STR)).map(drop)
    }
}

/// Reads the root, the worktree, the config folder and the memory folder, from the first four columns.
pub(crate) fn workspace(row: &rusqlite::Row) -> Read<Workspace> {
    Ok(Workspace { root: row.path(0)?, worktree: row.path(1)?, config_dir: row.path(2)?, memory_dir: row.path(3)? })
}
