//! What the plugins have in common: the programs that they name, and leaving no folder behind.

use std::path::{Path, PathBuf};

use memlamp_core::Error;
use memlamp_core::program::Program;
use serde::{Deserialize, Serialize};

use crate::PluginState;

/// The small hook program, or `program` itself where that is installed alone.
pub(crate) fn hook_for(program: &Path) -> PathBuf {
    let hook = Program::Hook.beside(program);
    if hook.is_file() && Program::Command.beside(&hook) == program { hook } else { program.to_owned() }
}

/// Who installed a plugin. It is kept with the plugin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Installed {
    pub version: String,
    pub program: PathBuf,
    pub hook: PathBuf,
    /// How many of the folders above the plugin did not exist before it.
    pub created_folders: usize,
}

impl Installed {
    /// What `program` would record for the plugin at `path`, where `earlier` is the record that is there.
    pub fn by(program: &Path, path: &Path, earlier: Option<&Self>) -> Self {
        let missing = || path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            program: program.to_owned(),
            hook: hook_for(program),
            created_folders: earlier.map_or_else(missing, |earlier| earlier.created_folders),
        }
    }

    /// The state of a plugin that has this record and is not current.
    pub fn different(record: Option<Self>) -> PluginState {
        let (program, version) = record.map(|record| (record.program, record.version)).unzip();
        PluginState::Different { program, version }
    }
}

/// For something else that lies where the plugin belongs.
pub(crate) fn not_ours(path: &Path) -> Error {
    Error::Invalid(format!("{} is not memlamp's plugin; move it, or run `memlamp init --force`", path.display()))
}

/// Removes up to `count` folders above `path`, and stops at the first that has come to hold anything else.
pub(crate) fn remove_folders_above(path: &Path, count: usize) {
    let _ = path.ancestors().skip(1).take(count).try_for_each(std::fs::remove_dir);
}

/// Makes `link` lead to `target`, in one step.
#[cfg(unix)]
pub(crate) fn link(target: &Path, link: &Path) -> memlamp_core::Result<()> {
    use memlamp_core::{AtPath, file_change, paths};

    paths::create_private(&link.with_file_name(""))?;
    let unfinished = link.with_file_name(format!("{}{}", file_change::TEMPORARY_PREFIX, std::process::id()));
    std::os::unix::fs::symlink(target, &unfinished).and_then(|()| std::fs::rename(&unfinished, link)).at(link)
}
