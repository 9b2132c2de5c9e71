//! Clears away what is too old or too much: abandoned turns, leftover files, and the log and history past their caps.

use memlamp_core::clock::{self, DAY, HOUR, Millis};
use memlamp_core::pause::{Marker, PauseFile};
use memlamp_core::settings::Settings;
use memlamp_ipc::{Notice, spool};

use super::{Chores, ROWS_PER_STEP};
use crate::Result;
use crate::context::Task;

/// A turn that has been silent this long belongs to a host that was killed.
const ABANDONED_AFTER: Millis = HOUR;
const LEFTOVERS_KEPT: Millis = 7 * DAY;
/// A host keeps a session for a month by default. One that must stay unrecorded is remembered far longer.
const MARKERS_KEPT: Millis = 30 * DAY;
const SENSITIVE_MARKERS_KEPT: Millis = 400 * DAY;

impl Chores {
    pub(super) fn upkeep(&self) -> Result<()> {
        let (context, configuration) = (&self.context, self.context.configuration());
        self.intake.end_abandoned_turns(clock::now() - ABANDONED_AFTER)?;
        self.sessions.lock().forget_idle();
        self.checks.forget_idle();
        let now = context.db.step(|store| store.trusted_time(clock::now()))?;
        spool::remove_leftovers(&context.paths, now - LEFTOVERS_KEPT);
        self.remove_old_markers(now);
        context.log_on_error(Task::TidyPauses, || Ok(PauseFile::tidy(&context.paths, &configuration.file, now)?));
        context.wakeups.tick();
        // A host may have been updated.
        context.wakeups.chore(|due| due.plugins = true);
        if configuration.file.problems.iter().any(|problem| problem.endangers_log) {
            return Ok(());
        }
        let settings = &configuration.file.general;
        let deleted = self.expire_rows(settings, now)? + self.expire_history(settings)?;
        if deleted > 0 { self.shrink() } else { Ok(()) }
    }

    /// Returns how many went.
    fn expire_rows(&self, settings: &Settings, now: Millis) -> Result<usize> {
        let before = (settings.retention_days > 0).then(|| now - i64::from(settings.retention_days) * DAY);
        // The size of rows is an estimate, and the database has other files, so this aims below the cap.
        let bytes = (settings.log_megabytes > 0).then(|| (i64::from(settings.log_megabytes) << 20) / 5 * 4);
        let expired = self.context.db.reader().expired_rows(before, bytes)?;
        for rows in expired.chunks(ROWS_PER_STEP).take_while(|_| !self.context.is_ending()) {
            self.context.db.step(|store| store.delete_rows(rows))?;
        }
        Ok(expired.len())
    }

    /// Returns how many entries went.
    fn expire_history(&self, settings: &Settings) -> Result<usize> {
        if settings.history_megabytes == 0 {
            return Ok(0);
        }
        let (context, _writing) = (&self.context, self.history.writing());
        let entries = context.db.reader().entries_over(i64::from(settings.history_megabytes) << 20)?;
        for entry in entries.chunks(1) {
            context.db.step(|store| store.delete_entries(entry))?;
        }
        if !entries.is_empty() {
            context.long_job(|| context.db.writer().delete_unused_contents())?;
        }
        Ok(entries.len())
    }

    fn shrink(&self) -> Result<()> {
        let (context, mut is_first) = (&self.context, true);
        context.db.step(|store| store.delete_orphans())?;
        while context.db.step(|store| store.shrink_step(is_first))? && !context.is_ending() {
            is_first = false;
        }
        context.announce(Notice::Everything);
        let reader = context.db.reader();
        Ok(reader.checkpoint().and_then(|()| reader.truncate_wal())?)
    }

    fn remove_old_markers(&self, now: Millis) {
        for entry in self.context.paths.markers().read_dir().into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|metadata| metadata.modified()).map_or(0, |t| now - clock::from_system(t));
            let is_sensitive = || Marker::read(&entry.path()).is_none_or(|marker| marker.sensitive);
            if age > SENSITIVE_MARKERS_KEPT || (age > MARKERS_KEPT && !is_sensitive()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
