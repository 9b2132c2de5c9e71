//! The places in which an agent's write is no ordinary one.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use memlamp_core::actor::Action;
use memlamp_core::event::ToolKind;
use memlamp_core::paths;

#[derive(Debug, Clone, Default)]
pub struct Guarded {
    pub memory_folders: Vec<PathBuf>,
    /// memlamp's settings and data.
    pub own_files: Vec<PathBuf>,
}

impl Guarded {
    /// The kind of a call that writes these files, unless they are all ordinary ones.
    pub(crate) fn kind_of_write(&self, files: &[PathBuf]) -> Option<ToolKind> {
        let (folders, mut kind) = (OnceCell::new(), None);
        for file in files.iter().map(|file| paths::resolve(file)) {
            if self.own_files.iter().any(|own| destroys(&file, own)) {
                return Some(ToolKind::UserOnly(Action::ChangeSettings));
            }
            let folders = folders.get_or_init(|| Vec::from_iter(self.memory_folders.iter().map(|f| paths::resolve(f))));
            if !file.ends_with(".memlamp/memories/README.md") && folders.iter().any(|folder| file.starts_with(folder)) {
                kind = Some(ToolKind::MemoryFileWrite);
            }
        }
        kind
    }
}

/// Whether `file` is `own`, is in it, or is its folder. Names are compared first, since resolving a path takes time.
fn destroys(file: &Path, own: &Path) -> bool {
    let may = file.iter().any(|part| Some(part) == own.file_name())
        || own.parent().and_then(Path::file_name) == file.file_name()
        || own.is_symlink();
    may && {
        let own = paths::resolve(own);
        file.starts_with(&own) || own.parent() == Some(file)
    }
}
