//! The plugin. The client loads a folder under `skills` by itself, so no settings file is ever edited.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::paths::Paths;
use memlamp_core::{AtPath, Result, file_change};
use serde_json::Value;

use crate::PluginState;
use crate::install::{hook_for, not_ours, remove_folders_above};

macro_rules! files {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../../../../installer/plugin/", $name)))),+] };
}

const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";
/// Begins the name of the file in the data folder that [`HOOKS`] links to.
const LINKED_HOOKS_PREFIX: &str = "claude-hooks-";
/// The manifest comes first, since it is what marks the folder as ours.
const FILES: &[(&str, &str)] = files![
    ".claude-plugin/plugin.json",
    ".mcp.json",
    "hooks/hooks.json",
    "hooks/register.tsx",
    "skills/memlamp/SKILL.md"
];
/// Holds the number of folders above the plugin's that did not exist before it.
const CREATED_FOLDERS: &str = ".created-folders";

pub fn folder(config_dir: &Path) -> PathBuf {
    config_dir.join("skills").join("memlamp")
}

fn rendered(program: &Path) -> impl Iterator<Item = (&'static str, String)> {
    let [hook, program] = [&hook_for(program), program].map(|path| Value::from(path.to_string_lossy()).to_string());
    FILES.iter().map(move |(name, template)| {
        let text = template.replace("{{version}}", env!("CARGO_PKG_VERSION"));
        (*name, text.replace("\"{{program}}\"", &program).replace("\"{{hook}}\"", &hook))
    })
}

fn text_at(config_dir: &Path, file: &str, pointer: &str) -> Option<String> {
    let json: Value = serde_json::from_slice(&fs::read(folder(config_dir).join(file)).ok()?).ok()?;
    Some(json.pointer(pointer)?.as_str()?.to_owned())
}

/// Whether the client will call our hooks, as far as files can tell.
pub fn is_installed(config_dir: &Path) -> bool {
    FILES.iter().all(|(name, _)| folder(config_dir).join(name).exists())
}

/// How the plugin compares with the one that `program` would install.
pub fn state(config_dir: &Path, program: &Path) -> PluginState {
    let folder = folder(config_dir);
    if !folder.exists() {
        PluginState::Missing
    } else if rendered(program).all(|(name, text)| fs::read_to_string(folder.join(name)).is_ok_and(|own| own == text)) {
        PluginState::Current
    } else {
        let program = text_at(config_dir, ".mcp.json", "/mcpServers/memlamp/command").map(PathBuf::from);
        PluginState::Different { program, version: text_at(config_dir, MANIFEST, "/version") }
    }
}

/// The program that the installed plugin's hooks run, if it is there.
pub fn hook_program(config_dir: &Path) -> Option<PathBuf> {
    let named = text_at(config_dir, HOOKS, "/hooks/Stop/0/hooks/0/command");
    named.map(PathBuf::from).filter(|program| program.is_file())
}

fn is_ours(config_dir: &Path) -> bool {
    folder(config_dir).join(CREATED_FOLDERS).exists()
        || text_at(config_dir, MANIFEST, "/name").as_deref() == Some("memlamp")
}

/// Installs or repairs the plugin, and says whether anything changed. Only `force` writes in a folder that is not ours.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn install(paths: &Paths, config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
    let folder = folder(config_dir);
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    if missing > 0 {
        file_change::replace(&folder.join(CREATED_FOLDERS), (missing - 1).to_string().as_bytes())?;
    } else if !force && !is_ours(config_dir) {
        return Err(not_ours(&folder));
    }
    let mut changed = false;
    for (name, text) in rendered(program) {
        #[cfg(unix)]
        if name == HOOKS && linked_hooks(config_dir).is_none() {
            changed |= link_hooks(paths, config_dir, &text).is_ok();
        }
        changed |= file_change::replace(&folder.join(name), text.as_bytes())?;
    }
    Ok(changed)
}

/// Makes the list of hooks a link into the data folder. In a container that mounts only the client's config folder, the
/// link leads nowhere and the client loads no hook, where it would otherwise report a missing program at every step.
#[cfg(unix)]
fn link_hooks(paths: &Paths, config_dir: &Path, text: &str) -> Result<()> {
    let digest = memlamp_core::text::digest(config_dir.as_os_str().as_encoded_bytes());
    let target = paths.data().join(format!("{LINKED_HOOKS_PREFIX}{digest}.json"));
    file_change::replace(&target, text.as_bytes())?;
    let linked = crate::install::link(&target, &folder(config_dir).join(HOOKS));
    if linked.is_err() {
        // The file system has no links, so the list stays a plain file.
        let _ = fs::remove_file(&target);
    }
    linked
}

/// The file of ours that the list of hooks links to, if it is there.
fn linked_hooks(config_dir: &Path) -> Option<PathBuf> {
    let target = fs::read_link(folder(config_dir).join(HOOKS)).ok()?;
    (target.file_name()?.to_str()?.starts_with(LINKED_HOOKS_PREFIX) && target.is_file()).then_some(target)
}

/// Removes the plugin and the folders that were made for it, and says whether there was one.
pub fn remove(config_dir: &Path) -> Result<bool> {
    let folder = folder(config_dir);
    if !is_ours(config_dir) {
        return Ok(false);
    }
    let created = fs::read_to_string(folder.join(CREATED_FOLDERS)).ok().and_then(|count| count.trim().parse().ok());
    if let Some(target) = linked_hooks(config_dir) {
        fs::remove_file(&target).at(&target)?;
    }
    fs::remove_dir_all(&folder).at(&folder)?;
    remove_folders_above(&folder, created.unwrap_or(0));
    Ok(true)
}

/// The lists of hooks in the data folder, which outlast a plugin that was deleted by hand.
pub fn files_in_data_folder(paths: &Paths) -> Vec<PathBuf> {
    let entries = fs::read_dir(paths.data()).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(LINKED_HOOKS_PREFIX));
    ours.map(|entry| entry.path()).collect()
}
