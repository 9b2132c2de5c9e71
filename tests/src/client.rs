//! The real Claude Code client, at the version that `tests/client` pins, on the sandbox's mock API.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Caller, Output, Received, Sandbox};

/// `None` where `tests/run.sh` has not installed it.
pub fn client_program() -> Option<PathBuf> {
    let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("client/node_modules/@anthropic-ai").read_dir().ok()?;
    let name = format!("claude{}", std::env::consts::EXE_SUFFIX);
    packages.flatten().map(|package| package.path().join(&name)).find(|program| program.is_file())
}

pub struct ClientRun {
    pub session: String,
    pub result: String,
    /// The session's requests to the model, in order.
    pub requests: Vec<Received>,
}

impl Sandbox {
    /// `claude -p`, allowed to use the usual tools. The prompt goes on its standard input.
    pub fn claude_command(&self, folder: &Path) -> Command {
        let mut command = self.command(client_program().expect("tests/run.sh installs the client"));
        command.current_dir(folder).args(["-p", "--output-format", "json", "--allowedTools", "Bash,Read,Write,Edit"]);
        command
    }

    /// A worker repairs the plugin as it starts, so one is started first.
    pub fn switch_mod_off(&self) {
        self.settle();
        let file = self.config_dir.join("skills/memlamp/hooks/hooks.json");
        let mut hooks: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        hooks.as_object_mut().unwrap().remove("modules").unwrap();
        self.write(file, hooks.to_string());
    }

    /// Whether a call of memlamp's came from a child of the client. The mod streams none but a fork.
    pub fn has_asked_a_child(&self) -> bool {
        self.api.ours().iter().any(|request| request.body["stream"] == true && !request.is_fork())
    }

    /// One turn of a new session in the repository.
    #[track_caller]
    pub fn claude(&self, prompt: &str) -> ClientRun {
        self.run_claude(&mut self.claude_command(&self.repo), prompt)
    }

    #[track_caller]
    pub fn run_claude(&self, command: &mut Command, prompt: &str) -> ClientRun {
        let earlier = self.api.from(Caller::Session).len();
        let result: Value = serde_json::from_str(&Output::of(command, prompt.as_bytes()).success()).unwrap();
        let text = |key: &str| result[key].as_str().unwrap_or_default().to_owned();
        ClientRun {
            session: text("session_id"),
            result: text("result"),
            requests: self.api.from(Caller::Session).split_off(earlier),
        }
    }
}
