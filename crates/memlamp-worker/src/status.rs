//! What the lamp shows. It is derived from files and the database each time, so it is the same with no worker.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use memlamp_core::event::{EventBody, Warning};
use memlamp_core::history::RunState;
use memlamp_core::model::BlockKind;
use memlamp_core::paths::Paths;
use memlamp_core::pause::{Cause, Marker, Pause, Policy, Subject};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, text};
use memlamp_ipc::{GetStatus, Lamp, PauseView, Problem, ProblemKind, Status, spool};
use memlamp_store::{Store, recovery};
use parking_lot::Mutex;

use crate::catalog::Catalog;
use crate::context::{Broadcast, Context};
use crate::inbox::{HAS_DECLINED, HAS_LEARNED};
use crate::{blocked, checks, setup};

/// How long an error that a hook swallowed, and a database that was set aside, keep the amber mark on.
const HOOK_ERROR_SHOWN: Duration = Duration::from_secs(10 * 60);
const DAMAGE_SHOWN: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// The lamp is about no one project. It warns of a plugin that is off in one of the latest, for a while after its last use.
const PROJECTS_CHECKED: usize = 6;
const PROJECT_CHECKED_FOR: clock::Millis = 7 * clock::DAY;

pub fn without_worker(paths: &Paths, request: &GetStatus) -> Status {
    let opened = Store::open_existing(&paths.database());
    let mut failures = Vec::from_iter(opened.as_ref().err().map(|error| Problem::storage(&error.to_string())));
    let settings = SettingsFile::load(paths);
    if let Some(workspace) = with_checks_on(&settings, request) {
        failures.extend(checks::problems_on_disk(paths, workspace));
    }
    let mut status = gather(paths, &settings, opened.ok().flatten().as_ref(), failures, request);
    let spooled = spool::waiting(paths).into_iter().filter_map(|file| spool::read(&file).ok());
    status.pending_runs += spooled.filter(|event| matches!(event.body, EventBody::TurnEnd(_))).count() as u32;
    if status.lamp == Lamp::Working {
        status.lamp = Lamp::Recording;
    }
    status
}

/// The project that is asked about, if checks are on there.
fn with_checks_on<'a>(settings: &SettingsFile, request: &'a GetStatus) -> Option<&'a Workspace> {
    request.workspace.as_ref().filter(|workspace| settings.for_project(&workspace.root).checks)
}

/// The status of a running worker.
pub(crate) struct StatusBoard {
    context: Arc<Context>,
    catalog: Arc<Catalog>,
    /// What sessions are told while the lamp has its amber mark.
    warning: Mutex<Option<Warning>>,
}

impl StatusBoard {
    pub fn new(context: &Arc<Context>, catalog: &Arc<Catalog>) -> Self {
        Self { context: context.clone(), catalog: catalog.clone(), warning: Mutex::default() }
    }

    pub fn status(&self, request: &GetStatus) -> Status {
        let (context, configuration) = (&self.context, self.context.configuration());
        let mut failures = context.failures.problems();
        if let Some(workspace) = with_checks_on(&configuration.file, request) {
            failures.extend(checks::problems_in(&self.catalog, &context.paths, workspace));
        }
        let status = gather(&context.paths, &configuration.file, Some(&context.db.reader()), failures, request);
        Status { worker_pid: Some(std::process::id()), ..status }
    }

    pub fn warning(&self) -> Option<Warning> {
        self.warning.lock().clone()
    }

    /// Has watchers look at the status again, and settles what sessions are told.
    pub fn publish(&self) {
        // A folder of settings may have appeared since the last time.
        let (folders, projects) = {
            let store = self.context.db.reader();
            (setup::host_folders(&self.context.paths, Some(&store)), recent_projects(&store))
        };
        for folder in &folders {
            self.catalog.watcher.watch_host_settings(folder.host, &folder.config_dir, None);
        }
        for project in &projects {
            self.catalog.watcher.watch_host_settings(
                memlamp_hosts::primary(),
                &project.config_dir,
                Some(&project.root),
            );
        }
        // A session whose hook asks has the plugin, whatever other config folders lack.
        let problem = self.status(&GetStatus::default()).problems.into_iter().find(|p| p.kind != ProblemKind::Plugin);
        *self.warning.lock() = problem.map(|Problem { message, remedy, .. }| Warning { message, remedy });
        let _ = self.context.broadcasts.send(Broadcast::StatusMayDiffer);
    }
}

/// `failures` are the problems that only the caller can know of.
fn gather(
    paths: &Paths,
    settings: &SettingsFile,
    store: Option<&Store>,
    failures: Vec<Problem>,
    request: &GetStatus,
) -> Status {
    let config_dirs = setup::config_dirs(paths, memlamp_hosts::primary(), store);
    let recent = store.filter(|_| request.workspace.is_none()).map(recent_projects).unwrap_or_default();
    let pauses = pauses(paths, settings, &config_dirs, request);
    let mut status = Status {
        recording: !pauses.iter().any(|view| view.applies && view.pause.part.withheld().everything),
        lamp: Lamp::Recording,
        pending_runs: 0,
        held_runs: 0,
        suggestions: 0,
        offers_learning: false,
        worker_pid: None,
        problems: Vec::new(),
        pauses,
        hosts: setup::health::hosts(paths, store, request, &recent),
        today: Default::default(),
        daily_cap_usd: settings.general.daily_usd,
        daily_cap_calls: settings.general.daily_calls,
        last_update: None,
    };
    let read_error = store.and_then(|store| add_runs(&mut status, store, settings, request).err());
    let has_storage_problem = failures.iter().any(|problem| problem.kind == ProblemKind::Storage);
    status
        .problems
        .extend(read_error.filter(|_| !has_storage_problem).map(|error| Problem::storage(&error.to_string())));
    status.problems.extend(failures);
    let mut add =
        |kind, message: String, remedy: &str| status.problems.push(Problem { kind, message, remedy: remedy.into() });
    if let Some(file) = recovery::set_aside_files(&paths.database()).iter().find(|file| is_recent(file, DAMAGE_SHOWN)) {
        let message = format!("The database was damaged, and was set aside as {}", file.display());
        let remedy = "Memories are intact, and the rows that could be read are back. Move that file to clear this.";
        add(ProblemKind::Damage, message, remedy);
    }
    for Problem { kind, message, remedy } in setup::health::problems(&status.hosts) {
        add(kind, message, &remedy);
    }
    if let Some(other) = store.zip(request.workspace.as_ref()).and_then(|(store, own)| namesake(store, own)) {
        let message =
            format!("This project has one memory folder with {}, so each gets the other's memories", other.display());
        add(ProblemKind::Folder, message, "Rename one project's folder, then run `memlamp relink OLD NEW`.");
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

fn pauses(paths: &Paths, settings: &SettingsFile, config_dirs: &[PathBuf], request: &GetStatus) -> Vec<PauseView> {
    let (host, workspace, session) = (memlamp_hosts::primary(), request.workspace.as_ref(), request.session.as_deref());
    let config_dir = workspace.map_or(&config_dirs[0], |workspace| &workspace.config_dir);
    let marker = session.and_then(|session| Marker::read(&paths.marker(session))).unwrap_or_default();
    let environment = request.environment.union(marker.environment());
    let subject = Subject {
        workspace,
        session,
        environment,
        touched: Vec::from_iter(request.folder.clone()),
        ..Subject::default()
    };
    let mut ruling = Policy::load(paths, settings, host.switch_pause(config_dir)).decide(&subject);
    ruling.pauses.extend(marker.turn_pause(&ruling).filter(|_| request.includes_turn));
    // A project that is never recorded is no news anywhere else.
    ruling.elsewhere.retain(|pause| pause.cause != Cause::NeverRecord);
    let other_config_dirs = config_dirs.iter().filter(|other| *other != config_dir);
    ruling.elsewhere.extend(other_config_dirs.filter_map(|other| host.switch_pause(other)));
    let view = |applies| move |pause: Pause| PauseView { applies, ..pause.into() };
    ruling.pauses.into_iter().map(view(true)).chain(ruling.elsewhere.into_iter().map(view(false))).collect()
}

/// Another project that the host's way of naming folders has given the same memory folder. One that a setting chose
/// is shared on purpose.
fn namesake(store: &Store, own: &Workspace) -> Option<PathBuf> {
    let mut others = store.workspaces().ok()?.into_iter().map(|(other, _)| other);
    let is_namesake =
        |other: &Workspace| other.root != own.root && other.memory_dir == own.memory_dir && other.root.exists();
    others.find(is_namesake).filter(|_| memlamp_hosts::primary().is_usual_memory_dir(own)).map(|other| other.root)
}

fn recent_projects(store: &Store) -> Vec<Workspace> {
    let latest = store.workspaces().unwrap_or_default().into_iter().take(PROJECTS_CHECKED);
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
    status.suggestions = store.count_waiting_suggestions()?;
    status.offers_learning = store.counter(HAS_LEARNED)? == 0 && store.counter(HAS_DECLINED)? == 0;
    status.today = store.spend(&clock::day(clock::now()))?;
    status.last_update = store.latest_in(RunState::Updated, request.workspace.as_ref())?;
    if pending.iter().any(|run| matches!(run.state, RunState::Judging | RunState::Drafting)) {
        status.lamp = Lamp::Working;
    }
    let usual_host = memlamp_hosts::primary().name();
    let over_cap = blocked::by_cap(status.today, &settings.general)
        .map(|blocked| (blocked.kind, blocked::outcome(&blocked, RunState::Waiting).reason, usual_host));
    let waiting = pending.into_iter().filter(|run| run.state == RunState::Waiting);
    let waiting = waiting.filter_map(|run| Some((run.blocked_by?, run.reason, memlamp_hosts::by_id(&run.host).name())));
    let failed = store
        .standing_failure()?
        .and_then(|run| Some((run.blocked_by?, format!("Run {} failed. {}", run.id, run.reason), usual_host)));
    let mut seen = vec![BlockKind::Paused];
    for (blocked_by, message, host) in over_cap.into_iter().chain(waiting).chain(failed) {
        if !seen.contains(&blocked_by) {
            seen.push(blocked_by);
            let kind = if blocked_by == BlockKind::OverCap { ProblemKind::OverCap } else { ProblemKind::Runs };
            status.problems.push(Problem { kind, message, remedy: blocked::remedy(blocked_by, host) });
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
    } else if status
        .pauses
        .iter()
        .any(|view| view.pause.cause != Cause::NeverRecord && !view.pause.is_of_ended_session(paths))
    {
        Lamp::PartlyPaused
    } else {
        status.lamp
    }
}
