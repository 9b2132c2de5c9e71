//! What a purge of everything does with the memories that were deleted.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use memlamp_core::history::MemoryId;
use memlamp_folders::{Folder, index, is_index};
use memlamp_store::{Store, StoredChange};

/// Takes every memory that no longer exists out of the history, which is the last place that holds its text.
pub(crate) fn erase_ended_memories(store: &Store) -> memlamp_store::Result<()> {
    let writes = store.writes_from(0)?;
    let live: HashMap<MemoryId, PathBuf> =
        store.all_memories()?.into_iter().map(|known| (known.id, known.path)).collect();
    let live_paths: HashSet<&PathBuf> = live.values().collect();
    for write in writes.iter().filter(|write| write.number > 0) {
        let mut rewritten = Vec::new();
        for StoredChange { sequence, change: stored } in store.changes_in(write)? {
            let (mut change, folder) = (stored.clone(), Folder::holding(&stored.file.path, stored.place));
            let stays =
                |line: &&str| index::pointer(line).is_none_or(|name| live_paths.contains(&folder.path.join(name)));
            if stored.memory().is_none_or(|memory| !live.contains_key(&memory)) {
                (change.file.before, change.file.after) = (None, None);
                store.forget_reason(write.run)?;
            } else if is_index(&stored.file.path) {
                for bytes in [&mut change.file.before, &mut change.file.after].into_iter().flatten() {
                    if let Ok(text) = str::from_utf8(bytes) {
                        *bytes = text.split_inclusive('\n').filter(stays).collect::<String>().into_bytes();
                    }
                }
            }
            rewritten.extend((change != stored).then_some(StoredChange { sequence, change }));
        }
        store.rewrite_changes(write.run, &rewritten)?;
    }
    Ok(())
}
