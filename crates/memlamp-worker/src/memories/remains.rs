//! A sentence of the user's own in the index is theirs to change, so they are told where it names a memory that went.

use memlamp_core::memory::INDEX_NAME;
use memlamp_core::text;
use memlamp_folders::{Folder, index};
use memlamp_store::Change;

const MOST_NAMED: usize = 3;

/// A sentence without its full stop. `changes` include those to the index, and need not have been written yet.
pub(crate) fn remains_in_index(folders: &[Folder], changes: &[Change]) -> Option<String> {
    let mention = |deletion: &Change| {
        let folder = Folder::among(folders, &deletion.file.path, deletion.place);
        let (name, path) = (folder.name_of(&deletion.file.path)?, folder.path_of(INDEX_NAME));
        let changed = changes.iter().rfind(|change| change.file.path == path).and_then(|own| own.file.after.as_ref());
        let line = index::mention(&changed.map_or_else(|| folder.index_text(), |new| text::decode(new).into()), &name)?;
        Some(format!("Line {line} of {} still speaks of {name}", path.display()))
    };
    let deletions = changes.iter().filter(|change| change.file.after.is_none());
    let mentions: Vec<String> = deletions.filter_map(mention).take(MOST_NAMED).collect();
    (!mentions.is_empty()).then(|| mentions.join(". "))
}

/// An entry's reason, followed by what [`remains_in_index`] has to say.
pub(crate) fn with_remains(reason: String, folders: &[Folder], changes: &[Change]) -> String {
    remains_in_index(folders, changes).map_or(reason.clone(), |remains| format!("{reason}. {remains}"))
}
