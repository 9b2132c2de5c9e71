//! Work that no request waits for. It runs on threads of its own, which sleep until there is some.

mod log_index;
mod plugins;
mod preparer;
mod upkeep;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use memlamp_ipc::Notice;

pub(crate) use self::log_index::index_log;
use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::checks::Checks;
use crate::context::{Context, Due, Task};
use crate::first_connected::FirstConnected;
use crate::history::History;
use crate::intake::{Dialogs, Intake};
use crate::learning::Learner;
use crate::purge::Purger;
use crate::sessions::Sessions;
use crate::setup;

/// An editor saves in several steps and hooks come in bursts, so chores wait this long for the rest.
const GATHERING: Duration = Duration::from_millis(250);
const CHECKPOINT_GAP: Duration = Duration::from_secs(2);
const UPKEEP_GAP: Duration = Duration::from_secs(15 * 60);
const ROWS_PER_STEP: usize = 24;
const RECENT_PROJECTS: usize = 20;

pub(crate) struct Chores {
    pub context: Arc<Context>,
    pub accounts: Arc<Accounts>,
    pub catalog: Arc<Catalog>,
    pub checks: Arc<Checks>,
    pub history: Arc<History>,
    pub intake: Arc<Intake>,
    pub learner: Arc<Learner>,
    pub purger: Arc<Purger>,
    pub sessions: Arc<Sessions>,
}

/// Both end once the worker is ending and they have been woken.
pub(crate) struct Threads {
    pub chores: JoinHandle<()>,
    /// It only computes vectors, and may go on for a few seconds.
    pub preparer: JoinHandle<()>,
}

impl Chores {
    pub fn start(self) -> Threads {
        self.catalog.watcher.start();
        let (context, catalog, checks) = (self.context.clone(), self.catalog.clone(), self.checks.clone());
        let preparer = std::thread::spawn(move || preparer::keep_prepared(&context, &catalog, &checks));
        let chores = std::thread::spawn(move || {
            self.catch_up();
            self.keep_up();
            self.catalog.watcher.stop();
        });
        Threads { chores, preparer }
    }

    /// What happened while there was no worker.
    fn catch_up(&self) {
        let context = &self.context;
        self.intake.drain_spool();
        context.log_on_error(Task::Upkeep, || FirstConnected::note(&context.paths, Some(&context.db.reader()), &[]));
        context.log_on_error(Task::Scrub, || self.purger.scrub());
        let folders = setup::host_folders(&context.paths, Some(&context.db.reader()));
        context.log_on_error(Task::RefreshPlugin, || setup::refresh_plugins(&context.paths, &folders));
        for folder in &folders {
            self.catalog.watcher.watch_host_settings(folder.host, &folder.config_dir, None);
        }
        let workspaces = context.db.reader().workspaces().unwrap_or_default();
        for (workspace, _) in workspaces.iter().take(RECENT_PROJECTS) {
            self.catalog.watcher.watch_memory_folders(workspace);
        }
        context.wakeups.chore(|due| (due.log, due.upkeep) = (true, true));
    }

    fn keep_up(&self) {
        let context = &self.context;
        let database_size = || context.paths.database().metadata().map_or(0, |metadata| metadata.len());
        let (mut next_upkeep, mut next_checkpoint, mut size_at_upkeep) = (Instant::now() + UPKEEP_GAP, None, 0);
        let mut row_at_learning = context.db.look_up(|store| store.newest_row()).unwrap_or_default();
        while !context.is_ending() {
            context.wakeups.wait_for_chore(next_checkpoint.unwrap_or(next_upkeep).min(next_upkeep));
            if !context.is_ending() {
                std::thread::sleep(GATHERING);
            }
            let due = context.wakeups.take_chores();
            self.do_small_chores(&due);
            if due.log {
                next_checkpoint.get_or_insert(Instant::now() + CHECKPOINT_GAP);
            }
            if next_checkpoint.take_if(|at| *at <= Instant::now()).is_some() {
                context.log_on_error(Task::Checkpoint, || log_index::checkpoint(context));
                let learn = || self.learner.learn_from_new_prompts(row_at_learning);
                row_at_learning = context.log_on_error(Task::Learn, learn).unwrap_or(row_at_learning);
            }
            let has_grown = database_size() > size_at_upkeep + self.growth_between_upkeeps();
            if (due.upkeep || has_grown || next_upkeep <= Instant::now()) && !context.is_ending() {
                // Upkeep goes through the whole log, so doing it each time that an import has grown that is quadratic.
                if context.db.is_importing() {
                    next_upkeep = Instant::now() + CHECKPOINT_GAP;
                    continue;
                }
                context.log_on_error(Task::Upkeep, || self.upkeep());
                (size_at_upkeep, next_upkeep) = (database_size(), Instant::now() + UPKEEP_GAP);
            }
        }
    }

    /// A twentieth of the smaller cap, in bytes.
    fn growth_between_upkeeps(&self) -> u64 {
        let settings = &self.context.configuration().file.general;
        let caps = [settings.log_megabytes, settings.history_megabytes].into_iter().filter(|cap| *cap > 0);
        (u64::from(caps.min().unwrap_or(u32::MAX)) << 20) / 20
    }

    fn do_small_chores(&self, due: &Due) {
        let context = &self.context;
        if due.uses {
            context.log_on_error(Task::RecordUses, || self.catalog.record_uses());
        }
        if due.plugins {
            self.review_plugins();
        }
        if due.spool {
            self.intake.drain_spool();
        }
        if due.folders {
            let changed = self.history.writing().take_in_edits();
            for workspace in changed.iter().filter(|workspace| self.sessions.lock().is_open_in(workspace)) {
                context.wakeups.prepare(Some(workspace));
            }
        }
        if due.log {
            context.log_on_error(Task::ReadDialogs, || Dialogs { context, accounts: &self.accounts }.take_in(None));
            context.log_on_error(Task::IndexLog, || index_log(context));
            context.announce(Notice::Log);
        }
    }
}
