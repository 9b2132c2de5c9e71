//! The two things that only git itself can say. Hooks never start it; the worker does, and remembers the answers.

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

/// A repository's own configuration could name a program for git to fetch with, so fetching is off.
fn git(worktree: &Path, arguments: &[&str]) -> Option<Output> {
    let mut command = Command::new("git");
    command.arg("-C").arg(worktree).args(arguments).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    crate::child::hide_window(&mut command);
    tokio::task::block_in_place(|| command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok())
}
