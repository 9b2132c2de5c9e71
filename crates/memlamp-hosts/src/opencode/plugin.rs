//! The plugin. OpenCode loads a script in its `plugins` folder by itself, so no settings file is ever edited.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::{AtPath, Result, file_change, file_read, limits, text};

use crate::PluginState;
use crate::install::{Installed, not_ours, remove_folders_above};

const TEMPLATE: &str = include_str!("../../../../installer/opencode/memlamp.js");
const FIRST_WORDS: &str = "// memlamp's plugin for OpenCode.";
const BEFORE_RECORD: &str = "const INSTALLED = ";

pub(super) fn file(config_dir: &Path) -> PathBuf {
    config_dir.join("plugins").join("memlamp.js")
}

fn script(config_dir: &Path) -> String {
    text::decode(&file_read::head(&file(config_dir), limits::SETTINGS_FILE).unwrap_or_default()).into_owned()
}

pub(super) fn record(config_dir: &Path) -> Option<Installed> {
    let script = script(config_dir);
    serde_json::from_str(script.lines().find_map(|line| line.strip_prefix(BEFORE_RECORD))?.trim_end_matches(';')).ok()
}

fn rendered(config_dir: &Path, program: &Path) -> Result<String> {
    let installed = Installed::by(program, &file(config_dir), record(config_dir).as_ref());
    let json = serde_json::to_string(&installed).map_err(std::io::Error::from).at(program)?;
    let names = serde_json::Value::from(super::names::as_json()).to_string();
    Ok(TEMPLATE.replace("\"{{names}}\"", &names).replace("\"{{installed}}\"", &json))
}

pub(super) fn state(config_dir: &Path, program: &Path) -> PluginState {
    if !file(config_dir).exists() {
        PluginState::Missing
    } else if rendered(config_dir, program).is_ok_and(|own| own == script(config_dir)) {
        PluginState::Current
    } else {
        Installed::different(record(config_dir))
    }
}

pub(super) fn is_ours(config_dir: &Path) -> bool {
    script(config_dir).starts_with(FIRST_WORDS)
}

pub(super) fn install(config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
    let file = file(config_dir);
    if file.exists() && !force && !is_ours(config_dir) {
        return Err(not_ours(&file));
    }
    file_change::replace(&file, rendered(config_dir, program)?.as_bytes())
}

pub(super) fn remove(config_dir: &Path) -> Result<bool> {
    if !is_ours(config_dir) {
        return Ok(false);
    }
    let (file, record) = (file(config_dir), record(config_dir).unwrap_or_default());
    fs::remove_file(&file).at(&file)?;
    remove_folders_above(&file, record.created_folders);
    Ok(true)
}
