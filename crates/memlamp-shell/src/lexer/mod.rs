//! Splits a line into simple commands, in one pass from left to right.

mod redirections;
mod words;

use redirections::{PendingBody, Redirect};
pub(crate) use words::Word;

use crate::command::{Command, Operator, Redirection, Subshell};
use crate::wrappers::{self, Script};
use crate::{DEEPEST_NESTING, Dialect, MOST_TOKENS};

/// What the lexers of a line and of the scripts within it share.
pub(crate) struct Output {
    pub commands: Vec<Command>,
    pub is_whole: bool,
    tokens_left: usize,
    /// How much more text may be copied or read a second time. Without it, nesting would multiply the work.
    bytes_left: usize,
    nesting: usize,
    subshell: Subshell,
}

pub(crate) fn read(text: &str, dialect: Dialect) -> Output {
    let mut output = Output {
        commands: Vec::new(),
        is_whole: true,
        tokens_left: MOST_TOKENS,
        bytes_left: text.len().saturating_mul(4).max(1 << 16),
        nesting: 0,
        subshell: Subshell::default(),
    };
    Lexer::new(text, dialect, &mut output).read_commands(End::Text);
    output
}

impl Output {
    fn spend_token(&mut self) -> bool {
        let is_left = self.tokens_left > 0;
        self.tokens_left -= usize::from(is_left);
        self.is_whole &= is_left;
        is_left
    }

    fn spend_bytes(&mut self, bytes: usize) -> bool {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.unwrap_or(self.bytes_left);
        self.is_whole &= left.is_some();
        left.is_some()
    }

    fn may_nest(&mut self) -> bool {
        let has_room = self.nesting < DEEPEST_NESTING;
        self.is_whole &= has_room;
        has_room && self.spend_token()
    }

    fn may_enter(&mut self, script: &Script) -> bool {
        self.may_nest() && self.spend_bytes(script.text.len())
    }

    fn enter(&mut self, script: &Script) {
        Lexer::new(&script.text, script.dialect, self).read_nested(End::Text, script.is_subshell);
    }

    fn return_to(&mut self, depth: usize) {
        self.subshell = Subshell { depth, shared: self.subshell.shared.min(depth) };
    }

    fn mark_captured(&mut self, first: usize) {
        for command in &mut self.commands[first..] {
            command.is_captured = true;
        }
    }

    fn push(&mut self, command: Command) {
        if !command.is_empty() {
            self.commands.push(Command { subshell: self.subshell, ..command });
            self.subshell.shared = self.subshell.depth;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Text,
    Parenthesis,
}

/// The command that is being read.
#[derive(Default)]
struct Draft {
    words: Vec<Word>,
    redirections: Vec<Redirection>,
    /// The operator whose target is the next word.
    redirect: Option<Redirect>,
}

struct Lexer<'a> {
    /// The text that has not been read yet.
    rest: &'a str,
    dialect: Dialect,
    /// Here-documents whose bodies begin after the next line feed.
    pending: Vec<PendingBody>,
    output: &'a mut Output,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str, dialect: Dialect, output: &'a mut Output) -> Self {
        Self { rest: text, dialect, pending: Vec::new(), output }
    }

    fn is_bash(&self) -> bool {
        self.dialect == Dialect::Bash
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.take(c.len_utf8());
        Some(c)
    }

    /// Takes the text before the first byte that `stops`, which must accept only ASCII.
    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(stops).unwrap_or(self.rest.len()))
    }

    /// Takes the text before `end`, or all of it, and skips `end`.
    fn take_through(&mut self, end: &str) -> &'a str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn skip(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn read_nested(&mut self, end: End, is_subshell: bool) {
        let depth = self.output.subshell.depth;
        self.output.nesting += 1;
        self.output.subshell.depth += usize::from(is_subshell);
        self.read_commands(end);
        self.output.return_to(depth);
        self.output.nesting -= 1;
    }

    fn read_commands(&mut self, end: End) {
        let mut draft = Draft::default();
        let mut open_parentheses = 0;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            if self.rest.is_empty() || !self.output.spend_token() {
                break;
            }
            if self.rest.starts_with('#') {
                self.take_until(|byte| byte == b'\n');
            } else if !self.is_bash() && self.skip("<#") {
                self.take_through("#>");
            } else if let Some(redirect) = self.take_redirect() {
                draft.redirect = Some(redirect);
            } else if let Some(separator) = self.take_separator() {
                self.finish(std::mem::take(&mut draft));
                match separator {
                    '\n' => self.read_bodies(end),
                    '|' if !self.skip("|") => {
                        if let Some(command) = self.output.commands.last_mut() {
                            command.is_piped = true;
                        }
                    }
                    '(' => {
                        open_parentheses += 1;
                        self.output.subshell.depth += usize::from(self.is_bash());
                    }
                    ')' if open_parentheses > 0 => {
                        open_parentheses -= 1;
                        self.output.return_to(self.output.subshell.depth - usize::from(self.is_bash()));
                    }
                    ')' if end == End::Parenthesis => return,
                    _ => {}
                }
            } else if let Some(word) = self.take_word() {
                match draft.redirect.take() {
                    Some(redirect) => draft.redirections.extend(redirect.to(word.text)),
                    None => draft.words.push(word),
                }
            }
        }
        self.finish(draft);
    }

    fn take_separator(&mut self) -> Option<char> {
        let separates = match self.rest.as_bytes().first()? {
            b';' | b'&' | b'|' | b')' | b'\n' => true,
            b'(' => self.arithmetic_length().is_none(),
            b'{' | b'}' => !self.is_bash(),
            _ => false,
        };
        if separates { self.take_char() } else { None }
    }

    fn finish(&mut self, draft: Draft) {
        let mut command = Command { redirections: draft.redirections, ..wrappers::command(draft.words, self.dialect) };
        let script = wrappers::script(&command).filter(|script| self.output.may_enter(script));
        if script.is_some() {
            command =
                Command { assignments: command.assignments, redirections: command.redirections, ..Command::default() };
        }
        for (index, redirection) in command.redirections.iter_mut().enumerate() {
            if redirection.operator == Operator::HereDocument {
                let delimiter = std::mem::take(&mut redirection.target);
                self.pending.push(PendingBody { delimiter, command: self.output.commands.len(), redirection: index });
            }
        }
        self.output.push(command);
        if let Some(script) = script {
            self.output.enter(&script);
        }
    }
}
