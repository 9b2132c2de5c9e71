//! Gathers what the writer is given, and turns the plan that it gives back into changes to files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::Origin;
use memlamp_core::memory::{Document, Memory, Place};
use memlamp_core::project::{self, Workspace};
use memlamp_core::{clock, paths, text};
use memlamp_folders::{Folder, Stamp, is_index};
use memlamp_recall::FolderIndex;
use memlamp_store::{Change, Identity, RunMaterial};
use memlamp_writer::{Case, Edit, ExistingFile, MemoryFile, PathProbe, Plan, Target};

use super::job::Job;
use crate::memories::{new_name, someone_else_s};
use crate::{Result, catalog, history};

/// Memories with less text than this all fit in a request, so their order does not matter.
const FEW_BYTES: usize = 3_000;
/// The room for whole files, in bytes.
const FILES: usize = 12_000;
/// The room for files when the drafter has asked to change ones that it was not shown.
const FILES_ASKED_FOR: usize = 48_000;
/// What a file's name and tags add to a request.
const FILE_OVERHEAD: usize = 100;
/// How many of the session's latest events of each sort a draft's words are traced to.
const EVENTS_SEARCHED: u32 = 400;

pub(super) fn for_judge(job: &Job, material: &RunMaterial) -> Result<Case> {
    let workspace = living(&material.session.workspace);
    let lately_refused = job.services.context.db.reader().lately_refused(&workspace, 5)?;
    Ok(Case { lately_refused, ..common(job, material, &job.services.catalog.rescan(&workspace), "") })
}

/// A worktree may have been removed while its run waited.
fn living(workspace: &Workspace) -> Workspace {
    let worktree = if workspace.worktree.exists() { &workspace.worktree } else { &workspace.root };
    Workspace { worktree: worktree.clone(), ..workspace.clone() }
}

fn common(job: &Job, material: &RunMaterial, indexes: &[Arc<FolderIndex>], to_save: &str) -> Case {
    let workspace = &material.session.workspace;
    let mut case = Case {
        project: workspace.name(),
        date: clock::day(material.turns.last().map_or_else(clock::now, |turn| turn.ended)),
        turns: material.turns.clone(),
        earlier_turn: material.earlier_turn.clone(),
        instructions: memlamp_hosts::by_id(&job.run.host).instructions(workspace),
        memories: indexes.iter().flat_map(|index| index.memories()).cloned().collect(),
        ..Case::default()
    };
    case.memories.sort_by_key(|memory| std::cmp::Reverse(memory.modified));
    if case.memories.iter().map(|memory| memory.body.len() + memory.description.len()).sum::<usize>() > FEW_BYTES {
        let subject: Vec<_> = std::iter::once(to_save).chain(memlamp_writer::prompts(case.events())).collect();
        let query = text::head_and_tail(&subject.join("\n"), 1_500).into_owned();
        let closest = job.services.catalog.index.search_as_is(indexes, &query, 20);
        let rank = |memory: &Arc<Memory>| closest.iter().position(|close| Arc::ptr_eq(close, memory));
        case.memories.sort_by_cached_key(|memory| rank(memory).unwrap_or(usize::MAX));
    }
    case
}

/// A case for the drafter, with how its files were when it was made.
pub(super) struct DraftCase {
    pub case: Case,
    workspace: Workspace,
    /// Where new memories go.
    new_folder: Folder,
    global_folder: Folder,
    stamps: HashMap<PathBuf, Stamp>,
}

impl DraftCase {
    /// `must_show` are files that an earlier draft wanted to change.
    pub fn read(job: &Job, material: &RunMaterial, to_save: Option<&str>, must_show: &[PathBuf]) -> Result<Self> {
        let (context, workspace) = (&job.services.context, living(&material.session.workspace));
        let indexes = job.services.catalog.rescan(&workspace);
        let mut case = common(job, material, &indexes, to_save.unwrap_or_default());
        if let Some(last) = material.turns.last() {
            case.session_events = context.db.reader().said_in_session(last.id, EVENTS_SEARCHED)?;
        }
        let mut stamps = HashMap::new();
        for index in &indexes {
            for file in index.listing() {
                let path = index.folder().path_of(&file.name);
                case.existing.push(ExistingFile { path: path.clone(), place: index.folder().place });
                stamps.insert(path, file.stamp);
            }
        }
        case.paths = Some(Arc::new(Disk(workspace.worktree.clone())));
        case.files = read_files(&case, &stamps, must_show);
        let place = if job.settings.default_shared { Place::Shared } else { Place::Personal };
        let [new_folder, global_folder] =
            [place, Place::Global].map(|place| Folder::of(place, &workspace, &context.paths));
        Ok(Self { new_folder, global_folder, case, workspace, stamps })
    }

    /// The plan's files that are no longer as the drafter knew them.
    pub fn changed_since(&self, plan: &Plan) -> Vec<PathBuf> {
        let paths = |edit: &Edit| {
            let new = match &edit.target {
                Target::Existing(_) => None,
                Target::New(name) => Some(self.new_folder.path.join(name.as_str())),
                Target::NewGlobal { name, .. } => Some(self.global_folder.path.join(name.as_str())),
            };
            new.into_iter().chain(edit.target.existing().map(|file| file.path.clone()))
        };
        let has_changed =
            |path: &PathBuf| path.metadata().ok().as_ref().map(Stamp::of) != self.stamps.get(path).copied();
        plan.edits.iter().flat_map(paths).filter(has_changed).collect()
    }

    /// A reason to hold the plan for each shared memory in it that someone else wrote.
    pub fn concerns_of_others(&self, job: &Job, plan: &Plan) -> Result<Vec<String>> {
        let changed = plan.edits.iter().filter_map(|edit| self.case.memory(&edit.target.existing()?.path));
        changed
            .filter_map(|memory| someone_else_s(&job.services.context, &self.workspace, memory).transpose())
            .collect()
    }

    pub fn changes(&self, job: &Job, edits: Vec<Edit>) -> Result<Vec<Change>> {
        let (mut changes, mut removals) = (Vec::new(), Vec::new());
        for Edit { target, content, quote, .. } in edits {
            let mut identity = Identity::AtPath;
            let mut document = content.as_deref().map(Document::parse);
            let (folder, name) = match (target, &mut document) {
                (Target::Existing(file), _) => (Folder::holding(&file.path, file.place), project::name_of(&file.path)),
                (Target::NewGlobal { name, moved_from }, _) => {
                    if let Some(ExistingFile { path, place }) = moved_from {
                        removals.push(Change::new(
                            Folder::holding(&path, place).change(&project::name_of(&path), None)?,
                            place,
                        ));
                        identity = Identity::MovedFrom(path);
                    }
                    (self.global_folder.clone(), name.to_string())
                }
                (Target::New(name), _) if name.is_index() => {
                    (Folder::of(Place::Personal, &self.workspace, &job.services.context.paths), name.to_string())
                }
                (Target::New(name), Some(document)) if self.new_folder.place == Place::Shared => {
                    let name = new_name(&job.settings, &self.workspace, &self.new_folder, &name, document)?;
                    (self.new_folder.clone(), name.to_string())
                }
                (Target::New(name), _) => (self.new_folder.clone(), name.to_string()),
            };
            let file: FileChange =
                folder.change(&name, document.as_ref().map(|document| document.render().into_bytes()))?;
            let origin = match document {
                Some(document) if folder.place != Place::Global => {
                    catalog::origin(&self.workspace, document.body(), quote)
                }
                _ => Origin { quote, ..Origin::default() },
            };
            changes.push(Change { origin, identity, ..Change::new(file, folder.place) });
        }
        changes.append(&mut removals);
        history::with_index(changes, &Folder::all(&self.workspace, &job.services.context.paths))
    }
}

/// Looks for paths from the top of this worktree.
#[derive(Debug)]
struct Disk(PathBuf);

impl PathProbe for Disk {
    fn exists(&self, path: &str) -> bool {
        // Looking at a share on the network would send the user's credentials to its host.
        let is_remote = path.chars().take_while(|c| ['/', '\\'].contains(c)).count() > 1;
        !is_remote && self.0.join(paths::expand_home(path)).exists()
    }
}

/// The files that were asked for, and as many of the closest others as there is room for.
fn read_files(case: &Case, stamps: &HashMap<PathBuf, Stamp>, must_show: &[PathBuf]) -> Vec<MemoryFile> {
    let mut room = if must_show.is_empty() { FILES } else { FILES_ASKED_FOR };
    let asked_for =
        case.existing.iter().filter(|file| must_show.contains(&file.path)).map(|file| (&file.path, file.place));
    let others = case.memories.iter().filter(|memory| !must_show.contains(&memory.path) && !memory.is_index());
    let index = case.existing.iter().filter(|file| is_index(&file.path) && !must_show.contains(&file.path));
    let mut files = Vec::new();
    for (path, place) in asked_for.chain(others.map(|m| (&m.path, m.place))).chain(index.map(|f| (&f.path, f.place))) {
        let Some(size) = stamps.get(path).map(|stamp| stamp.size as usize + FILE_OVERHEAD) else { continue };
        let is_shown = size <= room && !is_index(path);
        if (is_shown || is_index(path) || must_show.contains(path))
            && let Ok(Some(bytes)) = Folder::holding(path, place).bytes(&project::name_of(path))
        {
            room -= if is_shown { size } else { 0 };
            files.push(MemoryFile { path: path.clone(), bytes, is_shown });
        }
    }
    files
}
