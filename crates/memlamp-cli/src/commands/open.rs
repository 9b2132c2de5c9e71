//! `memlamp open`.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use memlamp_core::program::Program;
use memlamp_core::text;

pub fn run() -> Result<String> {
    let tray = Program::Tray
        .installed()
        .context("the window is part of memlamp-tray, which is not installed beside memlamp")?;
    // The window outlives this command, so it is not left holding the terminal or a pipe.
    let mut errors = tempfile::tempfile()?;
    let mut command = Command::new(tray);
    command.arg("--window").stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    memlamp_ipc::keep_standard_streams_from_children();
    let mut window = command.spawn()?;
    std::thread::sleep(Duration::from_millis(300));
    if window.try_wait()?.is_some_and(|status| !status.success()) {
        std::io::Seek::rewind(&mut errors)?;
        bail!("the window did not open: {}", text::one_line(&std::io::read_to_string(errors)?, 300));
    }
    Ok(String::new())
}
