//! The client's transcript: its events, and where to pin a fork in it.

mod line;
mod queue;
mod reader;
#[cfg(test)]
mod tests;

use std::io::{BufRead, BufReader};
use std::path::Path;

use memlamp_core::clock::{HOUR, MINUTE};
use memlamp_core::file_read;
use serde::Deserialize;

pub(super) use self::reader::Reader;
use crate::ForkPoint;
use crate::claude_code::as_model::WireUsage;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    uuid: String,
    prompt_id: Option<String>,
    is_sidechain: bool,
    prompt_cache_requested: Option<String>,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    stop_reason: Option<String>,
    usage: WireUsage,
}

/// `None` until the turn's final answer is in the transcript, which lags the hooks.
pub fn fork_point(transcript: &Path, prompt_id: &str) -> Option<ForkPoint> {
    let (mut point, mut in_turn, mut has_private_text) = (None, false, false);
    for text in BufReader::new(file_read::open(transcript, usize::MAX).ok()?).lines().map_while(Result::ok) {
        has_private_text |= memlamp_core::redact::private::strip(&text) != text;
        let Some(line) = serde_json::from_str::<Line>(&text).ok().filter(|line| !line.is_sidechain) else { continue };
        match line.r#type.as_str() {
            "user" if line.prompt_id.is_some() => in_turn = line.prompt_id.as_deref() == Some(prompt_id),
            "assistant" if in_turn => {
                let Message { stop_reason, usage } = line.message;
                point = stop_reason.filter(|reason| reason != "tool_use").map(|_| ForkPoint {
                    answer: line.uuid,
                    context_tokens: usage.all_input() + usage.output_tokens,
                    cache_life: if line.prompt_cache_requested.as_deref() == Some("1h") { HOUR } else { 5 * MINUTE },
                    has_private_text,
                });
            }
            _ => {}
        }
    }
    point
}
