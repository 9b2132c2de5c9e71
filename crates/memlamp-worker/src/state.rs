//! What a running worker holds.

use std::sync::Arc;
use std::time::Duration;

use memlamp_core::history::RunId;
use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;
use memlamp_core::redact::Redactor;
use memlamp_core::settings::{Settings, SettingsFile, SettingsProblem};
use memlamp_ipc::Notice;
use memlamp_recall::{Library, VectorCache};
use memlamp_store::Store;
use memlamp_store::folder::Stamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{broadcast, watch};

use crate::chores::Chores;
use crate::lifecycle::{Ending, Host};
use crate::memories::Ancestry;
use crate::moments::Sessions;
use crate::runs::Scheduler;
use crate::runs::signals::Signals;
use crate::watcher::Watcher;
use crate::{Error, Result};

const NOTICE_BACKLOG: usize = 256;
/// The hook that woke a thread gets to finish before that competes with it for a processor or the database.
pub(crate) const HOOK_HEAD_START: Duration = Duration::from_millis(5);

pub(crate) struct Worker {
    pub paths: Paths,
    pub host: Host,
    pub library: Library,
    pub sessions: Mutex<Sessions>,
    pub scheduler: Scheduler,
    pub chores: Chores,
    pub watcher: Watcher,
    pub ancestry: Ancestry,
    /// Held while the spool is being emptied. It has the folder's stamp while that is known to mean empty.
    pub draining: Mutex<Option<Stamp>>,
    /// Held while memory files are being changed or compared with their snapshots.
    pub writing: Mutex<()>,
    /// Why events cannot be stored, while they cannot.
    pub storage_error: Mutex<Option<String>>,
    /// What sessions are told while the lamp has its amber mark.
    pub warning: Mutex<Option<String>>,
    /// `None` means that the status may have changed.
    pub notices: broadcast::Sender<Option<Notice>>,
    pub ending: watch::Sender<Option<Ending>>,
    store: Arc<Mutex<Store>>,
    reader: Mutex<Store>,
    configuration: Mutex<Option<Arc<Configuration>>>,
}

/// The settings, and the patterns that are compiled for as long as they are in use.
pub(crate) struct Configuration {
    pub file: SettingsFile,
    pub redactor: Redactor,
    pub signals: Signals,
    stamp: Option<Stamp>,
}

impl Configuration {
    fn of(mut file: SettingsFile, stamp: Option<Stamp>) -> Arc<Self> {
        let redactor = Redactor::new(&file.general.patterns.0);
        let message = "config.toml: privacy.patterns has one that is too large, so all text is redacted".to_owned();
        let problem = SettingsProblem { message, endangers_privacy: false, endangers_log: false };
        if redactor.hides_everything() && !file.problems.contains(&problem) {
            file.problems.push(problem);
        }
        Arc::new(Self { redactor, signals: Signals::new(), file, stamp })
    }
}

impl Worker {
    pub fn new(paths: &Paths, host: Host) -> Result<Self> {
        let store = Arc::new(Mutex::new(Store::open(&paths.database())?));
        Ok(Self {
            reader: Mutex::new(Store::open(&paths.database())?),
            library: Library::new(paths.models(), Arc::new(StoredVectors(store.clone()))),
            store,
            paths: paths.clone(),
            host,
            sessions: Mutex::default(),
            scheduler: Scheduler::default(),
            chores: Chores::default(),
            watcher: Watcher::default(),
            ancestry: Ancestry::default(),
            draining: Mutex::default(),
            writing: Mutex::default(),
            storage_error: Mutex::default(),
            warning: Mutex::default(),
            notices: broadcast::Sender::new(NOTICE_BACKLOG),
            ending: watch::Sender::new(None),
            configuration: Mutex::default(),
        })
    }

    /// The connection that writes. Hooks wait for it, so only a purge holds it across slow work.
    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock()
    }

    /// The connection for reads that may take a while.
    pub fn reader(&self) -> MutexGuard<'_, Store> {
        self.reader.lock()
    }

    /// Does one step of a long job, and then lets a waiting hook go first.
    pub fn store_step<T>(&self, step: impl FnOnce(&Store) -> memlamp_store::Result<T>) -> Result<T> {
        let store = self.store();
        let outcome = step(&store);
        MutexGuard::unlock_fair(store);
        Ok(outcome?)
    }

    /// The settings as they are on disk at this moment.
    pub fn configuration(&self) -> Arc<Configuration> {
        let stamp = std::fs::metadata(self.paths.settings()).ok().as_ref().map(Stamp::of);
        let mut cached = self.configuration.lock();
        if cached.take_if(|configuration| configuration.stamp != stamp).is_some() {
            self.announce(Notice::Settings);
            self.chores.settings_changed();
            self.scheduler.wake();
        }
        cached.get_or_insert_with(|| Configuration::of(SettingsFile::load(&self.paths), stamp)).clone()
    }

    /// Frees the compiled patterns and statements, and the database's pages. The next hook takes a few milliseconds more.
    pub fn release_caches(&self) {
        if let Some(configuration) = &mut *self.configuration.lock() {
            *configuration = Configuration::of(configuration.file.clone(), configuration.stamp);
        }
        self.attempt(self.store_step(Store::release_caches));
        self.attempt(self.reader().release_caches().map_err(Into::into));
    }

    pub fn settings(&self, workspace: &Workspace) -> Settings {
        self.configuration().file.for_project(&workspace.root)
    }

    pub fn redact(&self, text: &str) -> String {
        self.configuration().redactor.redact(text).into_owned()
    }

    pub fn announce(&self, notice: Notice) {
        let _ = self.notices.send(Some(notice));
    }

    /// Tells watchers of a run's new state, and has the queue and the status looked at again.
    pub fn announce_run(&self, id: RunId) {
        if self.notices.receiver_count() > 0 {
            let run = self.store().run(id);
            run.into_iter().for_each(|run| self.announce(Notice::Run(run)));
        }
        self.scheduler.wake();
    }

    pub fn end(&self, ending: Ending) {
        self.ending.send_if_modified(|current| current.is_none() && current.replace(ending).is_none());
    }

    /// Every error passes through here once. A damaged database ends this worker, so that the next can set it aside.
    pub fn report(&self, error: &Error) {
        match error {
            Error::Store(memlamp_store::Error::Damaged(_)) => self.end(Ending::Damaged),
            // These may quote what the user typed, and the user sees them anyway.
            Error::Refused(_) | Error::Core(memlamp_core::Error::Invalid(_)) => return,
            _ => {}
        }
        tracing::warn!("{error}");
    }

    /// For work that nobody is waiting for.
    pub fn attempt<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.report(error)).ok()
    }
}

struct StoredVectors(Arc<Mutex<Store>>);

/// Vectors can always be computed again, so a failure here costs only time.
impl VectorCache for StoredVectors {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)> {
        keys.chunks(200).flat_map(|keys| self.0.lock().vectors(keys).unwrap_or_default()).collect()
    }

    fn keep(&self, vectors: &[(String, Vec<u8>)]) {
        let _ = self.0.lock().keep_vectors(vectors);
    }
}
