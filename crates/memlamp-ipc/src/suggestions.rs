//! Requests and replies about suggestions: the inbox, learning and tidying.

use std::path::PathBuf;

use memlamp_core::history::RunId;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::{Suggestion, SuggestionId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::PastProject;

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct GetInbox {
    /// The root of one project, whose suggestions come with the global ones. Every project if absent.
    pub project: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Inbox {
    /// Those with the most evidence come first.
    pub suggestions: Vec<Suggestion>,
    /// How many runs for suggestions are not finished, in every project.
    pub pending_runs: u32,
    /// Why those cannot go on, if none of them can.
    pub waiting_because: Option<String>,
}

/// Writes a suggestion, as an entry of the history that can be undone.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Accept {
    pub id: SuggestionId,
    /// The user's own text, for some of the files that it would write.
    #[serde(default)]
    pub edits: Vec<EditedFile>,
    /// Write an edit in the repository even if it seems to hold a secret.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub force: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct EditedFile {
    pub path: PathBuf,
    pub content: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Dismiss {
    pub id: SuggestionId,
}

/// A host's account, as the environment of the program that asks has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OwnAccount {
    pub host: String,
    pub config_dir: PathBuf,
    pub launch: Launch,
    pub secrets: Secrets,
}

/// Queues the runs that read the prompts which have not been learned from yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Learn {
    /// A project's root. Every project if absent.
    pub project: Option<PathBuf>,
    /// Only says what would go where.
    pub dry_run: bool,
    /// For a dry run: the sessions that an import would bring first.
    #[serde(default)]
    #[ts(as = "Option<Vec<PastProject>>", optional)]
    pub expected: Vec<PastProject>,
    /// For prompts that name no account.
    #[serde(default)]
    #[ts(skip)]
    pub accounts: Vec<OwnAccount>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct LearningPlan {
    /// One for each project and account.
    pub projects: Vec<ProjectToLearn>,
    pub left_out: Vec<SkippedProject>,
    pub runs: Vec<RunId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ProjectToLearn {
    pub project: PathBuf,
    /// The model, and the account or endpoint, that its prompts go to.
    pub destination: String,
    pub sessions: u32,
    pub prompts: u32,
    pub calls: u32,
    /// An estimate at list prices. Absent for an endpoint's model whose price is not known.
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SkippedProject {
    pub project: PathBuf,
    pub why: String,
}

/// The window no longer offers to learn from past sessions.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct DeclineLearning {}

/// Drops the runs for suggestions that are not finished. The reply is how many there were.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct StopSuggesting {}

/// Makes the suggestions that need no model at once, and queues a run for the others.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Tidy {
    /// Every known project if absent.
    pub workspace: Option<Workspace>,
    pub with_model: bool,
    #[serde(default)]
    #[ts(skip)]
    pub accounts: Vec<OwnAccount>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Tidying {
    /// How many suggestions were made without a model.
    pub suggested: u32,
    pub runs: Vec<RunId>,
    /// The projects that were not looked at, or not by a model.
    pub left_out: Vec<SkippedProject>,
}
