//! The one way in which memlamp changes a user's file.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{AtPath, Error, Result, file_read, paths};

/// Begins the name of a file that is still being written.
pub const TEMPORARY_PREFIX: &str = ".memlamp-writing-";
const READER_TIMEOUT: Duration = Duration::from_secs(3);

/// A file's bytes as they were read and as they should become. `None` is no file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl FileChange {
    /// Makes the change in one step that survives a power cut, and only if the file still holds `before`.
    pub fn apply(&self) -> Result<()> {
        self.apply_without_folder_sync()?;
        if let Some(folder) = paths::resolve(&self.path).parent() {
            sync_folder(folder);
        }
        Ok(())
    }

    /// For many changes in one folder, which share one [`sync_folder`] after them.
    pub fn apply_without_folder_sync(&self) -> Result<()> {
        let Some(after) = &self.after else {
            self.ensure_unchanged()?;
            return if self.before.is_some() { fs::remove_file(&self.path).at(&self.path) } else { Ok(()) };
        };
        // Writing to a symlink's target keeps the link, as people who keep their dotfiles in git expect.
        let target = paths::resolve(&self.path);
        let folder = target.parent().unwrap_or(&target);
        paths::create_private(folder)?;
        let mut file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder).at(folder)?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions()).at(&target)?;
        }
        file.as_file_mut().write_all(after).and_then(|()| file.as_file().sync_all()).at(&target)?;
        let (mut finished, start) = (file.into_temp_path(), Instant::now());
        loop {
            self.ensure_unchanged()?;
            let Err(failure) = finished.persist(&target) else { return Ok(()) };
            // Windows does not replace a file while anyone reads it, as the worker and virus scanners briefly do.
            let is_busy = cfg!(windows) && failure.error.kind() == ErrorKind::PermissionDenied;
            if !is_busy || start.elapsed() > READER_TIMEOUT {
                return Err(failure.error).at(&target);
            }
            finished = failure.path;
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn ensure_unchanged(&self) -> Result<()> {
        if read(&self.path)? == self.before { Ok(()) } else { Err(Error::Changed(self.path.clone())) }
    }

    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), before: self.after.clone(), after: self.before.clone() }
    }
}

/// Makes the renames and deletions in a folder survive a power cut, on the systems that can sync a folder.
pub fn sync_folder(folder: &Path) {
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}

/// A file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    read_up_to(path, usize::MAX)
}

/// As [`read`], but a file of more than `limit` bytes is an error.
pub fn read_up_to(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    match file_read::whole(path, limit) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).at(path),
    }
}

/// Gives a file this content, and says whether it had any other.
pub fn replace(path: &Path, content: &[u8]) -> Result<bool> {
    let change = FileChange { path: path.to_owned(), before: read(path)?, after: Some(content.to_vec()) };
    if change.before == change.after { Ok(false) } else { change.apply().map(|()| true) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_since_it_was_read_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.md");
        fs::write(&path, "edited").unwrap();
        for after in [Some(b"new".to_vec()), None] {
            let change = FileChange { path: path.clone(), before: Some(b"read".to_vec()), after };
            assert!(matches!(change.apply(), Err(Error::Changed(_))));
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), "edited");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
