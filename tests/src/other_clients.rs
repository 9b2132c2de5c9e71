//! The real Codex and OpenCode, at the versions that `tests/client` pins, on the sandbox's mock API.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{Caller, ClientRun, Output, Sandbox};

pub const CODEX_KEY: &str = "made-up-key-for-codex-0123456789";
pub const OPENCODE_KEY: &str = "made-up-key-for-opencode-0123456789";

/// The first folder that holds `program`, by a path below `node_modules` in which `*` ends a part of a name.
fn folder_of(pattern: &str, program: &str) -> PathBuf {
    let mut folders = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("client/node_modules")];
    for part in pattern.split('/') {
        let entries = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let matching =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(part.trim_end_matches('*')));
        folders = matching.map(|entry| entry.path()).collect();
    }
    folders.sort();
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    folders.into_iter().find(|folder| folder.join(&name).is_file()).expect("tests/run.sh installs the clients")
}

pub fn codex_program() -> PathBuf {
    folder_of("@openai/codex-*/vendor/*/bin", "codex").join("codex")
}

pub fn opencode_program() -> PathBuf {
    let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    folder_of(&format!("opencode-{system}-*/bin"), "opencode").join("opencode")
}

impl Sandbox {
    /// A machine that has never had Claude Code, and has nothing installed.
    pub fn without_claude_code() -> Self {
        let mut sandbox = Self::bare("O'Neil's home");
        std::fs::remove_dir(&sandbox.config_dir).unwrap();
        sandbox.environment.retain(|name, _| !name.starts_with("ANTHROPIC_"));
        sandbox.environment.insert("PATH".into(), "/usr/bin:/bin".into());
        sandbox
    }

    fn add_client(&mut self, program: &Path, variables: &[(&str, &str)]) {
        let path = std::env::split_paths(&self.environment["PATH"]).chain([program.with_file_name("")]);
        self.environment.insert("PATH".into(), std::env::join_paths(path).unwrap());
        // Whatever else a client would fetch goes no further than the mock.
        self.environment.insert("HTTPS_PROXY".into(), self.api.url().into());
        self.environment.insert("NO_PROXY".into(), "127.0.0.1".into());
        self.environment.extend(variables.iter().map(|&(name, value)| (name.to_owned(), value.into())));
    }

    pub fn codex_dir(&self) -> PathBuf {
        self.home.join(".codex")
    }

    pub fn opencode_dir(&self) -> PathBuf {
        self.home.join(".config/opencode")
    }

    pub fn with_codex(mut self) -> Self {
        self.add_client(&codex_program(), &[("SHOP_GATEWAY", CODEX_KEY)]);
        let config = format!(
            "model_provider = \"mock\"\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false\n\n\
             [model_providers.mock]\nname = \"mock\"\nbase_url = \"{}/v1\"\nenv_key = \"SHOP_GATEWAY\"\n\
             wire_api = \"responses\"\nrequest_max_retries = 0\nstream_max_retries = 0\n",
            self.api.url()
        );
        self.write(self.codex_dir().join("config.toml"), config);
        self
    }

    pub fn with_opencode(mut self) -> Self {
        let offline = ["OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_AUTOUPDATE", "npm_config_offline"];
        self.add_client(&opencode_program(), &offline.map(|name| (name, "true")));
        self.environment.insert("SHOP_ROUTER".into(), OPENCODE_KEY.into());
        let options = json!({"baseURL": format!("{}/v1", self.api.url()), "apiKey": "{env:SHOP_ROUTER}"});
        let provider =
            json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}, "gpt-6": {}}});
        let config =
            json!({"$schema": "https://opencode.ai/config.json", "model": "mock/m", "provider": {"mock": provider}});
        self.write(self.opencode_dir().join("opencode.json"), config.to_string());
        self
    }

    /// Each of the hooks that Codex knows of, with its `key`, `currentHash` and `trustStatus`.
    pub fn codex_hooks(&self) -> Vec<Value> {
        let mut command = self.command(codex_program());
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = command.spawn().unwrap();
        for request in [
            json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}),
            json!({"method": "initialized"}),
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [self.repo]}}),
        ] {
            writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
        }
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let reply = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()).find(|own| own["id"] == 2);
        server.kill().and_then(|()| server.wait()).unwrap();
        reply.unwrap()["result"]["data"][0]["hooks"].as_array().unwrap().clone()
    }

    /// Writes what Codex does when its user chooses to trust the hooks.
    pub fn trust_codex_hooks(&self) {
        let file = self.codex_dir().join("config.toml");
        let mut config = std::fs::read_to_string(&file).unwrap();
        for hook in self.codex_hooks() {
            let (own, content) = hook["currentHash"].as_str().unwrap().split_once('/').unwrap();
            config += &format!("\n[hooks.state.{}]\n", hook["key"]);
            config += &format!("trusted_hash = \"{own}\"\ntrusted_content_hash = \"{content}\"\n");
        }
        self.write(file, config);
    }

    /// `codex exec`, with no sandbox of its own, which a container may not allow. The prompt goes on standard input.
    pub fn codex_command(&self) -> Command {
        let mut command = self.command(codex_program());
        command.args(["exec", "--json", "--sandbox", "danger-full-access"]);
        command
    }

    pub fn opencode_command(&self) -> Command {
        let mut command = self.command(opencode_program());
        command.args(["run", "--format", "json", "--title", "Test", "--auto"]);
        command
    }

    /// One turn of a new session in the repository.
    #[track_caller]
    pub fn codex(&self, prompt: &str) -> ClientRun {
        self.run_client(&mut self.codex_command(), prompt)
    }

    #[track_caller]
    pub fn opencode(&self, prompt: &str) -> ClientRun {
        self.run_client(&mut self.opencode_command(), prompt)
    }

    /// For either of the two, which both print a line of JSON for each event.
    #[track_caller]
    pub fn run_client(&self, command: &mut Command, prompt: &str) -> ClientRun {
        let earlier = self.api.from(Caller::Session).len();
        let output = Output::of(command, prompt.as_bytes()).success();
        let events: Vec<Value> = output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let last = |pointers: [&str; 2]| {
            let text =
                events.iter().rev().find_map(|event| pointers.iter().find_map(|own| event.pointer(own)?.as_str()));
            text.unwrap_or_default().to_owned()
        };
        ClientRun {
            session: last(["/thread_id", "/sessionID"]),
            result: last(["/item/text", "/part/text"]),
            requests: self.api.from(Caller::Session).split_off(earlier),
        }
    }
}
