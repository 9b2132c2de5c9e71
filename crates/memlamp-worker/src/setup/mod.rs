//! Connecting hosts, and reading the settings. Neither needs a running worker.

mod folders;
pub(crate) mod health;

use std::path::{Path, PathBuf};

use memlamp_core::paths::Paths;
use memlamp_core::program::Program;
use memlamp_core::settings::{self, DEFINITIONS, Settings, SettingsFile};
use memlamp_core::{AtPath, file_change};
use memlamp_hosts::{ALL, Host, PluginProblem, PluginState, primary};
use memlamp_ipc::{ListSettings, SettingView, VERSION, is_newer};
use memlamp_store::Store;

pub use self::folders::{config_dirs, is_connected, is_off};
use crate::first_connected::FirstConnected;
use crate::{Error, Result, pausing, refuse};

/// What [`connect`] did.
#[derive(Default)]
pub struct Setup {
    /// Never empty, unless every host is switched off or only offered.
    pub connected: Vec<Connected>,
    pub failed: Vec<(&'static dyn Host, Error)>,
    /// The hosts that were found after the first time, and left alone.
    pub offered: Vec<&'static dyn Host>,
}

pub struct Connected {
    pub host: &'static dyn Host,
    /// The plugin's folder.
    pub plugin: PathBuf,
    /// False if the plugin was there already, as it should be.
    pub changed: bool,
    /// The host's program, if one is installed.
    pub client: Option<PathBuf>,
    /// What the user has still to do before the host runs the plugin.
    pub problem: Option<PluginProblem>,
}

/// Installs or repairs the plugins in this environment's config folders, and writes the settings file if there is
/// none. The first time, that is for each host that is found. Later it is for those that are connected.
pub fn connect(paths: &Paths, force: bool) -> Result<Setup> {
    let hosts = || ALL.iter().copied().filter(|host| !is_off(paths, *host));
    let (mut wanted, others): (Vec<_>, Vec<_>) = hosts().partition(|host| is_connected(paths, *host));
    let mut offered: Vec<_> = others.into_iter().filter(|host| host.is_present()).collect();
    if wanted.is_empty() && !paths.connected_folders().exists() {
        wanted = if offered.is_empty() { hosts().take(1).collect() } else { std::mem::take(&mut offered) };
    }
    Ok(pausing::then_tell_worker(paths, Setup { offered, ..install(paths, &wanted, force)? }))
}

/// One host's fault does not keep the others from being connected. It is an error only if none could be.
fn install(paths: &Paths, hosts: &[&'static dyn Host], force: bool) -> Result<Setup> {
    let (program, mut setup) = (program()?, Setup::default());
    if !program.is_file() {
        return refuse(format!("{} is missing; install it beside memlamp-tray", program.display()));
    }
    if !paths.connected_folders().exists() {
        // Uninstalling quits, for the sake of the sessions that were open then.
        pausing::clear_quit(paths)?;
    }
    // Installing afresh takes away the signs of an earlier connection.
    note_connections(paths);
    for &host in hosts {
        let config_dir = host.config_dir();
        match host.install_plugin(paths, &config_dir, &program, force) {
            Ok(changed) => setup.connected.push(Connected {
                host,
                plugin: host.plugin_folder(&config_dir),
                changed,
                client: host.installed_program(),
                problem: host.plugin_problem(&config_dir, None),
            }),
            Err(error) => setup.failed.push((host, error.into())),
        }
    }
    if setup.connected.is_empty() && !setup.failed.is_empty() {
        return Err(setup.failed.remove(0).1);
    }
    settings::create_file(paths)?;
    folders::remember(paths, primary(), None)?;
    for &host in hosts {
        folders::remember(paths, host, Some(&host.config_dir()))?;
    }
    note_connections(paths);
    // Under a home folder that cannot be written, each program finds the folders by its own variables.
    let _ = paths.record();
    Ok(setup)
}

/// Connects one host, or switches it off: its plugin goes, and the hooks of its open sessions do nothing.
pub fn switch_host(paths: &Paths, id: &str, on: bool) -> Result<Option<Connected>> {
    let Some(host) = ALL.iter().copied().find(|host| host.id().eq_ignore_ascii_case(id)) else {
        return refuse(format!("there is no host called {id}"));
    };
    let off = paths.host_off(host.id());
    if !on {
        file_change::replace(&off, b"")?;
        return remove_plugins(paths, host).map(|_| None);
    }
    let connected = install(paths, &[host], false)?.connected.pop();
    if off.exists() {
        std::fs::remove_file(&off).at(&off)?;
    }
    Ok(connected)
}

/// Removes every host's plugin from every config folder, and returns where they were. A fault in one host's files is
/// reported once the others' plugins are gone.
pub fn disconnect(paths: &Paths) -> Result<Vec<PathBuf>> {
    let outcomes: Vec<_> = ALL.iter().map(|host| remove_plugins(paths, *host)).collect();
    let removed = outcomes.into_iter().collect::<Result<Vec<_>>>()?.concat();
    folders::forget_all(paths);
    Ok(removed)
}

fn remove_plugins(paths: &Paths, host: &dyn Host) -> Result<Vec<PathBuf>> {
    note_connections(paths);
    let (store, mut removed) = (Store::open_existing(&paths.database()).ok().flatten(), Vec::new());
    for config_dir in config_dirs(paths, host, store.as_ref()) {
        removed.extend(host.remove_plugin(&config_dir)?.then(|| host.plugin_folder(&config_dir)));
    }
    Ok(removed)
}

/// A failure stops nothing here. An import looks for the signs again, and fails if it cannot keep them.
fn note_connections(paths: &Paths) {
    let _ = FirstConnected::note(paths, Store::open_existing(&paths.database()).ok().flatten().as_ref(), &[]);
}

/// The command, which the plugin is installed for.
pub fn program() -> Result<PathBuf> {
    Ok(Program::Command.lasting_path().at(Path::new("memlamp"))?)
}

/// A config folder in which a plugin may be.
pub(crate) struct HostFolder {
    pub host: &'static dyn Host,
    pub config_dir: PathBuf,
}

/// The config folders of the primary host, whose settings can pause, and of every other that is connected.
pub(crate) fn host_folders(paths: &Paths, store: Option<&Store>) -> Vec<HostFolder> {
    let hosts = ALL.iter().copied().filter(|host| memlamp_hosts::is_primary(*host) || is_connected(paths, *host));
    let of = |host| config_dirs(paths, host, store).into_iter().map(move |config_dir| HostFolder { host, config_dir });
    hosts.flat_map(of).collect()
}

/// Brings up to date each plugin that an older program installed, or one that has since been moved. Every command does
/// this, since the hooks of a program that has moved no longer run.
pub fn follow_program(paths: &Paths) -> Result<()> {
    refresh(paths, &host_folders(paths, None), false)
}

/// As [`follow_program`], and also repairs a plugin of this very program that differs from what it would install.
pub(crate) fn refresh_plugins(paths: &Paths, folders: &[HostFolder]) -> Result<()> {
    refresh(paths, folders, true)
}

fn refresh(paths: &Paths, folders: &[HostFolder], repairs: bool) -> Result<()> {
    let (own, mut outcome) = (program()?, Ok(()));
    for HostFolder { host, config_dir } in folders.iter().filter(|_| own.is_file()) {
        if let PluginState::Different { program: Some(program), version: Some(version) } =
            host.plugin_state(config_dir, &own)
        {
            let is_broken = repairs || host.hook_program(config_dir).is_none();
            if !program.exists() || is_newer(VERSION, &version) || (is_broken && program == own && version == VERSION) {
                outcome = outcome.and(host.install_plugin(paths, config_dir, &own, false).map(drop));
            }
        }
    }
    Ok(outcome?)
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
        overrides: (file.projects_overriding(definition.key).into_iter())
            .filter(|root| request.project.as_ref().is_none_or(|project| project == root))
            .map(|root| (root.clone(), (definition.get)(&file.for_project(&root))))
            .collect(),
        problem: (file.problems.iter().map(|problem| &problem.message))
            .find(|message| message.contains(&format!("{} ", definition.key)))
            .cloned(),
    };
    DEFINITIONS.iter().map(view).collect()
}
