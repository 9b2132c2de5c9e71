//! A line of the transcript as the client writes it. Every field stays raw until it is needed, so a surprise in one
//! costs only that field.

use serde::Deserialize;

use crate::json::Json;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    pub r#type: Json<'a>,
    pub subtype: Json<'a>,
    pub uuid: Json<'a>,
    pub timestamp: Json<'a>,
    pub session_id: Json<'a>,
    pub cwd: Json<'a>,
    pub prompt_id: Json<'a>,
    pub is_sidechain: Json<'a>,
    pub is_meta: Json<'a>,
    pub is_compact_summary: Json<'a>,
    pub is_api_error_message: Json<'a>,
    pub prompt_cache_requested: Json<'a>,
    pub origin: Json<'a>,
    pub message: Message<'a>,
    pub tool_use_result: Json<'a>,
    pub tool_denial_kind: Json<'a>,
    pub user_feedback: Json<'a>,
    pub permission_decision: Json<'a>,
    pub attachment: Json<'a>,
    /// With `content`, of a change to the queue of messages.
    pub operation: Json<'a>,
    pub content: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub content: Json<'a>,
    pub model: Json<'a>,
    pub usage: Json<'a>,
    pub stop_reason: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub r#type: Json<'a>,
    pub text: Json<'a>,
    pub id: Json<'a>,
    pub name: Json<'a>,
    pub input: Json<'a>,
    pub tool_use_id: Json<'a>,
    pub content: Json<'a>,
    pub is_error: Json<'a>,
}

/// The blocks of a message. A bare string is one block of text.
pub(super) fn blocks(content: Json<'_>) -> Vec<Block<'_>> {
    if content.raw().starts_with('"') {
        return vec![Block { text: content, ..Block::default() }];
    }
    serde_json::from_str(content.raw()).unwrap_or_default()
}

pub(super) fn text_of(blocks: &[Block]) -> String {
    blocks.iter().filter_map(|block| block.text.text()).collect::<Vec<_>>().join("\n")
}

/// Old clients give no origin.
pub(super) fn may_be_human(origin: Json) -> bool {
    !origin.is_present() || origin.get("kind").is_text("human")
}
