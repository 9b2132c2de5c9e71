//! How memories, notes and runs read in a session.

use memlamp_core::history::{Run, RunState};
use memlamp_core::log::LogRow;
use memlamp_core::memory::INDEX_NAME;
use memlamp_core::{clock, text};

const NAMES_SHOWN: usize = 3;
const LONGEST_DESCRIPTION: usize = 80;

/// In the units that hosts count.
pub(crate) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// A summary or an observation, with its id.
pub(crate) fn note(row: &LogRow, limit: usize) -> String {
    format!("#{} {} {}", row.id, clock::day(row.at), text::one_line(&row.text, limit))
}

/// The first line of a summary or an observation, with its id.
pub(crate) fn title(row: &LogRow) -> String {
    let kind = row.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
    format!(
        "#{} {} {kind}{}",
        row.id,
        clock::day(row.at),
        text::one_line(row.text.lines().next().unwrap_or_default(), 120)
    )
}

fn some_of(names: &[&str], length: usize, separator: &str) -> String {
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| text::one_line(name, length)).collect();
    match names.len().saturating_sub(NAMES_SHOWN) {
        0 => shown.join(separator),
        more => format!("{} and {more} more", shown.join(separator)),
    }
}

pub(crate) fn recalled(descriptions: &[String]) -> String {
    let descriptions: Vec<_> = descriptions.iter().map(|own| own.trim_end_matches(['.', '。'])).collect();
    format!("Recalled: {}", some_of(&descriptions, LONGEST_DESCRIPTION, "; "))
}

/// `None` for a run that the user need not hear of, or hears of as a problem.
pub(crate) fn report(run: &Run) -> Option<String> {
    let mut names: Vec<_> =
        run.files.iter().map(|file| file.name.as_str()).filter(|name| *name != INDEX_NAME).collect();
    // A memory that has moved has two files of one name.
    names.dedup();
    let (added, removed) = run.lines();
    let undo = format!("`memlamp undo {}` takes it back", run.id);
    (run.state == RunState::Updated)
        .then(|| format!("Updated {}{} (+{added} −{removed}); {undo}.", some_of(&names, 40, ", "), run.reach()))
}

/// A heading and items within a budget, cut between items.
pub(crate) struct List {
    text: String,
    left: usize,
    has_items: bool,
}

impl List {
    pub const BULLET: &str = "\n- ";

    pub fn new(heading: &str, budget: usize) -> Self {
        Self { text: heading.to_owned(), left: budget.saturating_sub(length(heading)), has_items: false }
    }

    /// The length of the longest item that still fits.
    pub fn room(&self) -> usize {
        self.left.saturating_sub(Self::BULLET.len())
    }

    pub fn add(&mut self, item: &str) -> bool {
        let fits = !item.is_empty() && length(item) <= self.room();
        if fits {
            self.left -= length(item) + Self::BULLET.len();
            self.text.extend([Self::BULLET, item]);
            self.has_items = true;
        }
        fits
    }

    pub fn finish(self) -> Option<String> {
        self.has_items.then_some(self.text)
    }
}
