//! Works out the memory files, and the later history, as they would have been without the changes that a purge erases.

mod files;
mod purged_lines;
mod tracer;

use std::collections::HashSet;

use memlamp_core::history::RunId;
use memlamp_folders::is_index;
use memlamp_store::{Change, Store, StoredChange};

use self::purged_lines::PurgedLines;
use self::tracer::Tracer;
use super::personal_folders;
use crate::Result;

#[derive(Default)]
pub(crate) struct Erasure {
    /// What happens to the files.
    pub files: Vec<Change>,
    rewritten: Vec<(RunId, Vec<StoredChange>)>,
    index_lines: PurgedLines,
    /// The sequence number of the first purged change.
    first: i64,
}

impl Erasure {
    /// `purged` holds the sequence numbers of the changes that go.
    pub fn plan(store: &Store, purged: &HashSet<i64>) -> Result<Self> {
        let Some(first) = purged.iter().min() else { return Ok(Self::default()) };
        let mut tracer = Tracer::new(purged, personal_folders(store)?);
        let mut rewritten = Vec::new();
        for write in store.writes_from(*first)? {
            if tracer.may_touch(&write) {
                rewritten.push((write.run, tracer.follow(&write, &store.changes_in(&write)?)));
            }
        }
        rewritten.retain(|(_, changes)| !changes.is_empty());
        let index_lines = tracer.purged_index_lines(store)?;
        Ok(Self { files: tracer.file_changes(store, &index_lines)?, rewritten, index_lines, first: *first })
    }

    /// Replaces the later entries' copies of the files.
    pub fn rewrite_history(&self, store: &Store) -> memlamp_store::Result<()> {
        for (run, changes) in &self.rewritten {
            store.rewrite_changes(*run, changes)?;
            if changes.iter().any(|stored| !is_index(&stored.change.file.path)) {
                store.forget_reason(*run)?;
            }
        }
        if self.index_lines.indexes().next().is_none() {
            return Ok(());
        }
        for write in store.writes_from(self.first)? {
            let mut changes = store.changes_in(&write)?;
            changes.retain_mut(|StoredChange { change: Change { file, .. }, .. }| {
                let stored = file.clone();
                self.index_lines.apply(&stored.path, &mut file.before);
                self.index_lines.apply(&stored.path, &mut file.after);
                *file != stored
            });
            store.rewrite_changes(write.run, &changes)?;
        }
        Ok(())
    }
}
