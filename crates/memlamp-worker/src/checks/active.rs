//! The checks that are in force in a project, ready to be evaluated.

use std::sync::Arc;

use memlamp_checks::{CheckKey, CheckSet};
use memlamp_core::memory::{Memory, Place};
use memlamp_core::project::Workspace;
use memlamp_core::text;
use memlamp_ipc::CheckState;
use memlamp_recall::FolderIndex;
use memlamp_store::CheckMark;

use super::Checks;
use super::standing::Standing;
use crate::Result;
use crate::catalog::Source;

#[derive(Default)]
pub(super) struct Active {
    pub set: CheckSet,
    /// Of every check, whether it is in force or not.
    pub standings: Vec<Standing>,
    source: Source,
}

impl Active {
    pub fn standing(&self, key: &CheckKey) -> Option<&Standing> {
        self.standings.iter().find(|standing| standing.key == *key && standing.state.can_fire())
    }

    /// The memories of these checks, each once.
    pub fn memories(&self, keys: &[CheckKey]) -> Vec<Arc<Memory>> {
        let mut memories: Vec<_> = keys.iter().filter_map(|key| Some(self.standing(key)?.memory.clone())).collect();
        memories.dedup_by(|one, other| Arc::ptr_eq(one, other));
        memories
    }
}

impl Checks {
    pub(super) fn active(&self, workspace: &Workspace) -> Result<Arc<Active>> {
        self.active_in(workspace, &self.catalog.indexes_or_stale(workspace))
    }

    pub(super) fn active_in(&self, workspace: &Workspace, indexes: &[Arc<FolderIndex>]) -> Result<Arc<Active>> {
        let source = self.catalog.source(indexes);
        let key = (workspace.memory_dir.clone(), workspace.worktree.clone());
        if let Some(active) = self.active.lock().get(&key).filter(|active| active.source == source) {
            return Ok(active.clone());
        }
        let mut memories: Vec<_> =
            indexes.iter().flat_map(|index| index.memories()).filter(|memory| !memory.checks.is_empty()).collect();
        // If an evaluation runs out of steps, it is the repository's checks that do not fire.
        memories.sort_by_key(|memory| memory.place == Place::Shared);
        let mut standings = Vec::new();
        for memory in memories {
            standings.extend(self.context.db.look_up(|store| Standing::read(store, workspace, memory))?);
        }
        let in_force = standings.iter().filter(|standing| standing.state.can_fire());
        let set = CheckSet::new(in_force.map(|standing| (standing.key.memory.as_str(), standing.check())));
        let active = Arc::new(Active { set, standings, source });
        self.active.lock().insert(key, active.clone());
        Ok(active)
    }

    /// Does ahead of time what a hook would otherwise wait for.
    pub fn prepare(&self, workspace: &Workspace) -> Result<()> {
        if self.context.settings(workspace).checks { self.active(workspace).map(drop) } else { Ok(()) }
    }

    /// A line for the user, if the repository has checks that they have not heard of.
    pub fn announce_unaccepted(&self, workspace: &Workspace, indexes: &[Arc<FolderIndex>]) -> Result<Option<String>> {
        let active = self.active_in(workspace, indexes)?;
        let waiting: Vec<_> = active.standings.iter().filter(|s| s.state == CheckState::Unaccepted).collect();
        if waiting.iter().all(|standing| standing.is_announced) {
            return Ok(None);
        }
        let Some(store) = self.context.db.writer_unless_busy() else { return Ok(None) };
        let mark =
            |s: &&Standing| store.set_check_mark(Some(&workspace.root), &s.key.check, CheckMark::Announced, true);
        store.atomically(|| waiting.iter().try_for_each(mark))?;
        self.catalog.revise();
        let count = text::count(
            waiting.len(),
            "check that is off until you accept it",
            "checks that are off until you accept them",
        );
        Ok(Some(format!("This repository has {count}; see `memlamp checks`.")))
    }
}
