//! The projects that the hosts have and that memlamp may never have seen a session of. Nothing of them is stored.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::clock::Millis;
use memlamp_core::paths::{self, Paths};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_hosts::FoundProject;
use memlamp_store::Store;
use parking_lot::Mutex;

use crate::context::{Configuration, Context};
use crate::setup::HostFolder;
use crate::{Result, setup};

/// A project's folder may move, or its own settings change, without the host's folder showing it.
const KEPT: Duration = Duration::from_secs(60);

/// Of every host that the user has not switched off.
pub(crate) fn past_folders(paths: &Paths, store: Option<&Store>) -> Vec<HostFolder> {
    let mut folders = Vec::new();
    for &host in memlamp_hosts::ALL.iter().filter(|host| !setup::is_off(paths, **host)) {
        let config_dirs = setup::config_dirs(paths, host, store);
        folders.extend(config_dirs.into_iter().map(|config_dir| HostFolder { host, config_dir }));
    }
    folders
}

/// The roots of the hosts' projects. It needs no worker.
pub fn found_roots(paths: &Paths, settings: &SettingsFile, store: Option<&Store>) -> Vec<PathBuf> {
    find(paths, settings, &past_folders(paths, store)).into_iter().map(|found| found.workspace.root).collect()
}

/// The most recently used first.
fn find(paths: &Paths, settings: &SettingsFile, folders: &[HostFolder]) -> Vec<FoundProject> {
    let mut found: Vec<_> =
        folders.iter().flat_map(|folder| folder.host.projects(&folder.config_dir, settings)).collect();
    // A host that memlamp runs as a model is started there.
    let own_folder = paths::resolve(&paths.neutral());
    found.retain(|project| project.workspace.worktree != own_folder);
    found.sort_by_key(|project| std::cmp::Reverse(project.last_used));
    found
}

pub(crate) struct Discovery {
    context: Arc<Context>,
    last: Mutex<Option<Look>>,
}

struct Look {
    at: Instant,
    stamps: Vec<String>,
    configuration: std::sync::Weak<Configuration>,
    found: Vec<FoundProject>,
}

impl Discovery {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, last: Mutex::default() }
    }

    /// Those in the database and those that only a host has, each seen from its main checkout and with when it was
    /// last used. The most recent comes first.
    pub fn workspaces(&self) -> Result<Vec<(Workspace, Millis)>> {
        let store = self.context.db.reader();
        let (mut all, moves) = (store.workspaces()?, store.project_moves()?);
        let folders = past_folders(&self.context.paths, Some(&store));
        drop(store);
        let key = |workspace: &Workspace| (workspace.root.clone(), workspace.config_dir.clone());
        let mut seen: HashSet<_> = all.iter().map(|(workspace, _)| key(workspace)).collect();
        for FoundProject { workspace, last_used } in self.found(&folders) {
            // The transcripts of a project that was relinked still name its old folder.
            let has_moved = moves.new_path(&workspace.root, Millis::MIN).is_some() && !workspace.root.exists();
            if !has_moved && seen.insert(key(&workspace)) {
                all.push((Workspace { worktree: workspace.root.clone(), ..workspace }, last_used));
            }
        }
        all.sort_by_key(|(_, last_used)| std::cmp::Reverse(*last_used));
        Ok(all)
    }

    fn found(&self, folders: &[HostFolder]) -> Vec<FoundProject> {
        let stamps: Vec<_> = folders.iter().map(|folder| folder.host.stamp(&folder.config_dir)).collect();
        let configuration = self.context.configuration();
        let is_current = |look: &Look| {
            look.at.elapsed() < KEPT
                && look.stamps == stamps
                && look.configuration.as_ptr() == Arc::as_ptr(&configuration)
        };
        let mut last = self.last.lock();
        last.take_if(|look| !is_current(look));
        let look = last.get_or_insert_with(|| Look {
            at: Instant::now(),
            found: find(&self.context.paths, &configuration.file, folders),
            configuration: Arc::downgrade(&configuration),
            stamps,
        });
        look.found.clone()
    }
}
