//! A folder of memory files. The files are the truth.

use std::fs::{self, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::file_change::{self, FileChange};
use memlamp_core::memory::{INDEX_NAME, Memory, Place};
use memlamp_core::paths::{self, Paths};
use memlamp_core::project::Workspace;
use memlamp_core::{AtPath, Error, Result, limits, text};

use crate::index;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Folder {
    pub path: PathBuf,
    pub place: Place,
}

/// A `*.md` file that is directly in a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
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

    /// The folder that a memory file is in.
    pub fn holding(file: &Path, place: Place) -> Self {
        Self { path: file.parent().unwrap_or(file).to_owned(), place }
    }

    /// A repository is not trusted, so no symlink in it is followed: not `.memlamp`, `memories` or a file.
    fn is_behind_symlink(&self, file: Option<&Path>) -> bool {
        self.place == Place::Shared && self.path.ancestors().take(2).chain(file).any(Path::is_symlink)
    }

    /// The files, by name. A folder that does not exist has none.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let entries = match fs::read_dir(&self.path) {
            _ if self.is_behind_symlink(None) => return Ok(Vec::new()),
            Err(_) if !self.path.is_dir() => return Ok(Vec::new()),
            entries => entries.at(&self.path)?,
        };
        let listed = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let is_markdown = Path::new(&name).extension().is_some_and(|e| e.eq_ignore_ascii_case("md"));
            // A shared folder has no index, and its README is for people.
            let is_memory =
                is_markdown && !name.starts_with('.') && !(self.place == Place::Shared && name == "README.md");
            let mut metadata = is_memory.then(|| entry.metadata().ok())??;
            if metadata.is_symlink() && self.place != Place::Shared {
                metadata = fs::metadata(entry.path()).ok()?;
            }
            metadata.is_file().then(|| Listed { name, stamp: Stamp::of(&metadata) })
        };
        let mut files: Vec<_> = entries.flatten().filter_map(listed).collect();
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(files)
    }

    /// The memory in a listed file, from as much of it as the size limit allows. Of `MEMORY.md` it is the text that is
    /// not pointers, and `None` if there is none.
    pub fn read(&self, listed: &Listed) -> Result<Option<Memory>> {
        let path = self.path.join(&listed.name);
        let mut bytes = Vec::with_capacity(limits::MEMORY_FILE.min(listed.stamp.size as usize) + 1);
        fs::File::open(&path)
            .and_then(|file| file.take(limits::MEMORY_FILE as u64).read_to_end(&mut bytes))
            .at(&path)?;
        Ok(self.parse(&path, listed.stamp.modified, &bytes))
    }

    /// What [`Self::read`] gives for a file with these bytes.
    pub fn parse(&self, path: &Path, modified: Millis, bytes: &[u8]) -> Option<Memory> {
        if is_index(path) {
            let own_text = index::own_text(&text::decode(bytes))?;
            return Some(Memory::parse(path, self.place, modified, own_text.as_bytes()));
        }
        Some(Memory::parse(path, self.place, modified, bytes))
    }

    /// The bytes of a file that is about to be changed, or `None` if there is no such file.
    pub fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path.join(name);
        if self.is_behind_symlink(Some(&path)) {
            return Err(Error::Invalid(format!("{} is behind a symlink in the repository", path.display())));
        }
        within_limit(&path, fs::metadata(&path).map_or(0, |metadata| metadata.len() as usize))?;
        file_change::read(&path)
    }

    /// The change that gives the file `name` these bytes, or deletes it.
    pub fn change(&self, name: &str, after: Option<Vec<u8>>) -> Result<FileChange> {
        let path = self.path.join(name);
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
        let others = others.iter().filter(|other| other.path.parent() == Some(&self.path));
        let memories: Vec<_> = others.map(|c| (memory(&c.path, &c.before), memory(&c.path, &c.after))).collect();
        let generated = |name: &str| {
            let name = memlamp_core::memory::MemoryName::new(name).ok()?;
            Some(index::line_for(&memory(&self.path.join(name.as_str()), &self.bytes(name.as_str()).ok()?)?))
        };
        // Hosts read the index as UTF-8. One that is not is left as it is, since decoding could lose text.
        if let Ok(old) = str::from_utf8(change.after.as_deref().unwrap_or_default()) {
            let new = index::update(old, &memories, generated);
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

/// The index is never emptied, even when its last memory goes.
const EMPTY_INDEX: &str = "# Memory index\n";

fn within_limit(path: &Path, size: usize) -> Result<()> {
    let refusal = || format!("{} is over the limit of {} MB for a memory", path.display(), limits::MEMORY_FILE >> 20);
    if size > limits::MEMORY_FILE { Err(Error::Invalid(refusal())) } else { Ok(()) }
}
