//! What our plugin sends to the hook program. It writes Claude Code's shape, and reads that of the answers.

use std::borrow::Cow;

use memlamp_core::event::HookAnswer;
use memlamp_core::{Result, limits};

use crate::hook::{Dialect, Received, Wire, mentioned_files, output};

/// The plugin passes on only the parts of a message that the user typed.
pub(super) const DIALECT: Dialect = Dialect {
    machine_tags: &[],
    with_marks: |prompt| Cow::Borrowed(prompt),
    mentioned_files,
    output: answer_output,
    command_output: output::command_output,
};

pub(super) fn receive(json: &[u8]) -> Result<Received<'_>> {
    let mut received = Received::new(Wire::parse(json)?, &DIALECT);
    let wire = &mut received.wire;
    wire.prompt = wire.prompt.as_deref().map(super::pastes::with_marks);
    if wire.tool_name.as_deref() == Some("Bash")
        && let Some(folder) = wire.tool_input().get("workdir").text().filter(|folder| folder.len() <= limits::PATH)
    {
        wire.cwd = Some(received.launch_folder.join(folder).to_string_lossy().into_owned());
    }
    Ok(received)
}

fn answer_output(event: &str, answer: &HookAnswer) -> Option<String> {
    let mut answer = answer.clone();
    if event == "Stop" {
        output::context_as_refusal(&mut answer);
    }
    output::output(event, &answer, output::CONTEXT_WITH_INDEX)
}
