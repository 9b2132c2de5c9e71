//! Turns a word into a path, following the line's own `cd` and variables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::command::{Assignment, Subshell, split_name};

/// A longer word or path is not taken for a file, in bytes.
const LONGEST_PATH: usize = 1_024;
/// Nor is a path with more parts. Resolving its links would cost the caller a system call for each.
const DEEPEST_PATH: usize = 64;

/// The working folder and the variables that a line starts with.
#[derive(Debug, Clone)]
pub struct Environment {
    /// The first, and then one for each open subshell that has moved.
    folders: Vec<WorkingFolder>,
    variables: HashMap<String, String>,
}

#[derive(Debug, Clone)]
struct WorkingFolder {
    subshell_depth: usize,
    /// `None` after a `cd` to a place that the line does not show.
    current: Option<PathBuf>,
    previous: Option<PathBuf>,
}

impl Environment {
    /// With no variables.
    pub fn new(cwd: &Path) -> Self {
        let first = WorkingFolder { subshell_depth: 0, current: Some(cwd.to_owned()), previous: None };
        Self { folders: vec![first], variables: HashMap::new() }
    }

    /// With this process's home folder, and its values of the variables in `names`.
    pub fn inherit(cwd: &Path, names: &[&str]) -> Self {
        let mut environment = Self::new(cwd);
        for name in names.iter().chain(&["USERPROFILE"]) {
            if let Ok(value) = std::env::var(name) {
                environment.set(name, &value);
            }
        }
        if let Some(home) = std::env::home_dir() {
            environment.set("HOME", &home.to_string_lossy());
        }
        environment
    }

    /// `HOME` is also what `~` stands for.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        match self.expand(&assignment.value) {
            Some(value) => self.set(&assignment.name, &value),
            None => drop(self.variables.remove(&assignment.name)),
        }
    }

    pub(super) fn cwd(&self) -> Option<&Path> {
        self.folders.last()?.current.as_deref()
    }

    pub(super) fn previous_cwd(&self) -> Option<PathBuf> {
        self.folders.last()?.previous.clone()
    }

    /// Forgets the moves of subshells that ended before this command.
    pub(super) fn leave_subshells(&mut self, subshell: Subshell) {
        while self.folders.pop_if(|folder| folder.subshell_depth > subshell.shared).is_some() {}
    }

    pub(super) fn move_to(&mut self, folder: Option<PathBuf>, subshell: Subshell) {
        let previous = self.cwd().map(Path::to_owned);
        self.folders.pop_if(|folder| folder.subshell_depth == subshell.depth);
        self.folders.push(WorkingFolder { subshell_depth: subshell.depth, current: folder, previous });
    }

    /// The path that `word` means in the folder `base`. `None` if it starts somewhere unknown, or is no path.
    pub(super) fn path(&self, base: Option<&Path>, word: &str) -> Option<PathBuf> {
        let word = self.expand(word).filter(|word| !word.is_empty() && !word.contains('\n'))?;
        if word.starts_with(['$', '`']) || word.starts_with("<(") || word.starts_with(">(") {
            return None;
        }
        let word = Path::new(&word);
        let path = if word.is_absolute() { word.to_owned() } else { base?.join(word) };
        let is_plausible = path.as_os_str().len() <= LONGEST_PATH && path.components().count() <= DEEPEST_PATH;
        is_plausible.then(|| path.components().collect())
    }

    /// Fills in `~` and the variables that are known, and leaves the others. `None` if that is too long for a path.
    fn expand(&self, word: &str) -> Option<String> {
        if word.len() > LONGEST_PATH {
            return None;
        }
        let mut parts = word.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        if let Some(home) = self.variables.get("HOME")
            && (word == "~" || word.starts_with("~/") || word.starts_with("~\\"))
        {
            expanded.replace_range(..1, home);
        }
        for part in parts {
            match self.variable_at(part) {
                Some((value, rest)) => expanded.extend([value, rest]),
                None => expanded.extend(["$", part]),
            }
            if expanded.len() > LONGEST_PATH {
                return None;
            }
        }
        Some(expanded)
    }

    /// The value of the variable that `text` starts with, after its `$`, and the rest of the text.
    fn variable_at<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        if let Some(rest) = text.strip_prefix("(pwd)") {
            return Some((self.cwd()?.to_str()?, rest));
        }
        let braced = text.strip_prefix('{');
        let inner = braced.unwrap_or(text);
        let (name, mut rest) = split_name(inner.strip_prefix("env:").unwrap_or(inner));
        if braced.is_some() {
            // What follows the name, as in `${NAME:-default}`, mostly matters only when it has no value.
            rest = rest.split_once('}')?.1;
        }
        let value = if name == "PWD" { self.cwd()?.to_str()? } else { self.variables.get(name)? };
        Some((value, rest))
    }
}
