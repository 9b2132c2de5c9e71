//! `memlamp learn` and `memlamp tidy`, which fill the inbox.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use memlamp_core::history::{RunId, RunState};
use memlamp_core::suggestion::Suggestion;
use memlamp_core::text;
use memlamp_ipc::{self as ipc, GetInbox, GetRun, LearningPlan, ProjectToLearn, SkippedProject, StopSuggesting};
use serde::Serialize;

use super::{inbox, status};
use crate::here::Here;
use crate::style::{AMBER, BOLD, paint, printable};

const POLL: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Learn {
    /// One project: this one, or the one with this path or name
    #[arg(long, value_name = "PATH or NAME")]
    project: Option<Option<String>>,
    /// Every project, which is the default
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Only say what would go where, and at what cost
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Drop the calls that are still to come
    #[arg(long, conflicts_with_all = ["project", "dry_run"])]
    stop: bool,
}

#[derive(clap::Args)]
pub struct Tidy {
    /// Another project, by its path or name
    #[arg(long, value_name = "PATH or NAME")]
    project: Option<Option<String>>,
    /// Every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Suggest only what needs no model
    #[arg(long)]
    no_model: bool,
}

#[derive(Serialize)]
struct Report<'a, T> {
    #[serde(flatten)]
    started: &'a T,
    /// Why a run did not finish.
    problems: &'a [String],
    suggestions: &'a [Suggestion],
}

pub fn learn(here: &Here, arguments: &Learn) -> Result<String> {
    if arguments.stop {
        let stopped = |runs: &u32| format!("Stopped {}.", text::count(*runs as usize, "run", "runs"));
        return here.show(&here.call(StopSuggesting {})?, stopped);
    }
    let project =
        arguments.project.as_ref().map(|name| here.project(name.as_deref())).transpose()?.map(|found| found.root);
    let accounts = memlamp_worker::own_accounts(&here.settings);
    let request = ipc::Learn { project: project.clone(), dry_run: true, accounts, expected: Vec::new() };
    let plan = here.call(request.clone())?;
    if arguments.dry_run {
        return here.show(&plan, |plan| describe(here, plan));
    }
    anstream::eprintln!("{}", describe(here, &plan));
    if !arguments.yes && !plan.projects.is_empty() {
        here.confirm("Learn?", "nothing was sent")?;
    }
    // With nothing to ask about, only --yes agrees to learning from later prompts.
    let plan = here.call(ipc::Learn { dry_run: !arguments.yes && plan.projects.is_empty(), ..request })?;
    // Where nothing was read, the plan has said why.
    let if_empty = if plan.runs.is_empty() {
        ""
    } else {
        "No suggestions. A rule is suggested once you have said it in two sessions."
    };
    report(here, &plan, &plan.runs, &[], project, if_empty)
}

pub fn tidy(here: &Here, Tidy { project, all, no_model }: &Tidy) -> Result<String> {
    let workspace = (!all).then(|| here.project(project.clone().flatten().as_deref())).transpose()?;
    let project = workspace.as_ref().map(|workspace| workspace.root.clone());
    let accounts = memlamp_worker::own_accounts(&here.settings);
    let tidying = here.call(ipc::Tidy { workspace, with_model: !no_model, accounts })?;
    report(here, &tidying, &tidying.runs, &tidying.left_out, project, "No suggestions: nothing was found to tidy.")
}

fn report(
    here: &Here,
    started: &impl Serialize,
    runs: &[RunId],
    left_out: &[SkippedProject],
    project: Option<PathBuf>,
    if_empty: &str,
) -> Result<String> {
    let problems = wait_for(here, runs)?;
    let inbox = here.call(GetInbox { project })?;
    here.show(&Report { started, problems: &problems, suggestions: &inbox.suggestions }, |_| {
        let problems = problems.iter().map(|problem| paint(AMBER, format!("{problem}.")) + "\n");
        left_out.iter().map(left_out_line).chain(problems).collect::<String>()
            + &inbox::in_words(here, &inbox, if_empty)
    })
}

/// Returns why any run did not finish. One that has to wait goes on later without this command.
fn wait_for(here: &Here, runs: &[RunId]) -> Result<Vec<String>> {
    let style = ProgressStyle::with_template("Reading {bar:30} {pos}/{len}  Ctrl-C leaves it running")?;
    let progress = ProgressBar::new(runs.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut problems = Vec::new();
    for id in runs {
        let run = loop {
            progress.tick();
            let run = here.call(GetRun { id: *id })?;
            // A bad reply is asked for again within seconds.
            let is_retried =
                run.state == RunState::Waiting && run.blocked_by == Some(memlamp_core::model::BlockKind::Nonsense);
            if !is_retried && !matches!(run.state, RunState::Queued | RunState::Judging | RunState::Drafting) {
                break run;
            }
            std::thread::sleep(POLL);
        };
        if run.blocked_by.is_some() && !problems.contains(&run.reason) {
            problems.push(run.reason);
        }
        progress.inc(1);
    }
    Ok(problems)
}

fn left_out_line(SkippedProject { project, why }: &SkippedProject) -> String {
    paint(AMBER, format!("{}: {why}.", project.display())) + "\n"
}

fn describe(here: &Here, plan: &LearningPlan) -> String {
    let left_out: String = plan.left_out.iter().map(|left| format!("Left out: {}", left_out_line(left))).collect();
    if plan.projects.is_empty() {
        return left_out
            + "There are no new prompts to learn from. `memlamp import sessions --all` brings in old ones.";
    }
    let count =
        |number: u32, one, many| format!("{} {}", HumanCount(number.into()), if number == 1 { one } else { many });
    let cost = |cost: Option<f64>| {
        cost.map_or("at a price that memlamp does not know".to_owned(), |usd| format!("about ${:.2}", usd.max(0.01)))
    };
    let mut words = "This sends what you typed, and the descriptions of your memories, to a model:\n".to_owned();
    for ProjectToLearn { project, destination, sessions, prompts, calls, cost_usd } in &plan.projects {
        let (prompts, sessions) = (count(*prompts, "prompt", "prompts"), count(*sessions, "session", "sessions"));
        let (project, calls) = (paint(BOLD, project.display()), count(*calls, "call", "calls"));
        words += &format!(
            "  {project}: {prompts} of {sessions}, {calls}, {}\n    to {}\n",
            cost(*cost_usd),
            printable(destination)
        );
    }
    let calls = plan.projects.iter().map(|project| project.calls).sum();
    let total: Option<f64> = plan.projects.iter().map(|project| project.cost_usd).sum();
    words += &format!("{left_out}In all: {}, {}.", count(calls, "call", "calls"), cost(total));
    let status = status::fetch(here);
    let spent = status.today.cost_usd + total.unwrap_or_default();
    if spent > status.daily_cap_usd || status.today.calls + calls > status.daily_cap_calls {
        words +=
            &paint(AMBER, " That is over today's cap, so the rest waits for tomorrow, and so does all other memory.");
    }
    if here.settings.general.learn_automatically {
        words += "\nAfterwards it goes on by itself as new prompts gather; `memlamp config learn.automatic false` stops that.";
    }
    words
}
