//! Clears away what is too old or too much: abandoned turns, leftover files, and the log past its age and size.

use std::time::Duration;

use memlamp_core::clock::{self, DAY, HOUR, Millis};
use memlamp_core::pause::Marker;
use memlamp_ipc::{Notice, spool};

use super::ROWS_PER_STEP;
use crate::Result;
use crate::state::Worker;

/// A turn that has been silent this long belongs to a client that was killed.
const ABANDONED_AFTER: Millis = HOUR;

impl Worker {
    pub(super) fn upkeep(&self) -> Result<()> {
        let now = clock::now();
        let abandoned = self.store().end_abandoned_turns(now - ABANDONED_AFTER)?;
        abandoned.into_iter().for_each(|run| self.announce_run(run));
        self.sessions.lock().forget_idle();
        spool::remove_leftovers(&self.paths, Duration::from_secs(7 * 24 * 60 * 60));
        self.remove_old_markers(now);
        self.scheduler.wake();
        self.expire_rows(now)
    }

    fn expire_rows(&self, now: Millis) -> Result<()> {
        let configuration = self.configuration();
        if configuration.file.problems.iter().any(|problem| problem.endangers_log) {
            return Ok(());
        }
        let settings = &configuration.file.general;
        let before = (settings.retention_days > 0).then(|| now - i64::from(settings.retention_days) * DAY);
        // The size of rows is an estimate, and the database has other files, so this aims below the cap.
        let bytes = (settings.log_megabytes > 0).then(|| (i64::from(settings.log_megabytes) << 20) / 5 * 4);
        let expired = self.reader().expired_rows(before, bytes)?;
        if expired.is_empty() {
            return Ok(());
        }
        for rows in expired.chunks(ROWS_PER_STEP).take_while(|_| !self.chores.is_stopping()) {
            self.store_step(|store| store.delete_rows(rows))?;
        }
        self.store_step(|store| store.delete_orphans())?;
        let mut is_first = true;
        while self.store_step(|store| store.shrink_step(std::mem::take(&mut is_first)))? && !self.chores.is_stopping() {
        }
        self.announce(Notice::Everything);
        let reader = self.reader();
        Ok(reader.checkpoint().and_then(|()| reader.truncate_log())?)
    }

    /// The client keeps a session for a month by default. One that must stay unrecorded is remembered far longer.
    fn remove_old_markers(&self, now: Millis) {
        for entry in self.paths.markers().read_dir().into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|metadata| metadata.modified()).map_or(0, |t| now - clock::from_system(t));
            let is_sensitive = || Marker::read(&entry.path()).is_none_or(|marker| marker.sensitive);
            if age > 400 * DAY || (age > 30 * DAY && !is_sensitive()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
