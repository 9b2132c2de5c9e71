//! A rule or a fact from elsewhere, and the memory file that it becomes.

use std::borrow::Cow;
use std::collections::HashMap;

use memlamp_core::memory::{self, DESCRIPTION_LENGTH, Document, Layer, MemoryName, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{text, words};
use memlamp_ipc::ImportedFile;
use unicode_normalization::UnicodeNormalization;

/// What a description keeps of the words above its rule, in characters.
const LONGEST_CONTEXT: usize = 240;
/// What a name keeps of them, in bytes.
const LONGEST_NAME_CONTEXT: usize = 21;

/// The names that an import has given so far, each with a digest of the note that has it.
pub type Names = HashMap<String, String>;

/// Text without the differences that nobody can see: line endings, no-break spaces, colour codes, and accents that are
/// stored apart from their letters. They would make one note into two.
pub fn plain(text: &str) -> String {
    let text = memlamp_core::text::with_line_feeds(text).replace('\u{a0}', " ");
    anstream::adapter::strip_str(&text).flat_map(str::chars).nfc().collect()
}

pub struct Note {
    /// What stood above it, the outermost first.
    pub context: Vec<String>,
    pub text: String,
    /// These two are made from the text unless its author gave them.
    pub name: Option<String>,
    pub description: Option<String>,
    pub layer: Layer,
    pub scope: Vec<String>,
    pub tags: Vec<String>,
    pub contributor: Option<String>,
    pub is_pinned: bool,
}

impl Note {
    pub fn new(text: String, layer: Layer) -> Self {
        let (context, scope, tags) = Default::default();
        Self { context, text, name: None, description: None, layer, scope, tags, contributor: None, is_pinned: false }
    }

    /// The same note always gives the same file, which is how a second import knows it. `None` if it has no words.
    pub fn into_file(self, place: Place, redactor: &Redactor, names: &mut Names) -> Option<ImportedFile> {
        let text = plain(&self.text);
        if !text.contains(char::is_alphanumeric) {
            return None;
        }
        let context: String = self.context.iter().flat_map(|words| [words.as_str(), ": "]).collect();
        let mut document = Document::default();
        // A code fence or a table must begin its line.
        let gap = if !context.is_empty() && text.starts_with(['`', '~', '|', '>']) && text.contains('\n') {
            "\n"
        } else {
            ""
        };
        document.set_body(&format!("{context}{gap}{text}"));
        let digest = text::digest(format!("{}{}{}", document.body(), self.layer, self.scope.join(",")));
        // The name and the description are cut from the text, and half a secret would no longer be recognised.
        let rule = first_words(&redactor.redact(&text));
        let above: Vec<_> = self.context.iter().map(|words| redactor.redact(words)).collect();
        let given = |words: &Option<String>| words.as_ref().map(|words| redactor.redact(words).into_owned());
        let description = given(&self.description).unwrap_or_else(|| description(&above, &rule));
        let name = given(&self.name);
        let words = name.clone().unwrap_or_else(|| name_words(&above, &rule));
        let file = MemoryName::from_text(&words, Some(&digest[..6]));
        let name = name.unwrap_or_else(|| MemoryName::from_text(&words, None).stem().to_owned());
        let is_own = *names.entry(name.clone()).or_insert_with(|| digest.clone()) == digest;
        let name = if is_own { name } else { file.stem().to_owned() };
        document.set_text("name", Some(&name));
        document.set_text("description", Some(&description));
        document.set_text("type", Some(self.layer.client_type()));
        document.set_text("layer", Some(&self.layer.to_string()));
        document.set_list("scope", &self.scope);
        document.set_list("tags", &self.tags);
        document.set_text("priority", self.is_pinned.then_some("always"));
        document.set_text("contributor", self.contributor.as_deref());
        Some(ImportedFile::new(place, file.to_string(), document.render()))
    }
}

/// The text's first sentences on one line, if they were wrapped over several or lead into the next paragraph.
fn first_words(text: &str) -> String {
    let mut words = String::new();
    for line in text.lines().map(str::trim).skip_while(|line| !line.contains(char::is_alphanumeric)) {
        let is_announced = words.trim_end().ends_with([':', '：']);
        let is_new_block =
            line.is_empty() || line.starts_with(['-', '*', '+', '#', '|', '>', '`']) || line.starts_with("1.");
        if words.len() > 4 * DESCRIPTION_LENGTH || (!words.is_empty() && is_new_block && !is_announced) {
            break;
        }
        words.extend([line, " "]);
    }
    memory::describe(&words)
}

/// All of a lead-in may be needed to understand the rule, so only a very long one loses its middle.
fn description(above: &[Cow<str>], rule: &str) -> String {
    let share = text::fair_share(LONGEST_CONTEXT, above.iter().map(|words| words.chars().count()));
    let mut description = String::new();
    for words in above.iter().filter(|words| words.contains(char::is_alphanumeric)) {
        let length = words.chars().count();
        if length <= share {
            description.push_str(words);
        } else {
            description
                .extend(words.chars().take(share / 2).chain(['…']).chain(words.chars().skip(length - share / 2)));
        }
        description.push_str(": ");
    }
    description + rule
}

/// The rule's own words, after as many of those above it as leave them room in a name.
fn name_words(above: &[Cow<str>], rule: &str) -> String {
    let above = above.join(" ");
    let mut room = LONGEST_NAME_CONTEXT;
    let lead = above.split(|c: char| !c.is_alphanumeric()).map_while(|word| {
        let length = if words::is_stop_word(&word.to_lowercase()) { 0 } else { word.len() };
        room = room.checked_sub(length)?;
        Some(word)
    });
    let mut lead = lead.collect::<Vec<_>>().join(" ");
    // Some scripts put no spaces between words.
    if lead.trim().is_empty() {
        above[..above.floor_char_boundary(LONGEST_NAME_CONTEXT)].clone_into(&mut lead);
    }
    // A name takes whole words only, and such a script's first word may be the whole rule.
    let first = rule.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_too_long = !lead.is_empty() && first.len() > LONGEST_NAME_CONTEXT;
    format!("{lead} {}", if is_too_long { &first[..first.floor_char_boundary(LONGEST_NAME_CONTEXT)] } else { rule })
}
