//! What happens in a session, reduced to the cases that memlamp uses. This is also the spool's format.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::call::CallDetail;
use crate::clock::Millis;
use crate::launch::Launch;
use crate::log::Author;
use crate::project::Workspace;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// Unique, and in order of time as text.
    pub id: String,
    pub at: Millis,
    /// The id of the host that the session runs in. Release 0.1.0 spooled events without one.
    #[serde(default)]
    pub host: String,
    pub session: String,
    pub workspace: Workspace,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// The host's id for the prompt that began the turn.
    pub prompt_id: Option<String>,
    /// The subagent that acted, if one did.
    #[serde(alias = "agent")]
    pub subagent: Option<String>,
    pub withheld: Withheld,
    /// Whether the host's transcript holds anything that the log must not.
    pub sensitive: bool,
    /// Nobody is watching the session.
    #[serde(default)]
    pub unattended: bool,
    /// Background tasks go on after this event.
    #[serde(default)]
    pub leaves_tasks: bool,
    /// Present at the edges of a turn.
    pub launch: Option<Launch>,
    pub body: EventBody,
}

/// The parts of a turn that a pause keeps out of the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withheld {
    pub everything: bool,
    pub observations: bool,
    pub summaries: bool,
}

impl Withheld {
    pub const EVERYTHING: Self = Self { everything: true, observations: true, summaries: true };

    pub fn any(self) -> bool {
        self != Self::default()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            everything: self.everything || other.everything,
            observations: self.observations || other.observations,
            summaries: self.summaries || other.summaries,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventBody {
    SessionStart(StartSource),
    SubagentStart,
    Prompt {
        text: String,
        /// False for text that the host sends on its own, such as a finished task's report.
        typed: bool,
    },
    BeforeTool(ToolCall),
    AfterTool {
        call: ToolCall,
        output: String,
        failed: bool,
    },
    /// The agent is about to read the results of the calls that it made together.
    BatchEnd,
    /// The agent tried to write a memory file itself and was refused.
    Proposal(ToolCall),
    /// The user refused this call, or stopped it. Only a transcript tells of that.
    Refusal(ToolCall),
    /// What the user typed while a turn ran, as a transcript has it.
    Remark {
        kind: RemarkKind,
        text: String,
    },
    TurnEnd(TurnEnd),
    /// A pause began in the middle of a turn. It stands in for the first event that the pause hid.
    TurnCut,
    Compaction,
    SessionEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StartSource {
    Startup,
    Resume,
    Clear,
    Compact,
    Fork,
}

/// Where a remark was typed. In the log it is a prompt with this label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RemarkKind {
    /// The reason for refusing a call or a plan.
    Refusal,
    /// A note on allowing one.
    Approval,
    /// A message that the agent read in the middle of its turn.
    Queued,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    pub id: String,
    pub kind: ToolKind,
    /// The call as a person would read it.
    pub input: String,
    /// Absolute paths that the call reads or names.
    pub read: Vec<PathBuf>,
    pub changed: Vec<PathBuf>,
    /// Whose words the result holds.
    #[serde(default)]
    pub output_author: Author,
    /// What checks see. Redaction drops it, so it reaches neither the log nor the spool.
    #[serde(default, skip_serializing_if = "CallDetail::is_empty")]
    pub detail: CallDetail,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Shell,
    /// Changes a file in a memory folder.
    MemoryFileWrite,
    /// Does what only the user may, such as end a pause. The hook refuses it.
    UserOnly(crate::actor::Action),
    /// One of memlamp's own tools that changes memory.
    OwnWrite,
    /// One of memlamp's own tools that only reads.
    OwnRead,
    #[default]
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnEnd {
    pub ending: Ending,
    pub answer: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Whether a hook has already made this turn go on once.
    pub continued: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Answered,
    Failed,
    Interrupted,
}

impl EventBody {
    /// How long a hook waits for the worker's answer.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(if matches!(self, Self::SessionStart(_)) { 1_000 } else { 250 })
    }

    /// Whether a session begins without what it was given before. A resumed or forked one still has that.
    pub fn empties_context(&self) -> bool {
        matches!(self, Self::SessionStart(StartSource::Startup | StartSource::Clear | StartSource::Compact))
    }
}

impl HookAnswer {
    pub fn refusal(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Refuse(reason.into())), ..Self::default() }
    }
}

impl Event {
    /// Takes what checks see out of a tool's event.
    pub fn take_detail(&mut self) -> CallDetail {
        match &mut self.body {
            EventBody::BeforeTool(call)
            | EventBody::AfterTool { call, .. }
            | EventBody::Proposal(call)
            | EventBody::Refusal(call) => std::mem::take(&mut call.detail),
            _ => CallDetail::default(),
        }
    }

    /// Whether the log keeps this event. The hook settled that when it set `withheld`.
    pub fn is_kept(&self) -> bool {
        match &self.body {
            EventBody::TurnCut => true,
            _ if self.withheld.everything => false,
            // This leaves no row, but a purge must be able to find what the agent wrote.
            EventBody::BeforeTool(call) => call.kind == ToolKind::MemoryFileWrite,
            EventBody::SubagentStart | EventBody::BatchEnd => false,
            // What recall returned is in memory or in the log already.
            EventBody::AfterTool { call, .. } => !self.withheld.observations && call.kind != ToolKind::OwnRead,
            EventBody::Refusal(_) => !self.withheld.observations,
            _ => true,
        }
    }
}

/// What a hook tells the host.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookAnswer {
    /// Text for the model.
    pub context: Vec<String>,
    /// Lines for the user.
    pub messages: Vec<String>,
    pub decision: Option<Decision>,
    /// Why memory is not being kept although nothing is paused.
    pub problem: Option<Warning>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    /// For the user alone.
    pub remedy: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// Lets a tool run without a permission prompt.
    Allow,
    /// Refuses a tool call or the end of a turn, and tells the model why.
    Refuse(String),
}
