//! What the reader made of `config.toml`, kept for hooks. Parsing the file would be a tenth of a hook's time.
//!
//! The copy holds only for the very bytes that it was made from, so it can be missing but never out of date.

use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DEFINITIONS, Definition, Override, Settings, SettingsFile};
use crate::paths::Paths;
use crate::text;

#[derive(Serialize, Deserialize)]
struct Cached {
    source: String,
    /// The values that are not the defaults.
    general: Vec<(String, Value)>,
    overrides: Vec<Override>,
}

fn path(paths: &Paths) -> PathBuf {
    paths.runtime().join("settings-cache.json")
}

/// Another release may read the same bytes in another way.
fn source(bytes: &[u8]) -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), text::digest(bytes))
}

pub(super) fn read(paths: &Paths, bytes: &[u8]) -> Option<SettingsFile> {
    let cached: Cached = serde_json::from_slice(&std::fs::read(path(paths)).ok()?).ok()?;
    if cached.source != source(bytes) {
        return None;
    }
    let mut general = Settings::default();
    for (key, value) in &cached.general {
        (Definition::named(key).ok()?.set)(&mut general, value).ok()?;
    }
    Some(SettingsFile { general, overrides: cached.overrides, problems: Vec::new() })
}

/// Keeps `file`, unless it has a problem. It fails where no worker has made the folder yet.
pub(super) fn write(paths: &Paths, bytes: &[u8], file: &SettingsFile) -> std::io::Result<()> {
    if !file.problems.is_empty() {
        return Ok(());
    }
    let (defaults, mut general) = (Settings::default(), Vec::new());
    for definition in DEFINITIONS {
        let value = (definition.get)(&file.general);
        if value != (definition.get)(&defaults) {
            general.push((definition.key.to_owned(), value));
        }
    }
    let cached = Cached { source: source(bytes), general, overrides: file.overrides.clone() };
    let mut unfinished = tempfile::NamedTempFile::new_in(paths.runtime())?;
    unfinished.write_all(&serde_json::to_vec(&cached)?)?;
    unfinished.persist(path(paths))?;
    Ok(())
}
