//! Where suggestions wait: listing them, accepting one and dismissing one.

mod offer;

use std::collections::HashSet;
use std::sync::Arc;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{ChangedFile, Origin, Run, RunKind, RunState};
use memlamp_core::memory::{Document, MemoryName, Place};
use memlamp_core::suggestion::{FileEdit, Quotation, SuggestedFile, Suggestion, SuggestionId, SuggestionKind};
use memlamp_core::{limits, project, text};
use memlamp_folders::rebase::rebase;
use memlamp_folders::{Folder, diff, is_index};
use memlamp_ipc::{Accept, GetInbox, Notice};
use memlamp_store::{Change, NewEntry, StoredSuggestion, SuggestionState};

pub(crate) use self::offer::{offer, unclaimed_files};
use crate::catalog::{self, Catalog};
use crate::context::Context;
use crate::history::{self, History};
use crate::memories::{new_name, with_remains};
use crate::{Error, Result, refuse};

/// A counter that is 1 once the user has had memlamp learn.
pub(crate) const HAS_LEARNED: &str = "has learned";
/// One that is 1 once they have turned down the offer of that.
pub(crate) const HAS_DECLINED: &str = "has declined to learn";
const QUOTATIONS_SHOWN: usize = 20;

pub(crate) struct Inbox {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub history: Arc<History>,
}

impl Inbox {
    pub fn list(&self, GetInbox { project }: &GetInbox) -> Result<memlamp_ipc::Inbox> {
        let mut suggestions = Vec::new();
        for Current { stored, files } in waiting(&self.context)? {
            if stored.change.is_global() || project.as_ref().is_none_or(|root| *root == stored.workspace.root) {
                suggestions.push(self.view(stored, &files)?);
            }
        }
        let reader = self.context.db.reader();
        let mut pending = reader.pending_runs()?;
        pending.retain(|run| run.kind.makes_suggestions());
        let is_stuck = pending.iter().all(|run| run.state == RunState::Waiting);
        Ok(memlamp_ipc::Inbox {
            suggestions,
            pending_runs: pending.len() as u32,
            waiting_because: pending.first().filter(|_| is_stuck).map(|run| run.reason.clone()),
        })
    }

    fn view(&self, stored: StoredSuggestion, files: &[FileChange]) -> Result<Suggestion> {
        let StoredSuggestion { id, workspace, at, change, sessions, projects, .. } = stored;
        let file = |(edit, file): (&FileEdit, &FileChange)| {
            let ((added, removed), diff) = (diff::line_counts(file), Some(diff::unified(file)));
            SuggestedFile {
                change: ChangedFile {
                    name: edit.name.clone(),
                    place: edit.place,
                    path: file.path.clone(),
                    added,
                    removed,
                    quote: None,
                    diff,
                },
                content: file.after.as_deref().map(|bytes| text::decode(bytes).into_owned()),
            }
        };
        let reason = match change.kind {
            SuggestionKind::Learn if projects > 1 => {
                format!("You said this in {sessions} sessions, in {projects} projects.")
            }
            SuggestionKind::Learn => {
                format!("You said this in {}.", text::count(sessions as usize, "session", "sessions"))
            }
            _ => change.reason.clone(),
        };
        Ok(Suggestion {
            project: (!change.is_global()).then_some(workspace.root),
            files: change.files.iter().zip(files).map(file).collect(),
            evidence: self.quotations(id)?,
            id,
            kind: change.kind,
            title: change.title,
            reason,
            at,
            sessions,
        })
    }

    fn quotations(&self, id: SuggestionId) -> Result<Vec<Quotation>> {
        let (mut all, mut sessions) = (self.context.db.reader().evidence(id)?, HashSet::new());
        all.retain(|said| !said.text.is_empty() && sessions.insert(said.session.clone()));
        all.truncate(QUOTATIONS_SHOWN);
        Ok(all)
    }

    fn find(&self, id: SuggestionId) -> Result<StoredSuggestion> {
        match self.context.db.reader().suggestion(id)? {
            Some(stored) if stored.state == SuggestionState::Waiting => Ok(stored),
            _ => refuse(format!("there is no suggestion {id} in the inbox; `memlamp inbox` lists them")),
        }
    }

    pub fn dismiss(&self, id: SuggestionId) -> Result<()> {
        let _writing = self.history.writing();
        self.find(id)?;
        self.context.db.writer().decide_suggestion(id, None)?;
        announce(&self.context);
        Ok(())
    }

    pub fn decline_learning(&self) -> Result<()> {
        self.context.db.writer().set_counter(HAS_DECLINED, 1)?;
        announce(&self.context);
        Ok(())
    }

    pub fn accept(&self, request: &Accept) -> Result<Run> {
        let (context, writing) = (&self.context, self.history.writing());
        let stored = self.find(request.id)?;
        let Some(files) = files_now(context, &stored) else {
            return refuse(format!(
                "a memory has changed since suggestion {} was made, so nothing was written",
                stored.id
            ));
        };
        let is_written = |file: &&FileChange| file.after.is_some();
        if let Some(edit) = request.edits.iter().find(|e| !files.iter().filter(is_written).any(|f| f.path == e.path)) {
            return refuse(format!("suggestion {} does not write {}", stored.id, edit.path.display()));
        }
        let quote = self.quotations(stored.id)?.into_iter().next().map(|said| said.text);
        let mut changes = Vec::new();
        for (edit, mut file) in stored.change.files.iter().zip(files) {
            if let Some(edited) = request.edits.iter().find(|edited| edited.path == file.path) {
                self.check_edit(edit, &edited.content, request.force)?;
                file.after = Some(edited.content.clone().into_bytes());
            }
            changes.push(self.change(&stored, edit, file, quote.clone())?);
        }
        // A purge must see which memories the suggestion relied on, so those are recorded although they stay as they are.
        let relied_on: Vec<_> =
            changes.iter().filter(|change| change.file.before == change.file.after).cloned().collect();
        let folders = Folder::all(&stored.workspace, &context.paths);
        let mut changes = history::with_index(changes, &folders)?;
        if changes.is_empty() {
            return refuse("that would change nothing; dismiss the suggestion instead");
        }
        changes.extend(relied_on.into_iter().filter(|change| !is_index(&change.file.path)));

        let is_learned = stored.change.kind == SuggestionKind::Learn;
        let reason = if is_learned { format!("Learned: {}", history::describe(&changes)) } else { stored.change.title };
        let entry = NewEntry { workspace: Some(&stored.workspace), session: None, kind: RunKind::Suggestion };
        writing.take_in_before(entry.workspace, &changes)?;
        let reason = context.redact(&with_remains(reason, &folders, &changes));
        let run = writing.write(changes, &reason, |store| {
            let run = store.add_entry(&entry)?;
            store.decide_suggestion(stored.id, Some(run)).map(|()| run)
        })?;
        self.catalog.watcher.watch_memory_folders(&stored.workspace);
        announce(context);
        Ok(run)
    }

    fn check_edit(&self, suggested: &FileEdit, content: &str, force: bool) -> Result<()> {
        let name = &suggested.name;
        if content.len() > limits::MEMORY_FILE {
            return refuse(format!("{name} is over the limit of {} MB for a memory", limits::MEMORY_FILE >> 20));
        }
        if content.trim().is_empty() {
            return refuse(format!("{name} would be empty, so nothing was written"));
        }
        let before = suggested.after.as_deref().unwrap_or_default();
        if suggested.place == Place::Shared && !force && self.context.adds_secret(before, content) {
            return Err(Error::Unconfirmed(format!(
                "{name} seems to hold a secret or private text, so it was not shared"
            )));
        }
        Ok(())
    }

    /// A new file gets a name that is free by now.
    fn change(
        &self,
        stored: &StoredSuggestion,
        edit: &FileEdit,
        mut file: FileChange,
        quote: Option<String>,
    ) -> Result<Change> {
        let (context, workspace) = (&self.context, &stored.workspace);
        let origin = match &file.after {
            // A quotation marks a change to the index's own text, as opposed to its pointers.
            _ if is_index(&file.path) => Origin { quote: Some(String::new()), ..Origin::default() },
            Some(after) => catalog::origin(workspace, Document::parse(&text::decode(after)).body(), quote),
            None => Origin::default(),
        };
        if let (None, Some(after)) = (&file.before, &file.after)
            && file.path.symlink_metadata().is_ok()
        {
            let (folder, mut document) =
                (Folder::holding(&file.path, edit.place), Document::parse(&text::decode(after)));
            let wanted = MemoryName::new(&project::name_of(&file.path))?;
            let name = new_name(&context.settings(workspace), workspace, &folder, &wanted, &mut document)?;
            file = folder.change(name.as_str(), Some(document.render().into_bytes()))?;
        }
        Ok(Change { origin, ..Change::new(file, edit.place) })
    }
}

pub(crate) fn announce(context: &Context) {
    context.announce(Notice::Inbox);
    context.wakeups.tick();
}

/// A waiting suggestion, with what it would do to each of its files as they are now.
struct Current {
    stored: StoredSuggestion,
    files: Vec<FileChange>,
}

/// Those whose memories have changed since they were made are deleted on the way.
fn waiting(context: &Context) -> Result<Vec<Current>> {
    let (mut current, mut outdated) = (Vec::new(), Vec::new());
    let all = context.db.reader().waiting_suggestions()?;
    for stored in all {
        match files_now(context, &stored) {
            Some(files) => current.push(Current { stored, files }),
            None => outdated.push(stored.id),
        }
    }
    if !outdated.is_empty() {
        context.db.step(|store| store.delete_waiting_suggestions(&outdated))?;
        announce(context);
    }
    Ok(current)
}

/// `None` if a file is no longer as the suggestion knew it. Only the index may have moved on, since it always does.
fn files_now(context: &Context, stored: &StoredSuggestion) -> Option<Vec<FileChange>> {
    let file = |FileEdit { place, name, before, after }: &FileEdit| {
        let folder = Folder::of(*place, &stored.workspace, &context.paths);
        let [before_bytes, after_bytes] = [before, after].map(|text| text.clone().map(String::into_bytes));
        let suggested = FileChange { path: folder.path_of(name), before: before_bytes, after: after_bytes };
        let Some(before) = before else { return Some(suggested) };
        let current = folder.bytes(name).ok()??;
        if text::decode(&current) == *before {
            let after = if suggested.before == suggested.after { Some(current.clone()) } else { suggested.after };
            return Some(FileChange { path: suggested.path, before: Some(current), after });
        }
        rebase(&suggested, Some(current)).filter(|file| is_index(&file.path) && file.before != file.after)
    };
    stored.change.files.iter().map(file).collect()
}
