//! Hears of changes to memory folders, the pause file, the spool, and our settings and the hosts'.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlamp_core::project::Workspace;
use memlamp_folders::Folder;
use memlamp_recall::{FolderIndex, MemoryIndex};
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::context::{Context, Ending, Exit};

pub(crate) struct Watcher {
    context: Arc<Context>,
    index: Arc<MemoryIndex>,
    /// Apart from `known`, because adding a watch waits for the thread that reports events, which needs `known`.
    backend: Mutex<Option<RecommendedWatcher>>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    watched: HashSet<PathBuf>,
    /// Each memory folder, with a project that it applies to.
    folders: HashMap<PathBuf, (Workspace, Folder)>,
    /// The memory folders that each subfolder, and each file that a link leads to, is part of.
    sources: HashMap<PathBuf, HashSet<PathBuf>>,
    /// The folders that may differ from how they were last seen.
    changed: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new(context: Arc<Context>, index: Arc<MemoryIndex>) -> Self {
        Self { context, index, backend: Mutex::default(), known: Mutex::default() }
    }

    pub fn start(self: &Arc<Self>) {
        let watcher = Arc::downgrade(self);
        let on_event = move |event: notify::Result<notify::Event>| {
            if let (Some(watcher), Ok(event)) = (watcher.upgrade(), event) {
                watcher.on_change(&event);
            }
        };
        match RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(EventKindMask::CORE)) {
            Ok(backend) => *self.backend.lock() = Some(backend),
            Err(error) => tracing::warn!("cannot watch files: {error}"),
        }
        let paths = &self.context.paths;
        for folder in [paths.data(), &paths.spool(), paths.settings().parent().unwrap_or(paths.data())] {
            self.watch(folder);
        }
    }

    pub fn stop(&self) {
        self.backend.lock().take();
    }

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

    /// Watches the plugin, and the host's settings that hold in `project` or outside any.
    pub fn watch_host_settings(&self, host: &dyn memlamp_hosts::Host, config_dir: &Path, project: Option<&Path>) {
        for folder in host.settings_folders(config_dir, project) {
            self.watch(&folder);
        }
    }

    /// Makes sure that changes to a project's memory folders are noticed. One may have appeared since the last call.
    pub fn watch_memory_folders(&self, workspace: &Workspace) -> Vec<Folder> {
        let folders = Folder::all(workspace, &self.context.paths);
        for folder in &folders {
            let is_new = !self.known.lock().folders.contains_key(&folder.path);
            if is_new {
                self.known.lock().folders.insert(folder.path.clone(), (workspace.clone(), folder.clone()));
                self.watch_host_settings(memlamp_hosts::primary(), &workspace.config_dir, Some(&workspace.root));
            }
            if self.watch(&folder.path) || is_new {
                self.folder_changed(&folder.path);
            }
        }
        folders
    }

    /// Makes sure that changes in a folder's subfolders and behind its links are noticed too.
    pub fn watch_sources(&self, index: &FolderIndex) {
        let folder = &index.folder().path;
        for source in index.unwatched_sources() {
            let is_new = self.known.lock().sources.entry(source.clone()).or_default().insert(folder.clone());
            // An editor may replace a file, which would end a watch on the file itself.
            let watched = source.parent().filter(|_| !source.is_dir()).unwrap_or(source);
            if self.watch(watched) || is_new {
                self.folder_changed(folder);
            }
        }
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

    fn folder_changed(&self, folder: &Path) {
        self.index.invalidate(folder);
        self.known.lock().changed.insert(folder.to_owned());
        self.context.wakeups.chore(|due| due.folders = true);
    }

    fn on_change(&self, event: &notify::Event) {
        let Context { paths, wakeups, .. } = &*self.context;
        if event.need_rescan() {
            let folders: Vec<_> = self.known.lock().folders.keys().cloned().collect();
            for folder in &folders {
                self.folder_changed(folder);
            }
        }
        for path in &event.paths {
            let parent = path.parent().unwrap_or(path);
            let folder = {
                let mut known = self.known.lock();
                if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(notify::event::ModifyKind::Name(_))) {
                    known.watched.remove(path);
                }
                [parent, path].into_iter().find(|folder| known.folders.contains_key(*folder))
            };
            let through_source: Vec<_> = {
                let known = self.known.lock();
                [parent, path].into_iter().filter_map(|source| known.sources.get(source)).flatten().cloned().collect()
            };
            for folder in &through_source {
                self.folder_changed(folder);
            }
            if let Some(folder) = folder {
                self.folder_changed(folder);
            } else if parent == paths.spool() {
                wakeups.chore(|due| due.spool = true);
            } else if parent == paths.data() && !paths.runtime().exists() {
                // The data folder is being deleted, and the socket with it.
                self.context.end(Ending::Exit(Exit::Stopped));
            } else if parent == paths.data() {
                wakeups.tick();
            } else if path.file_name() == paths.settings().file_name()
                || memlamp_hosts::ALL.iter().any(|host| host.is_settings_path(path))
            {
                wakeups.tick();
                wakeups.chore(|due| due.plugins = true);
            }
        }
    }
}
