//! Listing, showing and searching memories.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use memlamp_core::limits;
use memlamp_core::memory::{Memory, Place};
use memlamp_core::pause::Cause;
use memlamp_core::project::Workspace;
use memlamp_ipc::{ListMemories, MemoryDetail, MemoryRef, MemoryView, Recall};
use memlamp_recall::{Library, Shelf};
use memlamp_store::folder::Folder;
use tokio::task::block_in_place;

use crate::state::Worker;
use crate::{Result, refuse};

const USUAL_LIMIT: usize = 10;

/// Memory folders, each with the project that it was reached through.
pub(super) struct Shelves {
    shelves: Vec<Arc<Shelf>>,
    workspaces: Vec<Workspace>,
}

impl Shelves {
    fn all(&self) -> impl Iterator<Item = (&Workspace, &Arc<Memory>)> {
        let with_workspace = self.workspaces.iter().zip(&self.shelves);
        with_workspace.flat_map(|(workspace, shelf)| shelf.memories().iter().map(move |memory| (workspace, memory)))
    }

    fn workspace_of(&self, memory: &Memory) -> &Workspace {
        let position = self.shelves.iter().position(|shelf| Some(&*shelf.folder().path) == memory.path.parent());
        &self.workspaces[position.unwrap_or(0)]
    }

    /// The one memory that `name` means: by its path, else by its file's name, else by its own name.
    fn named(&self, name: &str) -> Result<(&Workspace, &Arc<Memory>)> {
        let is_file = |part: Option<&std::ffi::OsStr>| part.is_some_and(|part| part.eq_ignore_ascii_case(name));
        let ways: [&dyn Fn(&Memory) -> bool; 3] = [
            &|memory| memory.path == Path::new(name),
            &|memory| is_file(memory.path.file_name()) || is_file(memory.path.file_stem()),
            &|memory| memory.name.eq_ignore_ascii_case(name),
        ];
        for is_meant in ways {
            match self.all().filter(|(_, memory)| is_meant(memory)).collect::<Vec<_>>().as_slice() {
                [] => {}
                [only] => return Ok(*only),
                several => {
                    let paths: Vec<_> = several.iter().map(|(_, memory)| memory.path.display().to_string()).collect();
                    return refuse(format!(
                        "several memories are called {name}; give one's path: {}",
                        paths.join(", ")
                    ));
                }
            }
        }
        refuse(format!("there is no memory called {name}; `memlamp list` shows them"))
    }
}

impl Worker {
    /// A project's three shelves, as the watcher has kept them.
    pub fn shelves(&self, workspace: &Workspace) -> Vec<Arc<Shelf>> {
        self.shelves_by(workspace, Library::unchanged_shelf)
    }

    /// The same for a hook, which does not wait for a large folder to be scanned again.
    pub fn shelves_at_once(&self, workspace: &Workspace) -> Vec<Arc<Shelf>> {
        self.shelves_by(workspace, Library::shelf_at_once)
    }

    fn shelves_by(
        &self,
        workspace: &Workspace,
        at_hand: fn(&Library, &Folder) -> Option<Arc<Shelf>>,
    ) -> Vec<Arc<Shelf>> {
        let shelf =
            |folder| at_hand(&self.library, folder).unwrap_or_else(|| block_in_place(|| self.library.shelf(folder)));
        self.attend(workspace).iter().map(shelf).collect()
    }

    /// The shelves of one project or of all, checked against the disk.
    pub(super) fn fresh_shelves(&self, workspace: Option<&Workspace>) -> Result<Shelves> {
        let projects = match workspace {
            Some(workspace) => vec![workspace.clone()],
            None => self.reader().projects()?.into_iter().map(|(workspace, _)| workspace).collect(),
        };
        let (mut all, mut seen) = (Shelves { shelves: Vec::new(), workspaces: Vec::new() }, HashSet::new());
        for workspace in projects {
            for folder in self.attend(&workspace).into_iter().filter(|folder| seen.insert(folder.path.clone())) {
                all.shelves.push(self.library.rescan(&folder));
                all.workspaces.push(workspace.clone());
            }
        }
        Ok(all)
    }

    pub(super) fn find(&self, wanted: &MemoryRef) -> Result<(Workspace, Arc<Memory>)> {
        let shelves = self.fresh_shelves(wanted.workspace.as_ref())?;
        shelves.named(&wanted.name).map(|(workspace, memory)| (workspace.clone(), memory.clone()))
    }

    fn view(&self, workspace: &Workspace, memory: &Memory, with_labels: bool) -> MemoryView {
        MemoryView {
            project: (memory.place != Place::Global).then(|| workspace.root.clone()),
            labels: if with_labels { self.labels(workspace, memory) } else { Vec::new() },
            memory: memory.clone(),
        }
    }

    pub fn list_memories(&self, request: &ListMemories) -> Result<Vec<MemoryView>> {
        let shelves = self.fresh_shelves(request.workspace.as_ref())?;
        let without_body = |(workspace, memory): (&Workspace, &Arc<Memory>)| {
            let mut view = self.view(workspace, memory, request.labels);
            view.memory.body = String::new();
            view
        };
        let mut views: Vec<_> = shelves.all().map(without_body).collect();
        views.sort_by_key(|view| std::cmp::Reverse(view.memory.modified));
        Ok(views)
    }

    pub fn show_memory(&self, wanted: &MemoryRef) -> Result<MemoryDetail> {
        let (workspace, memory) = self.find(wanted)?;
        self.flush_uses()?;
        let (origins, last_use) =
            self.store_step(|store| Ok((store.origins(&memory.path)?, store.last_use(&memory.path)?)))?;
        let (last_used, last_used_why) = last_use.unzip();
        let quote = origins.into_iter().find_map(|origin| origin.quote);
        Ok(MemoryDetail { view: self.view(&workspace, &memory, true), quote, last_used, last_used_why })
    }

    pub fn recall(&self, request: &Recall) -> Result<Vec<MemoryView>> {
        let workspace = request.workspace.as_ref();
        let caller = request.agent.as_ref().and_then(|agent| self.sessions.lock().caller(agent));
        let session = caller.as_ref().map(|caller| caller.session.as_str());
        let pauses = workspace.filter(|_| request.agent.is_some()).map(|workspace| self.pauses_on(workspace, session));
        if let Some(quit) = pauses.iter().flatten().find(|pause| pause.cause == Cause::Quit) {
            return refuse(format!("{}. {}", quit.describe(), quit.remedy()));
        }
        let all = self.fresh_shelves(workspace)?;
        let limit = request.limit.map(|limit| limit as usize);
        let mut found: Vec<Arc<Memory>> = Vec::new();
        for name in &request.names {
            found.push(all.named(name)?.1.clone());
        }
        let paths: Vec<_> = request.paths.iter().filter_map(|path| workspace?.relative(path)).collect();
        found.extend(scoped_to(&all.shelves, &paths));
        if let Some(query) = &request.query {
            limits::check_query(query)?;
            found.extend(self.library.search(&all.shelves, query, limit.unwrap_or(USUAL_LIMIT)));
        }
        let mut seen = HashSet::new();
        found.retain(|memory| seen.insert(memory.path.clone()));
        found.truncate(limit.unwrap_or(usize::MAX));

        if let Some(caller) = &caller {
            self.sessions.lock().reader(&caller.session, caller.agent.as_deref()).give(&found);
        }
        if pauses.is_some_and(|pauses| pauses.is_empty()) && caller.is_none_or(|caller| !caller.is_paused) {
            found.iter().for_each(|memory| self.chores.memory_used(memory.path.clone(), "the agent called recall"));
        }
        Ok(found.iter().map(|memory| self.view(all.workspace_of(memory), memory, true)).collect())
    }
}

/// The memories whose scope covers any of the paths: pinned ones first, then the narrowest scope, then the newest.
pub(crate) fn scoped_to(shelves: &[Arc<Shelf>], paths: &[String]) -> Vec<Arc<Memory>> {
    // `src/auth/**` does not match the folder `src/auth` itself, but someone who names the folder means what is in it.
    let forms = paths
        .iter()
        .flat_map(|path| [path.clone(), format!("{path}/-")].into_iter().take(if has_extension(path) { 1 } else { 2 }));
    let mut found: Vec<_> =
        forms.flat_map(|path| shelves.iter().flat_map(move |shelf| shelf.scoped_to(&path))).collect();
    let narrowness =
        |memory: &Memory| memory.scope.iter().map(|glob| glob.find(['*', '?']).unwrap_or(glob.len() + 1)).max();
    found.sort_by_cached_key(|m| (std::cmp::Reverse((m.priority as u8, narrowness(m), m.modified)), Arc::as_ptr(m)));
    found.dedup_by(|a, b| Arc::ptr_eq(a, b));
    found
}

fn has_extension(path: &str) -> bool {
    Path::new(path).extension().is_some()
}
