//! Locks that allow one tray and one window for each data folder.

use std::fs::{File, TryLockError};

use anyhow::Result;
use memlamp_core::AtPath;
use memlamp_core::paths::{self, Paths};

/// `None` if another process holds it. The lock lasts as long as the file is open.
pub fn take(paths: &Paths, name: &str) -> Result<Option<File>> {
    let path = paths.runtime().join(name);
    let file = paths::open_private(&path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Ok(Err(error).at(&path)?),
    }
}
