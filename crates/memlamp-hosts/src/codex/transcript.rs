//! Turns the lines of a rollout file into events. Only `event_msg` lines are read, since the others mix in text that
//! Codex injected. A subagent has a file of its own, which gives no events.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use memlamp_core::event::Ending;
use memlamp_core::{clock, text};
use serde_json::{Value, json};

use super::hook::DIALECT;
use super::prompt;
use super::rollout::Head;
use crate::hook::patch;
use crate::json::Json;
use crate::transcript::{Lines, Outcome, Place};
use crate::{TranscriptEvent, TranscriptPart};

pub(super) struct Reader {
    lines: Option<Lines>,
    state: State,
}

struct State {
    part: TranscriptPart,
    place: Place,
    ready: VecDeque<TranscriptEvent>,
    /// The agent's latest message in this turn.
    answer: String,
    model: Option<String>,
}

impl Reader {
    pub fn open(file: &Path, part: TranscriptPart) -> std::io::Result<Self> {
        let (lines, head) = (Lines::open(file, part.from)?, Head::read(file));
        let session = head.text("id").unwrap_or_default();
        let place = Place { session, cwd: head.text("cwd").unwrap_or_default().into(), ..Place::default() };
        let state = State { part, place, ready: VecDeque::new(), answer: String::new(), model: None };
        Ok(Self { lines: head.is_the_user_s().then_some(lines), state })
    }
}

impl Iterator for Reader {
    type Item = TranscriptEvent;

    fn next(&mut self) -> Option<TranscriptEvent> {
        while self.state.ready.is_empty() {
            if let Ok(line) = serde_json::from_str::<Json>(self.lines.as_mut()?.next_line()?) {
                self.state.read(line);
            }
        }
        self.state.ready.pop_front()
    }
}

impl State {
    fn read(&mut self, line: Json) {
        let [timestamp, kind, payload] = line.fields(["timestamp", "type", "payload"]);
        if kind.is_text("turn_context") {
            let [cwd, model] = payload.fields(["cwd", "model"]).map(Json::text);
            self.place.cwd = cwd.map_or_else(|| self.place.cwd.clone(), PathBuf::from);
            self.model = model;
        }
        if !kind.is_text("event_msg") {
            return;
        }
        let [kind, turn, item, message] = payload.fields(["type", "turn_id", "item", "message"]);
        self.place.at = clock::parse_timestamp(timestamp.raw().trim_matches('"')).unwrap_or(self.place.at);
        self.place.prompt_id = turn.name().or(self.place.prompt_id.take());
        // Older files have no ids.
        let digest =
            || text::digest([turn.name().as_deref().unwrap_or(timestamp.raw()), kind.raw(), message.raw()].concat());
        self.place.id = item.get("id").name().unwrap_or_else(digest);
        match kind.text().unwrap_or_default().as_str() {
            "item_completed" => self.item(item),
            "user_message" => self.prompt(&message.text().unwrap_or_default()),
            "agent_message" => self.answer = message.text().unwrap_or_default(),
            "task_complete" if payload.get("error").is_present() => self.end_turn(Ending::Failed),
            "task_complete" => self.end_turn(Ending::Answered),
            "turn_aborted" => self.end_turn(Ending::Interrupted),
            _ => {}
        }
    }

    fn prompt(&mut self, text: &str) {
        self.answer.clear();
        if !text.trim().is_empty() && prompt::own_command(text).is_none() {
            self.ready.push_back(self.place.prompt(text, &DIALECT));
        }
    }

    fn end_turn(&mut self, ending: Ending) {
        self.ready.push_back(self.place.turn_end(ending, &std::mem::take(&mut self.answer), self.model.clone()));
    }

    fn item(&mut self, item: Json) {
        let [kind, content, status] = item.fields(["type", "content", "status"]);
        let outcome = match status.text().as_deref() {
            Some("declined") => Outcome::Refused,
            Some("failed") => Outcome::Failed,
            _ => Outcome::Done,
        };
        match kind.text().unwrap_or_default().as_str() {
            "UserMessage" => self.prompt(&text_of(content)),
            "AgentMessage" => self.answer = text_of(content),
            _ if self.part.without_tool_results && outcome != Outcome::Refused => {}
            "CommandExecution" => {
                let [command, cwd, output] = item.fields(["command", "cwd", "aggregated_output"]);
                // The words are a shell, its options and the line.
                let line = command.parse::<Vec<String>>().and_then(|mut words| words.pop());
                let cwd = cwd.text().map_or_else(|| self.place.cwd.clone(), |url| path_of(&url));
                let place = Place { cwd, ..self.place.clone() };
                self.ready.extend(place.call(
                    "Bash",
                    &place.id,
                    &json!({"command": line}).to_string(),
                    output,
                    outcome,
                ));
            }
            "FileChange" => {
                let [changes, output] = item.fields(["changes", "stdout"]);
                let input = json!({"command": as_patch(changes)}).to_string();
                self.ready.extend(self.place.call(patch::TOOL, &self.place.id, &input, output, outcome));
            }
            "McpToolCall" => {
                let [server, tool, input, result, error] =
                    item.fields(["server", "tool", "arguments", "result", "error"]);
                let name = format!("mcp__{}__{}", server.text().unwrap_or_default(), tool.text().unwrap_or_default());
                self.ready.extend(self.place.call(
                    &name,
                    &self.place.id,
                    input.raw(),
                    if error.is_present() { error } else { result },
                    outcome,
                ));
            }
            _ => {}
        }
    }
}

fn text_of(content: Json) -> String {
    let mut texts = Vec::new();
    content.for_each(|_, part| texts.extend(part.get("text").text()));
    texts.join("\n")
}

/// A folder that is written as a `file:` address, or as it is.
fn path_of(address: &str) -> PathBuf {
    let Some(escaped) = address.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" }) else {
        return address.into();
    };
    percent_encoding::percent_decode_str(escaped).decode_utf8_lossy().into_owned().into()
}

/// The transcript has what a patch did, and a hook has the patch.
fn as_patch(changes: Json) -> String {
    let mut patch = String::new();
    changes.for_each(|file, change| {
        let change: Value = change.parse().unwrap_or_default();
        let text = |key: &str| change[key].as_str().unwrap_or_default();
        match text("type") {
            "add" => {
                patch += &format!("*** Add File: {file}\n");
                patch.extend(text("content").lines().flat_map(|line| ["+", line, "\n"]));
            }
            "delete" => patch += &format!("*** Delete File: {file}\n"),
            _ => {
                patch += &format!("*** Update File: {file}\n");
                patch.extend(change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")));
                patch.extend([text("unified_diff"), "\n"]);
            }
        }
    });
    patch
}
