//! OpenCode's earlier sessions. Its database also holds credentials, so memlamp never opens it and asks its program.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::paths;
use memlamp_core::settings::SettingsFile;
use serde::Deserialize;

use super::OpenCode;
use crate::{FoundProject, Hooks, Past, PastSession};

/// `opencode run` denies its sessions the tools that ask the user. What our plugin adds to a message is marked synthetic.
const QUERY: &str = "SELECT id, directory, time_created, time_updated, title LIKE '%(fork #%' AS is_copy, \
    coalesce(permission LIKE '%plan_enter%', 0) AS is_unattended, \
    (SELECT min(time_created) FROM part WHERE session_id = session.id \
        AND (data ->> 'synthetic' OR data ->> 'ignored') AND data ->> 'text' LIKE 'memlamp%') AS first_hook \
    FROM session WHERE parent_id IS NULL";

#[derive(Deserialize)]
struct Row {
    id: String,
    directory: PathBuf,
    time_created: Millis,
    time_updated: Millis,
    is_copy: u8,
    is_unattended: u8,
    first_hook: Option<Millis>,
}

/// A session has no file. Its name is its id, then `@` and the time of memlamp's first words in it if there are any.
fn name_of(row: &Row) -> PathBuf {
    row.first_hook.map_or_else(|| row.id.clone(), |at| format!("{}@{at}", row.id)).into()
}

pub(super) fn id_of(name: &Path) -> String {
    name.to_string_lossy().split('@').next().unwrap_or_default().to_owned()
}

impl Past for OpenCode {
    fn stamp(&self, _: &Path) -> String {
        String::new()
    }

    /// The window asks for these, and cannot wait seconds for the program. A project shows once it has been imported.
    fn projects(&self, _: &Path, _: &SettingsFile) -> Vec<FoundProject> {
        Vec::new()
    }

    fn sessions(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<PastSession> {
        let data = paths::path_variable("XDG_DATA_HOME").unwrap_or_else(|| paths::expand_home("~/.local/share"));
        // All config folders share one database, and the program would make one where there is none.
        if config_dir != super::config_dir() || !data.join("opencode").is_dir() {
            return Vec::new();
        }
        let listed = super::print(&["db", QUERY, "--format", "json"]).unwrap_or_default();
        let mut workspaces = HashMap::new();
        let session = |row: Row| PastSession {
            transcript: name_of(&row),
            size: row.time_updated.unsigned_abs(),
            workspace: (workspaces.entry(row.directory))
                .or_insert_with_key(|folder| self.locate(folder, settings).workspace)
                .clone(),
            began: row.time_created,
            ended: row.time_updated,
            is_copy: row.is_copy != 0,
            is_unattended: row.is_unattended != 0,
            id: row.id,
        };
        serde_json::from_str::<Vec<Row>>(&listed).unwrap_or_default().into_iter().map(session).collect()
    }

    fn first_hook(&self, name: &Path) -> Option<Millis> {
        name.to_str()?.split_once('@')?.1.parse().ok()
    }
}
