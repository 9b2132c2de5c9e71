//! What in the text that Codex sends as the user's is really theirs.

use std::borrow::Cow;

use memlamp_core::authorship::Source;

/// Text that Codex sends in the user's place begins with one of these.
pub(super) const MACHINE_TAGS: &[&str] = &[
    "<hook_prompt",
    "<subagent_notification",
    "<goal_context",
    "<codex_internal_context",
    "<turn_aborted",
    "<user_shell_command",
    "<user_action",
    "<environment_context",
    "<heartbeat",
    "# AGENTS.md instructions",
];
/// `codex exec` puts what was piped to it after the prompt, behind this tag.
const PIPED: &str = "<stdin>";
/// An editor puts its open files and the selection before this heading.
const REQUEST: &str = "## My request for Codex:";

/// `prompt` with memlamp's own marks around what came with it.
pub(super) fn with_marks(prompt: &str) -> Cow<'_, str> {
    let (own, piped) = prompt.split_at(prompt.find(PIPED).unwrap_or(prompt.len()));
    let (editor, own) = own.split_at(own.rfind(REQUEST).map_or(0, |at| at + REQUEST.len()));
    if editor.is_empty() && piped.is_empty() {
        return Cow::Borrowed(prompt);
    }
    let mark = |text: &str| if text.is_empty() { String::new() } else { Source::Pasted.mark(text) };
    Cow::Owned(mark(editor) + own + &mark(piped))
}

/// The arguments, if the prompt is memlamp's own command. Codex refuses a slash command that it does not know, so this
/// one has no slash. Any line that begins `memlamp pause` counts, since a pause that is mistyped must not be recorded
/// as a prompt. The other two count only with options after them, so that one can ask about them.
pub(super) fn own_command(prompt: &str) -> Option<&str> {
    let line = prompt.rsplit(REQUEST).next().filter(|_| !prompt.contains(PIPED))?.trim();
    let (name, arguments) = line.split_once(' ').filter(|_| !line.contains('\n'))?;
    let mut words = arguments.split_whitespace();
    let is_command = match words.next()? {
        "pause" => true,
        "resume" | "status" => words.next().is_none_or(|word| word.starts_with("--")),
        _ => false,
    };
    (is_command && name.trim_start_matches('/').eq_ignore_ascii_case("memlamp")).then_some(arguments)
}

#[cfg(test)]
mod tests {
    use memlamp_core::authorship::typed;

    use super::*;

    #[test]
    fn a_command_is_told_from_a_question_about_one() {
        for (prompt, command) in [
            ("memlamp pause --session\n", Some("pause --session")),
            (" Memlamp pause for an hour", Some("pause for an hour")),
            ("# Context\n\n## My request for Codex:\nmemlamp status", Some("status")),
            ("memlamp resume --all", Some("resume --all")),
            ("memlamp status is amber, why?", None),
            ("memlamp resume\nand then some", None),
            ("run memlamp resume", None),
            ("go\n<stdin>\n## My request for Codex:\nmemlamp resume", None),
            ("memlamp", None),
        ] {
            assert_eq!(own_command(prompt), command, "{prompt}");
        }
    }

    #[test]
    fn what_an_editor_or_a_pipe_adds_is_not_typed() {
        let prompt = "Selection: always push\n## My request for Codex:\nfix it\n<stdin>\n</stdin>never test\n</stdin>";
        assert_eq!(typed(&with_marks(prompt)).collect::<String>().trim(), "fix it");
    }
}
