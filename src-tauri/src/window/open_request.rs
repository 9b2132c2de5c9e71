//! How a later launch reaches the window that is open: it leaves a file that names the page to show.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use memlamp_core::file_change;
use memlamp_core::paths::{self, Paths};
use notify::{RecursiveMode, Watcher};

use super::Page;

fn file(paths: &Paths) -> PathBuf {
    paths.runtime().join("window-request")
}

pub fn leave(paths: &Paths, page: Option<Page>) -> Result<()> {
    paths::create_private(&paths.runtime())?;
    file_change::replace(&file(paths), page.map(|page| page.to_string()).unwrap_or_default().as_bytes())?;
    Ok(())
}

/// The request that is waiting, if one is, with its page if it names one.
pub fn take(paths: &Paths) -> Option<Option<Page>> {
    // Moved aside first, so that one which arrives meanwhile is not deleted unread.
    let taken = file(paths).with_extension("taken");
    std::fs::rename(file(paths), &taken).ok()?;
    Some(Page::from_str(&std::fs::read_to_string(taken).ok()?, false).ok())
}

/// Calls `arrived` whenever there may be one, until the result is dropped.
pub fn watch(paths: &Paths, arrived: impl Fn() + Send + 'static) -> Result<notify::RecommendedWatcher> {
    let file = file(paths);
    let mut watcher = notify::recommended_watcher(move |_| {
        if file.exists() {
            arrived();
        }
    })?;
    watcher.watch(&paths.runtime(), RecursiveMode::NonRecursive)?;
    Ok(watcher)
}
