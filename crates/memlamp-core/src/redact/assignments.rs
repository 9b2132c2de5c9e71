//! Secrets that can be told only by the name that they are given, and telling them from code that handles secrets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::secrets::ascii_regex;

/// The end of a name for a secret, and what joins it to a value: `=`, `:`, `=>`, a type and `=`, `is`, or a space.
static NAME_AND_JOINT: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r#"(?xi)
        (?P<name> pass(?:word|wd|phrase)? | pwd | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials?
            | (?:api|access|private|signing|encryption|master|license|auth|service|app)[_\ -]?key )
        (?:\\?["'`*]{1,2}\]?)?
        (?P<joint> \ *:\ *&?[a-z]+\ =\ | [\ \t]*(?::=|=>|[:=])[\ \t]* | \ is:?\ | \ )"#,
    )
});

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    NAME_AND_JOINT.captures_iter(text.as_bytes()).filter_map(|groups| {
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
        let line = &rest[..rest.floor_char_boundary(LONGEST_VALUE)];
        let line = line.split(['\r', '\n']).next()?;
        if let Some(quote) = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| line.starts_with(quote)) {
            let value = line[quote.len()..].split(quote).next()?;
            let plausible = self.is_password() || (value.len() >= 8 && !value.contains(' '));
            return (plausible && !is_placeholder(value)).then(|| quote.len()..quote.len() + value.len());
        }
        let is_variable = self.joint == "=" && (is_flag || !self.name.contains(char::is_lowercase));
        let is_literal = is_variable || self.joint.contains("is");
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
        if is_code || word.len() < if self.is_password() { 6 } else { 8 } {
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
    ];
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphabetic() || "_;".contains(c))
    });
    is_variable
        || ["<", "{{", "%s", "%(", "#{"].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| "*x.…• ".contains(c))
        || WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
}
