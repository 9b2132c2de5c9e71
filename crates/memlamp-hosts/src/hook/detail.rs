//! The editing tools as checks see them, and any call as the log kept it.

use std::path::{Path, PathBuf};

use memlamp_core::call::{CallDetail, File, Step};
use memlamp_core::{file_read, limits, text};
use memlamp_shell::Effects;

use super::tool::EDITORS;
use super::{command_line, patch};
use crate::json::Json;

/// Adds what an editing tool is about to do to `file`.
pub(super) fn with_edits(detail: CallDetail, file: &Path, input: Json) -> CallDetail {
    let mut detail = detail.with_edit(file, "", "");
    if input.raw().len() > limits::CHECKED_CALL {
        return detail;
    }
    let [content, list] = input.fields(["content", "edits"]);
    if let Some(content) = content.text() {
        let old = file_read::head(file, 2 * limits::CHECKED_CALL).unwrap_or_default();
        return detail.with_edit(file, &text::decode(&old), &content);
    }
    let mut edits = vec![input];
    list.for_each(|_, edit| edits.push(edit));
    for edit in edits {
        let [old, new, cell] = edit.fields(["old_string", "new_string", "new_source"]).map(Json::text);
        detail = detail.with_edit(file, &old.unwrap_or_default(), &new.or(cell).unwrap_or_default());
    }
    detail
}

/// The log has neither the file that a `Write` replaced, nor which command of a line wrote which file.
pub(crate) fn from_log(tool: &str, input: &str, changed: &[PathBuf]) -> CallDetail {
    if matches!(tool, "Bash" | "PowerShell") {
        let mut detail = CallDetail::new(tool).with_shell(&command_line::parse(tool, input), &Effects::default());
        detail.add_leaf("command", input);
        if let Some(Step::Command { writes, .. }) = detail.steps.first_mut() {
            writes.extend(changed.iter().map(|path| File::new(path)));
        }
        return detail;
    }
    let mut detail = crate::logged::with_lines(tool, input);
    if tool == patch::TOOL {
        for change in patch::changes(input) {
            let file =
                changed.iter().find(|file| file.ends_with(change.name) || Path::new(change.name).ends_with(file));
            detail = change.add_logged_to(detail, file.map_or(Path::new(change.name), PathBuf::as_path));
        }
    }
    if let Some((first, rest)) = input.split_once('\n').filter(|_| EDITORS.contains(&tool)) {
        let (old, new) = old_and_new(rest);
        let file = changed.first().map_or(Path::new(first), PathBuf::as_path);
        detail = detail.with_edit(file, &old, &new);
    }
    detail
}

/// Text that stands under no key is the content of a `Write`.
fn old_and_new(logged: &str) -> (String, String) {
    let (mut old, mut new, mut is_old) = (String::new(), String::new(), false);
    for mut line in logged.lines() {
        if let Some((key @ ("old_string" | "new_string" | "new_source"), value)) = line.split_once(": ") {
            (is_old, line) = (key == "old_string", crate::logged::unquoted(value));
        }
        if is_old { &mut old } else { &mut new }.extend([line, "\n"]);
    }
    (old, new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::flatten;

    #[test]
    fn a_logged_edit_adds_the_lines_that_the_edit_did() {
        let file = std::env::temp_dir().join("no such folder/a.py");
        for (tool, input) in [
            ("Edit", r#"{"old_string": "a = 1", "new_string": "a = 2", "replace_all": false}"#),
            ("Edit", r#"{"old_string": "kept\ngone", "new_string": "  kept\nprint(\"x\")"}"#),
            (
                "MultiEdit",
                r#"{"edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]}"#,
            ),
            ("Write", r#"{"content": "one\ntwo"}"#),
        ] {
            let input: Json = serde_json::from_str(input).unwrap();
            let live = with_edits(CallDetail::new(tool), &file, input);
            let logged = from_log(tool, &format!("a.py\n{}", flatten(input, &[])), std::slice::from_ref(&file));
            assert!(matches!(&live.steps[..], [Step::Edit { added, .. }] if !added.is_empty()));
            assert_eq!(logged.steps, live.steps);
        }
    }
}
