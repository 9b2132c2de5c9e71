//! Looks for the folders of release 0.1.0 where this program's own variables do not lead to them.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::HOME_VARIABLE;
use super::xdg::{Folders, HOSTS_FOLDER, INIT_FILE, SETTINGS_FILE};

/// The first program to search may be a hook, so the search is short.
const MOST_FOLDERS: usize = 3_000;
/// Deep enough for `~/snap/NAME/REVISION/.local/share`.
const DEEPEST: usize = 5;
/// A folder with more subfolders than this is a cache or a collection, and none of them is entered.
const MOST_SUBFOLDERS: usize = 300;
const SKIPPED: [&str; 5] = [".cache", ".git", "node_modules", "target", "Trash"];

/// The folders that were named to this user's running worker and tray, and to the processes above this one. Those lead
/// up to the login session, whose variables a terminal may have replaced.
pub(super) fn running_programs(home: &Path) -> Vec<Folders> {
    let is_ours = |process: &PathBuf| {
        let name = fs::read_to_string(process.join("comm")).unwrap_or_default();
        ["memlamp", "memlamp-tray"].contains(&name.trim_end())
    };
    let ours = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_ours);
    let ancestors = std::iter::successors(parent_of(Path::new("/proc/self")), |process| parent_of(process));
    let mut found = Vec::new();
    for process in ours.chain(ancestors) {
        let environment = fs::read(process.join("environ")).unwrap_or_default();
        let environment = String::from_utf8_lossy(&environment);
        let variable = |name: &str| {
            let value = environment.split('\0').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
            value.filter(|value| !value.is_empty()).map(OsString::from)
        };
        if variable("HOME").is_some_and(|own| Path::new(&own) == home) && variable(HOME_VARIABLE).is_none() {
            found.push(Folders::named_by(home, variable));
        }
    }
    found
}

fn parent_of(process: &Path) -> Option<PathBuf> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    Some(Path::new("/proc").join(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim()))
}

#[derive(Default)]
pub(super) struct Found {
    pub config: Vec<PathBuf>,
    pub data: Vec<PathBuf>,
}

/// memlamp's folders in the upper levels of the home folder, the shallowest first.
pub(super) fn home_folder(home: &Path) -> Found {
    let mut found = Found::default();
    let mut waiting = VecDeque::from([(home.to_owned(), 0)]);
    for _ in 0..MOST_FOLDERS {
        let Some((folder, depth)) = waiting.pop_front() else { break };
        let own = folder.join("memlamp");
        // One that has both files is a `MEMLAMP_HOME`, which counts only where that variable is set.
        match (own.join(SETTINGS_FILE).exists(), own.join(INIT_FILE).exists()) {
            (true, false) => found.config.push(own),
            (false, true) if is_connected(&own) => found.data.push(own),
            _ => {}
        }
        if depth < DEEPEST {
            waiting.extend(subfolders(&folder).into_iter().map(|inner| (inner, depth + 1)));
        }
    }
    found
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let mut inner = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_FOLDERS) {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !SKIPPED.iter().any(|name| entry.file_name() == *name) {
            inner.push(entry.path());
        }
    }
    if inner.len() > MOST_SUBFOLDERS {
        inner.clear();
    }
    inner.sort();
    inner
}

/// Whether a plugin that this data folder's `init` installed is still there. If none is, the folder is a leftover or
/// a backup, which a new installation must not take over.
fn is_connected(data: &Path) -> bool {
    let listed = fs::read(data.join(INIT_FILE)).unwrap_or_default();
    let clients: Vec<PathBuf> = serde_json::from_slice(&listed).unwrap_or_default();
    clients.iter().any(|client| client.join("skills/memlamp").exists()) || data.join(HOSTS_FOLDER).exists()
}
