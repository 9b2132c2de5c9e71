//! aide-memory's folder, which has one JSON file for each memory.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memlamp_core::AtPath;
use memlamp_core::memory::{self, Layer, Place, scope};
use serde_json::{Map, Value};

use super::delivery::Delivery;
use super::note::{Names, Note};
use super::{LARGEST_TEXT, read_text};

const FOLDERS: [(&str, Layer); 6] = [
    ("technical", Layer::Technical),
    ("area_context", Layer::AreaContext),
    ("guidelines", Layer::Guidelines),
    ("preferences", Layer::Preferences),
    ("preferences/shared", Layer::Preferences),
    ("preferences/personal", Layer::Preferences),
];

/// What aide shared goes to `shared_place`. All else is personal.
pub fn import(delivery: &mut Delivery, given: Option<PathBuf>, shared_place: Place) -> Result<()> {
    let workspace = delivery.here.workspace.clone();
    let start = given.unwrap_or_else(|| workspace.worktree.clone());
    let mut candidates = [".aide/memories", "memories", ""].into_iter().map(|below| start.join(below));
    let top = candidates.find(|top| FOLDERS.iter().any(|(name, _)| top.join(name).is_dir()));
    let top = top.with_context(|| format!("there is no .aide/memories folder in {}", start.display()))?;

    let (mut files, mut names) = (Vec::new(), Names::new());
    for (name, layer) in FOLDERS {
        for path in files_in(&top.join(name))? {
            let read = Entry::read(&path).and_then(|entry| {
                let is_personal = name.ends_with("personal") || entry.is("shared", "false");
                let place = if is_personal { Place::Personal } else { shared_place };
                entry.note(layer)?.into_file(place, &delivery.redactor, &mut names).context("it is empty")
            });
            match read {
                Ok(file) => files.push(file),
                Err(error) => {
                    let file = path.file_name().unwrap_or_default().to_string_lossy();
                    delivery.skip(format!("{name}/{file}"), error.root_cause().to_string());
                }
            }
        }
    }
    delivery.memories(&workspace, "aide", files)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().at(folder)?.flatten();
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<_> = visible.map(|entry| entry.path()).filter(|path| !path.is_dir()).collect();
    files.sort();
    Ok(files)
}

/// One file's fields, with their keys in lowercase. Any may be null or absent.
struct Entry(Map<String, Value>);

impl Entry {
    fn read(path: &Path) -> Result<Self> {
        // The folder is part of a repository, which is not trusted to point at the user's other files.
        if path.is_symlink() || !path.is_file() {
            bail!("it is not a plain file");
        }
        match serde_json::from_str(&read_text(path, LARGEST_TEXT)?) {
            Ok(Value::Object(all)) => Ok(Self(all.into_iter().map(|(k, v)| (k.trim().to_lowercase(), v)).collect())),
            Ok(_) => bail!("it is not a JSON object"),
            Err(error) => bail!("it is not valid JSON ({error})"),
        }
    }

    fn text(&self, key: &str) -> Option<String> {
        as_text(self.0.get(key)?)
    }

    fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    fn list(&self, key: &str) -> Vec<String> {
        match self.0.get(key) {
            Some(Value::Array(items)) => items.iter().filter_map(as_text).collect(),
            _ => self.text(key).map(|text| memory::split_list(&text)).unwrap_or_default(),
        }
    }

    fn note(&self, folder_layer: Layer) -> Result<Note> {
        let what = self.text("what").context("it has no \"what\"")?;
        let why = self.text("why").map(|why| format!("\n\n**Why:** {why}")).unwrap_or_default();
        let globs: Vec<_> = self.list("scope").iter().filter_map(|prefix| glob(prefix)).collect();
        let layer = self.text("layer").and_then(|layer| Layer::from_loose(&layer)).unwrap_or(folder_layer);
        Ok(Note {
            scope: scope::checked(&globs)?,
            tags: self.list("tags").into_iter().chain(self.text("context_label")).collect(),
            contributor: self.text("contributor"),
            is_pinned: self.is("priority", "always"),
            ..Note::new(what + &why, layer)
        })
    }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// aide's scopes match by prefix, so its `dir/*` reaches all the way down. A plain path does that here as well.
fn glob(prefix: &str) -> Option<String> {
    let glob = scope::normalize(prefix).filter(|glob| glob != "*" && !glob.eq_ignore_ascii_case("project"))?;
    Some(if glob.ends_with("/*") { glob + "*" } else { glob })
}
