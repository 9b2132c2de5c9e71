//! Whether a tool call shows secrets, judged from the call alone. This is plain code with no pattern to compile, so a
//! hook can run it on the whole of a command before it cuts any text.
//!
//! A command that only sends a credential, as `curl -H "Authorization: Bearer $TOKEN"` does, keeps its output.

use std::collections::HashSet;

use memlamp_shell::{Command, Dialect, Line};

use super::files::{is_secret_file, is_secret_in_any_text};
use super::names::{self, Label, is_among, is_harmless_variable};
use super::programs::Invocation;

/// What the log has in place of a secret file's contents, or of the output of a command that shows secrets.
pub const NOT_KEPT: &str = "[contents not kept]";
/// Scripts inside scripts, as in `ssh host "sh -c '…'"`, are read this deep.
const DEEPEST: usize = 4;
const MOST_FILES: usize = 8;

/// The parts of a tool call that cannot be kept even when redacted.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Exposure {
    /// What to keep in place of the input, if that may hold a secret of any shape.
    pub input_stand_in: Option<String>,
    pub hides_output: bool,
}

impl Exposure {
    pub fn any(&self) -> bool {
        self.hides_output || self.input_stand_in.is_some()
    }

    /// For a tool other than a shell, from its name and the files that it is given.
    pub fn of_tool<'a>(name: &str, files: impl IntoIterator<Item = &'a str>) -> Self {
        let files: Vec<_> = files.into_iter().filter(|file| is_secret_file(file)).take(MOST_FILES).collect();
        if !files.is_empty() {
            return Self { input_stand_in: Some(stand_in(&files)), hides_output: true };
        }
        let has = |list| names::words(name).any(|word| is_among(word, list));
        let handles_secrets = has("secret secrets credential credentials password vault env cookies")
            || matches!(names::label(name), Some(Label::Password | Label::Token));
        let stores = handles_secrets && has("set put add create update write store");
        Self { input_stand_in: stores.then(|| NOT_KEPT.to_owned()), hides_output: handles_secrets }
    }

    /// For a shell's command line.
    pub fn of_command(line: &Line) -> Self {
        let mut findings = Findings::default();
        findings.read(line, 0);
        let unquoted = without_inner_quotes(line.source());
        let mut files = SecretFiles::named_in(line.source());
        if let Some(spelled) =
            unquoted.as_deref().map(SecretFiles::named_in).filter(|own| own.mentions > files.mentions)
        {
            files = spelled;
        }
        let is_only_used = files.mentions == files.sent + if findings.runs_checks { files.loaded } else { 0 };
        let may_write = findings.writes || WRITING.iter().any(|sign| line.source().contains(sign));
        let input_stand_in = if files.mentions > files.sent + files.loaded && may_write {
            Some(stand_in(&files.names))
        } else {
            findings.storing_command
        };
        Self { input_stand_in, hides_output: findings.shows_secrets || !is_only_used }
    }
}

/// The line without its quotes and escapes, if one stands inside a word as in `.e"nv"`. The shell joins the parts.
fn without_inner_quotes(line: &str) -> Option<String> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    let is_quote = |byte: &u8| b"\"'\\".contains(byte);
    let is_inner =
        |bytes: &[u8]| in_name(&bytes[0]) && is_quote(&bytes[1]) && (in_name(&bytes[2]) || is_quote(&bytes[2]));
    // In a pattern, `\.` is a dot and no part of a file's name.
    let unquoted = || line.split("\\.").map(|part| part.replace(['"', '\'', '\\'], "")).collect::<Vec<_>>().join("\\.");
    line.as_bytes().windows(3).any(is_inner).then(unquoted)
}

fn stand_in(words: &[&str]) -> String {
    format!("{} {NOT_KEPT}", words.join(" "))
}

/// Signs that a line which names a secret file also holds what is written to it.
const WRITING: [&str; 9] =
    ["<<", "write", "Write", "append", "set_key", "Set-Content", "Add-Content", "Out-File", ".replace("];

/// The secret files that a line names anywhere, whatever the quoting.
#[derive(Default)]
struct SecretFiles<'a> {
    names: Vec<&'a str>,
    mentions: usize,
    /// Mentions as a key to log in with, or as something to leave out.
    sent: usize,
    /// Mentions as variables for a program.
    loaded: usize,
}

impl<'a> SecretFiles<'a> {
    fn named_in(line: &'a str) -> Self {
        const SENDING: &str = "--key --cert --cacert --kubeconfig --key-file --netrc-file --private-key identityfile \
            kubeconfig google_application_credentials --exclude";
        let uses_ssh = ["ssh ", "scp ", "sftp "].iter().any(|program| line.contains(program));
        let (mut files, mut previous, mut program) = (Self::default(), "", "");
        let separates = |c: char| c.is_whitespace() || "\"'`;|&<>(){}[],=:@".contains(c);
        for word in line.split(separates).map(|word| word.trim_end_matches(['\\', '.'])) {
            if is_among(word, "grep rg ag jq yq") {
                program = word;
            }
            // `event.key` and `.data.token` are what a search or a query looks for.
            let is_member = || {
                let is_query = word.starts_with('.') && is_among(program, "jq yq") && !word.starts_with(".env");
                let owner = word.rsplit_once('.').map_or("", |(owner, _)| owner);
                !word.contains('/') && (is_query || is_among(owner, "e event evt item entry props this self row c ctx"))
            };
            if is_secret_in_any_text(word) && !is_member() {
                files.mentions += 1;
                files.sent += usize::from(is_among(previous, SENDING) || (previous == "-i" && uses_ssh));
                files.loaded += usize::from(is_among(previous, "source --env-file"));
                if files.names.len() < MOST_FILES && !files.names.contains(&word) {
                    files.names.push(word);
                }
            }
            if !word.is_empty() {
                previous = word;
            }
        }
        files
    }
}

#[derive(Default)]
struct Findings {
    shows_secrets: bool,
    /// A substitution has put a secret into a word or a variable.
    has_captured_secret: bool,
    writes: bool,
    runs_checks: bool,
    /// The first words of a command that puts a secret away.
    storing_command: Option<String>,
    /// Variables that the line sets itself.
    own_variables: HashSet<String>,
}

impl Findings {
    fn read(&mut self, line: &Line, depth: usize) {
        // What was not read may do anything.
        self.shows_secrets |= !line.is_whole();
        let commands = line.commands();
        let feeds_sudo = line.source().contains("| sudo -S");
        let invocations: Vec<_> = commands.iter().map(Invocation::new).collect();
        // Whether each command's output comes out at the end of its pipeline, and not into a program that uses it.
        let mut is_shown = vec![true; commands.len()];
        for (index, command) in commands.iter().enumerate().rev() {
            if let Some(next) = invocations.get(index + 1).filter(|_| command.is_piped) {
                is_shown[index] =
                    is_shown[index + 1] && !next.takes_a_credential() && !(feeds_sudo && command.program == "echo");
            }
        }
        for (invocation, is_shown) in invocations.iter().zip(is_shown) {
            let command = invocation.command;
            self.note_variables(command);
            self.runs_checks |= invocation.runs_checks() || invocation.program == "curl";
            self.writes |= invocation.is_redirected() || invocation.edits_files();
            if invocation.prints_secrets() || invocation.printed_variables().iter().any(|name| self.is_secret(name)) {
                self.has_captured_secret |= command.is_captured;
                self.shows_secrets |= is_shown && !command.is_captured;
            }
            if invocation.stores_a_secret() && self.storing_command.is_none() {
                self.storing_command = Some(stand_in(&invocation.leading_words()));
            }
            if depth < DEEPEST && invocation.runs_scripts() {
                let is_script = |word: &&String| word.contains([' ', ';', '|', '\n']) || is_among(word, "set export");
                for script in invocation.arguments.iter().filter(is_script).chain(invocation.documents()) {
                    self.read(&Line::parse(script, Dialect::Bash), depth + 1);
                }
            }
        }
    }

    fn note_variables(&mut self, command: &Command) {
        if command.program == "for" {
            self.own_variables.extend(command.arguments.first().cloned());
        }
        let exported =
            command.arguments.iter().filter(|_| command.program == "export").filter_map(|it| it.split_once('='));
        for (name, value) in command.assignments.iter().map(|it| (it.name.as_str(), it.value.as_str())).chain(exported)
        {
            // `A=$B` only gives another name to what was inherited.
            if !value.starts_with('$') || value.starts_with("$(") || value == "$?" {
                self.own_variables.insert(name.to_owned());
            }
        }
    }

    fn is_secret(&self, variable: &str) -> bool {
        if is_harmless_variable(variable) && !self.own_variables.contains(variable) {
            return false;
        }
        let is_inherited = variable.len() > 1
            && variable.starts_with(|c: char| c.is_ascii_uppercase())
            && !self.own_variables.contains(variable);
        let is_telling = names::label(variable).is_some_and(|label| label != Label::Hint || variable != "key");
        self.has_captured_secret || is_inherited || is_telling
    }
}
