//! All that knows Codex: its hooks, its plugin and the user's trust in it, its transcripts, and running it as a model.

mod as_model;
mod config;
mod health;
mod hook;
mod launch;
mod past;
mod plugin;
mod prompt;
mod rollout;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::Answer;
use memlamp_core::paths::{self, Paths};
use memlamp_core::project::Workspace;
use memlamp_core::{AtPath, Result};

use crate::{
    About, Hooks, Host, McpCall, ModelCall, Payload, PluginProblem, PluginState, Transcript, TranscriptPart,
    environment, instruction_files,
};

pub(crate) const PROGRAM: &str = "codex";
const CONFIG_VARIABLE: &str = "CODEX_HOME";

pub struct Codex;

fn config_dir() -> PathBuf {
    paths::resolve(&paths::path_variable(CONFIG_VARIABLE).unwrap_or_else(|| paths::expand_home("~/.codex")))
}

impl Hooks for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn payload<'a>(&self, json: &'a [u8]) -> Result<Box<dyn Payload + 'a>> {
        Ok(Box::new(hook::receive(json)?))
    }

    fn own_command_name(&self) -> &'static str {
        "memlamp"
    }

    fn mcp_call(&self, field: &dyn Fn(&str) -> Option<String>) -> Option<McpCall> {
        Some(McpCall { id: field("callId")?, session: field("sessionId") })
    }

    /// Codex reads no file without a command.
    fn mentioned_files(&self, _: &str, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn calling_session(&self) -> Option<String> {
        ["CODEX_SESSION_ID", "CODEX_THREAD_ID"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()))
    }

    /// This may be the daemon that all terminals share. On Windows a shell stands between, so they all count as one.
    fn process(&self) -> Option<u32> {
        #[cfg(unix)]
        return Some(std::os::unix::process::parent_id());
        #[cfg(not(unix))]
        Some(0)
    }

    fn launch(&self, _: &Path, provider_key: &str) -> (Launch, Secrets) {
        launch::from_environment(provider_key)
    }

    fn with_signs(&self, launch: Launch, _: &Secrets, _: &Workspace, payload: &dyn Payload) -> Launch {
        launch::with_signs(launch, payload.transcript())
    }
}

impl Host for Codex {
    fn name(&self) -> &'static str {
        "Codex"
    }

    fn about(&self) -> About {
        let (update_command, tested_version) = ("codex update", "0.177.4");
        About { program: PROGRAM, update_command, tested_version, config_variable: CONFIG_VARIABLE }
    }

    fn config_dir(&self) -> PathBuf {
        config_dir()
    }

    fn installed_program(&self) -> Option<PathBuf> {
        environment::installed_program(PROGRAM, &[paths::expand_home("~/.local/bin")])
    }

    fn plugin_folder(&self, config_dir: &Path) -> PathBuf {
        plugin::folder(config_dir)
    }

    fn has_plugin(&self, config_dir: &Path) -> bool {
        plugin::is_installed(config_dir)
    }

    fn plugin_state(&self, config_dir: &Path, program: &Path) -> PluginState {
        plugin::state(config_dir, program)
    }

    fn hook_program(&self, config_dir: &Path) -> Option<PathBuf> {
        Some(plugin::record(config_dir)?.installed.hook).filter(|hook| hook.is_file())
    }

    fn install_plugin(&self, _: &Paths, config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
        plugin::install(config_dir, program, force)
    }

    fn remove_plugin(&self, config_dir: &Path) -> Result<bool> {
        plugin::remove(config_dir)
    }

    fn plugin_problem(&self, config_dir: &Path, _: Option<&Path>) -> Option<PluginProblem> {
        health::problem(config_dir)
    }

    fn ask_about_plugin(&self, config_dir: &Path) -> Option<PluginProblem> {
        health::ask(&self.installed_program()?, config_dir)
    }

    fn review_plugin(&self, program: &Path, config_dir: &Path) -> bool {
        health::review(program, config_dir)
    }

    fn probe(&self, session: &str, cwd: &Path) -> String {
        crate::hook::probe("PermissionRequest", session, cwd)
    }

    /// Codex's own commands change `config.toml` whenever they change the plugin.
    fn settings_folders(&self, config_dir: &Path, _: Option<&Path>) -> Vec<PathBuf> {
        vec![config_dir.to_owned()]
    }

    fn is_settings_path(&self, path: &Path) -> bool {
        path.ends_with("config.toml")
    }

    fn instructions(&self, workspace: &Workspace) -> String {
        let names = ["AGENTS.override.md", "AGENTS.md"];
        instruction_files::read(workspace, &names, &names.map(|name| config_dir().join(name)))
    }

    fn read_transcript(&self, file: &Path, part: TranscriptPart) -> Result<Transcript> {
        Ok(Box::new(transcript::Reader::open(file, part).at(file)?))
    }

    fn provider_settings(&self, launch: &Launch, _: &Workspace) -> String {
        launch::provider_settings(launch)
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
