//! Differences between two versions of a file, and making a change again on a file that has moved on since.

use std::borrow::Cow;
use std::collections::HashSet;
use std::time::Duration;

use memlamp_core::file_change::FileChange;
use memlamp_core::memory::{Document, INDEX_NAME, index};
use memlamp_core::{text, words};
use similar::{ChangeTag, TextDiff, TextMerge};

/// Past this a diff is merely longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

fn as_text(bytes: &Option<Vec<u8>>) -> Cow<'_, str> {
    text::decode(bytes.as_deref().unwrap_or_default())
}

fn diff<'a>(before: &'a str, after: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(before, after)
}

/// Lines added and removed.
pub(crate) fn line_counts(change: &FileChange) -> (u32, u32) {
    let (before, after) = (as_text(&change.before), as_text(&change.after));
    diff(&before, &after).iter_all_changes().fold((0, 0), |(added, removed), line| match line.tag() {
        ChangeTag::Insert => (added + 1, removed),
        ChangeTag::Delete => (added, removed + 1),
        ChangeTag::Equal => (added, removed),
    })
}

pub(crate) fn unified_diff(change: &FileChange) -> String {
    diff(&as_text(&change.before), &as_text(&change.after)).unified_diff().missing_newline_hint(false).to_string()
}

/// `change` as it applies to a file that now holds `current`, keeping what happened since. `None` is a conflict.
pub fn onto(change: &FileChange, current: Option<Vec<u8>>) -> Option<FileChange> {
    let after = if current == change.before || current == change.after {
        change.after.clone()
    } else if change.path.ends_with(INDEX_NAME) {
        let merged = merge(change, &current).or_else(|| merge_index(change, &current))?;
        (!merged.is_empty() || change.after.is_some()).then_some(merged)
    } else {
        // A file that was created or deleted has no lines in common with anything.
        change.before.as_ref().and(change.after.as_ref()).and(current.as_ref())?;
        Some(merge(change, &current)?)
    };
    Some(FileChange { path: change.path.clone(), before: current, after })
}

fn utf8(bytes: &Option<Vec<u8>>) -> Option<&str> {
    str::from_utf8(bytes.as_deref().unwrap_or_default()).ok()
}

fn merge(change: &FileChange, current: &Option<Vec<u8>>) -> Option<Vec<u8>> {
    let merged = TextMerge::from_lines(utf8(&change.before)?, utf8(current)?, utf8(&change.after)?);
    let mut bytes = Vec::new();
    (!merged.is_conflicted() && merged.to_writer(&mut bytes).is_ok()).then_some(bytes)
}

/// Each line of an index stands alone, so changes to neighbouring lines, which a merge refuses, do not conflict.
fn merge_index(change: &FileChange, current: &Option<Vec<u8>>) -> Option<Vec<u8>> {
    let (before, after) = (utf8(&change.before)?, utf8(&change.after)?);
    let mut lines: Vec<String> = utf8(current)?.split_inclusive('\n').map(str::to_owned).collect();
    let newline = if before.contains("\r\n") || after.contains("\r\n") { "\r\n" } else { "\n" };
    let mut cursor = 0;
    for line in diff(before, after).iter_all_changes() {
        let (text, target) = (line.value().trim_end(), index::pointer(line.value()));
        let is_same = |own: &String| own.trim_end() == text || (target.is_some() && index::pointer(own) == target);
        let position = lines[cursor..].iter().position(is_same).map(|offset| cursor + offset);
        // A line that only gained or lost its line ending is in both versions.
        let stays =
            || !text.is_empty() && [before, after].iter().all(|all| all.lines().any(|own| own.trim_end() == text));
        match (line.tag(), position) {
            (ChangeTag::Equal, _) => cursor = position.filter(|_| !text.is_empty()).map_or(cursor, |found| found + 1),
            (ChangeTag::Delete, _) if stays() => {}
            (ChangeTag::Delete, Some(position)) => drop(lines.remove(position)),
            (ChangeTag::Delete, None) if target.is_none() && !text.is_empty() => return None,
            (ChangeTag::Delete, None) => {}
            (ChangeTag::Insert, _) if !text.is_empty() && lines.iter().any(is_same) => {}
            (ChangeTag::Insert, _) => {
                lines[..cursor]
                    .last_mut()
                    .filter(|last| !last.ends_with('\n'))
                    .into_iter()
                    .for_each(|l| l.push_str(newline));
                lines.insert(cursor, line.value().trim_end_matches(['\r', '\n']).to_owned() + newline);
                cursor += 1;
            }
        }
    }
    Some(lines.concat().into_bytes())
}

/// `version` without what `change` brought in, even where that was edited since. For a purge, which must leave none.
pub fn without(change: &FileChange, version: Option<Vec<u8>>) -> Option<Vec<u8>> {
    if version == change.after && version.is_some() {
        return change.before.clone();
    }
    let brought = Brought::by(change);
    if !brought.is_in(&version) {
        return version;
    }
    let version = onto(&change.reversed(), version.clone()).map_or(version, |merged| merged.after);
    if !brought.is_in(&version) {
        return version;
    }
    let kept: String = as_text(&version).split_inclusive('\n').filter(|line| !brought.has(line)).collect();
    // Keys that were added to a purged memory are not worth a file.
    Document::parse(&kept).body().contains(char::is_alphanumeric).then(|| kept.into_bytes())
}

/// The lines that a change added to a file.
struct Brought {
    old: HashSet<String>,
    new: Vec<String>,
    /// The lines of the memory's text, as opposed to its keys.
    body: HashSet<String>,
    is_index: bool,
}

impl Brought {
    fn by(change: &FileChange) -> Self {
        let old: HashSet<String> = as_text(&change.before).lines().map(|line| line.trim().to_owned()).collect();
        let is_new = |line: &String| line.contains(char::is_alphanumeric) && !old.contains(line);
        let new = as_text(&change.after).lines().map(|line| line.trim().to_owned()).filter(is_new).collect();
        let body = Document::parse(&as_text(&change.after)).body().lines().map(|line| line.trim().to_owned()).collect();
        Self { old, new, body, is_index: change.path.ends_with(INDEX_NAME) }
    }

    fn is_in(&self, version: &Option<Vec<u8>>) -> bool {
        as_text(version).lines().any(|line| self.has(line))
    }

    /// Whether a line is one of them, or is one after an edit: it still has most of that line's words.
    fn has(&self, line: &str) -> bool {
        let (line, words) = (line.trim(), words::content(line));
        let is_edit_of = |new: &String| match index::pointer(new).filter(|_| self.is_index) {
            Some(target) => index::pointer(line) == Some(target),
            // "type: project" is not what the user's own sentence about a project's type came from.
            None if !self.body.contains(new) && key(new) != key(line) => false,
            None => {
                let own = words::content(new);
                own.iter().filter(|word| words.contains(word)).count() * 2 > own.len()
            }
        };
        !self.old.contains(line) && self.new.iter().any(|new| new == line || is_edit_of(new))
    }
}

fn key(line: &str) -> Option<&str> {
    line.split_once(':').map(|(key, _)| key)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn change(name: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
        FileChange { path: name.into(), before: before.map(Into::into), after: after.map(Into::into) }
    }

    #[test]
    fn undoing_keeps_a_later_edit_elsewhere_and_refuses_one_in_the_same_place() {
        let undo = change("a.md", Some("1\n2\n3\n4\n"), Some("one\n2\n3\n4\n")).reversed();
        assert_eq!(onto(&undo, Some("one\n2\n3\nfour\n".into())).unwrap().after.unwrap(), b"1\n2\n3\nfour\n");
        assert_eq!(onto(&undo, Some("uno\n2\n3\n4\n".into())), None);
        assert_eq!(onto(&change("a.md", Some("made\n"), None), Some("made\nedited\n".into())), None);
    }

    #[test]
    fn a_purge_takes_its_lines_out_even_from_a_conflict() {
        let made = change("a.md", None, Some("secret plan\n"));
        assert_eq!(without(&made, Some("secret plan\nmine\n".into())).unwrap(), b"mine\n");
        assert_eq!(without(&made, Some("secret plan\n".into())), None);
        assert_eq!(without(&made, Some("the secret plan, edited\nmine\n".into())).unwrap(), b"mine\n");
    }

    #[test]
    fn a_purge_leaves_lines_that_only_share_words_with_its_keys() {
        let made = "---\nname: plan\nmetadata:\n  type: project\n---\nsecret merger\n";
        let own = "Strip image metadata on upload.\nEach project has a type.\n";
        let left = without(&change("plan.md", None, Some(made)), Some(format!("{made}{own}").into()));
        assert_eq!(as_text(&left), format!("---\n---\n{own}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn index_lines_can_be_undone_in_any_order(
            own in "(# Notes\n\n)?(my own line\n)?",
            order in Just((0..8usize).collect::<Vec<_>>()).prop_shuffle(),
        ) {
            let line = |n: usize| format!("- [T{n}]({n}.md) — hook\n");
            let version = |count: usize| own.clone() + &(0..count).map(line).collect::<String>();
            let mut current = Some(version(8).into_bytes());
            for (done, n) in order.iter().enumerate() {
                let undo = change(INDEX_NAME, Some(&version(n + 1)), Some(&version(*n)));
                current = onto(&undo, current).unwrap().after;
                let left: String = (0..8).filter(|n| !order[..=done].contains(n)).map(line).collect();
                prop_assert_eq!(as_text(&current), own.clone() + &left);
            }
        }

        #[test]
        fn undoing_in_reverse_gives_back_every_byte(versions in prop::collection::vec(any::<Option<Vec<u8>>>(), 2..6)) {
            let mut current = versions.last().unwrap().clone();
            for pair in versions.windows(2).rev() {
                let made = FileChange { path: "a.md".into(), before: pair[0].clone(), after: pair[1].clone() };
                current = onto(&made.reversed(), current).unwrap().after;
                prop_assert_eq!(&current, &pair[0]);
            }
        }
    }
}
