//! The checks that cannot be used, for the status to name.

use memlamp_core::memory::Memory;
use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;
use memlamp_core::text;
use memlamp_folders::Folder;
use memlamp_ipc::{Problem, ProblemKind};

use crate::catalog::Catalog;

/// `memlamp checks` lists the rest.
const MOST_NAMED: usize = 5;

/// Asking for the status does not make a project one whose folders are watched.
pub(crate) fn problems_in(catalog: &Catalog, paths: &Paths, workspace: &Workspace) -> Vec<Problem> {
    let indexes: Vec<_> = Folder::all(workspace, paths).iter().map(|folder| catalog.index.rescan(folder)).collect();
    let memories = indexes.iter().flat_map(|index| index.memories());
    memories.filter_map(|memory| problem(memory)).take(MOST_NAMED).collect()
}

/// The same with no worker.
pub(crate) fn problems_on_disk(paths: &Paths, workspace: &Workspace) -> Vec<Problem> {
    let mut problems = Vec::new();
    for folder in Folder::all(workspace, paths) {
        let files = folder.list().unwrap_or_default();
        problems.extend(files.iter().filter_map(|file| problem(&folder.read(file).ok()??)));
    }
    problems.truncate(MOST_NAMED);
    problems
}

fn problem(memory: &Memory) -> Option<Problem> {
    let cause = memory.checks.iter().find_map(|check| check.problem.as_ref())?;
    Some(Problem {
        kind: ProblemKind::Check,
        message: text::one_line(&format!("A check in {} never fires: {cause}", memory.file_name()), 400),
        remedy: format!("Correct it in {}; `memlamp checks` lists them all.", memory.path.display()),
    })
}
