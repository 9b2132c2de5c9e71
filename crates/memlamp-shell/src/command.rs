//! One simple command.

const INTERPRETERS: &[&str] = &["python", "node", "bun", "deno", "ruby", "perl", "php", "awk"];

/// A program and its arguments, without quotes, keywords such as `if`, or wrappers such as `sudo -u ci`. Nothing is
/// expanded: `$HOME` and `$(pwd)` stay as they were typed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// Without its folder and `.exe`. Empty for a command that only assigns or redirects.
    pub program: String,
    /// Without git's `-C x`, `-c x` and `--no-pager`.
    pub arguments: Vec<String>,
    /// The `NAME=value` words before the program, also those given to `env`.
    pub assignments: Vec<Assignment>,
    /// Without those that join two descriptors, such as `2>&1`.
    pub redirections: Vec<Redirection>,
    /// Whether a `|` follows it.
    pub is_piped: bool,
    /// Whether it is inside `$(…)` or backticks, so that its output becomes part of a word.
    pub is_captured: bool,
    /// The program as it was typed, if that was a path.
    pub(crate) program_path: Option<String>,
    /// The folders that `git -C` or `env -C` moves to, in order.
    pub(crate) folders: Vec<String>,
    /// The words that the shell would expand to file names.
    pub(crate) globs: Vec<String>,
    pub(crate) subshell: Subshell,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirection {
    pub operator: Operator,
    /// The file, or the text of a here-string or a here-document.
    pub target: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Write,
    Append,
    /// `&>`: output and errors.
    WriteBoth,
    AppendBoth,
    Read,
    HereString,
    HereDocument,
}

/// Where a command stands among subshells, which tells how long a `cd` lasts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Subshell {
    /// How many subshells are around the command.
    pub depth: usize,
    /// How many of those were also around the command before it.
    pub shared: usize,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Write => ">",
            Self::Append => ">>",
            Self::WriteBoth => "&>",
            Self::AppendBoth => "&>>",
            Self::Read => "<",
            Self::HereString => "<<<",
            Self::HereDocument => "<<",
        }
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Append | Self::WriteBoth | Self::AppendBoth)
    }
}

impl Command {
    /// The text that a check's pattern sees: the words with a space between them, then the redirections and the bodies
    /// of here-documents. It is empty for a command that only assigns.
    pub fn text(&self) -> String {
        let mut parts = Vec::new();
        if !self.program.is_empty() {
            parts.push(self.program.as_str());
        }
        parts.extend(self.arguments.iter().map(String::as_str));
        for redirection in &self.redirections {
            parts.extend([redirection.operator.symbol(), &redirection.target]);
        }
        parts.join(" ")
    }

    /// Whether it runs a script in another language, with or without a version as in `python3.12`.
    pub fn is_interpreter(&self) -> bool {
        let name = self.program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        INTERPRETERS.iter().any(|interpreter| interpreter.eq_ignore_ascii_case(name))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.program.is_empty()
            && self.arguments.is_empty()
            && self.assignments.is_empty()
            && self.redirections.is_empty()
    }
}

impl Assignment {
    /// Reads `NAME=value`.
    pub(crate) fn parse(word: &str) -> Option<Self> {
        let (name, rest) = split_name(word);
        let value = rest.strip_prefix('=').or_else(|| rest.strip_prefix("+="))?;
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
        is_name.then(|| Self { name: name.to_owned(), value: value.to_owned() })
    }
}

/// The variable's name at the start of `text`, and what follows it.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}
