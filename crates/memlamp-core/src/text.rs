//! Small operations on text.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// A file's bytes as text. A byte order mark chooses the encoding and is dropped.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The text of a file that is to be copied or written back, which must not lose a character on the way.
pub fn decode_whole<'a>(path: &std::path::Path, bytes: &'a [u8]) -> crate::Result<Cow<'a, str>> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    let Some(at) = text.find(|c| c == '\0' || (had_errors && c == char::REPLACEMENT_CHARACTER)) else {
        return Ok(text);
    };
    let cause = format!("{}: line {} is not UTF-8 text; save the file as UTF-8", path.display(), line_at(&text, at));
    Err(crate::Error::Invalid(cause))
}

/// `text` with a line feed alone at the end of each line.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// JavaScript cuts text by UTF-16 units, so its JSON can hold half of an emoji, which is not valid in a Rust string.
pub fn replace_lone_surrogates(json: &mut String) {
    const ESCAPE_LENGTH: usize = r"\ud83d".len();
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return;
    }
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?, 16).ok();
        match unit_at(at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(at + ESCAPE_LENGTH), Some(0xdc00..=0xdfff)) => {
                at += ESCAPE_LENGTH
            }
            Some(0xd800..=0xdfff) => json.replace_range(at..at + ESCAPE_LENGTH, r"\ufffd"),
            _ => {}
        }
        // Past the escaped character, which may be a backslash itself.
        at += 2;
    }
}

/// The number of the line that holds this byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

/// A short, stable fingerprint.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}

/// `text` in about `limit` bytes: its head and its tail, with a note of what was between them.
pub fn head_and_tail(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    // Cutting between words keeps half of a token from slipping past the pattern that matches the whole.
    let between_words = |at: &usize| text.as_bytes().get(*at).is_some_and(u8::is_ascii_whitespace);
    let half = limit.saturating_sub(NOTE_ROOM) / 2;
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    let head = (head.saturating_sub(half / 8)..=head).rev().find(between_words).unwrap_or(head);
    let tail = (tail..tail + half / 8).find(between_words).unwrap_or(tail);
    Cow::Owned(format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, text[tail..].trim_start()))
}

const NOTE_ROOM: usize = 40;

/// `text` on one line of at most `limit` characters, without control characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let (mut line, mut length) = (String::with_capacity(text.len().min(limit)), 0);
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
        let gap = usize::from(length > 0);
        // No more of a word is looked at than could fit.
        let word = &word[..word.ceil_char_boundary(limit.saturating_add(1).saturating_mul(4).min(word.len()))];
        line.extend([&" "[..gap], word]);
        length += gap + word.chars().count();
        if length > limit {
            let kept = || line.char_indices().take(limit).enumerate();
            let last_space = kept().filter(|(count, (_, c))| *c == ' ' && *count > limit * 2 / 3).last();
            line.truncate(last_space.or_else(|| kept().last()).map_or(0, |(_, (at, _))| at));
            return line + "…";
        }
    }
    line
}

/// The length to cut texts to so that together they fit `budget`. Short ones leave their share to long ones.
pub fn fair_share(budget: usize, lengths: impl Iterator<Item = usize>) -> usize {
    let mut lengths: Vec<_> = lengths.collect();
    lengths.sort_unstable();
    let mut left = budget;
    for (position, length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - position);
        if *length > share {
            return share;
        }
        left -= length;
    }
    budget
}

/// A path or a name as one word of a command that the user may paste.
pub fn argument(word: impl AsRef<std::ffi::OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    if cfg!(windows) && !word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
        return format!("\"{word}\"");
    }
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

/// `1 memory`, `2 memories`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_is_cut_between_words_where_that_loses_little() {
        assert_eq!(one_line(" one\ttwo\r\n three ", 13), "one two three");
        assert_eq!(one_line("one two three four", 15), "one two three…");
        assert_eq!(one_line("a 語語語語語語語語", 6), "a 語語語…");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn cut_text_stays_within_its_limit(text in "[a 語\n]{0,600}", limit in 40usize..400) {
            prop_assert!(head_and_tail(&text, limit).len() <= limit);
            prop_assert!(one_line(&text, limit).chars().count() <= limit);
        }
    }
}
