//! What happens to a database that seems damaged.
//!
//! Damage is first confirmed on a fresh connection. A damaged file is then moved aside, and every row that can be read
//! from it is brought into a new one. If that was all but derived rows, nothing is lost and the old file goes. Otherwise it
//! stays, for other tools to try, until a purge erases text that it may hold.

mod merge;
mod salvage;

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::{AtPath, clock, paths, project, text};

use crate::{Error, Result, Store};

const SET_ASIDE_PREFIX: &str = "damaged-";
const COMPANIONS: [&str; 3] = ["-wal", "-shm", ""];

/// How far the rows of a file that was set aside have come back. It is kept as a counter under the file's name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recovered {
    Partly = 1,
    Wholly = 2,
}

/// Reads every page, on a connection of its own: one that has been open for long reports damage that is not there.
pub fn check(database: &Path) -> Result<()> {
    let verdict: String = Store::connect(database)?.value("PRAGMA quick_check(1)", [])?;
    if verdict == "ok" { Ok(()) } else { Err(Error::Damaged(text::one_line(&verdict, 200))) }
}

/// Moves a database out of the way. No connection to it may be open. The next [`bring_back`] reads it.
pub fn set_aside(database: &Path) -> Result<()> {
    let aside = database.with_file_name(format!("{SET_ASIDE_PREFIX}{}.db", clock::now()));
    for suffix in COMPANIONS {
        let from = with_suffix(database, suffix);
        if from.exists() {
            fs::rename(&from, with_suffix(&aside, suffix)).at(&from)?;
        }
    }
    // The status tells of it for a while, counted from now.
    let _ = paths::open_private(&aside)?.set_modified(std::time::SystemTime::now());
    Ok(())
}

/// The databases that were set aside, oldest first.
pub fn set_aside_files(database: &Path) -> Vec<PathBuf> {
    let entries = database.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_aside = |name: String| name.starts_with(SET_ASIDE_PREFIX) && name.ends_with(".db");
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_aside(project::name_of(path))).collect();
    files.sort();
    files
}

/// The databases that were set aside at `time` or later, and so may hold what was logged then.
pub fn set_aside_since(database: &Path, time: Millis) -> Vec<PathBuf> {
    let set_aside_at = |file: &Path| file.file_stem()?.to_str()?.strip_prefix(SET_ASIDE_PREFIX)?.parse::<Millis>().ok();
    set_aside_files(database).into_iter().filter(|file| set_aside_at(file).is_none_or(|at| at >= time)).collect()
}

/// Puts the rows of each database that was set aside before those of `store`, which is the one at `database`.
pub fn bring_back(store: &Store, database: &Path) -> Result<()> {
    // Each file's rows go before all that the database has, so the newest file is taken first.
    for aside in set_aside_files(database).iter().rev() {
        let counter = format!("recovered {}", project::name_of(aside));
        if store.counter(&counter)? == 0 {
            let copy = database.with_file_name("recovering.db");
            remove(&copy)?;
            let merged = salvage::copy(aside, &copy).and_then(|recovered| {
                merge::put_before(store, &copy, || store.set_counter(&counter, recovered as i64))
            });
            remove(&copy)?;
            merged?;
        }
        // A copy of the rows that a purge cannot reach must not stay.
        if store.counter(&counter)? == Recovered::Wholly as i64 {
            store.truncate_wal()?;
            remove(aside)?;
            store.execute("DELETE FROM counters WHERE name = ?", [counter])?;
        }
    }
    Ok(())
}

fn with_suffix(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Deletes a database with the files that SQLite keeps beside it.
pub fn remove(database: &Path) -> Result<()> {
    for file in COMPANIONS.map(|suffix| with_suffix(database, suffix)).iter().filter(|file| file.exists()) {
        fs::remove_file(file).at(file)?;
    }
    Ok(())
}
