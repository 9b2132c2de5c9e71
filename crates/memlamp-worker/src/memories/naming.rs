//! The name of a new memory file, and whose name is on a shared one.

use memlamp_core::memory::{Document, Memory, MemoryName, Place};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Settings;
use memlamp_core::text;
use memlamp_folders::Folder;

use crate::context::Context;
use crate::{Result, catalog};

/// A free name for a new file in `folder`, which the document takes too. A shared one is signed, and gets a suffix
/// of its own so that two people who save the same first words do not conflict in git.
pub(crate) fn new_name(
    settings: &Settings,
    workspace: &Workspace,
    folder: &Folder,
    wanted: &MemoryName,
    document: &mut Document,
) -> Result<MemoryName> {
    let is_shared = folder.place == Place::Shared;
    if is_shared && document.text("contributor").is_none() {
        document.set_text("contributor", contributor(settings, workspace).as_deref());
    }
    let suffixes = (1..).map(|number: u32| match (is_shared, number) {
        (true, _) => format!("-{}", &text::digest(format!("{}{number}", document.render()))[..4]),
        (false, 1) => String::new(),
        (false, _) => format!("-{number}"),
    });
    let mut names = suffixes.map(|suffix| format!("{}{suffix}.md", wanted.stem()));
    let name =
        MemoryName::new(&names.find(|name| folder.path.join(name).symlink_metadata().is_err()).unwrap_or_default())?;
    if !is_shared {
        document.set_text("name", Some(name.stem()));
    }
    Ok(name)
}

fn contributor(settings: &Settings, workspace: &Workspace) -> Option<String> {
    Some(settings.contributor.clone())
        .filter(|name| !name.is_empty())
        .or_else(|| catalog::user_name(&workspace.worktree))
}

/// Why a change to this memory must wait for the user, if it is a shared one that they did not write.
pub(crate) fn someone_else_s(context: &Context, workspace: &Workspace, memory: &Memory) -> Result<Option<String>> {
    if memory.place != Place::Shared {
        return Ok(None);
    }
    let is_own = match &memory.contributor {
        Some(name) => contributor(&context.settings(workspace), workspace).as_ref() == Some(name),
        None => {
            let origin = context.db.look_up(|store| store.creation_origin(&memory.path))?;
            origin.is_some_and(|origin| origin.quote.is_some() || origin.agent.is_some())
        }
    };
    let author = text::one_line(memory.contributor.as_deref().unwrap_or("someone else"), 60);
    Ok((!is_own).then(|| format!("{} is shared, and {author} wrote it", memory.file_name())))
}
