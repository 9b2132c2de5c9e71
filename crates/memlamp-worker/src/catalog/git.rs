//! What only git itself can say. Hooks never start it; the worker does, and remembers the answers.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use parking_lot::Mutex;

const ANSWERS_KEPT: usize = 1_000;

#[derive(Default)]
pub(crate) struct Ancestry(Mutex<HashMap<(String, String), Option<bool>>>);

impl Ancestry {
    /// Whether `head` contains `commit`. `None` if git cannot tell.
    pub fn contains(&self, worktree: &Path, head: &str, commit: &str) -> Option<bool> {
        let key = (head.to_owned(), commit.to_owned());
        if let Some(known) = self.0.lock().get(&key) {
            return *known;
        }
        let code =
            git(worktree, &["merge-base", "--is-ancestor", commit, head]).and_then(|output| output.status.code());
        let answer = code.filter(|code| *code <= 1).map(|code| code == 0);
        let mut answers = self.0.lock();
        if answers.len() >= ANSWERS_KEPT {
            answers.clear();
        }
        answers.insert(key, answer);
        answer
    }
}

pub(crate) fn user_name(worktree: &Path) -> Option<String> {
    let name = String::from_utf8(git(worktree, &["config", "user.name"])?.stdout).ok()?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// Paths from the top of the project.
pub(crate) struct Rename {
    pub from: String,
    pub to: String,
}

/// Those that are staged, and then those of the latest commits, the newest first.
pub(crate) fn renames(worktree: &Path) -> Vec<Rename> {
    let only_renames = ["-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv"];
    let mut renames = Vec::new();
    for command in [&["diff", "--cached"][..], &["log", "--format=", "--no-show-signature", "HEAD", "-n", "200"]] {
        let fields = fields(worktree, &[command, &only_renames].concat());
        renames.extend(fields.chunks_exact(3).map(|own| Rename { from: own[1].clone(), to: own[2].clone() }));
    }
    renames
}

/// The files that git tracks or could, from the top of the project.
pub(crate) fn project_files(worktree: &Path) -> Vec<String> {
    fields(worktree, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
}

/// Whether git ignores a file or a folder at this path, which need not exist.
pub(crate) fn is_ignored(worktree: &Path, path: &str) -> bool {
    git(worktree, &["check-ignore", "--no-index", "--", path, &format!("{path}/")])
        .is_some_and(|output| output.status.success())
}

/// What a command with `-z` prints. The repository's own configuration gets to start no program.
fn fields(worktree: &Path, arguments: &[&str]) -> Vec<String> {
    let output = git(worktree, &[&["-c", "core.fsmonitor=false"], arguments].concat()).map(|output| output.stdout);
    String::from_utf8_lossy(&output.unwrap_or_default()).split_terminator('\0').map(str::to_owned).collect()
}

/// A repository's own configuration could name a program for git to fetch with, so fetching is off.
fn git(worktree: &Path, arguments: &[&str]) -> Option<Output> {
    let mut command = Command::new("git");
    command.arg("-C").arg(worktree).args(arguments).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    memlamp_core::program::hide_window(&mut command);
    tokio::task::block_in_place(|| command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok())
}
