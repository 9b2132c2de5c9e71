//! Chooses memlamp's folders on systems that have XDG variables.
//!
//! The record decides. Release 0.1.0 kept none, so without one the folders of its `init` are looked for and recorded.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::record::Record;
use super::search;

/// `init` writes this in the data folder, just after `config.toml`. It lists the clients' config folders.
pub(super) const INIT_FILE: &str = "config-folders.json";
pub(super) const HOSTS_FOLDER: &str = "hosts";
pub(super) const SETTINGS_FILE: &str = "config.toml";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Folders {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Folders {
    /// The folders that an environment names.
    pub fn named_by(home: &Path, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let folder = |name: &str, usual: &str| {
            let base = variable(name).map(PathBuf::from).filter(|base| base.is_absolute());
            base.unwrap_or_else(|| home.join(usual)).join("memlamp")
        };
        Self { config: folder("XDG_CONFIG_HOME", ".config"), data: folder("XDG_DATA_HOME", ".local/share") }
    }
}

pub(super) fn choose(home: &Path, variable: impl Fn(&str) -> Option<OsString>) -> Folders {
    let own = Folders::named_by(home, &variable);
    if let Some(mut record) = Record::read(home) {
        if record.config_is_guess && own.config != record.config && was_there_at_init(&own.config, &record.data) {
            record = Record { config: own.config, data: record.data, config_is_guess: false };
            let _ = record.write(home);
        }
        return Folders { config: record.config, data: record.data };
    }
    let usual = Folders::named_by(home, |_| None);
    let mut known = vec![own.clone(), usual.clone()];
    if let Some(record) = find_installation(home, &mut known) {
        // If this fails, the next program finds the same folders again.
        let _ = record.write(home);
        return Folders { config: record.config, data: record.data };
    }
    // `uninstall` leaves the log and the settings for the next `init`.
    if let Some(used) = known.into_iter().find(|folders| database_size(&folders.data) > 0) {
        return used;
    }
    // A snap points the variables into the folder of its current revision, which is deleted after some updates.
    let snap = variable("SNAP_USER_DATA").filter(|folder| !folder.is_empty());
    let is_lasting = |folder: &Path| snap.as_ref().is_none_or(|snap| !folder.starts_with(snap));
    Folders {
        config: if is_lasting(&own.config) { own.config } else { usual.config },
        data: if is_lasting(&own.data) { own.data } else { usual.data },
    }
}

/// The folders in which `init` has run. The home folder is searched only for what `known` does not hold.
fn find_installation(home: &Path, known: &mut Vec<Folders>) -> Option<Record> {
    known.extend(search::running_programs(home));
    let in_home = std::cell::LazyCell::new(|| search::home_folder(home));

    let mut installed: Vec<_> =
        known.iter().map(|own| &own.data).filter(|data| data.join(INIT_FILE).exists()).collect();
    if installed.is_empty() {
        installed.extend(&in_home.data);
    }
    let data = installed.into_iter().min_by_key(|data| Reverse(database_size(data)))?.clone();

    // A config folder that was named together with this data folder comes first.
    known.sort_by_key(|folders| folders.data != data);
    let mut configs: Vec<_> = known.iter().map(|folders| &folders.config).collect();
    if !configs.iter().any(|config| was_there_at_init(config, &data)) {
        configs.extend(&in_home.config);
    }
    if let Some(&config) = configs.iter().find(|config| was_there_at_init(config, &data)) {
        return Some(Record { config: config.clone(), data, config_is_guess: false });
    }
    let guess = configs.iter().find(|config| config.join(SETTINGS_FILE).exists()).unwrap_or(&configs[0]);
    Some(Record { config: guess.to_path_buf(), data, config_is_guess: true })
}

/// A worker that started under other variables wrote a `config.toml` there too, but only after `init` had run.
fn was_there_at_init(config: &Path, data: &Path) -> bool {
    let settings = times(&config.join(SETTINGS_FILE));
    if settings.is_empty() {
        return false;
    }
    settings.into_iter().chain(times(config)).min() <= times(&data.join(INIT_FILE)).into_iter().max()
}

/// When a file was created and last changed, as far as its file system tells.
fn times(path: &Path) -> Vec<SystemTime> {
    let Ok(metadata) = fs::metadata(path) else { return Vec::new() };
    metadata.created().into_iter().chain(metadata.modified()).collect()
}

fn database_size(data: &Path) -> u64 {
    let files = fs::read_dir(data.join("db")).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}
