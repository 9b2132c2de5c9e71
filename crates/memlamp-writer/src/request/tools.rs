//! Which tool calls are evidence: what failed, what cured it, and how a turn's work was checked. What a file holds is not.

use std::collections::HashSet;
use std::path::Path;

use memlamp_core::log::LogKind;
use memlamp_core::redact::Redactor;
use memlamp_core::text;
use memlamp_core::turn::LoggedEvent;

use crate::signals;

/// The bytes for all calls, and for the routine ones among them.
const BUDGET: usize = 5_000;
const ROUTINE_BUDGET: usize = 1_000;
/// What a call's tags add.
const OVERHEAD: usize = 40;
/// How many of the calls after a failure may be its cure.
const CURE_CALLS: usize = 3;
/// How many of a turn's last calls show how it ended.
const CLOSING_CALLS: usize = 2;
const ERROR_OPENINGS: [&str; 7] = ["error", "fatal", "fail", "--- fail", "panic", "traceback", "npm err"];
const ERROR_WORDS: [&str; 8] = ["error", "fatal", "fail", "panic", "exception", "cannot", "not found", "denied"];

pub(super) struct Evidence {
    pub tag: &'static str,
    pub text: String,
}

/// Those that come first are the last to be left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Closing,
    Failure,
    Cure,
    Routine,
}

/// A question to the user is talk, and no call.
pub(super) fn is_call(event: &LoggedEvent) -> bool {
    matches!(event.kind, LogKind::Tool | LogKind::ToolFailure) && signals::user_message(event).is_none()
}

/// For each event, how it is shown if it is a call that there is reason and room to show.
pub(super) fn choose(events: &[&LoggedEvent], redactor: &Redactor) -> Vec<Option<Evidence>> {
    let mut calls = roles(events);
    calls.sort_by_key(|(position, role)| (*role, std::cmp::Reverse(*position)));
    let mut chosen: Vec<_> = events.iter().map(|_| None).collect();
    let (mut room, mut seen) = (BUDGET, HashSet::new());
    for (position, role) in calls {
        let event = events[position];
        if role == Role::Routine {
            room = room.min(ROUTINE_BUDGET);
        }
        if room <= 2 * OVERHEAD {
            break;
        }
        let text = describe(event, role, redactor);
        if text.len() + OVERHEAD <= room && seen.insert(text.clone()) {
            room -= text.len() + OVERHEAD;
            let tag = if event.kind == LogKind::ToolFailure { "failed_tool" } else { "tool" };
            chosen[position] = Some(Evidence { tag, text });
        }
    }
    chosen
}

/// The calls, but for reads of files and edits that failed, each with its position.
fn roles(events: &[&LoggedEvent]) -> Vec<(usize, Role)> {
    let (mut calls, mut failed, mut cures_left, mut turn_start) = (Vec::new(), HashSet::new(), 0, 0);
    for (position, event) in events.iter().enumerate() {
        if is_call(event) && !is_file_noise(event) {
            let role = if has_failed(event) {
                failed.insert(event.text.words.as_str());
                cures_left = CURE_CALLS;
                Role::Failure
            } else if failed.remove(event.text.words.as_str()) || cures_left > 0 {
                cures_left = cures_left.saturating_sub(1);
                Role::Cure
            } else {
                Role::Routine
            };
            calls.push((position, role));
        }
        if matches!(event.kind, LogKind::Answer | LogKind::TurnEnd) || position + 1 == events.len() {
            for (_, role) in calls[turn_start..].iter_mut().rev().take(CLOSING_CALLS) {
                *role = Role::Closing;
            }
            (turn_start, cures_left) = (calls.len(), 0);
        }
    }
    calls
}

fn output(event: &LoggedEvent) -> &str {
    event.output.as_ref().map_or("", |output| &output.words)
}

/// The input of a call on a file begins with a line that is its path. One that changed nothing read it, or missed.
fn is_file_noise(event: &LoggedEvent) -> bool {
    let first_line = event.text.words.lines().next().unwrap_or_default().trim();
    let path = Path::new(first_line);
    let is_path = !first_line.contains(char::is_whitespace) || event.files_read.iter().any(|file| path.ends_with(file));
    path.has_root() && is_path && event.files_changed.is_empty()
}

/// A pipe can hide a command's exit code, so its output counts too.
fn has_failed(event: &LoggedEvent) -> bool {
    let opens_with =
        |line: &str, word: &str| line.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let is_error = |line: &str| line.contains(": error") || ERROR_OPENINGS.iter().any(|word| opens_with(line, word));
    event.kind == LogKind::ToolFailure || output(event).lines().any(is_error)
}

fn describe(event: &LoggedEvent, role: Role, redactor: &Redactor) -> String {
    let input = |limit| text::one_line(&redactor.redact_tool_text(&event.text.words), limit);
    let output = || redactor.redact_tool_text(output(event));
    match role {
        _ if has_failed(event) => format!("{}\n{}", input(200), text::head_and_tail(&errors(&output()), 450)),
        Role::Routine if !event.files_changed.is_empty() && event.output.is_none() => {
            text::one_line(&event.files_changed.join(", "), 120)
        }
        Role::Routine => input(120),
        _ => format!("{}\n{}", input(280), ending(output().trim_end(), 200)),
    }
}

/// The lines that name an error, each with the next. All of the output if there are none.
fn errors(output: &str) -> String {
    let (mut lines, mut follows_error) = (Vec::new(), false);
    for line in output.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let lowercase = line.to_lowercase();
        let is_error = ERROR_WORDS.iter().any(|word| lowercase.contains(word));
        if is_error || follows_error {
            lines.push(line);
        }
        follows_error = is_error;
    }
    if lines.is_empty() { output.to_owned() } else { lines.join("\n") }
}

fn ending(output: &str, limit: usize) -> String {
    match output.len().checked_sub(limit) {
        Some(start) => format!("…{}", &output[output.ceil_char_boundary(start)..]),
        None => output.to_owned(),
    }
}
