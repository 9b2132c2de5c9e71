//! Measures recall through the built `memlamp`. `docs/performance.md` has the method and the results.
//!
//! Usage: `recall-quality [--no-model] [LOCOMO_FOLDER]`. It fails if a target is missed.

mod coding;
mod locomo;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use memlamp_tests::Sandbox;
use serde_json::Value;

struct Figure {
    name: String,
    /// Whether each question was answered rightly.
    outcomes: Vec<bool>,
    /// In percent.
    target: Option<f64>,
}

fn main() -> ExitCode {
    let (flags, folders): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    if flags.iter().any(|flag| flag != "--no-model") || folders.len() > 1 {
        eprintln!("usage: recall-quality [--no-model] [LOCOMO_FOLDER]");
        return ExitCode::FAILURE;
    }
    let with_model = flags.is_empty();
    let sandbox = Sandbox::new();
    // No model is asked to judge the turns, and so nothing is added to the memories or the log that are measured.
    sandbox.set("writer", "agent");
    if with_model {
        let report = sandbox.json(&["init"]);
        assert!(report["model"] == true, "the embedding model is missing: {}", report["model_error"]);
    }

    let mut figures = coding::measure(&sandbox);
    figures.extend(folders.iter().flat_map(|folder| locomo::measure(&sandbox, Path::new(folder))));

    println!("| Measure | Right | % | Target |\n|---|---|---|---|");
    let mut exit = ExitCode::SUCCESS;
    for Figure { name, outcomes, target } in figures {
        let right = outcomes.iter().filter(|is_right| **is_right).count();
        let percent = 100.0 * right as f64 / outcomes.len() as f64;
        let verdict = match target.filter(|_| with_model) {
            Some(target) if percent >= target => format!("{target}, met"),
            Some(target) => {
                exit = ExitCode::FAILURE;
                format!("{target}, missed")
            }
            None => String::new(),
        };
        println!("| {name} | {right} of {} | {percent:.1} | {verdict} |", outcomes.len());
    }
    exit
}

fn read_lines(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap_or_else(|| panic!("no {field} in {item}"))
}

fn list<'a>(item: &'a Value, field: &str) -> &'a [Value] {
    item[field].as_array().unwrap_or_else(|| panic!("no {field} in {item}"))
}

/// The repository of this name, made on first use.
fn project(sandbox: &Sandbox, name: &str) -> PathBuf {
    let folder = sandbox.home.join("projects").join(name);
    if !folder.exists() {
        sandbox.create_repo(&folder);
    }
    folder
}
