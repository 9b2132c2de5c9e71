//! Suggestions: what the user keeps saying, and how to tidy memories. Nothing here is written without the user's yes.

mod learn;
mod merge;
mod tidy;

use memlamp_core::memory::{Check, Document, Memory};
use memlamp_core::suggestion::FileEdit;
use memlamp_core::{limits, text};
use serde_json::Value;

pub use self::learn::{LearnCase, Learned, Lesson, MESSAGES_PER_CALL, Said, Topic, estimate_tokens};
pub use self::tidy::{in_batches, obvious_changes};

const MOST_TAGS: usize = 8;
const LONGEST_TAG: usize = 60;

/// A memory, with the whole text of its file.
#[derive(Debug, Clone)]
pub struct MemoryText {
    pub memory: Memory,
    /// Its path inside its folder.
    pub name: String,
    pub text: String,
}

impl MemoryText {
    /// The edit that gives it this text, or deletes it.
    pub fn edit(&self, after: Option<String>) -> FileEdit {
        FileEdit { place: self.memory.place, name: self.name.clone(), before: Some(self.text.clone()), after }
    }
}

/// The items of a list in a reply. Anything else has none.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A number that a model may have put in quotes.
fn number(value: &Value) -> Option<usize> {
    value.as_u64().map(|number| number as usize).or_else(|| value.as_str()?.trim().parse().ok())
}

fn add_tags<'a>(document: &mut Document, new: impl IntoIterator<Item = &'a str>) {
    let mut tags = document.list("tags");
    let own = tags.len();
    for tag in new.into_iter().map(|tag| text::one_line(tag, LONGEST_TAG)) {
        if !tag.is_empty() && !tags.iter().any(|known| known.eq_ignore_ascii_case(&tag)) {
            tags.push(tag);
        }
    }
    if tags.len() > own {
        document.set_list("tags", &tags);
    }
}

/// Adds those that the document lacks, and says whether all could be added.
fn add_checks(document: &mut Document, new: impl IntoIterator<Item = Check>) -> bool {
    let (mut checks, mut has_all) = (document.checks(), true);
    for check in new {
        if checks.iter().any(|known| known.id == check.id) {
            continue;
        }
        if check.problem.is_none() && checks.len() < limits::CHECKS {
            checks.push(check);
        } else {
            has_all = false;
        }
    }
    document.set_checks(&checks).is_ok() && has_all
}

/// The web addresses in a text.
fn addresses(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"'()<>[]".contains(c));
    words.filter(|word| word.contains("://")).map(|word| word.trim_end_matches(['.', ',', ';', ':', '/']))
}

#[cfg(test)]
mod tests;
