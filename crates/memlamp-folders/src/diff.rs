//! Differences between two versions of a file.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use memlamp_core::file_change::FileChange;
use memlamp_core::text;
use similar::{Algorithm, ChangeTag, DiffOp, TextDiff};

/// Past this a diff is merely longer than it need be.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

fn as_text(bytes: &Option<Vec<u8>>) -> Cow<'_, str> {
    text::decode(bytes.as_deref().unwrap_or_default())
}

pub(crate) fn lines<'a>(before: &'a str, after: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(before, after)
}

pub(crate) fn slices(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, before, after, Some(Instant::now() + DIFF_TIMEOUT))
}

/// Lines added and removed.
pub fn line_counts(change: &FileChange) -> (u32, u32) {
    let (before, after) = (as_text(&change.before), as_text(&change.after));
    lines(&before, &after).iter_all_changes().fold((0, 0), |(added, removed), line| match line.tag() {
        ChangeTag::Insert => (added + 1, removed),
        ChangeTag::Delete => (added, removed + 1),
        ChangeTag::Equal => (added, removed),
    })
}

pub fn unified(change: &FileChange) -> String {
    lines(&as_text(&change.before), &as_text(&change.after)).unified_diff().missing_newline_hint(false).to_string()
}
