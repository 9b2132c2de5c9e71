//! Which sessions may be imported, and in what order. Nothing that was paused or purged may come back.

use std::path::Path;

use memlamp_core::clock::Millis;
use memlamp_core::paths;
use memlamp_core::pause::{SessionEnvironment, Subject};
use memlamp_core::project::Workspace;
use memlamp_hosts::{Host, PastSession};
use memlamp_ipc::{ImportSessions, LeftOut};
use memlamp_store::{ProjectMoves, transcript_key};

use super::job::Job;
use crate::Result;
use crate::catalog::past_folders;
use crate::context::Context;
use crate::first_connected::FirstConnected;
use crate::setup::HostFolder;

pub(super) struct Planned {
    pub host: &'static dyn Host,
    pub session: PastSession,
    /// When the host was first connected. Turns from then on are left out.
    pub cutoff: Millis,
    /// Whether its transcript shows that memlamp ran in it.
    pub has_hooks: bool,
    /// Whether it has been imported as it is now.
    pub is_present: bool,
}

pub(super) fn plan(context: &Context, request: &ImportSessions) -> Result<Job> {
    let note = |more: &[_]| FirstConnected::note(&context.paths, Some(&context.db.reader()), more);
    let (connected, mut planned, mut hooks) = (note(&[])?, Vec::new(), Vec::new());
    let moves = context.db.reader().project_moves()?;
    for (host, session) in sessions(context, request, &moves)? {
        let is_present = context.db.reader().imported_events(&transcript_key(&session.id, session.size))?.is_some();
        // Any project's transcript may show an earlier connection, of which nothing else is left.
        let may_be_older = !is_present && connected.of(host).is_none_or(|first| session.began < first);
        let first_hook = may_be_older.then(|| host.first_hook(&session.transcript)).flatten();
        hooks.extend(first_hook.map(|at| (host, at)));
        if request.workspace.as_ref().is_none_or(|wanted| wanted.root == session.workspace.root) {
            planned.push(Planned { host, session, cutoff: Millis::MAX, has_hooks: first_hook.is_some(), is_present });
        }
    }
    let connected = if hooks.is_empty() { connected } else { note(&hooks)? };
    for one in &mut planned {
        one.cutoff = connected.of(one.host).unwrap_or(Millis::MAX);
    }
    // A turn belongs to the first session that has it, so an original comes before its resumes and forks.
    planned.sort_by_cached_key(|Planned { host, session, .. }| {
        let first_subagent = host.first_subagent(&session.transcript);
        (session.began, session.is_copy, first_subagent.unwrap_or(Millis::MAX), session.ended, session.size)
    });
    Ok(Job::new(request, planned, moves))
}

type Found = (&'static dyn Host, PastSession);

/// Every session of every host, each in the project that it belongs to now.
fn sessions(context: &Context, request: &ImportSessions, moves: &ProjectMoves) -> Result<Vec<Found>> {
    let mut folders = past_folders(&context.paths, Some(&context.db.reader()));
    // The program that asks may have a config folder that the worker has not heard of.
    let primary = memlamp_hosts::primary();
    if let Some(config_dir) = request.config_dir.clone()
        && folders.iter().any(|folder| memlamp_hosts::is_primary(folder.host))
        && !folders.iter().any(|folder| folder.config_dir == config_dir)
    {
        folders.push(HostFolder { host: primary, config_dir });
    }
    let (settings, own_folder) = (&context.configuration().file, paths::resolve(&context.paths.neutral()));
    let known = context.db.reader().workspaces()?;
    let mut found = Vec::new();
    for HostFolder { host, config_dir } in folders {
        for mut session in host.sessions(&config_dir, settings) {
            if let Some(folder) = moves.new_path(&session.workspace.root, session.began) {
                session.workspace =
                    moved(&session.workspace, &folder, host.locate(&folder, settings).workspace, &known);
            }
            found.extend((session.workspace.worktree != own_folder).then_some((host, session)));
        }
    }
    Ok(found)
}

/// The workspace of a session whose folder is now `folder`, which is in `new`. Its files are named from where it was.
fn moved(old: &Workspace, folder: &Path, new: Workspace, known: &[(Workspace, Millis)]) -> Workspace {
    let depth = folder.strip_prefix(&new.root).map_or(0, |below| below.iter().count());
    let worktree = old.worktree.ancestors().nth(depth).unwrap_or(&old.worktree).to_owned();
    let same = known.iter().find(|(known, _)| known.root == new.root && known.config_dir == old.config_dir);
    Workspace { worktree, ..same.map_or(new, |(known, _)| known.clone()) }
}

impl Planned {
    /// What the pauses are asked about.
    pub fn subject(&self) -> Subject<'_> {
        let environment = SessionEnvironment { is_paused: false, is_unattended: self.session.is_unattended };
        Subject { environment, ..Subject::new(&self.session.workspace, Some(&self.session.id)) }
    }

    /// Why it is not imported, as things stand at this moment.
    pub fn obstacle(&self, context: &Context) -> Result<Option<LeftOut>> {
        if self.session.began >= self.cutoff {
            return Ok(Some(LeftOut::AfterConnecting));
        }
        if self.has_hooks {
            return Ok(Some(LeftOut::MemlampRan));
        }
        let is_paused = || context.ruling(&self.subject()).withheld().everything.then_some(LeftOut::Paused);
        let is_present = self.is_present.then_some(LeftOut::Present);
        Ok(obstacle_by_id(context, &self.session.id)?.or(is_present).or_else(is_paused))
    }
}

/// What memlamp's own files have against the turns of the session with this id.
pub(super) fn obstacle_by_id(context: &Context, session: &str) -> Result<Option<LeftOut>> {
    let store = context.db.reader();
    Ok(if store.was_purged(session)? {
        Some(LeftOut::Purged)
    } else if context.paths.marker(session).exists() {
        Some(LeftOut::MemlampRan)
    } else {
        store.is_logged_otherwise(session)?.then_some(LeftOut::InLog)
    })
}
