//! What the hook program needs of a coding agent. It is apart from [`crate::Host`], so that the program stays small.

use std::path::{Path, PathBuf};

use memlamp_core::Result;
use memlamp_core::call::CallDetail;
use memlamp_core::event::{EventBody, HookAnswer};
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::pause::{Pause, Work};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;

use crate::{Guarded, claude_code};

pub trait Hooks: Sync {
    /// Stored with each session, so it never changes.
    fn id(&self) -> &'static str;

    /// Reads what the host sent to a hook.
    fn payload<'a>(&self, json: &'a [u8]) -> Result<Box<dyn Payload + 'a>>;

    /// The project of a session that was launched in `folder`. All hosts share the primary one's memory folders.
    fn locate(&self, folder: &Path, settings: &SettingsFile) -> Located {
        claude_code::folders::locate(folder, settings)
    }

    /// The pause that a switch in the primary host's settings amounts to. It holds in every host.
    fn switch_pause(&self, config_dir: &Path) -> Option<Pause> {
        claude_code::client_settings::switch_pause(config_dir)
    }

    /// What the user types in a session, before `pause`, `resume` or `status`.
    fn own_command_name(&self) -> &'static str {
        "/memlamp"
    }

    /// Which of its calls a request to the MCP server is, if this host made it. `field` looks in the request's `_meta`
    /// and then in its arguments.
    fn mcp_call(&self, field: &dyn Fn(&str) -> Option<String>) -> Option<McpCall>;

    /// The files that a prompt names and that the host reads without a tool call.
    fn mentioned_files(&self, prompt: &str, cwd: &Path) -> Vec<PathBuf> {
        crate::hook::mentioned_files(prompt, cwd)
    }

    /// Whether it sends [`EventBody::BatchEnd`]. If not, an agent counts as told as soon as one call is held.
    fn reports_batches(&self) -> bool {
        false
    }

    /// What checks see of a call that is in the log, given its logged input and the files that it changed.
    fn logged_call(&self, tool: &str, input: &str, changed: &[PathBuf]) -> CallDetail {
        crate::hook::detail::from_log(tool, input, changed)
    }

    // What this process's environment says, if the host started it.

    /// The session whose agent runs this command.
    fn calling_session(&self) -> Option<String>;

    /// In a hook: the session of this same host whose agent started the one that calls.
    fn starting_session(&self) -> Option<String> {
        self.calling_session()
    }

    /// The host's own process, which outlives a session that is cleared.
    fn process(&self) -> Option<u32>;

    /// Whether the session is sure to load the personal folder's index by itself.
    fn loads_index(&self, _workspace: &Workspace, _launch_folder: &Path) -> bool {
        false
    }

    /// For a host whose environment does not say, see [`Payload::is_unattended`].
    fn is_unattended(&self) -> bool {
        false
    }

    /// How to reach the session's account. `provider_key` names one more secret to pass along, if it is not empty.
    fn launch(&self, config_dir: &Path, provider_key: &str) -> (Launch, Secrets);

    /// Adds what the environment does not show: the session's process, and the signs that a child would be on another
    /// account. This reads files, so it is done only at the edges of a turn.
    fn with_signs(&self, launch: Launch, secrets: &Secrets, workspace: &Workspace, payload: &dyn Payload) -> Launch;
}

/// One call of a hook.
pub trait Payload {
    /// `None` if the call is from no session of the user's in this host.
    fn session(&self) -> Option<&str>;

    fn subagent(&self) -> Option<&str>;

    fn transcript(&self) -> Option<PathBuf>;

    /// The folder that the agent is in now.
    fn cwd(&self) -> PathBuf;

    /// The folder that the session was launched in.
    fn launch_folder(&self) -> PathBuf;

    /// Whether the payload shows that nobody attends the session, where the environment does not.
    fn is_unattended(&self) -> bool {
        false
    }

    /// The arguments, if the user typed memlamp's own command.
    fn own_command(&self) -> Option<&str>;

    /// `None` for an event that memlamp has no use for.
    fn parse(&self, guarded: &Guarded) -> Option<ParsedHook>;

    /// What the hook prints, if anything.
    fn output(&self, answer: &HookAnswer) -> Option<String>;

    /// What it prints to answer memlamp's own command with this text, so that no model is called.
    fn command_output(&self, text: &str) -> String;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct McpCall {
    /// The id that the host's hooks know the call by.
    pub id: String,
    pub session: Option<String>,
}

/// An event as far as the payload tells it. Private text is gone and long text is cut, but nothing is redacted yet.
#[derive(Debug, Clone, PartialEq)]
pub struct ParsedHook {
    pub body: EventBody,
    /// Private text was dropped, or a secret file's contents were.
    pub sensitive: bool,
    /// A prompt with nothing but private text.
    pub wholly_private: bool,
    pub work: Work,
    /// Folders below which a tool may read files that it does not name.
    pub searched: Vec<PathBuf>,
}

/// A project's workspace, and what a repository asked for and did not get.
#[derive(Debug, Clone)]
pub struct Located {
    pub workspace: Workspace,
    /// The host's memory folder, where the repository's own settings put it outside the repository. A repository is
    /// not trusted to choose where memlamp writes.
    pub untrusted_memory_dir: Option<PathBuf>,
}
