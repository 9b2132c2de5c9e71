//! Whose each check is, and whether it is in force.

use std::path::Path;
use std::sync::Arc;

use memlamp_checks::CheckKey;
use memlamp_core::memory::{Check, Memory, Place};
use memlamp_core::project::Workspace;
use memlamp_core::text;
use memlamp_ipc::{CheckAuthor, CheckState};
use memlamp_store::{CheckMark, Result, Store};

use crate::context::Context;

pub(super) const OVERRULED_TO_RETIRE: u32 = 3;

pub(super) struct Standing {
    pub memory: Arc<Memory>,
    /// Among its memory's checks.
    pub position: usize,
    /// Its `memory` is a digest of what the memory says, so any change to that begins afresh, and a rename does not.
    pub key: CheckKey,
    pub author: CheckAuthor,
    pub state: CheckState,
    /// Counted to one past [`OVERRULED_TO_RETIRE`].
    pub overruled_in_a_row: u32,
    /// The user has been told that it waits to be accepted.
    pub is_announced: bool,
}

impl Standing {
    /// Of each of the memory's checks.
    pub fn read(store: &Store, workspace: &Workspace, memory: &Arc<Memory>) -> Result<Vec<Self>> {
        let (root, version) = (root_of(workspace, memory), version(memory));
        let standing = |(position, check): (usize, &Check)| {
            let marks = store.check_marks(root, &check.id)?;
            let has = |mark| marks.contains(&mark);
            let author = if memory.place == Place::Shared && !has(CheckMark::Shared) {
                CheckAuthor::Repository
            } else if has(CheckMark::Drafted) && !has(CheckMark::Written) {
                CheckAuthor::Model
            } else {
                CheckAuthor::User
            };
            let overruled_in_a_row = store.overruled_in_a_row(root, &check.id, &version, OVERRULED_TO_RETIRE + 1)?;
            let is_foreign = author == CheckAuthor::Repository && !has(CheckMark::Accepted);
            let state = match author {
                _ if check.problem.is_some() => CheckState::Broken,
                _ if !check.enabled || (is_foreign && has(CheckMark::Declined)) => CheckState::Off,
                _ if is_foreign => CheckState::Unaccepted,
                _ if overruled_in_a_row < OVERRULED_TO_RETIRE => CheckState::On,
                CheckAuthor::User => CheckState::Doubted,
                _ if has(CheckMark::Kept) || memory.repeated > 0 => CheckState::Doubted,
                _ => CheckState::Retired,
            };
            let (key, is_announced) =
                (CheckKey { memory: version.clone(), check: check.id.clone() }, has(CheckMark::Announced));
            Ok(Self { memory: memory.clone(), position, key, author, state, overruled_in_a_row, is_announced })
        };
        memory.checks.iter().enumerate().map(standing).collect()
    }

    pub fn check(&self) -> &Check {
        &self.memory.checks[self.position]
    }

    /// What `memlamp checks on` and `off` take.
    pub fn argument(&self) -> String {
        let file = self.memory.path.file_stem().unwrap_or_default();
        let name = text::one_line(&text::argument(file), 100);
        if self.memory.checks.len() == 1 { name } else { format!("{name} {}", self.position + 1) }
    }
}

/// Whether a model did not write this check of the memory at `path`, or the user has since chosen to keep it.
pub(crate) fn is_users(context: &Context, workspace: &Workspace, path: &Path, check: &Check) -> crate::Result<bool> {
    let root = (!path.starts_with(context.paths.global_memories())).then_some(workspace.root.as_path());
    let marks = context.db.look_up(|store| store.check_marks(root, &check.id))?;
    Ok(!marks.contains(&CheckMark::Drafted) || marks.contains(&CheckMark::Written) || marks.contains(&CheckMark::Kept))
}

/// The project whose record a memory's checks have. Those of a global memory have one record for all.
pub(super) fn root_of<'a>(workspace: &'a Workspace, memory: &Memory) -> Option<&'a Path> {
    (memory.place != Place::Global).then_some(&workspace.root)
}

fn version(memory: &Memory) -> String {
    let checks: Vec<&str> = memory.checks.iter().map(|check| check.id.as_str()).collect();
    let Memory { description, body, scope, priority, repeated, .. } = memory;
    text::digest(format!("{description}\n{body}\n{}\n{priority} {repeated} {}", scope.join(","), checks.concat()))
}
