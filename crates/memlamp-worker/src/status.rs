//! What the lamp shows. It is derived from files and the database each time, so it is the same with no worker.

use std::path::PathBuf;
use std::time::Duration;

use memlamp_core::event::EventBody;
use memlamp_core::history::{Obstacle, RunState};
use memlamp_core::paths::Paths;
use memlamp_core::pause::{Cause, Marker, Part, Pause, PauseFile, Subject};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, text};
use memlamp_hosts::claude_code::health::{self, PluginProblem};
use memlamp_hosts::claude_code::{client_settings, pauses, plugin};
use memlamp_ipc::{GetStatus, Lamp, PauseView, Problem, ProblemKind, Status, spool};
use memlamp_store::Store;

use crate::state::Worker;
use crate::{runs, setup};

/// How long an error that a hook swallowed, and a database that was set aside, keep the amber mark on.
const HOOK_ERROR_SHOWN: Duration = Duration::from_secs(10 * 60);
const DAMAGE_SHOWN: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// The lamp is about no one project. It warns of a plugin that is off in one of the latest, for a while after its last use.
const PROJECTS_CHECKED: usize = 6;
const PROJECT_CHECKED_FOR: clock::Millis = 7 * clock::DAY;

pub fn without_worker(paths: &Paths, request: &GetStatus) -> Status {
    let opened = Store::open_existing(&paths.database());
    let storage_error = opened.as_ref().err().map(ToString::to_string);
    let mut status = gather(paths, &SettingsFile::load(paths), opened.ok().flatten().as_ref(), storage_error, request);
    let spooled = spool::waiting(paths).into_iter().filter_map(|file| spool::read(&file).ok());
    status.pending_runs += spooled.filter(|event| matches!(event.body, EventBody::TurnEnd(_))).count() as u32;
    if status.lamp == Lamp::Working {
        status.lamp = Lamp::Recording;
    }
    status
}

impl Worker {
    pub(crate) fn status(&self, request: &GetStatus) -> Status {
        let (configuration, storage_error) = (self.configuration(), self.storage_error.lock().clone());
        let status = gather(&self.paths, &configuration.file, Some(&self.reader()), storage_error, request);
        Status { worker_pid: Some(std::process::id()), ..status }
    }

    /// Has watchers look at the status again, and settles what sessions are told.
    pub(crate) fn publish_status(&self) {
        // A folder of settings may have appeared since the last time.
        let (config_dirs, projects) = {
            let store = self.reader();
            (setup::config_dirs(&self.paths, Some(&store)), recent_projects(&store))
        };
        for config_dir in &config_dirs {
            self.watch_client_settings(config_dir, None);
        }
        for project in &projects {
            self.watch_client_settings(&project.config_dir, Some(&project.root));
        }
        // A session whose hook asks has the plugin, whatever other config folders lack.
        let problem = self.status(&GetStatus::default()).problems.into_iter().find(|p| p.kind != ProblemKind::Plugin);
        *self.warning.lock() =
            problem.map(|problem| format!("{}. {}", problem.message.trim_end_matches('.'), problem.remedy));
        let _ = self.notices.send(None);
    }
}

fn gather(
    paths: &Paths,
    settings: &SettingsFile,
    store: Option<&Store>,
    storage_error: Option<String>,
    request: &GetStatus,
) -> Status {
    let config_dirs = setup::config_dirs(paths, store);
    let workspace = request.workspace.as_ref();
    let config_dir = workspace.map_or(&config_dirs[0], |workspace| &workspace.config_dir);
    let folders = workspace.map(Workspace::folders).unwrap_or_default();
    let subject = Subject { session: request.session.as_deref(), paths: &folders };
    let mut pauses = pauses::in_force(&PauseFile::load(paths), settings, config_dir, workspace.map(|w| &*w.root));
    let never_recorded =
        |session: &&str| Marker::read(&paths.marker(session)).is_some_and(|marker| marker.never_recorded);
    pauses.extend(subject.session.filter(never_recorded).map(Pause::by_environment));
    let view = |applies, pause: Pause| PauseView { applies, ..pause.into() };
    let mut pauses: Vec<_> = pauses.into_iter().map(|pause| view(pause.reach.covers(subject), pause)).collect();
    let others = config_dirs.iter().filter(|other| *other != config_dir);
    pauses.extend(others.filter_map(|other| client_settings::switch_pause(other)).map(|pause| view(false, pause)));

    let mut status = Status {
        recording: !pauses.iter().any(|view| view.applies && view.pause.part == Part::Everything),
        lamp: Lamp::Recording,
        pending_runs: 0,
        held_runs: 0,
        worker_pid: None,
        problems: Vec::new(),
        pauses,
        today: Default::default(),
        daily_cap_usd: settings.general.daily_usd,
        daily_cap_calls: settings.general.daily_calls,
        last_update: None,
    };
    let read_error = store.and_then(|store| add_runs(&mut status, store, settings, request).err());
    let mut add =
        |kind, message: String, remedy: &str| status.problems.push(Problem { kind, message, remedy: remedy.into() });
    if let Some(error) = storage_error.or(read_error.map(|error| error.to_string())) {
        add(
            ProblemKind::Storage,
            format!("Events cannot be stored: {error}"),
            "Free some disk space, or run `memlamp doctor`.",
        );
    }
    let set_aside = memlamp_store::set_aside_files(&paths.database());
    if let Some(file) = set_aside.iter().find(|f| f.extension() == Some("db".as_ref()) && is_recent(f, DAMAGE_SHOWN)) {
        let message = format!("The database was damaged, and was set aside as {}", file.display());
        add(ProblemKind::Damage, message, "Memories are intact; the log starts afresh. Move that file to clear this.");
    }
    if let Some(PluginProblem { message, remedy }) = plugin_problem(&config_dirs, store, request) {
        add(ProblemKind::Plugin, message, &remedy);
    }
    for problem in &settings.problems {
        add(ProblemKind::Settings, problem.message.clone(), &format!("Correct it in {}.", paths.settings().display()));
    }
    if is_recent(&paths.hook_error(), HOOK_ERROR_SHOWN) {
        let error = text::one_line(&std::fs::read_to_string(paths.hook_error()).unwrap_or_default(), 300);
        add(ProblemKind::Hook, format!("A hook failed, and an event may be missing: {error}"), "Run `memlamp doctor`.");
    }
    status.lamp = lamp(paths, &status);
    status
}

fn plugin_problem(config_dirs: &[PathBuf], store: Option<&Store>, request: &GetStatus) -> Option<PluginProblem> {
    if let Some(workspace) = &request.workspace {
        let mut folders = request.folder.iter().chain([&workspace.worktree]);
        return folders.find_map(|folder| health::problem(&workspace.config_dir, Some(folder)));
    }
    // A config folder without the plugin is the user's choice, as long as another has it.
    let installed: Vec<_> = config_dirs.iter().filter(|config_dir| plugin::is_installed(config_dir)).collect();
    if installed.is_empty() {
        return health::problem(&config_dirs[0], None);
    }
    if let Some(problem) = installed.iter().find_map(|config_dir| health::problem(config_dir, None)) {
        return Some(problem);
    }
    let mut projects = recent_projects(store?).into_iter().filter(|project| installed.contains(&&project.config_dir));
    projects.find_map(|project| health::problem(&project.config_dir, Some(&project.root)))
}

fn recent_projects(store: &Store) -> Vec<Workspace> {
    let latest = store.projects().unwrap_or_default().into_iter().take(PROJECTS_CHECKED);
    latest.filter(|(_, seen)| clock::now() - seen < PROJECT_CHECKED_FOR).map(|(workspace, _)| workspace).collect()
}

fn is_recent(file: &std::path::Path, limit: Duration) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() < limit)
}

fn add_runs(
    status: &mut Status,
    store: &Store,
    settings: &SettingsFile,
    request: &GetStatus,
) -> memlamp_store::Result<()> {
    let pending = store.pending_runs()?;
    status.pending_runs = pending.len() as u32;
    status.held_runs = store.count_in(RunState::Held)?;
    status.today = store.spend(&clock::day(clock::now()))?;
    status.last_update = store.latest_in(RunState::Updated, request.workspace.as_ref(), true, 1)?.pop();
    if pending.iter().any(|run| matches!(run.state, RunState::Judging | RunState::Drafting)) {
        status.lamp = Lamp::Working;
    }
    let over_cap = runs::over_cap(status.today, &settings.general).map(|reason| (Obstacle::OverCap, reason));
    let waiting = pending.into_iter().filter(|run| run.state == RunState::Waiting);
    let waiting = waiting.filter_map(|run| Some((run.obstacle?, run.reason)));
    let failed = store
        .standing_failure()?
        .and_then(|run| Some((run.obstacle?, format!("Run {} failed. {}", run.id, run.reason))));
    let mut seen = vec![Obstacle::Paused];
    for (obstacle, message) in over_cap.into_iter().chain(waiting).chain(failed) {
        if !seen.contains(&obstacle) {
            seen.push(obstacle);
            let kind = if obstacle == Obstacle::OverCap { ProblemKind::OverCap } else { ProblemKind::Runs };
            status.problems.push(Problem { kind, message, remedy: runs::remedy(obstacle).to_owned() });
        }
    }
    if status.held_runs > 0 {
        status.problems.push(Problem {
            kind: ProblemKind::Held,
            message: format!("{} held for your review", text::count(status.held_runs as usize, "run is", "runs are")),
            remedy: "See `memlamp runs --state held --all`, then `memlamp approve RUN` or `memlamp reject RUN`."
                .to_owned(),
        });
    }
    Ok(())
}

fn lamp(paths: &Paths, status: &Status) -> Lamp {
    if status.pauses.iter().any(|view| view.pause.cause == Cause::Quit) {
        Lamp::Quit
    } else if status.pauses.iter().any(|view| view.applies && view.pause.is_total()) {
        Lamp::Paused
    } else if !status.problems.is_empty() {
        Lamp::Warning
    } else if status.pauses.iter().any(|view| !view.pause.is_of_ended_session(paths)) {
        Lamp::PartlyPaused
    } else {
        status.lamp
    }
}
