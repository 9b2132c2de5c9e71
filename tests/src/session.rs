//! Plays the client's side of a session by running the hook program with payloads of the client's shape.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::{Output, Sandbox};

pub struct Session<'a> {
    pub id: String,
    pub folder: PathBuf,
    /// Added to the sandbox's environment.
    pub environment: Vec<(&'static str, String)>,
    /// `memlamp-hook`, or `memlamp` as where that is installed alone.
    pub program: &'static str,
    host: &'static str,
    sandbox: &'a Sandbox,
    turn: AtomicU32,
    calls: AtomicU32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct HookOutput(pub Value);

impl HookOutput {
    /// What the model is told.
    pub fn context(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    /// What the user is told.
    pub fn message(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    /// Why a tool call, the end of a turn or a slash command was stopped, if it was.
    pub fn refusal(&self) -> Option<&str> {
        self.0["hookSpecificOutput"]["permissionDecisionReason"].as_str().or(self.0["reason"].as_str())
    }
}

impl<'a> Session<'a> {
    pub fn new(sandbox: &'a Sandbox, id: &str, folder: &Path) -> Self {
        Self {
            id: id.to_owned(),
            folder: folder.to_owned(),
            environment: Vec::new(),
            program: "memlamp-hook",
            host: "claude-code",
            sandbox,
            turn: 0.into(),
            calls: 0.into(),
        }
    }

    /// Plays `codex`, or memlamp's plugin in `opencode`. Tools keep Claude Code's names.
    pub fn in_host(self, host: &'static str) -> Self {
        Self { host, ..self }
    }

    /// Codex has no event for a failed command, and says so only in its transcript.
    fn as_codex(&self, payload: &mut Value) {
        let transcript = self.sandbox.codex_dir().join(format!("sessions/rollout-{}.jsonl", self.id));
        if !transcript.exists() {
            let meta =
                json!({"id": self.id, "cwd": self.folder, "originator": "codex-tui", "model_provider": "openai"});
            self.sandbox.write(&transcript, format!("{}\n", json!({"type": "session_meta", "payload": meta})));
        }
        let add = |event: Value| {
            let mut file = std::fs::File::options().append(true).open(&transcript).unwrap();
            file.write_all(format!("{}\n", json!({"type": "event_msg", "payload": event})).as_bytes()).unwrap();
        };
        let failed = payload["hook_event_name"] == "PostToolUseFailure";
        if failed || payload["hook_event_name"] == "PostToolUse" {
            let response = &payload["tool_response"];
            let output = if failed { &payload["error"] } else { response.get("stdout").unwrap_or(response) }.clone();
            add(
                json!({"item": {"id": payload["tool_use_id"], "aggregated_output": output, "exit_code": u8::from(failed)}}),
            );
            (payload["hook_event_name"], payload["tool_response"]) = ("PostToolUse".into(), output);
        } else if payload["hook_event_name"] == "Stop" {
            add(json!({"type": "task_complete", "turn_id": payload["prompt_id"]}));
        }
        (payload["turn_id"], payload["transcript_path"]) = (payload["prompt_id"].take(), json!(transcript));
        payload.as_object_mut().unwrap().retain(|key, _| key != "prompt_id" && key != "error");
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.to_owned()));
        self
    }

    /// The hook's command and its input, for an event with these fields besides the usual ones.
    pub fn hook_command(&self, event: &str, fields: Value) -> (Command, String) {
        let mut payload = json!({
            "session_id": self.id,
            "transcript_path": self.sandbox.config_dir.join(format!("{}.jsonl", self.id)),
            "cwd": self.folder,
            "prompt_id": format!("{}-prompt-{}", self.id, self.turn.load(Ordering::SeqCst)),
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        match self.host {
            "codex" if fields.get("transcript_path").is_none() => self.as_codex(&mut payload),
            "opencode" => payload["transcript_path"] = Value::Null,
            _ => {}
        }
        let mut command = self.sandbox.command(crate::program(self.program));
        command.arg("hook").args((self.host != "claude-code").then_some(self.host));
        command.envs((self.host == "opencode").then_some(("MEMLAMP_OPENCODE_MODEL", "mock/m")));
        command.current_dir(&self.folder).env("CLAUDE_PROJECT_DIR", &self.folder).envs(self.environment.clone());
        (command, payload.to_string())
    }

    /// A hook must exit 0 and print no error, whatever happens.
    #[track_caller]
    pub fn hook(&self, event: &str, fields: Value) -> HookOutput {
        let (mut command, payload) = self.hook_command(event, fields);
        let output = Output::of(&mut command, payload.as_bytes());
        assert!(output.succeeded && output.errors.is_empty(), "{event} hook: {output:?}");
        HookOutput(if output.out.is_empty() { Value::Null } else { serde_json::from_str(&output.out).unwrap() })
    }

    pub fn start(&self, source: &str) -> HookOutput {
        self.hook("SessionStart", json!({"source": source}))
    }

    pub fn prompt(&self, text: &str) -> HookOutput {
        self.turn.fetch_add(1, Ordering::SeqCst);
        self.hook("UserPromptSubmit", json!({"prompt": text}))
    }

    fn tool_event(&self, event: &str, name: &str, input: Value, (key, result): (&str, Value)) -> HookOutput {
        let id = format!("toolu_{}_{}", self.id, self.calls.fetch_add(1, Ordering::SeqCst));
        self.hook(event, json!({"tool_name": name, "tool_input": input, "tool_use_id": id, key: result}))
    }

    pub fn before(&self, name: &str, input: Value) -> HookOutput {
        self.tool_event("PreToolUse", name, input, ("permission_mode", "default".into()))
    }

    pub fn before_reading(&self, file: &str) -> HookOutput {
        self.before("Read", json!({"file_path": self.folder.join(file)}))
    }

    pub fn after(&self, name: &str, input: Value, response: Value) -> HookOutput {
        self.tool_event("PostToolUse", name, input, ("tool_response", response))
    }

    pub fn bash(&self, command: &str, output: &str) -> HookOutput {
        self.after("Bash", json!({"command": command}), json!({"stdout": output, "stderr": "", "isImage": false}))
    }

    pub fn failed_bash(&self, command: &str, error: &str) -> HookOutput {
        self.tool_event(
            "PostToolUseFailure",
            "Bash",
            json!({"command": command}),
            ("error", format!("Exit code 1\n{error}").into()),
        )
    }

    /// A batch of this one call, which runs unless it is refused. Returns the answer that came before it.
    pub fn attempt(&self, name: &str, input: Value) -> HookOutput {
        let answer = self.before(name, input.clone());
        if answer.refusal().is_none() {
            self.after(name, input, "".into());
        }
        self.hook("PostToolBatch", json!({"tool_calls": []}));
        answer
    }

    pub fn attempt_bash(&self, command: &str) -> HookOutput {
        self.attempt("Bash", json!({"command": command}))
    }

    pub fn stop(&self, answer: &str) -> HookOutput {
        self.hook("Stop", json!({"last_assistant_message": answer, "stop_hook_active": false}))
    }

    /// A prompt and its answer.
    pub fn turn(&self, prompt: &str, answer: &str) -> HookOutput {
        self.prompt(prompt);
        self.stop(answer)
    }

    /// What `/memlamp ARGUMENTS` shows.
    pub fn slash(&self, arguments: &str) -> String {
        let output =
            self.hook("UserPromptExpansion", json!({"command_name": "memlamp:memlamp", "command_args": arguments}));
        output.refusal().unwrap().to_owned()
    }

    pub fn end(&self) -> HookOutput {
        self.hook("SessionEnd", json!({"reason": "other"}))
    }
}
