//! Values in tool text that are suspect for where they stand: in a dump of variables, or in a block of secrets.

use super::Scan;
use super::assignments::up_to_quote;
use super::joints::after_php_type;
use super::names::{self, Label, is_among, is_harmless_variable};
use super::values::{is_address, is_code, is_path, is_placeholder, looks_secret, window};

/// This many variables in a row are a dump.
const SHORTEST_DUMP: usize = 3;
/// What may stand between two variables of a dump, such as `declare -x` or a log's prefix, in bytes.
const WIDEST_GAP: usize = 60;
/// Capitals that begin a line of a log or of test results.
const STATUSES: &str = "error err warn warning info debug trace fatal panic fail failed pass passed ok skip skipped run \
    note todo fixme hint detail context important critical usage get post put patch delete head";

pub(super) fn find(scan: &mut Scan) {
    find_variables(scan);
    find_blocks(scan);
}

struct Variable<'a> {
    name: &'a str,
    value: &'a str,
    /// The value with all that follows it on its line, unless it is quoted.
    whole: &'a str,
}

fn find_variables(scan: &mut Scan) {
    let (text, mut row, mut done) = (scan.text, Vec::new(), 0);
    for (at, byte) in text.bytes().enumerate() {
        if !matches!(byte, b'=' | b':') || at < done {
            continue;
        }
        let Some(variable) = variable_at(scan, at) else { continue };
        let gap = text.get(done..scan.offset_of(variable.name)).unwrap_or_default();
        let previous_rest = row.last().map_or(0, |last: &Variable| last.whole.len() - last.value.len());
        // `A=1 B=2 make` is a command.
        let follows = gap.len() <= WIDEST_GAP + previous_rest
            && (gap.contains(['\0', ',']) || gap.contains("\\n") || gap.matches('\n').count() == 1);
        if !follows {
            hide_row(scan, &mut row);
        }
        done = scan.offset_of(variable.value) + variable.value.len();
        row.push(variable);
    }
    hide_row(scan, &mut row);
}

fn hide_row<'a>(scan: &mut Scan<'a>, row: &mut Vec<Variable<'a>>) {
    let is_dump = row.len() >= SHORTEST_DUMP;
    for Variable { name, value, whole } in row.drain(..) {
        if is_harmless_variable(name) || value.eq_ignore_ascii_case(name) {
            continue;
        }
        if is_dump && !is_harmless_value(value) {
            scan.hide(whole);
        } else if value.len() >= 8 && (looks_secret(value) || is_own_line(scan, name, value)) {
            scan.hide(value);
        }
    }
}

/// Whether `NAME=value` is all there is on its line, as in a dump that was filtered.
fn is_own_line(scan: &Scan, name: &str, value: &str) -> bool {
    let before = scan.before(name).rsplit('\n').next().unwrap_or_default();
    ["", "export "].contains(&before)
        && scan.after(name).starts_with('=')
        && window(scan.after(value)).trim_matches(['"', '\'']).is_empty()
        && !is_harmless_value(value)
        && !is_code(value)
}

/// The variable whose name, in capitals, ends before the `=` or `:` at `joint`.
fn variable_at<'a>(scan: &Scan<'a>, joint: usize) -> Option<Variable<'a>> {
    let before = scan.before(&scan.text[joint..]);
    let closed = before.trim_end_matches(' ').trim_end_matches(['"', '\'', '\\', ']']);
    let start = closed.trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let name = &closed[start.len()..];
    let is_part = start.ends_with(|c: char| c.is_ascii_lowercase() || c == '.') && !start.ends_with("\\n");
    if name.len() < 2 || name == "ID" || !name.starts_with(|c: char| c.is_ascii_uppercase()) || is_part {
        return None;
    }
    let after = &scan.text[joint + 1..];
    let is_shell = scan.text.as_bytes()[joint] == b'=' && closed.len() == before.len() && !after.starts_with('>');
    let rest =
        if is_shell { after } else { after.strip_prefix('>').unwrap_or(after).strip_prefix(' ').unwrap_or(after) };
    let rest = if is_shell {
        rest
    } else {
        after.strip_prefix('>').and_then(after_php_type).unwrap_or(rest.trim_start_matches(' '))
    };
    if rest.starts_with(['=', ':']) || start.ends_with("${") || is_among(name, STATUSES) {
        return None;
    }
    if let Some(quote) = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote)) {
        let value = up_to_quote(&rest[quote.len()..], quote);
        return Some(Variable { name, value, whole: value });
    }
    let is_quoted = is_shell && start.ends_with(['"', '\'']);
    let ends = |c: char| c.is_whitespace() || "\0\"'\\".contains(c);
    // What follows a colon may be turned down below, and must then not be read again for each colon in it.
    let value = if is_shell { rest } else { window(rest) }.split(ends).next().unwrap_or_default();
    let line = window(&rest[value.len()..]);
    let more = if is_quoted { line.split(['"', '\'']).next().unwrap_or_default() } else { line.trim_end() };
    // Words after a colon are a message, as in `ENOENT: no such file`.
    if !is_shell && (!more.is_empty() || is_code(value) || value.ends_with([',', ';'])) {
        return None;
    }
    let more = if more.contains(['=', '\\']) { "" } else { more };
    Some(Variable { name, value, whole: &rest[..value.len() + more.len()] })
}

fn is_harmless_value(value: &str) -> bool {
    let is_small_number = value.len() <= 5 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_computed = value.contains("$(") || value.contains("${");
    is_small_number || is_computed || is_placeholder(value) || is_path(value) || is_address(value)
}

/// Hides the values that are indented under a key such as `secrets:`, and those of a Kubernetes secret.
fn find_blocks(scan: &mut Scan) {
    let text = scan.text;
    let may_have_manifest = text.contains("Secret");
    for document in text.split("\n---") {
        let is_manifest = may_have_manifest && document.lines().filter_map(entry).any(|entry| entry.is_secret_kind());
        let mut block_indent = None;
        let mut variable = None;
        for line in document.lines().filter(|line| !line.trim().is_empty()) {
            let indent = line.len() - line.trim_start_matches([' ', '\t', '+']).len();
            let is_item = line[indent..].starts_with("- ");
            block_indent = block_indent.filter(|block| indent > *block || (indent == *block && is_item));
            let Some(Entry { key, value }) = entry(line) else {
                let item = unquoted(line[indent..].trim_start_matches("- "));
                if block_indent.is_some() && (is_manifest || looks_secret(item)) && !item.contains('=') {
                    scan.hide(item.trim_matches(['{', '}', '[', ']']));
                }
                continue;
            };
            if ["", "{", "[", "|", "|-", ">", ">-"].contains(&value) {
                let holds_secrets = || match names::label(key) {
                    Some(Label::Hint) => is_among(key, "keys tokens"),
                    label => label.is_some() || is_among(key, "env environment variables vars stringdata"),
                };
                if block_indent.is_none() && (holds_secrets() || (is_manifest && key == "data")) {
                    block_indent = Some(indent);
                }
                continue;
            }
            // `name: MAPS` and then `value: …` are one variable.
            let named = variable.take().filter(|_| key.eq_ignore_ascii_case("value"));
            if is_among(key, "name key") && !value.contains(char::is_lowercase) {
                variable = Some(value);
            }
            let is_secret = if is_manifest {
                !is_among(key, "apiversion kind name namespace type uid creationtimestamp resourceversion")
            } else if let Some(name) = named {
                !is_harmless_variable(name) && !is_harmless_value(value)
            } else {
                block_indent.is_some() && looks_secret(value) && !is_harmless_variable(&key.to_ascii_uppercase())
            };
            if is_secret && !is_placeholder(value) {
                scan.hide(value);
            }
        }
    }
}

/// A line of YAML, of JSON or of a table of settings.
struct Entry<'a> {
    key: &'a str,
    value: &'a str,
}

impl Entry<'_> {
    fn is_secret_kind(&self) -> bool {
        self.key == "kind" && ["Secret", "SecretList"].contains(&self.value)
    }
}

fn entry(line: &str) -> Option<Entry<'_>> {
    let line = line.trim_start_matches([' ', '\t', '+', '-', '"', '\'']);
    let (key, rest) = line.split_at(line.bytes().take_while(|byte| names::is_name_byte(*byte)).count());
    let rest = rest.trim_start_matches(['"', '\'']);
    let value = rest.strip_prefix(':').or_else(|| rest.trim_start().strip_prefix("= "))?;
    (!key.is_empty()).then(|| Entry { key, value: unquoted(value) })
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_end_matches(',').trim_matches(['"', '\''])
}
