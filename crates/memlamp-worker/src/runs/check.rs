//! A draft is untrusted input. This turns it into changes to files, and says whether the user must see them first.

use std::path::{Path, PathBuf};

use memlamp_core::history::Origin;
use memlamp_core::memory::{Document, INDEX_NAME, Memory, MemoryName, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{limits, text};
use memlamp_store::Change;
use memlamp_store::folder::{Folder, Stamp};

use super::memories::Memories;
use super::pipeline::{Halt, Job, nonsense};
use super::provenance::Sources;
use super::replies::{Draft, Write};
use crate::memories::origin;

const MOST_FILES: usize = 30;
const EVENTS_SEARCHED: u32 = 600;
const QUOTE_LENGTH: usize = 600;
/// A memory shorter than this, in bytes, may be rewritten to any length.
const SHORTEST_GUTTED: usize = 200;
const ABBREVIATIONS: [&str; 6] =
    ["rest unchanged", "remains unchanged", "rest of the file", "rest as before", "existing content", "same as before"];

pub(super) enum Checked {
    /// With the reason to hold them, if there is one.
    Changes(Vec<Change>, Option<String>),
    /// The drafter did not see these files as they are.
    Again(Vec<PathBuf>),
}

pub(super) fn check(job: &Job, draft: Draft, memories: &Memories, asked_for: &[PathBuf]) -> Result<Checked, Halt> {
    let (mut writes, deletions) = (draft.write.unwrap_or_default(), draft.delete.unwrap_or_default());
    if writes.len() + deletions.len() > MOST_FILES {
        return Err(nonsense(format!("it changed more than {MOST_FILES} files")));
    }
    let name_of = |name: &str| MemoryName::new(&job.worker.redact(name)).map_err(|error| nonsense(error.to_string()));
    let is_index = |name: &str| name.eq_ignore_ascii_case(INDEX_NAME);
    let empties_index = writes.iter().any(|write| is_index(&write.name) && write.content.trim().is_empty());
    if empties_index || deletions.iter().any(|deletion| is_index(&deletion.name)) {
        return Err(nonsense("it would have deleted or emptied MEMORY.md"));
    }
    // Code keeps the index in step with the other files, so the drafter's own attempt at that is not needed.
    if !deletions.is_empty() || writes.iter().any(|write| !is_index(&write.name)) {
        writes.retain(|write| !is_index(&write.name));
    }

    let sources = Sources::new(&job.worker.reader().said_in_session(&job.material, EVENTS_SEARCHED)?);
    let (mut changes, mut concerns, mut unseen) = (Vec::<Change>::new(), Vec::new(), Vec::new());
    for write in &writes {
        let name = name_of(&write.name)?;
        let (change, concern) = check_write(job, &name, write, memories, &sources)?;
        if changes.iter().any(|other| other.file.path.as_os_str().eq_ignore_ascii_case(&change.file.path)) {
            return Err(nonsense(format!("it wrote {name} twice")));
        }
        let was_shown = memories.shown.iter().any(|(path, _)| *path == change.file.path);
        let is_blind = change.file.before.is_some() && !was_shown && !name.is_index();
        if is_blind && !asked_for.contains(&change.file.path) {
            unseen.push(change.file.path.clone());
        }
        let concern = concern.or(is_blind.then_some("is too large to show to the drafter, and would be overwritten"));
        concerns.extend(
            concern.filter(|_| change.file.before != change.file.after).map(|concern| format!("{name} {concern}")),
        );
        changes.push(change);
    }
    for deletion in &deletions {
        let Some((folder, name)) = existing(memories, &name_of(&deletion.name)?) else { continue };
        let file = folder.change(&name, None)?;
        if !changes.iter().any(|other| other.file.path == file.path) {
            changes.push(Change { file, place: folder.place, origin: Origin::default() });
        }
    }
    match changes.iter().filter(|change| change.file.after.is_none()).count() {
        0 | 1 => {}
        several => concerns.push(format!("it would delete {several} files")),
    }

    let has_changed =
        |path: &&PathBuf| !path.ends_with(INDEX_NAME) && stamp(path) != memories.stamps.get(*path).copied();
    unseen.extend(changes.iter().map(|change| &change.file.path).filter(has_changed).cloned());
    let concern = Some(concerns.join("; ")).filter(|concern| !concern.is_empty());
    Ok(if unseen.is_empty() { Checked::Changes(changes, concern) } else { Checked::Again(unseen) })
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().as_ref().map(Stamp::of)
}

/// The folder that has a file of this name in any letter case, and the name as it is there.
fn existing<'a>(memories: &'a Memories, name: &MemoryName) -> Option<(&'a Folder, String)> {
    memories.folders.iter().find_map(|folder| {
        let same = |path: &&PathBuf| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name.as_str()));
        let mut own = memories.stamps.keys().filter(|path| path.parent() == Some(&folder.path));
        own.find(same).map(|path| (folder, memlamp_core::project::name_of(path)))
    })
}

fn check_write(
    job: &Job,
    name: &MemoryName,
    write: &Write,
    memories: &Memories,
    sources: &Sources,
) -> Result<(Change, Option<&'static str>), Halt> {
    let (worker, workspace) = (job.worker, &job.material.session.workspace);
    if write.content.len() > limits::MEMORY_FILE {
        return Err(nonsense(format!("{name} is over the size limit for a memory")));
    }
    let mut document = Document::parse(&(worker.redact(write.content.trim_end()) + "\n"));
    let [personal, shared] = &memories.folders;
    let (folder, file_name) = match existing(memories, name) {
        _ if name.is_index() => (personal, INDEX_NAME.to_owned()),
        Some(found) => found,
        None if job.settings.default_shared => {
            (shared, worker.new_name(workspace, shared, name, &mut document)?.to_string())
        }
        None => (personal, name.to_string()),
    };
    let mut file = folder.change(&file_name, None)?;
    let mut loses_unseen_text = false;
    if let Some(before) = &file.before {
        let earlier = text::decode(before);
        let (restored, is_whole) = with_hidden_lines(&document.render(), &earlier, &worker.configuration().redactor);
        loses_unseen_text = !is_whole || text::decode_whole(&file.path, before).is_err();
        document = Document::parse(&restored);
        document.keep_from(&Document::parse(&earlier));
    }
    let content = document.render().into_bytes();
    let parse = |bytes: &Vec<u8>| Memory::parse(&file.path, Place::Personal, 0, bytes);
    let (new, old) = (parse(&content), file.before.as_ref().map(parse));
    if old.is_none() && new.body.is_empty() && new.description.is_empty() {
        return Err(nonsense(format!("{name} was empty")));
    }
    let quote = text::one_line(&worker.redact(write.quote.as_deref().unwrap_or_default()), QUOTE_LENGTH);
    let concern = match &old {
        _ if name.is_index() => Some("holds your own text, and would be rewritten"),
        _ if loses_unseen_text => {
            Some("would lose text that was private, secret or not UTF-8, which the drafter did not see")
        }
        Some(old) if is_gutted(old, &new) => Some("would lose most of its text"),
        _ => sources.concern(&new, old.as_ref(), &quote),
    };
    file.after = Some(content);
    Ok((Change { file, place: folder.place, origin: origin(workspace, &new.body, Some(quote)) }, concern))
}

/// The drafter saw the earlier text redacted. This puts back each line that it copied in that form, and says whether
/// that was all of them.
fn with_hidden_lines(draft: &str, earlier: &str, redactor: &Redactor) -> (String, bool) {
    let (shown, mut restored) = (redactor.redact(earlier), draft.to_owned());
    let hidden: Vec<&str> = earlier.lines().filter(|line| shown != earlier && !shown.contains(line)).collect();
    for line in &hidden {
        let as_shown = redactor.redact(line);
        if as_shown.contains(char::is_alphanumeric) {
            restored = restored.replacen(as_shown.trim(), line.trim(), 1);
        }
    }
    let is_whole = hidden.iter().all(|line| restored.contains(line.trim()));
    (restored, is_whole)
}

fn is_gutted(old: &Memory, new: &Memory) -> bool {
    let (old_text, new_text) = (old.body.to_lowercase(), new.body.to_lowercase());
    let is_abbreviated = ABBREVIATIONS.iter().any(|words| new_text.contains(words) && !old_text.contains(words));
    let has_shrunk = old.body.len() >= SHORTEST_GUTTED && new.body.len() * 2 < old.body.len();
    is_abbreviated || has_shrunk || (new.body.is_empty() && !old.body.is_empty())
}

/// What the changes save, for a run that the judge gave no words for.
pub(super) fn describe(changes: &[Change]) -> String {
    let described = changes.iter().filter(|change| !change.file.path.ends_with(INDEX_NAME)).map(
        |Change { file, place, .. }| {
            let deleted = || format!("Deleted {}", memlamp_core::project::name_of(&file.path));
            file.after.as_ref().map_or_else(deleted, |bytes| Memory::parse(&file.path, *place, 0, bytes).description)
        },
    );
    text::one_line(&described.collect::<Vec<_>>().join("; "), QUOTE_LENGTH)
}
