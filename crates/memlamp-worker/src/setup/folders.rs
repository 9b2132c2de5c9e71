//! What is kept about each host: the config folders that were connected, and whether the user switched it off.

use std::path::{Path, PathBuf};

use memlamp_core::paths::Paths;
use memlamp_core::{AtPath, file_change};
use memlamp_hosts::{Host, is_primary};
use memlamp_store::Store;

use crate::Result;

fn list_file(paths: &Paths, host: &dyn Host) -> PathBuf {
    if is_primary(host) { paths.connected_folders() } else { paths.hosts().join(format!("{}.json", host.id())) }
}

fn listed(paths: &Paths, host: &dyn Host) -> Vec<PathBuf> {
    serde_json::from_slice(&std::fs::read(list_file(paths, host)).unwrap_or_default()).unwrap_or_default()
}

/// Without a folder, this only makes sure that there is a list.
pub(super) fn remember(paths: &Paths, host: &dyn Host, config_dir: Option<&Path>) -> Result<()> {
    let (file, mut all) = (list_file(paths, host), listed(paths, host));
    let new = config_dir.filter(|new| !all.iter().any(|known| known == new));
    if new.is_some() || !file.exists() {
        all.extend(new.map(Path::to_owned));
        file_change::replace(&file, &serde_json::to_vec(&all).map_err(std::io::Error::from).at(&file)?)?;
    }
    Ok(())
}

pub(super) fn forget_all(paths: &Paths) {
    let _ = std::fs::remove_file(paths.connected_folders());
    for host in memlamp_hosts::ALL {
        let _ = std::fs::remove_file(list_file(paths, *host));
        let _ = std::fs::remove_file(paths.host_off(host.id()));
    }
    let _ = std::fs::remove_dir(paths.hosts());
}

/// This environment's config folder, then every other that `init` connected or that a session has used.
pub fn config_dirs(paths: &Paths, host: &dyn Host, store: Option<&Store>) -> Vec<PathBuf> {
    // A workspace has the primary host's folder, whichever host its sessions ran in.
    let used = store.filter(|_| is_primary(host)).and_then(|store| store.workspaces().ok()).into_iter().flatten();
    let mut all = vec![host.config_dir()];
    for folder in listed(paths, host).into_iter().chain(used.map(|(workspace, _)| workspace.config_dir)) {
        if !all.contains(&folder) {
            all.push(folder);
        }
    }
    all
}

pub fn is_off(paths: &Paths, host: &dyn Host) -> bool {
    paths.host_off(host.id()).exists()
}

/// Whether the user wants memlamp in this host. The plugin may have gone missing since.
pub fn is_connected(paths: &Paths, host: &dyn Host) -> bool {
    !is_off(paths, host) && (!listed(paths, host).is_empty() || host.plugin_folder(&host.config_dir()).exists())
}
