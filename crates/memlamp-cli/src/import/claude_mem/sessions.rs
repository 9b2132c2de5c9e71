//! Which folder each of claude-mem's sessions ran in. It keeps only the folder's name, so paths in the session's
//! records have to tell the rest.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use memlamp_core::project::Workspace;

use super::database::{Database, Record, Table};
use crate::import::mapping::{self, Mapping, with_slashes};

#[derive(Default)]
pub struct Sessions {
    /// By Claude Code's id.
    all: HashMap<String, Session>,
    /// From claude-mem's id to Claude Code's.
    aliases: HashMap<String, String>,
    prompted: HashSet<String>,
}

#[derive(Default)]
struct Session {
    /// A folder's name, or `parent/name` for a worktree.
    project: String,
    merged_into: Option<String>,
    folder: Option<String>,
}

pub struct Placed {
    /// The folder on the machine that claude-mem ran on, with forward slashes.
    pub old_folder: Option<String>,
    /// The project here, or its name and why it cannot be found.
    pub workspace: Result<Workspace, (String, String)>,
}

impl Sessions {
    pub fn read(database: &Database) -> Result<Self> {
        let mut sessions = Self::default();
        for table in [Table::SdkSessions, Table::ToolUses, Table::Observations, Table::SessionSummaries] {
            database.each(table, |record| {
                sessions.learn(table, record);
                Ok(())
            })?;
        }
        database.each(Table::UserPrompts, |record| {
            sessions.prompted.extend(sessions.id(record));
            Ok(())
        })?;
        Ok(sessions)
    }

    pub fn id(&self, record: &Record) -> Option<String> {
        let by_alias = || record.memory_session().map(|id| self.aliases.get(&*id).cloned().unwrap_or(id.into_owned()));
        record.client_session().map(Into::into).or_else(by_alias)
    }

    pub fn has_prompts(&self, id: &str) -> bool {
        self.prompted.contains(id)
    }

    fn learn(&mut self, table: Table, record: &Record) {
        let Some(id) = self.id(record) else { return };
        if table == Table::SdkSessions {
            self.aliases.extend(record.memory_session().map(|alias| (alias.into_owned(), id.clone())));
        }
        let session = self.all.entry(id).or_default();
        if session.project.is_empty() {
            session.project = record.text("project").unwrap_or_default().into_owned();
        }
        if let Some(project) = record.text("merged_into_project") {
            session.merged_into = Some(project.into_owned());
        }
        if session.folder.is_none() {
            let files = ["files_modified", "files_edited", "files_read"].into_iter().flat_map(|list| record.list(list));
            let name = mapping::last_part(&session.project);
            // A package is often named after its project, as in `/code/shop/shop/app.py`.
            let outside_package = |folder: String| match folder.strip_suffix(&format!("/{name}")) {
                Some(parent) if mapping::last_part(parent) == name => parent.to_owned(),
                _ => folder,
            };
            let by_files = || files.filter_map(|file| folder_named(name, &file)).map(outside_package).next();
            session.folder = record.text("cwd").and_then(|cwd| folder_named(name, &cwd)).or_else(by_files);
        }
    }

    pub fn place(&self, mapping: &mut Mapping) -> HashMap<String, Placed> {
        let mut folders = HashMap::<_, BTreeSet<_>>::new();
        for session in self.all.values() {
            folders.entry(session.project.as_str()).or_default().extend(session.folder.as_deref());
        }
        let mut place = |session: &Session| {
            let parent = session.project.split('/').next().unwrap_or_default();
            let name = session.merged_into.as_deref().unwrap_or(parent);
            let own = session.folder.as_deref();
            // A worktree may be gone by now, and then its sessions go where those of its repository do.
            let of_name = Vec::from_iter(folders.get(name).into_iter().flatten().copied());
            let sole =
                of_name.first().copied().filter(|_| of_name.len() == 1 && (own.is_none() || name != session.project));
            let found = (mapping.given(&session.project, own).or_else(|| mapping.given(name, sole)))
                .or_else(|| own.into_iter().chain(sole).find_map(|folder| mapping.in_place(folder)));
            let why = || match sole.or(own) {
                Some(folder) => format!("its folder was {folder}, which is not on this machine"),
                None if of_name.is_empty() => "claude-mem did not keep its folder".to_owned(),
                None => format!("they could belong to {}", of_name.join(" or ")),
            };
            let key = own.filter(|_| of_name.len() > 1).unwrap_or(name);
            let workspace = found.ok_or_else(|| (name.to_owned(), format!("{}; {}", why(), mapping::remedy(key))));
            Placed { old_folder: own.or(sole).map(str::to_owned), workspace }
        };
        self.all.iter().map(|(id, session)| (id.clone(), place(session))).collect()
    }
}

/// The nearest folder called `name` that an absolute path is in.
fn folder_named(name: &str, path: &str) -> Option<String> {
    let path = with_slashes(path) + "/";
    let end = path.rfind(&format!("/{name}/")).filter(|_| is_absolute(&path) && !name.is_empty())? + 1 + name.len();
    Some(path[..end].to_owned())
}

/// On any platform. `path` has forward slashes.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}
