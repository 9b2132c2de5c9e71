//! A folder of memory files. The files are the truth.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::file_change::{self, FileChange};
use memlamp_core::memory::{INDEX_NAME, Memory, MemoryName, Place};
use memlamp_core::paths::{self, Paths};
use memlamp_core::project::Workspace;
use memlamp_core::{AtPath, Error, Result, limits, text};

use crate::index;
use crate::listing::{DEEPEST_SUBFOLDER, Listed, Listing, is_conflict_copy};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Folder {
    pub path: PathBuf,
    pub place: Place,
}

impl Folder {
    /// Its path has no symlinks, so a folder that is reached by two paths is one folder. A repository's symlinks are
    /// never followed.
    pub fn of(place: Place, workspace: &Workspace, paths: &Paths) -> Self {
        let path = place.folder(workspace, paths);
        Self { path: if place == Place::Shared { path } else { paths::resolve(&path) }, place }
    }

    /// The folders that apply to a project, each once: personal, shared and global.
    pub fn all(workspace: &Workspace, paths: &Paths) -> Vec<Self> {
        let mut folders: Vec<Self> = Vec::new();
        for folder in Place::ALL.map(|place| Self::of(place, workspace, paths)) {
            if !folders.iter().any(|earlier| earlier.path == folder.path) {
                folders.push(folder);
            }
        }
        folders
    }

    /// The folder that a memory file is directly in, which may be a subfolder. It serves to read and change that file.
    pub fn holding(file: &Path, place: Place) -> Self {
        Self { path: file.parent().unwrap_or(file).to_owned(), place }
    }

    /// The nearest of `folders` that a memory file is in or below, or else the folder that holds it.
    pub fn among(folders: &[Self], file: &Path, place: Place) -> Self {
        let is_known = |path: &&Path| folders.iter().any(|folder| folder.place == place && folder.path == *path);
        let nearest = file.ancestors().skip(1).take(DEEPEST_SUBFOLDER + 1).find(is_known);
        nearest.map_or_else(|| Self::holding(file, place), |path| Self { path: path.to_owned(), place })
    }

    /// The name that a file has in this folder's listing and index. `None` if it is elsewhere.
    pub fn name_of(&self, file: &Path) -> Option<String> {
        let parts: Vec<_> = file.strip_prefix(&self.path).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// The path of the file with this name.
    pub fn path_of(&self, name: &str) -> PathBuf {
        let mut path = self.path.clone();
        path.extend(name.split('/'));
        path
    }

    /// Refuses a name from elsewhere that would lead out of a folder, or to a file that no listing has.
    pub fn check_name(name: &str) -> Result<()> {
        let mut parts = name.rsplitn(DEEPEST_SUBFOLDER + 1, '/');
        let is_valid = MemoryName::new(parts.next().unwrap_or_default()).is_ok()
            && parts.all(|subfolder| MemoryName::new(&format!("{subfolder}.md")).is_ok());
        if is_valid { Ok(()) } else { MemoryName::new(name).map(drop) }
    }

    /// A repository is not trusted, so no symlink in it is followed: not `.memlamp`, nor anything below that.
    fn is_behind_symlink(&self, path: &Path) -> bool {
        let below = || path.ancestors().position(|folder| folder.ends_with(".memlamp")).unwrap_or(0);
        self.place == Place::Shared && path.ancestors().take(below() + 1).any(Path::is_symlink)
    }

    /// A folder that does not exist has no files.
    pub fn listing(&self) -> Result<Listing> {
        if self.is_behind_symlink(&self.path) { Ok(Listing::default()) } else { Listing::read(&self.path, self.place) }
    }

    /// The files, by name.
    pub fn list(&self) -> Result<Vec<Listed>> {
        Ok(self.listing()?.files)
    }

    /// The memory in a listed file, from as much of it as the size limit allows. Of `MEMORY.md` it is the text that is
    /// not pointers, and `None` if there is none. A conflict copy has no memory either.
    pub fn read(&self, listed: &Listed) -> Result<Option<Memory>> {
        let path = self.path_of(&listed.name);
        let mut bytes = Vec::with_capacity(limits::MEMORY_FILE.min(listed.stamp.size as usize) + 1);
        fs::File::open(&path)
            .and_then(|file| file.take(limits::MEMORY_FILE as u64).read_to_end(&mut bytes))
            .at(&path)?;
        Ok(self.parse(&path, listed.stamp.modified, &bytes))
    }

    /// What [`Self::read`] gives for a file with these bytes.
    pub fn parse(&self, path: &Path, modified: Millis, bytes: &[u8]) -> Option<Memory> {
        if is_conflict_copy(path) {
            return None;
        }
        if is_index(path) {
            let own_text = index::own_text(&text::with_line_feeds(&text::decode(bytes)))?;
            let notes = Memory::parse(path, self.place, modified, own_text.as_bytes());
            return Some(Memory { name: INDEX_NAME.to_owned(), description: INDEX_DESCRIPTION.to_owned(), ..notes });
        }
        Some(Memory::parse(path, self.place, modified, bytes))
    }

    /// The bytes of a file that is about to be changed, or `None` if there is no such file.
    pub fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path_of(name);
        if self.is_behind_symlink(&path) {
            return Err(Error::Invalid(format!("{} is behind a symlink in the repository", path.display())));
        }
        within_limit(&path, fs::metadata(&path).map_or(0, |metadata| metadata.len() as usize))?;
        file_change::read(&path)
    }

    /// The change that gives the file `name` these bytes, or deletes it.
    pub fn change(&self, name: &str, after: Option<Vec<u8>>) -> Result<FileChange> {
        let path = self.path_of(name);
        within_limit(&path, after.as_ref().map_or(0, Vec::len))?;
        Ok(FileChange { before: self.bytes(name)?, path, after })
    }

    /// The text of `MEMORY.md`.
    pub fn index_text(&self) -> String {
        text::decode(&self.bytes(INDEX_NAME).ok().flatten().unwrap_or_default()).into_owned()
    }

    /// The change that keeps `MEMORY.md` in step with `changes`, which may hold a change to that file too. Only the
    /// personal folder has an index: in a shared one, two people adding a memory each would conflict there.
    pub fn index_change<'a>(&self, changes: impl Iterator<Item = &'a FileChange>) -> Result<Option<FileChange>> {
        let path = self.path.join(INDEX_NAME);
        let (own, others): (Vec<_>, Vec<_>) = changes.partition(|change| change.path == path);
        let mut change = match own.first() {
            Some(change) => (*change).clone(),
            None if self.place != Place::Personal => return Ok(None),
            None => self.bytes(INDEX_NAME).map(|bytes| FileChange { path, before: bytes.clone(), after: bytes })?,
        };
        let memory =
            |path: &Path, bytes: &Option<Vec<u8>>| bytes.as_ref().map(|b| Memory::parse(path, self.place, 0, b));
        let entry = |change: &&FileChange| {
            let name =
                self.name_of(&change.path).filter(|_| !is_index(&change.path) && !is_conflict_copy(&change.path))?;
            let (before, after) = (memory(&change.path, &change.before), memory(&change.path, &change.after));
            Some(index::MemoryChange { name, before, after })
        };
        let memories: Vec<_> = others.iter().filter_map(entry).collect();
        let on_disk = |name: &str| {
            Self::check_name(name).ok()?;
            memory(&self.path_of(name), &self.bytes(name).ok()?)
        };
        // Hosts read the index as UTF-8. One that is not is left as it is, since decoding could lose text.
        if let Ok(old) = str::from_utf8(change.after.as_deref().unwrap_or_default()) {
            let new = index::update(old, &memories, on_disk);
            if new != old {
                change.after = Some(if new.trim().is_empty() { EMPTY_INDEX.into() } else { new.into_bytes() });
            }
        }
        Ok((change.before != change.after).then_some(change))
    }
}

/// Whether `path` is a folder's `MEMORY.md`.
pub fn is_index(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INDEX_NAME))
}

const INDEX_DESCRIPTION: &str = "The index, and the notes written in it";
/// The index is never emptied, even when its last memory goes.
const EMPTY_INDEX: &str = "# Memory index\n";

fn within_limit(path: &Path, size: usize) -> Result<()> {
    let refusal = || format!("{} is over the limit of {} MB for a memory", path.display(), limits::MEMORY_FILE >> 20);
    if size > limits::MEMORY_FILE { Err(Error::Invalid(refusal())) } else { Ok(()) }
}
