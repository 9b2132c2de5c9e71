//! A pin, a tag or a move says nothing of whether a memory is still true, whoever makes it. So the memory keeps the
//! time and the state of the project at which its text was written.

use std::path::Path;

use memlamp_core::clock::Millis;
use memlamp_core::history::Origin;
use memlamp_core::memory::Memory;

use super::memories::key;
use crate::{Change, Result, Store};

/// What a [`crate::KnownMemory`] has under the same names.
pub(super) struct FileTimes {
    pub modified: Option<Millis>,
    pub written: Option<Millis>,
}

impl Store {
    /// Notes the time of a file that memlamp has just written. Files' times lag the clock, so only they can be compared.
    pub fn set_modified(&self, file: &Path, at: Millis) -> Result<()> {
        let (folder, name) = key(file);
        self.execute("UPDATE memories SET modified = ? WHERE folder = ? AND name = ?", (at, folder, name)).map(drop)
    }

    /// The memory's times after a change that is not tracked yet. If that leaves the text alone, it gets the branch, the
    /// commit and the files of the change before.
    pub(super) fn carry_over(&self, change: &mut Change) -> Result<FileTimes> {
        let mut times = FileTimes { modified: change.modified, written: None };
        let (Some(id), Some(after)) = (change.memory(), &change.file.after) else { return Ok(times) };
        let Some(known) = self.memory(id)? else { return Ok(times) };
        let parse = |bytes| Memory::parse(&known.path, known.place, 0, bytes);
        if known.bytes == *after && known.path == change.file.path {
            times = FileTimes { modified: change.modified.or(known.modified), written: known.written };
        } else if parse(after).has_same_text_as(&parse(&known.bytes)) {
            times.written = known.written.or(known.modified);
        } else {
            return Ok(times);
        }
        let Origin { branch, commit, files, .. } = self.origins(&known.path)?.into_iter().next().unwrap_or_default();
        change.origin = Origin { branch, commit, files, ..std::mem::take(&mut change.origin) };
        Ok(times)
    }
}
