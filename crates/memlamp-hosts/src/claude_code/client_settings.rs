//! The client's `settings.json` files.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use memlamp_core::file_change::{self, FileChange};
use memlamp_core::pause::{Cause, Pause, Reach};
use memlamp_core::{Error, Result, file_read, limits, text};

const SWITCH: &str = "CLAUDE_MEM_ENABLED";

pub(crate) fn user_file(config_dir: &Path) -> PathBuf {
    config_dir.join("settings.json")
}

/// A repository's files, the one that wins first.
pub(crate) fn project_files(folder: &Path) -> [PathBuf; 2] {
    ["settings.local.json", "settings.json"].map(|name| folder.join(".claude").join(name))
}

/// A file's text if it mentions `key`. Hooks read these files, and most do not need parsing.
fn mentioning(file: &Path, key: &str, limit: usize) -> Option<String> {
    let text = text::decode(&file_read::whole(file, limit).ok()?).into_owned();
    text.to_ascii_lowercase().contains(&key.to_ascii_lowercase()).then_some(text)
}

/// Where each value of `key` stands in `text`, at the top or in the `env` block. `None` if the text is not JSON.
fn spans(text: &str, key: &str) -> Option<Vec<std::ops::Range<usize>>> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    let Value::Object(top) = &parsed else { return None };
    let properties = top.properties.iter().chain(top.get_object("env").into_iter().flat_map(|env| &env.properties));
    let wanted = properties.filter(|property| property.name.as_str().trim().eq_ignore_ascii_case(key));
    Some(wanted.map(|property| property.value.start()..property.value.end()).collect())
}

pub(crate) fn value(file: &Path, key: &str) -> Option<serde_json::Value> {
    let text = mentioning(file, key, limits::SETTINGS_FILE)?;
    serde_json::from_str(&text[spans(&text, key)?.pop()?]).ok()
}

fn is_off(value: &str) -> bool {
    ["false", "0", "no", "off"].iter().any(|off| value.trim_matches(['"', '\'', ' ']).eq_ignore_ascii_case(off))
}

/// The pause that `"CLAUDE_MEM_ENABLED": false` in the user's settings amounts to.
pub fn switch_pause(config_dir: &Path) -> Option<Pause> {
    let file = user_file(config_dir);
    // The file is the user's own, and a pause in it must hold whatever its size.
    let text = mentioning(&file, SWITCH, usize::MAX)?;
    let reason = match spans(&text, SWITCH) {
        Some(spans) if !spans.iter().any(|span| is_off(&text[span.clone()])) => return None,
        Some(_) => format!("{SWITCH} is false in {}", file.display()),
        None => format!("{} has {SWITCH} and is not valid JSON", file.display()),
    };
    Some(Pause::because(Cause::ClientSetting(file), Reach::Everywhere, Some(reason)))
}

/// Sets the switch in this settings file to true, and leaves every other byte as it was.
pub fn switch_on(file: &Path) -> Result<()> {
    let before = file_change::read(file)?;
    let refusal = || Error::Invalid(format!("{} is not valid JSON in UTF-8; correct it to resume", file.display()));
    let whole = str::from_utf8(before.as_deref().unwrap_or_default()).map_err(|_| refusal())?;
    let json = whole.trim_start_matches('\u{feff}');
    let (mut after, offset) = (whole.to_owned(), whole.len() - json.len());
    let mut spans = spans(json, SWITCH).ok_or_else(refusal)?;
    spans.sort_by_key(|span| span.start);
    for span in spans.into_iter().rev().filter(|span| is_off(&json[span.clone()])) {
        let on = if json[span.clone()].starts_with('"') { "\"true\"" } else { "true" };
        after.replace_range(span.start + offset..span.end + offset, on);
    }
    FileChange { path: file.to_owned(), before, after: Some(after.into_bytes()) }.apply()
}
