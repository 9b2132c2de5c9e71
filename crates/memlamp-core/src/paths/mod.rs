//! Where memlamp keeps its own state.

mod record;
mod search;
mod xdg;

use std::fs::DirBuilder;
use std::path::{Component, Path, PathBuf};

use etcetera::BaseStrategy;

use self::record::Record;
use crate::{AtPath, Error, Result, text};

pub const HOME_VARIABLE: &str = "MEMLAMP_HOME";

#[derive(Debug, Clone)]
pub struct Paths {
    config: PathBuf,
    data: PathBuf,
    /// The user's home folder, where the choice of these folders is recorded in it.
    recorded_in: Option<PathBuf>,
}

impl Paths {
    /// Under `MEMLAMP_HOME` when that is set, and otherwise in the folders that `init` chose, or would choose.
    pub fn from_environment() -> Result<Self> {
        if let Some(home) = path_variable(HOME_VARIABLE) {
            return Ok(Self::under(home));
        }
        let base = etcetera::base_strategy::choose_native_strategy()
            .map_err(|_| Error::Invalid(format!("there is no home folder; set {HOME_VARIABLE}")))?;
        if cfg!(not(any(windows, target_os = "macos"))) {
            let xdg::Folders { config, data } = xdg::choose(base.home_dir(), |name| std::env::var_os(name));
            return Ok(Self { config, data, recorded_in: Some(base.home_dir().to_owned()) });
        }
        // On Windows the data folder roams between machines, which suits neither a log nor a lock; the local one is
        // what the library calls the cache. On macOS it calls Preferences the config folder, which is for plists.
        let data = if cfg!(windows) { base.cache_dir() } else { base.data_dir() };
        let config = if cfg!(windows) { base.config_dir() } else { base.data_dir() };
        Ok(Self { config: config.join("memlamp"), data: data.join("memlamp"), recorded_in: None })
    }

    pub fn under(home: PathBuf) -> Self {
        Self { config: home.clone(), data: home, recorded_in: None }
    }

    /// Makes every later program use these folders, whatever its XDG variables. An earlier choice stands.
    pub fn record(&self) -> Result<()> {
        match &self.recorded_in {
            Some(home) if Record::read(home).is_none() => {
                Record { config: self.config.clone(), data: self.data.clone(), config_is_guess: false }.write(home)
            }
            _ => Ok(()),
        }
    }

    /// Lets the next `init` choose the folders afresh.
    pub fn remove_record(&self) -> Result<()> {
        self.recorded_in.as_deref().map_or(Ok(()), Record::remove)
    }

    /// `XDG_CONFIG_HOME` as `init` had it, unless `MEMLAMP_HOME` is set or the platform has no such variable.
    pub fn xdg_config_home(&self) -> Option<&Path> {
        self.recorded_in.as_ref().and(self.config.parent())
    }

    pub fn data(&self) -> &Path {
        &self.data
    }

    pub fn settings(&self) -> PathBuf {
        self.config.join(xdg::SETTINGS_FILE)
    }

    /// Holds the other hosts' lists like [`Self::connected_folders`], and [`Self::host_off`].
    pub fn hosts(&self) -> PathBuf {
        self.data.join(xdg::HOSTS_FOLDER)
    }

    /// An empty file that exists while the user has this host switched off.
    pub fn host_off(&self, id: &str) -> PathBuf {
        self.hosts().join(format!("{id}.off"))
    }

    /// Lists the primary host's config folders that `init` connected. It exists once `init` has run.
    pub fn connected_folders(&self) -> PathBuf {
        self.data.join(xdg::INIT_FILE)
    }

    /// When each host was first connected.
    pub fn first_connected(&self) -> PathBuf {
        self.data.join("first-connected.json")
    }

    pub fn pauses(&self) -> PathBuf {
        self.data.join("pauses.json")
    }

    /// An empty file that pauses everywhere, for when the pause file cannot be written.
    pub fn pause_stand_in(&self) -> PathBuf {
        self.data.join("paused")
    }

    pub fn markers(&self) -> PathBuf {
        self.data.join("sessions")
    }

    /// A session's id is foreign text, so it never becomes a file name itself.
    pub fn marker(&self, session: &str) -> PathBuf {
        self.markers().join(text::digest(session))
    }

    pub fn spool(&self) -> PathBuf {
        self.data.join("spool")
    }

    /// A folder of its own, so that watching the data folder does not report every commit.
    pub fn database(&self) -> PathBuf {
        self.data.join("db").join("memlamp.db")
    }

    pub fn global_memories(&self) -> PathBuf {
        self.data.join("memories")
    }

    pub fn models(&self) -> PathBuf {
        self.data.join("models")
    }

    pub fn diagnostics(&self) -> PathBuf {
        self.data.join("logs")
    }

    /// The last error that a hook swallowed, for `status` to show.
    pub fn hook_error(&self) -> PathBuf {
        self.data.join("hook-error")
    }

    /// Exists once the tray's first launch has turned autostart on, so that the user's later choice stands.
    pub fn tray_welcomed(&self) -> PathBuf {
        self.data.join("tray-welcomed")
    }

    /// The socket, the locks and other files that mean nothing once their process is gone.
    pub fn runtime(&self) -> PathBuf {
        self.data.join("run")
    }

    /// An empty file that a hook leaves when a session's start got no answer, so that a later hook makes up for it.
    pub fn missed_start(&self, session: &str) -> PathBuf {
        self.runtime().join(format!("missed-start-{}", text::digest(session)))
    }

    /// An empty folder for model children to run in.
    pub fn neutral(&self) -> PathBuf {
        self.runtime().join("neutral")
    }
}

/// The absolute path in an environment variable, unless that is unset or empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).and_then(|value| std::path::absolute(value).ok())
}

/// Creates a folder, and its missing parents, for this user alone.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).at(folder)
}

/// Options that open one of our own files to read and write, creating it for this user alone.
fn private_file() -> std::fs::OpenOptions {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false);
    options
}

/// Opens one of our own files, creating it and its folder if need be.
pub fn open_private(path: &Path) -> Result<std::fs::File> {
    private_file().open(path).or_else(|_| {
        create_private(path.parent().unwrap_or(path))?;
        private_file().open(path).at(path)
    })
}

/// Replaces a leading `~` with the user's home folder.
pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(path),
    }
}

/// Tells a file or folder from every other for as long as it exists, under whatever name. `None` where the file system
/// keeps no time of creation, without which a new file can have the number of one that was just deleted.
pub fn file_id(path: &Path) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    let created = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    Some(format!("{number:x}-{created:x}"))
}

/// `path` with its symlinks resolved as far as it exists, and `..` taken out of the rest.
pub fn resolve(path: &Path) -> PathBuf {
    #[cfg(target_os = "linux")]
    if is_resolved(path) {
        return path.components().collect();
    }
    if let Ok(resolved) = dunce::canonicalize(path) {
        return resolved;
    }
    // Nothing exists below a folder that does not, so a few probes settle a path of any depth.
    let folders: Vec<&Path> = path.ancestors().skip(1).collect();
    let existing = &folders[folders.partition_point(|folder| !folder.exists())..];
    let split = |folder: &&Path| Some((dunce::canonicalize(folder).ok()?, path.strip_prefix(folder).ok()?));
    let (mut resolved, rest) = existing.iter().find_map(split).unwrap_or((PathBuf::new(), path));
    for part in rest.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    resolved
}

/// Most paths have no symlink. One system call says so, where resolving takes one for each folder.
#[cfg(target_os = "linux")]
fn is_resolved(path: &Path) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

    let open = || openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    path.is_absolute()
        && !path.components().any(|part| part == Component::ParentDir)
        && matches!(open(), Ok(_) | Err(rustix::io::Errno::NOENT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_symlink_is_resolved_whether_or_not_the_rest_exists() {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        std::fs::create_dir_all(top.join("real/inner")).unwrap();
        std::os::unix::fs::symlink("real", top.join("link")).unwrap();
        for rest in ["", "/inner", "/missing/deeper"] {
            let expected = format!("{}/real{rest}", top.display());
            for form in [format!("link{rest}"), format!("real{rest}/"), format!("./real/.{rest}")] {
                assert_eq!(resolve(&top.join(&form)).to_str(), Some(&*expected), "{form}");
            }
        }
    }

    #[test]
    fn a_path_of_any_depth_is_resolved_as_far_as_it_exists() {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        assert_eq!(resolve(&scratch.path().join("a/b/../c")), top.join("a/c"));
        let deep = "a/".repeat(100_000);
        assert_eq!(resolve(&scratch.path().join(&deep).join("b")), top.join(&deep).join("b"));
        assert_eq!(resolve(&scratch.path().join(deep + &"../".repeat(100_000)).join("b")), top.join("b"));
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_followed_above_a_missing_file_and_a_loop_of_links_is_not() {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        std::fs::create_dir_all(top.join("real/inner")).unwrap();
        std::os::unix::fs::symlink("real/inner", top.join("link")).unwrap();
        std::os::unix::fs::symlink("loop", top.join("loop")).unwrap();
        assert_eq!(resolve(&top.join("link/a/b/c")), top.join("real/inner/a/b/c"));
        assert_eq!(resolve(&top.join("link/a/../../b")), top.join("real/b"));
        assert_eq!(resolve(&top.join("loop/a")), top.join("loop/a"));
    }
}
