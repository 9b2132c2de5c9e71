//! Makes an entry's changes again, or in reverse, on the memories as they are now, wherever those have moved.

use std::path::PathBuf;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{MemoryId, RunId};
use memlamp_core::memory::Place;
use memlamp_core::project;
use memlamp_folders::rebase::rebase;
use memlamp_folders::{Folder, is_index};
use memlamp_store::{Change, Identity, KnownMemory, Store, StoredChange};

use super::{Writing, personal_folders, with_index};
use crate::{Result, refuse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Takes back a write.
    Undo,
    /// Makes a write again after it was undone.
    Restore,
    /// Writes a draft.
    Approve,
}

/// What an entry did to one memory. A move has a different path on each side.
pub(super) struct Transition<'a> {
    pub memory: Option<MemoryId>,
    /// The change that has the memory's earlier bytes, unless it was created.
    pub from: Option<&'a StoredChange>,
    /// The change that has its later bytes, unless it was deleted.
    pub to: Option<&'a StoredChange>,
}

impl<'a> Transition<'a> {
    pub fn all(changes: &'a [StoredChange]) -> Vec<Self> {
        let (mut all, mut positions) = (Vec::<Self>::new(), std::collections::HashMap::new());
        for stored in changes {
            let memory = stored.change.memory();
            let position = memory.map_or(all.len(), |memory| *positions.entry(memory).or_insert(all.len()));
            if position == all.len() {
                all.push(Self { memory, from: None, to: None });
            }
            let transition = &mut all[position];
            transition.from = transition.from.or(stored.change.file.before.is_some().then_some(stored));
            transition.to = stored.change.file.after.is_some().then_some(stored).or(transition.to);
        }
        all
    }

    pub fn before(&self) -> Option<&'a [u8]> {
        self.from?.change.file.before.as_deref()
    }

    pub fn after(&self) -> Option<&'a [u8]> {
        self.to?.change.file.after.as_deref()
    }

    /// Whether the entry left the memory as it was, as a suggestion does with one that it only relies on.
    fn changes_nothing(&self) -> bool {
        self.from.is_some_and(|from| from.change.file.before == from.change.file.after)
    }

    /// The change on its later side, or else on its earlier one.
    pub fn last(&self) -> Option<&'a StoredChange> {
        self.to.or(self.from)
    }
}

enum Replayed {
    Changes { changes: Vec<Change>, has_moved: bool },
    ReliedOn(Box<Change>),
    Conflict,
}

impl Writing<'_> {
    /// The changes to make now, or a refusal that names every file in conflict. There are none if the files are as
    /// they should be already.
    pub fn replay(&self, run: RunId, direction: Direction) -> Result<Vec<Change>> {
        let reader = self.context.db.reader();
        let mut stored = reader.changes(run)?;
        if direction == Direction::Undo {
            stored.reverse();
            for StoredChange { change, .. } in &mut stored {
                change.file = change.file.reversed();
            }
        }
        let (mut changes, mut conflicts, mut has_moved) = (Vec::new(), Vec::new(), false);
        let (indexes, memories): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|stored| is_index(&stored.change.file.path));
        let mut relied_on = Vec::new();
        for transition in Transition::all(&memories) {
            let replayed = match (transition.changes_nothing(), direction) {
                (false, _) => replay_one(&reader, &transition, direction)?,
                (true, Direction::Undo) => continue,
                (true, _) => rely_again(&reader, &transition)?,
            };
            match replayed {
                Replayed::Changes { changes: own, has_moved: own_has_moved } => {
                    changes.extend(own);
                    has_moved |= own_has_moved;
                }
                Replayed::ReliedOn(change) => relied_on.push(*change),
                Replayed::Conflict => {
                    conflicts.extend(transition.last().map(|last| project::name_of(&last.change.file.path)))
                }
            }
        }
        // The index's lines are worked out again for a draft, and where a name now stands for something else.
        let derives_index = direction == Direction::Approve || has_moved;
        let is_there_already = changes.is_empty() && direction != Direction::Undo;
        let is_wanted = |index: &Change| {
            memories.is_empty() || index.origin.quote.is_some() || !(derives_index || is_there_already)
        };
        let indexes: Vec<_> = indexes.into_iter().map(|stored| stored.change).filter(is_wanted).collect();
        for index in indexes {
            match rebase(&index.file, bytes_at(&index.file.path, index.place)?) {
                Some(file) if file.before == file.after => {}
                Some(file) => changes.push(Change { file, identity: Identity::AtPath, modified: None, ..index }),
                None => conflicts.push(project::name_of(&index.file.path)),
            }
        }
        if !conflicts.is_empty() {
            return refuse(format!(
                "that conflicts with later changes to {}, so nothing was changed; undo those first, or edit by hand",
                conflicts.join(", ")
            ));
        }
        if derives_index {
            changes = with_index(changes, &personal_folders(&reader)?)?;
        }
        if !changes.is_empty() {
            changes.extend(relied_on);
        }
        Ok(changes)
    }
}

fn bytes_at(path: &std::path::Path, place: Place) -> Result<Option<Vec<u8>>> {
    Ok(Folder::holding(path, place).bytes(&project::name_of(path))?)
}

/// A purge must see what each write of a suggestion relied on, so the memory is recorded again as it now is.
fn rely_again(store: &Store, transition: &Transition) -> Result<Replayed> {
    let known = transition.memory.map(|memory| store.memory(memory)).transpose()?.flatten();
    let Some(KnownMemory { id, path, place, .. }) = known else { return Ok(Replayed::Conflict) };
    let Some(bytes) = bytes_at(&path, place)? else { return Ok(Replayed::Conflict) };
    let file = FileChange { path, before: Some(bytes.clone()), after: Some(bytes) };
    Ok(Replayed::ReliedOn(Box::new(Change { identity: Identity::Known(id), ..Change::new(file, place) })))
}

fn replay_one(store: &Store, transition: &Transition, direction: Direction) -> Result<Replayed> {
    let Some(StoredChange { sequence, change: recorded }) = transition.last() else { return Ok(Replayed::Conflict) };
    let old_path = transition.from.map(|from| &from.change.file.path);
    let location: Option<(PathBuf, Place)> = match transition.memory {
        Some(memory) => store.memory(memory)?.map(|known| (known.path, known.place)),
        None => old_path.map(|path| (path.clone(), recorded.place)),
    };
    let current = location.as_ref().map(|(path, place)| bytes_at(path, *place)).transpose()?.flatten();
    let location = location.filter(|_| current.is_some());

    // The change must survive each later one. After A, B and A again, the file only looks as if nothing had happened.
    let later = match transition.memory.filter(|_| direction == Direction::Undo) {
        Some(memory) => store.later_changes(memory, *sequence)?,
        None => Vec::new(),
    };
    let is_later = |later: &StoredChange| transition.from.is_none_or(|from| later.sequence > from.sequence);
    let versions = later.into_iter().filter(is_later).filter_map(|later| later.change.file.after).map(Some);
    let (before, after) = (transition.before().map(Into::into), transition.after().map(Into::into));
    let wanted = FileChange { path: recorded.file.path.clone(), before, after };
    let Some(rebased) = versions.chain([current.clone()]).try_fold(wanted, |change, version| rebase(&change, version))
    else {
        return Ok(Replayed::Conflict);
    };

    let is_move = old_path != Some(&recorded.file.path);
    let mut has_moved = location.as_ref().is_some_and(|(path, _)| Some(path) != old_path);
    let (path, place) = match location.clone() {
        Some(location) if !is_move || has_moved => location,
        _ => (recorded.file.path.clone(), recorded.place),
    };
    let change = |path, place, before, after| Change {
        file: FileChange { path, before, after },
        place,
        modified: None,
        ..recorded.clone()
    };
    let mut changes = Vec::new();
    match location {
        Some((own, _)) if own == path => changes.push(change(path, place, current, rebased.after)),
        location => {
            // Another memory may have taken the name since.
            let namesake = bytes_at(&path, place)?;
            has_moved |= namesake.is_some();
            match namesake.filter(|_| rebased.after.is_some()) {
                None => changes.push(change(path, place, None, rebased.after)),
                namesake if namesake == rebased.after => {}
                Some(_) => return Ok(Replayed::Conflict),
            }
            changes.extend(location.map(|(path, place)| change(path, place, current, None)));
        }
    }
    changes.retain(|change| change.file.before != change.file.after);
    Ok(Replayed::Changes { changes, has_moved })
}
