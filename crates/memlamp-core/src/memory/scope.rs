//! A memory's scope: real globs, from the top of the project.

use globset::{ErrorKind, Glob, GlobBuilder};

use super::value;
use crate::{Error, Result, limits};

/// A glob with one of these is a pattern, and any other a plain path.
pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A glob as people type it, in its plain form. `None` if it means the whole project.
pub fn normalize(glob: &str) -> Option<String> {
    let glob = glob.trim().replace('\\', "/");
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let glob = glob.strip_suffix('/').map_or_else(|| glob.to_owned(), |folder| format!("{folder}/**"));
    (!["", ".", "**", "**/*", "project"].contains(&glob.as_str())).then_some(glob)
}

/// The globs in their plain form. An item may be a whole list, which some clients send as text.
pub fn normalize_all(items: &[String]) -> Vec<String> {
    let is_list = |item: &str| item.contains(", ") || value::inside_list(item).is_some();
    let globs = items.iter().flat_map(|item| if is_list(item) { value::split_list(item) } else { vec![item.clone()] });
    globs.filter_map(|glob| normalize(&glob)).collect()
}

/// Globs that a user or a model gave, normalized, or why they cannot be used.
pub fn checked(globs: &[String]) -> Result<Vec<String>> {
    let check = |glob: String| {
        if glob.len() > limits::GLOB {
            return Err(Error::Invalid(format!("a glob of the scope is over the limit of {} bytes", limits::GLOB)));
        }
        if glob.split('/').any(|part| part == "..") {
            return Err(Error::Invalid(format!("the scope \"{glob}\" leads out of the project")));
        }
        if glob.get(1..3) == Some(":/") {
            return Err(Error::Invalid(format!(
                "the scope \"{glob}\" names a drive; write it from the top of the project"
            )));
        }
        match build(&glob).as_ref().map_err(globset::Error::kind) {
            // `app/[user-id]` is no pattern, but it is a folder's name.
            Ok(_) | Err(ErrorKind::InvalidRange(..)) => Ok(glob),
            Err(why) => Err(Error::Invalid(format!("the scope \"{glob}\" is not a glob: {why}"))),
        }
    };
    let globs = normalize_all(globs);
    if globs.iter().filter(|glob| glob.contains(WILDCARDS)).count() > limits::SCOPE_PATTERNS {
        return Err(Error::Invalid(format!("the scope is over the limit of {} patterns", limits::SCOPE_PATTERNS)));
    }
    globs.into_iter().map(check).collect()
}

/// The matchers for one glob of a scope. A plain path also covers all below it, and a folder such as `app/[id]` is
/// found under its own name as well as read as a pattern.
pub fn matchers(glob: &str) -> Vec<Glob> {
    if glob.len() > limits::GLOB {
        return Vec::new();
    }
    let mut forms = vec![glob.to_owned()];
    if glob.contains(['[', ']', '{']) {
        forms.push(glob.split('*').map(globset::escape).collect::<Vec<_>>().join("*"));
    }
    if !glob.contains(['*', '?']) {
        forms.extend(forms.clone().into_iter().map(|form| form + "/**"));
    }
    forms.iter().filter_map(|form| build(form).ok()).collect()
}

fn build(glob: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(glob).literal_separator(true).backslash_escape(false).case_insensitive(cfg!(windows)).build()
}
