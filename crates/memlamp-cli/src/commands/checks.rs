//! `memlamp checks`.

use anyhow::{Result, bail, ensure};
use memlamp_core::{clock, text};
use memlamp_ipc::{
    CheckAuthor, CheckState, CheckTrial, CheckView, ListChecks, ListStops, MemoryRef, StopView, SwitchCheck, TryChecks,
};

use super::memories::reference;
use crate::here::Here;
use crate::style::{AMBER, BOLD, DIM, GREEN, paint, printable, times};

const HITS_SHOWN: usize = 20;
const NO_CHECKS: &str = "No memory here has a check yet. memlamp adds one when you correct the agent in a way that a \
    program can tell. To write one: memlamp remember TEXT --check \"on: command, match: 'git push'\"";

#[derive(clap::Args)]
pub struct Checks {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where a check would have fired in this project's log
    Try {
        /// A check such as "on: command, match: 'git push'", or the name of a memory that has some
        check: String,
    },
    /// Switch on the checks that someone else put in the repository
    Accept {
        /// Only those of this memory
        name: Option<String>,
    },
    /// Switch a memory's checks on, or bring back a retired one
    On(Chosen),
    /// Switch a memory's checks off
    Off(Chosen),
    /// List the mistakes that were stopped in the last seven days
    Stops,
}

#[derive(clap::Args)]
struct Chosen {
    /// The memory's name, file name or path
    name: String,
    /// Only the check with this number
    number: Option<u32>,
}

pub fn run(here: &Here, Checks { action }: Checks) -> Result<String> {
    match action {
        None => here.show(&list(here, None)?, |views| listing(here, views)),
        Some(Action::Try { check }) => try_out(here, check),
        Some(Action::Accept { name }) => {
            let mut views = list(here, name.as_deref())?;
            views.retain(|view| view.state == CheckState::Unaccepted);
            let accepted = switch(here, &views, true)?;
            here.show(&accepted, |views| match views.len() {
                0 => "No check is waiting to be accepted.".to_owned(),
                _ => listing(here, views),
            })
        }
        Some(Action::On(chosen)) => switch_chosen(here, &chosen, true),
        Some(Action::Off(chosen)) => switch_chosen(here, &chosen, false),
        Some(Action::Stops) => {
            here.show(&here.call(ListStops { workspace: Some(here.workspace.clone()) })?, |s| stops(s))
        }
    }
}

pub fn list(here: &Here, memory: Option<&str>) -> Result<Vec<CheckView>> {
    let memory = memory.map(|name| reference(here, name).name);
    here.call(ListChecks { workspace: Some(here.workspace.clone()), memory })
}

fn switch_chosen(here: &Here, Chosen { name, number }: &Chosen, on: bool) -> Result<String> {
    let mut views = list(here, Some(name))?;
    ensure!(!views.is_empty(), "{name} has no checks");
    if let Some(number) = number {
        views.retain(|view| view.number == *number);
        ensure!(!views.is_empty(), "{name} has no check {number}; `memlamp checks` lists them");
    } else if views.iter().any(|view| view.state != CheckState::Broken) {
        views.retain(|view| view.state != CheckState::Broken);
    }
    here.show(&switch(here, &views, on)?, |views| listing(here, views))
}

/// Returns the same checks as they then are.
fn switch(here: &Here, views: &[CheckView], on: bool) -> Result<Vec<CheckView>> {
    for view in views {
        let memory = MemoryRef { workspace: Some(here.workspace.clone()), name: view.file.to_string_lossy().into() };
        here.call(SwitchCheck { memory, check: view.check.id.clone(), on })?;
    }
    let mut now = list(here, None)?;
    now.retain(|new| views.iter().any(|old| old.file == new.file && old.number == new.number));
    Ok(now)
}

fn listing(here: &Here, views: &[CheckView]) -> String {
    if views.is_empty() {
        return NO_CHECKS.to_owned();
    }
    let mut lines = Vec::new();
    if !here.settings.for_project(&here.workspace.root).checks {
        lines.push(paint(AMBER, "None of these fires, because checks.enabled is false here."));
    }
    for checks in views.chunk_by(|one, next| one.file == next.file) {
        let CheckView { memory, rule, place, repeated, .. } = &checks[0];
        let repeated = if *repeated > 0 { format!(", repeated {}", times(*repeated)) } else { String::new() };
        let traits = paint(DIM, format!("{place}{repeated}"));
        lines.push(format!("{}  {traits}\n    {}", paint(BOLD, text::one_line(memory, 80)), text::one_line(rule, 200)));
        lines.extend(checks.iter().map(entry));
    }
    let has = |state| views.iter().any(|view| view.state == state);
    let mut text = lines.join("\n");
    if has(CheckState::Unaccepted) {
        text += &here.hint("`memlamp checks accept [NAME]` switches on the repository's checks.");
    }
    if has(CheckState::Retired) || has(CheckState::Doubted) {
        text += &here.hint("`memlamp checks on NAME` keeps a check, and `memlamp checks off NAME` switches it off.");
    }
    text
}

/// Two lines: what the check does, and how it stands.
pub fn entry(view: &CheckView) -> String {
    let state = match view.state {
        CheckState::On => paint(GREEN, "On"),
        CheckState::Doubted => paint(AMBER, "On, but overruled three times in a row"),
        CheckState::Retired => paint(AMBER, "Retired, since it was overruled three times in a row"),
        CheckState::Unaccepted => paint(AMBER, "Off until you accept it"),
        CheckState::Off => paint(DIM, "Off"),
        CheckState::Broken => paint(AMBER, text::one_line(&view.check.text, 200)),
    };
    let author = match view.author {
        CheckAuthor::User => "Yours",
        CheckAuthor::Model => "Written by a model",
        CheckAuthor::Repository => "The repository's",
    };
    let CheckView { stopped, heeded, overruled, .. } = view;
    let counts = match stopped {
        0 => "It has not stopped the agent yet".to_owned(),
        _ => format!("Stopped the agent {}: {heeded} heeded, {overruled} overruled", times(*stopped)),
    };
    format!("    {}. {}\n       {state}. {author}. {counts}.", view.number, printable(&view.check.description))
}

fn try_out(here: &Here, check: String) -> Result<String> {
    // Every check has a key and a value. A Windows path has a colon too, but is a file.
    let checks = if check.contains(':') && !here.absolute(check.as_ref()).is_file() {
        vec![check]
    } else {
        let views = list(here, Some(&check))?;
        if views.is_empty() {
            bail!("{check} has no checks");
        }
        views.into_iter().map(|view| view.check.text).collect()
    };
    let trials = here.call(TryChecks { workspace: here.workspace.clone(), checks })?;
    here.show(&trials, |trials| trials.iter().map(trial).collect::<Vec<_>>().join("\n\n"))
}

fn trial(CheckTrial { check, turns, hits, objection }: &CheckTrial) -> String {
    let turns = text::count(*turns as usize, "logged turn", "logged turns");
    let mut lines = vec![paint(BOLD, &check.description), format!("It would have fired in {} of {turns}.", hits.len())];
    for hit in hits.iter().take(HITS_SHOWN) {
        let place = paint(DIM, format!("#{} {}", hit.row, clock::display(hit.at)));
        lines.push(format!("  {place}  {}", printable(&hit.excerpt)));
    }
    lines.extend((hits.len() > HITS_SHOWN).then(|| format!("  and {} more; --json has them", hits.len() - HITS_SHOWN)));
    lines.extend(objection.as_ref().map(|objection| paint(AMBER, format!("Take care: {objection}."))));
    lines.join("\n")
}

fn stops(stops: &[StopView]) -> String {
    let count = text::count(stops.len(), "mistake was", "mistakes were");
    let mut lines = vec![format!("{count} stopped in the last seven days.")];
    for StopView { at, action, rules, .. } in stops {
        lines.push(format!("  {}  {}", paint(DIM, clock::display(*at)), printable(action)));
        lines.extend(rules.iter().map(|rule| format!("      {}", text::one_line(rule, 200))));
    }
    lines.join("\n")
}
