//! Events on their way into the log, from the socket and from the spool. Neither is judged against pauses again.

mod dialogs;
mod turns;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_core::event::{Event, EventBody, StartSource};
use memlamp_core::history::RunId;
use memlamp_core::launch::Secrets;
use memlamp_core::log::{ImportedRow, LogKind};
use memlamp_core::{AtPath, limits, text};
use memlamp_folders::Stamp;
use memlamp_ipc::{ImportLog, Imported, spool};
use parking_lot::Mutex;

pub(crate) use self::dialogs::Dialogs;
pub(crate) use self::turns::Turns;
use crate::context::{Context, Task};
use crate::{Error, Result};

/// A second change to a folder within this long may leave its time as it was.
const COARSEST_FILE_TIME: Millis = 2 * SECOND;
const MOST_SPOOLED_SESSIONS: usize = 1_000;
/// Storing a row costs about as much as this much text.
const BYTES_PER_ROW: usize = 300;

pub(crate) struct Intake {
    context: Arc<Context>,
    /// Held while the spool is being emptied. It has the folder's stamp while that is known to mean empty.
    draining: Mutex<Option<Stamp>>,
    /// By session.
    spooled: Mutex<HashMap<String, Spooled>>,
}

/// Some events of a session have come through the spool.
#[derive(Default)]
pub(crate) struct Spooled {
    /// One that the user typed.
    pub has_prompt: bool,
    pub has_compaction: bool,
}

#[derive(PartialEq)]
enum Commit {
    Done,
    /// A long job holds the database.
    Busy,
}

impl Intake {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), draining: Mutex::default(), spooled: Mutex::default() }
    }

    /// Redacts the event in place, and commits it or leaves it in the spool. `on_redacted` may start work that goes on
    /// beside the commit.
    pub fn log(&self, event: &mut Event, secrets: &Secrets, on_redacted: impl FnOnce(&Event)) -> Result<()> {
        self.context.configuration().redactor.clean(event, secrets);
        on_redacted(event);
        if self.commit(event)? == Commit::Busy {
            spool::append(&self.context.paths, event)?;
        }
        Ok(())
    }

    fn commit(&self, event: &Event) -> Result<Commit> {
        let (context, configuration) = (&self.context, self.context.configuration());
        let Some(store) = context.db.writer_unless_busy() else { return Ok(Commit::Busy) };
        let turns = Turns { store: &store, configuration: &configuration };
        let logged = store.atomically(|| turns.add(event)).map_err(Error::from);
        drop(store);
        context.note_outcome(Task::StoreEvent, logged.as_ref().err().filter(|error| !is_about_the_event(error)));
        self.announce(logged?);
        Ok(Commit::Done)
    }

    /// What has come through the spool since this was last asked.
    pub fn take_spooled(&self, session: &str) -> Option<Spooled> {
        self.spooled.lock().remove(session)
    }

    fn note_spooled(&self, event: &Event) {
        let mut spooled = self.spooled.lock();
        if spooled.len() >= MOST_SPOOLED_SESSIONS {
            spooled.clear();
        }
        let own = spooled.entry(event.session.clone()).or_default();
        own.has_prompt |= matches!(event.body, EventBody::Prompt { typed: true, .. });
        own.has_compaction |=
            matches!(event.body, EventBody::Compaction | EventBody::SessionStart(StartSource::Compact));
    }

    fn announce(&self, runs: Vec<RunId>) {
        self.context.wakeups.chore(|due| due.log = true);
        for run in runs {
            self.context.announce_run(run);
        }
    }

    /// A file goes only after its event is committed. If the worker dies in between, the id keeps it from counting twice.
    pub fn drain_spool(&self) {
        let (paths, mut empty) = (&self.context.paths, self.draining.lock());
        let stamp = paths.spool().metadata().ok().as_ref().map(Stamp::of);
        if stamp.is_some() && stamp == *empty {
            return;
        }
        let (now, files) = (clock::now(), spool::waiting(paths));
        *empty = stamp.filter(|stamp| files.is_empty() && now - stamp.modified > COARSEST_FILE_TIME);
        if files.is_empty() {
            return;
        }
        self.context.log_on_error(Task::EmptySpool, || {
            for file in &files {
                if self.take_from_spool(file)? == Commit::Busy {
                    return Ok(());
                }
            }
            spool::mark_worker_back(paths);
            Ok(())
        });
    }

    /// An event that can never be stored is set aside, so that it does not hold up the rest.
    fn take_from_spool(&self, file: &Path) -> Result<Commit> {
        let commit = |mut event: Event| {
            self.context.configuration().redactor.clean(&mut event, &Secrets::default());
            self.commit(&event).inspect(|_| self.note_spooled(&event))
        };
        match spool::read(file).map(|event| crate::catch_panic(|| commit(event))) {
            Ok(Ok(Commit::Done)) => std::fs::remove_file(file).at(file)?,
            Ok(Ok(Commit::Busy)) => return Ok(Commit::Busy),
            Ok(Err(error)) if !is_about_the_event(&error) => return Err(error),
            Ok(Err(_)) | Err(_) => {
                tracing::warn!("{} cannot be logged, and was set aside", file.display());
                std::fs::rename(file, file.with_extension("unreadable")).at(file)?;
            }
        }
        Ok(Commit::Done)
    }

    /// Ends the turns that have been silent since `before`, as when their host was killed.
    pub fn end_abandoned_turns(&self, before: Millis) -> Result<()> {
        let configuration = self.context.configuration();
        let runs = self.context.db.step(|store| {
            let turns = Turns { store, configuration: &configuration };
            store.atomically(|| {
                let silent = store.silent_turns(before)?;
                silent.into_iter().filter_map(|turn| turns.end(turn, before).transpose()).collect()
            })
        })?;
        self.announce(runs);
        Ok(())
    }

    /// An agent can write the file that it imports, so it brings in no prompts: those would count as the user's words.
    pub fn import_log(&self, mut request: ImportLog, is_by_agent: bool) -> Result<Imported> {
        let prompts = request.rows.extract_if(.., |row| is_by_agent && row.kind == LogKind::Prompt).count();
        let why = || (text::count(prompts, "prompt", "prompts"), "only the user can import their own words".to_owned());
        let skipped = Vec::from_iter((prompts > 0).then(why));
        let redactor = &self.context.configuration().redactor;
        for ImportedRow { kind, text, label, files_read, files_changed, .. } in &mut request.rows {
            let is_from_tool = matches!(kind, LogKind::Tool | LogKind::ToolFailure | LogKind::Notification);
            let redacted = if is_from_tool { redactor.redact_tool_text(text) } else { redactor.redact(text) };
            *text = text::head_and_tail(&redacted, 2 * limits::MESSAGE).into_owned();
            for name in label.iter_mut().chain(files_read).chain(files_changed) {
                *name = text::head_and_tail(&redactor.redact(name), limits::PATH).into_owned();
            }
        }
        let (db, mut added, mut rest) = (&self.context.db, 0, &request.rows[..]);
        while !rest.is_empty() {
            let (mut room, mut count) = (db.bytes_per_step(), 0);
            while room > 0 && count < rest.len() {
                room = room.saturating_sub(BYTES_PER_ROW + rest[count].text.len());
                count += 1;
            }
            let rows;
            (rows, rest) = rest.split_at(count);
            db.note_import();
            added += db.step(|store| store.import_rows(&request.workspace, rows, request.dry_run))?;
        }
        self.announce(Vec::new());
        Ok(Imported { added, present: request.rows.len() as u32 - added, skipped, ..Imported::default() })
    }
}

fn is_about_the_event(error: &Error) -> bool {
    matches!(error, Error::Panicked) || matches!(error, Error::Store(error) if error.is_about_the_values())
}
