//! The patches that GPT models write in place of edits. A call names its files only in the patch's text.

use std::path::{Path, PathBuf};

use memlamp_core::call::CallDetail;
use memlamp_core::{file_read, limits, paths, text};

pub(crate) const TOOL: &str = "apply_patch";
const ADD: &str = "*** Add File:";
const MOVE: &str = "*** Move to:";
const HEADINGS: [&str; 4] = [ADD, "*** Update File:", "*** Delete File:", MOVE];

/// What a patch does to one file. A move is two of these, and the second has the lines.
#[derive(Debug, PartialEq)]
pub(super) struct Change<'a> {
    /// As the patch has it.
    pub name: &'a str,
    is_whole: bool,
    removed: String,
    added: String,
}

/// The hosts take a heading with white space around it, so this does too.
pub(super) fn changes(patch: &str) -> Vec<Change<'_>> {
    let mut changes: Vec<Change> = Vec::new();
    for line in patch.lines() {
        let heading = HEADINGS.iter().find_map(|heading| Some((*heading, line.trim().strip_prefix(heading)?.trim())));
        if let Some((heading, name)) = heading.filter(|(_, name)| (1..=limits::PATH).contains(&name.len())) {
            changes.push(Change { name, is_whole: heading == ADD, removed: String::new(), added: String::new() });
        } else if let Some(change) = changes.last_mut() {
            match line.split_at_checked(1) {
                Some(("+", added)) => change.added.extend([added, "\n"]),
                Some(("-", removed)) => change.removed.extend([removed, "\n"]),
                _ => {}
            }
        }
    }
    changes
}

impl Change<'_> {
    pub fn path(&self, cwd: &Path) -> PathBuf {
        cwd.join(paths::expand_home(self.name))
    }

    /// Adds this to what checks see, with or without its lines. A file that is added may be there already, and then
    /// the lines that it has are not new.
    pub fn add_to(&self, detail: CallDetail, file: &Path, with_lines: bool) -> CallDetail {
        if !with_lines {
            return detail.with_edit(file, "", "");
        }
        let old = self.is_whole.then(|| file_read::head(file, 2 * limits::CHECKED_CALL).unwrap_or_default());
        detail.with_edit(file, &old.as_deref().map_or(self.removed.as_str().into(), text::decode), &self.added)
    }

    /// As [`Self::add_to`], for a patch that has been applied.
    pub fn add_logged_to(&self, detail: CallDetail, file: &Path) -> CallDetail {
        detail.with_edit(file, &self.removed, &self.added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_a_patch_is_found_with_its_own_lines() {
        let patch = "*** Begin Patch\r\n*** Update File: a b.js\r\n*** Move to: ../c.js\r\n@@\r\n kept\r\n-old\r\n+new\r\n\
            \x20 *** Add File:  /d/語.js \n+*** Delete File: text\n*** Delete File: e\n*** Add File:\n*** End Patch";
        let changes = changes(patch);
        let found: Vec<_> = changes.iter().map(|change| (change.name, &*change.removed, &*change.added)).collect();
        let expected = [
            ("a b.js", "", ""),
            ("../c.js", "old\n", "new\n"),
            ("/d/語.js", "", "*** Delete File: text\n"),
            ("e", "", ""),
        ];
        assert_eq!(found, expected);
    }
}
