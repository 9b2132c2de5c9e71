//! Redirection operators, and the bodies of here-documents.

use super::{End, Lexer};
use crate::command::{Operator, Redirection};

/// An operator that has been read, and whose target has not.
#[derive(Clone, Copy)]
pub(super) enum Redirect {
    Plain(Operator),
    /// `>&` or `<&`, which is mostly followed by a descriptor's number.
    Duplicate(Operator),
}

/// The longer of two that start alike comes first.
const OPERATORS: &[(&str, Redirect)] = &[
    ("&>>", Redirect::Plain(Operator::AppendBoth)),
    ("&>", Redirect::Plain(Operator::WriteBoth)),
    (">>", Redirect::Plain(Operator::Append)),
    (">&", Redirect::Duplicate(Operator::WriteBoth)),
    (">|", Redirect::Plain(Operator::Write)),
    (">", Redirect::Plain(Operator::Write)),
    ("<<<", Redirect::Plain(Operator::HereString)),
    ("<<-", Redirect::Plain(Operator::HereDocument)),
    ("<<", Redirect::Plain(Operator::HereDocument)),
    ("<&", Redirect::Duplicate(Operator::Read)),
    ("<>", Redirect::Plain(Operator::Write)),
    ("<", Redirect::Plain(Operator::Read)),
];

impl Redirect {
    /// `None` if this only joins or closes descriptors.
    pub fn to(self, target: String) -> Option<Redirection> {
        match self {
            Self::Duplicate(_) if target.chars().all(|c| c.is_ascii_digit() || c == '-') => None,
            Self::Plain(operator) | Self::Duplicate(operator) => Some(Redirection { operator, target }),
        }
    }
}

/// A here-document whose body is still to come, and the indexes of the redirection that gets it.
pub(super) struct PendingBody {
    pub delimiter: String,
    pub command: usize,
    pub redirection: usize,
}

impl<'a> Lexer<'a> {
    /// Takes an operator, and the descriptor before it, as in `2>` or PowerShell's `*>`.
    pub(super) fn take_redirect(&mut self) -> Option<Redirect> {
        let is_bash = self.is_bash();
        let text = self.rest.strip_prefix(|c: char| c.is_ascii_digit() || (c == '*' && !is_bash)).unwrap_or(self.rest);
        let has_descriptor = text.len() < self.rest.len();
        if (has_descriptor && text.starts_with('&')) || (is_bash && (text.starts_with("<(") || text.starts_with(">(")))
        {
            return None;
        }
        let (symbol, redirect) = OPERATORS.iter().find(|(symbol, _)| text.starts_with(symbol))?;
        self.rest = &text[symbol.len()..];
        Some(*redirect)
    }

    /// Reads the bodies that start here, at the start of a line.
    pub(super) fn read_bodies(&mut self, end: End) {
        for pending in std::mem::take(&mut self.pending) {
            let body = self.take_body(&pending.delimiter, end).trim_end_matches(['\n', '\r']);
            self.output.commands[pending.command].redirections[pending.redirection].target = body.to_owned();
        }
    }

    fn take_body(&mut self, delimiter: &str, end: End) -> &'a str {
        let text = self.rest;
        let mut length = 0;
        for line in text.split_inclusive('\n') {
            let after = line.trim_start_matches([' ', '\t']).strip_prefix(delimiter);
            // Within `$(…)`, the shell lets the parenthesis follow the delimiter on its line.
            let ends_body =
                |after: &&str| after.trim().is_empty() || (end == End::Parenthesis && after.starts_with(')'));
            if let Some(after) = after.filter(ends_body) {
                let unread = if after.starts_with(')') { after.len() } else { 0 };
                self.take(length + line.len() - unread);
                return &text[..length];
            }
            length += line.len();
        }
        self.take(length)
    }
}
