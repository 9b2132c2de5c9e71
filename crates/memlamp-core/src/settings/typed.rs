//! Checks a value that is given to the command or the window, before anything is written.
//!
//! This is stricter than reading the file, where what an earlier release accepted must go on working.

use std::path::Path;

use serde_json::Value;

use super::{Definition, SettingKind, Settings, quotes, rules};
use crate::redact::Redactor;
use crate::{Error, Result, paths};

/// `value` as the setting would hold it, or why it cannot. A list may be given as lines, or as TOML text.
pub fn check(key: &str, value: &Value, project: Option<&Path>) -> Result<Value> {
    let definition = Definition::named(key)?;
    Ok((definition.get)(&defaults_with(definition, value, project)?))
}

/// `text` as it would be kept if `patterns` were saved as `privacy.patterns`.
pub fn try_patterns(patterns: &Value, text: &str) -> Result<String> {
    let settings = defaults_with(Definition::named("privacy.patterns")?, patterns, None)?;
    Ok(Redactor::new(&settings.patterns.0).redact(text).into_owned())
}

fn defaults_with(definition: &Definition, value: &Value, project: Option<&Path>) -> Result<Settings> {
    let refusal = |rule: &str| Error::Invalid(format!("{} {rule}", definition.key));
    if project.is_some() && !definition.per_project {
        return Err(refusal("cannot be set for one project"));
    }
    if definition.kind == SettingKind::Text && value.as_str().is_some_and(|text| text.trim().contains(char::is_control))
    {
        return Err(refusal("must be one line of text"));
    }
    let value = if definition.kind == SettingKind::List { as_list(definition, value) } else { value.clone() };
    let mut settings = Settings::default();
    (definition.set)(&mut settings, &value).map_err(|rule| refusal(&rule))?;
    if project.is_none() && !settings.memory_folder.is_empty() {
        return Err(refusal("can be set only for one project"));
    }
    for pattern in &settings.patterns.0 {
        Redactor::compile(pattern).map_err(|error| refusal(&format!("cannot be used: {error}")))?;
    }
    match mistake(&settings) {
        Some(rule) => Err(refusal(rule)),
        None => Ok(settings),
    }
}

/// One item for each line, unless the lines together are a list, with or without the setting's name before it.
fn as_list(definition: &Definition, value: &Value) -> Value {
    let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let Some(parts) = parts.iter().map(Value::as_str).collect::<Option<Vec<_>>>() else { return value.clone() };
    let text = parts.join("\n");
    let list = match text.split_once('=') {
        Some((name, list)) if definition.key.rsplit('.').next() == name.trim().rsplit('.').next() => list.trim(),
        _ => text.trim(),
    };
    if list.starts_with('[') && quotes::list(list).is_some() {
        list.into()
    } else {
        text.lines().map(str::trim).collect()
    }
}

/// The rule that a well-formed value breaks, if it cannot do what was meant. All but one of `settings` are defaults.
fn mistake(settings: &Settings) -> Option<&'static str> {
    let memory_folder = paths::expand_home(&settings.memory_folder);
    let is_several = |folder: &String| ["*", ", ~", ",~", ", /", ",/"].iter().any(|sign| folder.contains(sign));
    if !settings.memory_folder.is_empty() && !memory_folder.is_absolute() {
        Some("must be a whole path, or one that begins with ~")
    } else if memory_folder.is_file() {
        Some("must be a folder, and this is a file")
    } else if settings.opted_in.0.iter().any(is_several) {
        Some("must name each folder by itself and without *, as in ['~/work', '~/shop']")
    } else if settings.patterns.0.iter().any(|pattern| is_list_without_quotes(pattern)) {
        Some("needs quotes around each pattern in a list, as in ['ACME-\\d{6}']")
    } else if rules::authority(&settings.provider_url.0).contains('@') {
        Some("must hold no password; a key goes in the variable that provider.key_variable names")
    } else if is_value_of_a_secret(&settings.provider_key_variable) {
        Some(rules::NOT_THE_KEY)
    } else if !settings.schedule.is_in_order() {
        Some("must have its steps in rising order, and only the last without an end")
    } else {
        None
    }
}

/// A shell takes the quotes out of `['ID\d+']`, and what is left would hide every I, D and digit by itself.
fn is_list_without_quotes(pattern: &str) -> bool {
    let Some(inner) = pattern.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { return false };
    let is_one_class =
        matches!(regex_syntax::ast::parse::Parser::new().parse(pattern), Ok(regex_syntax::ast::Ast::ClassBracketed(_)));
    is_one_class && (inner.ends_with(['+', '*', '}']) || inner.chars().filter(char::is_ascii_alphabetic).count() > 4)
}

/// A shell replaces `$OPENAI_API_KEY` with the key, which may look like any name.
fn is_value_of_a_secret(text: &str) -> bool {
    if text.is_empty() || std::env::var_os(text).is_some() {
        return false;
    }
    std::env::vars_os().any(|(name, value)| {
        let name = name.to_string_lossy().to_uppercase();
        value == text && ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.ends_with(word))
    })
}
