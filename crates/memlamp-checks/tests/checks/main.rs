//! Checks as a caller sees them: text in, verdicts out.
#![allow(clippy::unwrap_used)]

mod backtest;
mod bounds;
mod how_often;
mod meaning;

use std::path::{Path, PathBuf};

use memlamp_checks::CheckSet;
use memlamp_core::call::CallDetail;
use memlamp_core::memory::Check;
use memlamp_shell::{Dialect, Environment, Line};

fn check(text: &str) -> Check {
    Check::parse(text).unwrap().remove(0)
}

/// Each check's memory is named by its index.
fn set(texts: &[impl AsRef<str>]) -> CheckSet {
    let checks: Vec<Check> = texts.iter().map(|text| check(text.as_ref())).collect();
    CheckSet::new(checks.iter().enumerate().map(|(index, check)| (index.to_string(), check)))
}

fn top() -> PathBuf {
    PathBuf::from("/app")
}

fn relative(path: &Path) -> Option<String> {
    Some(path.strip_prefix(top()).ok()?.to_str()?.to_owned())
}

fn shell(source: &str) -> CallDetail {
    let line = Line::parse(source, Dialect::Bash);
    let effects = line.effects(Environment::new(&top()));
    CallDetail::new("shell").with_shell(&line, &effects).placed(relative)
}

fn replace(path: &str, old: &str, new: &str) -> CallDetail {
    CallDetail::new("edit").with_edit(&top().join(path), old, new).placed(relative)
}

fn edit(path: &str) -> CallDetail {
    replace(path, "old", "new")
}
