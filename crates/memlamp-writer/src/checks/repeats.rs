//! A rule that the user had to say again is counted, and made harder to miss.

use memlamp_core::memory::Priority;

use super::Written;

const KEY: &str = "repeated";

/// The drafter only marks a repeat; the count is kept here. Returns what to tell the user, if it is one.
pub(super) fn strengthen(file: &mut Written) -> Option<String> {
    let before = file.old.as_ref().map_or(0, |old| old.repeated);
    let mark = file.document.text(KEY).unwrap_or_default().to_lowercase();
    let gains_check = file.added_checks().next().is_some();
    let gains_only_a_check = gains_check && file.old.as_ref().is_some_and(|old| old.body == file.new.body);
    let is_repeat = matches!(mark.as_str(), "true" | "yes") || file.new.repeated > before || gains_only_a_check;
    let count = before.saturating_add(is_repeat.into());
    if count != file.new.repeated || (count == 0 && !mark.is_empty()) {
        file.document.set_count(KEY, count);
    }
    if !is_repeat {
        return None;
    }
    let (old_scope, scope) = (file.old.as_ref().map_or(&[][..], |old| &old.scope), &file.new.scope);
    let is_wider = scope != old_scope
        && (scope.is_empty()
            || (old_scope.is_empty() == file.old.is_none() && scope.iter().any(|g| !old_scope.contains(g))));
    let was_pinned = file.old.as_ref().is_some_and(|old| old.priority == Priority::Always);
    let remedy = if gains_check {
        "it now has a check that stops the agent first"
    } else if is_wider {
        "it now comes back for more files"
    } else {
        if file.new.priority != Priority::Always {
            file.document.set_text("priority", Some("always"));
        }
        if was_pinned { "that is counted; it is pinned already" } else { "it is now pinned, for every session" }
    };
    Some(format!("You had to repeat {}, so {remedy}.", file.name))
}
