//! A hook payload as a host sends it. Fields whose shape has changed before, or differs between events, stay raw
//! until they are needed, so that a surprise in one of them costs only that field.

use std::path::PathBuf;

use memlamp_core::{Error, Result, limits};
use serde::Deserialize;

use crate::json::Json;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Wire<'a> {
    pub hook_event_name: Option<String>,
    pub session_id: Option<String>,
    pub transcript_path: Option<String>,
    pub cwd: Option<String>,
    pub prompt_id: Option<String>,
    /// Codex's name for `prompt_id`.
    pub turn_id: Json<'a>,
    pub agent_id: Option<String>,
    #[serde(deserialize_with = "text_if_any")]
    pub prompt: Option<String>,
    #[serde(deserialize_with = "text_if_any")]
    pub last_assistant_message: Option<String>,
    pub command_name: Option<String>,
    pub command_args: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    tool_input: Json<'a>,
    pub tool_response: Json<'a>,
    error: Json<'a>,
    source: Json<'a>,
    model: Json<'a>,
    effort: Json<'a>,
    stop_hook_active: Json<'a>,
    background_tasks: Json<'a>,
    pub cursor_version: Json<'a>,
}

fn text_if_any<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Json::deserialize(deserializer).map(Json::text)
}

impl<'a> Wire<'a> {
    pub fn parse(json: &'a [u8]) -> Result<Self> {
        // The parser's own message may quote the payload.
        let wire: Self = serde_json::from_slice(json)
            .map_err(|error| Error::Invalid(format!("its input is not a hook payload (column {})", error.column())))?;
        // These are stored as they are, so they cannot be cut.
        for (field, value, limit) in [
            ("session_id", &wire.session_id, limits::NAME),
            ("prompt_id", &wire.prompt_id, limits::NAME),
            ("agent_id", &wire.agent_id, limits::NAME),
            ("tool_name", &wire.tool_name, limits::NAME),
            ("tool_use_id", &wire.tool_use_id, limits::NAME),
            ("transcript_path", &wire.transcript_path, limits::PATH),
            ("cwd", &wire.cwd, limits::PATH),
        ] {
            if value.as_ref().is_some_and(|value| value.len() > limit) {
                return Err(Error::Invalid(format!("a payload's {field} was over the limit of {limit} bytes")));
            }
        }
        Ok(wire)
    }

    /// A call that a transcript tells of, as a hook would have had it.
    pub fn of_call(name: &str, id: &str, tool_input: Json<'a>, tool_response: Json<'a>) -> Self {
        let [tool_name, tool_use_id] = [name, id].map(|text| (text.len() <= limits::NAME).then(|| text.to_owned()));
        Self { tool_name, tool_use_id, tool_input, tool_response, ..Self::default() }
    }

    pub fn event_name(&self) -> &str {
        self.hook_event_name.as_deref().unwrap_or_default()
    }

    /// The folder that the agent is in.
    pub fn folder(&self) -> PathBuf {
        let given = self.cwd.as_deref().and_then(|cwd| std::path::absolute(cwd).ok());
        given.or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    pub fn tool_input(&self) -> Json<'a> {
        self.tool_input
    }

    /// The tool's result, or its error if it failed.
    pub fn tool_result(&self) -> Json<'a> {
        if self.error.is_present() { self.error } else { self.tool_response }
    }

    pub fn starts_background_work(&self) -> bool {
        matches!(self.tool_name.as_deref(), Some("Agent" | "Task" | "Monitor"))
            || self.tool_input.raw().contains("\"run_in_background\"")
    }

    pub fn source(&self) -> Option<String> {
        self.source.text()
    }

    pub fn model(&self) -> Option<String> {
        self.model.name()
    }

    pub fn effort(&self) -> Option<String> {
        self.effort.get("level").name()
    }

    pub fn stop_hook_active(&self) -> bool {
        self.stop_hook_active.parse().unwrap_or(false)
    }

    pub fn background_task_ids(&self) -> Vec<String> {
        let mut ids = Vec::new();
        self.background_tasks.for_each(|_, task| {
            if ids.len() < limits::TASKS {
                ids.extend(task.get("id").name());
            }
        });
        ids
    }
}
