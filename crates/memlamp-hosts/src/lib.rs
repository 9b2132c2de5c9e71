//! The coding agents that memlamp serves. Each is a folder that implements [`Hooks`] and [`Host`], and is listed here.

pub mod claude_code;
mod codex;
mod environment;
mod guarded;
mod hook;
mod hooks;
mod host;
mod install;
mod instruction_files;
mod json;
mod logged;
mod opencode;
mod past;
mod process;
mod transcript;

pub use guarded::Guarded;
pub use hooks::{Hooks, Located, McpCall, ParsedHook, Payload};
pub use host::{About, ForkPoint, Host, ModelCall, PluginProblem, PluginState};
use memlamp_core::actor::{Actor, Agent};
use memlamp_core::pause::SessionEnvironment;
pub use past::{FoundProject, Past, PastSession};
pub use transcript::{Transcript, TranscriptEvent, TranscriptPart};

pub const ALL: &[&dyn Host] = &[&claude_code::ClaudeCode, &codex::Codex, &opencode::OpenCode];
/// The same hosts, for the hook program.
pub const HOOKS: &[&dyn Hooks] = &[&claude_code::ClaudeCode, &codex::Codex, &opencode::OpenCode];

/// Set for a host that memlamp runs as a model. A hook that sees it does nothing.
pub const CHILD_VARIABLE: &str = "MEMLAMP_MODEL_CHILD";

/// The host whose config folder holds the personal memories, which all hosts share.
pub fn primary() -> &'static dyn Host {
    ALL[0]
}

pub fn is_primary(host: &dyn Host) -> bool {
    host.id() == primary().id()
}

/// What release 0.1.0 stored names no host, and came from the primary one.
pub fn by_id(id: &str) -> &'static dyn Host {
    ALL.iter().copied().find(|host| host.id() == id).unwrap_or_else(primary)
}

/// What this process's environment says about recording the session that it runs in.
pub fn session_environment() -> SessionEnvironment {
    SessionEnvironment::current(HOOKS.iter().any(|host| host.is_unattended()))
}

/// The session whose agent started the host that runs this hook, if one did. The prompts are then that agent's words.
pub fn starting_session(host: &dyn Hooks) -> Option<String> {
    let of_other_host =
        || HOOKS.iter().filter(|other| other.id() != host.id()).find_map(|other| other.calling_session());
    host.starting_session().or_else(of_other_host)
}

/// A command is the user's unless a host's session variable says otherwise. Wrappers such as `sh -c` keep that.
pub fn current_actor() -> Actor {
    match HOOKS.iter().find_map(|host| host.calling_session()) {
        None => Actor::User,
        session => Actor::Agent(Agent { tool_use_id: None, session, environment: session_environment() }),
    }
}
