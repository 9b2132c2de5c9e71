//! One line of a memory, as it is and as it would be without the purged changes.

use std::collections::HashSet;

use memlamp_core::words;

use crate::index;

/// Keys whose values come from a short fixed list.
const STRUCTURE_KEYS: [&str; 4] = ["metadata", "type", "layer", "priority"];

/// Both texts include their line ending.
#[derive(Debug, Clone)]
pub struct Line {
    /// `None` if a purged change removed the line.
    pub(super) real: Option<String>,
    /// `None` if a purged change added the line.
    pub(super) clean: Option<String>,
    role: Role,
    /// The text that it had when it was last really there, without the space around it.
    text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Role {
    Text,
    /// The `---` around the frontmatter.
    Fence,
    /// A line of the frontmatter with this key.
    Field(String),
    /// An index's line for this file.
    Pointer(String),
}

impl Line {
    /// The lines of a version that has no purged text.
    pub(super) fn all(version: &str) -> Vec<Self> {
        let (mut lines, mut fences) = (Vec::<Self>::new(), 0);
        for line in version.split_inclusive('\n') {
            let text = line.trim();
            let opens = fences == 0 && text == "---" && lines.iter().all(|earlier| earlier.text.is_empty());
            let key = text.split_once(':').map(|(key, _)| key).filter(|key| fences == 1 && !key.contains([' ', '{']));
            let role = if opens || (fences == 1 && text == "---") {
                fences += 1;
                Role::Fence
            } else if let Some(key) = key {
                Role::Field(key.to_lowercase())
            } else {
                index::pointer(line).map_or(Role::Text, Role::Pointer)
            };
            lines.push(Self { real: Some(line.to_owned()), clean: Some(line.to_owned()), role, text: text.to_owned() });
        }
        lines
    }

    pub(super) fn with_clean(&self, clean: Option<String>) -> Self {
        Self { clean, ..self.clone() }
    }

    /// The line after a purged change has removed it, unless nothing of it is left.
    pub(super) fn removed(&self) -> Option<Self> {
        let text = self.clean.as_ref()?.trim().to_owned();
        Some(Self { real: None, text, ..self.clone() })
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// What makes two lines one and the same: a field's key, a pointer's file, or else the text.
    pub(super) fn identity(&self) -> &str {
        match &self.role {
            Role::Field(name) | Role::Pointer(name) => name,
            Role::Text | Role::Fence => &self.text,
        }
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.real == self.clean
    }

    pub(super) fn has_purged_text(&self) -> bool {
        self.real.is_some() && self.clean.as_deref().map(str::trim) != Some(&self.text)
    }

    pub(super) fn is_field(&self) -> bool {
        matches!(self.role, Role::Field(_) | Role::Fence)
    }

    pub(super) fn is_pointer(&self) -> bool {
        matches!(self.role, Role::Pointer(_))
    }

    pub(super) fn is_structure(&self) -> bool {
        match &self.role {
            Role::Field(key) => STRUCTURE_KEYS.contains(&key.as_str()) && !self.text.contains('{'),
            role => *role == Role::Fence,
        }
    }

    /// Whether both are text, or both are the same field or pointer.
    pub(super) fn has_role_of(&self, other: &Self) -> bool {
        self.role == other.role
    }

    /// Whether `other` may be this line after an edit.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.has_role_of(other) && (self.role != Role::Text || share_most(&self.words(), &other.words()))
    }

    /// One of this line's two texts, without a field's key and quotes.
    pub(super) fn value_in<'a>(&self, text: &'a str) -> &'a str {
        match (&self.role, text.split_once(':')) {
            (Role::Field(_), Some((_, value))) => value.trim().trim_matches('"'),
            _ => text.trim(),
        }
    }

    pub(super) fn value(&self) -> &str {
        self.value_in(&self.text)
    }

    pub(super) fn clean_value(&self) -> &str {
        self.clean.as_deref().map_or("", |clean| self.value_in(clean))
    }

    /// The real line with another value in the place of its own, or `None` if that says nothing.
    pub(super) fn with_value(&self, value: &str) -> Option<String> {
        let (before, after) = self.real.as_ref()?.rsplit_once(self.value())?;
        value.contains(char::is_alphanumeric).then(|| format!("{before}{}{after}", value.trim()))
    }

    pub(super) fn words(&self) -> HashSet<String> {
        word_set(self.value())
    }
}

pub(super) fn word_set(text: &str) -> HashSet<String> {
    words::content(text).into_iter().collect()
}

/// Whether at least half of the shorter text's words are in the other.
pub(super) fn share_most(one: &HashSet<String>, other: &HashSet<String>) -> bool {
    let shared = one.intersection(other).count();
    shared > 0 && shared * 2 >= one.len().min(other.len())
}
