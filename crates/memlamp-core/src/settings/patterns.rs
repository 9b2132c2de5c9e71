//! `privacy.patterns`. A pattern that is read in another way than it was meant redacts nothing, and nobody notices.

use serde_json::Value;

use super::values::SettingValue;
use super::{SettingKind, quotes};
use crate::redact::Redactor;

/// Regular expressions that are known to parse.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Patterns(pub Vec<String>);

impl SettingValue for Patterns {
    const KIND: SettingKind = SettingKind::List;

    fn from_json(value: &Value) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for item in Vec::<String>::from_json(value)? {
            add_unwrapped(&item, &mut patterns);
        }
        for (index, pattern) in patterns.iter().enumerate() {
            // Parsing costs a hundredth of compiling. Its whole message would quote the pattern, which may be a secret.
            let cause = match regex_syntax::parse(pattern) {
                Ok(_) => continue,
                Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
                Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
                Err(_) => "it cannot be parsed".to_owned(),
            };
            return Err(format!("must hold regular expressions, and number {} is not one: {cause}", index + 1));
        }
        Ok(Self(patterns))
    }

    fn to_json(&self) -> Value {
        self.0.to_json()
    }
}

/// Quotes or a list around a pattern are no part of it. Release 0.1.0 stored them, so they come off in the file too.
fn add_unwrapped(item: &str, patterns: &mut Vec<String>) {
    match quotes::list(item) {
        Some(inner) if !needs_its_quotes(item, &inner) => {
            for item in inner.iter().filter(|item| !item.trim().is_empty()) {
                add_unwrapped(item, patterns);
            }
        }
        // Between double quotes TOML reads the word boundary `\b` as a backspace.
        _ => patterns.push(item.replace('\u{8}', r"\b")),
    }
}

/// Some patterns are about quoted text. `"\w+"` would hide every word without its quotes, and `["]\w+["]` is no list.
fn needs_its_quotes(item: &str, inner: &[String]) -> bool {
    let hides_any_word = |pattern: &String| Redactor::compile(pattern).is_ok_and(|regex| regex.is_match("word"));
    (item.starts_with('"') && inner.iter().any(hides_any_word)) || item.starts_with("[\"]") || item.starts_with("[']")
}
