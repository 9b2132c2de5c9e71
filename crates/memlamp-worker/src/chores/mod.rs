//! Work that no request waits for. It runs on threads of its own, which sleep until there is some.

mod preparer;
mod upkeep;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use memlamp_core::clock::{self, Millis};
use memlamp_core::project::Workspace;
use memlamp_ipc::Notice;
use memlamp_store::Store;
use parking_lot::{Condvar, Mutex};

use crate::state::Worker;
use crate::{Result, setup};

/// An editor saves in several steps and hooks come in bursts, so chores wait this long for the rest.
const GATHERING: Duration = Duration::from_millis(250);
const CHECKPOINT_GAP: Duration = Duration::from_secs(2);
const LONG_LOG_BYTES: u64 = 16 << 20;
const UPKEEP_GAP: Duration = Duration::from_secs(15 * 60);
const ROWS_PER_STEP: usize = 24;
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
        self.attempt(self.finish_purge());
        let config_dirs = setup::config_dirs(&self.paths, Some(&self.reader()));
        self.attempt(setup::refresh_plugins(&self.paths, &config_dirs));
        config_dirs.iter().for_each(|config_dir| self.watch_client_settings(config_dir, None));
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
                self.attempt(self.checkpoint());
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

    fn checkpoint(&self) -> Result<()> {
        self.reader().checkpoint()?;
        // The log starts afresh only once it has been copied whole, which hooks that never let up would prevent.
        if self.has_long_log() {
            self.store_step(Store::checkpoint)?;
        }
        self.store_step(Store::restart_log)
    }

    fn has_long_log(&self) -> bool {
        self.paths.database().with_extension("db-wal").metadata().is_ok_and(|log| log.len() > LONG_LOG_BYTES)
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
        while self.store_step(|store| store.index_words(ROWS_PER_STEP as u32))? && !self.chores.is_stopping() {
            // A backlog keeps the usual checkpoints waiting, and writes more than anything else.
            if self.has_long_log() {
                self.checkpoint()?;
            }
        }
        Ok(())
    }
}
