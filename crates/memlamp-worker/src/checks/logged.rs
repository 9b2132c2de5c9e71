//! The log in the terms that checks see.

use std::collections::HashMap;
use std::path::Path;

use memlamp_checks::{BACKTEST_TURNS, History, LoggedTurn};
use memlamp_core::call::{CallDetail, Step};
use memlamp_core::clock::Millis;
use memlamp_core::event::Event;
use memlamp_core::log::LogKind;
use memlamp_core::paths;
use memlamp_core::project::{Checkout, Workspace};
use memlamp_store::Deed;

use crate::Result;
use crate::context::Context;

/// A hook cannot wait for more of a session's rows than this to be read.
const MOST_SESSION_ROWS: u32 = 2_000;
const MOST_TRIED_ROWS: u32 = 30_000;
/// Turns before those that are tried, which give their sessions a history.
const LEAD_IN_TURNS: u32 = 50;

/// The id and the time of a row of the log.
pub(super) type Row = (i64, Millis);

/// The latest turns of a project, oldest first.
#[derive(Default)]
pub(super) struct LatestTurns {
    pub turns: Vec<LoggedTurn>,
    /// For each turn, the rows of its calls and that of its answer.
    pub rows: Vec<(Vec<Row>, Row)>,
}

/// `path` from the top of the worktree that it is in, which may be one that the session was not started in.
pub(super) fn in_worktree(workspace: &Workspace, path: &Path) -> Option<String> {
    let checkout = Checkout::containing(path.parent()?);
    if checkout.root != workspace.root || checkout.worktree == workspace.worktree {
        return workspace.relative(path);
    }
    let path = paths::resolve(path.parent()?).join(path.file_name()?);
    Workspace { worktree: checkout.worktree, ..workspace.clone() }.relative(&path)
}

/// `None` for a row that is not a call that ran.
fn call(workspace: &Workspace, deed: &Deed) -> Option<CallDetail> {
    let changed: Vec<_> = deed.files_changed.iter().map(|file| workspace.worktree.join(file)).collect();
    let detail = memlamp_hosts::by_id(&deed.host).logged_call(deed.tool.as_deref()?, &deed.text, &changed);
    let is_failed_edit = deed.kind == LogKind::ToolFailure && matches!(detail.steps.first(), Some(Step::Edit { .. }));
    (!is_failed_edit).then(|| detail.placed(|path| workspace.relative(path)))
}

/// What the event's session has done so far.
pub(super) fn history(context: &Context, event: &Event) -> Result<History> {
    let deeds = context.db.look_up(|store| store.deeds_of_session(&event.session, MOST_SESSION_ROWS))?;
    let is_whole = deeds.len() < MOST_SESSION_ROWS as usize;
    let mut history = if is_whole { History::default() } else { History::without_its_start() };
    for deed in &deeds {
        if deed.kind == LogKind::Prompt {
            history.prompt(&deed.text);
        } else if let Some(call) = call(&event.workspace, deed) {
            history.record(&call);
        }
    }
    Ok(history)
}

pub(super) fn latest_turns(context: &Context, workspace: &Workspace) -> Result<LatestTurns> {
    let prompts = BACKTEST_TURNS as u32 + LEAD_IN_TURNS;
    let deeds = context.db.reader().latest_deeds(&workspace.root, prompts, MOST_TRIED_ROWS)?;
    let (mut latest, mut open) = (LatestTurns::default(), HashMap::new());
    for deed in &deeds {
        let row = (deed.row, deed.at);
        if deed.kind == LogKind::Prompt {
            open.insert(&deed.session, latest.turns.len());
            let (session, prompt) = (deed.session.clone(), deed.text.clone());
            latest.turns.push(LoggedTurn { session, prompt, ..LoggedTurn::default() });
            latest.rows.push((Vec::new(), row));
        } else if let Some(&at) = open.get(&deed.session) {
            if deed.kind == LogKind::Answer {
                (latest.turns[at].answer, latest.rows[at].1) = (Some(deed.text.clone()), row);
            } else if let Some(call) = call(workspace, deed) {
                latest.turns[at].calls.push(call);
                latest.rows[at].0.push(row);
            }
        }
    }
    Ok(latest)
}
