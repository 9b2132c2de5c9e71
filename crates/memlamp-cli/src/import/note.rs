//! A rule or a fact from elsewhere, and the memory file that it becomes.

use memlamp_core::memory::{self, Document, Layer, MemoryName, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::text;
use memlamp_ipc::ImportedFile;
use unicode_normalization::UnicodeNormalization;

/// Text without the differences that nobody can see: line endings, no-break spaces, colour codes, and accents that are
/// stored apart from their letters. They would make one note into two.
pub fn plain(text: &str) -> String {
    let text = memlamp_core::text::with_line_feeds(text).replace('\u{a0}', " ");
    anstream::adapter::strip_str(&text).flat_map(str::chars).nfc().collect()
}

pub struct Note {
    pub text: String,
    pub layer: Layer,
    pub scope: Vec<String>,
    pub tags: Vec<String>,
    pub contributor: Option<String>,
    pub is_pinned: bool,
}

impl Note {
    pub fn new(text: String, layer: Layer) -> Self {
        Self { text, layer, scope: Vec::new(), tags: Vec::new(), contributor: None, is_pinned: false }
    }

    /// The same note always gives the same file, which is how a second import knows it. `None` if it has no words.
    pub fn into_file(self, place: Place, redactor: &Redactor) -> Option<ImportedFile> {
        let text = plain(&self.text);
        if !text.contains(char::is_alphanumeric) {
            return None;
        }
        let mut document = Document::default();
        document.set_body(&text);
        let digest = text::digest(format!("{}{}{}", document.body(), self.layer, self.scope.join(",")));
        // The name and the description are cut from the text, and half a secret would no longer be recognised.
        let description = memory::describe(&redactor.redact(&text));
        let name = MemoryName::from_text(&description, Some(&digest[..6]));
        document.set_text("name", Some(MemoryName::from_text(&description, None).stem()));
        document.set_text("description", Some(&description));
        document.set_text("type", Some(self.layer.client_type()));
        document.set_text("layer", Some(&self.layer.to_string()));
        document.set_list("scope", &self.scope);
        document.set_list("tags", &self.tags);
        document.set_text("priority", self.is_pinned.then_some("always"));
        document.set_text("contributor", self.contributor.as_deref());
        Some(ImportedFile { place, name: name.to_string(), content: document.render() })
    }
}
