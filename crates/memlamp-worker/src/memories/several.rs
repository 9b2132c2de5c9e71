//! Changes or forgets several memories as one entry of the history.

use std::collections::HashSet;

use memlamp_core::history::{Run, RunKind};
use memlamp_core::memory::{Document, Place};
use memlamp_core::text;
use memlamp_folders::Folder;
use memlamp_ipc::{ChangeMemories, MemoryFields};
use memlamp_store::{Change, NewEntry};

use super::edit::ensure_not_index;
use super::fields::FieldWriter;
use super::{Editor, with_remains};
use crate::history::{self, IfPaused};
use crate::{Error, Result, refuse};

impl Editor {
    /// All of them or none. `None` if they are as they should be already.
    pub fn change_several(&self, request: &ChangeMemories) -> Result<Option<Run>> {
        let (context, writing) = (&self.context, self.history.writing());
        if let Some(MemoryFields { text, description, why, .. }) = &request.fields
            && [text, description, why].iter().any(|field| field.is_some())
        {
            return refuse("a text, a description or a reason can be given to only one memory at a time");
        }
        let (mut changes, mut folders, mut workspaces, mut seen) = (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
        for (workspace, memory) in self.finder.find_all(request.workspace.as_ref(), &request.names)? {
            ensure_not_index(&memory)?;
            if !seen.insert(memory.path.clone()) {
                continue;
            }
            let mut file = Folder::holding(&memory.path, memory.place).change(&memory.file_name(), None)?;
            if let Some(fields) = &request.fields {
                let before = text::decode_whole(&memory.path, file.before.as_deref().unwrap_or_default())?;
                let mut document = Document::parse(&before);
                FieldWriter { redactor: &context.configuration().redactor, is_agent: false }
                    .apply(fields, &mut document)?;
                let after = document.render();
                if memory.place == Place::Shared && !request.force && context.adds_secret(&before, &after) {
                    return Err(Error::Unconfirmed(format!("{} would seem to hold a secret", memory.name)));
                }
                file.after = Some(after.into_bytes());
            }
            changes.push(Change::new(file, memory.place));
            if !workspaces.contains(&workspace) {
                folders.extend(Folder::all(&workspace, &context.paths));
                workspaces.push(workspace);
            }
        }
        changes.retain(|change| change.file.before != change.file.after);
        let count = text::count(changes.len(), "memory", "memories");
        let changes = history::with_index(changes, &folders)?;
        let Some(first) = workspaces.first().filter(|_| !changes.is_empty()) else { return Ok(None) };
        for workspace in &workspaces {
            writing.take_in_project(workspace, IfPaused::Compare)?;
        }
        let (kind, verb) =
            if request.fields.is_some() { (RunKind::Update, "Updated") } else { (RunKind::Forget, "Forgot") };
        let entry = NewEntry { workspace: Some(first), session: None, kind };
        let reason = with_remains(format!("{verb} {count}"), &folders, &changes);
        writing.write_entry(&entry, changes, &reason).map(Some)
    }
}
