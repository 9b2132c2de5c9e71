//! Connecting a host, and reading the settings. Neither needs a running worker.

use std::path::{Path, PathBuf};

use memlamp_core::AtPath;
use memlamp_core::paths::Paths;
use memlamp_core::program::Program;
use memlamp_core::settings::{self, DEFINITIONS, Settings, SettingsFile};
use memlamp_hosts::{PluginState, primary};
use memlamp_ipc::{ListSettings, SettingView, VERSION, is_newer};
use memlamp_store::Store;

use crate::{Result, pausing, refuse};

#[derive(Debug, Clone)]
pub struct Connected {
    /// The plugin's folder.
    pub plugin: PathBuf,
    /// False if the plugin was there already, as it should be.
    pub changed: bool,
    /// The host's program, if one is installed.
    pub client: Option<PathBuf>,
}

/// Installs or repairs the plugin in this environment's config folder, and writes the settings file if there is none.
pub fn connect(paths: &Paths, force: bool) -> Result<Connected> {
    let (config_dir, program) = (primary().config_dir(), program()?);
    if !program.is_file() {
        return refuse(format!("{} is missing; install it beside memlamp-tray", program.display()));
    }
    if primary().plugin_state(&config_dir, &program) == PluginState::Missing {
        // Uninstalling quits, for the sake of the sessions that were open then.
        pausing::clear_quit(paths)?;
    } else if force && primary().has_plugin(&config_dir) {
        primary().remove_plugin(&config_dir)?;
    }
    let changed = primary().install_plugin(paths, &config_dir, &program, force)?;
    settings::create_file(paths)?;
    remember_config_dir(paths, &config_dir)?;
    // Under a home folder that cannot be written, each program finds the folders by its own variables.
    let _ = paths.record();
    let connected =
        Connected { plugin: primary().plugin_folder(&config_dir), changed, client: primary().installed_program() };
    Ok(pausing::then_tell_worker(paths, connected))
}

/// Removes the plugin from every config folder, and returns where it was.
pub fn disconnect(paths: &Paths) -> Result<Vec<PathBuf>> {
    let (store, mut removed) = (Store::open_existing(&paths.database()).ok().flatten(), Vec::new());
    for config_dir in config_dirs(paths, store.as_ref()) {
        removed.extend(primary().remove_plugin(&config_dir)?.then(|| primary().plugin_folder(&config_dir)));
    }
    let _ = std::fs::remove_file(paths.connected_folders());
    Ok(removed)
}

/// The command, which the plugin is installed for.
pub fn program() -> Result<PathBuf> {
    Ok(Program::Command.path().at(Path::new("memlamp"))?)
}

fn connected_config_dirs(paths: &Paths) -> Vec<PathBuf> {
    let bytes = std::fs::read(paths.connected_folders()).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn remember_config_dir(paths: &Paths, config_dir: &Path) -> Result<()> {
    let mut all = connected_config_dirs(paths);
    if !all.iter().any(|known| known == config_dir) {
        all.push(config_dir.to_owned());
        let json = serde_json::to_vec(&all).map_err(std::io::Error::from).at(config_dir)?;
        memlamp_core::file_change::replace(&paths.connected_folders(), &json)?;
    }
    Ok(())
}

/// This environment's config folder, then every other that `init` connected or that a session has used.
pub fn config_dirs(paths: &Paths, store: Option<&Store>) -> Vec<PathBuf> {
    let used = store.and_then(|store| store.workspaces().ok()).into_iter().flatten();
    let mut all = vec![primary().config_dir()];
    for folder in connected_config_dirs(paths).into_iter().chain(used.map(|(workspace, _)| workspace.config_dir)) {
        if !all.contains(&folder) {
            all.push(folder);
        }
    }
    all
}

/// Brings up to date each plugin that an older program installed, or one that has since been moved. Every command does
/// this, since the hooks of a program that has moved no longer run.
pub fn follow_program(paths: &Paths) -> Result<()> {
    refresh(paths, &config_dirs(paths, None), false)
}

/// As [`follow_program`], and also repairs a plugin of this very program that differs from what it would install.
pub(crate) fn refresh_plugins(paths: &Paths, config_dirs: &[PathBuf]) -> Result<()> {
    refresh(paths, config_dirs, true)
}

fn refresh(paths: &Paths, config_dirs: &[PathBuf], repairs: bool) -> Result<()> {
    let own = program()?;
    for config_dir in config_dirs.iter().filter(|_| own.is_file()) {
        if let PluginState::Different { program: Some(program), version: Some(version) } =
            primary().plugin_state(config_dir, &own)
        {
            let is_broken = repairs || primary().hook_program(config_dir).is_none();
            if !program.exists() || is_newer(VERSION, &version) || (is_broken && program == own && version == VERSION) {
                primary().install_plugin(paths, config_dir, &own, false)?;
            }
        }
    }
    Ok(())
}

pub fn list_settings(paths: &Paths, request: &ListSettings) -> Vec<SettingView> {
    let file = SettingsFile::load(paths);
    let defaults = if request.project.is_some() { file.general.clone() } else { Settings::default() };
    let settings = request.project.as_ref().map_or_else(|| file.general.clone(), |root| file.for_project(root));
    let view = |definition: &settings::Definition| SettingView {
        key: definition.key.to_owned(),
        meaning: definition.meaning().to_owned(),
        kind: definition.kind,
        choices: definition.choices.iter().map(|&choice| choice.to_owned()).collect(),
        per_project: definition.per_project,
        value: (definition.get)(&settings),
        default: (definition.get)(&defaults),
    };
    DEFINITIONS.iter().map(view).collect()
}
