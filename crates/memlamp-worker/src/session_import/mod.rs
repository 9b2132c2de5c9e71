//! Puts the hosts' old transcripts in the log. No model is called and no run is queued.
//!
//! One thread reads and redacts while another commits, a little at a time, so that hooks get in between. What has been
//! taken is noted with each commit, so an import can be stopped anywhere and run again.

mod job;
mod plan;
mod turns;

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use memlamp_ipc::{ImportSessions, SessionsImported};
use memlamp_store::PastPart;
use parking_lot::Mutex;

use self::job::Job;
use crate::context::Context;
use crate::{Error, Result, chores};

/// How long one request of an import in steps works.
const STEP: Duration = Duration::from_secs(1);
/// The turns that may wait between the two threads.
const BACKLOG: usize = 32;
/// Older imports that were left unfinished are forgotten.
const UNFINISHED_KEPT: usize = 2;

pub(crate) struct SessionImporter {
    context: Arc<Context>,
    unfinished: Mutex<VecDeque<Job>>,
}

impl SessionImporter {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), unfinished: Mutex::default() }
    }

    pub fn import(&self, request: &ImportSessions) -> Result<SessionsImported> {
        let mut job = match self.take_unfinished(request) {
            Some(job) => job,
            None => plan::plan(&self.context, request)?,
        };
        let (context, deadline) = (&*self.context, request.in_steps.then(|| Instant::now() + STEP));
        let (sender, parts) = mpsc::sync_channel(BACKLOG);
        std::thread::scope(|scope| {
            let job = &mut job;
            let reading = scope.spawn(move || job.read(context, deadline, &sender));
            let committed =
                if request.dry_run { parts.into_iter().try_for_each(|_| Ok(())) } else { self.commit(parts) };
            committed.and(reading.join().unwrap_or(Err(Error::Panicked)))
        })?;
        if !request.dry_run {
            context.wakeups.chore(|due| due.log = true);
        }
        let report = job.report();
        if report.next.is_some() {
            let mut unfinished = self.unfinished.lock();
            unfinished.push_front(job);
            unfinished.truncate(UNFINISHED_KEPT);
        }
        Ok(report)
    }

    fn take_unfinished(&self, request: &ImportSessions) -> Option<Job> {
        let mut unfinished = self.unfinished.lock();
        let position = unfinished.iter().position(|job| job.is_continued_by(request))?;
        unfinished.remove(position)
    }

    /// Each commit is followed by the indexing of its words, so the rows can be found as soon as the import ends.
    fn commit(&self, parts: mpsc::Receiver<PastPart>) -> Result<()> {
        let (db, mut parts) = (&self.context.db, parts.into_iter().peekable());
        while parts.peek().is_some() {
            let (mut batch, mut room) = (Vec::new(), db.bytes_per_step());
            while room > 0
                && let Some(part) = parts.next()
            {
                room = room.saturating_sub(part.bytes());
                batch.push(part);
            }
            db.note_import();
            db.step(|store| store.atomically(|| batch.iter().try_for_each(|part| store.add_past(part))))?;
            chores::index_log(&self.context)?;
        }
        Ok(())
    }
}
