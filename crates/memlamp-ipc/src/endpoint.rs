//! Where the worker listens: a Unix socket in a private folder, or a named pipe on Windows. Only its user reaches it.

use std::io;

#[cfg(windows)]
use interprocess::local_socket::traits::Stream as _;
use interprocess::local_socket::{ListenerOptions, Name, Stream, tokio};
use memlamp_core::paths::Paths;

/// The caller holds the worker's lock, so whatever socket is there is stale. The folder keeps other users out.
#[cfg(unix)]
pub fn listen(paths: &Paths) -> io::Result<tokio::Listener> {
    let _ = std::fs::remove_file(socket(paths));
    with_name(paths, |name| ListenerOptions::new().name(name).reclaim_name(false).create_tokio())
}

/// It blocks only if a frozen worker's queue of connections is full, and then gives up almost at once.
#[cfg(unix)]
pub(crate) fn connect(paths: &Paths) -> io::Result<Stream> {
    let briefly = interprocess::ConnectWaitMode::Timeout(std::time::Duration::from_millis(50));
    with_name(paths, |name| {
        interprocess::local_socket::ConnectOptions::new().name(name).wait_mode(briefly).connect_sync()
    })
}

#[cfg(unix)]
fn with_name<T>(paths: &Paths, action: impl FnOnce(Name<'_>) -> io::Result<T>) -> io::Result<T> {
    use std::os::fd::AsRawFd;

    use interprocess::local_socket::{GenericFilePath, ToFsName};

    /// The shortest limit on a socket's path among the systems that we run on.
    const LONGEST_PATH: usize = 103;

    let path = socket(paths);
    if path.as_os_str().len() <= LONGEST_PATH {
        action(path.to_fs_name::<GenericFilePath>()?)
    } else if cfg!(target_os = "linux") {
        let folder = std::fs::File::open(paths.runtime())?;
        action(format!("/proc/self/fd/{}/worker.sock", folder.as_raw_fd()).to_fs_name::<GenericFilePath>()?)
    } else {
        Err(io::Error::other(format!("{} is too long for a socket; set a shorter MEMLAMP_HOME", path.display())))
    }
}

#[cfg(unix)]
fn socket(paths: &Paths) -> std::path::PathBuf {
    paths.runtime().join("worker.sock")
}

/// By default everyone may read a pipe, and one that an elevated process makes belongs to the administrators.
#[cfg(windows)]
pub fn listen(paths: &Paths) -> io::Result<tokio::Listener> {
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;

    let user = crate::windows::current_user()?;
    let user_alone = widestring::U16CString::from_str_truncate(format!("O:{user}D:P(A;;GA;;;{user})"));
    let descriptor = SecurityDescriptor::deserialize(&user_alone)?;
    ListenerOptions::new().name(name(paths)?).security_descriptor(descriptor).create_tokio()
}

/// Anyone can create a pipe of any name, and requests carry keys, so nothing is sent before its owner is known.
/// While every instance of the pipe is busy, connecting waits and tries again.
#[cfg(windows)]
pub(crate) fn connect(paths: &Paths) -> io::Result<Stream> {
    use std::os::windows::io::AsHandle;

    let stream = Stream::connect(name(paths)?)?;
    let Stream::NamedPipe(pipe) = &stream;
    if crate::windows::owner(pipe.as_handle())? != crate::windows::current_user()? {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user has created memlamp's pipe"));
    }
    Ok(stream)
}

#[cfg(windows)]
fn name(paths: &Paths) -> io::Result<Name<'static>> {
    use interprocess::local_socket::{GenericNamespaced, ToNsName};

    let folder = memlamp_core::paths::resolve(paths.data()).to_string_lossy().to_lowercase();
    format!("memlamp-{}", memlamp_core::text::digest(folder)).to_ns_name::<GenericNamespaced>()
}

#[cfg(all(test, windows))]
mod tests {
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;

    use super::*;

    #[test]
    fn a_pipe_with_another_owner_is_refused() {
        let paths = Paths::under(std::env::temp_dir().join(format!("memlamp-owner-{}", std::process::id())));
        // The administrators' group is the one other owner that a test may name. It has to run elevated for that.
        let other = SecurityDescriptor::deserialize(widestring::u16cstr!("O:BAD:(A;;GA;;;WD)")).unwrap();
        let _pipe =
            ListenerOptions::new().name(name(&paths).unwrap()).security_descriptor(other).create_sync().unwrap();
        assert_eq!(connect(&paths).unwrap_err().to_string(), "another user has created memlamp's pipe");
    }
}
