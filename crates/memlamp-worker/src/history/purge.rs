//! For the user who forgot to pause: takes back the runs of a stretch of time and erases all of its text.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{RunId, RunState};
use memlamp_core::memory::{Document, INDEX_NAME, MemoryName};
use memlamp_core::pause::MarkerFile;
use memlamp_core::{project, text};
use memlamp_ipc::{Notice, Purge, Purged, spool};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, PurgePlan, Stretch, replay};

use crate::Result;
use crate::state::Worker;

type Entries = BTreeMap<RunId, Vec<Change>>;

impl Worker {
    pub fn purge(&self, request: Purge) -> Result<Purged> {
        let _schedule = self.scheduler.hold();
        match request.dry_run {
            // A user who is told that nothing is left to purge asks no further.
            true => drop(self.attempt(self.finish_purge())),
            false => self.scheduler.cancel_and_wait(|_| true),
        }
        self.take_in_edits();
        // Why a memory was last used can name a file of the stretch, so those notes go too.
        self.flush_uses()?;
        let writing = self.writing();
        let stretch = Stretch { since: request.since, session: request.session, project: request.project };
        if !request.dry_run {
            // The rest of a turn, and work that it left running, would repeat what is being erased. Once those are
            // withheld, no more of it can arrive.
            let sessions = self.reader().plan_purge(&stretch)?.sessions;
            for session in sessions.iter().filter(|session| self.paths.marker(session).exists()) {
                let mut file = MarkerFile::open(&self.paths, session)?;
                file.marker.withhold_current_work();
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
        self.finish_purge()?;
        self.announce(Notice::Everything);
        self.scheduler.wake();
        Ok(purged)
    }

    /// Takes erased text out of the database's files. A kill or a full disk may have kept the last purge from that.
    pub fn finish_purge(&self) -> Result<()> {
        let _no_reads = self.reader();
        Ok(self.store().scrub()?)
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
            let own = reader.changes(run)?;
            let mut purged = own.clone();
            let mut later = reader.later_runs_on_same_files(run)?;
            let mut next = 0;
            while let Some(&entry) = later.get(next) {
                next += 1;
                let mut changes = history.remove(&entry).map_or_else(|| reader.changes(entry), Ok)?;
                let moved = moved_copies(&purged, &changes);
                if !moved.is_empty() {
                    let further = reader.later_runs_on_same_files(entry)?;
                    later.extend(further.into_iter().filter(|run| !later.contains(run)).collect::<Vec<_>>());
                    purged.extend(moved);
                }
                for Change { file, origin, .. } in &mut changes {
                    // Sharing and relinking take the quotation along.
                    origin.quote.take_if(|quote| own.iter().any(|made| made.origin.quote.as_ref() == Some(quote)));
                    let same = purged.iter().map(|change| &change.file).filter(|made| made.path == file.path);
                    for made in same.collect::<Vec<_>>() {
                        file.before = replay::without(made, file.before.take());
                        file.after = replay::without(made, file.after.take());
                    }
                }
                // The history of a file that the run made would keep its name.
                let was_made =
                    |path: &PathBuf| purged.iter().any(|made| made.file.path == *path && is_new_memory(&made.file));
                changes.retain(|change| change.file.before != change.file.after && !was_made(&change.file.path));
                history.insert(entry, changes);
            }
            for Change { file: made, place, .. } in purged.iter().filter(|_| state == RunState::Updated) {
                let current = Folder::holding(&made.path, *place).bytes(&project::name_of(&made.path))?;
                let unchanged = FileChange { path: made.path.clone(), before: current.clone(), after: current };
                let file = files.entry(made.path.clone()).or_insert(unchanged);
                let merged = replay::onto(&made.reversed(), file.after.clone());
                file.after = replay::without(made, merged.map_or(file.after.take(), |merged| merged.after));
                // What others added stays, but not under a name that the run chose.
                let stem = |made: &Change| made.file.path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
                let has_its_name =
                    own.iter().filter_map(stem).any(|stem| project::name_of(&made.path).starts_with(&stem));
                if let Some(rest) = file.after.take_if(|_| is_new_memory(made) && has_its_name) {
                    let name = MemoryName::from_text(
                        Document::parse(&text::decode(&rest)).body(),
                        Some(&text::digest(&rest)[..4]),
                    );
                    let kept = Folder::holding(&made.path, *place).change(name.as_str(), Some(rest))?;
                    files.insert(kept.path.clone(), kept);
                }
            }
        }
        history.retain(|run, _| !plan.runs.contains(run));
        Ok((files.into_values().filter(|file| file.before != file.after).collect(), history))
    }
}

fn is_new_memory(change: &FileChange) -> bool {
    change.before.is_none() && !change.path.ends_with(INDEX_NAME)
}

/// The purged changes again, under the other paths of files that an entry renamed, shared or relinked.
fn moved_copies(purged: &[Change], entry: &[Change]) -> Vec<Change> {
    let body = |bytes: &Option<Vec<u8>>| Some(Document::parse(&text::decode(bytes.as_ref()?)).body().trim().to_owned());
    let mut copies = Vec::new();
    for deleted in entry.iter().filter(|change| change.file.after.is_none()) {
        let is_copy =
            |added: &&Change| added.file.before.is_none() && body(&added.file.after) == body(&deleted.file.before);
        for added in entry.iter().filter(is_copy) {
            // A relink has already given the earlier history its new paths, so there the old path is the other one.
            for (known, other) in [(deleted, added), (added, deleted)] {
                let is_unknown = !purged.iter().any(|made| made.file.path == other.file.path);
                let made = purged.iter().filter(|made| is_unknown && made.file.path == known.file.path);
                let file = |made: &Change| FileChange { path: other.file.path.clone(), ..made.file.clone() };
                copies.extend(made.map(|made| Change { file: file(made), ..other.clone() }));
            }
        }
    }
    copies
}
