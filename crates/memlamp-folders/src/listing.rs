//! Which files a memory folder holds.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::memory::Place;
use memlamp_core::{AtPath, Result, paths};

/// A setting can name any folder, such as a whole repository, so only this much of what is below it is read.
pub const DEEPEST_SUBFOLDER: usize = 4;
const MOST_SUBFOLDERS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    /// By name.
    pub files: Vec<Listed>,
    /// The real paths of the subfolders, and of what links lead to. An edit there changes the folder's memories too.
    pub other_sources: Vec<PathBuf>,
}

/// A `*.md` file in a folder or below it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// From the folder, with forward slashes.
    pub name: String,
    pub stamp: Stamp,
}

/// Differs whenever the file's content may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub modified: Millis,
    pub size: u64,
    fine: u128,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(std::time::UNIX_EPOCH);
        let nanoseconds = modified.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos();
        // A tool that restores the time of a file still moves its change time.
        #[cfg(unix)]
        let nanoseconds = nanoseconds ^ (std::os::unix::fs::MetadataExt::ctime_nsec(metadata) as u128) << 64;
        Self { modified: clock::from_system(modified), size: metadata.len(), fine: nanoseconds }
    }
}

impl std::fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:x}-{:x}", self.fine, self.size)
    }
}

impl Listing {
    pub(crate) fn read(top: &Path, place: Place) -> Result<Self> {
        let (mut listing, mut visited) = (Self::default(), HashSet::from([top.to_owned()]));
        let mut waiting = VecDeque::from([(top.to_owned(), String::new())]);
        while let Some((folder, prefix)) = waiting.pop_front() {
            let entries = match fs::read_dir(&folder) {
                Err(_) if !folder.is_dir() => continue,
                Err(_) if !prefix.is_empty() => continue,
                entries => entries.at(&folder)?,
            };
            let mut subfolders = Vec::new();
            for entry in entries.flatten() {
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
                // A repository's links are not trusted, and its README is for people.
                let is_left_out = place == Place::Shared && (kind.is_symlink() || name == "README.md");
                let is_markdown = Path::new(&name).extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
                if is_left_out || name.starts_with('.') || (kind.is_file() && !is_markdown) {
                    continue;
                }
                let target = kind.is_symlink().then(|| paths::resolve(&entry.path()));
                let Ok(metadata) = target.as_ref().map_or_else(|| entry.metadata(), fs::metadata) else { continue };
                if metadata.is_file() && is_markdown {
                    listing.files.push(Listed { name: format!("{prefix}{name}"), stamp: Stamp::of(&metadata) });
                    listing.other_sources.extend(target);
                } else if metadata.is_dir() && name != "node_modules" && prefix.matches('/').count() < DEEPEST_SUBFOLDER
                {
                    subfolders.push((target.is_some(), target.unwrap_or_else(|| entry.path()), name));
                }
            }
            // A folder is read once, and under its own name if it has one here.
            subfolders.sort();
            for (_, real, name) in subfolders {
                if visited.len() <= MOST_SUBFOLDERS && !top.starts_with(&real) && visited.insert(real.clone()) {
                    listing.other_sources.push(real.clone());
                    waiting.push_back((real, format!("{prefix}{name}/")));
                }
            }
        }
        listing.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        listing.other_sources.sort_unstable();
        Ok(listing)
    }
}

/// Whether Syncthing, Dropbox, Nextcloud, ownCloud or Seafile made this file for the losing side of a conflict.
pub fn is_conflict_copy(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_dated = |mark: &&str| {
        let date = name.split_once(mark).and_then(|(_, rest)| rest.get(..8));
        date.is_some_and(|date| date.bytes().all(|byte| byte.is_ascii_digit()))
    };
    name.contains("conflict")
        && ([".sync-conflict-", "_conflict-"].iter().any(is_dated)
            || ["conflicted copy", "(case conflict", "sync conflict)", "(sfconflict"]
                .iter()
                .any(|mark| name.contains(mark)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memory_about_conflicts_is_no_conflict_copy() {
        for name in ["a.sync-conflict-20270102-101010-ABCDEFG.md", "a (Jo's conflicted copy 2027-01-02).md"] {
            assert!(is_conflict_copy(name.as_ref()), "{name}");
        }
        for name in ["sync-conflict-handling.md", "merge_conflict-rules.md", "rebase (conflicts).md"] {
            assert!(!is_conflict_copy(name.as_ref()), "{name}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_that_lead_in_circles_list_each_file_once() {
        let scratch = tempfile::tempdir().unwrap();
        let top = paths::resolve(scratch.path()).join("memory");
        for name in ["a.md", "sub/b.md", ".git/c.md", "1/2/3/4/5/too-deep.md", "../beside.md"] {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), "A fact").unwrap();
        }
        for (link, target) in [("sub/up", ".."), ("again", "sub"), ("out", "..")] {
            std::os::unix::fs::symlink(target, top.join(link)).unwrap();
        }
        let files = Listing::read(&top, Place::Personal).unwrap().files;
        assert_eq!(files.iter().map(|file| &file.name).collect::<Vec<_>>(), ["a.md", "sub/b.md"]);
    }
}
