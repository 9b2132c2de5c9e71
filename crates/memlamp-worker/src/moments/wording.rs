//! How memories, notes and runs read in a session.

use memlamp_core::history::{Run, RunState};
use memlamp_core::log::LogRow;
use memlamp_core::memory::{INDEX_NAME, Memory, Place};
use memlamp_core::{clock, text};

/// Three of this size fit in one answer. Of a longer memory the agent gets whole paragraphs, and the file's path.
const LONGEST_BODY: usize = 2_000;
const NAMES_SHOWN: usize = 3;

/// In the units that the client counts.
pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

pub(super) fn memory(memory: &Memory, labels: &[String]) -> String {
    // Whoever can commit to the repository wrote a shared memory, so it does not pass for the user's own word.
    let place = if memory.place == Place::Shared { ", shared in the repository" } else { "" };
    let mut item = labelled(&format!("[{}] ({}{place})", text::one_line(&memory.name, 80), memory.layer), labels);
    if !memory.body.starts_with(memory.description.trim_end_matches('…')) {
        item.extend([" ", &text::one_line(&memory.description, 300)]);
    }
    let Some((end, _)) = memory.body.char_indices().nth(LONGEST_BODY) else { return item + "\n" + &memory.body };
    let head = &memory.body[..end];
    let end = head.rfind("\n\n").or_else(|| head.rfind(['\n', '。'])).or_else(|| head.rfind(". ").map(|at| at + 1));
    format!("{item}\n{}\n(The rest is in {}.)", &head[..end.unwrap_or(head.len())], memory.path.display())
}

pub(super) fn labelled(item: &str, labels: &[String]) -> String {
    if labels.is_empty() { item.to_owned() } else { format!("{item} [check first: {}]", labels.join("; ")) }
}

/// A summary or an observation, with its id.
pub(super) fn note(row: &LogRow, limit: usize) -> String {
    format!("#{} {} {}", row.id, clock::day(row.at), text::one_line(&row.text, limit))
}

/// The first line of a summary or an observation, with its id.
pub(super) fn title(row: &LogRow) -> String {
    let kind = row.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
    format!(
        "#{} {} {kind}{}",
        row.id,
        clock::day(row.at),
        text::one_line(row.text.lines().next().unwrap_or_default(), 120)
    )
}

fn some_of(names: &[&str]) -> String {
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| text::one_line(name, 40)).collect();
    match names.len().saturating_sub(NAMES_SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(super) fn recalled(names: &[String]) -> String {
    format!("Recalled {}.", some_of(&names.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// `None` for a run that the user need not hear of, or hears of as a problem.
pub(super) fn report(run: &Run) -> Option<String> {
    let names: Vec<_> = run.files.iter().map(|file| file.name.as_str()).filter(|name| *name != INDEX_NAME).collect();
    let (added, removed) = run.lines();
    let undo = format!("`memlamp undo {}` takes it back", run.id);
    (run.state == RunState::Updated).then(|| format!("Updated {} (+{added} −{removed}); {undo}.", some_of(&names)))
}

/// A heading and items within a budget, cut between items.
pub(super) struct List {
    text: String,
    left: usize,
    has_items: bool,
}

impl List {
    const BULLET: &str = "\n- ";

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
