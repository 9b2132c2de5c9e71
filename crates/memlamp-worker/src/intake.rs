//! Events on their way into the log, from the socket and from the spool. Neither is judged against pauses again.

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_core::event::{Ending, Event, EventBody};
use memlamp_core::launch::Secrets;
use memlamp_core::{AtPath, log::ImportedRow};
use memlamp_core::{limits, text};
use memlamp_ipc::{ImportLog, Imported, spool};
use memlamp_store::folder::Stamp;

use crate::Result;
use crate::state::Worker;

/// A second change to a folder within this long may leave its time as it was.
const COARSEST_FILE_TIME: Millis = 2 * SECOND;

impl Worker {
    /// Redacts the event in place and commits it.
    pub fn log(&self, event: &mut Event, secrets: &Secrets) -> Result<()> {
        self.configuration().redactor.clean(event, secrets);
        let logged = self.store().ingest(event);
        self.note_storage(logged.as_ref().err().map(ToString::to_string));
        let runs = logged?;
        if let (EventBody::TurnEnd(end), Some(launch)) = (&event.body, &event.launch)
            && end.ending == Ending::Answered
        {
            self.store().release_waiting(&launch.account)?;
        }
        // What the user asked to have remembered before the pause began is still wanted.
        for &run in runs.iter().filter(|_| event.body == EventBody::TurnCut) {
            let store = self.store();
            if self.configuration().signals.must_be_drafted(&store.material(run)?.turns) {
                store.requeue(run)?;
            }
        }
        self.chores.log_grew();
        runs.into_iter().for_each(|run| self.announce_run(run));
        Ok(())
    }

    fn note_storage(&self, error: Option<String>) {
        let mut current = self.storage_error.lock();
        if *current != error {
            *current = error;
            self.scheduler.wake();
        }
    }

    /// A file goes only after its event is committed. If the worker dies in between, the id keeps it from counting twice.
    pub fn drain_spool(&self) {
        let mut empty = self.draining.lock();
        let stamp = self.paths.spool().metadata().ok().as_ref().map(Stamp::of);
        if stamp.is_some() && stamp == *empty {
            return;
        }
        let (now, files) = (clock::now(), spool::waiting(&self.paths));
        *empty = stamp.filter(|stamp| files.is_empty() && now - stamp.modified > COARSEST_FILE_TIME);
        let drain = |file: &std::path::PathBuf| match spool::read(file) {
            Ok(mut event) => {
                self.log(&mut event, &Secrets::default()).and_then(|()| Ok(std::fs::remove_file(file).at(file)?))
            }
            Err(_) => {
                tracing::warn!("{} is not an event, and was set aside", file.display());
                Ok(std::fs::rename(file, file.with_extension("unreadable")).at(file)?)
            }
        };
        if !files.is_empty() && self.attempt(files.iter().try_for_each(drain)).is_some() {
            spool::mark_worker_back(&self.paths);
        }
    }

    pub fn import_log(&self, mut request: ImportLog) -> Result<Imported> {
        const ROWS_PER_COMMIT: usize = 250;
        let configuration = self.configuration();
        let redact = |text: &mut String| {
            *text = text::head_and_tail(&configuration.redactor.redact(text), 2 * limits::MESSAGE).into_owned();
        };
        for ImportedRow { text, label, files_read, files_changed, .. } in &mut request.rows {
            std::iter::once(text).chain(label).chain(files_read).chain(files_changed).for_each(redact);
        }
        let mut added = 0;
        for rows in request.rows.chunks(ROWS_PER_COMMIT) {
            added += self.store_step(|store| store.import_rows(&request.workspace, rows, request.dry_run))?;
        }
        self.chores.log_grew();
        Ok(Imported { added, present: request.rows.len() as u32 - added, skipped: Vec::new() })
    }
}
