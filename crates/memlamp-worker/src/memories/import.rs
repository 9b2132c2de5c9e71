//! Memory files that arrive from elsewhere. Their text is somebody's own, so it is written as it is.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::RunKind;
use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_core::text;
use memlamp_folders::{Folder, index};
use memlamp_ipc::{ImportMemories, Imported, ImportedFile};
use memlamp_store::{Change, NewEntry};

use crate::Result;
use crate::context::Context;
use crate::history::{self, History};
use crate::sessions::Caller;

/// No more lines than this fit the index, so only the last of a large import are tried.
const MOST_INDEXED: usize = 200;

pub(crate) struct Importer {
    pub context: Arc<Context>,
    pub history: Arc<History>,
}

impl Importer {
    /// An agent's import is held, since it would make rules of a file's words.
    pub fn import(&self, request: ImportMemories, agent: Option<&Caller>) -> Result<Imported> {
        let ImportMemories { workspace, source, files, dry_run } = request;
        let (writing, configuration) = (self.history.writing(), self.context.configuration());
        let (indexes, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.place == Place::Personal && file.name == INDEX_NAME);
        let folders: HashMap<_, _> =
            Place::ALL.map(|place| (place, Folder::of(place, &workspace, &self.context.paths))).into();
        let imported_before = self.context.db.reader().imported_files()?;
        let (mut imported, mut changes) = (Imported::default(), Vec::new());
        // Windows and macOS take names that differ only in letter case for the same file.
        let mut arrived = HashMap::new();
        for ImportedFile { place, name, content } in files {
            let bytes = Some(content.clone().into_bytes());
            let file = match Folder::check_name(&name).and_then(|()| folders[&place].change(&name, bytes)) {
                Ok(file) => file,
                Err(error) => {
                    imported.skipped.push((name, error.to_string()));
                    continue;
                }
            };
            let earlier = arrived.insert(file.path.to_string_lossy().to_lowercase(), content.clone());
            let own = file.before.as_deref().map(|bytes| text::decode(bytes).into_owned()).or(earlier);
            // Git may have changed the line endings of a shared one.
            let is_same = own.as_ref().is_some_and(|own| text::decode(content.as_bytes()).lines().eq(own.lines()));
            // A memory that the user has edited or forgotten since an earlier import stays as the user left it.
            if is_same || imported_before.contains(&(file.path.clone(), text::digest(&content))) {
                imported.present += 1;
            } else if own.is_some() {
                imported.skipped.push((name, "another memory has that file name".to_owned()));
            } else {
                imported.added += 1;
                imported.with_secrets.extend(configuration.redactor.finds_secret(&content).then(|| file.path.clone()));
                changes.push(Change::new(file, place));
            }
        }
        if dry_run {
            return Ok(imported);
        }
        let changes = with_imported_index(changes, &folders[&Place::Personal], indexes.first())?;
        let session = agent.and_then(|agent| agent.session.as_deref());
        let entry = NewEntry { workspace: Some(&workspace), session, kind: RunKind::Import };
        let count = text::count(imported.added as usize, "memory", "memories");
        imported.is_held = agent.is_some() && !changes.is_empty();
        if imported.is_held {
            let concern = format!("an agent asked to import {count} from {source}");
            self.context.long_job(|| writing.hold(&changes, &concern, |store| store.add_entry(&entry)))?;
        } else if !changes.is_empty() {
            writing.write_entry(&entry, changes, &format!("Imported {count} from {source}"))?;
        }
        Ok(imported)
    }
}

fn with_imported_index(changes: Vec<Change>, folder: &Folder, other: Option<&ImportedFile>) -> Result<Vec<Change>> {
    let index = joined_index(folder, other.map_or("", |other| &other.content), &changes)?;
    // A line that came with its memory may be in the user's own words, and is not written anew.
    let index_text = text::decode(index.after.as_deref().unwrap_or_default());
    let listed: HashSet<_> = index_text.lines().flat_map(index::links).map(|name| folder.path.join(name)).collect();
    let (mut unlisted, mut changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| change.place == Place::Personal && !listed.contains(&change.file.path));
    changes.extend(unlisted.drain(..unlisted.len().saturating_sub(MOST_INDEXED)));
    unlisted.push(Change::new(index, Place::Personal));
    changes.extend(history::with_index(unlisted, std::slice::from_ref(folder))?);
    Ok(changes)
}

/// The index with the lines of `other` added, less those that would point at no file.
fn joined_index(folder: &Folder, other: &str, changes: &[Change]) -> Result<FileChange> {
    let arriving: HashSet<_> = changes.iter().map(|change| &change.file.path).collect();
    let is_there = |name: String| arriving.contains(&folder.path.join(&name)) || folder.path.join(&name).exists();
    let lines: String = other.split_inclusive('\n').filter(|line| index::pointer(line).is_none_or(is_there)).collect();
    let before = folder.bytes(INDEX_NAME)?;
    let after = if lines.is_empty() { before } else { Some(index::joined(before.as_deref(), lines.as_bytes())) };
    Ok(folder.change(INDEX_NAME, after)?)
}
