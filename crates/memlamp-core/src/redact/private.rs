//! `<private>…</private>`: text that the user keeps from memlamp.

use std::borrow::Cow;
use std::cell::OnceCell;

/// `text` without its private parts. Tags may nest and be in any letter case; an unclosed one runs to the end.
pub fn strip(text: &str) -> Cow<'_, str> {
    let (mut kept, mut depth, mut from) = (String::new(), 0usize, None);
    let last_closing_tag = OnceCell::new();
    for (start, _) in text.match_indices('<') {
        let Some((opens, length)) = tag(&text[start..]) else { continue };
        let is_closed = || *last_closing_tag.get_or_init(|| find_last_closing_tag(text)) > Some(start);
        if depth == 0 && is_type_argument(text, start) && !is_closed() {
            continue;
        }
        if opens {
            if depth == 0 {
                kept.push_str(&text[from.unwrap_or(0)..start]);
            }
            depth += 1;
            from = Some(text.len());
        } else if depth > 0 {
            depth -= 1;
            if depth == 0 {
                from = Some(start + length);
            }
        }
    }
    from.map_or(Cow::Borrowed(text), |from| Cow::Owned(kept + &text[from..]))
}

/// `PKey<Private>` is code, unless something closes it.
fn is_type_argument(text: &str, start: usize) -> bool {
    let name = &text[text[..start].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len()..start];
    text[start..].starts_with("<Private>") && name.starts_with(|c: char| c.is_ascii_uppercase())
}

fn find_last_closing_tag(text: &str) -> Option<usize> {
    text.rmatch_indices('<').map(|(at, _)| at).find(|at| tag(&text[*at..]).is_some_and(|(opens, _)| !opens))
}

/// Whether the tag at the start of `text` opens, and its length.
fn tag(text: &str) -> Option<(bool, usize)> {
    let inside = text[1..].trim_start_matches(' ');
    let name = inside.strip_prefix('/').unwrap_or(inside).trim_start_matches(' ');
    let (word, rest) = name.split_at_checked("private".len())?;
    let rest = word.eq_ignore_ascii_case("private").then_some(rest)?.trim_start().strip_prefix('>')?;
    Some((!inside.starts_with('/'), text.len() - rest.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn private_text_is_dropped() {
        for (text, expected) in [
            ("a <private>b</private> c <PRIVATE >d\ne</Private> f", "a  c  f"),
            ("a <private>b <private>c</private> d</private> e", "a  e"),
            ("a <private>b", "a "),
            ("PKey<Private> a Name<Private>b</private>", "PKey"),
            ("PKey<Private> a", "PKey<Private> a"),
            ("a </private> Vec<PrivateKey> <私>", "a </private> Vec<PrivateKey> <私>"),
        ] {
            assert_eq!(super::strip(text), expected);
        }
    }
}
