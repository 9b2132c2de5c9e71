//! What in the text that the client sends as the user's is really theirs.

use std::borrow::Cow;

use memlamp_core::authorship::Source;

/// Text that the client sends in the user's place begins with one of these.
pub(super) const MACHINE_TAGS: &[&str] = &[
    "<task-notification",
    "{\"task_id\"",
    "<system-reminder",
    "<local-command-",
    "<bash-input",
    "<bash-stdout",
    "<bash-stderr",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel ",
    "<tick>",
];
const PASTE: &str = "<pasted_content";
/// An approved plan comes back as a prompt between these two.
const BEFORE_PLAN: &str = "Implement the following plan:";
const AFTER_PLAN: &str = "If you need specific details from before exiting plan mode";

/// `prompt` with memlamp's own marks around what was pasted.
pub(crate) fn with_marks(prompt: &str) -> Cow<'_, str> {
    if let Some(plan) = prompt.strip_prefix(BEFORE_PLAN).filter(|plan| plan.contains(AFTER_PLAN)) {
        return Cow::Owned([BEFORE_PLAN, &Source::Pasted.mark(plan)].concat());
    }
    let (mut marked, mut rest) = (String::new(), prompt);
    while let Some((before, tag)) = rest.split_once(PASTE)
        && let Some((id, after)) = tag.split_once('>')
    {
        // The closing tag repeats a random id, so the pasted text cannot forge it.
        let (pasted, after) = after.split_once(&format!("</pasted_content{id}>")).unwrap_or((after, ""));
        marked.extend([before, &Source::Pasted.mark(pasted)]);
        rest = after;
    }
    if marked.is_empty() { Cow::Borrowed(prompt) } else { Cow::Owned(marked + rest) }
}

/// A transcript's message as a hook would have had it. `None` for one that never starts a turn, and for the output of
/// a `!` line, which may show a secret file.
pub(super) fn as_submitted(message: &str) -> Option<Cow<'_, str>> {
    let inside = |tag: &str| Some(message.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    if message.trim().is_empty() || ["<local-command-", "<bash-std"].iter().any(|tag| message.starts_with(tag)) {
        return None;
    }
    if !message.starts_with("<command-") {
        return Some(Cow::Borrowed(message));
    }
    let arguments = inside("command-args").unwrap_or_default().trim();
    // The client's own commands, such as `/clear`, give their name first.
    let is_built_in = message.starts_with("<command-name>") && arguments.is_empty();
    let line = format!("{} {arguments}", inside("command-name").filter(|_| !is_built_in)?);
    Some(Cow::Owned(line.trim_end().to_owned()))
}

/// The reason for a refusal, without what some clients add after it for the model.
pub(super) fn without_advice(reason: &str) -> &str {
    let additions = ["\n\nNote: The user's next message", "<system-reminder>"];
    &reason[..additions.iter().filter_map(|addition| reason.find(addition)).min().unwrap_or(reason.len())]
}
