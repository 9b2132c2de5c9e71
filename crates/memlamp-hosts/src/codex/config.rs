//! Codex's `config.toml`, which is the user's. An edit keeps its comments, its line ends and its byte-order mark.

use std::path::{Path, PathBuf};

use memlamp_core::file_change::{self, FileChange};
use memlamp_core::{Error, Result, limits, text};
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub(super) struct Config {
    pub document: DocumentMut,
    path: PathBuf,
    before: Option<Vec<u8>>,
    /// The document as it printed before any edit.
    unedited: String,
}

pub(super) fn file(config_dir: &Path) -> PathBuf {
    config_dir.join("config.toml")
}

impl Config {
    /// A file that is not there is an empty one.
    pub fn read(config_dir: &Path) -> Result<Self> {
        let path = file(config_dir);
        let before = file_change::read_up_to(&path, limits::SETTINGS_FILE)?;
        let invalid = |why: String| Error::Invalid(format!("{} is not valid TOML ({why})", path.display()));
        let whole = str::from_utf8(before.as_deref().unwrap_or_default()).map_err(|_| invalid("not UTF-8".into()))?;
        let source = text::with_line_feeds(whole.trim_start_matches('\u{feff}'));
        // The parser's own message quotes the file, which may hold a key.
        let line = |error: toml_edit::TomlError| text::line_at(&source, error.span().map_or(0, |span| span.start));
        let document: DocumentMut = source.parse().map_err(|error| invalid(format!("line {}", line(error))))?;
        Ok(Self { unedited: document.to_string(), document, path, before })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn is_false(&self, keys: &[&str]) -> bool {
        self.get(keys).and_then(Item::as_bool) == Some(false)
    }

    /// The table at these keys, which is made if need be.
    pub fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in keys {
            if !table.contains_key(key) {
                let mut empty = Table::new();
                empty.set_implicit(true);
                table.insert(key, Item::Table(empty));
            }
            let refusal = || Error::Invalid(format!("{key} is not a table in {}", self.path.display()));
            table = table.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(refusal)?;
        }
        Ok(table)
    }

    /// Removes the entries of the table at `keys` whose names are chosen.
    pub fn remove(&mut self, keys: &[&str], is_chosen: impl Fn(&str) -> bool) {
        let Some(table) = self.get(keys).and_then(Item::as_table_like) else { return };
        let names: Vec<String> = table.iter().map(|(name, _)| name.to_owned()).filter(|name| is_chosen(name)).collect();
        if let Ok(table) = self.table(keys) {
            for name in &names {
                table.remove(name);
            }
        }
    }

    /// Writes the file if it was edited, and says whether it was. One with nothing left in it is removed.
    pub fn save(self) -> Result<bool> {
        let mut after = self.document.to_string();
        if after == self.unedited {
            return Ok(false);
        }
        let before = String::from_utf8_lossy(self.before.as_deref().unwrap_or_default());
        if !before.is_empty() && !before.ends_with('\n') {
            after.truncate(after.trim_end_matches('\n').len());
        }
        if before.contains("\r\n") {
            after = after.replace('\n', "\r\n");
        }
        if before.starts_with('\u{feff}') {
            after.insert(0, '\u{feff}');
        }
        let after = (!after.is_empty() || self.path.is_symlink()).then(|| after.into_bytes());
        FileChange { path: self.path, before: self.before, after }.apply().map(|()| true)
    }
}
