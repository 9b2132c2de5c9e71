//! Starts a headless worker that outlives whoever started it.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use memlamp_core::paths::{self, HOME_VARIABLE, Paths};
use memlamp_core::program::Program;

/// The worker serves every session, so it inherits no key and no provider from the one that starts it.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "HOME", "USER", "PATH", "LANG", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "SystemRoot", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "TEMP", "TMP",
];

/// Where a worker that could not start says why. Its standard error goes there.
fn failure_file(paths: &Paths) -> PathBuf {
    paths.runtime().join("start-error")
}

pub(crate) fn failure(paths: &Paths) -> Option<String> {
    let text = std::fs::read_to_string(failure_file(paths)).ok()?;
    text.ends_with('\n').then(|| text.trim().trim_start_matches("memlamp: ").to_owned())
}

pub(crate) fn worker(paths: &Paths) -> io::Result<()> {
    let errors = paths::open_private(&failure_file(paths)).map_err(io::Error::other)?;
    errors.set_len(0)?;
    let mut command = Command::new(Program::Command.path()?);
    command.args(["worker", "--on-demand"]).current_dir(paths.runtime()).env_clear();
    command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    for name in [HOME_VARIABLE, "CLAUDE_CONFIG_DIR"] {
        command.envs(paths::path_variable(name).map(|path| (name, path)));
    }
    spawn_detached(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors))
}

/// The client kills a hook's whole tree of processes on Esc or a timeout, so the worker must not be in that tree.
#[cfg(unix)]
#[allow(unsafe_code)]
fn spawn_detached(command: &mut Command) -> io::Result<()> {
    use std::os::unix::process::CommandExt;

    // SAFETY: `setsid`, `fork` and `_exit` are safe between a fork and an exec, and touch no memory of ours.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    command.spawn()?.wait().map(drop)
}

#[cfg(windows)]
fn spawn_detached(command: &mut Command) -> io::Result<()> {
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::System::Threading::{
        CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    };

    crate::keep_standard_streams_from_children();
    let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    let outside_job = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    outside_job.or_else(|_| command.creation_flags(flags).spawn()).map(drop)
}
