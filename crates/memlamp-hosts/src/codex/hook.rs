//! Codex's hooks. They have Claude Code's shape, with less in them and stricter answers.

use std::path::{Path, PathBuf};

use memlamp_core::event::{Decision, HookAnswer};
use memlamp_core::{Result, paths};
use serde_json::json;

use super::prompt;
use super::rollout::{self, Head};
use crate::hook::{Dialect, Received, Wire, output};
use crate::json::Json;

pub(super) const DIALECT: Dialect = Dialect {
    machine_tags: prompt::MACHINE_TAGS,
    with_marks: prompt::with_marks,
    mentioned_files: |_, _| Vec::new(),
    output: answer_output,
    command_output: |text| json!({"decision": "block", "reason": text}).to_string(),
};

pub(super) fn receive(json: &[u8]) -> Result<Received<'_>> {
    let mut received = Received::new(Wire::parse(json)?, &DIALECT);
    let Received { wire, event, own_command, .. } = &mut received;
    wire.prompt_id = wire.turn_id.name();
    let transcript = wire.transcript_path.clone().map(PathBuf::from);
    match event.as_str() {
        "PermissionRequest" => wire.hook_event_name = Some("PreToolUse".to_owned()),
        "PostToolUse" if has_failed(wire, transcript.as_deref()) => {
            wire.hook_event_name = Some("PostToolUseFailure".to_owned());
        }
        // A subagent's task is its parent's words.
        "UserPromptSubmit" if wire.agent_id.is_some() => wire.hook_event_name = None,
        "UserPromptSubmit" => {
            *own_command = wire.prompt.as_deref().and_then(prompt::own_command).map(str::to_owned);
        }
        _ => {}
    }
    // These pass on a subagent's report, which may be about a turn that was paused. Its own calls are logged.
    if wire.tool_name.as_deref().is_some_and(|name| name.starts_with("collaboration") || name.ends_with("_agent")) {
        wire.tool_response = Json::default();
    }
    // A tool's `cwd` is where its command runs. The hook itself runs where the session does.
    if wire.tool_name.is_some() {
        received.launch_folder = std::env::current_dir().unwrap_or(received.launch_folder);
    }
    match &transcript {
        Some(transcript) => received.is_unattended = Head::read(transcript).is_unattended(),
        None if is_memory_agent(&received.launch_folder) => received.wire.session_id = None,
        None => {}
    }
    Ok(received)
}

fn has_failed(wire: &Wire, transcript: Option<&Path>) -> bool {
    let command = transcript.zip(wire.tool_use_id.as_deref()).filter(|_| wire.tool_name.as_deref() == Some("Bash"));
    command.is_some_and(|(transcript, id)| rollout::has_command_failed(transcript, id))
}

/// Codex's own memory feature runs an agent in this folder, with no transcript, and its prompts look like a user's.
fn is_memory_agent(folder: &Path) -> bool {
    paths::resolve(folder).starts_with(paths::resolve(&super::config_dir().join("memories")))
}

/// One key that Codex does not expect for the event voids the whole answer.
fn answer_output(event: &str, answer: &HookAnswer) -> Option<String> {
    let mut answer = answer.clone();
    match event {
        "PermissionRequest" => {
            let specific = json!({"hookEventName": event, "decision": {"behavior": "allow"}});
            return (answer.decision == Some(Decision::Allow))
                .then(|| json!({"hookSpecificOutput": specific}).to_string());
        }
        "PreToolUse" => drop(answer.decision.take_if(|decision| *decision == Decision::Allow)),
        "Stop" => output::context_as_refusal(&mut answer),
        "Interrupt" | "PreCompact" | "SessionEnd" => return None,
        _ => {}
    }
    output::output(event, &answer, output::CONTEXT_WITH_INDEX)
}
