//! The fastest peer, deja, with 2,000 sessions in its index.

use std::path::PathBuf;
use std::process::Command;

use fastrand::Rng;
use memlamp_tests::Output;
use serde_json::json;

use crate::stores::Store;
use crate::texts::{self, Subject};

pub struct Deja<'a> {
    store: &'a Store,
    program: PathBuf,
    home: PathBuf,
}

impl<'a> Deja<'a> {
    pub fn set_up(store: &'a Store) -> Option<Self> {
        let (sandbox, mut random) = (&store.sandbox, Rng::with_seed(4));
        let deja = Self { store, program: std::env::var_os("DEJA")?.into(), home: sandbox.home.join("deja") };
        let slug = sandbox.memory_dir_of(&sandbox.repo).parent().unwrap().file_name().unwrap().to_owned();
        for number in 0..2_000 {
            let id = format!("00000000-0000-4000-8000-{number:012}");
            let mut lines = String::new();
            for turn in 0..10 {
                let subject = Subject(random.usize(..2_000));
                let edit = json!({"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": sandbox.repo.join(subject.file())}});
                let answer = json!([edit, {"type": "text", "text": texts::prose(&mut random, 100)}]);
                for (role, content) in [("user", subject.prompt(&mut random).into()), ("assistant", answer)] {
                    let timestamp = format!("2026-12-{:02}T10:{turn:02}:00Z", number % 28 + 1);
                    let message = json!({"role": role, "content": content});
                    lines += &format!(
                        "{}\n",
                        json!({"type": role, "sessionId": id, "cwd": sandbox.repo, "timestamp": timestamp, "message": message})
                    );
                }
            }
            sandbox.write(deja.home.join(".claude/projects").join(&slug).join(format!("{id}.jsonl")), lines);
        }
        Output::of(&mut deja.command("index"), b"").success();
        Some(deja)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = self.store.sandbox.command(&self.program);
        command.arg(name).env("HOME", &self.home).env("CLAUDE_CONFIG_DIR", self.home.join(".claude"));
        command.envs([("DEJA_OFFLINE", "1"), ("DEJA_EMBED_OFF", "1")]);
        command
    }

    /// `None` where deja has no such hook.
    pub fn time(&self, hook: &str, payload: &str) -> Option<f64> {
        let name = match hook {
            "Session start" => "hook-context",
            "Prompt" => "hook-prompt",
            "Before an edit" | "Before a command" => "hook-tool",
            _ => return None,
        };
        Some(crate::samples::time(&mut self.command(name), payload).0)
    }
}
