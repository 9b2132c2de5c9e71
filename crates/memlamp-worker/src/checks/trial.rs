//! Tries checks on a project's log.

use std::collections::VecDeque;
use std::path::Path;

use memlamp_checks::Hit;
use memlamp_core::memory::Check;
use memlamp_core::project::Workspace;
use memlamp_core::text;
use memlamp_ipc::{CheckHit, CheckTrial};

use super::logged::{self, LatestTurns};
use crate::Result;
use crate::context::Context;

/// In a project with more files than this, no glob is refused for fitting none.
const MOST_FILES: usize = 100_000;
/// Folders that tools fill. They are entered only if a glob names them.
const GENERATED: [&str; 5] = [".git", "node_modules", "target", ".venv", "__pycache__"];
const PROMPT_LENGTH: usize = 200;

/// One trial for each check, in their order.
pub(crate) fn try_checks(context: &Context, workspace: &Workspace, checks: &[Check]) -> Result<Vec<CheckTrial>> {
    let LatestTurns { turns, rows } = logged::latest_turns(context, workspace)?;
    let globs: Vec<&String> = checks.iter().flat_map(|check| check.path.iter().chain(&check.unless_edited)).collect();
    let files = if globs.is_empty() { None } else { files_below(&workspace.worktree, &globs) };
    let view = |Hit { turn, call, excerpt }| {
        let (calls, answer): &(Vec<_>, _) = &rows[turn];
        let (row, at) = call.map_or(*answer, |call| calls[call]);
        CheckHit { row, at, prompt: text::one_line(&turns[turn].prompt, PROMPT_LENGTH), excerpt }
    };
    let trial = |check: &Check| {
        let tried = memlamp_checks::backtest(check, &turns, files.as_deref());
        CheckTrial {
            check: check.clone(),
            turns: tried.turns as u32,
            hits: tried.hits.into_iter().rev().map(view).collect(),
            objection: tried.refusal.map(|refusal| refusal.to_string()),
        }
    };
    Ok(checks.iter().map(trial).collect())
}

/// Paths from `top`, of files that git ignores too, since rules are often about those. Links are not followed.
fn files_below(top: &Path, globs: &[&String]) -> Option<Vec<String>> {
    let (mut files, mut folders) = (Vec::new(), VecDeque::from([String::new()]));
    while let Some(folder) = folders.pop_front() {
        for entry in top.join(&folder).read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_skipped = GENERATED.contains(&name.as_str()) && !globs.iter().any(|glob| glob.contains(&name));
            if !is_skipped && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(format!("{folder}{name}/"));
            }
            files.push(format!("{folder}{name}"));
            if files.len() > MOST_FILES {
                return None;
            }
        }
    }
    Some(files)
}
