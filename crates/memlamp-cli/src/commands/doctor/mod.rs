//! `memlamp doctor`: each thing that memlamp depends on, and what to do where one is wrong.

mod client;
mod desktop;
mod memory;
mod worker;

use anyhow::{Result, bail};
use memlamp_core::text;
use memlamp_ipc::{Problem, ProblemKind};
use serde::Serialize;
use serde_json::json;

use crate::here::Here;
use crate::style::{AMBER, GREEN, RED, paint, printable};

#[derive(Serialize)]
struct Check {
    name: &'static str,
    outcome: Outcome,
    finding: String,
    remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Ok,
    /// Memory is kept, but less well than it could be.
    Warning,
    Failed,
}

impl Check {
    fn ok(name: &'static str, finding: impl Into<String>) -> Self {
        Self { name, outcome: Outcome::Ok, finding: finding.into(), remedy: None }
    }

    fn warning(name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { name, outcome: Outcome::Warning, finding: finding.into(), remedy: Some(remedy.into()) }
    }

    fn failed(name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, ..Self::warning(name, finding, remedy) }
    }

    fn in_words(&self) -> String {
        let (style, mark) = match self.outcome {
            Outcome::Ok => (GREEN, "ok"),
            Outcome::Warning => (AMBER, "warning"),
            Outcome::Failed => (RED, "FAILED"),
        };
        let remedy = self.remedy.as_ref().map(|remedy| format!("\n{:24}{remedy}", "")).unwrap_or_default();
        let words = printable(&format!("{:<15} {}{remedy}", self.name, self.finding));
        format!("{} {words}", paint(style, format!("{mark:<7}")))
    }
}

pub fn run(here: &Here) -> Result<String> {
    let known = here.store().and_then(|store| store.workspaces().ok()).into_iter().flatten();
    let known: Vec<_> = known.map(|(workspace, _)| workspace).collect();

    // These start the worker and clear a hook's error, so they come before the status is fetched.
    let worker_checks = worker::checks(here)?;
    let status = super::status::fetch(here);
    let mut checks = client::checks(here, &status.hosts)?;
    checks.extend(worker_checks);
    checks.extend(memory::folder(here, &known, &status.hosts));
    checks.extend(memory::models(here));
    checks.extend(status.problems.into_iter().filter_map(from_status));
    let pauses = status.pauses.into_iter().filter(|pause| pause.applies);
    checks.extend(pauses.map(|pause| Check::warning("recording", pause.description, pause.remedy)));
    checks.extend(desktop::checks());
    // Some remedies say how to end a pause or change a setting.
    for check in checks.iter_mut().filter(|_| here.actor.is_agent()) {
        check.remedy = None;
    }

    let failed = checks.iter().filter(|check| check.outcome == Outcome::Failed).count();
    let in_words = |_: &_| checks.iter().map(Check::in_words).collect::<Vec<_>>().join("\n");
    let report = here.show(&json!({"ok": failed == 0, "checks": checks}), in_words)?;
    if failed > 0 {
        crate::print(&report)?;
        bail!("{} failed", text::count(failed, "check", "checks"));
    }
    Ok(report)
}

/// What the lamp warns of, unless a check of its own says more.
fn from_status(Problem { kind, message, remedy }: Problem) -> Option<Check> {
    match kind {
        ProblemKind::Plugin | ProblemKind::Hook | ProblemKind::Worker | ProblemKind::Folder => None,
        ProblemKind::Storage => {
            let remedy = "Free some disk space, and follow the remedy for any other check that failed.";
            Some(Check::failed("log", message, remedy))
        }
        ProblemKind::Damage => Some(Check::warning("database", message, remedy)),
        ProblemKind::Check => Some(Check::warning("checks", message, remedy)),
        ProblemKind::Background => Some(Check::warning("worker", message, "Remove the cause that it names.")),
        ProblemKind::Settings => Some(Check::failed("settings", message, remedy)),
        ProblemKind::Runs => Some(Check::failed("runs", message, remedy)),
        ProblemKind::OverCap | ProblemKind::Held => Some(Check::warning("runs", message, remedy)),
    }
}
