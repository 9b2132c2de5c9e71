//! A file name that is safe to join to a memory folder.

use crate::{Error, Result, words};

pub const INDEX_NAME: &str = "MEMORY.md";
const LONGEST_NAME: usize = 200;
const LONGEST_MADE_STEM: usize = 48;

/// A bare `*.md` name, valid on every platform, since git carries shared memories between them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryName(String);

impl MemoryName {
    pub fn new(name: &str) -> Result<Self> {
        let stem = name.strip_suffix(".md").unwrap_or_default();
        let is_bare = !stem.is_empty()
            && name.len() <= LONGEST_NAME
            && !name.starts_with(['.', ' '])
            && !name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c));
        if is_bare && !is_reserved(stem) {
            return Ok(Self(name.to_owned()));
        }
        Err(Error::Invalid(format!("\"{}\" is not a bare *.md file name", crate::text::one_line(name, 80))))
    }

    /// A name made of the first words of `text`, with `suffix` after them if there is one.
    pub fn from_text(text: &str, suffix: Option<&str>) -> Self {
        let lowercase = crate::text::one_line(text, 400).to_lowercase();
        let all = lowercase.split(|c: char| !c.is_alphanumeric());
        let mut stem = String::new();
        for word in all.filter(|word| !word.is_empty() && (!words::is_stop_word(word) || word.starts_with("no"))) {
            if !stem.is_empty() && stem.len() + word.len() >= LONGEST_MADE_STEM {
                break;
            }
            stem.extend([if stem.is_empty() { "" } else { "-" }, &word[..word.floor_char_boundary(LONGEST_MADE_STEM)]]);
        }
        if stem.is_empty() || stem == "memory" || is_reserved(&stem) {
            stem = format!("note-{stem}").trim_end_matches('-').to_owned();
        }
        stem.extend(suffix.map(|suffix| format!("-{suffix}")));
        Self(stem + ".md")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn stem(&self) -> &str {
        self.0.strip_suffix(".md").unwrap_or(&self.0)
    }

    /// In any letter case, as Windows and macOS see it.
    pub fn is_index(&self) -> bool {
        self.0.eq_ignore_ascii_case(INDEX_NAME)
    }
}

/// Windows' device names, and the names of files that Claude Code would load as instructions.
fn is_reserved(stem: &str) -> bool {
    let first = stem.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_port = first.len() == 4 && ["com", "lpt"].contains(&first.trim_end_matches(|c: char| c.is_ascii_digit()));
    is_port || ["con", "prn", "aux", "nul", "claude"].contains(&first.as_str())
}

impl std::fmt::Display for MemoryName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
