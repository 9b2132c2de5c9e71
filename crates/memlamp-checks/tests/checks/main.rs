//! Checks as a caller sees them: text in, verdicts out.
#![allow(clippy::unwrap_used)]

mod backtest;
mod bounds;
mod how_often;
mod meaning;

use std::path::{Path, PathBuf};

use memlamp_checks::{Call, CheckSet, File};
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

fn shell(source: &str) -> Call {
    let line = Line::parse(source, Dialect::Bash);
    let effects = line.effects(Environment::new(&top()));
    Call::new("shell").with_input(&serde_json::json!({"command": source})).with_shell(&line, &effects, &[&top()])
}

fn replace(path: &str, old: &str, new: &str) -> Call {
    Call::new("edit").with_edit(File::new(&top().join(path), &[&top(), Path::new("/app/trees/fix")]), old, new)
}

fn edit(path: &str) -> Call {
    replace(path, "old", "new")
}
