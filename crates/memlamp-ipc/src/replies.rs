//! What the worker answers, and what it tells watchers.

use std::path::PathBuf;

use memlamp_core::clock::Millis;
use memlamp_core::history::{Run, RunTotals, Usage, UseCount};
use memlamp_core::memory::Memory;
use memlamp_core::pause::Pause;
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Where several apply, the last one here holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Lamp {
    /// Green.
    Recording,
    /// Green with a mark: a run is under way.
    Working,
    /// Green with a red part: some projects, sessions or parts are paused.
    PartlyPaused,
    /// Green with an amber mark: there are problems.
    Warning,
    /// Red.
    Paused,
    /// No lamp.
    Quit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Status {
    /// False if everything is paused for the project and session that were asked about, or else everywhere.
    pub recording: bool,
    pub lamp: Lamp,
    pub pending_runs: u32,
    pub held_runs: u32,
    /// How many wait in the inbox. They are no problem, so the lamp does not show them.
    #[serde(default)]
    pub suggestions: u32,
    /// The user has neither had memlamp learn nor declined that.
    #[serde(default)]
    pub offers_learning: bool,
    pub worker_pid: Option<u32>,
    pub problems: Vec<Problem>,
    pub pauses: Vec<PauseView>,
    /// Every coding agent that memlamp can serve.
    #[serde(default)]
    pub hosts: Vec<HostView>,
    pub today: Usage,
    pub daily_cap_usd: f64,
    pub daily_cap_calls: u32,
    /// The newest change to memory that memlamp made and that is not undone.
    pub last_update: Option<Run>,
}

impl Status {
    /// For an agent, which is not told how to do what only the user may.
    pub fn without_remedies(mut self) -> Self {
        let for_user = self.problems.iter_mut().filter(|problem| problem.kind != ProblemKind::Plugin);
        for remedy in for_user.map(|problem| &mut problem.remedy).chain(self.pauses.iter_mut().map(|p| &mut p.remedy)) {
            "Only the user can change this.".clone_into(remedy);
        }
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct HostView {
    pub id: String,
    pub name: String,
    pub state: HostState,
    /// Present if it needs attention.
    pub problem: Option<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HostState {
    Connected,
    /// It is connected, but will not run the plugin.
    NeedsAttention,
    /// The user switched it off.
    Off,
    /// It is on this machine, and has not been connected.
    Offered,
    NotFound,
}

impl HostState {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Connected => "connected",
            Self::NeedsAttention => "needs attention",
            Self::Off => "switched off",
            Self::Offered => "not connected",
            Self::NotFound => "not found",
        }
    }

    /// Whether the user has memlamp switched on in the host.
    pub fn is_on(self) -> bool {
        matches!(self, Self::Connected | Self::NeedsAttention)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub remedy: String,
}

impl Problem {
    pub fn storage(error: &str) -> Self {
        let remedy = "Free some disk space, or run `memlamp doctor`.".to_owned();
        Self { kind: ProblemKind::Storage, message: format!("Events cannot be stored: {error}"), remedy }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// Runs wait or fail.
    Runs,
    OverCap,
    Held,
    Plugin,
    Settings,
    /// Events cannot be stored.
    Storage,
    /// A damaged database was set aside.
    Damage,
    /// The worker does not answer.
    Worker,
    Hook,
    /// Work that the worker does by itself has failed.
    Background,
    /// A check cannot be used.
    Check,
    /// Another project has the same memory folder.
    Folder,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct PauseView {
    #[serde(flatten)]
    pub pause: Pause,
    pub description: String,
    /// How to end it.
    pub remedy: String,
    /// Whether it covers the project and session that were asked about.
    pub applies: bool,
}

impl From<Pause> for PauseView {
    fn from(pause: Pause) -> Self {
        Self { description: pause.describe(), remedy: pause.remedy(), applies: true, pause }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "they are few and short-lived")]
pub enum Notice {
    /// Sent whenever it differs from the last one sent.
    Status(Status),
    /// An entry of the history was added or changed its state.
    Run(Run),
    /// A timed pause ran out.
    PauseEnded(PauseView),
    /// Memory files changed.
    Memories,
    /// A check stopped an agent, or its state changed.
    Checks,
    /// Suggestions came or went.
    Inbox,
    /// Rows were added to the log. Sent four times a second at most.
    Log,
    Settings,
    /// Anything may have changed, as after a purge. Read it again.
    Everything,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Project {
    pub name: String,
    pub workspace: Workspace,
    pub last_seen: Millis,
    pub never_recorded: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RunPage {
    /// Newest first.
    pub runs: Vec<Run>,
    pub totals: RunTotals,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Purged {
    pub log_rows: u32,
    pub sessions: u32,
    pub runs: u32,
    /// The memory files whose changes are taken back.
    pub files: Vec<PathBuf>,
    /// The same, project by project.
    pub projects: Vec<PurgedProject>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct PurgedProject {
    pub root: PathBuf,
    pub sessions: Vec<String>,
    pub log_rows: u32,
    pub runs: u32,
    /// The memory files that its runs and its agents changed.
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct MemoryView {
    #[serde(flatten)]
    pub memory: Memory,
    /// The project's root. Absent for a global memory.
    pub project: Option<PathBuf>,
    /// Why it may be out of date.
    pub labels: Vec<String>,
    /// How often memlamp has given it to an agent.
    pub times_used: u32,
    /// The names of the memories that are much like it.
    pub near_duplicates: Vec<String>,
}

impl MemoryView {
    pub fn is_stale(&self) -> bool {
        !self.labels.is_empty()
    }

    /// A host loads the index by itself, so nothing is known of its use.
    pub fn is_never_used(&self) -> bool {
        self.times_used == 0 && !self.memory.is_index()
    }

    pub fn is_near_duplicate(&self) -> bool {
        !self.near_duplicates.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct MemoryDetail {
    #[serde(flatten)]
    pub view: MemoryView,
    /// Of its file.
    pub digest: String,
    /// The words that it came from.
    pub quote: Option<String>,
    pub last_used: Option<Millis>,
    pub last_used_why: Option<String>,
    /// Why it was recalled, the commonest reason first.
    pub uses: Vec<UseCount>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Saved {
    #[serde(flatten)]
    pub memory: Memory,
    /// Absent if memory already said this, and nothing changed. If it is held, nothing has been written yet.
    pub run: Option<Run>,
    /// Where the index still speaks of a memory that was forgotten.
    #[serde(default)]
    pub remains: Option<String>,
    /// The names of the memories that are much like a new one.
    #[serde(default)]
    pub near_duplicates: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SettingView {
    pub key: String,
    pub meaning: String,
    pub kind: SettingKind,
    pub choices: Vec<String>,
    pub per_project: bool,
    pub value: serde_json::Value,
    /// For a project, this is the general value.
    pub default: serde_json::Value,
    /// Each project that has a value of its own, with that value. For a project, only that one.
    pub overrides: Vec<(PathBuf, serde_json::Value)>,
    /// What is wrong with the value in the file.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub added: u32,
    pub updated: u32,
    /// A name and the reason, for each that differs from this machine's and was left out.
    pub conflicts: Vec<(String, String)>,
    /// Those that an earlier import brought.
    pub present: u32,
    /// A name and the reason, for each that was left out.
    pub skipped: Vec<(String, String)>,
    /// The files that were imported as they are although they seem to hold a secret.
    pub with_secrets: Vec<PathBuf>,
    /// An agent asked for it, so the files wait for the user's review.
    pub is_held: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Relinked {
    pub memories: u32,
    pub log_rows: u32,
}
