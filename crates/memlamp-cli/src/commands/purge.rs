//! `memlamp purge`.

use anyhow::Result;
use memlamp_core::clock::{self, Millis};
use memlamp_core::text;
use memlamp_ipc::Purged;

use crate::here::Here;
use crate::style::printable;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("stretch").required(true).multiple(true))]
pub struct Purge {
    /// The last stretch of time, such as 15m, in every project unless --project or --session narrows it
    #[arg(long, value_name = "TIME", value_parser = clock::parse_duration, group = "stretch")]
    last: Option<Millis>,
    /// One session: the current or latest one here, or the one with this id
    #[arg(long, value_name = "ID", group = "stretch")]
    session: Option<Option<String>>,
    /// One project: this one, or the one with this path or name
    #[arg(long, value_name = "PATH or NAME", group = "stretch")]
    project: Option<Option<String>>,
    /// The whole log
    #[arg(long, group = "stretch", conflicts_with_all = ["last", "session", "project"])]
    all: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(here: &Here, arguments: &Purge) -> Result<String> {
    let request = memlamp_ipc::Purge {
        since: arguments.last.map(|length| clock::now() - length),
        session: arguments.session.as_ref().map(|id| here.session(id.as_deref())).transpose()?,
        project: arguments
            .project
            .as_ref()
            .map(|name| here.project(name.as_deref()).map(|found| found.root))
            .transpose()?,
        dry_run: false,
    };
    if !arguments.yes {
        let plan = here.call(memlamp_ipc::Purge { dry_run: true, ..request.clone() })?;
        if plan == Purged::default() {
            return here.show(&plan, |_| "There is nothing to purge.".to_owned());
        }
        let place = request.project.as_ref().map(|root| format!(", from {},", root.display())).unwrap_or_default();
        anstream::eprintln!("This erases{} {}\nIt cannot be undone.", printable(&place), describe(&plan));
        here.confirm("Purge?", "nothing was purged")?;
    }
    let transcript = "A coding agent's own transcripts are not memlamp's to erase, and still hold the text.";
    here.show(&here.call(request)?, |purged| match *purged == Purged::default() {
        true => "There was nothing to purge.".to_owned(),
        false => format!("Erased {}\n{transcript}", describe(purged)),
    })
}

fn describe(Purged { log_rows, sessions, runs, files, .. }: &Purged) -> String {
    let count = |number: &u32, one, many| text::count(*number as usize, one, many);
    let (rows, sessions) = (count(log_rows, "log row", "log rows"), count(sessions, "session", "sessions"));
    let changes = if files.is_empty() { "." } else { ", with their changes to:" };
    let files: String = files.iter().map(|file| format!("\n  {}", file.display())).collect();
    format!("{rows} of {sessions}, and {}{changes}{}", count(runs, "run", "runs"), printable(&files))
}
