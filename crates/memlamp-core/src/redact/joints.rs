//! The syntax between a name and its value.

use super::names::{self, Label, Name, is_among};
use super::values::{self, looks_secret, window};
use super::{Regime, Scan};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joint {
    /// `NAME=` or `--name=`, after which nearly anything is the value itself.
    Literal,
    /// `<name>`, with a closing tag after the value.
    Element,
    /// `:`, `=` and their like, after which an unquoted value may be code.
    Assignment,
    /// The edge of a table's cell, or the space after a flag.
    Gap,
    /// A comma, a bracket, a comparison or a default. Only a quoted value counts.
    Argument,
}

/// What joins `name` to a value, and the text from that value on.
pub(super) fn joint<'a>(scan: &Scan<'a>, name: Name<'a>) -> Option<(Joint, &'a str)> {
    let after = scan.after(name.text);
    if let Some(value) = php_value(after) {
        return Some((Joint::Assignment, value));
    }
    let closed = after.strip_prefix("&quot;").unwrap_or(after);
    let closed = &closed[closed.bytes().take(4).take_while(|byte| b"\\\"'`*[])".contains(byte)).count()..];
    let rest = skip_blanks(closed);
    let (gap, is_flag) = (&closed[..closed.len() - rest.len()], name.text.starts_with('-'));
    let before = scan.before(name.text);
    if let Some(content) = element_content(before, after) {
        return Some((Joint::Element, content));
    }
    for operator in ["===", "!==", "==", "!=", "||", "??", "or ", ",", "("] {
        if let Some(value) = rest.strip_prefix(operator) {
            let is_variable = !name.text.contains(char::is_lowercase) && closed.len() < after.len();
            let is_setter = operator == "(" && names::words(name.text).any(|word| is_among(word, "set with"));
            let is_field = name.label == Label::Password && scan.regime == Regime::ToolText;
            let is_first_argument = ["(\"", "('"].iter().any(|start| before.trim_end_matches('#').ends_with(start));
            // `setenv("TOKEN", …)` and `fill("#password", …)` give the name its value.
            let is_pair = operator == "," && is_first_argument && (is_variable || is_field);
            let joint = if is_setter || is_pair { Joint::Assignment } else { Joint::Argument };
            let value = skip_blanks(value);
            return value.starts_with(['"', '\'']).then_some((joint, value));
        }
    }
    if rest.starts_with("::") || rest.starts_with("://") {
        let converted = after_conversion(rest).filter(|_| scan.regime == Regime::ToolText);
        return converted.map(|value| (Joint::Assignment, value));
    }
    for operator in [":=", "<-", "=>", "?=", ":-", "=", ":", "：", "%3D", "%3d"] {
        let Some(value) = rest.strip_prefix(operator) else { continue };
        let is_variable = is_flag || !name.text.contains(char::is_lowercase);
        if operator == "=" && gap.is_empty() && is_variable {
            return Some((Joint::Literal, value));
        }
        let value = skip_blanks(value.strip_prefix("** ").unwrap_or(value));
        let value = wrapped(after_type(value).filter(|_| operator == ":").unwrap_or(value));
        let converted = after_conversion(value).filter(|_| scan.regime == Regime::ToolText);
        return Some((Joint::Assignment, converted.unwrap_or(value)));
    }
    if let Some(value) = rest.strip_prefix(['|', '│']) {
        return Some((Joint::Gap, skip_blanks(value)));
    }
    if gap.is_empty() || before.ends_with('/') {
        return None;
    }
    if let Some(value) = after_type(rest).filter(|_| !is_flag) {
        return Some((Joint::Assignment, value));
    }
    let is_directive = name.text.contains(['_', '.']) || is_among(name.text, "requirepass masterauth rootpw bindpw");
    let is_gap = is_flag || gap != " " || (is_directive && scan.regime == Regime::ToolText);
    let value = if is_flag { rest.strip_prefix("\\\n").map_or(rest, skip_blanks) } else { rest };
    if is_gap {
        return (!value.starts_with('-')).then_some((Joint::Gap, value));
    }
    let is_sql = name.text == "PASSWORD" || (name.label == Label::Password && scan.regime == Regime::ToolText);
    rest.starts_with(['"', '\'']).then_some((if is_sql { Joint::Assignment } else { Joint::Argument }, rest))
}

/// The value after a name that `var_dump` or `serialize` printed, or `print_r` for a field that is not public.
fn php_value(after: &str) -> Option<&str> {
    if let Some(sized) = after.strip_prefix("\";s:") {
        return sized.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(':');
    }
    if !after.starts_with(['"', ':']) {
        return None;
    }
    let (visibility, _) = window(after).split_once(']')?;
    let value = after[visibility.len() + 1..].trim_start_matches(' ').strip_prefix("=>")?;
    let is_hidden = visibility.ends_with(":protected") || visibility.ends_with(":private");
    after_php_type(value).filter(|_| is_hidden || visibility == "\"").or(is_hidden.then(|| skip_blanks(value)))
}

/// What follows `string(9) `, which may stand on the next line.
pub(super) fn after_php_type(text: &str) -> Option<&str> {
    let sized =
        skip_blanks(text.strip_prefix("\r\n").or(text.strip_prefix('\n')).unwrap_or(text)).strip_prefix("string(")?;
    sized.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(") ")
}

/// The content of the XML element whose name is between `before` and `after`. `Vec<Token>` has none.
fn element_content<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let before = before.strip_suffix(':').map_or(before, |prefix| prefix.trim_end_matches(char::is_alphanumeric));
    before.strip_suffix('<')?;
    let content = wrapped(&after[window(after).find('>')? + 1..]);
    let content = content.strip_prefix("<![CDATA[").unwrap_or(content);
    let reach = &content[..content.floor_char_boundary(values::WINDOW)];
    reach.find('<').is_none_or(|at| reach[at..].starts_with("</")).then_some(content).filter(|_| reach.contains("</"))
}

fn skip_blanks(text: &str) -> &str {
    &text[text.bytes().take(values::WINDOW).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

/// What follows `&str = `.
fn after_type(text: &str) -> Option<&str> {
    let text = text.strip_prefix("&'static ").unwrap_or(text);
    let length = text.bytes().take(24).take_while(|byte| byte.is_ascii_alphanumeric() || b"&<>[]?".contains(byte));
    text[length.count()..].strip_prefix(" = ").filter(|value| value.starts_with(['"', '\'']))
}

/// The quoted text in `String::from("…")`, `[]byte("…")` or another call that only converts it.
fn after_conversion(text: &str) -> Option<&str> {
    let (callee, _) = window(text).split_once('(')?;
    let is_conversion = !callee.trim_start_matches("new ").contains(' ')
        && names::words(callee)
            .last()
            .is_some_and(|word| is_among(word, "from new of byte bytes str crypt hash encode"));
    Some(&text[callee.len() + 1..]).filter(|argument| is_conversion && argument.starts_with(['"', '\'']))
}

/// Moves on to the next line, if the value is there and stands alone.
fn wrapped(text: &str) -> &str {
    let line = window(text);
    if !["", "(", "[", "\\", "|", "|-", ">", ">-"].contains(&line.trim_end()) {
        return text;
    }
    let is_block = line.starts_with(['|', '>']);
    let next = text[line.len()..].strip_prefix('\r').unwrap_or(&text[line.len()..]);
    let Some(next) = next.strip_prefix('\n') else { return text };
    let value = skip_blanks(next.strip_prefix('+').unwrap_or(next));
    let line = window(value).trim_end();
    let is_quoted = line.starts_with(['"', '\'']) && !line.contains("\":") && !line.contains("':");
    if is_block || is_quoted || (looks_secret(line) && !line.ends_with(':')) { value } else { text }
}
