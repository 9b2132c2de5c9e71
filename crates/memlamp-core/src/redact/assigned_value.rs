//! Whether the value of a telling name is the secret itself, or code or a remark about it.

use super::joints::Joint;
use super::names::{self, Label, Name, is_among};
use super::values::{self, is_code, is_remark, looks_secret, window};
use super::{Regime, Scan};

/// Whether this is the name of something that holds a secret, as `new_password` and `API_TOKEN` are.
pub(super) fn is_identifier(value: &str) -> bool {
    let is_constant = value.contains('_') && !value.contains(char::is_lowercase);
    value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && (is_constant || names::words(value).any(|word| names::label(word).is_some() || is_among(word, "hash")))
}

/// A value that is enough for a name which only hints at a secret.
fn suits_hint(name: Name, value: &str) -> bool {
    let is_password = is_among(name.text, "pass pw pwd") && name.text != "PASS";
    let is_pin = names::words(name.text).last().is_some_and(|word| is_among(word, "pin otp"));
    if is_pin && value.len() >= 4 && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return true;
    }
    let digits = values::digits(value);
    let is_slug = value.contains(['-', '_', ':']) && !values::is_random(value);
    name.text != "PASS" && looks_secret(value) && (is_password || (value.len() >= 10 && digits >= 2 && !is_slug))
}

/// Whether this is `MAPS_KEY=word` in tool text, or `PASS=word` anywhere.
fn is_hinted_variable(regime: Regime, name: Name, joint: Joint, value: &str) -> bool {
    let is_key = regime == Regime::ToolText && !name.text.starts_with('-') && !name.text.ends_with("TOKENS");
    joint == Joint::Literal && value.len() >= 6 && (is_key || name.text == "PASS")
}

pub(super) fn is_quoted_secret(regime: Regime, name: Name, joint: Joint, value: &str, quote: &str) -> bool {
    // In `input("Password: ")` the quote closes a text.
    if value.starts_with([')', ',', ';', ' ']) || value.starts_with("\\n") {
        return false;
    }
    if name.label == Label::Hint {
        let is_password = is_among(name.text, "pass pw pwd") && joint == Joint::Assignment && value.len() >= 4;
        return suits_hint(name, value)
            || is_hinted_variable(regime, name, joint, value)
            || (is_password && !value.contains(' '));
    }
    if looks_secret(value) {
        return joint != Joint::Argument || !value.contains(['_', '-']) || values::is_random(value);
    }
    let is_mention = regime == Regime::Message && (quote == "`" || is_identifier(value) || is_remark(value));
    if joint == Joint::Argument || is_mention {
        return false;
    }
    match name.label {
        Label::Password => value.len() >= 3 && !(value.contains(' ') && value.to_lowercase().contains("password")),
        _ if regime == Regime::ToolText => value.len() >= 6 && !value.to_lowercase().contains(" token"),
        _ => value.len() >= 8 && !value.contains(' '),
    }
}

pub(super) fn is_bare_secret(scan: &Scan, name: Name, joint: Joint, value: &str) -> bool {
    let is_tool_text = scan.regime == Regime::ToolText;
    if name.label == Label::Hint && !(is_among(name.text, "pass") && name.text != "PASS" && starts_line(scan, name)) {
        return suits_hint(name, value) || is_hinted_variable(scan.regime, name, joint, value);
    }
    let is_password = matches!(name.label, Label::Password | Label::Hint);
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    if matches!(joint, Joint::Literal | Joint::Element) {
        let reads_variable = is_code(value) && value.to_ascii_lowercase().contains("env");
        let is_mention = !is_tool_text && !is_password && (is_identifier(value) || is_remark(value));
        return !reads_variable && !is_mention && value.len() >= if is_password && !is_number { 3 } else { 6 };
    }
    let rest = window(scan.after(value));
    if looks_secret(value) {
        // `token: token2,` passes a variable on.
        let digits = values::digits(value);
        return !(digits == 1
            && rest.starts_with([',', ';', ')'])
            && is_identifier(value.trim_end_matches(char::is_numeric)));
    }
    if is_number {
        return value.len() >= if name.label == Label::Password { 4 } else { 12 };
    }
    if value.len() < 4 || is_code(value) || is_remark(value) || !value.starts_with(char::is_alphanumeric) {
        return false;
    }
    // What is left is made of words, and is a secret only where a file of settings or a command would have one.
    let is_flag = name.text.starts_with("--");
    let is_passphrase = value.matches('-').count() >= 3;
    let is_query = scan.before(value).ends_with('=') && scan.before(name.text).ends_with(['?', '&', ';']);
    let ends_line = rest.trim_matches([' ', '|', '│']).is_empty() || rest.starts_with(" #");
    let is_type = value.starts_with(char::is_uppercase) && (names::words(value).count() > 1 || joint == Joint::Gap);
    let is_setting = ends_line && !is_type && starts_line(scan, name);
    if is_identifier(value) && (value.contains('_') || value.contains(char::is_uppercase) || !is_setting) {
        return false;
    }
    if is_tool_text {
        // `password=word` in a log or an argument, and `password: word,` in a list of fields.
        let is_field = is_password
            && !is_type
            && (ends_line || scan.before(value).ends_with(['=', ':']) || rest.starts_with([',', '}']));
        is_flag || is_query || is_setting || is_passphrase || is_field || is_phrase(scan, name, joint)
    } else {
        is_password && (is_query || is_passphrase || (is_setting && joint == Joint::Assignment && value.len() >= 6))
    }
}

/// Whether no word comes right before `name`, as one does in `invalid token: expired`.
fn starts_line(scan: &Scan, name: Name) -> bool {
    let is_member = name.text.starts_with("self.") || name.text.starts_with("this.");
    !is_member && !scan.before(name.text).trim_end_matches(' ').ends_with(char::is_alphabetic)
}

/// Whether the rest of the line is one password with spaces in it, as it is in YAML.
pub(super) fn is_phrase(scan: &Scan, name: Name, joint: Joint) -> bool {
    let Some(line) = window(scan.after(name.text)).strip_prefix(": ") else { return false };
    scan.regime == Regime::ToolText
        && name.label == Label::Password
        && joint == Joint::Assignment
        && scan.before(name.text).rsplit('\n').next().is_some_and(|indent| indent.trim().is_empty())
        && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b' ')
}
