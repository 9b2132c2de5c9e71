//! Listing, showing and searching memories.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use memlamp_core::history::Use;
use memlamp_core::memory::likeness::{self, Pair};
use memlamp_core::memory::{Memory, Place};
use memlamp_core::project::Workspace;
use memlamp_core::{limits, text};
use memlamp_folders::Folder;
use memlamp_ipc::{ListMemories, MemoryDetail, MemoryRef, MemoryView, Recall};
use memlamp_recall::FolderIndex;
use memlamp_store::MemoryUses;

use crate::catalog::{Catalog, scoped_to};
use crate::context::Context;
use crate::sessions::{Caller, Sessions};
use crate::{Result, refuse};

const USUAL_LIMIT: usize = 10;
/// How long a search waits for a folder that is still being embedded.
const USER_TIMEOUT: Duration = Duration::from_secs(30);
const AGENT_TIMEOUT: Duration = Duration::from_secs(2);
const NEAR_DUPLICATES_NAMED: usize = 3;
const REASONS_SHOWN: u32 = 8;

/// Memory folders, each with the project that it was reached through.
struct Scanned {
    indexes: Vec<Arc<FolderIndex>>,
    workspaces: Vec<Workspace>,
}

impl Scanned {
    fn all(&self) -> impl Iterator<Item = (&Workspace, &Arc<Memory>)> {
        let with_workspace = self.workspaces.iter().zip(&self.indexes);
        with_workspace.flat_map(|(workspace, index)| index.memories().iter().map(move |memory| (workspace, memory)))
    }

    fn workspace_of(&self, memory: &Memory) -> &Workspace {
        let position = self.indexes.iter().position(|index| memory.path.starts_with(&index.folder().path));
        &self.workspaces[position.unwrap_or(0)]
    }

    /// The names of the memories that are much like each one. Two projects may well say the same.
    fn near_duplicates(&self) -> HashMap<&PathBuf, Vec<String>> {
        let all: Vec<_> = self.all().filter(|(_, memory)| !memory.is_index()).collect();
        let memories: Vec<&Memory> = all.iter().map(|(_, memory)| memory.as_ref()).collect();
        let mut names: HashMap<&PathBuf, Vec<String>> = HashMap::new();
        for Pair { first, second, .. } in likeness::alike_memories(&memories) {
            let ((here, one), (there, other)) = (all[first], all[second]);
            if here == there || one.place == Place::Global || other.place == Place::Global {
                for (memory, alike) in [(one, other), (other, one)] {
                    let known = names.entry(&memory.path).or_default();
                    known.extend((known.len() < NEAR_DUPLICATES_NAMED).then(|| alike.name.clone()));
                }
            }
        }
        names
    }

    /// The one memory that `name` means: by its path, else by its file's name, else by its own name.
    fn named(&self, name: &str) -> Result<(&Workspace, &Arc<Memory>)> {
        let is_file = |part: Option<&std::ffi::OsStr>| part.is_some_and(|part| part.eq_ignore_ascii_case(name));
        let is_in_subfolder = |path: &Path| name.contains('/') && path.ends_with(name);
        let ways: [&dyn Fn(&Memory) -> bool; 4] = [
            &|memory| memory.path == Path::new(name),
            &|memory| is_in_subfolder(&memory.path) || is_in_subfolder(&memory.path.with_extension("")),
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

pub(crate) struct Finder {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub sessions: Arc<Sessions>,
}

impl Finder {
    /// The folders of one project or of all, checked against the disk.
    fn scan(&self, workspace: Option<&Workspace>) -> Result<Scanned> {
        let projects = match workspace {
            Some(workspace) => vec![workspace.clone()],
            None => self.catalog.discovery.workspaces()?.into_iter().map(|(workspace, _)| workspace).collect(),
        };
        let (mut all, mut seen) = (Scanned { indexes: Vec::new(), workspaces: Vec::new() }, HashSet::new());
        for workspace in projects {
            let folders = self.catalog.watcher.watch_memory_folders(&workspace);
            let unseen = folders.iter().filter(|folder| seen.insert(folder.path.clone()));
            let mut indexes: Vec<_> = unseen.map(|folder| self.catalog.index.rescan(folder)).collect();
            self.catalog.complete(&workspace, &mut indexes);
            all.workspaces.extend(indexes.iter().map(|_| workspace.clone()));
            all.indexes.extend(indexes);
        }
        Ok(all)
    }

    pub fn find(&self, wanted: &MemoryRef) -> Result<(Workspace, Arc<Memory>)> {
        let scanned = self.scan(wanted.workspace.as_ref())?;
        scanned.named(&wanted.name).map(|(workspace, memory)| (workspace.clone(), memory.clone()))
    }

    /// The memories that have checks, of one project or of all.
    pub fn with_checks(&self, workspace: Option<&Workspace>) -> Result<Vec<(Workspace, Arc<Memory>)>> {
        let scanned = self.scan(workspace)?;
        let with_checks = scanned.all().filter(|(_, memory)| !memory.checks.is_empty());
        Ok(with_checks.map(|(workspace, memory)| (workspace.clone(), memory.clone())).collect())
    }

    pub(super) fn find_all(
        &self,
        workspace: Option<&Workspace>,
        names: &[String],
    ) -> Result<Vec<(Workspace, Arc<Memory>)>> {
        let scanned = self.scan(workspace)?;
        let by_path: HashMap<&Path, _> = scanned.all().map(|found| (found.1.path.as_path(), found)).collect();
        let find = |name: &String| {
            let (workspace, memory) = by_path.get(Path::new(name)).copied().map_or_else(|| scanned.named(name), Ok)?;
            Ok((workspace.clone(), memory.clone()))
        };
        names.iter().map(find).collect()
    }

    /// The names of the project's other memories that are much like this one, the most alike first.
    pub(super) fn near_duplicates_of(&self, workspace: &Workspace, memory: &Memory) -> Vec<String> {
        let indexes = self.catalog.indexes(workspace);
        let all = indexes.iter().flat_map(|index| index.memories()).map(Arc::as_ref);
        let alike = likeness::memories_like(memory, all.filter(|other| other.path != memory.path && !other.is_index()));
        alike.iter().take(NEAR_DUPLICATES_NAMED).map(|other| other.name.clone()).collect()
    }

    pub fn uses_in(&self, session: &str) -> Result<Vec<Use>> {
        self.catalog.record_uses()?;
        Ok(self.context.db.reader().uses_in(session)?)
    }

    fn view(&self, workspace: &Workspace, memory: &Memory, with_labels: bool) -> MemoryView {
        MemoryView {
            project: (memory.place != Place::Global).then(|| workspace.root.clone()),
            labels: if with_labels { self.catalog.labeller.labels(workspace, memory) } else { Vec::new() },
            memory: memory.clone(),
            times_used: 0,
            near_duplicates: Vec::new(),
        }
    }

    pub fn list(&self, request: &ListMemories) -> Result<Vec<MemoryView>> {
        let scanned = self.scan(request.workspace.as_ref())?;
        self.catalog.record_uses()?;
        let times_used = self.context.db.reader().times_used()?;
        let mut alike = if request.labels { scanned.near_duplicates() } else { HashMap::new() };
        let without_body = |(workspace, memory): (&Workspace, &Arc<Memory>)| {
            let mut view = self.view(workspace, memory, request.labels);
            view.times_used = times_used.get(&memory.path).copied().unwrap_or_default();
            view.near_duplicates = alike.remove(&memory.path).unwrap_or_default();
            view.memory.body = String::new();
            view
        };
        let mut views: Vec<_> = scanned.all().map(without_body).collect();
        views.sort_by_key(|view| std::cmp::Reverse(view.memory.modified));
        Ok(views)
    }

    pub fn show(&self, wanted: &MemoryRef) -> Result<MemoryDetail> {
        let (workspace, memory) = self.find(wanted)?;
        self.catalog.record_uses()?;
        let MemoryUses { times: times_used, reasons: uses, last } =
            self.context.db.reader().uses_of(&memory.path, REASONS_SHOWN)?;
        let (last_used, why) = last.map(|last| (last.at, last.why)).unzip();
        let last_used_why = why.filter(|why| !why.is_empty());
        let origins = self.context.db.step(|store| store.origins(&memory.path))?;
        let quote = origins.into_iter().find_map(|origin| origin.quote);
        // The digest must be of the very text that is shown, so both come from one read.
        let folder = Folder::holding(&memory.path, memory.place);
        let bytes = folder.bytes(&memory.file_name()).ok().flatten();
        let current = bytes.as_ref().and_then(|bytes| folder.parse(&memory.path, memory.modified, bytes));
        let view = self.view(&workspace, current.as_ref().unwrap_or(&memory), true);
        Ok(MemoryDetail {
            view: MemoryView { times_used, ..view },
            uses,
            digest: bytes.map(text::digest).unwrap_or_default(),
            quote,
            last_used,
            last_used_why,
        })
    }

    pub fn recall(&self, request: &Recall, agent: Option<&Caller>) -> Result<Vec<MemoryView>> {
        let workspace = request.workspace.as_ref();
        let all = self.scan(workspace)?;
        let limit = request.limit.map(|limit| limit as usize);
        let mut found: Vec<Arc<Memory>> = Vec::new();
        for name in &request.names {
            found.push(all.named(name)?.1.clone());
        }
        let paths: Vec<_> = request.paths.iter().filter_map(|path| workspace?.relative(path)).collect();
        found.extend(scoped_to(&all.indexes, &paths));
        if let Some(query) = &request.query {
            limits::check_query(query)?;
            let timeout = if agent.is_some() { AGENT_TIMEOUT } else { USER_TIMEOUT };
            found.extend(self.catalog.index.search(&all.indexes, query, limit.unwrap_or(USUAL_LIMIT), timeout));
            if all.indexes.iter().any(|index| index.has_backlog()) {
                self.context.wakeups.prepare(workspace);
            }
        }
        let mut seen = HashSet::new();
        found.retain(|memory| seen.insert(memory.path.clone()));
        found.truncate(limit.unwrap_or(usize::MAX));

        if let Some(Caller { session: Some(session), subagent, .. }) = agent {
            self.sessions.lock().injected(session, subagent.as_deref()).give(&found);
        }
        if let Some(agent) = agent.filter(|agent| !agent.withheld.any()) {
            self.catalog.note_use(&found, agent.session.as_deref(), "the agent called recall");
        }
        let view = |memory: &Arc<Memory>| {
            let times_used = self.context.db.look_up(|store| store.uses_of(&memory.path, 0))?.times;
            Ok(MemoryView { times_used, ..self.view(all.workspace_of(memory), memory, true) })
        };
        found.iter().map(view).collect()
    }
}
