//! What clients ask of the worker. Paths in requests are absolute.

use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::event::Event;
use memlamp_core::history::RunId;
use memlamp_core::launch::Secrets;
use memlamp_core::log::ImportedRow;
pub use memlamp_core::memory::MemoryRef;
use memlamp_core::memory::{Layer, Place, Priority};
use memlamp_core::pause::{Part, Pause, Reach, SessionEnvironment};
use memlamp_core::project::Workspace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One event, to log if it is kept and to answer in any case.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hook {
    pub event: Event,
    pub secrets: Secrets,
}

/// Keeps the connection open for notices. The first is the status.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Watch {
    /// What the status is about.
    pub status: GetStatus,
    /// Whether to send [`crate::Notice::Log`].
    pub log: bool,
    /// The watcher shows the runs of `status.session` to the user, so hooks need not.
    pub shows_runs: bool,
}

/// The reply says whether the worker is stopping.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stop {
    /// A tray wants to take over. A worker inside another tray declines.
    pub for_tray: bool,
}

/// The pause file or the settings changed. By the time of the reply, the change has taken effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refresh {}

/// Reads the whole database, and fails if it is damaged.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckDatabase {}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportMemories {
    pub workspace: Workspace,
    /// Where they come from, for the history.
    pub source: String,
    pub files: Vec<ImportedFile>,
    pub dry_run: bool,
    /// Settles each conflict in favour of the imported file.
    #[serde(default)]
    pub overwrite: bool,
}

/// It replaces a file of its name only if that is an earlier version of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportedFile {
    pub place: Place,
    pub name: String,
    pub content: String,
    /// When it was last changed on the machine that exported it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified: Option<Millis>,
    /// Digests of the versions that it had there before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<String>,
}

impl ImportedFile {
    pub fn new(place: Place, name: String, content: String) -> Self {
        Self { place, name, content, modified: None, earlier: Vec::new() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportLog {
    pub workspace: Workspace,
    pub rows: Vec<ImportedRow>,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relink {
    pub old: Workspace,
    pub new: Workspace,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct GetStatus {
    /// With these, `recording` is about this project and session, and not about memlamp as a whole.
    pub workspace: Option<Workspace>,
    pub session: Option<String>,
    /// Whether the rest of a turn that a pause touched counts. No notice tells a watcher that such a turn has ended.
    #[serde(default)]
    #[ts(skip)]
    pub includes_turn: bool,
    /// What the environment of the program that asks says.
    #[serde(default)]
    #[ts(skip)]
    pub environment: SessionEnvironment,
    /// A folder in that project whose own host settings count too, as they do for a session launched there.
    #[ts(skip)]
    pub folder: Option<PathBuf>,
}

/// The reply holds the pauses that ended.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Resume {
    /// Every reach if absent.
    pub reach: Option<Reach>,
    /// Every part if empty.
    pub parts: Vec<Part>,
    /// This very pause, and no other of the same reach.
    pub only: Option<Pause>,
}

/// Sets whether a project is never recorded.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SetNeverRecorded {
    /// The project's root.
    pub project: PathBuf,
    pub never: bool,
}

/// Connects a host, or switches it off.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SwitchHost {
    pub id: String,
    pub on: bool,
}

/// A click on the lamp: resumes if it is red, and pauses everywhere otherwise. Narrower pauses stay.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Switch {}

/// The most recently used first.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ListProjects {}

/// One run, with its diffs.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct GetRun {
    pub id: RunId,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Undo {
    /// The latest update if absent.
    pub id: Option<RunId>,
    /// Where to look for the latest update.
    pub workspace: Option<Workspace>,
}

/// Writes a held run, or writes an undone one again.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Approve {
    pub id: RunId,
}

/// Drops a run that is held, waiting or failed.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Reject {
    pub id: RunId,
}

/// Queues a failed, waiting, held, skipped or rejected run again.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Retry {
    pub id: RunId,
}

/// Erases the stretch that all the given limits have in common, or everything if there are none.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Purge {
    pub since: Option<Millis>,
    pub session: Option<String>,
    /// A project's root.
    pub project: Option<PathBuf>,
    /// Only says what would go.
    pub dry_run: bool,
}

/// Without bodies.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ListMemories {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    /// Whether to work out which memories are stale and which are alike, which reads files.
    pub labels: bool,
}

/// Sets the same fields in several memories, or forgets them, as one entry of the history.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ChangeMemories {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    /// Each one's path, file name or name.
    pub names: Vec<String>,
    /// They are forgotten if this is absent.
    pub fields: Option<MemoryFields>,
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub force: bool,
}

/// The memories that a session was given.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ListUses {
    pub session: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ShowMemory {
    pub memory: MemoryRef,
}

/// Memories with their bodies: those named, then those scoped to the paths, then the best for the query.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Recall {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    #[ts(as = "Option<Vec<String>>")]
    pub names: Vec<String>,
    #[ts(as = "Option<Vec<PathBuf>>")]
    pub paths: Vec<PathBuf>,
    pub query: Option<String>,
    pub limit: Option<u32>,
}

/// What to set in a memory. An absent field stays as it is, and an empty list clears one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct MemoryFields {
    /// The whole body. A description that was made from the old one follows it.
    pub text: Option<String>,
    pub description: Option<String>,
    pub why: Option<String>,
    pub layer: Option<Layer>,
    pub scope: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
    pub priority: Option<Priority>,
    /// Each is one check or a list, as YAML or JSON. Together they replace the memory's checks.
    pub checks: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Remember {
    pub workspace: Workspace,
    /// What the settings say if absent.
    pub place: Option<Place>,
    pub fields: MemoryFields,
    /// Write it in the repository even if it seems to hold a secret.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub force: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct UpdateMemory {
    pub memory: MemoryRef,
    pub fields: MemoryFields,
    /// Where to move it, if it is not there.
    pub place: Option<Place>,
    /// The memory's `digest` as the editor read it. The update is refused if the file has other content by now.
    pub unchanged_from: Option<String>,
    /// Write it in the repository even if it seems to hold a new secret.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub force: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Forget {
    pub memory: MemoryRef,
}

/// Moves a personal memory into the repository.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Share {
    pub memory: MemoryRef,
    /// Even if it seems to hold a secret.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub force: bool,
}

/// One entry for each of the last days, oldest first.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct GetSpend {
    pub days: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ListSettings {
    /// The root of the project whose values are wanted.
    pub project: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct SetSetting {
    pub key: String,
    /// Any setting also takes its value as text. Null takes a project's own value away.
    pub value: serde_json::Value,
    pub project: Option<PathBuf>,
    /// Only says whether the value is valid.
    pub dry_run: bool,
}
