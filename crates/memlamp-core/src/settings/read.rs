//! Reads `config.toml`, and saves what it can of one that is not valid TOML.

use std::path::Path;

use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::{Definition, Override, SettingsFile, SettingsProblem};
use crate::{file_read, limits, paths, text};

/// Parts of the keys whose defaults record or send more than the user may have wanted.
const PRIVACY_KEYS: [&str; 8] =
    ["recording", "never", "privacy", "provider", "url", "pattern", "opted_in", "unattended"];
/// Parts of the keys whose defaults keep less of the log than the user may have wanted.
const LOG_KEYS: [&str; 4] = ["log", "history", "retention", "megabytes"];

pub(super) fn parse_bytes(bytes: &[u8]) -> SettingsFile {
    // With carriage returns alone, the file would be one comment.
    parse(&text::with_line_feeds(&text::decode(bytes)))
}

pub(super) fn parse(text: &str) -> SettingsFile {
    let mut file = SettingsFile::default();
    match Document::parse(text) {
        Ok(document) => file.take_table(document.as_table(), &mut Vec::new()),
        Err(_) => file.take_statements(text),
    }
    if !file.general.memory_folder.is_empty() {
        file.general.memory_folder.clear();
        file.complain("memories.folder", "can be set only for one project, with `memlamp config --project`");
    }
    file
}

fn is_statement(line: &str) -> bool {
    !line.trim_start().starts_with('#') && !line.trim().is_empty()
}

/// Only inside one could a line that looks like a comment or a header be anything else.
fn has_long_string(text: &str) -> bool {
    text.contains("\"\"\"") || text.contains("'''")
}

fn to_json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::Float(number) => (*number.value()).into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        toml_edit::Value::Array(items) => items.iter().map(to_json).collect(),
        _ => Value::Null,
    }
}

/// Whether a line begins a table or a key, as opposed to continuing a list.
fn begins_statement(line: &str) -> bool {
    let is_key = |(key, _): (&str, &str)| key.chars().all(|c| c.is_ascii_alphanumeric() || "_-. \t".contains(c));
    line.trim_start().starts_with('[') || line.split_once('=').is_some_and(is_key)
}

/// Whether a statement that has run for this many lines needs more. A long one is taken to, since parsing it again at
/// each line would take quadratic time.
fn is_unfinished(statement: &str, lines: usize) -> bool {
    const LONG: usize = 20;
    (lines > LONG && statement.contains('\n')) || Document::parse(statement).is_err()
}

/// A memory has frontmatter, which tells it from a repository's other Markdown.
fn holds_memories(folder: &Path) -> bool {
    let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.any(|file| {
        let is_markdown = file.extension().is_some_and(|extension| extension == "md");
        let has_frontmatter = || file_read::head(&file, 16).is_ok_and(|bytes| text::decode(&bytes).starts_with("---"));
        is_markdown && (file.ends_with(crate::memory::INDEX_NAME) || has_frontmatter())
    })
}

impl SettingsFile {
    fn take_table<'a>(&mut self, table: &'a dyn TableLike, path: &mut Vec<&'a str>) {
        for (key, item) in table.iter() {
            path.push(key);
            match (item.as_table_like(), item) {
                (Some(inner), _) => self.take_table(inner, path),
                (None, Item::Value(value)) => self.take_value(path, to_json(value)),
                (None, _) => self.take_value(path, Value::Null),
            }
            path.pop();
        }
    }

    fn take_value(&mut self, path: &[&str], value: Value) {
        let (project, key) = match path {
            [table, project, key @ ..] if table.eq_ignore_ascii_case("projects") => (Some(*project), key.join(".")),
            key => (None, key.join(".")),
        };
        let Ok(definition) = Definition::named(&key) else { return self.complain(&key, "is not a setting") };
        let taken = match project {
            None => (definition.set)(&mut self.general, &value),
            Some(project) => self.take_override(project, definition, value),
        };
        match taken {
            Ok(()) => {}
            // Without a key, turns still go to provider.url and nowhere else, so there is no need to pause.
            Err(rule) if definition.key == "provider.key_variable" => self.note(&key, &rule),
            Err(rule) => self.complain(&key, &rule),
        }
    }

    fn take_override(&mut self, project: &str, definition: &Definition, value: Value) -> Result<(), String> {
        if !definition.per_project {
            return Err("cannot be set for one project".to_owned());
        }
        let root = paths::expand_home(project);
        if !root.has_root() {
            return Err(format!("is under [projects.'{project}'], which must be a whole path or begin with ~"));
        }
        let mut own = super::Settings::default();
        (definition.set)(&mut own, &value)?;
        // Release 0.1.0 accepted a relative folder, which hid the project's memories and then took its new ones.
        if !own.memory_folder.is_empty() && !paths::expand_home(&own.memory_folder).has_root() {
            let folder = root.join(&own.memory_folder);
            if !holds_memories(&folder) {
                return Err(format!("of {project} must be a whole path, so the usual folder is used"));
            }
            let complaint = format!(
                "of {project} must be a whole path. {} has memories, so it is used in place of the usual folder; \
                 write that path, or move them to the usual folder and remove the setting",
                folder.display()
            );
            self.note(definition.key, &complaint);
        }
        self.overrides.push(Override { project: project.to_owned(), key: definition.key.to_owned(), value });
        Ok(())
    }

    /// Reads each statement on its own, under the header above it. Where a key stands twice, the later one holds.
    fn take_statements(&mut self, text: &str) {
        let mut statements: Vec<(usize, String)> = Vec::new();
        let keeps_all = has_long_string(text);
        for (index, line) in text.lines().enumerate().filter(|(_, line)| keeps_all || is_statement(line)) {
            match statements.last_mut() {
                Some((first, open)) if !begins_statement(line) && is_unfinished(open, index + 1 - *first) => {
                    open.extend(["\n", line]);
                }
                _ => statements.push((index + 1, line.to_owned())),
            }
        }
        let mut header = "";
        for (number, statement) in &statements {
            let is_header = statement.trim_start().starts_with('[');
            if is_header {
                // It is parsed again with each statement below it.
                header = statement[..statement.floor_char_boundary(limits::PATH)].lines().next().unwrap_or_default();
            }
            let alone = if is_header { statement.clone() } else { format!("{header}\n{statement}") };
            // People leave the quotes off a word, and word processors curl them.
            let quoted = statement
                .split_once('=')
                .filter(|(_, value)| !value.trim().starts_with(['[', '"', '\'']))
                .map(|(name, value)| {
                    let word = value.split(" #").next().unwrap_or_default().trim().trim_matches(['“', '”', '‘', '’']);
                    format!("{header}\n{name}= '{word}'")
                });
            // Text that is pasted from a web page has no-break spaces.
            let mut mended = [alone.replace('\u{a0}', " ")].into_iter().chain(quoted);
            let parsed =
                Document::parse(alone).or_else(|error| mended.find_map(|text| Document::parse(text).ok()).ok_or(error));
            let Err(error) = parsed.map(|parsed| self.take_table(parsed.as_table(), &mut Vec::new())) else { continue };
            let table = header.split('#').next().unwrap_or_default().trim().trim_matches(['[', ']']);
            let name = statement.split_once('=').filter(|_| !is_header).map_or("", |(name, _)| name.trim());
            let key = format!("{table}.{name}");
            let cause = text::one_line(error.message(), 100);
            self.complain(key.trim_matches('.'), &format!("on line {number} is not valid TOML ({cause})"));
        }
    }

    /// Names a problem that neither pauses recording nor keeps rows from expiring.
    fn note(&mut self, key: &str, complaint: &str) {
        let message = format!("config.toml: {key} {complaint}");
        self.problems.push(SettingsProblem { message, endangers_privacy: false, endangers_log: false });
    }

    fn complain(&mut self, key: &str, complaint: &str) {
        let is_among = |parts: &[&str]| parts.iter().any(|part| key.to_lowercase().contains(part));
        let message = format!("config.toml: {} {complaint}", if key.is_empty() { "the text" } else { key });
        let endangers_privacy = is_among(&PRIVACY_KEYS) || key.rsplit('.').next() == Some("projects");
        let endangers_log = key.is_empty() || is_among(&LOG_KEYS);
        self.problems.push(SettingsProblem { message, endangers_privacy, endangers_log });
    }
}
