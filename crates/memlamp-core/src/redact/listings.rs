//! What a diff, a search or a listing of several files printed from a secret file.

use super::files::is_secret_in_any_text as is_secret_file;
use super::names::{self, is_among};
use super::values::{looks_secret, window};
use super::{Regime, Scan};

/// How far into a line a file's name may reach, in bytes.
const LONGEST_PATH: usize = 400;

/// Whose lines these are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Ordinary,
    /// Between the name of a secret file in a diff and its first hunk.
    DiffHeader,
    Hunk,
    /// Under `==> .env <==`, where every line is the file's.
    Banner,
    /// Under a secret file's name, which may also be one entry in a list of files.
    Heading,
}

pub(super) fn find(scan: &mut Scan) {
    let (mut section, mut margin) = (Section::Ordinary, 0);
    for line in scan.text.lines() {
        // A commit graph, a quotation or a log may put a margin before each line of a diff.
        if let Some(width) = window(line).find("diff --git ") {
            margin = width;
        } else if !matches!(section, Section::DiffHeader | Section::Hunk) {
            margin = 0;
        }
        let line = line.get(margin..).unwrap_or(line);
        if matches!(section, Section::Ordinary | Section::Heading)
            && let Some(content) = after_file_name(line, scan.regime)
        {
            scan.hide(content.trim_end());
            continue;
        }
        if let Some(next) = section_begun_by(line, section, scan.regime) {
            section = next;
            continue;
        }
        let was_in_diff = matches!(section, Section::DiffHeader | Section::Hunk);
        let content = match section {
            Section::Ordinary => None,
            Section::DiffHeader | Section::Hunk => in_diff(line, &mut section),
            Section::Banner => Some(line),
            Section::Heading => under_heading(line, &mut section),
        };
        if let Some(content) = content.or_else(|| after_file_name(line, scan.regime).filter(|_| was_in_diff)) {
            scan.hide(content.trim_end());
        }
    }
}

fn section_begun_by(line: &str, current: Section, regime: Regime) -> Option<Section> {
    if line.len() > 2 * LONGEST_PATH {
        return None;
    }
    let names_secret = || line.split([' ', '\t', '"', '\'', ',', ':', '`']).any(is_secret_file);
    let either = |is_secret: bool, section: Section| Some(if is_secret { section } else { Section::Ordinary });
    let is_banner = ["==> ", "=== ", "--- ", "### "].iter().any(|start| line.starts_with(start))
        && ["<==", "==", "--", "##"].iter().any(|end| line.ends_with(end));
    if is_banner && regime == Regime::ToolText {
        return either(names_secret(), Section::Banner);
    }
    if line.starts_with("diff ") || line.starts_with("Index: ") {
        return either(names_secret(), Section::DiffHeader);
    }
    if line.starts_with("--- ") || line.starts_with("+++ ") {
        // The other side of a new, deleted or renamed file has another name.
        let goes_on = current == Section::DiffHeader;
        let names_file = line.contains(['/', '.']);
        return if names_file { either(goes_on || names_secret(), Section::DiffHeader) } else { None };
    }
    let may_be_heading = regime == Regime::ToolText && matches!(current, Section::Ordinary | Section::Heading);
    let name = line.trim_end_matches([':', '"', '\'', ',', '`', ' ']);
    let last_word = name.rsplit([' ', '"', '\'', '`']).next().unwrap_or_default();
    let is_short = || !name.contains('=') && !is_numbered(line) && line.split_whitespace().nth(3).is_none();
    // `private_key: a.pem` is a setting, and the lines under it are other settings.
    let is_setting = || {
        name.split_once(": ").is_some_and(|(key, _)| !names::words(key).any(|it| is_among(it, "file filename path")))
    };
    (may_be_heading && last_word.contains(['.', '/']) && is_short() && !is_setting() && is_secret_file(last_word))
        .then_some(Section::Heading)
}

fn in_diff<'a>(line: &'a str, section: &mut Section) -> Option<&'a str> {
    if line.starts_with("@@") {
        *section = Section::Hunk;
        // Git repeats a line of the file after the numbers.
        return line.split_once("@@ ").and_then(|(_, rest)| rest.split_once("@@ ")).map(|(_, context)| context);
    }
    if let Some(content) = line.strip_prefix(['+', '-', ' ', '<', '>']) {
        *section = Section::Hunk;
        return Some(content);
    }
    // `--word-diff` has no column of signs.
    if *section == Section::Hunk && (line.contains("{+") || line.contains("[-") || line.contains('=')) {
        return Some(line);
    }
    let goes_on = line.is_empty() || line.starts_with(|c: char| c == '\\' || c == '#' || c.is_ascii_digit());
    if *section == Section::Hunk && !goes_on {
        *section = Section::Ordinary;
    }
    None
}

fn under_heading<'a>(line: &'a str, section: &mut Section) -> Option<&'a str> {
    if line.contains("@@ -") {
        *section = Section::Hunk;
        return None;
    }
    let is_filler = line.starts_with(['#', '[', ':', '`']) || line.starts_with("--") || line.ends_with(':');
    let has_secret = || line.split([' ', ':', '"', '\'']).any(|word| word.len() >= 8 && looks_secret(word));
    let is_setting =
        line.trim().split_once(": ").is_some_and(|(key, value)| !key.contains(' ') && !value.contains(' '));
    if is_numbered(line) || is_setting || line.contains('=') || has_secret() {
        return Some(line);
    }
    if !is_filler {
        *section = Section::Ordinary;
    }
    None
}

fn is_system_error(text: &str) -> bool {
    [" No such file", " Permission denied", " Is a directory", " not found"].iter().any(|error| text.starts_with(error))
}

/// Whether `line` begins as `12:` or `12-` does.
fn is_numbered(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < line.len() && rest.starts_with([':', '-'])
}

/// The rest of a line that begins with the name of a secret file. `grep` puts a colon there, or a hyphen on a line of
/// context, and `git grep` puts a revision first.
fn after_file_name(line: &str, regime: Regime) -> Option<&str> {
    if let Some((_, rest)) = line.strip_prefix("{\"type\":").and_then(|json| json.split_once("\"path\":{\"text\":\"")) {
        return rest.split_once('"').filter(|(path, _)| is_secret_file(path)).map(|(_, rest)| rest);
    }
    let (mut start, mut has_space) = (0, false);
    for (at, byte) in line.bytes().enumerate().take(LONGEST_PATH) {
        match byte {
            b' ' | b'\t' if at == start => return None,
            b'=' | b'"' | b'{' | b';' | b'`' => return None,
            b' ' => has_space = true,
            b':' | b'-' | 0 => {
                let (path, rest) = (&line[start..at], &line[at + 1..]);
                if path.contains(['.', '/']) && is_secret_file(path) {
                    let has_value = rest.contains('=') || looks_secret(rest);
                    let is_content = match regime {
                        Regime::Message => !rest.starts_with(' ') && !has_space && has_value,
                        _ if is_numbered(rest) => true,
                        // `cannot read a/.env: permission denied` is a message.
                        _ if has_space => path.contains('/') && (!rest.starts_with(' ') || rest.starts_with("  ")),
                        _ if rest.is_empty() || is_system_error(rest) => false,
                        _ => byte != b'-' || has_value || (rest.contains([':', ' ']) && !rest.contains(" {")),
                    };
                    if is_content {
                        return Some(rest);
                    }
                }
                if byte == b':' {
                    if start > 0 || is_numbered(rest) {
                        return None;
                    }
                    start = at + 1;
                }
            }
            _ => {}
        }
    }
    None
}
