//! A hook payload as the client sends it. Fields whose shape has changed before, or differs between events, stay raw
//! until they are needed, so that a surprise in one of them costs only that field.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Wire<'a> {
    pub hook_event_name: Option<String>,
    pub session_id: Option<String>,
    pub transcript_path: Option<String>,
    pub cwd: Option<String>,
    pub prompt_id: Option<String>,
    pub agent_id: Option<String>,
    #[serde(deserialize_with = "lossy_text")]
    pub prompt: Option<String>,
    #[serde(deserialize_with = "lossy_text")]
    pub last_assistant_message: Option<String>,
    pub command_name: Option<String>,
    pub command_args: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
    effort: Option<&'a RawValue>,
    stop_hook_active: Option<&'a RawValue>,
    background_tasks: Option<&'a RawValue>,
}

/// The client cuts text by UTF-16 units, so it can send half of an emoji, which is not valid in a Rust string.
fn read<T: DeserializeOwned>(raw: Option<&RawValue>) -> Option<T> {
    let json = raw?.get();
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&json.replace("\\ud", "\\ufffd"))).ok()
}

fn lossy_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::<&RawValue>::deserialize(deserializer).map(read)
}

impl Wire<'_> {
    pub fn tool_input(&self) -> Value {
        read(self.tool_input).unwrap_or_default()
    }

    /// The tool's result, or its error if it failed.
    pub fn tool_result(&self) -> Value {
        read(self.error.or(self.tool_response)).unwrap_or_default()
    }

    pub fn starts_background_work(&self) -> bool {
        matches!(self.tool_name.as_deref(), Some("Agent" | "Task" | "Monitor"))
            || self.tool_input.is_some_and(|input| input.get().contains("\"run_in_background\""))
    }

    pub fn source(&self) -> Option<String> {
        read(self.source)
    }

    pub fn model(&self) -> Option<String> {
        read(self.model)
    }

    pub fn effort(&self) -> Option<String> {
        Some(read::<Value>(self.effort)?["level"].as_str()?.to_owned())
    }

    pub fn stop_hook_active(&self) -> bool {
        read(self.stop_hook_active).unwrap_or(false)
    }

    pub fn background_task_ids(&self) -> Vec<String> {
        let tasks: Vec<Value> = read(self.background_tasks).unwrap_or_default();
        tasks.iter().filter_map(|task| Some(task["id"].as_str()?.to_owned())).collect()
    }
}
