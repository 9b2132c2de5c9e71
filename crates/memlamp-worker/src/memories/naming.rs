//! The name of a new memory file.

use memlamp_core::memory::{Document, MemoryName, Place};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Settings;
use memlamp_core::text;
use memlamp_folders::Folder;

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
        let own = Some(settings.contributor.clone()).filter(|name| !name.is_empty());
        document.set_text("contributor", own.or_else(|| catalog::user_name(&workspace.worktree)).as_deref());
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
