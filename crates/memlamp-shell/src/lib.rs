//! Reads a Bash or PowerShell line without running it: its simple commands, and what they do to files.
//!
//! ```
//! use memlamp_shell::{Dialect, Line};
//!
//! let line = Line::parse("cd web && sudo -u ci bash -c 'git -C .. push 2>&1' # done", Dialect::Bash);
//! let texts: Vec<String> = line.commands().iter().map(|command| command.text()).collect();
//! assert_eq!(texts, ["cd web", "git push"]);
//! ```
//!
//! This is a best effort. It sees the usual ways in which an agent runs a program or writes a file, and is no sandbox.
//!
//! # Limits
//!
//! Time and memory are linear in the line's length. Reading stops after [`MOST_TOKENS`] words and operators, where a
//! quoted text or a here-document counts as one. Scripts within scripts are entered [`DEEPEST_NESTING`] deep, and until
//! they add up to four times the line; past that they stay text.
//!
//! # Why not an existing parser
//!
//! The reader runs in every tool hook, which has about a millisecond in all, and needs no syntax tree.
//!
//! - `brush-parser` returns an error for an open quote or substitution, where we need the commands before it. Its
//!   grammar is recursive, so the input would choose the depth of the stack, and it brings a dozen dependencies.
//! - `tree-sitter-bash` recovers from errors, but is 10 MB of generated C for a program whose cost is mostly loading it.
//! - `yash-syntax` reads POSIX and not Bash, and is under the GPL. `conch-parser` reads POSIX too.
//! - `shlex` only splits words: it knows neither operators nor here-documents.
//!
//! None of them reads PowerShell, and most of the work (wrappers, `sh -c`, files) would remain with any of them.

mod command;
mod effects;
mod lexer;
mod options;
mod wrappers;

pub use command::{Assignment, Command, Operator, Redirection};
pub use effects::{Effects, Environment, Write, glob_folder};

/// How many words and operators of one line are read.
pub const MOST_TOKENS: usize = 50_000;
/// How deep substitutions, `sh -c` and `eval` are entered.
pub const DEEPEST_NESTING: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Also `sh` and `zsh`.
    Bash,
    PowerShell,
}

/// A line that has been read. It may be many lines of text.
#[derive(Debug, Clone)]
pub struct Line<'a> {
    source: &'a str,
    commands: Vec<Command>,
    is_whole: bool,
}

impl<'a> Line<'a> {
    /// Reads any text, valid or not. What is left open, such as a quote, runs to the end.
    pub fn parse(source: &'a str, dialect: Dialect) -> Self {
        let output = lexer::read(source, dialect);
        Self { source, commands: output.commands, is_whole: output.is_whole }
    }

    /// The simple commands in the order in which they would run, so a substitution comes before the command that it is
    /// in. `sh -c` and `eval` are replaced by the commands of their script. What `ssh` runs is not entered.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    pub fn source(&self) -> &'a str {
        self.source
    }

    /// False if a limit kept part of the line from being read.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// What the line does to files. This looks at the disk only to see which of the names exist.
    pub fn effects(&self, environment: Environment) -> Effects {
        effects::of(self, environment)
    }
}
