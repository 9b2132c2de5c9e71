//! Secrets that can be told only by the name that they are given, and telling them from code that handles secrets.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::secrets::ascii_regex;

/// The end of a name for a secret, and what joins it to a value: `=`, `:`, `=>`, a type and `=`, `is`, or a space.
const NAME_AND_JOINT: &str = r#"(?xi)
    (?P<name> pass(?:word|wd|phrase)? | pwd | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials?
        | (?:api|access|private|signing|encryption|master|license|auth|service|app)[_\ -]?key )
    (?: _ (?: prod[a-z]* | dev[a-z]* | stag[a-z]* | test | live | old | new | \d+ ) )?
    (?:\\?["'`*]{1,2}\]?)?
    (?P<joint> \ *:\ *&?[a-z]+\ =\ | [\ \t]*(?::=|=>|[:=])[\ \t]* | \ is:?\ | \ )"#;
/// A word that announces a secret, whatever the syntax after it.
const ANNOUNCEMENT: &str = r"(?i)pass|secret|token|key|credential|auth";
/// How far after such a word its secret may begin, in bytes.
const REACH: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Assignments(OnceLock<[Regex; 2]>);

impl Assignments {
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let [name_and_joint, announcement] = self.0.get_or_init(|| [NAME_AND_JOINT, ANNOUNCEMENT].map(ascii_regex));
        assigned(name_and_joint, text).chain(announced(announcement, text))
    }
}

/// Random-looking words shortly after a word such as "key", on the same line.
fn announced(announcement: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    announcement.find_iter(text.as_bytes()).filter_map(|word| {
        let rest = &text.as_bytes()[word.end()..];
        let mut start = 0;
        for run in rest[..rest.len().min(REACH + SHORTEST_RANDOM * 4)].split(|byte| !byte.is_ascii_alphanumeric()) {
            if start > REACH || rest[..start].ends_with(b"\n") {
                break;
            }
            if start > 0 && looks_random(run) {
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`,;&<)".contains(byte) || !byte.is_ascii();
                let length = rest[start..].iter().position(ends).unwrap_or(rest.len() - start);
                let begins = rest[..start]
                    .iter()
                    .rposition(|byte| ends(byte) || b"=:(>".contains(byte))
                    .map_or(start, |at| at + 1);
                return Some(word.end() + begins..word.end() + start + length);
            }
            start += run.len() + 1;
        }
        None
    })
}

const SHORTEST_RANDOM: usize = 14;

/// Capitals, small letters and digits, changing more often than in any name. A hash has no capitals.
fn looks_random(word: &[u8]) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = || word.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    word.len() >= SHORTEST_RANDOM
        && [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase].iter().all(|is| word.iter().any(is))
        && changes() * 2 >= word.len()
}

fn assigned(name_and_joint: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    name_and_joint.captures_iter(text.as_bytes()).filter_map(|groups| {
        let (ending, joint) = (groups.name("name")?.range(), groups.name("joint")?.range());
        let in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let name = &text[text[..ending.start].trim_end_matches(in_name).len()..ending.end];
        let assignment = Assignment { name, ending: &text[ending], joint: &text[joint.clone()] };
        assignment.secret_in(&text[joint.end..]).map(|value| joint.end + value.start..joint.end + value.end)
    })
}

struct Assignment<'a> {
    name: &'a str,
    /// The part of the name that says "secret".
    ending: &'a str,
    joint: &'a str,
}

impl Assignment<'_> {
    /// Where the secret is in `rest`, which follows the joint.
    fn secret_in(&self, rest: &str) -> Option<Range<usize>> {
        let is_flag = self.name.starts_with("--");
        // `bypass` and `PWD` are not passwords, and a space joins only a flag to its value.
        let is_short_form = ["pass", "pwd"].iter().any(|short| self.ending.eq_ignore_ascii_case(short));
        let stands_apart = self.name.strip_suffix(self.ending).is_some_and(|start| start.ends_with(['_', '-']));
        if (is_short_form && !stands_apart && self.name != "Pwd") || (self.joint == " " && !is_flag) {
            return None;
        }
        let is_prose = self.joint.contains("is");
        let line = &rest[..rest.floor_char_boundary(LONGEST_VALUE)];
        let line = line.split(['\r', '\n']).next()?;
        if let Some(quote) = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| line.starts_with(quote)) {
            let value = line[quote.len()..].split(quote).next()?;
            // In `input("Password: ")` the quote closes a text, and in a sentence capitals name a variable.
            let is_other = value.starts_with([')', ',', ';', ' ']) || (is_prose && !value.contains(char::is_lowercase));
            let plausible = !is_other && (self.is_password() || (value.len() >= 8 && !value.contains(' ')));
            return (plausible && !is_placeholder(value)).then(|| quote.len()..quote.len() + value.len());
        }
        let is_variable = self.joint == "=" && (is_flag || !self.name.contains(char::is_lowercase));
        let is_literal = is_variable || is_prose;
        let ends = |c: char| c.is_whitespace() || "\"'`".contains(c) || (!is_literal && "&;,".contains(c));
        let value = line.split(ends).next()?;
        let secret = if is_variable { self.is_variable_value(value) } else { self.is_bare_value(value, line) };
        (secret && !is_placeholder(value)).then_some(0..value.len())
    }

    fn is_password(&self) -> bool {
        let ending = self.ending.to_ascii_lowercase();
        ending.starts_with("pass") || ending == "pwd"
    }

    /// After `NAME=` or `--name=`, nearly anything is the secret itself.
    fn is_variable_value(&self, value: &str) -> bool {
        let reads_environment = ["process.env", "os.environ", "os.getenv", "env("].iter().any(|s| value.starts_with(s));
        !reads_environment && value.len() >= if self.is_password() { 3 } else { 6 }
    }

    /// Elsewhere an unquoted value is usually code: a type, a call or another name.
    fn is_bare_value(&self, value: &str, line: &str) -> bool {
        let word = value.trim_end_matches([')', '}', ']', '.', '!', '?', ':']);
        let is_path = word.split('.').all(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            && word.contains('.')
            && word.chars().all(|c| c.is_alphanumeric() || "._?".contains(c));
        let lowercase = word.to_ascii_lowercase();
        let is_code = word.contains(['(', '[', '<', '{'])
            || word.contains("::")
            || word.contains("->")
            || word.starts_with(['=', ':', '&', '!', '*', '@'])
            || (is_path && word.len() < 40);
        // `base64-encoded` and `per-tenant` say something about a secret.
        let is_adjective = word.contains('-')
            && word
                .split('-')
                .next_back()
                .is_some_and(|last| last.len() > 2 && last.chars().all(|c| c.is_ascii_lowercase()));
        if is_code || (is_adjective && self.joint.contains("is")) || word.len() < if self.is_password() { 6 } else { 8 }
        {
            return false;
        }
        if word.contains(|c: char| !c.is_alphabetic() && !"_-".contains(c)) {
            return true;
        }
        let is_name = ["pass", "pwd", "secret", "token", "key", "hash"].iter().any(|part| lowercase.contains(part));
        let ends_line = line[word.len()..].trim().is_empty();
        let plausible = if self.is_password() { ends_line && !self.joint.contains("is") } else { word.len() >= 24 };
        plausible && !is_name
    }
}

const LONGEST_VALUE: usize = 4_096;

fn is_placeholder(value: &str) -> bool {
    const WORDS: &[&str] = &[
        "string",
        "boolean",
        "number",
        "undefined",
        "null",
        "none",
        "true",
        "false",
        "required",
        "optional",
        "password",
        "same-origin",
    ];
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphabetic() || "_;".contains(c))
    });
    is_variable
        || ["<", "{{", "%s", "%(", "#{"].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| "*x.…• ".contains(c))
        || WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
}
