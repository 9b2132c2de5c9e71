//! Turns a check's entries into a `Check`, or finds its problem.

use std::collections::HashSet;

use serde_json::Value;

use super::entries::{self, Entry};
use super::pattern::{self, Case};
use super::{ANY_FILE, Check, Trigger, describe, is_absolute, write};
use crate::memory::{scope, split_list};
use crate::{limits, text};

const KEYS: &str = "on, match, unless, path, unless_ran, unless_edited, unless_asked and enabled";
const TRIGGERS: &str = "command, tool, edit or finish";

pub(super) fn list(items: &[String]) -> Vec<Check> {
    let mut checks = Vec::new();
    for item in items {
        let mut check = Check { enabled: true, ..Check::default() };
        match fill(&mut check, item) {
            Ok(()) => {
                check.id = text::digest(write::flow_map(&Check { enabled: true, ..check.clone() }));
                check.text = write::flow_map(&check);
                check.problem = (checks.len() >= limits::CHECKS).then(too_many);
            }
            Err(problem) => {
                check.id = text::digest(item);
                check.text = item.clone();
                check.problem = Some(problem);
            }
        }
        check.description = describe::sentence(&check);
        checks.push(check);
    }
    checks
}

pub(super) fn too_many() -> String {
    format!("a memory can have {} checks at most", limits::CHECKS)
}

fn fill(check: &mut Check, item: &str) -> Result<(), String> {
    let unreadable = "it is not a map like {on: command, match: 'git push'}; put each pattern in single quotes";
    let mut seen = HashSet::new();
    for Entry { key, value } in entries::parse(item).ok_or(unreadable)? {
        let name = text::one_line(&key, 40);
        if !seen.insert(key.clone()) {
            return Err(format!("`{name}` is given twice"));
        }
        set(check, &key, &value).map_err(|cause| format!("`{name}` {cause}"))?;
    }
    match check.on.ok_or_else(|| format!("`on` is missing; it is {TRIGGERS}"))? {
        on @ (Trigger::Command | Trigger::Tool) if check.pattern.is_none() => Err(format!("`on: {on}` needs `match`")),
        on if check.pattern.is_none() && check.path.is_empty() => Err(format!("`on: {on}` needs `path` or `match`")),
        Trigger::Edit if check.unless_ran.is_some() => Err("`unless_ran` is not allowed with `on: edit`".into()),
        Trigger::Edit if !check.unless_edited.is_empty() => {
            Err("`unless_edited` is not allowed with `on: edit`".into())
        }
        _ => Ok(()),
    }
}

/// An error completes a sentence that starts with the key.
fn set(check: &mut Check, key: &str, value: &Value) -> Result<(), String> {
    match key {
        "on" => check.on = Some(scalar(value)?.trim().parse().map_err(|_| format!("must be {TRIGGERS}"))?),
        "match" => check.pattern = Some(checked_pattern(value, Case::Sensitive)?),
        "unless" => check.unless = Some(checked_pattern(value, Case::Sensitive)?),
        "unless_ran" => check.unless_ran = Some(checked_pattern(value, Case::Sensitive)?),
        "unless_asked" => check.unless_asked = Some(checked_pattern(value, Case::Ignored)?),
        "path" => check.path = checked_globs(value)?,
        "unless_edited" => check.unless_edited = checked_globs(value)?,
        "enabled" => {
            check.enabled = match scalar(value)?.trim().to_lowercase().as_str() {
                "true" | "yes" | "on" => true,
                "false" | "no" | "off" => false,
                _ => return Err("must be true or false".into()),
            }
        }
        _ => return Err(format!("is not a key of a check; the keys are {KEYS}")),
    }
    Ok(())
}

fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
        Value::String(_) | Value::Null => Err("is empty".into()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        Value::Array(_) | Value::Object(_) => Err("must be one text; put it in single quotes".into()),
    }
}

fn checked_pattern(value: &Value, case: Case) -> Result<String, String> {
    // In double quotes `\b` is a backspace, and whoever types it there means the edge of a word.
    let source = scalar(value)?.trim_end_matches('\n').replace('\u{8}', r"\b");
    pattern::parse(&source, case)?;
    Ok(source)
}

fn checked_globs(value: &Value) -> Result<Vec<String>, String> {
    let globs = match value {
        Value::Array(items) => items.iter().map(scalar).collect::<Result<_, _>>()?,
        one => split_list(&scalar(one)?),
    };
    if globs.is_empty() {
        return Err("is empty".into());
    }
    if globs.len() > limits::CHECK_GLOBS {
        return Err(format!("is over the limit of {} globs", limits::CHECK_GLOBS));
    }
    globs.iter().map(|glob| checked_glob(glob)).collect()
}

/// As in a scope, except that a leading slash stays: a check may guard a file outside the project.
fn checked_glob(typed: &str) -> Result<String, String> {
    if typed.len() > limits::CHECK_PATTERN {
        return Err(format!("has a glob that is over the limit of {} bytes", limits::CHECK_PATTERN));
    }
    let typed = typed.trim().replace('\\', "/");
    let glob = if is_absolute(&typed) {
        if typed.ends_with('/') { format!("{typed}{ANY_FILE}") } else { typed }
    } else {
        scope::normalize(&typed).unwrap_or_else(|| ANY_FILE.to_owned())
    };
    let shown = text::one_line(&glob, 100);
    if glob.starts_with("~/") || glob.split('/').any(|part| part == "..") {
        return Err(format!("has \"{shown}\", which leads out of the project; write it as an absolute path"));
    }
    if scope::matchers(&glob).is_empty() {
        return Err(format!("has \"{shown}\", which is not a glob"));
    }
    Ok(glob)
}
