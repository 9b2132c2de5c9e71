//! A memory's scope: real globs, from the top of the project.

use globset::{Glob, GlobBuilder};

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
        let parsed = build(&glob).map_err(|error| format!("the scope \"{glob}\" is not a glob: {}", error.kind()));
        parsed.map(|_| glob).map_err(Error::Invalid)
    };
    if globs.iter().filter(|glob| glob.contains(WILDCARDS)).count() > limits::SCOPE_PATTERNS {
        return Err(Error::Invalid(format!("the scope is over the limit of {} patterns", limits::SCOPE_PATTERNS)));
    }
    globs.iter().filter_map(|glob| normalize(glob)).map(check).collect()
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
