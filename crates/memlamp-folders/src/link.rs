//! A memory may be a symlink into the user's own notes. Deleting it removes only the link, and undoing that brings the
//! link back.

use std::path::{Path, PathBuf};

use memlamp_core::file_change::FileChange;
use memlamp_core::{Result, paths};

/// What the symlink at `path` points to, as it is written there.
pub fn link_target(path: &Path) -> Option<PathBuf> {
    std::fs::read_link(path).ok()
}

/// Makes a change, without syncing its folder. A file that it creates becomes a symlink to `link` if that still leads
/// to a file, and an ordinary file otherwise.
pub fn apply_with_link(change: &FileChange, link: Option<&Path>) -> Result<()> {
    if let (Some(link), Some(folder), None) = (link, change.path.parent(), &change.before) {
        change.ensure_unchanged()?;
        paths::create_private(folder)?;
        if folder.join(link).is_file() && symlink(link, &change.path).is_ok() {
            return Ok(());
        }
    }
    change.apply_without_folder_sync()
}

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
