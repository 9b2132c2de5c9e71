//! Works out what one memory would have been without some of its changes, for a purge.
//!
//! An [`Eraser`] is shown each version of the memory in order. For every line it keeps the text that is really there and
//! the text that would be there had the purged changes never been made. A purged change alters only the first. Any other
//! change alters both, except where it edits or copies purged text.

mod edit;
mod line;

use std::collections::{HashMap, HashSet};

use memlamp_core::memory::Document;
use memlamp_core::text;
use similar::DiffTag;

use self::edit::Editor;
pub use self::line::Line;
use crate::diff;

/// Who made a change.
#[derive(Debug, Clone, Copy)]
pub enum Cause<'a> {
    /// A change that is being purged.
    Purged,
    /// A model, which saw the earlier version and may have reworded it. The words that it quotes are its own source.
    Model { quote: &'a str },
    /// A command, which writes what it was given.
    Command,
    /// An editor, git or an undo, any of which may bring back lines from long ago.
    Outside,
}

/// What a change has in common with the changes to other files that were made with it.
#[derive(Debug, Clone, Default)]
pub struct Related {
    /// Purged lines that left another file, and so may have moved to this one.
    pub moved: Vec<Line>,
    /// Index lines that were made from purged text, each with the line that takes its place, if any does.
    pub index_lines: HashMap<String, Option<String>>,
}

#[derive(Debug, Clone)]
pub struct Eraser {
    /// After a deletion that is not purged these stay, since the memory may be brought back.
    lines: Vec<Line>,
    /// The clean text of every purged line that there has been, by its real text.
    history: HashMap<String, Option<String>>,
    real: Option<Vec<u8>>,
    /// The latest version without purged text, whose bytes may be in another encoding than UTF-8.
    untouched: Option<Vec<u8>>,
    is_created_by_purged: bool,
    is_deleted_by_purged: bool,
}

impl Eraser {
    /// Starts from a version that has no purged text. `None` is no file.
    pub fn new(version: Option<&[u8]>) -> Self {
        let text = text::decode(version.unwrap_or_default());
        Self {
            lines: Line::all(&text),
            history: HashMap::new(),
            real: version.map(<[u8]>::to_vec),
            untouched: version.map(<[u8]>::to_vec),
            is_created_by_purged: false,
            is_deleted_by_purged: false,
        }
    }

    /// Whether a purged change made the memory, and so chose its name.
    pub fn is_created_by_purged(&self) -> bool {
        self.is_created_by_purged
    }

    /// Whether the purge makes any difference to the current version.
    pub fn has_purged_text(&self) -> bool {
        !self.lines.iter().all(Line::is_untouched)
    }

    /// The purged lines of text that the next version no longer has.
    pub fn lines_leaving(&self, next: Option<&[u8]>) -> Vec<Line> {
        let next = text::decode(next.unwrap_or_default());
        let staying: HashSet<&str> = next.lines().map(str::trim).collect();
        let purged = self.lines.iter().filter(|line| line.has_purged_text() && !line.is_field());
        purged.filter(|line| !staying.contains(line.text())).cloned().collect()
    }

    /// Takes in the next version. `None` is a deletion.
    pub fn advance(&mut self, version: Option<&[u8]>, cause: Cause<'_>, related: &Related) {
        if version == self.real.as_deref() {
            return;
        }
        let is_purged = matches!(cause, Cause::Purged);
        let is_creation = self.real.is_none() && self.lines.is_empty();
        self.is_deleted_by_purged = is_purged && version.is_none();
        self.real = version.map(<[u8]>::to_vec);
        if version.is_none() && !is_purged {
            return;
        }
        let next = Line::all(&text::decode(version.unwrap_or_default()));
        self.lines = if is_purged { self.after_purged(next) } else { self.after_other(next, cause, related) };
        if is_creation && is_purged {
            self.is_created_by_purged = true;
            // If someone adds text of their own, it needs a frame, and these lines say nothing of the session.
            for line in self.lines.iter_mut().filter(|line| line.is_structure()) {
                line.clean = line.real.clone();
            }
        }
        let purged = self.lines.iter().filter(|line| line.has_purged_text());
        self.history.extend(purged.map(|line| (line.text().to_owned(), line.clean.clone())));
        if !self.has_purged_text() {
            self.untouched = self.real.clone();
        }
    }

    /// The current version as it would be without the purged changes.
    pub fn clean(&self) -> Option<Vec<u8>> {
        if self.real.is_none() && !self.is_deleted_by_purged {
            return None;
        }
        if !self.has_purged_text() && self.real.is_some() {
            return self.real.clone();
        }
        let mut clean = String::new();
        for line in self.lines.iter().filter_map(|line| line.clean.as_deref()) {
            if !clean.is_empty() && !clean.ends_with('\n') {
                clean.push('\n');
            }
            clean.push_str(line);
        }
        if let Some(untouched) = self.untouched.as_ref().filter(|bytes| text::decode(bytes) == clean) {
            return Some(untouched.clone());
        }
        let document = Document::parse(&clean);
        let says_something = document.body().contains(char::is_alphanumeric) || document.text("description").is_some();
        says_something.then(|| clean.into_bytes())
    }

    /// Compares the lines that are really there with `next`. Each part names positions in `self.lines` and in `next`.
    fn compare(&self, next: &[Line]) -> Vec<(DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)> {
        let present: Vec<usize> = (0..self.lines.len()).filter(|at| self.lines[*at].real.is_some()).collect();
        let old: Vec<&str> = present.iter().map(|at| self.lines[*at].text()).collect();
        let new: Vec<&str> = next.iter().map(Line::text).collect();
        let (mut parts, mut start, mut passed) = (Vec::new(), 0, 0);
        for operation in diff::slices(&old, &new) {
            passed += operation.old_range().len();
            let end = if passed == 0 { 0 } else { present[passed - 1] + 1 };
            parts.push((operation.tag(), start..end, operation.new_range()));
            start = end;
        }
        parts.push((DiffTag::Equal, start..self.lines.len(), next.len()..next.len()));
        parts
    }

    /// The clean text stays exactly as it is. A line that the change only edited keeps its link to its old text, so that
    /// later edits of it can be kept.
    fn after_purged(&self, next: Vec<Line>) -> Vec<Line> {
        /// How far ahead the old text of an edited line is looked for.
        const LOOKAHEAD: usize = 50;
        let mut lines = Vec::new();
        for (tag, old, new) in self.compare(&next) {
            let mut old = &self.lines[old];
            for line in &next[new] {
                let found = match tag {
                    DiffTag::Equal => old.iter().position(|own| own.real.is_some()),
                    _ => old.iter().take(LOOKAHEAD).position(|own| own.real.is_some() && own.resembles(line)),
                };
                let mut clean = None;
                if let Some(at) = found {
                    lines.extend(old[..at].iter().filter_map(Line::removed));
                    clean = old[at].clean.clone();
                    old = &old[at + 1..];
                }
                lines.push(line.with_clean(clean));
            }
            lines.extend(old.iter().filter_map(Line::removed));
        }
        lines
    }

    fn after_other(&self, next: Vec<Line>, cause: Cause<'_>, related: &Related) -> Vec<Line> {
        let parts = self.compare(&next);
        let changed = || parts.iter().filter(|(tag, ..)| *tag != DiffTag::Equal);
        let replaced = changed().flat_map(|(_, old, _)| &self.lines[old.clone()]);
        let editor = Editor::new(&self.lines, replaced.collect(), &self.history, cause, related);
        let mut added: Vec<Line> = changed().flat_map(|(_, _, new)| &next[new.clone()]).cloned().collect();
        for line in &mut added {
            line.clean = editor.clean_text_of(line);
        }
        // A line that a purged change removed comes back, unless this change has put it or its successor back already.
        let put_back: HashSet<&str> = added.iter().filter(|line| line.clean.is_some()).map(Line::identity).collect();
        let comes_back = |line: &&Line| line.real.is_none() && !put_back.contains(line.identity());

        let (mut lines, mut added_lines) = (Vec::new(), added.iter().cloned());
        for (tag, old, new) in &parts {
            let old = &self.lines[old.clone()];
            if *tag != DiffTag::Equal {
                lines.extend(old.iter().filter(comes_back).cloned());
                lines.extend(added_lines.by_ref().take(new.len()));
                continue;
            }
            let mut same = next[new.clone()].iter();
            for line in old {
                match line.real.as_ref().and_then(|_| same.next()) {
                    Some(same) if line.is_untouched() => lines.push(same.clone()),
                    Some(same) => lines.push(same.with_clean(line.clean.clone())),
                    None => lines.extend(Some(line).filter(comes_back).cloned()),
                }
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests;
