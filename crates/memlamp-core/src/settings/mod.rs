//! `config.toml`. One bad value is named and resets nothing else.

mod cache;
mod definitions;
mod patterns;
mod quotes;
mod read;
mod rules;
mod typed;
mod values;
mod write;

use std::path::{Path, PathBuf};

pub use definitions::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use typed::{check, try_patterns};
pub use values::SettingKind;
pub use write::{create_file, move_project, reference, set, set_never_recorded, unset};

use crate::paths::{self, Paths};
use crate::pause::{Cause, Pause, Reach};
use crate::{Error, Result, file_change, limits};

pub struct Definition {
    pub key: &'static str,
    meaning: &'static str,
    pub kind: SettingKind,
    pub choices: &'static [&'static str],
    /// Whether a `[projects."PATH"]` table may set it.
    pub per_project: bool,
    pub get: fn(&Settings) -> Value,
    set: fn(&mut Settings, &Value) -> Result<(), String>,
}

impl Definition {
    pub fn named(key: &str) -> Result<&'static Self> {
        let find = |key: &str| DEFINITIONS.iter().find(|definition| definition.key == key);
        let found = find(key).or_else(|| find(&key.trim().to_lowercase().replace('-', "_")));
        found.ok_or_else(|| Error::Invalid(format!("there is no setting {key}; `memlamp config` lists them")))
    }

    pub fn meaning(&self) -> &'static str {
        self.meaning.trim()
    }
}

/// Something in the file that could not be used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsProblem {
    pub message: String,
    /// Whether going on with the default could record or send what the user meant to keep back.
    pub endangers_privacy: bool,
    /// Whether going on with the default could erase rows that the user meant to keep.
    pub endangers_log: bool,
}

/// One value in a `[projects."PATH"]` table.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Override {
    project: String,
    key: String,
    value: Value,
}

/// Whether a path in the file stands for the project at `root`.
fn names(path: &str, root: &Path) -> bool {
    resolve(path) == root
}

fn resolve(path: &str) -> PathBuf {
    paths::resolve(&paths::expand_home(path))
}

/// The file as it was read.
#[derive(Debug, Clone, Default)]
pub struct SettingsFile {
    pub general: Settings,
    overrides: Vec<Override>,
    pub problems: Vec<SettingsProblem>,
}

impl SettingsFile {
    pub fn load(paths: &Paths) -> Self {
        Self::load_with(paths, read::parse_bytes)
    }

    /// The same as [`Self::load`], and faster for as long as the file does not change.
    pub fn load_for_hook(paths: &Paths) -> Self {
        Self::load_with(paths, |bytes| {
            cache::read(paths, bytes).unwrap_or_else(|| {
                let file = read::parse_bytes(bytes);
                // If this fails, the next hook parses the file too.
                let _ = cache::write(paths, bytes, &file);
                file
            })
        })
    }

    fn load_with(paths: &Paths, parse: impl FnOnce(&[u8]) -> Self) -> Self {
        match file_change::read_up_to(&paths.settings(), limits::SETTINGS_FILE) {
            Ok(bytes) => parse(&bytes.unwrap_or_default()),
            Err(error) => {
                let problem =
                    SettingsProblem { message: error.to_string(), endangers_privacy: true, endangers_log: true };
                Self { problems: vec![problem], ..Self::default() }
            }
        }
    }

    /// The general settings, with those of the project at `root` over them.
    pub fn for_project(&self, root: &Path) -> Settings {
        let mut settings = self.general.clone();
        for Override { key, value, .. } in self.overrides.iter().filter(|own| names(&own.project, root)) {
            // Both were checked when the file was read.
            let _ = Definition::named(key).map(|definition| (definition.set)(&mut settings, value));
        }
        settings
    }

    /// The root of each project that has its own value for `key`.
    pub fn projects_overriding(&self, key: &str) -> Vec<PathBuf> {
        self.overrides.iter().filter(|own| own.key == key).map(|own| resolve(&own.project)).collect()
    }

    /// The folders in `recording.never`.
    pub fn never_recorded(&self) -> Vec<PathBuf> {
        self.general.never_recorded.0.iter().map(|path| resolve(path)).collect()
    }

    pub(crate) fn leaves_projects_out(&self) -> bool {
        self.general.recorded_projects == RecordedProjects::OptedIn || !self.general.never_recorded.0.is_empty()
    }

    /// The pauses that the settings amount to. Whether a project has opted in is asked only of `roots`.
    pub(crate) fn pauses(&self, roots: &[PathBuf]) -> Vec<Pause> {
        let mut pauses = Vec::new();
        if let Some(problem) = self.problems.iter().find(|problem| problem.endangers_privacy) {
            pauses.push(Pause::because(Cause::UnreadableSetting, Reach::Everywhere, Some(problem.message.clone())));
        }
        for root in self.never_recorded() {
            pauses.push(Pause::because(Cause::NeverRecord, Reach::Project(root), None));
        }
        for root in roots.iter().filter(|_| self.general.recorded_projects == RecordedProjects::OptedIn) {
            if !self.general.opted_in.0.iter().any(|path| root.starts_with(resolve(path))) {
                let (cause, reason) = (Cause::Setting("recording.opted_in".to_owned()), "it has not opted in");
                pauses.push(Pause::because(cause, Reach::Project(root.clone()), Some(reason.to_owned())));
            }
        }
        pauses
    }
}

#[cfg(test)]
mod tests;
