//! What a host has kept of earlier work: its projects, and the transcripts of its sessions.

use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;

use crate::Transcript;

/// Nothing here writes, and what cannot be read is left out.
pub trait Past: Sync {
    /// Differs once [`Self::projects`] may. It is much quicker to find.
    fn stamp(&self, config_dir: &Path) -> String;

    /// The projects that have sessions or memories. One may come several times, as from each of its worktrees.
    fn projects(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<FoundProject>;

    /// It reads only the start and the end of each transcript.
    fn sessions(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<PastSession>;

    /// When memlamp's hooks first ran in the session, if its transcript shows that they did.
    fn first_hook(&self, transcript: &Path) -> Option<Millis>;

    /// When the first of the session's own subagents began. A copy of a session has none of the original's.
    fn first_subagent(&self, _transcript: &Path) -> Option<Millis> {
        None
    }

    /// The transcript's events, with the tool calls of each of its subagents in the turn that started it.
    fn with_subagents(&self, _transcript: &Path, events: Transcript) -> Transcript {
        events
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FoundProject {
    pub workspace: Workspace,
    pub last_used: Millis,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PastSession {
    /// The id that its hooks would have given.
    pub id: String,
    /// What [`crate::Host::read_transcript`] takes. For a host that keeps no files of sessions, it is only a name.
    pub transcript: PathBuf,
    /// The transcript's, in bytes or some other measure. It grows when the session goes on.
    pub size: u64,
    pub workspace: Workspace,
    /// The times of its first and its last line.
    pub began: Millis,
    pub ended: Millis,
    /// It is known to begin with the turns of another session, which it resumed or forked.
    pub is_copy: bool,
    pub is_unattended: bool,
}
