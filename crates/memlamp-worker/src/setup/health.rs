//! How each host stands with memlamp, as far as files can tell.

use std::path::PathBuf;

use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;
use memlamp_hosts::{Host, PluginProblem, is_primary};
use memlamp_ipc::{GetStatus, HostState, HostView, Problem, ProblemKind};
use memlamp_store::Store;

use super::{config_dirs, is_connected, is_off};

/// `recent` are the projects whose own settings count where the request names none.
pub(crate) fn hosts(paths: &Paths, store: Option<&Store>, request: &GetStatus, recent: &[Workspace]) -> Vec<HostView> {
    let view = |&host: &&dyn Host| {
        let (state, problem) = if is_off(paths, host) {
            (HostState::Off, None)
        } else if !is_connected(paths, host) {
            (if host.is_present() { HostState::Offered } else { HostState::NotFound }, None)
        } else {
            let config_dirs = config_dirs(paths, host, store);
            match plugin_problem(host, &config_dirs, request, recent) {
                None => (HostState::Connected, None),
                // The user has removed the host itself.
                Some(_) if !host.is_present() && !config_dirs.iter().any(|folder| host.has_plugin(folder)) => {
                    (HostState::NotFound, None)
                }
                Some(problem) => (HostState::NeedsAttention, Some(as_problem(problem))),
            }
        };
        HostView { id: host.id().to_owned(), name: host.name().to_owned(), state, problem }
    };
    memlamp_hosts::ALL.iter().map(view).collect()
}

/// What the lamp warns of. A host that is off or was never connected is the user's choice, as long as another is.
pub(crate) fn problems(hosts: &[HostView]) -> Vec<Problem> {
    let problems: Vec<_> = hosts.iter().filter_map(|host| host.problem.clone()).collect();
    if !problems.is_empty() || hosts.iter().any(|host| host.state == HostState::Connected) {
        return problems;
    }
    let is_any_off = hosts.iter().any(|host| host.state == HostState::Off);
    let remedy = if is_any_off { "Run `memlamp hosts on HOST`." } else { "Run `memlamp init`." }.to_owned();
    let message = "The plugin is missing from every coding agent".to_owned();
    vec![as_problem(PluginProblem { message, remedy })]
}

fn as_problem(PluginProblem { message, remedy }: PluginProblem) -> Problem {
    Problem { kind: ProblemKind::Plugin, message, remedy }
}

fn plugin_problem(
    host: &dyn Host,
    config_dirs: &[PathBuf],
    request: &GetStatus,
    recent: &[Workspace],
) -> Option<PluginProblem> {
    if let Some(workspace) = request.workspace.as_ref().filter(|_| is_primary(host)) {
        let mut folders = request.folder.iter().chain([&workspace.worktree]);
        return folders.find_map(|folder| host.plugin_problem(&workspace.config_dir, Some(folder)));
    }
    // A config folder without the plugin is the user's choice, as long as another has it.
    let installed: Vec<_> = config_dirs.iter().filter(|config_dir| host.has_plugin(config_dir)).collect();
    if installed.is_empty() {
        return host.plugin_problem(&config_dirs[0], None);
    }
    if let Some(problem) = installed.iter().find_map(|config_dir| host.plugin_problem(config_dir, None)) {
        return Some(problem);
    }
    let mut projects = recent.iter().filter(|project| installed.contains(&&project.config_dir));
    projects.find_map(|project| host.plugin_problem(&project.config_dir, Some(&project.root)))
}
