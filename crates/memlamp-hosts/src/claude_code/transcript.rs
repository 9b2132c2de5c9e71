//! The client's transcript: its events, and where to pin a fork in it.

mod line;
mod queue;
mod reader;
#[cfg(test)]
mod tests;

use std::path::Path;

use memlamp_core::clock::{HOUR, MINUTE};
use memlamp_core::redact::private;

use self::line::Line;
pub(super) use self::reader::Reader;
use crate::ForkPoint;
use crate::claude_code::as_model::WireUsage;
use crate::transcript::Lines;

/// `None` until the turn's final answer is in the transcript, which lags the hooks.
pub fn fork_point(transcript: &Path, prompt_id: &str) -> Option<ForkPoint> {
    let (mut point, mut in_turn, mut has_private_text) = (None, false, false);
    let mut lines = Lines::open(transcript, 0).ok()?;
    while let Some(text) = lines.next_line() {
        has_private_text |= private::strip(text) != text;
        let Ok(line) = serde_json::from_str::<Line>(text) else { continue };
        match line.r#type.raw().trim_matches('"') {
            _ if line.is_sidechain.is_true() => {}
            "user" if line.prompt_id.is_present() => in_turn = line.prompt_id.text().as_deref() == Some(prompt_id),
            "assistant" if in_turn => {
                let usage: WireUsage = line.message.usage.parse().unwrap_or_default();
                point = line.message.stop_reason.text().filter(|reason| reason != "tool_use").map(|_| ForkPoint {
                    answer: line.uuid.text().unwrap_or_default(),
                    context_tokens: usage.all_input() + usage.output_tokens,
                    cache_life: if line.prompt_cache_requested.is_text("1h") { HOUR } else { 5 * MINUTE },
                    has_private_text,
                });
            }
            _ => {}
        }
    }
    point
}
