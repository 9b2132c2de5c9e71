//! The record of the folders that `init` chose.
//!
//! XDG variables differ from one terminal to the next, and a program that went by them would miss the pause file. So
//! the record's own place depends on the home folder alone.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{AtPath, Result, file_change};

const FILE: &str = ".local/state/memlamp/folders.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Record {
    pub config: PathBuf,
    pub data: PathBuf,
    /// The data folder of release 0.1.0 was found, and its config folder may yet turn up elsewhere.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub config_is_guess: bool,
}

impl Record {
    pub fn read(home: &Path) -> Option<Self> {
        let bytes = std::fs::read(home.join(FILE)).ok()?;
        let record: Self = serde_json::from_str(&crate::text::decode(&bytes)).ok()?;
        let whole = |path: &Path| home.join(path.strip_prefix("~").unwrap_or(path));
        Some(Self { config: whole(&record.config), data: whole(&record.data), ..record })
    }

    /// Folders inside the home folder are written with `~`, so that they follow it if it moves.
    pub fn write(&self, home: &Path) -> Result<()> {
        let short = |path: &Path| path.strip_prefix(home).map_or(path.to_owned(), |rest| Path::new("~").join(rest));
        let record = Self { config: short(&self.config), data: short(&self.data), ..*self };
        let file = home.join(FILE);
        let json = serde_json::to_string_pretty(&record).map_err(std::io::Error::from).at(&file)?;
        file_change::replace(&file, (json + "\n").as_bytes())?;
        Ok(())
    }

    pub fn remove(home: &Path) -> Result<()> {
        let file = home.join(FILE);
        if file.exists() {
            std::fs::remove_file(&file).at(&file)?;
        }
        // This fails, as it should, for a folder that holds anything else.
        let _ = std::fs::remove_dir(file.with_file_name(""));
        Ok(())
    }
}
