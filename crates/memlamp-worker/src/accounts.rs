//! The accounts that serve runs: the way to each, whether a call can be made on it, and its secrets, which live here alone.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::clock;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::{BlockKind, Blocked};
use memlamp_core::pause::{Part, Subject};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Settings;
use memlamp_store::PendingRun;
use parking_lot::Mutex;

use crate::context::Context;
use crate::live::{LiveSession, LiveSessions};
use crate::{Result, blocked};

/// How long a model that an account lacked is not asked for.
const MISSING_FOR: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Accounts {
    context: Arc<Context>,
    pub live: LiveSessions,
    /// By account.
    secrets: Mutex<HashMap<String, Secrets>>,
    /// When an account was found to lack a model.
    missing_models: Mutex<HashMap<(String, String), Instant>>,
}

/// Who makes a run's next call.
pub(crate) enum Route {
    /// `provider.url`.
    Endpoint(Secrets),
    Session(Arc<LiveSession>),
    Child {
        program: PathBuf,
        secrets: Secrets,
    },
    Nobody(Blocked),
}

impl Accounts {
    pub fn new(context: &Arc<Context>) -> Self {
        let (live, secrets, missing_models) = Default::default();
        Self { context: context.clone(), live, secrets, missing_models }
    }

    pub fn learn_secrets(&self, account: &str, secrets: &Secrets) {
        let mut known = self.secrets.lock();
        if !secrets.0.is_empty() && !known.contains_key(account) {
            known.insert(account.to_owned(), secrets.clone());
            self.context.wakeups.tick();
        }
    }

    /// `None` if the account needs secrets that no hook has brought to this worker.
    pub fn secrets(&self, launch: &Launch) -> Option<Secrets> {
        if launch.needs_secrets { self.secrets.lock().get(&launch.account).cloned() } else { Some(Secrets::default()) }
    }

    pub fn lacks_model(&self, launch: &Launch, model: &str) -> bool {
        let missing = self.missing_models.lock();
        missing.get(&(launch.account.clone(), model.to_owned())).is_some_and(|since| since.elapsed() < MISSING_FOR)
    }

    pub fn note_missing_model(&self, launch: &Launch, model: &str) {
        self.missing_models.lock().insert((launch.account.clone(), model.to_owned()), Instant::now());
    }

    /// The endpoint if one is set, else the run's own live session, else a child of its host. Where a child would be
    /// on another account or cannot be had, any live session of the project that is on the same account will do.
    pub fn route(&self, run: &PendingRun, settings: &Settings) -> Result<Route> {
        if !settings.provider_url.0.is_empty() {
            let needs_none = settings.provider_key_variable.is_empty().then(Secrets::default);
            let secrets = self.secrets(&run.launch).or(needs_none);
            return Ok(secrets.map_or_else(|| Route::Nobody(BlockKind::NoSecret.with("")), Route::Endpoint));
        }
        if let Some(session) = self.own_session(run).filter(|session| session.is_dependable()) {
            return Ok(Route::Session(session));
        }
        match self.child(run) {
            Route::Nobody(blocked) => Ok(self.like_session(run)?.map_or(Route::Nobody(blocked), Route::Session)),
            child => Ok(child),
        }
    }

    /// The process that the run's session ran in, if that is still live.
    pub fn own_session(&self, run: &PendingRun) -> Option<Arc<LiveSession>> {
        self.live.all().into_iter().find(|session| Some(&session.process) == run.launch.process.as_ref())
    }

    fn like_session(&self, run: &PendingRun) -> Result<Option<Arc<LiveSession>>> {
        let mut sessions = self.live.all();
        sessions.sort_by_key(|session| !session.is_dependable());
        for session in sessions {
            let launch = self.context.db.writer().launch_of_process(&run.workspace, &session.process)?;
            if launch.is_some_and(|launch| launch.is_same_account(&run.launch)) {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    fn child(&self, run: &PendingRun) -> Route {
        if let Some(why) = run.launch.needs_session.as_ref().or(run.launch.no_model.as_ref()) {
            return Route::Nobody(BlockKind::NeedsSession.with(why));
        }
        let host = memlamp_hosts::by_id(&run.host);
        let is_now = |then: &String| *then == host.provider_settings(&run.launch, &run.workspace);
        if !run.launch.provider_settings.as_ref().is_none_or(is_now) {
            return Route::Nobody(BlockKind::OtherProvider.with(""));
        }
        match (host.program(&run.launch), self.secrets(&run.launch)) {
            (Some(program), Some(secrets)) => Route::Child { program, secrets },
            (None, _) => Route::Nobody(BlockKind::NoClient.with(host.name())),
            (_, None) => Route::Nobody(BlockKind::NoSecret.with("")),
        }
    }

    /// What keeps a model call for this run from being made at this moment.
    pub fn blocked_by(&self, run: &PendingRun) -> Result<Option<Blocked>> {
        let ruling = self.context.ruling(&Subject::new(&run.workspace, run.session.as_deref()));
        if let Some(pause) = ruling.pauses.iter().find(|pause| pause.part == Part::Everything) {
            return Ok(Some(BlockKind::Paused.with(format!("recording is off {}", pause.reach.describe()))));
        }
        let settings = self.context.settings(&run.workspace);
        let today = self.context.db.writer().spend(&clock::day(clock::now()))?;
        let lacking = if let Route::Nobody(blocked) = self.route(run, &settings)? { Some(blocked) } else { None };
        Ok(blocked::by_cap(today, &settings).or(lacking))
    }

    /// Why a run on this account would have to wait for more than a pause or the cap, if it would.
    pub fn unreachable(&self, workspace: &Workspace, host: &str, launch: &Launch) -> Result<Option<Blocked>> {
        let route = self.route(&PendingRun::unqueued(workspace, host, launch), &self.context.settings(workspace))?;
        Ok(if let Route::Nobody(blocked) = route { Some(blocked) } else { None })
    }

    /// Whether a refused write would be taken care of.
    pub fn runs_can_happen(&self, workspace: &Workspace) -> Result<bool> {
        let (pending, today) =
            self.context.db.look_up(|store| Ok((store.pending_runs()?, store.spend(&clock::day(clock::now()))?)))?;
        let is_stuck = |run: &PendingRun| match run.blocked_by {
            Some(BlockKind::NeedsSession) => run.workspace.memory_dir == workspace.memory_dir,
            Some(kind) if blocked::is_outage(kind) || kind == BlockKind::NoClient => {
                run.workspace.config_dir == workspace.config_dir
            }
            _ => false,
        };
        Ok(!pending.iter().any(is_stuck) && blocked::by_cap(today, &self.context.settings(workspace)).is_none())
    }
}
