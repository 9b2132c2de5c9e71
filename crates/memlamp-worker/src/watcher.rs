//! Hears of changes to memory folders, the pause file, the spool, and our settings and the client's.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlamp_core::project::Workspace;
use memlamp_hosts::claude_code::health;
use memlamp_store::folder::Folder;
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::lifecycle::{Ending, Exit};
use crate::state::Worker;

#[derive(Default)]
pub(crate) struct Watcher {
    /// Apart from `known`, because adding a watch waits for the thread that reports events, which needs `known`.
    backend: Mutex<Option<RecommendedWatcher>>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    watched: HashSet<PathBuf>,
    /// Each memory folder, with the project whose history gets its edits.
    folders: HashMap<PathBuf, (Workspace, Folder)>,
    /// The folders that may differ from their snapshots.
    changed: HashSet<PathBuf>,
}

impl Watcher {
    /// Starts to watch a folder that exists, and says whether that is new.
    fn watch(&self, folder: &Path) -> bool {
        if self.known.lock().watched.contains(folder) || !folder.is_dir() {
            return false;
        }
        match self.backend.lock().as_mut().map(|backend| backend.watch(folder, RecursiveMode::NonRecursive)) {
            None => return false,
            Some(Err(error)) => tracing::warn!("cannot watch {}: {error}", folder.display()),
            Some(Ok(())) => {}
        }
        self.known.lock().watched.insert(folder.to_owned())
    }

    pub fn take_changed(&self) -> Vec<(Workspace, Folder)> {
        let known = &mut *self.known.lock();
        known.changed.drain().filter_map(|path| known.folders.get(&path).cloned()).collect()
    }

    pub fn has_changed_folders(&self) -> bool {
        !self.known.lock().changed.is_empty()
    }

    /// Has a folder compared again at the next opportunity.
    pub fn put_back(&self, folder: &Folder) {
        self.known.lock().changed.insert(folder.path.clone());
    }

    pub fn stop(&self) {
        self.backend.lock().take();
    }
}

impl Worker {
    pub fn start_watching(self: &Arc<Self>) {
        let worker = Arc::downgrade(self);
        let on_event = move |event: notify::Result<notify::Event>| {
            worker.upgrade().zip(event.ok()).into_iter().for_each(|(worker, event)| worker.on_change(&event));
        };
        match RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(EventKindMask::CORE)) {
            Ok(backend) => *self.watcher.backend.lock() = Some(backend),
            Err(error) => tracing::warn!("cannot watch files: {error}"),
        }
        for folder in
            [self.paths.data(), &self.paths.spool(), self.paths.settings().parent().unwrap_or(self.paths.data())]
        {
            self.watcher.watch(folder);
        }
    }

    /// Watches the plugin, and the client's settings that hold in `project` or outside any.
    pub fn watch_client_settings(&self, config_dir: &Path, project: Option<&Path>) {
        for folder in health::watched_folders(config_dir, project) {
            self.watcher.watch(&folder);
        }
    }

    /// Makes sure that changes to a project's memory folders are noticed. One may have appeared since the last call.
    pub fn attend(&self, workspace: &Workspace) -> [Folder; 3] {
        let folders = Folder::all(workspace, &self.paths);
        for folder in &folders {
            let is_new = !self.watcher.known.lock().folders.contains_key(&folder.path);
            if is_new {
                self.watcher.known.lock().folders.insert(folder.path.clone(), (workspace.clone(), folder.clone()));
                self.watch_client_settings(&workspace.config_dir, Some(&workspace.root));
            }
            if self.watcher.watch(&folder.path) || is_new {
                self.folder_changed(&folder.path);
            }
        }
        folders
    }

    fn folder_changed(&self, folder: &Path) {
        self.library.invalidate(folder);
        self.watcher.known.lock().changed.insert(folder.to_owned());
        self.chores.folders_changed();
    }

    fn on_change(&self, event: &notify::Event) {
        if event.need_rescan() {
            let folders: Vec<_> = self.watcher.known.lock().folders.keys().cloned().collect();
            folders.iter().for_each(|folder| self.folder_changed(folder));
        }
        for path in &event.paths {
            let parent = path.parent().unwrap_or(path);
            let folder = {
                let mut known = self.watcher.known.lock();
                if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(notify::event::ModifyKind::Name(_))) {
                    known.watched.remove(path);
                }
                [parent, path].into_iter().find(|folder| known.folders.contains_key(*folder))
            };
            if let Some(folder) = folder {
                self.folder_changed(folder);
            } else if parent == self.paths.spool() {
                self.chores.spool_grew();
            } else if parent == self.paths.data() && !self.paths.runtime().exists() {
                // The data folder is being deleted, and the socket with it.
                self.end(Ending::Exit(Exit::Stopped));
            } else if parent == self.paths.data()
                || path.file_name() == self.paths.settings().file_name()
                || health::depends_on(path)
            {
                self.scheduler.wake();
            }
        }
    }
}
