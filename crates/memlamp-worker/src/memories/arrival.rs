//! What to do with one imported file, given what is at its path and what has been there.

use memlamp_core::clock::Millis;
use memlamp_core::text;
use memlamp_ipc::ImportedFile;
use memlamp_store::ImportedVersion;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Add,
    Update,
    /// This machine has that version, or has moved on from it.
    Present,
    /// An earlier import brought a later version.
    Outdated,
    /// The reason, for a person to read.
    Conflict(&'static str),
}

/// The file that is at the path now.
pub(super) struct OwnFile<'a> {
    pub bytes: &'a [u8],
    pub modified: Millis,
    /// The digests of the versions that it has had here.
    pub versions: Vec<String>,
}

/// `imported` is what earlier imports wrote to the path, oldest first.
pub(super) fn judge(file: &ImportedFile, own: Option<&OwnFile>, imported: &[ImportedVersion]) -> Verdict {
    let (digest, last) = (text::digest(&file.content), imported.last());
    let came_before = imported.iter().any(|version| version.digest == digest);
    let times = file.modified.zip(last.and_then(|last| last.modified));
    let is_older = times.is_some_and(|(theirs, last)| theirs < last);
    let Some(own) = own else {
        return match last {
            None => Verdict::Add,
            Some(_) if came_before || is_older => Verdict::Present,
            Some(_) => Verdict::Conflict("it was forgotten or moved here, and has changed in the source"),
        };
    };
    // Git may have changed the line endings of a shared one.
    let own_text = text::decode(own.bytes);
    if text::decode(file.content.as_bytes()).lines().eq(own_text.lines()) {
        return Verdict::Present;
    }
    let own_digests = [text::digest(own.bytes), text::digest(&*text::with_line_feeds(&own_text))];
    let is_as_imported = last.is_some_and(|last| own_digests.contains(&last.digest));
    let is_their_ancestor = own_digests.iter().any(|own| file.earlier.contains(own));
    if came_before || own.versions.contains(&digest) {
        // The other machine may have gone back to an old version since.
        let is_later = match times {
            Some((theirs, last)) if is_as_imported => theirs > last,
            _ => is_their_ancestor && file.modified.is_some_and(|theirs| theirs > own.modified),
        };
        return if is_later { Verdict::Update } else { Verdict::Present };
    }
    let has_common_past = last.is_some() || own.versions.iter().any(|version| file.earlier.contains(version));
    if is_their_ancestor || (is_as_imported && !is_older) {
        Verdict::Update
    } else if is_older {
        Verdict::Outdated
    } else if has_common_past {
        Verdict::Conflict("it has changed both here and in the source")
    } else {
        Verdict::Conflict("another memory has that file name")
    }
}

#[cfg(test)]
mod tests {
    use memlamp_core::memory::Place;

    use super::*;

    /// Each letter is a version. The last of `theirs` arrives, and the last of `own` is here since time 5.
    fn verdict(theirs: &str, at: Option<Millis>, own: &str, imported: &[(&str, Millis)]) -> Verdict {
        let digests = |letters: &str| letters.chars().map(|letter| text::digest(letter.to_string())).collect();
        let (earlier, content) = theirs.split_at(theirs.len() - 1);
        let file = ImportedFile::new(Place::Personal, "a.md".into(), content.into());
        let file = ImportedFile { modified: at, earlier: digests(earlier), ..file };
        let own = own.len().checked_sub(1).map(|last| OwnFile {
            bytes: &own.as_bytes()[last..],
            modified: 5,
            versions: digests(own),
        });
        let version =
            |(letter, at): &(&str, Millis)| ImportedVersion { digest: text::digest(letter), modified: Some(*at) };
        judge(&file, own.as_ref(), &imported.iter().map(version).collect::<Vec<_>>())
    }

    #[test]
    fn a_file_is_updated_only_if_this_machine_has_nothing_of_its_own_in_it() {
        assert_eq!(verdict("a", Some(1), "", &[]), Verdict::Add);
        assert_eq!(verdict("b", None, "a", &[("a", 1)]), Verdict::Update);
        assert_eq!(verdict("ab", Some(2), "a", &[]), Verdict::Update);
        assert_eq!(verdict("aba", Some(3), "ab", &[("a", 1), ("b", 2)]), Verdict::Update);

        assert_eq!(verdict("a", Some(1), "ab", &[("a", 1), ("b", 2)]), Verdict::Present);
        assert_eq!(verdict("a", Some(9), "ac", &[("a", 1)]), Verdict::Present);
        assert_eq!(verdict("a", Some(9), "ac", &[]), Verdict::Present);
        assert_eq!(verdict("a", Some(1), "", &[("a", 1)]), Verdict::Present);
        assert_eq!(verdict("a", Some(1), "b", &[("b", 2)]), Verdict::Outdated);

        for (own, imported) in [("ac", &[("a", 1)][..]), ("ac", &[]), ("", &[("a", 1)]), ("z", &[])] {
            assert!(matches!(verdict("ab", Some(9), own, imported), Verdict::Conflict(_)), "{own}");
        }
    }
}
