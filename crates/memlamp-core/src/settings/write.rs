//! Writes `config.toml`, keeping the comments that are in it.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{DEFINITIONS, Definition, Settings, SettingsFile, check, names};
use crate::file_change::{self, FileChange};
use crate::paths::Paths;
use crate::pause::PauseFile;
use crate::{Error, Result, text};

const PREAMBLE: &str = "# memlamp's settings. An edit applies at once.\n\
    # For one project, add a table such as [projects.'~/work/shop'] with a line such as writer = \"agent\".\n";
const COMMENT_WIDTH: usize = 100;

/// Every setting with its comment and its default.
pub(super) fn template() -> String {
    let (mut text, mut section) = (PREAMBLE.to_owned(), "");
    for definition in DEFINITIONS {
        let (table, name) = definition.key.rsplit_once('.').unwrap_or(("", definition.key));
        text += &if table == section { "\n".to_owned() } else { format!("\n[{table}]\n") };
        section = table;
        let choices = (!definition.choices.is_empty()).then(|| format!(" One of: {}.", definition.choices.join(", ")));
        for line in textwrap::wrap(&(definition.meaning().to_owned() + &choices.unwrap_or_default()), COMMENT_WIDTH) {
            let _ = writeln!(text, "# {line}");
        }
        let _ = writeln!(text, "{name} = {}", to_toml(&(definition.get)(&Settings::default())));
    }
    text
}

/// The table of settings in the manual.
pub fn reference() -> String {
    let mut table = "| Setting | Default | Per project | Meaning |\n|---|---|---|---|\n".to_owned();
    for definition in DEFINITIONS {
        let default = to_toml(&(definition.get)(&Settings::default()));
        let choices =
            (!definition.choices.is_empty()).then(|| format!(" One of `{}`.", definition.choices.join("`, `")));
        let (per_project, meaning) = (if definition.per_project { "yes" } else { "" }, definition.meaning());
        let choices = choices.unwrap_or_default();
        let _ = writeln!(table, "| `{}` | `{default}` | {per_project} | {meaning}{choices} |", definition.key);
    }
    table
}

/// Writes the file with every setting, unless there is one.
pub fn create_file(paths: &Paths) -> Result<()> {
    match (FileChange { path: paths.settings(), before: None, after: Some(template().into_bytes()) }) {
        change if change.path.exists() => Ok(()),
        change => change.apply().or_else(|error| if change.path.exists() { Ok(()) } else { Err(error) }),
    }
}

/// Sets one value, in general or for the project at `project`.
pub fn set(paths: &Paths, key: &str, value: &Value, project: Option<&Path>) -> Result<()> {
    let mut new = to_toml(&check(key, value, project)?);
    let key = Definition::named(key)?.key;
    edit(paths, |document| {
        let project = project.map(|root| project_table(document, root));
        let mut keys: Vec<&str> = project.iter().flat_map(|project| ["projects", project]).collect();
        keys.extend(key.split('.'));
        let (name, tables) = keys.split_last()?;
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for key in tables {
            let mut empty = Table::new();
            empty.set_implicit(true);
            table = table.entry(&spelling(table, key)).or_insert(Item::Table(empty)).as_table_like_mut()?;
        }
        let item = table.entry(&spelling(table, name)).or_insert(Item::None);
        if let Some(old) = item.as_value() {
            *new.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(new);
        Some(())
    })
}

/// The name of the table whose values hold for the project at `root`. It may be spelled with `~`, or through a link.
fn project_table(document: &DocumentMut, root: &Path) -> String {
    let projects = document.get(&spelling(document.as_table(), "projects")).and_then(Item::as_table_like);
    let own = projects.into_iter().flat_map(|all| all.iter()).filter(|(name, _)| names(name, root)).last();
    own.map_or_else(|| root.to_string_lossy().into_owned(), |(name, _)| name.to_owned())
}

/// Takes a project's own value away, so that the general one holds there.
pub fn unset(paths: &Paths, key: &str, project: &Path) -> Result<()> {
    let keys: Vec<_> = Definition::named(key)?.key.split('.').collect();
    edit(paths, |document| {
        let name = spelling(document.as_table(), "projects");
        let projects = document.get_mut(&name).and_then(Item::as_table_like_mut);
        for (_, table) in projects.into_iter().flat_map(|all| all.iter_mut()).filter(|(own, _)| names(own, project)) {
            remove(table, &keys);
        }
        Some(())
    })
}

fn remove(item: &mut Item, keys: &[&str]) -> Option<Item> {
    let (table, (key, rest)) = (item.as_table_like_mut()?, keys.split_first()?);
    let key = spelling(table, key);
    if rest.is_empty() { table.remove(&key) } else { remove(table.get_mut(&key)?, rest) }
}

/// Makes the settings of a project that moved, and its opt-in, follow it.
pub fn move_project(paths: &Paths, old: &Path, new: &Path) -> Result<()> {
    let is_old = |path: &str| names(path, old);
    // A project that was copied is still there, and may rely on its settings to keep its turns private.
    let is_copy = old.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    let new_text = new.to_string_lossy();
    edit(paths, |document| {
        let (name, new_key) = (spelling(document.as_table(), "projects"), project_table(document, new));
        if let Some(projects) = document.get_mut(&name).and_then(Item::as_table_like_mut) {
            let keys: Vec<String> = projects.iter().map(|(key, _)| key.to_owned()).filter(|key| is_old(key)).collect();
            for key in keys.iter().rev() {
                let table = if is_copy { projects.get(key).cloned() } else { projects.remove(key) };
                add_missing(projects, &new_key, &table?);
            }
        }
        let name = spelling(document.as_table(), "recording");
        let recording = document.get_mut(&name).and_then(Item::as_table_like_mut);
        let opted_in = recording.and_then(|table| table.get_mut("opted_in")).and_then(Item::as_array_mut);
        for path in opted_in.into_iter().flat_map(|list| list.iter_mut()).filter(|v| v.as_str().is_some_and(is_old)) {
            *path = new_text.as_ref().into();
        }
        Some(())
    })?;
    let settings = SettingsFile::load(paths);
    if settings.never_recorded().iter().any(|root| root == old) { set_never_recorded(paths, new, true) } else { Ok(()) }
}

/// Puts `item` under `key`. Values that are there already stay.
fn add_missing(table: &mut dyn TableLike, key: &str, item: &Item) {
    let key = spelling(table, key);
    match (table.get_mut(&key), item.as_table_like()) {
        (None, _) => {
            table.insert(&key, item.clone());
        }
        (Some(own), Some(inner)) => {
            let Some(own) = own.as_table_like_mut() else { return };
            inner.iter().for_each(|(key, item)| add_missing(own, key, item));
        }
        (Some(_), None) => {}
    }
}

/// Puts the project at `root` in `recording.never`, or takes it out under every path that it has had.
pub fn set_never_recorded(paths: &Paths, root: &Path, never: bool) -> Result<()> {
    let settings = SettingsFile::load(paths);
    if let Some(problem) = settings.problems.iter().find(|problem| problem.endangers_privacy) {
        return Err(Error::Invalid(format!("correct this first: {}", problem.message)));
    }
    let own = if never { vec![root.to_owned()] } else { PauseFile::load(paths).names_of(root) };
    let mut folders = settings.general.never_recorded.0;
    folders.retain(|folder| !own.iter().any(|root| names(folder, root)));
    folders.extend(never.then(|| root.to_string_lossy().into_owned()));
    set(paths, "recording.never", &folders.into(), None)?;
    // Any edit notes how to recognise the project.
    PauseFile::edit(paths, |_| ())
}

/// `key` as the table has it, which may be in another letter case.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    let is_same = |own: &&str| *own == key || (!key.contains(['/', '\\']) && own.eq_ignore_ascii_case(key));
    table.iter().map(|(own, _)| own).find(is_same).unwrap_or(key).to_owned()
}

fn edit(paths: &Paths, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<()> {
    let path = paths.settings();
    let before = file_change::read(&path)?;
    let text =
        before.as_deref().map(|bytes| text::decode_whole(&path, bytes)).transpose()?.map_or_else(template, Into::into);
    let refusal = |cause: &str| Error::Invalid(format!("correct {} by hand first: {cause}", path.display()));
    let source = text::with_line_feeds(&text);
    let mut document: DocumentMut = source.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| text::line_at(&source, span.start));
        refusal(&format!("line {line}: {}", text::one_line(error.message(), 100)))
    })?;
    change(&mut document).ok_or_else(|| refusal("a value stands where the setting's table belongs"))?;
    let after = document.to_string();
    let after = if text.contains("\r\n") { after.replace('\n', "\r\n") } else { after };
    FileChange { path, before, after: Some(after.into_bytes()) }.apply()
}

fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Into::into),
        Value::Array(items) => items.iter().map(to_toml).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}
