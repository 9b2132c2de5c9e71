//! The worker's connections to the database.

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::time::Duration;

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_store::Store;
use parking_lot::{Mutex, MutexGuard};

use crate::Result;

/// How often a hook that waits for the writer looks whether a long job has taken it.
const LONG_JOB_POLL: Duration = Duration::from_millis(2);

/// The text that one step of bulk work takes on. Large steps are faster, and small ones keep no hook waiting.
const STEP_BYTES: usize = 256 << 10;
const STEP_BYTES_AMONG_HOOKS: usize = 12 << 10;
/// Hooks or an import are taken to be going on for this long after the last sign of them.
const HOOKS_LAST: Millis = 30 * SECOND;
const IMPORT_LASTS: Millis = 2 * SECOND;

pub(crate) struct Database {
    path: PathBuf,
    writer: Mutex<Store>,
    reader: Mutex<Store>,
    /// Opened for hooks to read through while a long job holds the other two.
    spare: Mutex<Option<Store>>,
    long_jobs: AtomicUsize,
    last_hook: AtomicI64,
    last_import: AtomicI64,
}

impl Database {
    pub fn open(path: PathBuf) -> Result<Self> {
        let (writer, reader) = (Mutex::new(Store::open(&path)?), Mutex::new(Store::open(&path)?));
        let (last_hook, last_import) = Default::default();
        Ok(Self {
            path,
            writer,
            last_hook,
            last_import,
            reader,
            spare: Mutex::default(),
            long_jobs: AtomicUsize::default(),
        })
    }

    /// The connection that writes. Hooks wait for it, so only a long job holds it across slow work.
    pub fn writer(&self) -> MutexGuard<'_, Store> {
        self.writer.lock()
    }

    /// The connection that writes, for a hook, which gets `None` during a long job and does not wait.
    pub fn writer_unless_busy(&self) -> Option<MutexGuard<'_, Store>> {
        while self.long_jobs.load(Ordering::SeqCst) == 0 {
            if let Some(writer) = self.writer.try_lock_for(LONG_JOB_POLL) {
                return Some(writer);
            }
        }
        None
    }

    /// The connection for reads that may take a while.
    pub fn reader(&self) -> MutexGuard<'_, Store> {
        self.reader.lock()
    }

    /// A quick read, which waits neither for a long job nor for a slow read.
    pub fn look_up<T>(&self, read: impl FnOnce(&Store) -> memlamp_store::Result<T>) -> Result<T> {
        // The writer's pages are the ones that are already in memory.
        if let Some(writer) = self.writer_unless_busy() {
            return Ok(read(&writer)?);
        }
        let mut spare = self.spare.lock();
        let store = spare.take().map_or_else(|| Store::connect(&self.path), Ok)?;
        Ok(read(spare.insert(store))?)
    }

    /// Does one step of work that has many, and then lets a waiting hook go first.
    pub fn step<T>(&self, step: impl FnOnce(&Store) -> memlamp_store::Result<T>) -> Result<T> {
        let store = self.writer();
        let outcome = step(&store);
        MutexGuard::unlock_fair(store);
        Ok(outcome?)
    }

    pub fn note_hook(&self) {
        self.last_hook.store(clock::now(), Ordering::Relaxed);
    }

    pub fn note_import(&self) {
        self.last_import.store(clock::now(), Ordering::Relaxed);
    }

    /// How much text a [`Self::step`] should store or index.
    pub fn bytes_per_step(&self) -> usize {
        if is_within(&self.last_hook, HOOKS_LAST) { STEP_BYTES_AMONG_HOOKS } else { STEP_BYTES }
    }

    pub fn is_importing(&self) -> bool {
        is_within(&self.last_import, IMPORT_LASTS)
    }

    pub(super) fn long_job<T>(&self, job: impl FnOnce() -> T) -> T {
        struct Running<'a>(&'a Database);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.long_jobs.fetch_sub(1, Ordering::SeqCst);
                self.0.spare.lock().take();
            }
        }
        self.long_jobs.fetch_add(1, Ordering::SeqCst);
        let _running = Running(self);
        job()
    }

    pub(super) fn release_caches(&self) -> Result<()> {
        self.step(Store::release_caches)?;
        Ok(self.reader().release_caches()?)
    }
}

fn is_within(moment: &AtomicI64, length: Millis) -> bool {
    (0..length).contains(&(clock::now() - moment.load(Ordering::Relaxed)))
}
