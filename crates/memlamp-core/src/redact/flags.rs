//! Passwords that a program takes after a flag of one letter, or from `echo`.

use super::Scan;
use super::assignments::up_to_quote;
use super::names::is_among;
use super::values::{is_path, is_placeholder, window};

/// Finds the programs below, and what reads a password from its input.
pub(super) const PROGRAMS: &str = r"\b(?:curl|lftp|https?|xh|mysql\w*|mariadb[\w-]*|sshpass|login|mongo\w*|(?:redis|valkey)-cli|sqlcmd|bcp|(?:un)?zip|7z|ldap\w+|openssl|ssh-keygen|smbclient|htpasswd|mosquitto_\w+|cqlsh|ipmitool|security|echo|printf)(?:\.exe)? ";

/// How a flag's value holds the secret.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-p secret` or `-psecret`.
    Whole,
    /// Only `-psecret`.
    Attached,
    /// `-u name:secret`.
    AfterName,
    /// `-b name=secret`, while `-b name` is a file.
    Cookie,
}

fn form(program: &str, flag: &str) -> Option<Form> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| program.starts_with(prefix));
    match (program, flag) {
        ("curl", "-u" | "-U" | "--user" | "--proxy-user") | ("http" | "https" | "xh", "-a" | "--auth") => {
            Some(Form::AfterName)
        }
        ("smbclient", "-U") | ("lftp", "-u") => Some(Form::AfterName),
        ("curl", "-b" | "--cookie") => Some(Form::Cookie),
        (_, "-p") if starts(&["mysql", "mariadb", "7z"]) => Some(Form::Attached),
        (_, "-p") if starts(&["sshpass", "login", "mongo", "cqlsh", "security"]) => Some(Form::Whole),
        (_, "-P") if starts(&["sqlcmd", "bcp", "zip", "unzip", "mosquitto", "ipmitool", "ssh-keygen"]) => {
            Some(Form::Whole)
        }
        (_, "-w") if starts(&["ldap", "security"]) => Some(Form::Whole),
        ("redis-cli" | "valkey-cli", "-a") | ("openssl", "-k" | "-K") | ("ssh-keygen", "-N") => Some(Form::Whole),
        _ => None,
    }
}

/// Reads the command that begins with `program`. Returns where it ends.
pub(super) fn find<'a>(scan: &mut Scan<'a>, program: &'a str) -> usize {
    let mut arguments = Arguments(scan.after(program));
    let mut program = program.trim_end().trim_end_matches(".exe");
    let (mut pending, mut last, mut is_batch) = (None, None, false);
    // "The login page" is no command, whatever flags the sentence goes on to mention.
    let first = window(arguments.0).split([' ', ',', ':']).next().unwrap_or_default();
    let is_prose = is_among(program, "login security") && first.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_prose && !window(arguments.0).contains(" -u ") {
        return scan.offset_of(arguments.0);
    }
    for argument in arguments.by_ref() {
        if let Some(form) = pending.take() {
            hide(scan, form, argument);
            // What follows is another program, whose `-p` is a port.
            program = if program == "sshpass" { "" } else { program };
        } else if argument.starts_with('-') {
            is_batch |= program == "htpasswd" && argument.contains('b');
            // `-su name:secret` ends in the flag that takes the value.
            let is_cluster = program == "curl" && argument.len() <= 6 && argument.ends_with('u');
            let (flag, attached) = match argument.split_once('=') {
                _ if is_cluster => ("-u", ""),
                Some(parts) if argument.starts_with("--") => parts,
                _ if argument.starts_with("--") => (argument, ""),
                _ => argument.split_at_checked(2).unwrap_or_default(),
            };
            match form(program, flag) {
                Some(form) if !attached.is_empty() => hide(scan, form, attached.trim_matches(['"', '\''])),
                form => pending = form.filter(|form| *form != Form::Attached),
            }
        } else if let Some(password) = argument.strip_prefix("pass:") {
            hide(scan, Form::Whole, password);
        } else {
            last = Some(argument);
        }
    }
    let receiver = window(arguments.0);
    let is_piped = ["echo", "printf"].contains(&program)
        && receiver.starts_with('|')
        && ["-stdin", "sudo -S", "passwd", "--with-token", " login", "-fd 0"]
            .iter()
            .any(|sign| receiver.contains(sign));
    if let Some(last) = last.filter(|_| is_batch || is_piped) {
        hide(scan, Form::Whole, last);
    }
    scan.offset_of(arguments.0)
}

fn hide<'a>(scan: &mut Scan<'a>, form: Form, argument: &'a str) {
    let is_port_mapping = argument.contains(':') && argument.bytes().all(|byte| b"0123456789.:".contains(&byte));
    let secret = match form {
        Form::Whole | Form::Attached if is_port_mapping => None,
        Form::Whole | Form::Attached => Some(argument),
        // `-u key:` sends a key as the name.
        Form::AfterName => {
            argument.split_once([':', '%', ',']).map(|(name, rest)| if rest.is_empty() { name } else { rest })
        }
        Form::Cookie => argument.split_once('=').map(|(_, value)| value),
    };
    let is_other = |value: &str| is_placeholder(value) || (value.contains('/') && is_path(value));
    if let Some(secret) = secret.filter(|secret| !is_other(secret)) {
        scan.hide(secret);
    }
}

/// The words of one command without their quotes, across continued lines. It holds the text that is left.
struct Arguments<'a>(&'a str);

impl<'a> Iterator for Arguments<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.0 = self.0.trim_start_matches([' ', '\t']);
            match ["\\\n", "\\\r\n", "^\n", "`\n"].iter().find_map(|end| self.0.strip_prefix(end)) {
                Some(rest) => self.0 = rest,
                None => break,
            }
        }
        let text = self.0;
        if text.is_empty() || text.starts_with(['\n', '\r', '|', ';', '&', '`']) {
            return None;
        }
        if let Some(quote) = ["\"", "'"].into_iter().find(|quote| text.starts_with(quote)) {
            let word = up_to_quote(&text[1..], quote);
            let rest = &text[1 + word.len()..];
            self.0 = rest.strip_prefix(quote).unwrap_or(rest);
            return Some(word);
        }
        let (word, rest) = text.split_at(text.find([' ', '\t', '\n', '\r', '`']).unwrap_or(text.len()));
        self.0 = if word.ends_with(';') { &text[word.len() - 1..] } else { rest };
        Some(word.trim_end_matches([';', '"', '\'']))
    }
}
