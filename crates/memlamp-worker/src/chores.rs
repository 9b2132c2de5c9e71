//! Work that no request waits for. It runs on threads of its own, which sleep until there is some.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use memlamp_core::clock::{self, DAY, HOUR, Millis};
use memlamp_core::pause::Marker;
use memlamp_core::project::Workspace;
use memlamp_ipc::{Notice, spool};
use parking_lot::{Condvar, Mutex};

use crate::state::Worker;
use crate::{Result, setup};

/// An editor saves in several steps and hooks come in bursts, so chores wait this long for the rest.
const GATHERING: Duration = Duration::from_millis(250);
const CHECKPOINT_GAP: Duration = Duration::from_secs(2);
const UPKEEP_GAP: Duration = Duration::from_secs(15 * 60);
const ROWS_PER_STEP: usize = 24;
/// A turn that has been silent this long belongs to a client that was killed.
const ABANDONED_AFTER: Millis = HOUR;
const RECENT_PROJECTS: usize = 20;

#[derive(Default)]
pub(crate) struct Chores {
    due: Mutex<Due>,
    arrived: Condvar,
    to_prepare: Mutex<Vec<Workspace>>,
    preparation_arrived: Condvar,
    stopping: std::sync::atomic::AtomicBool,
}

#[derive(Default, PartialEq)]
struct Due {
    log: bool,
    spool: bool,
    folders: bool,
    upkeep: bool,
    uses: Vec<(PathBuf, Millis, String)>,
}

impl Chores {
    fn add(&self, change: impl FnOnce(&mut Due)) {
        change(&mut self.due.lock());
        self.arrived.notify_one();
    }

    pub fn log_grew(&self) {
        self.add(|due| due.log = true);
    }

    pub fn spool_grew(&self) {
        self.add(|due| due.spool = true);
    }

    pub fn folders_changed(&self) {
        self.add(|due| due.folders = true);
    }

    pub fn settings_changed(&self) {
        self.add(|due| due.upkeep = true);
        // That thread sleeps for recall.model_idle_seconds, which may have become shorter.
        let _waiting = self.to_prepare.lock();
        self.preparation_arrived.notify_all();
    }

    pub fn memory_used(&self, memory: PathBuf, why: &str) {
        self.add(|due| due.uses.push((memory, clock::now(), why.to_owned())));
    }

    /// Has the project's indexes and vectors made ready for its next prompt.
    pub fn prepare(&self, workspace: &Workspace) {
        let mut waiting = self.to_prepare.lock();
        if !waiting.contains(workspace) {
            waiting.push(workspace.clone());
        }
        self.preparation_arrived.notify_one();
    }

    pub fn stop(&self) {
        self.stopping.store(true, std::sync::atomic::Ordering::SeqCst);
        self.add(|due| due.spool = true);
        let _waiting = self.to_prepare.lock();
        self.preparation_arrived.notify_one();
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(std::sync::atomic::Ordering::SeqCst)
    }
}

impl Worker {
    /// Returns the thread that must finish before another worker starts. The other only computes vectors.
    pub fn start_chores(self: &Arc<Self>) -> JoinHandle<()> {
        self.start_watching();
        let (worker, preparer) = (self.clone(), self.clone());
        std::thread::spawn(move || preparer.keep_prepared());
        std::thread::spawn(move || worker.do_chores())
    }

    fn do_chores(&self) {
        self.drain_spool();
        let config_dirs = setup::config_dirs(&self.paths, Some(&self.reader()));
        self.attempt(setup::refresh_plugins(&config_dirs));
        config_dirs.iter().for_each(|config_dir| self.watch_config_dir(config_dir));
        let projects = self.reader().projects().unwrap_or_default();
        projects.iter().take(RECENT_PROJECTS).for_each(|(workspace, _)| drop(self.attend(workspace)));
        self.chores.add(|due| (due.log, due.upkeep) = (true, true));

        let (mut next_upkeep, mut next_checkpoint) = (Instant::now() + UPKEEP_GAP, None);
        let mut size_at_upkeep = 0;
        while !self.chores.is_stopping() {
            let mut due = self.chores.due.lock();
            let deadline = next_checkpoint.unwrap_or(next_upkeep).min(next_upkeep);
            self.chores.arrived.wait_while_until(&mut due, |due| *due == Due::default(), deadline);
            drop(due);
            if !self.chores.is_stopping() {
                std::thread::sleep(GATHERING);
            }
            let due = std::mem::take(&mut *self.chores.due.lock());
            self.attempt(self.record_uses(due.uses));
            if due.spool {
                self.drain_spool();
            }
            if due.folders {
                self.take_in_edits();
            }
            if due.log {
                self.attempt(self.index_log());
                self.announce(Notice::Log);
                next_checkpoint.get_or_insert(Instant::now() + CHECKPOINT_GAP);
            }
            if next_checkpoint.take_if(|at| *at <= Instant::now()).is_some() {
                self.attempt(self.reader().checkpoint().map_err(Into::into));
            }
            let size = self.paths.database().metadata().map_or(0, |metadata| metadata.len());
            let cap = u64::from(self.configuration().file.general.log_megabytes) << 20;
            let has_grown = cap > 0 && size > cap.max(size_at_upkeep + cap / 20);
            if (due.upkeep || has_grown || next_upkeep <= Instant::now()) && !self.chores.is_stopping() {
                self.attempt(self.upkeep());
                size_at_upkeep = self.paths.database().metadata().map_or(0, |metadata| metadata.len());
                next_upkeep = Instant::now() + UPKEEP_GAP;
            }
        }
        self.watcher.stop();
    }

    fn record_uses(&self, uses: Vec<(PathBuf, Millis, String)>) -> Result<()> {
        let latest: std::collections::HashMap<_, _> =
            uses.into_iter().map(|(path, at, why)| (path, (at, why))).collect();
        latest.iter().try_for_each(|(path, (at, why))| self.store_step(|store| store.record_use(path, *at, why)))
    }

    /// Writes down the uses that are still waiting for their chore.
    pub fn flush_uses(&self) -> Result<()> {
        let uses = std::mem::take(&mut self.chores.due.lock().uses);
        self.record_uses(uses)
    }

    /// Brings the log's word index up to date.
    pub fn index_log(&self) -> Result<()> {
        while self.store_step(|store| store.index_words(ROWS_PER_STEP as u32))? && !self.chores.is_stopping() {}
        Ok(())
    }

    fn upkeep(&self) -> Result<()> {
        let (settings, now) = (self.configuration().file.general.clone(), clock::now());
        let abandoned = self.store().end_abandoned_turns(now - ABANDONED_AFTER)?;
        abandoned.into_iter().for_each(|run| self.announce_run(run));
        self.sessions.lock().forget_idle();
        spool::remove_leftovers(&self.paths, Duration::from_secs(7 * 24 * 60 * 60));
        self.remove_old_markers(now);
        self.scheduler.wake();

        let before = (settings.retention_days > 0).then(|| now - i64::from(settings.retention_days) * DAY);
        // The size of rows is an estimate, and the database has other files, so this aims below the cap.
        let bytes = (settings.log_megabytes > 0).then(|| (i64::from(settings.log_megabytes) << 20) / 5 * 4);
        let expired = self.reader().expired_rows(before, bytes)?;
        if expired.is_empty() {
            return Ok(());
        }
        for rows in expired.chunks(ROWS_PER_STEP).take_while(|_| !self.chores.is_stopping()) {
            self.store_step(|store| store.delete_rows(rows))?;
        }
        self.store_step(|store| store.delete_orphans())?;
        let mut is_first = true;
        while self.store_step(|store| store.shrink_step(std::mem::take(&mut is_first)))? && !self.chores.is_stopping() {
        }
        self.announce(Notice::Everything);
        let reader = self.reader();
        Ok(reader.checkpoint().and_then(|()| reader.truncate_log())?)
    }

    /// The client keeps a session for a month by default. One that must stay unrecorded is remembered far longer.
    fn remove_old_markers(&self, now: Millis) {
        for entry in self.paths.markers().read_dir().into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|metadata| metadata.modified()).map_or(0, |t| now - clock::from_system(t));
            let is_sensitive = || Marker::read(&entry.path()).is_none_or(|marker| marker.sensitive);
            if age > 400 * DAY || (age > 30 * DAY && !is_sensitive()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    fn keep_prepared(&self) {
        while !self.chores.is_stopping() {
            let idle = Duration::from_secs(self.configuration().file.general.model_idle_seconds.max(1).into());
            // A prompt or a search may load the model without this thread hearing of it, so it looks now and then.
            let pause = self.library.release_if_idle(idle).unwrap_or(idle);
            let mut waiting = self.chores.to_prepare.lock();
            if waiting.is_empty() && !self.chores.is_stopping() {
                self.chores.preparation_arrived.wait_for(&mut waiting, pause);
            }
            let workspaces = std::mem::take(&mut *waiting);
            drop(waiting);
            for workspace in &workspaces {
                // Patterns are compiled at their first use, which should not be in a prompt's hook.
                self.redact("warm");
                self.library.prepare(&self.shelves(workspace));
            }
        }
    }
}
