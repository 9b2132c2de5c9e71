//! The history of changes to memory: `runs`, `undo`, `approve`, `reject` and `retry`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use memlamp_core::history::{ChangedFile, Run, RunId, RunQuery, RunState, RunTotals};
use memlamp_core::project::{self, Workspace};
use memlamp_core::{clock, text};
use memlamp_ipc::{Call, GetRun, MemoryRef};
use strum::VariantNames;

use super::memories;
use crate::here::Here;
use crate::style::{self, AMBER, BOLD, CYAN, DIM, GREEN, RED, paint, printable};

#[derive(clap::Args)]
pub struct Runs {
    /// Show this run, with its diff
    #[arg(value_name = "RUN")]
    id: Option<RunId>,
    #[command(flatten)]
    within: Within,
    /// Only runs in these states, with commas between them
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(RunState::VARIANTS).try_map(|state| state.parse::<RunState>()))]
    state: Vec<RunState>,
    /// Only the changes to this memory, also from before it was renamed or after it was deleted
    #[arg(long, value_name = "NAME", conflicts_with = "id")]
    memory: Option<String>,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
}

#[derive(clap::Args)]
pub struct Within {
    /// Another project, by its path or name
    #[arg(long, value_name = "PATH or NAME")]
    project: Option<Option<String>>,
    /// One session alone: the current or latest one here, or the one with this id
    #[arg(long, value_name = "ID")]
    session: Option<Option<String>>,
    /// Every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
}

impl Within {
    pub fn resolve(&self, here: &Here) -> Result<(Option<Workspace>, Option<String>)> {
        let session = self.session.as_ref().map(|id| here.session(id.as_deref())).transpose()?;
        let is_anywhere = self.all || (session.is_some() && self.project.is_none());
        let workspace = (!is_anywhere).then(|| here.project(self.project.clone().flatten().as_deref())).transpose()?;
        Ok((workspace, session))
    }
}

#[derive(clap::Args)]
pub struct Undo {
    /// Without it, the last update that status shows
    #[arg(value_name = "RUN")]
    id: Option<RunId>,
}

#[derive(clap::Args)]
pub struct Numbered {
    #[arg(value_name = "RUN")]
    pub id: RunId,
}

pub fn list(here: &Here, Runs { id, within, mut state, memory, limit }: Runs) -> Result<String> {
    if let Some(id) = id {
        let choice = here.hint(format_args!("`memlamp approve {id}` writes this; `memlamp reject {id}` drops it."));
        let in_words = |runs: &[Run]| in_full(&runs[0]) + if runs[0].state == RunState::Held { &choice } else { "" };
        return show(here, vec![here.call(GetRun { id })?], in_words);
    }
    let (workspace, session) = within.resolve(here)?;
    let names_project = workspace.is_none();
    // Release 0.1.0 had no state of its own for a rejected run.
    if state.contains(&RunState::Skipped) {
        state.push(RunState::Rejected);
    }
    let memory = memory.map(|name| MemoryRef { workspace: workspace.clone(), ..memories::reference(here, &name) });
    // A global memory's changes come from every project.
    let workspace = workspace.filter(|_| memory.is_none());
    let is_filtered = memory.is_some() || session.is_some() || !state.is_empty();
    let page =
        here.call(RunQuery { workspace, session, states: state, memory, limit: Some(limit), ..RunQuery::default() })?;
    show(here, page.runs, |runs| match runs.is_empty() {
        true if is_filtered => "No run matches.".to_owned(),
        true => "No runs yet. There is one after each turn of a coding agent.".to_owned(),
        false => runs.iter().map(|run| in_brief(run, names_project)).collect::<String>() + "\n" + &totals(&page.totals),
    })
}

pub fn undo(here: &Here, Undo { id }: &Undo) -> Result<String> {
    act(here, memlamp_ipc::Undo { id: *id, workspace: Some(here.workspace.clone()) }, "Undid")
}

pub fn act(here: &Here, request: impl Call<Reply = Run>, verb: &str) -> Result<String> {
    show(here, vec![here.call(request)?], |runs| {
        let run = &runs[0];
        let again = (run.state == RunState::Undone)
            .then(|| format!("Those changes are taken back. `memlamp approve {}` makes them again.", run.id));
        format!("{verb} run {}.\n{}{}", run.id, in_brief(run, false), again.unwrap_or_default())
    })
}

/// In JSON a rejected run is a skipped one with the reason "rejected", as programs were promised.
fn show(here: &Here, mut runs: Vec<Run>, in_words: impl FnOnce(&[Run]) -> String) -> Result<String> {
    for run in runs.iter_mut().filter(|run| here.json && run.state == RunState::Rejected) {
        run.state = RunState::Skipped;
    }
    here.show(&runs, |runs| in_words(runs))
}

fn state(run: &Run) -> String {
    let colour = match run.state {
        RunState::Updated => GREEN,
        RunState::Failed => RED,
        RunState::Held | RunState::Waiting => AMBER,
        RunState::Skipped | RunState::Rejected | RunState::Undone => DIM,
        RunState::Queued | RunState::Judging | RunState::Drafting => CYAN,
    };
    paint(colour, format!("{:<8}", run.state))
}

fn file_line(file: &ChangedFile) -> String {
    format!("{} {}", paint(BOLD, &file.name), style::lines_changed((file.added, file.removed)))
}

fn in_brief(run: &Run, names_project: bool) -> String {
    const FILES_SHOWN: usize = 6;
    let project = if names_project { format!(" {}", project::name_of(&run.project)) } else { String::new() };
    let host = run.host.as_ref().map(|host| format!(" {host}")).unwrap_or_default();
    let when = paint(DIM, format!("{}{project}{host}", clock::display(run.at)));
    let mut lines = format!("{:>5} {} {when}  {}\n", run.id, state(run), text::one_line(&run.reason, 200));
    lines.extend(run.files.iter().take(FILES_SHOWN).map(|file| format!("{:15}{}\n", "", file_line(file))));
    lines.extend(
        (run.files.len() > FILES_SHOWN).then(|| format!("{:15}and {} more\n", "", run.files.len() - FILES_SHOWN)),
    );
    lines
}

fn totals(totals: &RunTotals) -> String {
    let RunTotals { runs, updated, skipped, rejected, held, failed, added, removed, usage } = *totals;
    let rejected = if rejected > 0 { format!(", {rejected} rejected") } else { String::new() };
    let (runs, lines) = (text::count(runs as usize, "run", "runs"), style::lines_changed((added, removed)));
    format!(
        "Total: {runs} ({updated} updated, {skipped} skipped, {held} held, {failed} failed{rejected}), {lines}, {}",
        style::usage(usage)
    )
}

fn in_full(run: &Run) -> String {
    let drafted = if run.forked { " (drafted in a fork of the session)" } else { "" };
    let facts = [
        ("Reason", Some(run.reason.clone())),
        ("From", Some(format!("{} in {}", run.kind, run.project.display()))),
        ("Session", run.session.clone()),
        ("Model", run.model.as_ref().map(|model| format!("{model}{drafted}"))),
        (
            "Spent",
            (run.usage.calls > 0)
                .then(|| format!("{:.1} s, {}", run.duration_ms as f64 / 1e3, style::usage(run.usage))),
        ),
    ];
    let mut text = format!("Run {} {} {}\n", run.id, state(run), clock::display(run.at));
    text.extend(
        facts
            .into_iter()
            .filter_map(|(name, fact)| Some(format!("{} {}\n", paint(DIM, format!("{name:<8}")), printable(&fact?)))),
    );
    text + &run.files.iter().map(file_in_full).collect::<String>()
}

/// With its quotation and its diff.
pub fn file_in_full(file: &ChangedFile) -> String {
    let mut text = format!("\n{}\n", file_line(file));
    text.extend(
        file.quote.iter().filter(|quote| !quote.is_empty()).map(|quote| paint(DIM, format!("From “{quote}”")) + "\n"),
    );
    for line in file.diff.as_deref().unwrap_or_default().lines() {
        let colours = [('+', GREEN), ('-', RED), ('@', CYAN)];
        let colour = colours.into_iter().find_map(|(mark, colour)| line.starts_with(mark).then_some(colour));
        text += &(paint(colour.unwrap_or_default(), line) + "\n");
    }
    text
}
