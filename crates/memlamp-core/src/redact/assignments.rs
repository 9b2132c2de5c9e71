//! A value that syntax joins to a telling name: in code, settings, flags, headers, XML and rows of two cells.

use super::Scan;
use super::assigned_value::{is_bare_secret, is_identifier, is_phrase, is_quoted_secret};
use super::joints::{Joint, joint};
use super::names::{self, Label, Name, is_among};
use super::values::{is_address, is_code, is_path, is_placeholder, is_remark, looks_secret, window};

const SCHEMES: &str = "bearer basic token digest apikey api-key key bot negotiate ntlm oauth ssws splunk";

/// Hides the value of `name`, if it has one that may be a secret. Returns where that value ends.
pub(super) fn find<'a>(scan: &mut Scan<'a>, name: Name<'a>) -> Option<usize> {
    let own_value = joint(scan, name).and_then(|(joint, rest)| hide_value(scan, name, joint, rest));
    own_value.or_else(|| find_in_pair(scan, name))
}

/// The same for a value that stands apart from the name, as `value` does in `{"name": "TOKEN", "value": "…"}`.
fn find_in_pair<'a>(scan: &mut Scan<'a>, name: Name<'a>) -> Option<usize> {
    const REACH: usize = 120;
    let after = scan.after(name.text);
    let before = scan.before(name.text).trim_end_matches(|c: char| c == '/' || c.is_ascii_alphanumeric());
    let is_itself_a_value = before.trim_end_matches([' ', '\\']).ends_with(['"', '\'', ':', '=', '>']);
    if !is_itself_a_value || !after.starts_with(['"', '\'', '\\', '<', '\n', '\r', ',']) {
        return None;
    }
    for word in names::words(&after[..after.floor_char_boundary(REACH)]) {
        if is_among(word, "name key variable") && !scan.before(word).ends_with("</") {
            break;
        }
        if is_among(word, "value default string content") && !scan.after(word).starts_with("From") {
            let word = Name { text: word, ..name };
            if let Some((joint, rest)) = joint(scan, word).filter(|(joint, _)| *joint != Joint::Argument) {
                return hide_value(scan, word, joint, rest);
            }
        }
    }
    None
}

fn hide_value<'a>(scan: &mut Scan<'a>, name: Name<'a>, joint: Joint, rest: &'a str) -> Option<usize> {
    let unwrapped = ["[ ", "[", "Some(", "b", "r", "f", "@"].iter().find_map(|prefix| rest.strip_prefix(prefix));
    let is_list = rest.starts_with('[');
    let rest = unwrapped.filter(|inner| inner.starts_with(['"', '\''])).unwrap_or(rest);
    let quotes = ["\"\"\"", "\\\\\\\"", "\\\"", "\"", "'", "`", "&quot;", "“"];
    let quote = quotes.into_iter().find(|quote| rest.starts_with(quote));
    let mut rest = &rest[quote.map_or(0, str::len)..];
    let scheme = window(rest).split_once(' ').filter(|(word, _)| is_among(word, SCHEMES));
    let has_scheme = scheme.is_some() && name.label != Label::Password;
    if let Some((word, _)) = scheme.filter(|_| has_scheme) {
        rest = &rest[word.len() + 1..];
    }
    let is_cookie = name.label == Label::Cookie && is_cookie_list(window(rest));
    // The quote that opens `-H 'Cookie: a="b"'` is the one that ends it.
    let outer_quote = scan.before(name.text).chars().next_back().filter(|c| "\"'".contains(*c));
    let extent = |text: &'a str| match quote {
        Some(quote) => up_to_quote(text, if quote == "“" { "”" } else { quote }),
        None if joint == Joint::Element => text.split(['<', ']', '\n']).next().unwrap_or_default().trim_end(),
        None if is_cookie => text.split(|c| "\r\n`".contains(c) || Some(c) == outer_quote).next().unwrap_or_default(),
        None => bare_value(text, joint),
    };
    let value = extent(window(rest));
    let is_secret = if is_cookie {
        true
    } else if is_placeholder(value) || is_path(value) || is_address(value) {
        false
    } else if has_scheme {
        looks_secret(value) || (value.len() >= 8 && !is_remark(value) && !is_identifier(value) && !is_code(value))
    } else if let Some(quote) = quote {
        is_quoted_secret(scan.regime, name, joint, value, quote)
    } else {
        is_bare_secret(scan, name, joint, value)
    };
    if !is_secret {
        return None;
    }
    let mut value = extent(rest);
    if is_list && let Some(end) = window(rest).find(']').filter(|end| *end > value.len()) {
        value = rest[..end].trim_end_matches(['"', '\'', ' ', ',']);
    } else if quote.is_none() && is_phrase(scan, name, joint) && window(rest).len() > value.len() {
        value = window(rest).trim_end();
    }
    scan.hide(value);
    Some(scan.offset_of(value) + value.len())
}

fn is_cookie_list(line: &str) -> bool {
    let Some((name, rest)) = line.split_once('=') else { return false };
    let value = rest.split([';', ' ', '\'', '`']).next().unwrap_or_default().trim_matches('"');
    let has_value = rest.contains("; ") || (value.len() >= 6 && !is_placeholder(value));
    name.bytes().all(names::is_name_byte) && has_value && !is_among(name, "samesite max-age path domain")
}

/// `text` as far as `quote` or the end of the line. A quote after a backslash does not count.
pub(super) fn up_to_quote<'a>(text: &'a str, quote: &str) -> &'a str {
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        if c == '\n' || (!is_escaped && text[at..].starts_with(quote)) {
            return &text[..at];
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    text
}

fn bare_value(text: &str, joint: Joint) -> &str {
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        // Inside a password these are ordinary characters. Before a space or the next `name=` they end it.
        let separates = || {
            let name = rest.bytes().take(40).take_while(|byte| names::is_name_byte(*byte) || *byte == b' ').count();
            rest.is_empty() || rest.starts_with([' ', '\n', '\r', '&', '"']) || rest[name..].starts_with('=')
        };
        let is_escape = c == '\\' && rest.starts_with(['n', 'r', '"']);
        if c.is_whitespace() || "\"'`\0".contains(c) || is_escape || ("&;,".contains(c) && separates()) {
            return trim_closers(&text[..at], joint);
        }
    }
    trim_closers(text, joint)
}

fn trim_closers(value: &str, joint: Joint) -> &str {
    let is_balanced = value.contains(['(', '[', '{']);
    if is_balanced || joint == Joint::Literal { value } else { value.trim_end_matches([')', '}', ']', '.', ':']) }
}
