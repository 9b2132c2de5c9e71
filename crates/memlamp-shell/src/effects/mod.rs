//! What a line does to files.

mod environment;
mod programs;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use environment::Environment;

use crate::Line;
use crate::command::{Assignment, Command, Operator};

/// How many paths are kept in `named`, in `searched`, and of a script's.
const MOST_PATHS: usize = 40;
const MOST_WRITES: usize = 500;
/// How many different paths are looked for on the disk.
const MOST_LOOKUPS: usize = 2_000;

const SIGNS_OF_WRITING: &[&str] =
    &["write", "append", "unlink", "remove", "rename", "'w'", "\"w\"", "'a'", "\"a\"", "print >"];

/// Paths are absolute if the working folder was, and may hold `..`. One that starts at a place which the line does not
/// show, such as `$TMPDIR/a`, is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Effects {
    /// Files and folders that the line names, and that exist. A glob names the folder that it starts in.
    pub named: Vec<PathBuf>,
    /// The files that it changes or removes, in order.
    pub writes: Vec<Write>,
    /// Those files, each once, and the paths in a script that writes something.
    pub may_write: Vec<PathBuf>,
    /// Folders below which a glob or a recursive search may read files that the line does not name.
    pub searched: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Write {
    /// The index of the command, in [`Line::commands`].
    pub command: usize,
    pub path: PathBuf,
}

impl Effects {
    /// The first few of the files that the line changes, each once.
    pub fn written(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for write in &self.writes {
            push_new(&mut paths, &write.path, MOST_PATHS);
        }
        paths
    }
}

/// A path as it is, and of a glob the folder that it starts in, which is empty for the working folder.
pub fn glob_folder(word: &str) -> &str {
    let Some(wildcard) = word.find(['*', '?']) else { return word };
    word[..wildcard].rfind(['/', '\\']).map_or("", |slash| &word[..slash.max(1)])
}

pub(crate) fn of(line: &Line, environment: Environment) -> Effects {
    let mut analyzer =
        Analyzer { environment, looked_up: HashSet::new(), script: Some(line.source), effects: Effects::default() };
    for (index, command) in line.commands.iter().enumerate() {
        analyzer.read(index, command);
    }
    analyzer.effects
}

struct Analyzer<'a> {
    environment: Environment,
    looked_up: HashSet<PathBuf>,
    /// The line's source, until an interpreter has had it searched for paths.
    script: Option<&'a str>,
    effects: Effects,
}

impl Analyzer<'_> {
    fn read(&mut self, index: usize, command: &Command) {
        self.environment.leave_subshells(command.subshell);
        for assignment in &command.assignments {
            self.environment.assign(assignment);
        }
        let program = command.program.to_ascii_lowercase();
        // The shell opens redirections in its own folder. The program may move before it reads its arguments.
        let shell_cwd = self.environment.cwd().map(Path::to_owned);
        let mut cwd = shell_cwd.clone();
        for folder in &command.folders {
            self.note_named(cwd.as_deref(), folder);
            cwd = self.environment.path(cwd.as_deref(), folder);
        }
        let (shell_cwd, cwd) = (shell_cwd.as_deref(), cwd.as_deref());

        // Within `[[ ]]`, `>` compares.
        for redirection in command.redirections.iter().filter(|_| program != "[[") {
            if redirection.operator.writes() {
                self.note_write(index, shell_cwd, &redirection.target);
            } else if redirection.operator == Operator::Read {
                self.note_named(shell_cwd, &redirection.target);
            }
        }
        let written = programs::written(&program, &command.arguments);
        for word in &written {
            self.note_write(index, cwd, word);
        }
        let written: HashSet<&str> = written.into_iter().collect();
        for word in command.arguments.iter().chain(&command.program_path) {
            match word.strip_prefix("--").and_then(|option| option.split_once('=')) {
                Some((_, value)) => self.note_named(cwd, value),
                None if word.starts_with('-') || written.contains(word.as_str()) => {}
                None => self.note_named(cwd, word),
            }
        }
        for word in &command.globs {
            self.note_searched(shell_cwd, word);
        }
        for word in programs::searched(&program, &command.arguments) {
            self.note_searched(cwd, word);
        }
        if command.is_interpreter() {
            self.note_script(cwd);
        }
        self.follow_builtin(&program, command);
    }

    /// Follows the commands that change the shell's own folder or variables.
    fn follow_builtin(&mut self, program: &str, command: &Command) {
        let environment = &mut self.environment;
        match program {
            "cd" | "pushd" | "set-location" | "push-location" => {
                let operand = command.arguments.iter().find(|word| *word == "-" || !word.starts_with('-'));
                let folder = match operand.map_or("~", String::as_str) {
                    "-" => environment.previous_cwd(),
                    word => environment.path(environment.cwd(), word),
                };
                environment.move_to(folder, command.subshell);
            }
            "popd" | "pop-location" => environment.move_to(environment.previous_cwd(), command.subshell),
            "export" | "declare" | "local" | "readonly" => {
                for assignment in command.arguments.iter().filter_map(|word| Assignment::parse(word)) {
                    environment.assign(&assignment);
                }
            }
            _ => {}
        }
    }

    fn note_write(&mut self, command: usize, cwd: Option<&Path>, word: &str) {
        if self.effects.writes.len() < MOST_WRITES
            && let Some(path) = self.environment.path(cwd, word).filter(|path| !is_device(word, path))
        {
            push_new(&mut self.effects.may_write, &path, usize::MAX);
            self.effects.writes.push(Write { command, path });
        }
    }

    fn note_named(&mut self, cwd: Option<&Path>, word: &str) {
        if self.effects.named.len() < MOST_PATHS
            && self.looked_up.len() < MOST_LOOKUPS
            && let Some(path) = self.environment.path(cwd, glob_folder(word))
            && self.looked_up.insert(path.clone())
            && path.exists()
        {
            self.effects.named.push(path);
        }
    }

    fn note_searched(&mut self, cwd: Option<&Path>, word: &str) {
        let folder = Some(glob_folder(word)).filter(|folder| !folder.is_empty()).unwrap_or(".");
        if self.effects.searched.len() < MOST_PATHS
            && let Some(path) = self.environment.path(cwd, folder)
            && !self.effects.searched.contains(&path)
            && path.is_dir()
        {
            self.effects.searched.push(path);
        }
    }

    /// A script may be piped in or written by an earlier command, so this looks at the quoted texts of the whole line.
    fn note_script(&mut self, cwd: Option<&Path>) {
        let Some(source) = self.script.take() else { return };
        if SIGNS_OF_WRITING.iter().any(|sign| source.contains(sign)) {
            let texts = source.split(['"', '\'', '`']);
            let texts = texts.filter(|text| text.contains(['/', '\\', '.']) && !text.contains(['\n', '(']));
            for path in texts.filter_map(|text| self.environment.path(cwd, text)).take(MOST_PATHS) {
                push_new(&mut self.effects.may_write, &path, usize::MAX);
            }
        }
    }
}

/// On Windows, `/dev/null` has become a path on the current drive, so the word is asked as well.
fn is_device(word: &str, path: &Path) -> bool {
    word.starts_with("/dev/") || path.starts_with("/dev")
}

fn push_new(paths: &mut Vec<PathBuf>, path: &Path, limit: usize) {
    if paths.len() < limit && !paths.iter().any(|known| known.as_os_str() == path.as_os_str()) {
        paths.push(path.to_owned());
    }
}
