//! A secret that a sentence announces: "the password for staging is …", "use … as the token".

use super::assigned_value::is_identifier;
use super::names::{Label, Name, is_among};
use super::values::{
    digits, is_address, is_code, is_hash_or_uuid, is_hex, is_password_shaped, is_path, is_placeholder, is_random,
    is_remark, looks_secret, window,
};
use super::{Regime, Scan, opaque};

/// How far a secret may be from the word that announces it, in words and in bytes.
const MOST_WORDS: usize = 9;
const REACH: usize = 160;
/// Words after which a value is given.
const LINKS: &str = "is was are be to now it's its use try ist est es = - – — -> => → /";

/// Hides what `name` announces. If that is longer than the stretch that was looked at, returns where it ends.
pub(super) fn find<'a>(scan: &mut Scan<'a>, name: Name<'a>) -> Option<usize> {
    let is_test_result = name.text == "PASS" || scan.before(name.text).ends_with('/');
    if scan.regime == Regime::ToolText && !is_test_result {
        find_nearby(scan, name);
    }
    let rest = scan.after(name.text);
    let rest = rest.strip_prefix("'s").unwrap_or(rest).trim_start_matches(['"', '\'', '`', '*']);
    if is_test_result || !rest.starts_with([' ', ':', '\n', '\r', '\t', ',', '.', '?', ')']) && !rest.is_empty() {
        return None;
    }
    find_before(scan, name);
    // "The password manager is …" does not give a password.
    let next_word = window(rest).split(' ').nth(1).filter(|_| rest.starts_with(' ')).unwrap_or_default();
    let is_about_something_else = !next_word.is_empty()
        && next_word.bytes().all(|byte| byte.is_ascii_lowercase())
        && !is_among(next_word, LINKS)
        && !is_among(next_word, "for of on in at from you we will should would has set value changed reset here");
    let (mut previous, mut is_linked) = (name.text, true);
    for (count, raw) in rest[..rest.floor_char_boundary(REACH)].split_ascii_whitespace().take(MOST_WORDS).enumerate() {
        let between = &scan.text[scan.offset_of(previous) + previous.len()..scan.offset_of(raw)];
        if between.contains('\n') && !is_linked {
            return None;
        }
        let word = bare(raw);
        let is_own_line = scan.after(raw).starts_with(['\n', '\r']) || scan.after(raw).is_empty();
        let is_given = is_linked && (!between.contains('\n') || is_own_line);
        let is_quoted_word = is_given && count > 0 && raw.starts_with(['"', '\'', '“']) && is_among(previous, "is to");
        let is_secret = if is_quoted_word && name.label == Label::Password {
            word.len() >= 4 && !is_remark(word) && !is_placeholder(word)
        } else if is_given && is_own_line && count > 0 && is_reported_password(scan.regime, name, word) {
            true
        } else {
            let may_be_name = digits(word) <= 1 || !word.contains(char::is_lowercase);
            is_announced(scan.regime, name, word, is_given && !(is_about_something_else && may_be_name))
        };
        if is_secret && !is_among(bare(previous), "commit hash sha id revision") {
            // The word may go on past the stretch that was looked at.
            let whole = scan.text[scan.offset_of(word)..].split_ascii_whitespace().next().unwrap_or(word);
            let is_cut = whole.len() > raw.len();
            scan.hide(if is_cut { bare(whole) } else { word });
            return is_cut.then(|| scan.offset_of(whole) + whole.len());
        }
        if raw.ends_with(['.', ';']) {
            return None;
        }
        is_linked = raw.ends_with(':') || raw.starts_with("```") || is_among(raw, LINKS);
        previous = raw;
    }
    None
}

/// Whether a program's line, such as "the root password is set to …", ends in the password. It may be a plain word.
fn is_reported_password(regime: Regime, name: Name, word: &str) -> bool {
    let is_other =
        || is_remark(word) || is_placeholder(word) || is_path(word) || is_address(word) || is_identifier(word);
    let is_word = word.len() >= 8 && word.starts_with(char::is_alphanumeric) && !is_code(word);
    regime == Regime::ToolText && name.label == Label::Password && is_word && !is_other()
}

/// In tool text the syntax does not matter: a made-up word on the line of a telling name goes.
fn find_nearby<'a>(scan: &mut Scan<'a>, name: Name<'a>) {
    let before = scan.before(name.text).rsplit('\n').next().unwrap_or_default();
    let fewest_digits = if name.label == Label::Hint { 3 } else { 2 };
    for stretch in [before, window(scan.after(name.text))] {
        for word in stretch.split(|c: char| !c.is_ascii_alphanumeric()) {
            // A word at the edge of the stretch may be a part of a longer one.
            let is_whole = || {
                !scan.before(word).ends_with(char::is_alphanumeric)
                    && !scan.after(word).starts_with(char::is_alphanumeric)
            };
            if word.len() >= 8 && digits(word) >= fewest_digits && is_whole() {
                opaque::hide_if_made_up(scan, word);
            }
        }
    }
}

/// "… is the password" and "… as my API key".
fn find_before<'a>(scan: &mut Scan<'a>, name: Name<'a>) {
    let line = scan.before(name.text).rsplit('\n').next().unwrap_or_default();
    let mut words = line.split_ascii_whitespace().rev().take(5);
    if words.any(|word| is_among(word, "is as for"))
        && let Some(word) = words.next().map(bare)
        && !is_hash_or_uuid(word)
        && is_announced(scan.regime, name, word, name.label == Label::Password && word.len() >= 8)
    {
        scan.hide(word);
    }
}

/// `word` without the quotes and the punctuation around it.
fn bare(word: &str) -> &str {
    let word = word.trim_start_matches(['"', '\'', '`', '(', '*', '“', '‘']);
    word.trim_end_matches(['"', '\'', '`', ')', '*', '”', '’', '>', ',', '.', ';', ':', '?'])
}

/// `is_given` says that the word stands where the value would, and not just in the same sentence.
fn is_announced(regime: Regime, name: Name, word: &str, is_given: bool) -> bool {
    let is_password = name.label == Label::Password || (is_among(name.text, "pass pw pwd") && is_given);
    if is_given && name.text == "PIN" && word.len() >= 4 && digits(word) == word.len() {
        return true;
    }
    if word.len() < 6 {
        return false;
    }
    if is_given && name.label == Label::Password && word.bytes().all(|byte| byte.is_ascii_digit()) {
        return true;
    }
    let is_passphrase = word.matches('-').count() >= 3 && word.len() >= 20 && !word.contains(['/', '.']);
    if is_given && is_password && is_passphrase {
        return true;
    }
    if word.trim_end_matches('=').contains(['=', '"', '(', '[', '{', '<', ',']) || !looks_secret(word) {
        return false;
    }
    if is_hash_or_uuid(word) {
        return is_given && (is_password || (word.len() > 12 && name.text != "keys"));
    }
    let digits = digits(word);
    let is_name = word.contains(['-', '_', ':', '#']) && digits <= 4 && !is_random(word);
    let is_long = word.len() >= if is_hex(word) { 20 } else { 14 };
    if is_password_shaped(word) || (is_long && digits > 0 && is_random(word)) {
        return true;
    }
    match name.label {
        _ if !is_given => false,
        _ if is_password => !is_name || regime == Regime::ToolText || word.contains(char::is_lowercase),
        Label::Hint => word.len() >= 12 && digits >= 4 && !word.contains(['-', '_', ':']),
        _ => !is_name && word.len() >= 10 && (digits >= 2 || is_random(word)),
    }
}
