//! Finds the program among a command's words, behind keywords, assignments and programs that only run another.

use std::collections::VecDeque;

use crate::Dialect;
use crate::command::{Assignment, Command, split_name};
use crate::lexer::Word;
use crate::options::{Valued, letters};

const KEYWORDS: &[&str] = &["if", "then", "elif", "else", "while", "until", "do", "!", "{"];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh"];
const SHELL_OPTIONS: Valued = Valued::new("oO", &["--rcfile", "--init-file"]);

const WRAPPERS: &[(&str, Valued)] = &[
    ("sudo", Valued::new("ughprtCDRTU", &["--user", "--group", "--host", "--prompt", "--chdir"])),
    ("env", Valued::new("uCP", &["--unset", "--chdir"])),
    ("command", Valued::new("", &[])),
    ("time", Valued::new("fo", &["--format", "--output"])),
    ("nohup", Valued::new("", &[])),
    ("exec", Valued::new("a", &[])),
    ("xargs", Valued::new("adnsEIJLP", &["--arg-file", "--delimiter", "--max-args", "--max-procs"])),
    ("timeout", Valued::new("ks", &["--kill-after", "--signal"])),
    ("nice", Valued::new("n", &["--adjustment"])),
];

/// A script that a command hands to a shell.
pub(crate) struct Script {
    pub text: String,
    pub dialect: Dialect,
    /// False for `eval`, whose `cd` outlasts it.
    pub is_subshell: bool,
}

pub(crate) fn command(words: Vec<Word>, dialect: Dialect) -> Command {
    let mut command = Command::default();
    command.globs.extend(words.iter().filter(|word| word.is_glob).map(|word| word.text.clone()));
    let mut words = VecDeque::from(words);
    if dialect == Dialect::PowerShell {
        take_powershell_assignment(&mut words, &mut command);
    }
    while let Some(Word { text, .. }) = words.pop_front() {
        if let Some(assignment) = Assignment::parse(&text) {
            command.assignments.push(assignment);
        } else if !KEYWORDS.contains(&text.as_str()) {
            // A wrapper that has nothing to run, such as a bare `env`, is itself the program.
            command.program = program_name(&text).to_owned();
            command.program_path = text.contains(['/', '\\']).then_some(text);
            if !skip_wrapper_options(&mut words, &mut command) {
                break;
            }
        }
    }
    if command.program == "git" {
        skip_git_options(&mut words, &mut command);
    }
    command.arguments = words.into_iter().map(|word| word.text).collect();
    command
}

fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match name.rsplit_once('.') {
        Some((stem, extension)) if extension.eq_ignore_ascii_case("exe") => stem,
        _ => name,
    }
}

/// If the command's program is a wrapper, takes its options and numbers from `words` and returns true.
fn skip_wrapper_options(words: &mut VecDeque<Word>, command: &mut Command) -> bool {
    let Some(&(wrapper, valued)) = WRAPPERS.iter().find(|(name, _)| *name == command.program) else { return false };
    if wrapper == "command" && words.front().is_some_and(|word| letters(&word.text).contains(['v', 'V'])) {
        return false;
    }
    let mut needs_duration = wrapper == "timeout";
    while let Some(word) = words.front().map(|word| word.text.as_str()) {
        if word.starts_with('-') {
            let (takes_next, is_folder) = (valued.takes_next(word), ["-C", "--chdir"].contains(&word));
            words.pop_front();
            if takes_next && let Some(value) = words.pop_front().filter(|_| is_folder && wrapper == "env") {
                command.folders.push(value.text);
            }
        } else if is_number(word) || (needs_duration && word.starts_with('$')) {
            needs_duration = false;
            words.pop_front();
        } else {
            break;
        }
    }
    true
}

/// `10`, `0.5` or `30s`, and not `7z`.
fn is_number(word: &str) -> bool {
    let digits = word.strip_suffix(['s', 'm', 'h', 'd']).unwrap_or(word);
    digits.contains(|c: char| c.is_ascii_digit()) && digits.chars().all(|c| c.is_ascii_digit() || c == '.')
}

fn skip_git_options(words: &mut VecDeque<Word>, command: &mut Command) {
    while let Some(option) = words.pop_front() {
        match option.text.as_str() {
            "--no-pager" => {}
            "-c" => drop(words.pop_front()),
            "-C" => command.folders.extend(words.pop_front().map(|word| word.text)),
            _ => return words.push_front(option),
        }
    }
}

/// Takes `$name = 'value'` whole, and of `$name = npm ci` leaves the command.
fn take_powershell_assignment(words: &mut VecDeque<Word>, command: &mut Command) {
    let Some(variable) = words.front().and_then(|word| word.text.strip_prefix('$')) else { return };
    let (name, rest) = split_name(variable.strip_prefix("env:").unwrap_or(variable));
    let name = name.to_owned();
    if let Some(value) = rest.strip_prefix('=') {
        command.assignments.push(Assignment { name, value: value.to_owned() });
        words.pop_front();
    } else if rest.is_empty() && words.get(1).is_some_and(|word| word.text == "=") {
        words.drain(..2);
        if let Some(value) = words.pop_front_if(|word| word.is_quoted || word.text.starts_with('$')) {
            command.assignments.push(Assignment { name, value: value.text });
        }
    }
}

/// The script of `sh -c`, `eval` and their likes in PowerShell.
pub(crate) fn script(command: &Command) -> Option<Script> {
    let arguments = command.arguments.as_slice();
    match command.program.to_ascii_lowercase().as_str() {
        "eval" => Some(Script { text: arguments.join(" "), dialect: Dialect::Bash, is_subshell: false }),
        "iex" | "invoke-expression" if !arguments.is_empty() => {
            Some(Script { text: arguments.join(" "), dialect: Dialect::PowerShell, is_subshell: false })
        }
        "pwsh" | "powershell" => {
            let is_option = |word: &String| ["-c", "-command"].iter().any(|option| option.eq_ignore_ascii_case(word));
            let text = arguments[arguments.iter().position(is_option)? + 1..].join(" ");
            Some(Script { text, dialect: Dialect::PowerShell, is_subshell: true })
        }
        shell if SHELLS.contains(&shell) => {
            Some(Script { text: shell_script(arguments)?.to_owned(), dialect: Dialect::Bash, is_subshell: true })
        }
        _ => None,
    }
}

/// A shell's first operand, if `-c` is among the options before it.
fn shell_script(arguments: &[String]) -> Option<&str> {
    let mut has_script = false;
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            return has_script.then_some(word);
        }
        has_script |= letters(word).contains('c');
        if SHELL_OPTIONS.takes_next(word) {
            words.next();
        }
    }
    None
}
