//! What a hook prints.

use memlamp_core::event::{Decision, HookAnswer};
use serde_json::{Value, json};

/// For a host that is given `MEMORY.md` too: the most of it that counts, and what Claude Code takes besides.
pub const CONTEXT_WITH_INDEX: usize = 36_000;

/// For a host that takes no context at the end of a turn. Either makes its agent go on.
pub fn context_as_refusal(answer: &mut HookAnswer) {
    let context = std::mem::take(&mut answer.context);
    if answer.decision.is_none() && !context.is_empty() {
        answer.decision = Some(Decision::Refuse(context.join("\n\n")));
    }
}

/// `None` if there is nothing to say. `room` is for context, in UTF-16 units.
pub fn output(event_name: &str, answer: &HookAnswer, mut room: usize) -> Option<String> {
    let (mut top, mut specific) = (serde_json::Map::new(), serde_json::Map::new());
    let fits = |item: &&String| room.checked_sub(item.encode_utf16().count() + 2).map(|left| room = left).is_some();
    let context: Vec<&str> = answer.context.iter().filter(fits).map(String::as_str).collect();
    if !context.is_empty() {
        specific.insert("additionalContext".into(), context.join("\n\n").into());
    }
    if !answer.messages.is_empty() {
        top.insert("systemMessage".into(), format!("memlamp: {}", answer.messages.join(" ")).into());
    }
    let mut set = |into_specific: bool, fields: Value| {
        let fields = fields.as_object().cloned().unwrap_or_default();
        if into_specific { specific.extend(fields) } else { top.extend(fields) }
    };
    match (&answer.decision, event_name) {
        (Some(Decision::Allow), "PreToolUse") => set(true, json!({"permissionDecision": "allow"})),
        (Some(Decision::Refuse(reason)), "PreToolUse") => {
            set(true, json!({"permissionDecision": "deny", "permissionDecisionReason": reason}));
        }
        (Some(Decision::Refuse(reason)), "Stop") => set(false, json!({"decision": "block", "reason": reason})),
        _ => {}
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), event_name.into());
        top.insert("hookSpecificOutput".into(), specific.into());
    }
    (!top.is_empty()).then(|| Value::from(top).to_string())
}

/// Answers a slash command with this text, so that no model is called.
pub fn command_output(text: &str) -> String {
    let specific = json!({"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": true});
    json!({"decision": "block", "reason": text, "hookSpecificOutput": specific}).to_string()
}
