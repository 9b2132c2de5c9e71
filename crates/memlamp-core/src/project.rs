//! Which project a folder belongs to. Hooks ask this, so it reads `.git` and never starts git.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{file_read, limits, paths};

/// What is searched of git's list of references, in bytes. It is enough for a million of them.
const PACKED_REFS_LIMIT: usize = 64 << 20;

/// A project, as seen from one of its worktrees and under one config folder. The project itself is its `root`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Workspace {
    /// The main git checkout, or else the launch folder.
    pub root: PathBuf,
    pub worktree: PathBuf,
    /// The host's config folder. Each has an account and personal memories of its own.
    pub config_dir: PathBuf,
    /// Where the project's personal memories are.
    pub memory_dir: PathBuf,
}

impl Workspace {
    pub fn name(&self) -> String {
        name_of(&self.root)
    }

    /// `path` from the top of the project, with forward slashes. `None` if it is outside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        if path.as_os_str().len() > limits::PATH {
            return None;
        }
        let inside = |path: &Path| {
            let rest = path.strip_prefix(&self.worktree).or_else(|_| path.strip_prefix(&self.root)).ok()?;
            let parts: Vec<_> = rest.iter().map(|part| part.to_string_lossy()).collect();
            (!parts.iter().any(|part| part == "..")).then(|| parts.join("/"))
        };
        inside(path).or_else(|| inside(&paths::resolve(path)))
    }
}

/// What people call the project at `root`. Two projects can share it.
pub fn name_of(root: &Path) -> String {
    root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    pub worktree: PathBuf,
    /// The worktree's own git folder, and the one that all worktrees share.
    git: Option<(PathBuf, PathBuf)>,
}

impl Checkout {
    pub fn containing(folder: &Path) -> Self {
        let folder = paths::resolve(folder);
        let found = folder.ancestors().filter(|top| top.as_os_str().len() <= limits::PATH).find_map(Self::at);
        found.unwrap_or(Self { root: folder.clone(), worktree: folder, git: None })
    }

    fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let own_root = |git: PathBuf| Self { root: top.into(), worktree: top.into(), git: Some((git.clone(), git)) };
        if fs::metadata(&dot_git).ok()?.is_dir() {
            return Some(own_root(dot_git));
        }
        let pointer = first_line(&dot_git)?;
        let git = paths::resolve(&top.join(pointer.strip_prefix("gitdir:")?.trim()));
        let linked = |name: &str| first_line(&git.join(name)).map(|link| paths::resolve(&git.join(link)));
        // A submodule has no common folder. A worktree is believed only if its repository points back at it, or any
        // unpacked archive could claim another project's memories.
        let genuine = |common: &PathBuf| git.starts_with(common) && linked("gitdir").as_ref() == Some(&dot_git);
        let Some(common) = linked("commondir").filter(genuine) else { return Some(own_root(git)) };
        let root = if common.ends_with(".git") { common.parent()? } else { &common };
        Some(Self { root: root.into(), worktree: top.into(), git: Some((git, common)) })
    }

    pub fn is_repository(&self) -> bool {
        self.git.is_some()
    }

    /// The branch that is checked out, unless the head is detached.
    pub fn branch(&self) -> Option<String> {
        Some(self.head_line()?.strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// The commit that is checked out.
    pub fn head(&self) -> Option<String> {
        self.branch().map_or_else(|| self.head_line().filter(|line| is_commit(line)), |branch| self.tip(&branch))
    }

    /// The commit at the tip of a local branch.
    pub fn tip(&self, branch: &str) -> Option<String> {
        let (common, reference) = (&self.git.as_ref()?.1, format!("refs/heads/{branch}"));
        let packed = || {
            let file = file_read::open(&common.join("packed-refs"), PACKED_REFS_LIMIT).ok()?;
            let mut lines = BufReader::new(file).lines().map_while(Result::ok);
            lines.find_map(|line| Some(line.strip_suffix(&reference)?.trim().to_owned()))
        };
        first_line(&common.join(&reference)).or_else(packed).filter(|line| is_commit(line))
    }

    /// The address of the remote called `origin`, or else of the first one.
    pub fn remote(&self) -> Option<String> {
        let config = file_read::head(&self.git.as_ref()?.1.join("config"), limits::SETTINGS_FILE).ok()?;
        let (config, mut section, mut remotes) = (crate::text::decode(&config), "", Vec::new());
        for line in config.lines().map(str::trim) {
            if line.starts_with('[') {
                section = line;
            } else if let Some((key, address)) = line.split_once('=')
                && section.starts_with("[remote ")
                && key.trim().eq_ignore_ascii_case("url")
            {
                remotes.push((!section.contains("\"origin\""), address.trim().trim_matches('"')));
            }
        }
        remotes.into_iter().min_by_key(|(is_other, _)| *is_other).map(|(_, address)| address.to_owned())
    }

    fn head_line(&self) -> Option<String> {
        first_line(&self.git.as_ref()?.0.join("HEAD"))
    }
}

fn is_commit(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn first_line(path: &Path) -> Option<String> {
    let bytes = file_read::head(path, limits::PATH).ok()?;
    Some(str::from_utf8(&bytes).ok()?.lines().next()?.trim().to_owned())
}
