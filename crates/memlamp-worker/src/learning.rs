//! `memlamp learn`: shares the unread prompts out among runs, each for one project, host and account.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use memlamp_core::history::{RunId, RunKind, RunState};
use memlamp_core::price::{Price, Tokens};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Writer;
use memlamp_ipc::{Learn, LearningPlan, PastProject, ProjectToLearn, SkippedProject};
use memlamp_store::{Outcome, UnreadSession};
use memlamp_writer::MESSAGES_PER_CALL;

use crate::Result;
use crate::accounts::Accounts;
use crate::context::Context;
use crate::destination::{Destination, Destinations, destination};
use crate::inbox::{self, HAS_LEARNED};
use crate::runs::Scheduler;

/// What a prompt that has not been read yet is taken to have, in bytes.
const USUAL_PROMPT: usize = 400;
/// More prompts than one project's log can hold.
const MOST_EXPECTED: u32 = 2_000_000;

pub(crate) struct Learner {
    pub context: Arc<Context>,
    pub accounts: Arc<Accounts>,
    pub scheduler: Arc<Scheduler>,
}

/// Prompts that may share a call.
struct Group {
    workspace: Workspace,
    destination: Destination,
    /// Whether any of them came from a session that names no account.
    has_imported: bool,
    sessions: u32,
    /// Each row, with the length of its text.
    rows: Vec<(i64, usize)>,
}

impl Group {
    /// Of equal size, and as near to the usual size as can be.
    fn batches(&self) -> impl Iterator<Item = &[(i64, usize)]> {
        let calls = ((self.rows.len() + MESSAGES_PER_CALL / 2) / MESSAGES_PER_CALL).max(1);
        self.rows.chunks(self.rows.len().div_ceil(calls).max(1))
    }
}

fn add_to_group(groups: &mut Vec<Group>, session: UnreadSession, sessions: u32, destination: Destination) {
    let UnreadSession { workspace, launch, rows, .. } = session;
    match groups.iter_mut().find(|group| {
        (&group.workspace.root, &group.workspace.config_dir) == (&workspace.root, &workspace.config_dir)
            && group.destination.is_same(&destination)
    }) {
        Some(group) => {
            group.sessions += sessions;
            group.rows.extend(rows);
            group.has_imported |= launch.is_none();
            // The latest session is the likeliest to be live still.
            group.destination = destination;
        }
        None => groups.push(Group { workspace, destination, has_imported: launch.is_none(), sessions, rows }),
    }
}

impl Learner {
    pub fn learn(&self, request: &Learn) -> Result<LearningPlan> {
        let (context, _schedule) = (&self.context, (!request.dry_run).then(|| self.scheduler.hold()));
        let destinations = Destinations { context, accounts: &self.accounts, own: &request.accounts };
        let (mut plan, mut groups) = (LearningPlan::default(), Vec::new());
        let mut chosen: Vec<(Workspace, &str, Result<Destination, String>)> = Vec::new();
        let unread = context.db.reader().unread_sessions(request.project.as_deref(), true)?;
        let expected = request.expected.iter().filter(|_| request.dry_run).map(|past| self.as_unread(past));
        for (session, sessions) in unread.into_iter().map(|session| (session, 1)).chain(expected) {
            let (workspace, host) = (&session.workspace, memlamp_hosts::by_id(&session.host).id());
            let destination = if context.is_paused(workspace, Some(&session.key)) {
                Err("recording is off there, or in some of its sessions".to_owned())
            } else if let Some(launch) = &session.launch {
                Ok(destination(host, launch.clone()))
            } else if let Some((.., known)) = chosen.iter().find(|(own, id, _)| own == workspace && *id == host) {
                known.clone()
            } else {
                let found = destinations.choose(workspace, Some(host))?;
                chosen.push((workspace.clone(), host, found.clone()));
                found
            };
            match destination.map_err(|why| SkippedProject { project: workspace.root.clone(), why }) {
                Ok(destination) => add_to_group(&mut groups, session, sessions, destination),
                Err(left_out) if plan.left_out.contains(&left_out) => {}
                Err(left_out) => plan.left_out.push(left_out),
            }
        }
        for group in &groups {
            // A run that cannot be served would wait, and keep the lamp amber, for an account that may never return.
            let Destination { host, launch } = &group.destination;
            if let Some(blocked) = self.accounts.unreachable(&group.workspace, host, launch)? {
                let why = crate::blocked::outcome(&blocked, RunState::Waiting).reason;
                plan.left_out.push(SkippedProject { project: group.workspace.root.clone(), why });
                continue;
            }
            plan.projects.push(self.describe(group));
            if !request.dry_run {
                plan.runs.extend(self.queue(group)?);
            }
        }
        if !request.dry_run {
            context.db.writer().set_counter(HAS_LEARNED, 1)?;
            inbox::announce(context);
        }
        Ok(plan)
    }

    /// Stands for a project's sessions that are not in the log yet, and says how many they are.
    fn as_unread(&self, PastProject { project, host, config_dir, counts }: &PastProject) -> (UnreadSession, u32) {
        let found = memlamp_hosts::primary().locate(project, &self.context.configuration().file).workspace;
        let workspace =
            Workspace { root: project.clone(), worktree: project.clone(), config_dir: config_dir.clone(), ..found };
        let rows = vec![(0, USUAL_PROMPT); counts.prompts.min(MOST_EXPECTED) as usize];
        (UnreadSession { workspace, key: String::new(), host: host.clone(), launch: None, rows }, counts.sessions)
    }

    fn describe(&self, group: &Group) -> ProjectToLearn {
        let settings = self.context.settings(&group.workspace);
        let (url, model) = (&settings.provider_url.0, &settings.draft_model);
        let price = Price::of(model).or(url.is_empty().then_some(Price::USUAL));
        let cost = |batch: &[(i64, usize)], price| {
            let [input, output] = memlamp_writer::estimate_tokens(batch.iter().map(|(_, length)| *length));
            Tokens { input, output, ..Tokens::default() }.cost(price)
        };
        let (host, folder) =
            (memlamp_hosts::by_id(&group.destination.host).name(), group.workspace.config_dir.display());
        let destination = match url.is_empty() {
            false => format!("{model} at {}", self.context.redact(url)),
            // The folder is the primary host's, and says nothing of another host's account.
            true if group.destination.host != memlamp_hosts::primary().id() => {
                format!(
                    "{host}, on the account of {}",
                    if group.has_imported { "its latest session there" } else { "those sessions" }
                )
            }
            true if group.has_imported => format!("{model}, on the {host} account that {folder} now uses"),
            true => format!("{model}, on the {host} account that they came from ({folder})"),
        };
        ProjectToLearn {
            project: group.workspace.root.clone(),
            destination,
            sessions: group.sessions,
            prompts: group.rows.len() as u32,
            calls: group.batches().count() as u32,
            cost_usd: price.map(|price| group.batches().map(|batch| cost(batch, price)).sum()),
        }
    }

    fn queue(&self, group: &Group) -> Result<Vec<RunId>> {
        let (Destination { host, launch }, mut runs) = (&group.destination, Vec::new());
        for batch in group.batches() {
            let rows: Vec<i64> = batch.iter().map(|(row, _)| *row).collect();
            runs.push(self.context.db.step(|store| {
                store.atomically(|| {
                    let run = store.add_run_on(&group.workspace, RunKind::Learn, host, launch)?;
                    store.give_to_learn(run, &rows).map(|()| run)
                })
            })?);
        }
        self.context.wakeups.tick();
        Ok(runs)
    }

    /// Learns from the projects in which enough prompts have gathered since `row` was the newest, and returns the row
    /// that is the newest now. Prompts that name no account are never sent unasked.
    pub fn learn_from_new_prompts(&self, row: i64) -> Result<i64> {
        let context = &self.context;
        let (has_learned, newest) =
            context.db.look_up(|store| Ok((store.counter(HAS_LEARNED)?, store.newest_row()?)))?;
        if has_learned != 0 {
            let projects = context.db.reader().projects_answered_since(row)?;
            projects.iter().try_for_each(|root| self.learn_if_due(root))?;
        }
        Ok(newest)
    }

    fn learn_if_due(&self, root: &Path) -> Result<()> {
        let context = &self.context;
        let settings = context.configuration().file.for_project(root);
        if !settings.learn_automatically || settings.writer == Writer::Agent {
            return Ok(());
        }
        let (_schedule, mut groups) = (self.scheduler.hold(), Vec::new());
        let mut unread = context.db.reader().unread_sessions(Some(root), false)?;
        unread.retain(|session| session.launch.is_some());
        if unread.iter().map(|session| session.rows.len()).sum::<usize>() < MESSAGES_PER_CALL {
            return Ok(());
        }
        for session in unread.into_iter().filter(|session| !context.is_paused(&session.workspace, Some(&session.key))) {
            let destination = destination(&session.host, session.launch.clone().unwrap_or_default());
            add_to_group(&mut groups, session, 1, destination);
        }
        for group in groups.iter().filter(|group| group.rows.len() >= MESSAGES_PER_CALL) {
            let Destination { host, launch } = &group.destination;
            if self.accounts.unreachable(&group.workspace, host, launch)?.is_none() {
                self.queue(group)?;
            }
        }
        Ok(())
    }

    /// What they had not read stays unread, for the next `memlamp learn`.
    pub fn stop(&self) -> Result<u32> {
        let (context, _schedule) = (&self.context, self.scheduler.hold());
        self.scheduler.cancel_and_wait(|run| run.kind.makes_suggestions());
        let pending = context.db.reader().pending_runs()?;
        let stopped: HashSet<RunId> =
            pending.iter().filter(|run| run.kind.makes_suggestions()).map(|run| run.id).collect();
        for run in &stopped {
            context.db.step(|store| store.set_outcome(*run, &Outcome::new(RunState::Rejected, "rejected")))?;
            context.announce_run(*run);
        }
        inbox::announce(context);
        Ok(stopped.len() as u32)
    }
}
