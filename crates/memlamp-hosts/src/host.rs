//! What memlamp needs of a coding agent.

use std::path::{Path, PathBuf};
use std::process::Command;

use memlamp_core::Result;
use memlamp_core::clock::Millis;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::{Answer, Question};
use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;

use crate::{Hooks, Past, Transcript, TranscriptPart};

pub trait Host: Hooks + Past {
    /// What people call it.
    fn name(&self) -> &'static str;

    fn about(&self) -> About;

    /// The config folder that the host would use if it were started from this environment.
    fn config_dir(&self) -> PathBuf;

    // Installing, and health.

    /// The program that the user would get by typing the host's name.
    fn installed_program(&self) -> Option<PathBuf>;

    /// Whether its program or its config folder is on this machine.
    fn is_present(&self) -> bool {
        self.config_dir().is_dir() || self.installed_program().is_some()
    }

    fn plugin_folder(&self, config_dir: &Path) -> PathBuf;

    /// Whether all of the plugin's files are there.
    fn has_plugin(&self, config_dir: &Path) -> bool;

    /// How the plugin compares with the one that `program` would install.
    fn plugin_state(&self, config_dir: &Path, program: &Path) -> PluginState;

    /// The program that the installed plugin's hooks run, if it is there.
    fn hook_program(&self, config_dir: &Path) -> Option<PathBuf>;

    /// Installs or repairs the plugin, and says whether anything changed. `force` writes it afresh, even in a folder
    /// that is not ours.
    fn install_plugin(&self, paths: &Paths, config_dir: &Path, program: &Path, force: bool) -> Result<bool>;

    /// Says whether there was one.
    fn remove_plugin(&self, config_dir: &Path) -> Result<bool>;

    /// Why the host would not run our hooks, for a session that is launched in `folder` if one is given.
    fn plugin_problem(&self, config_dir: &Path, folder: Option<&Path>) -> Option<PluginProblem>;

    /// What the host's own program says against the plugin, where files cannot tell everything. This is slow.
    fn ask_about_plugin(&self, _config_dir: &Path) -> Option<PluginProblem> {
        None
    }

    /// Asks `program` again if its last answer may no longer hold, and keeps the new one for [`Self::plugin_problem`].
    /// Says whether there is a new one.
    fn review_plugin(&self, _program: &Path, _config_dir: &Path) -> bool {
        false
    }

    /// A hook payload that is never logged, and that only the worker answers with `"allow"`.
    fn probe(&self, session: &str, cwd: &Path) -> String {
        crate::hook::probe("PreToolUse", session, cwd)
    }

    /// The folders whose files decide [`Self::plugin_problem`].
    fn settings_folders(&self, config_dir: &Path, folder: Option<&Path>) -> Vec<PathBuf>;

    /// Whether a change to this path, in one of those folders, may switch our hooks or our pause on or off.
    fn is_settings_path(&self, path: &Path) -> bool;

    /// Turns the switch of [`Hooks::switch_pause`] back on, in the file that its pause names.
    fn switch_on(&self, file: &Path) -> Result<()> {
        crate::claude_code::client_settings::switch_on(file)
    }

    // What a session has without memlamp.

    /// The text of the instruction files that the host loads for this project.
    fn instructions(&self, workspace: &Workspace) -> String;

    /// Whether the personal folder's index is the host's own, to load or not. If it is not, memlamp hands it over.
    fn knows_index(&self) -> bool {
        false
    }

    /// Whether the personal folder is named after the project by the host's own rule, and not chosen by the user.
    fn is_usual_memory_dir(&self, _workspace: &Workspace) -> bool {
        false
    }

    /// Reads the host's own record of a session.
    fn read_transcript(&self, file: &Path, part: TranscriptPart) -> Result<Transcript>;

    // Running as a model.

    /// The program of the session that `launch` describes, if it can be found.
    fn program(&self, launch: &Launch) -> Option<PathBuf> {
        crate::environment::program_of(launch, self.about().program)
    }

    /// What [`Launch::provider_settings`] would be now. A host whose child is given its provider never sets that.
    fn provider_settings(&self, _launch: &Launch, _workspace: &Workspace) -> String {
        String::new()
    }

    /// The account that a session in this project would use, from an environment that is no session's. `None` for a
    /// host whose account only a session shows.
    fn launch_without_session(&self, _launch: Launch, _secrets: &Secrets, _workspace: &Workspace) -> Option<Launch> {
        None
    }

    /// The host's name for a model that the settings ask for. `None` if the session's own is to stand in.
    fn model_for(&self, wanted: &str, _launch: &Launch) -> Option<String> {
        Some(wanted.to_owned())
    }

    /// A call of that program as the session's account. The question's text goes on its standard input.
    fn model_command(&self, program: &Path, call: &ModelCall<'_>) -> Result<Command>;

    /// Reads what such a call printed.
    fn model_answer(&self, output: &str, errors: &str) -> Answer;

    /// Where in a transcript a turn ends. `None` until its final answer is there, and for a host that cannot fork.
    fn fork_point(&self, _transcript: &Path, _prompt_id: &str) -> Option<ForkPoint> {
        None
    }
}

/// What `doctor` tells people about a host.
#[derive(Debug, Clone, Copy)]
pub struct About {
    /// What one types to start it.
    pub program: &'static str,
    pub update_command: &'static str,
    /// The version that the tests run.
    pub tested_version: &'static str,
    /// The variable that moves its config folder.
    pub config_variable: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PluginState {
    Missing,
    Current,
    /// Installed for another program or version, or damaged.
    Different {
        program: Option<PathBuf>,
        version: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PluginProblem {
    pub message: String,
    pub remedy: String,
}

impl PluginProblem {
    pub(crate) fn missing(config_dir: &Path, remedy: &str) -> Self {
        Self { message: format!("The plugin is missing from {}", config_dir.display()), remedy: remedy.to_owned() }
    }
}

pub struct ModelCall<'a> {
    pub launch: &'a Launch,
    pub secrets: &'a Secrets,
    pub question: Question<'a>,
    /// The private folder that the call runs in.
    pub folder: &'a Path,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForkPoint {
    /// The id of the turn's last answer.
    pub answer: String,
    pub context_tokens: i64,
    /// How long after that answer the prompt cache stays warm.
    pub cache_life: Millis,
    /// Whether anything up to there, an attached file included, has a private tag.
    pub has_private_text: bool,
}
