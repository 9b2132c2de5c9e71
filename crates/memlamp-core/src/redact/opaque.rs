//! Tokens that nothing labels, told by how random they look.

use super::names::{self, is_among};
use super::values::{WINDOW, digits, is_hex, is_password_shaped, is_path, is_random, looks_secret};
use super::{Regime, Scan};

/// In tool text. A prompt's token must be half as long again.
const SHORTEST: usize = 16;
/// Shorter ones are abbreviated hashes and the names of build products.
const SHORTEST_HEX: usize = 24;
const GIT_HASH: usize = 40;

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let in_run = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-' | b'.' | b'~');
    let (mut start, mut url_end) = (0, 0);
    for length in text.as_bytes().split(|byte| !in_run(*byte)).map(<[u8]>::len) {
        let end = start + length;
        if length >= 3 && start >= url_end && text[start..].starts_with("//") && text[..start].ends_with(':') {
            let ends_url = |c: char| c.is_whitespace() || "\"'<>".contains(c);
            url_end = text[start..].find(ends_url).map_or(text.len(), |at| start + at);
        }
        let in_url = start < url_end;
        if length >= SHORTEST && (scan.regime == Regime::ToolText || !in_url) {
            find_in_run(scan, &text[start..end], in_url);
        }
        start = end + 1;
    }
    find_passwords(scan);
}

/// Words that look like what a person makes up: `Birch4417!` anywhere, and `walrus44177` in tool text.
fn find_passwords(scan: &mut Scan) {
    let text = scan.text;
    let separates = |byte: &u8| {
        !byte.is_ascii_alphanumeric() && !matches!(byte, b'!' | b'@' | b'#'..=b'&' | b'^' | b'*' | b'_' | b'-')
    };
    let mut start = 0;
    for length in text.as_bytes().split(separates).map(<[u8]>::len) {
        let end = start + length;
        if length >= 8 && text.as_bytes()[start..end].iter().any(u8::is_ascii_digit) {
            let (word, after) = (&text[start..end], &text[end..]);
            let is_syntax =
                after.starts_with(['=', '(', '.', '[']) && after[1..].starts_with(|c: char| !c.is_whitespace());
            let is_folder = after.starts_with('/') || text[..start].ends_with('/');
            let is_sure = scan.regime == Regime::ToolText || (digits(word) >= 3 && !word.contains(['_', '-']));
            if is_sure && is_password_shaped(word) && !is_syntax && !is_folder {
                scan.hide(word);
            } else if scan.regime == Regime::ToolText {
                for piece in word.split(['@', '%', '&']).filter(|piece| digits(piece) >= 5) {
                    hide_if_made_up(scan, piece);
                }
            }
        }
        start = end + 1;
    }
}

/// Hides a word of letters and digits, unless it is a hash, a test's name or a part of a path.
pub(super) fn hide_if_made_up<'a>(scan: &mut Scan<'a>, word: &'a str) {
    let after = scan.after(word);
    let is_part = scan.before(word).ends_with(['/', '\\', '.', '_', '-'])
        || after.starts_with(['/', '(', '_', '-'])
        || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let is_error_code = after.starts_with(": ") && !word.contains(char::is_lowercase);
    let is_numbered =
        is_error_code || names::words(word).any(|word| is_among(word, "test issue bug benchmark tmp bytes"));
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric()) && word.len() - digits(word) >= 4;
    if is_plain
        && !is_part
        && !is_numbered
        && !is_hex(word.trim_start_matches("0x"))
        && looks_secret(word)
        && !is_public(scan, word)
    {
        scan.hide(word);
    }
}

fn find_in_run<'a>(scan: &mut Scan<'a>, run: &'a str, in_url: bool) {
    let run = run.trim_end_matches('.');
    let mut tokens = run.split(|c| c == '.' || (in_url && c == '/')).filter(|part| is_opaque(part, scan.regime));
    let Some(first) = tokens.next() else { return };
    if (!in_url && run.contains('/') && is_path(run)) || is_public(scan, first) {
        return;
    }
    for token in std::iter::once(first).chain(tokens).collect::<Vec<_>>() {
        scan.hide(token);
    }
}

fn is_opaque(part: &str, regime: Regime) -> bool {
    let shortest = if regime == Regime::ToolText { SHORTEST } else { SHORTEST * 3 / 2 };
    if part.len() < shortest {
        return false;
    }
    let count = |is: fn(&u8) -> bool| part.bytes().filter(is).count();
    let rarer_case = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
    // Chance can make syllables, but a name in code does not change case this often.
    let is_jumbled = || {
        regime == Regime::ToolText
            && rarer_case * 3 >= part.len()
            && names::words(part).count() * 4 > part.len()
            && count(u8::is_ascii_alphanumeric) == part.len()
    };
    if rarer_case * 6 >= part.len() && part.len() >= shortest + 4 && (is_random(part) || is_jumbled()) {
        return true;
    }
    part.split(['-', '_', '+', '/', '~']).filter(|piece| piece.len() >= shortest).any(|piece| {
        let digits = piece.strip_prefix("0x").unwrap_or(piece);
        if is_hex(digits) {
            let has_letter = digits.contains(|c: char| c.is_ascii_alphabetic());
            // With a prefix such as `key_` or `tok-`, forty digits are no git hash.
            let is_git_hash = digits.len() == GIT_HASH && !names::words(part).next().is_some_and(is_token_prefix);
            return regime == Regime::ToolText && has_letter && digits.len() >= SHORTEST_HEX && !is_git_hash;
        }
        (regime == Regime::ToolText || piece.contains(char::is_numeric)) && is_random(piece)
    })
}

fn is_token_prefix(word: &str) -> bool {
    is_among(word, "sk tok api live") || names::label(word).is_some()
}

/// Whether the token, or the words just before it, say that it is a checksum or an id.
fn is_public(scan: &Scan, token: &str) -> bool {
    const CHECKSUMS: &str = "sha md h checksum digest integrity hash etag fingerprint commit blob tree";
    const ID_PREFIXES: &str = "toolu msg req call chatcmpl price prod cus sub evt";
    let (text, start) = (scan.text, scan.offset_of(token));
    let before = &text[text.ceil_char_boundary(start.saturating_sub(24))..start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let last_word =
        names::words(before).filter(|word| !is_among(word, "is 1 5 256 384 512")).last().unwrap_or_default();
    let prefix = token.split_once(['_', '-']).map_or("", |(prefix, _)| prefix);
    // `sha256sum` puts two spaces and a file's name after the digits.
    let after = &text[start + token.len()..text.floor_char_boundary(start + token.len() + WINDOW)];
    let names_file = after.strip_prefix("  ").and_then(|rest| rest.lines().next()).is_some_and(is_path);
    is_among(last_word, CHECKSUMS)
        || (scan.regime == Regime::Message && last_word.eq_ignore_ascii_case("id"))
        || is_among(prefix, "sha1 sha256 sha384 sha512")
        || (is_among(prefix, ID_PREFIXES) && token.len() <= 36 && !is_hex(&token[prefix.len() + 1..]))
        || (is_hex(token) && names_file)
}
