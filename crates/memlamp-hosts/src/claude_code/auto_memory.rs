//! What the client does with memory by itself: which index it loads, and whether it writes in the background.

use std::path::{Path, PathBuf};

use memlamp_core::project::Workspace;
use memlamp_core::{file_read, limits, paths, text};
use serde_json::Value;

use crate::claude_code::health::Layers;
use crate::claude_code::{folders, launch};
use crate::process::Process;

const OFF_VARIABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";
const FOLDER_VARIABLES: [&str; 2] = ["CLAUDE_COWORK_MEMORY_PATH_OVERRIDE", "CLAUDE_CODE_REMOTE_MEMORY_DIR"];

/// Each cause reads as the subject of a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AutoMemory {
    /// The client loads the index of the folder that memlamp writes in.
    Loaded,
    Off {
        cause: String,
    },
    Elsewhere {
        folder: PathBuf,
        cause: String,
    },
}

/// For a session that is launched in `folder`, from this environment.
pub fn find(workspace: &Workspace, folder: &Path) -> AutoMemory {
    let layers = Layers::of(&workspace.config_dir, folder);
    let variable = |name: &str| {
        let in_settings = layers.find(|settings| settings["env"][name].as_str().map(str::to_owned));
        let in_settings = in_settings.map(|(value, file)| (value, format!("{name} in {}", file.display())));
        in_settings
            .or_else(|| Some((std::env::var(name).ok()?, name.to_owned())))
            .filter(|(value, _)| !value.is_empty())
    };
    let is_on = |value: &str| ["1", "true", "yes", "on"].iter().any(|on| value.trim().eq_ignore_ascii_case(on));
    if let Some((_, cause)) = variable(OFF_VARIABLE).filter(|(value, _)| is_on(value)) {
        return AutoMemory::Off { cause };
    }
    if let Some((false, file)) = layers.find(|settings| settings["autoMemoryEnabled"].as_bool()) {
        return AutoMemory::Off { cause: format!("autoMemoryEnabled in {}", file.display()) };
    }
    let by_variable = FOLDER_VARIABLES.into_iter().find_map(variable).map(|(path, cause)| (PathBuf::from(path), cause));
    let by_setting = || {
        let absolute = |settings: &Value| Some(paths::expand_home(settings["autoMemoryDirectory"].as_str()?));
        let (path, file) = layers.find(|settings| absolute(settings).filter(|path| path.is_absolute()))?;
        Some((path, format!("autoMemoryDirectory in {}", file.display())))
    };
    let usual = || (folders::usual_memory_dir(&workspace.config_dir, &workspace.root), "its default".to_owned());
    let (folder, cause) = by_variable.or_else(by_setting).unwrap_or_else(usual);
    if folder == workspace.memory_dir || paths::resolve(&folder) == paths::resolve(&workspace.memory_dir) {
        return AutoMemory::Loaded;
    }
    AutoMemory::Elsewhere { folder, cause }
}

/// Whether the command line of the client that runs this hook may overrule [`find`].
pub(super) fn may_be_overruled(folder: &Path) -> bool {
    let Some(client) = launch::client_pid().and_then(Process::find) else { return false };
    let speaks_of_memory = |settings: &str| {
        let is_inline = settings.trim_start().starts_with('{');
        let json = if is_inline {
            Ok(settings.into())
        } else {
            file_read::whole(&folder.join(settings), limits::SETTINGS_FILE)
        };
        json.map_or(true, |json| text::decode(&json).to_lowercase().contains("memory"))
    };
    client.option("--setting-sources").is_some() || client.option("--settings").is_some_and(speaks_of_memory)
}

/// What the client writes to memory on its own account after a turn.
#[derive(Debug, Clone, Copy)]
pub struct BackgroundWriters {
    pub extraction: bool,
    pub consolidation: bool,
}

/// Anthropic switches both on by account, and the client keeps what it was last told among its own state.
pub fn background_writers(workspace: &Workspace, folder: &Path) -> BackgroundWriters {
    let in_config_dir = Some(workspace.config_dir.join(".claude.json")).filter(|file| file.exists());
    let state = file_read::whole(
        &in_config_dir.unwrap_or_else(|| workspace.config_dir.with_extension("json")),
        limits::HOOK_PAYLOAD,
    );
    let state: Value = serde_json::from_slice(&state.unwrap_or_default()).unwrap_or_default();
    let features = &state["cachedGrowthBookFeatures"];
    let layers = Layers::of(&workspace.config_dir, folder);
    let chosen = layers.find(|settings| settings["autoDreamEnabled"].as_bool());
    BackgroundWriters {
        extraction: features["tengu_passport_quail"] == true,
        consolidation: chosen.map_or(features["tengu_onyx_plover"]["enabled"] == true, |(is_on, _)| is_on),
    }
}
