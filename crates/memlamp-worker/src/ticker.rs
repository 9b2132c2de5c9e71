//! The loop that keeps runs and the status up to date. It sleeps until it is woken, or until something is due.

use std::sync::Arc;
use std::time::Duration;

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_core::pause::{Pause, PauseFile};
use memlamp_folders::Stamp;
use memlamp_ipc::Notice;

use crate::catalog::Catalog;
use crate::context::{Context, HOOK_HEAD_START, Task};
use crate::runs::Scheduler;
use crate::status::StatusBoard;

/// Timers stand still while the machine sleeps, so a wait for a time of day is made of steps no longer than this.
const LONGEST_STEP: Millis = 5 * SECOND;

pub(crate) struct Ticker {
    context: Arc<Context>,
    catalog: Arc<Catalog>,
    scheduler: Arc<Scheduler>,
    status: Arc<StatusBoard>,
    /// Of `config.toml` at the last tick.
    settings_stamp: Option<Stamp>,
    /// Those that were active at the last tick.
    timed_pauses: Vec<Pause>,
}

impl Ticker {
    pub fn new(
        context: &Arc<Context>,
        catalog: &Arc<Catalog>,
        scheduler: &Arc<Scheduler>,
        status: &Arc<StatusBoard>,
    ) -> Self {
        Self {
            settings_stamp: context.configuration().stamp,
            timed_pauses: Vec::new(),
            context: context.clone(),
            catalog: catalog.clone(),
            scheduler: scheduler.clone(),
            status: status.clone(),
        }
    }

    pub async fn run(mut self) {
        loop {
            let next = tokio::task::block_in_place(|| self.tick());
            let woken = self.context.wakeups.next_tick();
            match next.map(|next| Duration::from_millis((next - clock::now()).clamp(1, LONGEST_STEP) as u64)) {
                Some(step) => drop(tokio::time::timeout(step, woken).await),
                None => woken.await,
            }
            tokio::time::sleep(HOOK_HEAD_START).await;
        }
    }

    /// Returns when something is next due.
    fn tick(&mut self) -> Option<Millis> {
        self.notice_new_settings();
        let next_expiry = self.notice_expired_pauses();
        self.scheduler.cancel_paused_runs();
        // Edits made during a pause wait for its end.
        if self.catalog.watcher.has_changed_folders() {
            self.context.wakeups.chore(|due| due.folders = true);
        }
        // After an error the queue is looked at again before long, whether or not anything wakes it.
        let next_run = self.context.log_on_error(Task::Schedule, || self.scheduler.start_due_runs());
        self.status.publish();
        next_expiry.into_iter().chain(next_run.unwrap_or(Some(Millis::MAX))).min()
    }

    fn notice_new_settings(&mut self) {
        let stamp = self.context.configuration().stamp;
        if std::mem::replace(&mut self.settings_stamp, stamp) != stamp {
            self.context.announce(Notice::Settings);
            self.context.wakeups.chore(|due| due.upkeep = true);
            // The preparer sleeps for recall.model_idle_seconds, which may have become shorter.
            self.context.wakeups.prepare(None);
        }
    }

    /// Announces each pause that was seen to run out, and returns when the next one will.
    fn notice_expired_pauses(&mut self) -> Option<Millis> {
        let (paths, now) = (&self.context.paths, clock::now());
        let timed = PauseFile::load(paths).active(now).into_iter().filter(|pause| pause.end.is_some()).collect();
        let mut expired = std::mem::replace(&mut self.timed_pauses, timed);
        expired.retain(|pause| pause.end.is_some_and(|end| end <= now));
        if !expired.is_empty() {
            self.context.log_on_error(Task::TidyPauses, || {
                Ok(PauseFile::edit(paths, |file| file.forget_expired_reasons(now))?)
            });
        }
        for pause in expired {
            self.context.announce(Notice::PauseEnded(pause.into()));
        }
        self.timed_pauses.iter().filter_map(|pause| pause.end).min()
    }
}
