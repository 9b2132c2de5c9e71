//! The lines of an index that were made from purged text.
//!
//! An undo and an earlier purge write such lines without a change in the history, so they are found by what they say.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use memlamp_core::memory::{INDEX_NAME, Memory, Place};
use memlamp_core::project;
use memlamp_folders::{Folder, index};

/// `folders` are the known memory folders, since a memory in a subfolder has its line in the index above it.
pub(super) fn line_for(folders: &[Folder], path: &Path, bytes: &[u8]) -> String {
    let name = Folder::among(folders, path, Place::Personal).name_of(path).unwrap_or_else(|| project::name_of(path));
    index::line_to(&name, &Memory::parse(path, Place::Personal, 0, bytes))
}

fn index_of(folders: &[Folder], path: &Path) -> PathBuf {
    Folder::among(folders, path, Place::Personal).path_of(INDEX_NAME)
}

#[derive(Default)]
pub(super) struct PurgedLines {
    /// For each index, its purged lines, each with the line that takes its place, if any does.
    replacements: HashMap<PathBuf, HashMap<String, Option<String>>>,
    /// The lines that a memory with no purged text has as well, each with its index.
    kept: HashSet<(PathBuf, String)>,
}

impl PurgedLines {
    /// Notes that the line of the memory at `path` stays, whichever other memory has had the same.
    pub fn keep(&mut self, folders: &[Folder], path: &Path, line: String) {
        self.kept.insert((index_of(folders, path), line));
    }

    /// Call this after every [`Self::keep`].
    pub fn replace(&mut self, folders: &[Folder], path: &Path, line: String, replacement: Option<String>) {
        let key = (index_of(folders, path), line);
        if replacement.as_ref() != Some(&key.1) && !self.kept.contains(&key) {
            self.replacements.entry(key.0).or_default().insert(key.1, replacement);
        }
    }

    pub fn indexes(&self) -> impl Iterator<Item = &PathBuf> {
        self.replacements.keys()
    }

    /// Takes the purged lines out of one version of the file at `path`, if that is an index.
    pub fn apply(&self, path: &Path, version: &mut Option<Vec<u8>>) {
        let (Some(replacements), Some(bytes)) = (self.replacements.get(path), version) else { return };
        let mut clean = Vec::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            let (text, ending) = line.split_at(line.trim_ascii_end().len());
            match str::from_utf8(text).ok().and_then(|text| replacements.get(text)) {
                None => clean.extend(line),
                Some(Some(replacement)) => clean.extend([replacement.as_bytes(), ending].concat()),
                Some(None) => {}
            }
        }
        *bytes = clean;
    }
}
