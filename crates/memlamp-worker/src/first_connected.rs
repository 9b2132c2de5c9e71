//! When each host was first connected. Any later turn may have been paused or purged, so none is ever imported.
//!
//! The signs of that time wear away: the log expires, and a plugin is written afresh. So the earliest is kept in a file,
//! which outlasts a purge, a damaged database and a plain uninstall.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::paths::Paths;
use memlamp_core::{AtPath, file_change, file_read, limits, text};
use memlamp_hosts::Host;
use memlamp_store::Store;

use crate::{Result, setup};

/// By the host's id.
#[derive(Default, Clone, PartialEq)]
pub(crate) struct FirstConnected(BTreeMap<String, Millis>);

impl FirstConnected {
    /// Brings the file up to date with every sign that there is now, and with those in `more`.
    pub fn note(paths: &Paths, store: Option<&Store>, more: &[(&dyn Host, Millis)]) -> Result<Self> {
        let file = paths.first_connected();
        let bytes = file_read::head(&file, limits::SETTINGS_FILE).unwrap_or_default();
        let kept = Self(serde_json::from_str(&text::decode(&bytes)).unwrap_or_default());
        let mut times = kept.clone();
        for &host in memlamp_hosts::ALL {
            let plugins = setup::config_dirs(paths, host, store).into_iter().map(|folder| host.plugin_folder(&folder));
            let mut signs: Vec<_> = plugins.flat_map(|plugin| with_entries(&plugin)).collect();
            // Release 0.1.0 kept no such file, and served the primary host alone.
            let is_primary = memlamp_hosts::is_primary(host);
            if is_primary && kept.0.is_empty() {
                let markers = with_entries(&paths.markers()).into_iter().skip(1);
                signs.extend(markers.chain([paths.connected_folders(), paths.pauses()]));
            }
            let logged = store.map(|store| store.first_recorded_turn(host.id(), is_primary)).transpose()?.flatten();
            let given = more.iter().filter(|(own, _)| own.id() == host.id()).map(|(_, at)| *at);
            let signs = signs.iter().filter_map(|path| earliest_time(path)).chain(logged).chain(given);
            times.0.extend(signs.chain(kept.of(host)).min().map(|earliest| (host.id().to_owned(), earliest)));
        }
        if times != kept {
            file_change::replace(&file, &serde_json::to_vec(&times.0).map_err(std::io::Error::from).at(&file)?)?;
        }
        Ok(times)
    }

    /// `None` if it never was.
    pub fn of(&self, host: &dyn Host) -> Option<Millis> {
        self.0.get(host.id()).copied()
    }
}

fn with_entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    std::iter::once(folder.to_owned()).chain(entries).collect()
}

/// A copy keeps only the time of the last change, and some file systems have no other.
fn earliest_time(path: &Path) -> Option<Millis> {
    let metadata = path.symlink_metadata().ok()?;
    let times = [metadata.created(), metadata.modified()].into_iter().flatten().map(clock::from_system);
    times.filter(|time| *time > clock::DAY).min()
}
