//! For the user who forgot to pause: takes back the runs of a stretch of time and erases all of its text.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{RunId, RunState};
use memlamp_core::pause::MarkerFile;
use memlamp_core::project;
use memlamp_ipc::{Notice, Purge, Purged, spool};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, PurgePlan, Stretch, replay};

use crate::Result;
use crate::state::Worker;

type Entries = BTreeMap<RunId, Vec<Change>>;

impl Worker {
    pub fn purge(&self, request: Purge) -> Result<Purged> {
        let _schedule = self.scheduler.hold();
        if !request.dry_run {
            self.scheduler.cancel_and_wait(|_| true);
        }
        self.take_in_edits();
        self.flush_uses()?;
        let writing = self.writing();
        let stretch = Stretch { since: request.since, session: request.session, project: request.project };
        if !request.dry_run {
            // The rest of a turn would repeat what is being erased. Once that is withheld, no more of it can arrive.
            let open_sessions = self.reader().plan_purge(&stretch)?.open_sessions;
            for session in &open_sessions {
                let mut file = MarkerFile::open(&self.paths, session)?;
                file.marker.withhold_turn();
                file.save()?;
            }
            self.drain_spool();
        }
        let plan = self.reader().plan_purge(&stretch)?;
        let (files, history) = self.without_runs(&plan)?;
        let purged = Purged {
            log_rows: plan.rows.len() as u32,
            sessions: plan.sessions.len() as u32,
            runs: plan.runs.len() as u32,
            files: files.iter().map(|file| file.path.clone()).collect(),
        };
        if request.dry_run {
            return Ok(purged);
        }
        writing.commit(&files, |store| {
            history.iter().try_for_each(|(run, changes)| store.rewrite_entry(*run, changes))?;
            store.erase(&plan)
        })?;
        spool::remove_leftovers(&self.paths, Duration::ZERO);
        self.library.clear();
        self.sessions.lock().forget_reports();
        let _no_reads = self.reader();
        self.store().scrub()?;
        self.announce(Notice::Everything);
        self.scheduler.wake();
        Ok(purged)
    }

    /// The changes that take the plan's runs out of the memory files, and the later entries as they would have been
    /// without those runs, since each holds whole copies of the files that it changed.
    fn without_runs(&self, plan: &PurgePlan) -> Result<(Vec<FileChange>, Entries)> {
        let reader = self.reader();
        let (mut files, mut history) = (BTreeMap::<PathBuf, FileChange>::new(), Entries::new());
        for &run in &plan.runs {
            let state = reader.run(run)?.state;
            if !matches!(state, RunState::Updated | RunState::Undone) {
                continue;
            }
            let purged = reader.changes(run)?;
            for Change { file: made, place, .. } in purged.iter().filter(|_| state == RunState::Updated) {
                let current = Folder::holding(&made.path, *place).bytes(&project::name_of(&made.path))?;
                let unchanged = FileChange { path: made.path.clone(), before: current.clone(), after: current };
                let file = files.entry(made.path.clone()).or_insert(unchanged);
                let merged = replay::onto(&made.reversed(), file.after.clone());
                file.after = merged.map_or_else(|| replay::without(made, file.after.clone()), |merged| merged.after);
            }
            for later in reader.later_runs_on_same_files(run)?.into_iter().filter(|later| !plan.runs.contains(later)) {
                let mut changes = history.remove(&later).map_or_else(|| reader.changes(later), Ok)?;
                for Change { file, .. } in &mut changes {
                    // By name, since an entry that moved the project holds the file under its old path too.
                    let same_name = purged.iter().filter(|made| made.file.path.file_name() == file.path.file_name());
                    for made in same_name.map(|change| &change.file).collect::<Vec<_>>() {
                        file.before = replay::without(made, file.before.take());
                        file.after = replay::without(made, file.after.take());
                    }
                }
                changes.retain(|change| change.file.before != change.file.after);
                history.insert(later, changes);
            }
        }
        Ok((files.into_values().filter(|file| file.before != file.after).collect(), history))
    }
}
