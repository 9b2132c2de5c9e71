//! All that knows Claude Code: its hook JSON, its folders, its plugin, and running it as a model.
//!
//! The client changes weekly, so its formats are read leniently, once, into memlamp's own types.

mod as_model;
pub mod as_session;
pub mod auto_memory;
pub mod client_settings;
pub mod folders;
pub mod health;
mod hook;
mod instructions;
pub mod launch;
mod past;
pub mod plugin;
pub(crate) mod prompt;
mod signs;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::Answer;
use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;
use memlamp_core::{AtPath, Result};

use crate::{
    About, ForkPoint, Hooks, Host, McpCall, ModelCall, Payload, PluginProblem, PluginState, Transcript, TranscriptPart,
};

pub struct ClaudeCode;

/// Whether this names one of Claude's models, as the settings do by default.
pub(crate) fn is_own_model(name: &str) -> bool {
    memlamp_core::price::Price::of(name).is_some()
}

impl Hooks for ClaudeCode {
    fn id(&self) -> &'static str {
        "claude-code"
    }

    fn payload<'a>(&self, json: &'a [u8]) -> Result<Box<dyn Payload + 'a>> {
        Ok(Box::new(hook::receive(json)?))
    }

    fn mcp_call(&self, field: &dyn Fn(&str) -> Option<String>) -> Option<McpCall> {
        Some(McpCall { id: field("claudecode/toolUseId")?, session: None })
    }

    fn reports_batches(&self) -> bool {
        true
    }

    fn calling_session(&self) -> Option<String> {
        launch::calling_session()
    }

    fn starting_session(&self) -> Option<String> {
        launch::starting_session()
    }

    fn process(&self) -> Option<u32> {
        launch::client_pid()
    }

    fn loads_index(&self, workspace: &Workspace, launch_folder: &Path) -> bool {
        auto_memory::find(workspace, launch_folder) == auto_memory::AutoMemory::Loaded
            && !auto_memory::may_be_overruled(launch_folder)
    }

    fn is_unattended(&self) -> bool {
        !launch::is_attended()
    }

    fn launch(&self, config_dir: &Path, provider_key: &str) -> (Launch, Secrets) {
        launch::from_environment(config_dir, provider_key)
    }

    fn with_signs(&self, launch: Launch, secrets: &Secrets, workspace: &Workspace, payload: &dyn Payload) -> Launch {
        signs::add(launch, secrets, workspace, &payload.launch_folder())
    }
}

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn about(&self) -> About {
        About {
            program: launch::PROGRAM,
            update_command: "claude update",
            tested_version: launch::TESTED_VERSION,
            config_variable: folders::CONFIG_VARIABLE,
        }
    }

    fn config_dir(&self) -> PathBuf {
        folders::config_dir()
    }

    fn installed_program(&self) -> Option<PathBuf> {
        launch::installed_program()
    }

    fn is_present(&self) -> bool {
        // memlamp itself makes `projects`, for the personal memories of the other hosts' sessions.
        let is_its_own = |entries: std::fs::ReadDir| {
            let names: Vec<_> = entries.flatten().take(2).map(|entry| entry.file_name()).collect();
            names != ["projects"]
        };
        self.config_dir().read_dir().is_ok_and(is_its_own) || self.installed_program().is_some()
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
        plugin::hook_program(config_dir)
    }

    fn install_plugin(&self, paths: &Paths, config_dir: &Path, program: &Path, force: bool) -> Result<bool> {
        if force && plugin::is_installed(config_dir) {
            plugin::remove(config_dir)?;
        }
        plugin::install(paths, config_dir, program, force)
    }

    fn remove_plugin(&self, config_dir: &Path) -> Result<bool> {
        plugin::remove(config_dir)
    }

    fn plugin_problem(&self, config_dir: &Path, folder: Option<&Path>) -> Option<PluginProblem> {
        health::problem(config_dir, folder)
    }

    fn settings_folders(&self, config_dir: &Path, folder: Option<&Path>) -> Vec<PathBuf> {
        health::watched_folders(config_dir, folder)
    }

    fn is_settings_path(&self, path: &Path) -> bool {
        health::depends_on(path)
    }

    fn instructions(&self, workspace: &Workspace) -> String {
        instructions::read(workspace)
    }

    fn knows_index(&self) -> bool {
        true
    }

    fn is_usual_memory_dir(&self, workspace: &Workspace) -> bool {
        folders::is_usual_memory_dir(workspace)
    }

    fn read_transcript(&self, file: &Path, part: TranscriptPart) -> Result<Transcript> {
        Ok(Box::new(transcript::Reader::open(file, part).at(file)?))
    }

    fn launch_without_session(&self, launch: Launch, secrets: &Secrets, workspace: &Workspace) -> Option<Launch> {
        // No session is behind it, whichever one this process was started from.
        Some(Launch { process: None, ..signs::add(launch, secrets, workspace, &workspace.root) })
    }

    fn provider_settings(&self, _: &Launch, workspace: &Workspace) -> String {
        signs::provider_settings(&workspace.config_dir)
    }

    fn model_command(&self, program: &Path, call: &ModelCall<'_>) -> Result<Command> {
        Ok(as_model::command(program, call))
    }

    fn model_answer(&self, output: &str, errors: &str) -> Answer {
        as_model::parse_result(output, errors)
    }

    fn fork_point(&self, transcript: &Path, prompt_id: &str) -> Option<ForkPoint> {
        transcript::fork_point(transcript, prompt_id)
    }
}
