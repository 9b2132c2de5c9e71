//! Where the worker listens: a Unix socket in a private folder, or a named pipe on Windows.

use std::io;

use interprocess::local_socket::Name;
use memlamp_core::paths::Paths;

/// Calls `action` with the name to bind or connect to.
#[cfg(unix)]
pub fn with_name<T>(paths: &Paths, action: impl FnOnce(Name<'_>) -> io::Result<T>) -> io::Result<T> {
    use std::os::fd::AsRawFd;

    use interprocess::local_socket::{GenericFilePath, ToFsName};

    /// The shortest limit on a socket's path among the systems that we run on.
    const LONGEST_PATH: usize = 103;

    let path = socket(paths);
    if path.as_os_str().len() > LONGEST_PATH && cfg!(target_os = "linux") {
        let folder = std::fs::File::open(paths.runtime())?;
        return action(format!("/proc/self/fd/{}/worker.sock", folder.as_raw_fd()).to_fs_name::<GenericFilePath>()?);
    }
    action(path.to_fs_name::<GenericFilePath>()?)
}

#[cfg(unix)]
pub fn socket(paths: &Paths) -> std::path::PathBuf {
    paths.runtime().join("worker.sock")
}

/// Calls `action` with the name to bind or connect to.
#[cfg(windows)]
pub fn with_name<T>(paths: &Paths, action: impl FnOnce(Name<'_>) -> io::Result<T>) -> io::Result<T> {
    use interprocess::local_socket::{GenericNamespaced, ToNsName};

    let folder = memlamp_core::paths::resolve(paths.data()).to_string_lossy().to_lowercase();
    action(format!("memlamp-{}", memlamp_core::text::digest(folder)).to_ns_name::<GenericNamespaced>()?)
}
