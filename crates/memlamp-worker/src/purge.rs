//! For the user who forgot to pause: takes back the runs of a stretch of time and erases all of its text.

use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::clock::Millis;
use memlamp_core::pause::MarkerFile;
use memlamp_folders::Folder;
use memlamp_ipc::{Notice, Purge, Purged, PurgedProject, spool};
use memlamp_store::{PurgeFilter, PurgePlan, Store, recovery};

use crate::Result;
use crate::catalog::Catalog;
use crate::checks::Checks;
use crate::context::{Context, Task};
use crate::history::{Erasure, History, IfPaused, Writing, erase_ended_memories};
use crate::intake::{Intake, Turns};
use crate::runs::Scheduler;
use crate::sessions::Sessions;

pub(crate) struct Purger {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub checks: Arc<Checks>,
    pub history: Arc<History>,
    pub intake: Arc<Intake>,
    pub scheduler: Arc<Scheduler>,
    pub sessions: Arc<Sessions>,
}

impl Purger {
    pub fn purge(&self, Purge { since, session, project, dry_run }: Purge) -> Result<Purged> {
        let (context, filter) = (&self.context, PurgeFilter { since, session, project });
        let _schedule = self.scheduler.hold();
        if dry_run {
            // A user who is told that nothing is left to purge asks no further.
            context.log_on_error(Task::Scrub, || self.scrub());
        } else {
            self.scheduler.cancel_and_wait(|_| true);
        }
        // Why a memory was last used can name a file of the stretch, so those notes go too.
        self.catalog.record_uses()?;
        let writing = self.history.writing();
        let PurgePlan { sessions, projects, .. } = context.db.reader().plan_purge(&filter)?;
        if !dry_run {
            self.withhold_current_work(&sessions)?;
            context.db.writer().give_up_unread_turns(&filter)?;
        }
        self.take_in_all_edits(&writing, &projects)?;
        let plan = context.db.reader().plan_purge(&filter)?;
        let mut erasure = Erasure::plan(&context.db.reader(), &plan.changes)?;
        // Text cannot be erased from a damaged file, and rows that could not be read from it may match the filter too.
        let oldest_text =
            if filter.is_everything() { Some(0) } else { plan.first_logged.into_iter().chain(since).min() };
        let damaged =
            oldest_text.map(|time| recovery::set_aside_since(&context.paths.database(), time)).unwrap_or_default();
        let changed = erasure.files.iter().filter(|change| change.file.before != change.file.after);
        let shares = context.db.reader().shares_of(&plan)?.into_iter();
        let projects = shares.map(|(root, share)| PurgedProject {
            root,
            sessions: share.sessions,
            log_rows: share.rows,
            runs: share.runs,
            files: share.files,
        });
        let purged = Purged {
            projects: projects.collect(),
            log_rows: plan.rows.len() as u32,
            sessions: plan.sessions.len() as u32,
            runs: plan.runs.len() as u32,
            files: changed.map(|change| change.file.path.clone()).chain(damaged.clone()).collect(),
        };
        if dry_run {
            // Words that are only in the transcript so far must not turn up after "nothing to purge".
            if purged == Purged::default() {
                context.db.writer().give_up_unread_turns(&filter)?;
            }
            return Ok(purged);
        }
        let configuration = context.configuration();
        context.long_job(|| {
            writing.commit(std::mem::take(&mut erasure.files), |store, _| {
                erasure.rewrite_history(store)?;
                if filter.is_everything() {
                    erase_ended_memories(store)?;
                }
                let turns = Turns { store, configuration: &configuration };
                for (turn, started) in store.erase(&plan)? {
                    turns.end_after_purge(turn, started)?;
                }
                delete_vectors_of_old_text(store)
            })?;
            damaged.iter().try_for_each(|file| recovery::remove(file))?;
            spool::remove_leftovers(&context.paths, Millis::MAX);
            self.sessions.lock().forget_reports();
            for session in &plan.sessions {
                self.checks.forget(session);
            }
            self.checks.release();
            self.catalog.release();
            self.scrub()
        })?;
        context.note_outcome(Task::Scrub, None);
        context.announce(Notice::Everything);
        context.wakeups.tick();
        Ok(purged)
    }

    /// Takes erased text out of the database's files. A kill or a full disk may have kept the last purge from that.
    pub fn scrub(&self) -> Result<()> {
        let (context, reader) = (&self.context, self.context.db.reader());
        if reader.needs_scrub()? { context.long_job(|| Ok(context.db.writer().scrub()?)) } else { Ok(()) }
    }

    /// The rest of a turn, and work that it left running, would repeat what is being erased. Once those are withheld,
    /// no more of it can arrive.
    fn withhold_current_work(&self, sessions: &[String]) -> Result<()> {
        let paths = &self.context.paths;
        for session in sessions.iter().filter(|session| paths.marker(session).exists()) {
            let mut file = MarkerFile::open(paths, session)?;
            file.marker.withhold_current_work();
            file.save()?;
        }
        self.intake.drain_spool();
        Ok(())
    }

    /// A purged memory may have been renamed, or written by the agent, in a folder that nothing has watched since.
    /// `projects` are those that the purge is about.
    fn take_in_all_edits(&self, writing: &Writing, projects: &[PathBuf]) -> Result<()> {
        writing.take_in_edits();
        let workspaces = self.context.db.reader().workspaces()?;
        for (workspace, _) in &workspaces {
            let if_paused = if projects.contains(&workspace.root) { IfPaused::Compare } else { IfPaused::Wait };
            self.context.log_on_error(Task::TakeInEdits, || writing.take_in_project(workspace, if_paused));
        }
        Ok(())
    }
}

/// An embedding says something of its text, so only those of the memories that are left stay.
fn delete_vectors_of_old_text(store: &Store) -> memlamp_store::Result<()> {
    let known = store.all_memories()?;
    let memories = known.iter().filter_map(|k| Folder::holding(&k.path, k.place).parse(&k.path, 0, &k.bytes));
    store.delete_vectors_except(&memories.flat_map(|memory| memlamp_recall::vector_keys(&memory)).collect::<Vec<_>>())
}
