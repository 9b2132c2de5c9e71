//! Writes the transcript of a session that ran without memlamp, in the client's form.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Sandbox;

/// 1 March 2025.
const LONG_AGO: i64 = 1_740_787_200_000;

#[derive(Clone)]
pub struct PastSession {
    pub id: String,
    pub folder: PathBuf,
    /// Of the next line. Each line is a second after the one before.
    pub at: i64,
    pub lines: Vec<Value>,
}

impl PastSession {
    pub fn new(id: &str, folder: &Path) -> Self {
        Self { id: id.to_owned(), folder: folder.to_owned(), at: LONG_AGO, lines: Vec::new() }
    }

    /// A session that begins with a copy of this one's lines, under its own id.
    pub fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.to_owned(), at: self.at + 3_600_000, ..self.clone() };
        fork.lines.iter_mut().for_each(|line| line["sessionId"] = id.into());
        fork
    }

    /// Adds a line with these fields besides the usual ones.
    pub fn line(&mut self, fields: Value) -> &mut Self {
        let mut line = json!({
            "uuid": format!("{}-{}", self.id, self.lines.len()),
            "timestamp": jiff::Timestamp::from_millisecond(self.at).unwrap().to_string(),
            "sessionId": self.id,
            "cwd": self.folder,
            "isSidechain": false,
            "version": "2.1.63",
        });
        line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.lines.push(line);
        self.at += 1_000;
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub fn says(&mut self, block: Value) -> &mut Self {
        self.line(json!({"type": "assistant", "message": {"role": "assistant", "content": [block]}}))
    }

    pub fn answer(&mut self, text: &str) -> &mut Self {
        self.says(json!({"type": "text", "text": text}))
    }

    pub fn turn(&mut self, prompt: &str, answer: &str) -> &mut Self {
        self.prompt(prompt).answer(answer)
    }

    pub fn call(&mut self, name: &str, input: Value, output: &str) -> &mut Self {
        self.call_with_result(name, input, output, false)
    }

    /// A command that the user refused, and why.
    pub fn refused(&mut self, command: &str, reason: &str) -> &mut Self {
        let text = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";
        self.call_with_result("Bash", json!({"command": command}), &format!("{text}{reason}"), true)
    }

    fn call_with_result(&mut self, name: &str, input: Value, output: &str, is_error: bool) -> &mut Self {
        let id = format!("toolu_{}", self.lines.len());
        self.says(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error});
        self.line(json!({"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": output}))
    }

    /// Writes the transcript of a subagent that starts now and makes one call.
    pub fn subagent(&mut self, sandbox: &Sandbox, name: &str, input: Value, output: &str) -> &mut Self {
        let mut own = Self { lines: Vec::new(), ..self.clone() };
        own.prompt("An agent's own prompt").call(name, input, output).answer("A subagent's own answer");
        own.lines.iter_mut().for_each(|line| line["isSidechain"] = true.into());
        let folder = sandbox.memory_dir_of(&self.folder).with_file_name(&self.id).join("subagents");
        sandbox.write(folder.join(format!("agent-{}.jsonl", self.at)), own.text());
        self.at = own.at;
        self
    }

    fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    /// Writes it where the client would, and returns that path.
    pub fn save(&self, sandbox: &Sandbox) -> PathBuf {
        let file = sandbox.memory_dir_of(&self.folder).with_file_name(format!("{}.jsonl", self.id));
        sandbox.write(&file, self.text());
        file
    }
}
