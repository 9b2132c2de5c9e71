//! Each host's program, and memlamp's plugin in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memlamp_core::launch::Launch;
use memlamp_core::program::output_of;
use memlamp_hosts::{Host, PluginState, is_primary};
use memlamp_ipc::{HostState, HostView, is_newer};
use memlamp_store::Store;
use memlamp_worker::setup;

use super::{Check, Outcome};
use crate::here::Here;

/// `views` are the lamp's. A host that is not in use is no fault, as long as another is.
pub(super) fn checks(here: &Here, views: &[HostView]) -> Result<Vec<Check>> {
    let (store, in_use, mut checks) =
        (here.store(), views.iter().filter(|view| view.state.is_on()).count(), Vec::new());
    for view in views {
        let host = memlamp_hosts::by_id(&view.id);
        if view.state.is_on() {
            checks.push(program(host, store.as_ref(), in_use == 1));
            checks.extend(plugins(host, &setup::config_dirs(&here.paths, host, store.as_ref()), view)?);
        } else if view.state != HostState::NotFound {
            let (name, state, id) = (&view.name, view.state.describe(), &view.id);
            checks.push(Check::ok("client", format!("{name} is {state}; `memlamp hosts on {id}` connects it")));
        }
    }
    if in_use == 0 {
        let remedy = "Run `memlamp init`, or `memlamp hosts on HOST`.";
        checks.push(Check::failed("plugin", "it is missing from every coding agent", remedy));
    }
    Ok(checks)
}

/// The latest sessions tell how they were started. An editor's client, for one, is on no PATH.
fn program(host: &dyn Host, store: Option<&Store>, is_only_host: bool) -> Check {
    const NAME: &str = "client";
    let (name, about) = (host.name(), host.about());
    let launches = store.and_then(|store| store.latest_launches().ok()).into_iter().flatten();
    let is_own = |(id, _): &(String, Launch)| memlamp_hosts::by_id(id).id() == host.id();
    let launches: Vec<Launch> = launches.filter(is_own).map(|(_, launch)| launch).collect();
    let installed = host.installed_program().map(|program| (program, None));
    let of_session = || launches.iter().find_map(|own| Some((host.program(own)?, own.variables.get("PATH"))));
    let Some((program, path)) = installed.or_else(of_session) else {
        if launches.is_empty() {
            let remedy = "Install it. If it is installed off the PATH, as in an editor, start a session there first.";
            let check = Check::failed(NAME, format!("{name} was not found"), remedy);
            return if is_only_host { check } else { Check { outcome: Outcome::Warning, ..check } };
        }
        let finding = format!("sessions have reached memlamp, but their {name} program was not found");
        return Check::warning(NAME, finding, format!("Start a new session, or put `{}` on the PATH.", about.program));
    };
    let mut command = Command::new(&program);
    // A client that is a script finds its interpreter on the session's PATH.
    command.envs(path.map(|path| ("PATH", path)));
    command.arg("--version");
    let output = match output_of(command, "") {
        Ok(output) => output,
        Err(error) => {
            return Check::failed(NAME, format!("{} does not run: {error}", program.display()), "Install it again.");
        }
    };
    let version = output.split_whitespace().find(|word| word.starts_with(char::is_numeric)).unwrap_or_default();
    let finding = format!("{name} {version} at {}", program.display());
    if is_newer(about.tested_version, version) {
        let finding = format!("{finding} is older than {}, which memlamp is tested with", about.tested_version);
        return Check::warning(NAME, finding, format!("Run `{}`.", about.update_command));
    }
    Check::ok(NAME, finding)
}

/// The first config folder is this environment's.
fn plugins(host: &dyn Host, config_dirs: &[PathBuf], view: &HostView) -> Result<Vec<Check>> {
    let (own, mut checks) = (setup::program()?, Vec::new());
    for (position, config_dir) in config_dirs.iter().enumerate() {
        if position > 0 && !config_dir.is_dir() {
            continue;
        }
        let environment = format!(" with {}={}", host.about().config_variable, config_dir.display());
        let files = plugin_in(host, config_dir, &own, if position == 0 { "" } else { &environment });
        // The lamp's view also takes in the settings of this project.
        let problem = match &view.problem {
            _ if !host.has_plugin(config_dir) => None,
            Some(problem) if position == 0 && is_primary(host) => {
                Some(Check::failed("plugin", &problem.message, &problem.remedy))
            }
            _ => host.plugin_problem(config_dir, None).or_else(|| host.ask_about_plugin(config_dir)).map(|problem| {
                let elsewhere = if position == 0 { String::new() } else { format!(" Do so{environment}.") };
                Check::failed("plugin", problem.message, problem.remedy + &elsewhere)
            }),
        };
        checks.extend((problem.is_none() || files.outcome != Outcome::Ok).then_some(files));
        checks.extend(problem);
    }
    Ok(checks)
}

fn plugin_in(host: &dyn Host, config_dir: &Path, own: &Path, environment: &str) -> Check {
    const NAME: &str = "plugin";
    let folder = host.plugin_folder(config_dir).display().to_string();
    let remedy = |command: &str| format!("Run `memlamp {command}`{environment}, and restart {}.", host.name());
    match host.plugin_state(config_dir, own) {
        PluginState::Current => Check::ok(NAME, folder),
        PluginState::Missing => Check::failed(NAME, format!("{folder} is missing"), remedy("init")),
        PluginState::Different { program: Some(other), .. }
            if host.plugin_state(config_dir, &other) == PluginState::Current =>
        {
            Check::warning(NAME, format!("{folder} runs another copy of memlamp, {}", other.display()), remedy("init"))
        }
        PluginState::Different { .. } => {
            Check::failed(NAME, format!("{folder} is damaged, or from another version"), remedy("init --force"))
        }
    }
}
