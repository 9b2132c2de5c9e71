//! Every pause that is in force, which includes the client's own switch.

use std::path::Path;

use memlamp_core::clock;
use memlamp_core::pause::{Pause, PauseFile};
use memlamp_core::settings::SettingsFile;

use crate::claude_code::client_settings;

/// Those in the file, the client's switch in `config_dir`, and what our settings amount to.
pub fn in_force(file: &PauseFile, settings: &SettingsFile, config_dir: &Path, root: Option<&Path>) -> Vec<Pause> {
    let mut pauses = file.active(clock::now());
    pauses.extend(client_settings::switch_pause(config_dir));
    pauses.extend(settings.pauses(root));
    pauses
}
