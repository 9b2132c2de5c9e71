//! Instruction files such as `AGENTS.md`, of the hosts that load one from each folder and follow no imports.

use std::path::{Path, PathBuf};

use memlamp_core::project::Workspace;
use memlamp_core::redact::is_secret_file;
use memlamp_core::{file_read, limits, paths, text};

/// The first of `names` that the project has, then the first of the user's own `files` that exists.
pub(crate) fn read(workspace: &Workspace, names: &[&str], files: &[PathBuf]) -> String {
    let in_project = names.iter().map(|name| paths::resolve(&workspace.worktree.join(name))).find(|file| file.exists());
    // A link that leaves the repository would let it send any file of the user's to the model.
    let is_safe = |file: &&Path| file.starts_with(&workspace.worktree) && !is_secret_file(&file.to_string_lossy());
    let own = files.iter().map(PathBuf::as_path).find(|file| file.exists());
    let found = in_project.as_deref().filter(is_safe).into_iter().chain(own);
    let texts = found.filter_map(|file| file_read::head(file, limits::INSTRUCTION_FILE).ok());
    texts.map(|bytes| text::decode(&bytes).into_owned() + "\n").collect()
}
