//! `memlamp status`. It never starts a worker, so that it can say that there is none.

use std::time::Duration;

use anyhow::Result;
use memlamp_core::pause::Cause;
use memlamp_core::{clock, text};
use memlamp_ipc::{Client, ClientError, GetStatus, HostState, Lamp, PauseView, Problem, ProblemKind, Status};

use crate::here::Here;
use crate::style::{self, AMBER, DIM, GREEN, RED, paint};

const TIMEOUT: Duration = Duration::from_secs(2);

pub fn fetch(here: &Here) -> Status {
    let request = GetStatus {
        workspace: Some(here.workspace.clone()),
        session: here.session.clone(),
        includes_turn: true,
        environment: memlamp_hosts::session_environment(),
        folder: Some(here.cwd.clone()),
    };
    let status = Client::new(&here.paths).within(TIMEOUT).call(request.clone()).unwrap_or_else(|error| {
        let mut status = memlamp_worker::status::without_worker(&here.paths, &request);
        if matches!(error, ClientError::TimedOut) {
            let (message, remedy) =
                ("The worker does not answer, so events wait in the spool", "Run `memlamp doctor`.");
            status.problems.push(Problem { kind: ProblemKind::Worker, message: message.into(), remedy: remedy.into() });
            status.lamp = if status.recording { Lamp::Warning } else { status.lamp };
        }
        status
    });
    if here.actor.is_agent() { status.without_remedies() } else { status }
}

pub fn run(here: &Here) -> Result<String> {
    here.show(&fetch(here), |status| in_words(status, &here.workspace.name()))
}

fn in_words(status: &Status, project: &str) -> String {
    let has = |kind| status.problems.iter().any(|problem| problem.kind == kind);
    let is_connected = !has(ProblemKind::Plugin) || status.hosts.iter().any(|host| host.state == HostState::Connected);
    let is_never_recorded = status.pauses.iter().any(|view| view.pause.cause == Cause::NeverRecord);
    let mut lines = vec![match status.lamp {
        Lamp::Quit => paint(DIM, "○ Quit"),
        Lamp::Paused => paint(RED, "■ Paused everywhere"),
        _ if is_never_recorded => paint(DIM, format!("○ Never recording in {project}")),
        _ if !status.recording => paint(RED, format!("■ Paused here, in {project}")),
        _ if !is_connected => paint(AMBER, format!("▲ Not connected to {}", unconnected(status))),
        _ => format!("{} To pause, run `memlamp pause`.", paint(GREEN, format!("● Recording in {project}."))),
    }];
    lines.extend(status.pauses.iter().map(pause_lines));
    for Problem { message, remedy, .. } in &status.problems {
        lines.push(format!("{}\n    {}", paint(AMBER, format!("  ▲ {message}")), style::printable(remedy)));
    }
    let worker = match status.worker_pid {
        Some(pid) => format!("process {pid}"),
        None if has(ProblemKind::Worker) => "does not answer".to_owned(),
        None if status.lamp == Lamp::Quit || !is_connected => "not running".to_owned(),
        None => "not running; the next hook starts it".to_owned(),
    };
    let cap = format!("cap ${:.2} or {} calls", status.daily_cap_usd, status.daily_cap_calls);
    let hosts = status.hosts.iter().filter(|host| host.state != HostState::NotFound);
    let hosts: Vec<_> = hosts.map(|host| format!("{} ({})", host.name, host.state.describe())).collect();
    let mut facts = vec![
        ("Agents", if hosts.is_empty() { "none found".to_owned() } else { hosts.join(", ") }),
        ("Worker", worker),
        ("Runs", format!("{} pending, {} held", status.pending_runs, status.held_runs)),
        ("Today", format!("{} ({cap})", style::usage(status.today))),
    ];
    let waiting = text::count(status.suggestions as usize, "suggestion", "suggestions");
    facts.extend((status.suggestions > 0).then(|| ("Inbox", format!("{waiting}; `memlamp inbox` lists them"))));
    facts.extend(status.last_update.as_ref().map(|run| {
        let spent = if run.usage.calls > 0 { format!(", {}", style::usage(run.usage)) } else { String::new() };
        let (time, reason) = (clock::display(run.at), text::one_line(&run.reason, 70));
        ("Last update", format!("run {} at {time}, {}{spent}: {reason}", run.id, style::lines_changed(run.lines())))
    }));
    lines.extend(facts.into_iter().map(|(name, fact)| format!("{} {fact}", paint(DIM, format!("{name:<12}")))));
    lines.join("\n")
}

fn unconnected(status: &Status) -> String {
    let names: Vec<_> = status.hosts.iter().filter(|host| host.problem.is_some()).map(|host| &*host.name).collect();
    if names.is_empty() { "any coding agent".to_owned() } else { names.join(" or ") }
}

fn pause_lines(PauseView { pause, description, remedy, .. }: &PauseView) -> String {
    let start = pause.start.map(|start| format!("Since {}, ", clock::display(start)));
    let left = pause
        .end
        .map_or("with no end".to_owned(), |end| format!("{} left", clock::display_duration(end - clock::now())));
    let times = start.map(|start| format!("{start}{left}. ")).unwrap_or_default();
    let colour = if pause.cause == Cause::NeverRecord { DIM } else { RED };
    format!("{}\n    {times}{}", paint(colour, format!("  ■ {description}")), style::printable(remedy))
}
