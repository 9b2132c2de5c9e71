//! The plugin, laid out as `codex plugin marketplace add` and `codex plugin add` would leave it. Codex's program is not
//! run for that, since an editor's or the desktop app's is on no PATH.
//!
//! The user's trust in its hooks covers every byte of it. So it has no version of memlamp's, and it names the programs
//! by links that stay where they are when the programs move.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::{AtPath, Result, file_change, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::Config;
use crate::PluginState;
use crate::install::{Installed, not_ours, remove_folders_above};

/// Codex's name for the plugin: its own, then its marketplace's.
pub(super) const ID: &str = "memlamp@memlamp";
const MARKETPLACE: &str = include_str!("../../../../installer/codex/marketplace.json");
pub(super) const HOOKS: &str = include_str!("../../../../installer/codex/hooks.json");
const FILES: [(&str, &str); 3] = [
    (".codex-plugin/plugin.json", include_str!("../../../../installer/codex/plugin.json")),
    (".mcp.json", include_str!("../../../../installer/codex/mcp.json")),
    ("hooks/hooks.json", HOOKS),
];
/// Below the config folder. Codex runs the copy in its cache, and keeps a folder for each plugin's data.
const CACHE: &str = "plugins/cache/memlamp";
const CACHED_COPY: &str = "plugins/cache/memlamp/memlamp/1.0.0";
const DATA: &str = "plugins/data/memlamp-memlamp";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub installed: Installed,
    /// Of the plugin's files.
    digest: String,
}

/// The marketplace, which holds the plugin, the links and the record.
pub(super) fn folder(config_dir: &Path) -> PathBuf {
    config_dir.join("memlamp")
}

fn record_file(config_dir: &Path) -> PathBuf {
    folder(config_dir).join("installed.json")
}

pub(super) fn record(config_dir: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(record_file(config_dir)).ok()?).ok()
}

/// What one program installs.
struct Layout {
    record: Record,
    files: Vec<(PathBuf, String)>,
    /// Each link, and the program that it leads to.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Layout {
    fn new(config_dir: &Path, program: &Path) -> Self {
        let (folder, earlier) = (folder(config_dir), record(config_dir));
        let installed = Installed::by(program, &folder, earlier.as_ref().map(|record| &record.installed));
        let mut links = Vec::new();
        // On Windows a link takes a privilege, so the plugin names the programs themselves.
        let [program, hook] =
            [("memlamp", &installed.program), ("memlamp-hook", &installed.hook)].map(|(name, own)| {
                let named = if cfg!(unix) { folder.join("bin").join(name) } else { own.clone() };
                links.extend(cfg!(unix).then(|| (named.clone(), own.clone())));
                named
            });
        let [program, hook] =
            [&*program.to_string_lossy(), &hook_command(&hook)].map(|own| Value::from(own).to_string());
        let mut files = vec![(folder.join(".agents/plugins/marketplace.json"), MARKETPLACE.to_owned())];
        let mut content = String::new();
        for (name, template) in FILES {
            let text = template.replace("\"{{program}}\"", &program).replace("\"{{hook}}\"", &hook);
            content += &text;
            files.push((folder.join("memlamp").join(name), text.clone()));
            files.push((config_dir.join(CACHED_COPY).join(name), text));
        }
        Self { record: Record { installed, digest: text::digest(content) }, files, links }
    }
}

/// A line for the user's shell that says nothing if the program has been removed.
fn hook_command(hook: &Path) -> String {
    let hook = hook.to_string_lossy();
    if cfg!(windows) {
        return format!("cmd /d /c call \"{hook}\" hook codex");
    }
    let hook = format!("'{}'", hook.replace('\'', r"'\''"));
    format!("test -x {hook} && exec {hook} hook codex || true")
}

pub(super) fn is_installed(config_dir: &Path) -> bool {
    FILES.iter().all(|(name, _)| config_dir.join(CACHED_COPY).join(name).exists())
}

/// The bytes that Codex runs, and that the user's trust is about.
pub(super) fn cached_files(config_dir: &Path) -> [Option<String>; 3] {
    FILES.map(|(name, _)| fs::read(config_dir.join(CACHED_COPY).join(name)).ok().map(text::digest))
}

pub(super) fn state(config_dir: &Path, program: &Path) -> PluginState {
    // `codex plugin remove` deletes the cached copy alone.
    if !config_dir.join(CACHE).join("memlamp").exists() {
        return PluginState::Missing;
    }
    let (layout, record) = (Layout::new(config_dir, program), record(config_dir));
    let is_current = record.as_ref() == Some(&layout.record)
        && layout.files.iter().all(|(file, text)| fs::read_to_string(file).is_ok_and(|own| own == *text))
        && layout.links.iter().all(|(link, target)| fs::read_link(link).is_ok_and(|own| own == *target));
    if is_current { PluginState::Current } else { Installed::different(record.map(|record| record.installed)) }
}

/// The hooks stay untrusted until the user says otherwise, in Codex.
pub(super) fn install(config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
    let (folder, earlier) = (folder(config_dir), record(config_dir));
    if folder.exists() && !force && !record_file(config_dir).exists() {
        return Err(not_ours(&folder));
    }
    let (Layout { record, files, links }, mut config) = (Layout::new(config_dir, program), Config::read(config_dir)?);
    let marketplace = config.table(&["marketplaces", "memlamp"])?;
    for (key, value) in [("source_type", "local"), ("source", &folder.to_string_lossy())] {
        if marketplace.get(key).and_then(|own| own.as_str()) != Some(value) {
            marketplace.insert(key, toml_edit::value(value));
        }
    }
    let plugin = config.table(&["plugins", ID])?;
    if !plugin.contains_key("enabled") {
        plugin.insert("enabled", toml_edit::value(true));
    }
    // Codex no longer honours trust in other bytes, and without it the lamp shows that.
    if earlier.is_some_and(|earlier| earlier.digest != record.digest) {
        forget_trust(&mut config);
    }
    let json = serde_json::to_vec(&record).map_err(std::io::Error::from).at(program)?;
    let mut changed = file_change::replace(&record_file(config_dir), &json)?;
    for (file, text) in &files {
        changed |= file_change::replace(file, text.as_bytes())?;
    }
    #[cfg(unix)]
    for (link, target) in links.iter().filter(|(link, target)| fs::read_link(link).ok().as_ref() != Some(target)) {
        crate::install::link(target, link)?;
        changed = true;
    }
    #[cfg(not(unix))]
    drop(links);
    Ok(config.save()? || changed)
}

fn forget_trust(config: &mut Config) {
    let had_any = |config: &Config| {
        config.get(&["hooks", "state"]).and_then(|state| state.as_table_like()).is_some_and(|state| !state.is_empty())
    };
    let before = had_any(config);
    config.remove(&["hooks", "state"], |key| key.strip_prefix(ID).is_some_and(|rest| rest.starts_with(':')));
    if before && !had_any(config) {
        config.remove(&["hooks"], |key| key == "state");
    }
}

/// Also removes what Codex's own commands leave: the trust in the hooks, and the plugin's data folder.
pub(super) fn remove(config_dir: &Path) -> Result<bool> {
    if !record_file(config_dir).exists() && !config_dir.join(CACHED_COPY).exists() {
        return Ok(false);
    }
    let (folder, record) = (folder(config_dir), record(config_dir).unwrap_or_default());
    for own in [CACHE, DATA].map(|name| config_dir.join(name)).iter().filter(|own| own.exists()) {
        fs::remove_dir_all(own).at(own)?;
        remove_folders_above(own, 2);
    }
    // If this fails the record stays, so that a later try finishes the work.
    let mut config = Config::read(config_dir)?;
    config.remove(&["marketplaces"], |key| key == "memlamp");
    config.remove(&["plugins"], |key| key == ID);
    forget_trust(&mut config);
    config.save()?;
    if record_file(config_dir).exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    remove_folders_above(&folder, record.installed.created_folders);
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every user would have to trust the hooks again, and nothing would be recorded until they did.
    #[test]
    fn the_plugin_s_bytes_are_those_that_were_released() {
        assert_eq!(text::digest(FILES.map(|(_, text)| text).concat()), "e983eeee90923bdae332650b");
    }

    #[test]
    fn the_user_s_file_is_the_same_byte_for_byte_after_installing_and_removing() {
        for before in [
            "model = \"x\"",
            "\u{feff}# mine\r\nmodel = 'x' # best\r\n\r\n[plugins.\"other@shop\"]\r\nenabled = true\r\n# the end\r\n",
            "plugins = {\"other@shop\" = { enabled = true }}\n",
            "plugins.\"other@shop\".enabled = true\n\n[hooks.state]\n",
            "[plugins]\n\n[projects.\"/a\"]\ntrust_level = \"trusted\"\n",
        ] {
            let folder = tempfile::tempdir().unwrap();
            let file = super::super::config::file(folder.path());
            fs::write(&file, before).unwrap();
            assert!(install(folder.path(), Path::new("/bin/memlamp"), false).unwrap());
            let enabled = Config::read(folder.path()).unwrap().get(&["plugins", ID, "enabled"]).unwrap().as_bool();
            assert_eq!(enabled, Some(true), "{before}");
            assert!(!install(folder.path(), Path::new("/bin/memlamp"), true).unwrap());
            assert!(remove(folder.path()).unwrap());
            assert_eq!(fs::read_to_string(&file).unwrap(), before);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_file_that_is_not_toml_is_named_and_nothing_is_written() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("config.toml"), "a = 1\nkey = sk-made-up").unwrap();
        let error = install(folder.path(), Path::new("/bin/memlamp"), false).unwrap_err().to_string();
        assert!(error.ends_with("config.toml is not valid TOML (line 2)"), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
