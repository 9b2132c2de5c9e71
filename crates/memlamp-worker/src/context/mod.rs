//! What every part of a worker uses: the database, the settings, and the ways to tell other threads and programs.

mod configuration;
mod database;
mod failures;
mod wakeups;

use std::sync::Arc;

use memlamp_core::history::RunId;
use memlamp_core::paths::Paths;
use memlamp_core::pause::{Policy, Ruling, Subject};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Settings;
use memlamp_ipc::Notice;
use tokio::sync::{broadcast, watch};

pub(crate) use self::configuration::Configuration;
use self::configuration::ConfigurationCache;
use self::database::Database;
use self::failures::Failures;
pub(crate) use self::failures::Task;
use self::wakeups::Wakeups;
pub(crate) use self::wakeups::{Due, HOOK_HEAD_START};
use crate::{Error, Result};

const NOTICE_BACKLOG: usize = 256;

pub(crate) struct Context {
    pub paths: Paths,
    pub db: Database,
    pub wakeups: Wakeups,
    pub failures: Failures,
    pub broadcasts: broadcast::Sender<Broadcast>,
    pub ending: watch::Sender<Option<Ending>>,
    configuration: ConfigurationCache,
}

/// What the programs that watch the worker are told.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "they are few and short-lived")]
pub(crate) enum Broadcast {
    Notice(Notice),
    /// Each watcher has a status of its own, for its project and session.
    StatusMayDiffer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// It was asked to stop.
    Stopped,
    /// A tray or a newer program took over.
    Superseded,
    /// Another worker serves this data folder, and goes on doing so.
    AlreadyRunning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Exit(Exit),
    /// The database seems damaged. It is checked once every connection is closed.
    Damaged,
}

impl Context {
    pub fn new(paths: &Paths) -> Result<Self> {
        Ok(Self {
            paths: paths.clone(),
            db: Database::open(paths.database())?,
            wakeups: Wakeups::default(),
            failures: Failures::default(),
            broadcasts: broadcast::Sender::new(NOTICE_BACKLOG),
            ending: watch::Sender::new(None),
            configuration: ConfigurationCache::default(),
        })
    }

    /// The settings as they are on disk at this moment.
    pub fn configuration(&self) -> Arc<Configuration> {
        self.configuration.current(&self.paths)
    }

    pub fn settings(&self, workspace: &Workspace) -> Settings {
        self.configuration().file.for_project(&workspace.root)
    }

    pub fn redact(&self, text: &str) -> String {
        self.configuration().redactor.redact(text).into_owned()
    }

    /// Whether a line that `after` has and `before` lacks seems to hold a secret.
    pub fn adds_secret(&self, before: &str, after: &str) -> bool {
        let known: std::collections::HashSet<&str> = before.lines().collect();
        let added: Vec<&str> = after.lines().filter(|line| !known.contains(line)).collect();
        self.configuration().redactor.finds_secret(&added.join("\n"))
    }

    /// What is paused for the subject at this moment.
    pub fn ruling(&self, subject: &Subject) -> Ruling {
        let switch =
            subject.workspace.and_then(|workspace| memlamp_hosts::primary().switch_pause(&workspace.config_dir));
        Policy::load(&self.paths, &self.configuration().file, switch).decide(subject)
    }

    pub fn is_paused(&self, workspace: &Workspace, session: Option<&str>) -> bool {
        self.ruling(&Subject::new(workspace, session)).withheld().everything
    }

    /// Does work that holds the database for long. Meanwhile hooks do not wait for it: their events go to the spool.
    pub fn long_job<T>(&self, job: impl FnOnce() -> T) -> T {
        let outcome = self.db.long_job(job);
        self.wakeups.chore(|due| due.spool = true);
        outcome
    }

    /// Frees the compiled patterns and statements, and the database's pages. The next hook takes a few milliseconds more.
    pub fn release_caches(&self) -> Result<()> {
        self.configuration.release_patterns();
        self.db.release_caches()
    }

    pub fn announce(&self, notice: Notice) {
        let _ = self.broadcasts.send(Broadcast::Notice(notice));
    }

    /// Tells watchers of a run's new state, and has the queue and the status looked at again.
    pub fn announce_run(&self, id: RunId) {
        if self.broadcasts.receiver_count() > 0
            && let Ok(run) = self.db.look_up(|store| store.run(id))
        {
            self.announce(Notice::Run(run));
        }
        self.wakeups.tick();
    }

    /// The first reason to end is the one that counts.
    pub fn end(&self, ending: Ending) {
        self.ending.send_if_modified(|current| current.is_none() && current.replace(ending).is_none());
    }

    pub fn is_ending(&self) -> bool {
        self.ending.borrow().is_some()
    }

    /// Every error passes through here once.
    pub fn report(&self, error: &Error) {
        match error {
            Error::Store(memlamp_store::Error::Damaged(_)) => self.end(Ending::Damaged),
            // These may quote what the user typed, and the user sees them anyway.
            Error::Refused(_) | Error::Unconfirmed(_) | Error::Core(memlamp_core::Error::Invalid(_)) => return,
            _ => {}
        }
        tracing::warn!("{error}");
    }

    /// Does work that nobody is waiting for. A failure shows in the status until the same task succeeds.
    pub fn log_on_error<T>(&self, task: Task, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let outcome = crate::catch_panic(work).inspect_err(|error| self.report(error));
        self.note_outcome(task, outcome.as_ref().err());
        outcome.ok()
    }

    pub fn note_outcome(&self, task: Task, error: Option<&Error>) {
        if self.failures.set(task, error) {
            self.wakeups.tick();
        }
    }
}
