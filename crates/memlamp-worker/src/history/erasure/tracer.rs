//! Follows each memory by its identity through every later write, with an [`Eraser`] that knows its purged lines.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use memlamp_core::history::{MemoryId, RunKind};
use memlamp_core::memory::Place;
use memlamp_core::{project, text};
use memlamp_folders::erase::{Cause, Eraser, Related};
use memlamp_folders::{Folder, is_index};
use memlamp_store::{Change, StoredChange, Write};

use super::purged_lines::{PurgedLines, line_for};
use crate::history::replay::Transition;

/// A memory that has held purged text.
#[derive(Clone)]
pub(super) struct Traced {
    pub eraser: Eraser,
    /// Where it last was.
    pub path: PathBuf,
    pub place: Place,
    pub link: Option<PathBuf>,
    /// The name that a purged change gave it, without its extension.
    purged_stem: Option<String>,
}

/// All that a line of the index may have been made from, for one memory that has held purged text.
#[derive(Default)]
pub(super) struct LineSources {
    pub paths: HashSet<PathBuf>,
    /// Each version with purged text, and what it is without.
    pub versions: HashMap<Vec<u8>, Option<Vec<u8>>>,
}

impl Traced {
    /// What others added to it stays, but not under a name that came from the purged turns.
    pub fn clean_path(&self, id: MemoryId, path: &Path) -> PathBuf {
        let has_purged_name = self.purged_stem.as_ref().is_some_and(|stem| project::name_of(path).starts_with(stem));
        if has_purged_name { neutral_path(id, path) } else { path.to_owned() }
    }
}

pub(super) fn neutral_path(id: MemoryId, path: &Path) -> PathBuf {
    path.with_file_name(format!("memory-{id}.md"))
}

pub(super) struct Tracer<'a> {
    purged: &'a HashSet<i64>,
    pub traced: HashMap<MemoryId, Traced>,
    /// Each version that held purged text, by its digest, since a copy of the file is a new memory with the same text.
    versions: HashMap<String, Traced>,
    quotes: HashSet<String>,
    pub related: Related,
    pub line_sources: HashMap<MemoryId, LineSources>,
    pub index_lines: PurgedLines,
    pub folders: Vec<Folder>,
}

impl<'a> Tracer<'a> {
    pub fn new(purged: &'a HashSet<i64>, folders: Vec<Folder>) -> Self {
        Self {
            folders,
            purged,
            traced: HashMap::new(),
            versions: HashMap::new(),
            quotes: HashSet::new(),
            related: Related::default(),
            line_sources: HashMap::new(),
            index_lines: PurgedLines::default(),
        }
    }

    pub fn may_touch(&self, write: &Write) -> bool {
        let is_known = |memory: &Option<MemoryId>| memory.is_some_and(|memory| self.traced.contains_key(&memory));
        (copies_files(write.kind) && !self.versions.is_empty())
            || write.changes.iter().any(|(sequence, memory)| self.purged.contains(sequence) || is_known(memory))
    }

    /// Takes in one write, and returns those of its changes that are different without the purged text.
    pub fn follow(&mut self, write: &Write, changes: &[StoredChange]) -> Vec<StoredChange> {
        let mut transitions = Transition::all(changes);
        // An index's lines are made from the memories, so it comes last.
        transitions.sort_by_key(|transition| transition.last().is_some_and(|last| is_index(&last.change.file.path)));
        let states: Vec<_> = transitions.iter().map(|transition| self.state_before(write, transition)).collect();
        let leaving = transitions
            .iter()
            .zip(&states)
            .filter_map(|(t, state)| Some(state.as_ref()?.eraser.lines_leaving(t.after())));
        self.related.moved = leaving.flatten().collect();
        let is_taken_apart = write.kind == RunKind::Suggestion && self.rests_on_purged_text(&transitions, &states);

        let mut rewritten = Vec::new();
        for (transition, traced) in transitions.iter().zip(states) {
            let (Some(mut traced), Some(last)) = (traced, transition.last()) else { continue };
            let is_purged = is_taken_apart
                || transition.from.iter().chain(&transition.to).any(|own| self.purged.contains(&own.sequence));
            let Change { file, origin, place, link, .. } = &last.change;
            let cause = match write.kind {
                _ if is_purged => Cause::Purged,
                RunKind::Turn => Cause::Model { quote: origin.quote.as_deref().unwrap_or_default() },
                RunKind::Outside => Cause::Outside,
                _ => Cause::Command,
            };
            self.quotes.extend(origin.quote.clone().filter(|_| is_purged));
            let clean_before = transition.before().and(traced.eraser.clean());
            traced.eraser.advance(transition.after(), cause, &self.related);
            let clean_after = traced.eraser.clean();
            (traced.path, traced.place, traced.link) = (file.path.clone(), *place, link.clone());
            if is_purged && transition.from.is_none() && !is_index(&file.path) {
                traced.purged_stem = file.path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
            }

            let id = transition.memory.unwrap_or_default();
            let is_move = transition.from.zip(transition.to).is_some_and(|(from, to)| from.sequence != to.sequence);
            for stored in transition.last().into_iter().chain(transition.from.filter(|_| is_move)) {
                let mut change = stored.change.clone();
                change.file.path = traced.clean_path(id, &change.file.path);
                // Each half of a move keeps its empty side.
                let keeps = |side: &Option<Vec<u8>>| !is_purged && (side.is_some() || !is_move);
                change.file.before = clean_before.clone().filter(|_| keeps(&change.file.before));
                change.file.after = clean_after.clone().filter(|_| keeps(&change.file.after));
                if change.file != stored.change.file {
                    change.origin.files.clear();
                }
                // Sharing and relinking take the quotation along.
                change.origin.quote.take_if(|quote| write.kind != RunKind::Turn && self.quotes.contains(quote));
                rewritten
                    .extend((change != stored.change).then_some(StoredChange { sequence: stored.sequence, change }));
            }

            let has_purged_text = traced.eraser.has_purged_text() || traced.purged_stem.is_some();
            if let Some(after) = transition.after().filter(|_| !is_index(&file.path)) {
                let (real_line, clean_path) =
                    (line_for(&self.folders, &file.path, after), traced.clean_path(id, &file.path));
                let clean_line = clean_after.as_ref().map(|bytes| line_for(&self.folders, &clean_path, bytes));
                if clean_line.as_ref() == Some(&real_line) {
                    self.related.index_lines.remove(&real_line);
                    self.index_lines.keep(&self.folders, &file.path, real_line);
                } else {
                    self.related.index_lines.insert(real_line, clean_line);
                }
                if has_purged_text {
                    self.versions.insert(text::digest(after), traced.clone());
                    self.line_sources.entry(id).or_default().versions.insert(after.to_vec(), clean_after);
                }
            }
            if let Some(sources) = self.line_sources.get_mut(&id) {
                let sides = transition.from.into_iter().chain(transition.to).map(|stored| &stored.change);
                for Change { file, .. } in sides.filter(|change| change.place == Place::Personal) {
                    sources.paths.extend([file.path.clone(), neutral_path(id, &file.path)]);
                }
            }
            // A draft never reached the files.
            if let Some(id) = transition.memory.filter(|_| write.number > 0)
                && (is_purged || has_purged_text || self.traced.contains_key(&id))
            {
                self.traced.insert(id, traced);
            }
        }
        rewritten
    }

    /// A merge leaves out what one memory says because the other says it too, and may reword both. So a suggestion that
    /// drew on purged text is taken back whole, and each of its memories is again what it would have been.
    fn rests_on_purged_text(&self, transitions: &[Transition], states: &[Option<Traced>]) -> bool {
        let is_memory =
            |transition: &Transition| transition.last().is_some_and(|last| !is_index(&last.change.file.path));
        let has_purged_text = |(transition, state): (&Transition, &Option<Traced>)| {
            let is_touched = |traced: &Traced| traced.eraser.has_purged_text() || traced.purged_stem.is_some();
            is_memory(transition) && state.as_ref().is_some_and(is_touched)
        };
        let keeps_something = transitions.iter().any(|transition| is_memory(transition) && transition.to.is_some());
        keeps_something && (!self.related.moved.is_empty() || transitions.iter().zip(states).any(has_purged_text))
    }

    fn state_before(&self, write: &Write, transition: &Transition) -> Option<Traced> {
        let Change { file, place, link, .. } = &transition.last()?.change;
        if let Some(known) = transition.memory.and_then(|memory| self.traced.get(&memory)) {
            // An undo leaves no change of its own, so the file may have moved on since the last one.
            let mut traced = known.clone();
            // A deleted memory may come back with its purged lines, but an index is written anew.
            let before = transition.before().or(is_index(&file.path).then_some(&[]));
            traced.eraser.advance(before, Cause::Outside, &self.related);
            return Some(traced);
        }
        let copied = transition.after().filter(|_| transition.from.is_none() && copies_files(write.kind));
        let original = copied.and_then(|bytes| self.versions.get(&text::digest(bytes))).cloned();
        let (path, eraser) = (file.path.clone(), Eraser::new(transition.before()));
        Some(original.unwrap_or(Traced { eraser, path, place: *place, link: link.clone(), purged_stem: None }))
    }
}

fn copies_files(kind: RunKind) -> bool {
    matches!(kind, RunKind::Outside | RunKind::Relink)
}
