//! Puts suggestions about existing memories in the inbox. A memory is in one at a time, so all can be accepted.

use std::collections::HashSet;
use std::path::PathBuf;

use memlamp_core::memory::Memory;
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::{FileEdit, SuggestedChange};
use memlamp_core::text;
use memlamp_folders::Folder;
use memlamp_store::SuggestionState;
use memlamp_writer::MemoryText;

use super::{announce, waiting};
use crate::Result;
use crate::catalog::Catalog;
use crate::context::Context;
use crate::history::{IfPaused, Writing};

/// The files that a waiting suggestion is about.
fn claimed(context: &Context) -> Result<HashSet<PathBuf>> {
    let files = waiting(context)?.into_iter().flat_map(|current| current.files);
    Ok(files.map(|file| file.path).collect())
}

/// A project's memories and the global ones, except the index, those in a waiting suggestion, and any that is not text.
pub(crate) fn unclaimed_files(context: &Context, catalog: &Catalog, workspace: &Workspace) -> Result<Vec<MemoryText>> {
    let (claimed, mut files) = (claimed(context)?, Vec::new());
    for index in catalog.rescan(workspace) {
        let folder = index.folder();
        for known in index.memories().iter().filter(|memory| !memory.is_index() && !claimed.contains(&memory.path)) {
            let Some(name) = folder.name_of(&known.path) else { continue };
            let Ok(Some(bytes)) = folder.bytes(&name) else { continue };
            let Ok(text) = text::decode_whole(&known.path, &bytes) else { continue };
            let memory = Memory::parse(&known.path, known.place, catalog.labeller.written(known), &bytes);
            files.push(MemoryText { memory, name, text: text.into_owned() });
        }
    }
    Ok(files)
}

/// Earlier changes take precedence. Returns how many were new to the user.
pub(crate) fn offer(
    context: &Context,
    writing: &Writing,
    workspace: &Workspace,
    changes: Vec<SuggestedChange>,
) -> Result<u32> {
    writing.take_in_project(workspace, IfPaused::Wait)?;
    let (mut claimed, mut offered) = (claimed(context)?, 0);
    let folders = Folder::all(workspace, &context.paths);
    for change in changes {
        let path =
            |file: &FileEdit| Some(folders.iter().find(|folder| folder.place == file.place)?.path_of(&file.name));
        let paths: Vec<PathBuf> = change.files.iter().filter(|file| file.before.is_some()).filter_map(path).collect();
        let changes_nothing = change.files.iter().all(|file| file.before == file.after);
        if changes_nothing
            || paths.iter().any(|path| claimed.contains(path))
            || context.db.reader().was_suggested(workspace, &change)?
        {
            continue;
        }
        context.db.step(|store| store.add_suggestion(workspace, &change, SuggestionState::Waiting, ""))?;
        claimed.extend(paths);
        offered += 1;
    }
    if offered > 0 {
        announce(context);
    }
    Ok(offered)
}
