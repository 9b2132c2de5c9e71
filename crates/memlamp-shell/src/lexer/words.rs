//! One word: its quotes, escapes and substitutions.

use super::{End, Lexer};
use crate::Dialect;
use crate::wrappers::Script;

/// How far ahead the end of `((…))` is looked for, in bytes.
const LONGEST_ARITHMETIC: usize = 200;
/// Stands for a substitution whose text is past the limit on copying.
const LEFT_OUT: &str = "$(…)";

#[derive(Default)]
pub(crate) struct Word {
    pub text: String,
    /// Whether any part of it was in quotes.
    pub is_quoted: bool,
    /// Whether it has a `*` or a `?` outside quotes.
    pub is_glob: bool,
}

fn ends_word(byte: u8) -> bool {
    b" \t\r\n;&|()<>".contains(&byte)
}

impl Lexer<'_> {
    fn escape_character(&self) -> char {
        if self.is_bash() { '\\' } else { '`' }
    }

    /// Takes at least one character. `None` if that was only the continuation of a line.
    pub(super) fn take_word(&mut self) -> Option<Word> {
        let mut word = Word::default();
        let mut open_braces = 0_usize;
        if self.is_bash() && self.rest.starts_with(['<', '>']) {
            self.read_substitution(&mut word.text);
        } else if let Some(length) = self.arithmetic_length() {
            word.text.push_str(self.take(length));
        } else if !self.is_bash() {
            self.read_here_string(&mut word);
        }
        while let Some(byte) = self.rest.bytes().next().filter(|byte| !ends_word(*byte)) {
            match byte {
                b'\'' | b'"' => {
                    word.is_quoted = true;
                    self.take(1);
                    self.read_quoted(char::from(byte), &mut word.text);
                }
                b'$' if self.is_bash() && self.skip("$'") => {
                    word.is_quoted = true;
                    self.read_ansi_quoted(&mut word.text);
                }
                b'$' => self.read_dollar(&mut word.text),
                _ if char::from(byte) == self.escape_character() => {
                    self.take(1);
                    if !self.skip("\n") && !self.skip("\r\n") {
                        word.text.extend(self.take_char());
                    } else if word.text.is_empty() && !word.is_quoted {
                        return None;
                    }
                }
                b'`' => self.read_backticks(&mut word.text),
                // In PowerShell, this ends a script block.
                b'}' if !self.is_bash() && open_braces == 0 => break,
                _ => {
                    open_braces = (open_braces + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
                    word.is_glob |= byte == b'*' || byte == b'?';
                    word.text.extend(self.take_char());
                    word.text.push_str(self.take_until(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()));
                }
            }
        }
        Some(word)
    }

    /// Reads from after an opening quote to after the closing one.
    fn read_quoted(&mut self, quote: char, text: &mut String) {
        let expands = quote == '"';
        loop {
            text.push_str(self.take_until(|byte| char::from(byte) == quote || (expands && b"\\`$".contains(&byte))));
            match self.rest.chars().next() {
                None => return,
                Some('$') => self.read_dollar(text),
                Some('`') if self.is_bash() => self.read_backticks(text),
                Some(c) if c == self.escape_character() => self.read_quoted_escape(text),
                Some(c) if c == quote => {
                    self.take(1);
                    // PowerShell writes a quote within quotes by doubling it.
                    if self.is_bash() || !self.rest.starts_with(quote) {
                        return;
                    }
                    text.extend(self.take_char());
                }
                Some(_) => text.extend(self.take_char()),
            }
        }
    }

    fn read_quoted_escape(&mut self, text: &mut String) {
        self.take(1);
        if !self.is_bash() {
            text.extend(self.take_char().map(unescaped));
        } else if self.rest.starts_with(['"', '\\', '$', '`']) {
            text.extend(self.take_char());
        } else if !self.skip("\n") {
            text.push('\\');
        }
    }

    /// Reads from after `$'`.
    fn read_ansi_quoted(&mut self, text: &mut String) {
        loop {
            text.push_str(self.take_until(|byte| byte == b'\'' || byte == b'\\'));
            if self.take_char() != Some('\\') {
                return;
            }
            text.extend(self.take_char().map(unescaped));
        }
    }

    /// Reads PowerShell's `@'…'@` or `@"…"@`, if one starts here.
    fn read_here_string(&mut self, word: &mut Word) {
        for (start, end) in [("@'", "\n'@"), ("@\"", "\n\"@")] {
            if self.rest.strip_prefix(start).is_some_and(|rest| rest.starts_with(['\r', '\n'])) {
                self.take(start.len());
                word.text.push_str(self.take_through(end).trim_matches(['\r', '\n']));
                word.is_quoted = true;
                return;
            }
        }
    }

    fn read_dollar(&mut self, text: &mut String) {
        if self.rest.starts_with("$(") {
            self.read_substitution(text);
        } else {
            // The `?` of `$?` and the `*` of `$*` make no glob.
            let length = if self.rest[1..].starts_with(['?', '*']) { 2 } else { 1 };
            text.push_str(self.take(length));
        }
    }

    /// Reads `$(…)`, `<(…)` or `>(…)`. Its commands go to the output, and its source stays in the word.
    fn read_substitution(&mut self, text: &mut String) {
        let start = self.rest;
        self.take(1);
        if self.output.may_nest() {
            if let Some(length) = self.arithmetic_length() {
                self.take(length);
            } else {
                self.take(1);
                let first = self.output.commands.len();
                self.read_nested(End::Parenthesis, self.is_bash());
                if start.starts_with('$') {
                    self.output.mark_captured(first);
                }
            }
        }
        let source = &start[..start.len() - self.rest.len()];
        text.push_str(if self.output.spend_bytes(source.len()) { source } else { LEFT_OUT });
    }

    fn read_backticks(&mut self, text: &mut String) {
        let start = self.rest;
        let mut script = Script { text: String::new(), dialect: Dialect::Bash, is_subshell: true };
        self.take(1);
        loop {
            script.text.push_str(self.take_until(|byte| byte == b'`' || byte == b'\\'));
            if self.take_char() != Some('\\') {
                break;
            }
            if !self.rest.starts_with(['`', '\\', '$']) {
                script.text.push('\\');
            }
            script.text.extend(self.take_char());
        }
        if self.output.may_enter(&script) {
            let first = self.output.commands.len();
            self.output.enter(&script);
            self.output.mark_captured(first);
        }
        text.push_str(&start[..start.len() - self.rest.len()]);
    }

    /// The length of the `((…))` that starts here, if one does. Its `<<` and `>` redirect nothing. One that has a
    /// substitution in it is read as commands, so that the substitution is found.
    pub(super) fn arithmetic_length(&self) -> Option<usize> {
        if !self.is_bash() || !self.rest.starts_with("((") {
            return None;
        }
        let bytes = self.rest.as_bytes();
        let mut depth = 0;
        for (at, byte) in bytes.iter().enumerate().take(LONGEST_ARITHMETIC) {
            match byte {
                b'`' => return None,
                b'(' if at > 0 && bytes[at - 1] == b'$' => return None,
                b'(' => depth += 1,
                b')' if depth == 2 => return (bytes.get(at + 1) == Some(&b')')).then_some(at + 2),
                b')' => depth -= 1,
                _ => {}
            }
        }
        None
    }
}

fn unescaped(c: char) -> char {
    match c {
        'n' => '\n',
        't' => '\t',
        other => other,
    }
}
