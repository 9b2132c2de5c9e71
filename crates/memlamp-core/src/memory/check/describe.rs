//! A check in plain words.

use super::{ANY_FILE, Check, Trigger};

pub(super) fn sentence(check: &Check) -> String {
    let on = match (&check.problem, check.on) {
        (None, Some(on)) => on,
        (problem, _) => return format!("Never fires: {}.", problem.as_deref().unwrap_or_default()),
    };
    let pattern = check.pattern.as_deref().map(code);
    let mut sentence = match (on, pattern) {
        (Trigger::Command, pattern) => format!("Stops a command that starts with {}", pattern.unwrap_or_default()),
        (Trigger::Tool, pattern) => format!("Stops a tool call that starts with {}", pattern.unwrap_or_default()),
        (Trigger::Edit, None) => format!("Stops an edit to {}", files(&check.path)),
        (Trigger::Edit, Some(pattern)) => {
            format!("Stops an edit to {} that adds a line with {pattern}", files(&check.path))
        }
        (Trigger::Finish, None) => "Holds the end of a turn".to_owned(),
        (Trigger::Finish, Some(pattern)) => format!("Holds the end of a turn whose answer has {pattern}"),
    };
    if !check.path.is_empty() && on != Trigger::Edit {
        let span = if on == Trigger::Finish { "turn" } else { "session" };
        sentence += &format!(" if {} was edited in that {span}", files(&check.path));
    }
    let exceptions = exceptions(check, on);
    if !exceptions.is_empty() {
        sentence += &format!(", unless {}", exceptions.join(", or "));
    }
    sentence + "."
}

fn exceptions(check: &Check, on: Trigger) -> Vec<String> {
    let mut exceptions = Vec::new();
    if let Some(pattern) = &check.unless {
        let subject = match on {
            Trigger::Command => "the command",
            Trigger::Tool => "the call",
            Trigger::Edit => "each added line",
            Trigger::Finish => "the answer",
        };
        let subject = if on == Trigger::Edit && check.pattern.is_some() { "that line" } else { subject };
        exceptions.push(format!("{subject} has {}", code(pattern)));
    }
    if let Some(pattern) = &check.unless_ran {
        let edit = if check.path.is_empty() { "edit" } else { "such edit" };
        exceptions.push(format!("{} ran since the last {edit}", code(pattern)));
    }
    if !check.unless_edited.is_empty() {
        exceptions.push(format!("{} was edited in the session", files(&check.unless_edited)));
    }
    if let Some(pattern) = &check.unless_asked {
        exceptions.push(format!("your last prompt has {}", code(pattern)));
    }
    exceptions
}

fn files(globs: &[String]) -> String {
    if globs.is_empty() || globs == [ANY_FILE] {
        return "a file of the project".to_owned();
    }
    globs.iter().map(|glob| code(glob)).collect::<Vec<_>>().join(" or ")
}

/// A repository may supply the text, so nothing in it reaches a terminal as a control character.
fn code(text: &str) -> String {
    let shown: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}`")
}
