//! An MCP client of `memlamp mcp`, over its standard streams.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::Sandbox;

pub struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
    requests: u32,
}

impl Mcp {
    pub fn spawn(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, requests: 0 }
    }

    pub fn start(sandbox: &Sandbox) -> Self {
        Self::spawn(&mut sandbox.memlamp(&["mcp"])).initialized("2025-11-25")
    }

    pub fn initialized(mut self, version: &str) -> Self {
        let client = json!({"name": "test", "version": "1"});
        let hello =
            self.ask("initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}));
        assert_eq!(hello["result"]["protocolVersion"], version);
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn pid(&self) -> u64 {
        self.server.id().into()
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.ask_in_text(method, &params.to_string())
    }

    /// For parameters that a `Value` cannot hold.
    pub fn ask_in_text(&mut self, method: &str, params: &str) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(format!(r#"{{"jsonrpc": "2.0", "id": {id}, "method": "{method}", "params": {params}}}"#));
        let mut replies =
            (&mut self.replies).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == self.requests).expect("the server ended")
    }

    #[track_caller]
    pub fn result(&mut self, params: Value, is_error: bool) -> String {
        let reply = self.ask("tools/call", params);
        assert_eq!(reply["result"]["isError"], is_error, "{reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.result(json!({"name": tool, "arguments": arguments}), false)
    }

    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.result(json!({"name": tool, "arguments": arguments}), true)
    }
}

impl Drop for Mcp {
    /// The server ends when its input does.
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}
