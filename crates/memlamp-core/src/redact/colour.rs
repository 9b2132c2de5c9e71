//! A terminal's escape sequences, which can stand in the middle of a name or a token.

use std::borrow::Cow;

/// `text` without them, also where JSON or `cat -v` has spelled them out.
pub(super) fn strip(text: &str) -> Cow<'_, str> {
    const ESCAPES: [&str; 7] = ["\x1b", "\\u001b", "\\u001B", "\\x1b", "\\033", "\\e", "^["];
    let (mut plain, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices('[').filter(|(at, _)| *at > 0) {
        let Some(before) = text.get(done..at) else { continue };
        let Some(kept) = ESCAPES.iter().find_map(|escape| before.strip_suffix(escape)) else { continue };
        let parameters = text[at + 1..].bytes().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
        if text.as_bytes().get(at + 1 + parameters).is_some_and(u8::is_ascii_alphabetic) {
            // `tput sgr0` chooses the character set first.
            plain.push_str(kept.strip_suffix("\x1b(B").unwrap_or(kept));
            done = at + parameters + 2;
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(plain + &text[done..]) }
}
