//! Suggestions: changes to memory that wait in the inbox until the user accepts or dismisses them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use ts_rs::TS;

use crate::clock::Millis;
use crate::history::ChangedFile;
use crate::memory::Place;
use crate::text;

pub type SuggestionId = i64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SuggestionKind {
    /// A new memory, for something that the user keeps saying.
    Learn,
    /// Duplicates become one memory.
    Merge,
    /// A memory gives way to a later one that contradicts it.
    Settle,
    /// A memory follows a file that has moved.
    Repair,
    /// A memory about files that are gone is deleted.
    Drop,
    /// Text moves out of an index that is too long to load.
    Split,
    /// A rule gets checks or tags.
    Annotate,
}

/// What a suggestion would do.
#[derive(Debug, Clone, PartialEq)]
pub struct SuggestedChange {
    pub kind: SuggestionKind,
    pub title: String,
    pub reason: String,
    /// The first is the memory that it is mainly about.
    pub files: Vec<FileEdit>,
}

/// One memory file, before and after. `None` is no file. A file that the suggestion only relies on is the same in both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEdit {
    pub place: Place,
    /// Its path inside the place's folder.
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl SuggestedChange {
    /// The same for the same question, however it is worded. A merge of two memories and a choice between them are one
    /// question.
    pub fn fingerprint(&self) -> String {
        let existing = self.files.iter().filter(|file| file.before.is_some());
        let mut parts: Vec<String> = existing.map(|file| format!("{} {}", file.place, file.name)).collect();
        parts.sort_unstable();
        match self.kind {
            SuggestionKind::Merge | SuggestionKind::Settle => {}
            SuggestionKind::Learn => parts.push(self.title.to_lowercase()),
            kind => parts.push(kind.to_string()),
        }
        text::digest(parts.join("\n"))
    }

    /// Whether it is about global memory alone, and so is the same suggestion in every project.
    pub fn is_global(&self) -> bool {
        self.files.iter().all(|file| file.place == Place::Global)
    }
}

/// A waiting suggestion, as people see it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Suggestion {
    pub id: SuggestionId,
    pub kind: SuggestionKind,
    pub title: String,
    /// Why it is suggested, as a sentence.
    pub reason: String,
    /// The project's root. Absent if it is about global memory.
    pub project: Option<PathBuf>,
    pub at: Millis,
    /// In how many sessions the user said it.
    pub sessions: u32,
    /// The newest first, and one for each session.
    pub evidence: Vec<Quotation>,
    pub files: Vec<SuggestedFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SuggestedFile {
    #[serde(flatten)]
    pub change: ChangedFile,
    /// The whole text that it would have. Absent if it would be deleted.
    pub content: Option<String>,
}

/// Words that the user typed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Quotation {
    /// The row of the log that has them.
    pub row: i64,
    pub project: PathBuf,
    pub session: String,
    pub at: Millis,
    /// Empty once that row has left the log.
    pub text: String,
}

/// A message of the user's, for finding what they keep saying.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserMessage {
    pub row: i64,
    pub session: String,
    pub text: String,
}
