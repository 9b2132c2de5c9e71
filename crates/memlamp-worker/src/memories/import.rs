//! Memory files that arrive from elsewhere. Their text is somebody's own, so it is written as it is.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::file_change::FileChange;
use memlamp_core::history::{Origin, RunKind};
use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_core::text;
use memlamp_folders::{Folder, Stamp, index};
use memlamp_ipc::{ImportMemories, Imported, ImportedFile};
use memlamp_store::{Change, ImportedVersion, NewEntry};

use super::arrival::{self, OwnFile, Verdict};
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

/// What earlier imports wrote to each path.
type Versions = HashMap<PathBuf, Vec<ImportedVersion>>;

impl Importer {
    /// An agent's import is held, since it would make rules of a file's words.
    pub fn import(&self, request: ImportMemories, agent: Option<&Caller>) -> Result<Imported> {
        let ImportMemories { workspace, source, files, dry_run, overwrite } = request;
        let (writing, configuration) = (self.history.writing(), self.context.configuration());
        let (indexes, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.place == Place::Personal && file.name == INDEX_NAME);
        let folders: HashMap<_, _> =
            Place::ALL.map(|place| (place, Folder::of(place, &workspace, &self.context.paths))).into();
        let versions = self.context.db.reader().imported_versions()?;
        let (mut imported, mut changes) = (Imported::default(), Vec::new());
        // Windows and macOS take names that differ only in letter case for the same file.
        let mut arrived = HashMap::new();
        for file in files {
            let bytes = Some(file.content.clone().into_bytes());
            let change =
                match Folder::check_name(&file.name).and_then(|()| folders[&file.place].change(&file.name, bytes)) {
                    Ok(change) => change,
                    Err(error) => {
                        imported.skipped.push((file.name, error.to_string()));
                        continue;
                    }
                };
            let verdict =
                match arrived.insert(change.path.to_string_lossy().to_lowercase(), text::digest(&file.content)) {
                    Some(earlier) if earlier == text::digest(&file.content) => Verdict::Present,
                    Some(_) => {
                        imported.skipped.push((file.name, "another memory has that file name".to_owned()));
                        continue;
                    }
                    None => self.judge(&file, &change, &versions)?,
                };
            match verdict {
                Verdict::Present => imported.present += 1,
                Verdict::Outdated if !overwrite => {
                    imported.skipped.push((file.name, "an earlier import brought a later version".to_owned()));
                }
                Verdict::Conflict(why) if !overwrite => imported.conflicts.push((file.name, why.to_owned())),
                Verdict::Add | Verdict::Update | Verdict::Outdated | Verdict::Conflict(_) => {
                    *if change.before.is_some() { &mut imported.updated } else { &mut imported.added } += 1;
                    let has_secret = configuration.redactor.finds_secret(&file.content);
                    imported.with_secrets.extend(has_secret.then(|| change.path.clone()));
                    changes.push(imported_change(change, &file));
                }
            }
        }
        let index = self.index_change(&folders[&Place::Personal], indexes.first(), &changes, &versions)?;
        let own_text = |bytes: &Option<Vec<u8>>| index::own_text(&text::decode(bytes.as_deref()?));
        let own_before = own_text(&index.file.before);
        imported.updated += u32::from(own_before.is_some() && own_before != own_text(&index.file.after));
        if dry_run {
            return Ok(imported);
        }
        let changes = with_imported_index(changes, &folders[&Place::Personal], index)?;
        let session = agent.and_then(|agent| agent.session.as_deref());
        let entry = NewEntry { workspace: Some(&workspace), session, kind: RunKind::Import };
        let count = text::count((imported.added + imported.updated) as usize, "memory", "memories");
        imported.is_held = agent.is_some() && !changes.is_empty();
        if imported.is_held {
            let concern = format!("an agent asked to import {count} from {source}");
            self.context.long_job(|| writing.hold(&changes, &concern, |store| store.add_entry(&entry)))?;
        } else if !changes.is_empty() {
            writing.write_entry(&entry, changes, &format!("Imported {count} from {source}"))?;
        }
        Ok(imported)
    }

    fn judge(&self, file: &ImportedFile, change: &FileChange, imported: &Versions) -> Result<Verdict> {
        let mut own = None;
        if let Some(bytes) = &change.before {
            let modified = change.path.metadata().map_or(0, |metadata| Stamp::of(&metadata).modified);
            own = Some(OwnFile { bytes, modified, versions: self.context.db.reader().versions_of(&change.path)? });
        }
        Ok(arrival::judge(file, own.as_ref(), imported.get(&change.path).map_or(&[], Vec::as_slice)))
    }

    /// The imported index takes the place of an earlier version of itself. Any other only gains its lines.
    fn index_change(
        &self,
        folder: &Folder,
        theirs: Option<&ImportedFile>,
        changes: &[Change],
        imported: &Versions,
    ) -> Result<Change> {
        let mut change = folder.change(INDEX_NAME, folder.bytes(INDEX_NAME)?)?;
        let Some(theirs) = theirs else { return Ok(Change::new(change, Place::Personal)) };
        let own = change.before.as_deref();
        // Only an index that was imported whole has the time of its version.
        let was_whole =
            imported.get(&change.path).and_then(|all| all.last()).is_some_and(|last| last.modified.is_some());
        let is_ancestor = own.is_some_and(|own| theirs.earlier.contains(&text::digest(own)));
        let lines = lines_with_files(folder, &theirs.content, changes);
        match self.judge(theirs, &change, imported)? {
            Verdict::Update if was_whole || is_ancestor => {
                let own = text::decode(own.unwrap_or_default());
                let pointers: String =
                    own.split_inclusive('\n').filter(|line| index::pointer(line).is_some()).collect();
                change.after = Some(index::joined(Some(lines.as_bytes()), pointers.as_bytes()));
            }
            Verdict::Present | Verdict::Outdated if own.is_some() => {}
            _ if lines.is_empty() => {}
            _ => change.after = Some(index::joined(own, lines.as_bytes())),
        }
        let own_text = |bytes: &[u8]| index::own_text(&text::decode(bytes));
        let is_whole = change.after.as_deref().and_then(own_text) == own_text(theirs.content.as_bytes());
        Ok(if is_whole { imported_change(change, theirs) } else { Change::new(change, Place::Personal) })
    }
}

fn imported_change(change: FileChange, file: &ImportedFile) -> Change {
    let origin = Origin { exported_version: file.modified, ..Origin::default() };
    Change { origin, ..Change::new(change, file.place) }
}

fn with_imported_index(changes: Vec<Change>, folder: &Folder, index: Change) -> Result<Vec<Change>> {
    // A line that came with its memory may be in the user's own words, and is not written anew.
    let [before, after] =
        [&index.file.before, &index.file.after].map(|bytes| text::decode(bytes.as_deref().unwrap_or_default()));
    let old_lines: HashSet<_> = before.lines().collect();
    let new_lines = after.lines().filter(|line| !old_lines.contains(line));
    let listed: HashSet<_> = new_lines.flat_map(index::links).map(|name| folder.path.join(name)).collect();
    let (mut unlisted, mut changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| change.place == Place::Personal && !listed.contains(&change.file.path));
    // Those that replace a file go last, since their lines may say what is no longer true.
    unlisted.sort_by_key(|change| change.file.before.is_some());
    changes.extend(unlisted.drain(..unlisted.len().saturating_sub(MOST_INDEXED)));
    unlisted.push(index);
    changes.extend(history::with_index(unlisted, std::slice::from_ref(folder))?);
    Ok(changes)
}

/// The lines of an index, less those that would point at no file.
fn lines_with_files(folder: &Folder, index: &str, changes: &[Change]) -> String {
    let arriving: HashSet<_> = changes.iter().map(|change| &change.file.path).collect();
    let is_there = |name: String| arriving.contains(&folder.path.join(&name)) || folder.path.join(&name).exists();
    index.split_inclusive('\n').filter(|line| index::pointer(line).is_none_or(is_there)).collect()
}
