//! Making a change again on a file that has moved on since.

use memlamp_core::file_change::FileChange;
use similar::{ChangeTag, TextMerge};

use crate::{diff, index, is_index};

/// `change` as it applies to a file that now holds `current`, keeping what happened since. `None` is a conflict.
pub fn rebase(change: &FileChange, current: Option<Vec<u8>>) -> Option<FileChange> {
    let after = if current == change.before || current == change.after {
        change.after.clone()
    } else if is_index(&change.path) {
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
    for line in diff::lines(before, after).iter_all_changes() {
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
                if let Some(last) = lines[..cursor].last_mut().filter(|last| !last.ends_with('\n')) {
                    last.push_str(newline);
                }
                lines.insert(cursor, line.value().trim_end_matches(['\r', '\n']).to_owned() + newline);
                cursor += 1;
            }
        }
    }
    Some(lines.concat().into_bytes())
}

#[cfg(test)]
mod tests {
    use memlamp_core::memory::INDEX_NAME;
    use proptest::prelude::*;

    use super::*;

    fn change(name: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
        FileChange { path: name.into(), before: before.map(Into::into), after: after.map(Into::into) }
    }

    #[test]
    fn undoing_keeps_a_later_edit_elsewhere_and_refuses_one_in_the_same_place() {
        let undo = change("a.md", Some("1\n2\n3\n4\n"), Some("one\n2\n3\n4\n")).reversed();
        assert_eq!(rebase(&undo, Some("one\n2\n3\nfour\n".into())).unwrap().after.unwrap(), b"1\n2\n3\nfour\n");
        assert_eq!(rebase(&undo, Some("uno\n2\n3\n4\n".into())), None);
        assert_eq!(rebase(&change("a.md", Some("made\n"), None), Some("made\nedited\n".into())), None);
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
                current = rebase(&undo, current).unwrap().after;
                let left: String = (0..8).filter(|n| !order[..=done].contains(n)).map(line).collect();
                prop_assert_eq!(utf8(&current).unwrap(), own.clone() + &left);
            }
        }

        #[test]
        fn undoing_in_reverse_gives_back_every_byte(versions in prop::collection::vec(any::<Option<Vec<u8>>>(), 2..6)) {
            let mut current = versions.last().unwrap().clone();
            for pair in versions.windows(2).rev() {
                let made = FileChange { path: "a.md".into(), before: pair[0].clone(), after: pair[1].clone() };
                current = rebase(&made.reversed(), current).unwrap().after;
                prop_assert_eq!(&current, &pair[0]);
            }
        }
    }
}
