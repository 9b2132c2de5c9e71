//! Where hooks leave events while the worker is away: one redacted event per file, named in order of time.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use memlamp_core::clock::{self, Millis};
use memlamp_core::event::Event;
use memlamp_core::paths::{self, Paths};
use memlamp_core::{AtPath, Result};

/// How long hooks go straight to the spool after one found the worker unresponsive.
const AWAY_FOR: Duration = Duration::from_secs(15);
const EXTENSION: &str = "json";

pub fn append(paths: &Paths, event: &Event) -> Result<()> {
    let (unfinished, finished) =
        (paths.spool().join(&event.id), paths.spool().join(format!("{}.{EXTENSION}", event.id)));
    let json = serde_json::to_vec(event).map_err(std::io::Error::from).at(&finished)?;
    let written = paths::open_private(&unfinished)?.write_all(&json).and_then(|()| fs::rename(&unfinished, &finished));
    written.inspect_err(|_| drop(fs::remove_file(&unfinished))).at(&finished)
}

/// The files that hold events, oldest first.
pub fn waiting(paths: &Paths) -> Vec<PathBuf> {
    let entries = fs::read_dir(paths.spool()).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|e| e.path()).filter(|p| p.extension().is_some_and(|e| e == EXTENSION)).collect();
    files.sort();
    files
}

pub fn read(file: &std::path::Path) -> Result<Event> {
    serde_json::from_slice(&fs::read(file).at(file)?).map_err(std::io::Error::from).at(file)
}

/// Removes all but the waiting events: files that a killed hook left unfinished, and ones that could not be read.
pub fn remove_leftovers(paths: &Paths, before: Millis) {
    for entry in fs::read_dir(paths.spool()).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        let is_old = modified.is_ok_and(|time| clock::from_system(time) < before);
        if is_old && entry.path().extension().is_none_or(|extension| extension != EXTENSION) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn away_stamp(paths: &Paths) -> PathBuf {
    paths.runtime().join("worker-away")
}

/// Whether a hook lately waited for the worker in vain, so that the next need not.
pub fn worker_is_away(paths: &Paths) -> bool {
    let stamped = fs::metadata(away_stamp(paths)).and_then(|metadata| metadata.modified());
    stamped.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < AWAY_FOR))
}

pub fn mark_worker_away(paths: &Paths) -> Result<()> {
    paths::open_private(&away_stamp(paths))?.set_modified(std::time::SystemTime::now()).at(&away_stamp(paths))
}

pub fn mark_worker_back(paths: &Paths) {
    let _ = fs::remove_file(away_stamp(paths));
}
