//! The plugin. The client loads a folder under `skills` by itself, so no settings file is ever edited.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::{AtPath, Error, Result, file_change};

macro_rules! files {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../../../installer/plugin/", $name)))),+] };
}

const MANIFEST: &str = ".claude-plugin/plugin.json";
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

/// Begins the name of each of our MCP tools, as the client's hooks give it.
pub(crate) const TOOL_PREFIXES: [&str; 2] = ["mcp__plugin_memlamp_memlamp__", "mcp__memlamp__"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    Missing,
    Current,
    /// Installed for another program or version, or damaged.
    Different {
        program: Option<PathBuf>,
        version: Option<String>,
    },
}

pub fn folder(config_dir: &Path) -> PathBuf {
    config_dir.join("skills").join("memlamp")
}

fn rendered(program: &Path) -> impl Iterator<Item = (&'static str, String)> {
    let program = serde_json::Value::from(program.to_string_lossy()).to_string();
    FILES.iter().map(move |(name, template)| {
        (*name, template.replace("{{version}}", env!("CARGO_PKG_VERSION")).replace("\"{{program}}\"", &program))
    })
}

fn text_at(config_dir: &Path, file: &str, pointer: &str) -> Option<String> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(folder(config_dir).join(file)).ok()?).ok()?;
    Some(json.pointer(pointer)?.as_str()?.to_owned())
}

/// Whether the client will call our hooks, as far as files can tell.
pub fn is_installed(config_dir: &Path) -> bool {
    FILES.iter().all(|(name, _)| folder(config_dir).join(name).exists())
}

/// How the plugin compares with the one that `program` would install.
pub fn state(config_dir: &Path, program: &Path) -> State {
    let folder = folder(config_dir);
    if !folder.exists() {
        State::Missing
    } else if rendered(program).all(|(name, text)| fs::read_to_string(folder.join(name)).is_ok_and(|own| own == text)) {
        State::Current
    } else {
        let program = text_at(config_dir, ".mcp.json", "/mcpServers/memlamp/command").map(PathBuf::from);
        State::Different { program, version: text_at(config_dir, MANIFEST, "/version") }
    }
}

fn is_ours(config_dir: &Path) -> bool {
    folder(config_dir).join(CREATED_FOLDERS).exists()
        || text_at(config_dir, MANIFEST, "/name").as_deref() == Some("memlamp")
}

/// Installs or repairs the plugin, and says whether anything changed. Only `force` writes in a folder that is not ours.
pub fn install(config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
    let folder = folder(config_dir);
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    if missing > 0 {
        file_change::replace(&folder.join(CREATED_FOLDERS), (missing - 1).to_string().as_bytes())?;
    } else if !force && !is_ours(config_dir) {
        let message = format!("{} is not memlamp's plugin; move it, or run `memlamp init --force`", folder.display());
        return Err(Error::Invalid(message));
    }
    rendered(program).try_fold(false, |changed, (name, text)| {
        Ok(file_change::replace(&folder.join(name), text.as_bytes())? || changed)
    })
}

/// Removes the plugin and the folders that were made for it, and says whether there was one.
pub fn remove(config_dir: &Path) -> Result<bool> {
    let folder = folder(config_dir);
    if !is_ours(config_dir) {
        return Ok(false);
    }
    let created = fs::read_to_string(folder.join(CREATED_FOLDERS)).ok().and_then(|count| count.trim().parse().ok());
    fs::remove_dir_all(&folder).at(&folder)?;
    // This stops at the first folder that has come to hold anything else.
    let _ = folder.ancestors().skip(1).take(created.unwrap_or(0)).try_for_each(fs::remove_dir);
    Ok(true)
}
