//! All that knows OpenCode. It has no command hooks, so a script of ours runs inside it and calls the hook program.

mod as_model;
mod hook;
mod names;
mod past;
mod pastes;
mod plugin;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use memlamp_core::Result;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::Answer;
use memlamp_core::paths::{self, Paths};
use memlamp_core::project::Workspace;

use crate::{
    About, Hooks, Host, McpCall, ModelCall, Payload, PluginProblem, PluginState, Transcript, TranscriptPart,
    environment, instruction_files,
};

pub(crate) const PROGRAM: &str = "opencode";
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_DIR";

pub struct OpenCode;

/// OpenCode goes by the XDG variables on every system.
fn config_dir() -> PathBuf {
    let base = || paths::path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| paths::expand_home("~/.config"));
    paths::resolve(&paths::path_variable(CONFIG_VARIABLE).unwrap_or_else(|| base().join("opencode")))
}

/// What OpenCode's program prints for these arguments, with no plugin loaded.
fn print(arguments: &[&str]) -> std::io::Result<String> {
    let mut command = Command::new(OpenCode.installed_program().ok_or(std::io::ErrorKind::NotFound)?);
    command.args(arguments).arg("--pure").current_dir(paths::expand_home("~")).envs(as_model::QUIET);
    memlamp_core::program::output_of(command, "")
}

/// One of the variables that the plugin sets.
fn variable(name: &str) -> Option<String> {
    std::env::var(format!("MEMLAMP_OPENCODE_{name}")).ok().filter(|value| !value.is_empty())
}

impl Hooks for OpenCode {
    fn id(&self) -> &'static str {
        "opencode"
    }

    fn payload<'a>(&self, json: &'a [u8]) -> Result<Box<dyn Payload + 'a>> {
        Ok(Box::new(hook::receive(json)?))
    }

    fn mcp_call(&self, field: &dyn Fn(&str) -> Option<String>) -> Option<McpCall> {
        Some(McpCall { id: field("memlamp_call")?, session: None })
    }

    fn calling_session(&self) -> Option<String> {
        variable("SESSION")
    }

    fn process(&self) -> Option<u32> {
        variable("PID")?.parse().ok()
    }

    fn is_unattended(&self) -> bool {
        variable("UNATTENDED").is_some()
    }

    fn launch(&self, _: &Path, provider_key: &str) -> (Launch, Secrets) {
        as_model::launch(provider_key)
    }

    fn with_signs(&self, launch: Launch, _: &Secrets, _: &Workspace, _: &dyn Payload) -> Launch {
        as_model::with_signs(launch)
    }
}

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "OpenCode"
    }

    fn about(&self) -> About {
        let (update_command, tested_version) = ("opencode upgrade", "1.19.5");
        About { program: PROGRAM, update_command, tested_version, config_variable: CONFIG_VARIABLE }
    }

    fn config_dir(&self) -> PathBuf {
        config_dir()
    }

    fn installed_program(&self) -> Option<PathBuf> {
        environment::installed_program(PROGRAM, &[paths::expand_home("~/.opencode/bin")])
    }

    fn plugin_folder(&self, config_dir: &Path) -> PathBuf {
        plugin::file(config_dir)
    }

    fn has_plugin(&self, config_dir: &Path) -> bool {
        plugin::is_ours(config_dir)
    }

    fn plugin_state(&self, config_dir: &Path, program: &Path) -> PluginState {
        plugin::state(config_dir, program)
    }

    fn hook_program(&self, config_dir: &Path) -> Option<PathBuf> {
        Some(plugin::record(config_dir)?.hook).filter(|hook| hook.is_file())
    }

    fn install_plugin(&self, _: &Paths, config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
        plugin::install(config_dir, program, force)
    }

    fn remove_plugin(&self, config_dir: &Path) -> Result<bool> {
        plugin::remove(config_dir)
    }

    fn plugin_problem(&self, config_dir: &Path, _: Option<&Path>) -> Option<PluginProblem> {
        let remedy = "Run `memlamp init`, or `memlamp hosts off opencode`.";
        (!plugin::is_ours(config_dir)).then(|| PluginProblem::missing(config_dir, remedy))
    }

    fn settings_folders(&self, config_dir: &Path, _: Option<&Path>) -> Vec<PathBuf> {
        vec![config_dir.to_owned(), config_dir.join("plugins")]
    }

    fn is_settings_path(&self, path: &Path) -> bool {
        path.ends_with("plugins") || path.ends_with("plugins/memlamp.js")
    }

    fn instructions(&self, workspace: &Workspace) -> String {
        let own = [config_dir().join("AGENTS.md"), paths::expand_home("~/.claude/CLAUDE.md")];
        instruction_files::read(workspace, &["AGENTS.md", "CLAUDE.md"], &own)
    }

    fn read_transcript(&self, file: &Path, part: TranscriptPart) -> Result<Transcript> {
        transcript::read(file, part)
    }

    fn model_for(&self, wanted: &str, launch: &Launch) -> Option<String> {
        as_model::model_for(wanted, launch)
    }

    fn model_command(&self, program: &Path, call: &ModelCall<'_>) -> Result<Command> {
        as_model::command(program, call)
    }

    fn model_answer(&self, output: &str, errors: &str) -> Answer {
        as_model::parse_result(output, errors)
    }
}
