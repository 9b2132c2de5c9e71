//! Claude Code's hooks.

use memlamp_core::{Result, paths};

use super::prompt;
use crate::hook::{Dialect, Received, Wire, mentioned_files, output};

pub(super) const DIALECT: Dialect = Dialect {
    machine_tags: prompt::MACHINE_TAGS,
    with_marks: prompt::with_marks,
    mentioned_files,
    output: |event, answer| output::output(event, answer, CONTEXT_LIMIT),
    command_output: output::command_output,
};
/// The client takes no more context than this from one hook, in UTF-16 units.
const CONTEXT_LIMIT: usize = 10_000;

pub(super) fn receive(json: &[u8]) -> Result<Received<'_>> {
    let mut received = Received::new(Wire::parse(json)?, &DIALECT);
    if let Some(folder) = paths::path_variable("CLAUDE_PROJECT_DIR") {
        received.launch_folder = folder;
    }
    if is_foreign(&received.wire) {
        received.wire.session_id = None;
    }
    Ok(received)
}

/// Cursor runs Claude Code's hooks with payloads of its own, and Codex can import the plugin.
fn is_foreign(wire: &Wire) -> bool {
    let transcript = wire.transcript_path.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
    wire.cursor_version.is_present() || transcript.is_some_and(|name| name.starts_with("rollout-"))
}
