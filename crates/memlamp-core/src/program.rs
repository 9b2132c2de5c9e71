//! memlamp's programs, which are installed side by side, and running another for what it prints.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::{paths, text};

const TIMEOUT: Duration = Duration::from_secs(30);
#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Command,
    Hook,
    Tray,
}

impl Program {
    fn file_name(self) -> String {
        let name = match self {
            Self::Command => "memlamp",
            Self::Hook => "memlamp-hook",
            Self::Tray => "memlamp-tray",
        };
        format!("{name}{}", std::env::consts::EXE_SUFFIX)
    }

    /// Where it belongs, going by the program that is running. It may not be there.
    pub fn path(self) -> io::Result<PathBuf> {
        let own = std::env::current_exe()?;
        // macOS gives the path that the program was started by, which may be a link into the bundle.
        Ok(self.beside(&if cfg!(target_os = "macos") { paths::resolve(&own) } else { own }))
    }

    /// The same, for writing into a plugin or a login item, which must not point at a path that is about to go.
    pub fn lasting_path(self) -> io::Result<PathBuf> {
        let path = self.path()?;
        if cfg!(target_os = "macos") && is_temporary(&path) {
            return Err(io::Error::other("memlamp is running from its disk image; move it to Applications first"));
        }
        Ok(path)
    }

    pub fn installed(self) -> Option<PathBuf> {
        self.path().ok().filter(|path| path.is_file())
    }

    /// Where it belongs, going by any of the programs. One with a name of the user's choosing is the command.
    pub fn beside(self, other: &Path) -> PathBuf {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        // Linux adds " (deleted)" to the name of a running program that an upgrade replaced.
        let name = name.trim_end_matches(" (deleted)");
        let is_command = ![Self::Hook, Self::Tray].iter().any(|known| known.file_name().eq_ignore_ascii_case(name));
        other.with_file_name(if self == Self::Command && is_command { name.to_owned() } else { self.file_name() })
    }
}

/// The tray has no console, and on Windows a console program that it starts would open a window.
pub fn hide_window(#[cfg_attr(unix, allow(unused_variables))] command: &mut Command) {
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
}

/// What a program prints, if it succeeds. One that hangs is ended.
pub fn output_of(mut command: Command, input: &str) -> io::Result<String> {
    // Unlike a pipe, a file neither fills up nor stays open in something that the program leaves running.
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    hide_window(&mut command);
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if start.elapsed() < TIMEOUT => std::thread::sleep(Duration::from_millis(1)),
            None => return child.kill().and_then(|()| child.wait()).and(Err(io::Error::other("it hangs"))),
        }
    };
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| text::decode(&bytes).into_owned())
    };
    if !status.success() {
        return Err(io::Error::other(format!("{status} {}", text::one_line(&read(stderr)?, 300))));
    }
    read(stdout)
}

/// macOS runs a downloaded app from a random folder until it is moved. A disk image has a link to Applications.
fn is_temporary(program: &Path) -> bool {
    let volume = program.ancestors().find(|folder| folder.parent().is_some_and(|parent| parent.ends_with("Volumes")));
    program.iter().any(|part| part == "AppTranslocation")
        || volume.is_some_and(|volume| volume.join("Applications").is_symlink())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_disk_image_and_a_translocated_app_are_temporary_and_an_external_disk_is_not() {
        let root = tempfile::tempdir().unwrap();
        let app_in = |folder: &str| root.path().join(folder).join("memlamp.app/Contents/MacOS/memlamp");
        std::fs::create_dir_all(root.path().join("Volumes/memlamp")).unwrap();
        std::os::unix::fs::symlink("/Applications", root.path().join("Volumes/memlamp/Applications")).unwrap();
        assert!(is_temporary(&app_in("Volumes/memlamp")) && is_temporary(&app_in("T/AppTranslocation/1F/d")));
        assert!(!is_temporary(&app_in("Volumes/Work")) && !is_temporary(&app_in("Applications")));
    }
}
