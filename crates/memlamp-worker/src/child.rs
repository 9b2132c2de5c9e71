//! Runs a child that cannot outlive the worker, and neither can its own children, even if the worker is killed.

use std::io;
use std::process::{Command, Stdio};

use memlamp_core::program::hide_window;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

const LONGEST_OUTPUT: u64 = 8 << 20;

/// Returns what the child printed to its output and to its errors. Dropping the future ends the child.
pub(crate) async fn run(mut command: Command, input: &str) -> io::Result<(String, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    hide_window(&mut command);
    let (mut child, leash) = spawn_leashed(command)?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async {
        // A child that exits without reading says why in its output.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
    };
    // Whatever the child leaves running would keep its pipes open.
    let reap = async {
        let _ = child.wait().await;
        drop(leash);
    };
    let ((), (), output, errors) = tokio::join!(feed, reap, read(stdout), read(stderr));
    Ok((output?, errors?))
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(LONGEST_OUTPUT).read_to_end(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The leash is a shell that leads the child's process group and reads a pipe from the worker. When that pipe closes,
/// for whatever reason, it kills the group.
#[cfg(unix)]
fn spawn_leashed(command: Command) -> io::Result<(tokio::process::Child, tokio::process::Child)> {
    let mut leash = tokio::process::Command::new("/bin/sh");
    leash.args(["-c", "read _; kill -s KILL 0"]).env_clear().process_group(0);
    let leash = leash.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let group = leash.id().ok_or(io::ErrorKind::NotFound)? as i32;
    Ok((tokio::process::Command::from(command).process_group(group).kill_on_drop(true).spawn()?, leash))
}

/// The leash is a job, which Windows ends when its last handle closes.
#[cfg(windows)]
fn spawn_leashed(command: Command) -> io::Result<(tokio::process::Child, win32job::Job)> {
    let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    job.assign_process(child.raw_handle().ok_or(io::ErrorKind::NotFound)? as isize)?;
    Ok((child, job))
}
