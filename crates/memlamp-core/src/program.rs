//! memlamp's programs, which are installed side by side.

use std::io;
use std::path::{Path, PathBuf};

use crate::paths;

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
