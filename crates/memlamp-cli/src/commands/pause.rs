//! `memlamp pause` and `memlamp resume`.

use anyhow::Result;
use memlamp_core::clock::{self, Millis};
use memlamp_core::pause::{Part, Reach};
use memlamp_ipc::PauseView;
use memlamp_worker::pausing;

use super::status;
use crate::here::Here;
use crate::style::{GREEN, RED, paint};

const UUID_LENGTH: usize = 36;

#[derive(clap::Args)]
pub struct Pause {
    /// End by itself after this long, such as 90m, 1h30m or "2 hours"
    #[arg(long, value_name = "TIME", num_args = 1..)]
    duration: Vec<String>,
    #[command(flatten)]
    extent: Extent,
    /// A note to yourself, which status shows
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    reason: Vec<String>,
}

#[derive(clap::Args)]
pub struct Resume {
    #[command(flatten)]
    extent: Extent,
    /// End every pause, whatever its reach
    #[arg(long, conflicts_with_all = ["project", "session"])]
    all: bool,
}

#[derive(clap::Args)]
struct Extent {
    /// One project alone: this one, or the one with this path or name
    #[arg(long, value_name = "PATH or NAME", conflicts_with = "session")]
    project: Option<Option<String>>,
    /// One Claude Code session alone: the current or latest one here, or the one with this id
    #[arg(long, value_name = "ID")]
    session: Option<Option<String>>,
    /// Only tool calls and the observations drawn from them
    #[arg(long)]
    observations_only: bool,
    /// Only the summaries of turns
    #[arg(long)]
    summaries_only: bool,
}

impl Extent {
    fn reach(&self, here: &Here) -> Result<Reach> {
        Ok(match (&self.project, &self.session) {
            (Some(project), _) => Reach::Project(here.project(project.as_deref())?.root),
            (_, Some(session)) => Reach::Session(here.session(session.as_deref())?),
            (None, None) => Reach::Everywhere,
        })
    }

    fn parts(&self) -> Vec<Part> {
        let parts = [(self.observations_only, Part::Observations), (self.summaries_only, Part::Summaries)];
        parts.into_iter().filter_map(|(is_chosen, part)| is_chosen.then_some(part)).collect()
    }
}

pub fn pause(here: &Here, Pause { duration, extent, reason }: Pause) -> Result<String> {
    let length: Option<Millis> =
        (!duration.is_empty()).then(|| clock::parse_duration(&duration.join(" "))).transpose()?;
    let end = length.map(|length| clock::now() + length);
    let request =
        pausing::AddPause { reach: extent.reach(here)?, parts: extent.parts(), end, reason: Some(reason.join(" ")) };
    if let Reach::Session(id) = &request.reach
        && !here.paths.marker(id).exists()
        && id.len() != UUID_LENGTH
    {
        anyhow::bail!("no session's id begins with {id}, so nothing was paused; give a new session's id whole");
    }
    let added = pausing::add(&here.paths, request)?;
    if here.json {
        return status::run(here);
    }
    let lines = added.iter().map(|pause| paint(RED, format!("{}.", pause.description)));
    Ok(lines.chain(added.first().map(|pause| pause.remedy.clone())).collect::<Vec<_>>().join("\n"))
}

pub fn resume(here: &Here, Resume { extent, all }: &Resume) -> Result<String> {
    let reach = (!all).then(|| extent.reach(here)).transpose()?;
    let ended = pausing::resume(&here.paths, &memlamp_ipc::Resume { reach: reach.clone(), parts: extent.parts() })?;
    here.show(&status::fetch(here), |status| {
        let mut lines = vec![match (ended.is_empty(), &reach) {
            (true, None) => "Nothing was paused.".to_owned(),
            (true, Some(reach)) => format!("There was no such pause {}.", reach.describe()),
            (false, Some(Reach::Everywhere) | None) => paint(GREEN, "Resumed."),
            (false, Some(reach)) => paint(GREEN, format!("Resumed {}.", reach.describe())),
        }];
        let still =
            |pause: &PauseView| format!("{} {}", paint(RED, format!("Still: {}.", pause.description)), pause.remedy);
        let matters = |pause: &&PauseView| pause.applies || !pause.pause.is_of_ended_session(&here.paths);
        lines.extend(status.pauses.iter().filter(matters).map(still));
        lines.extend(status.recording.then(|| "memlamp is recording. To pause, run `memlamp pause`.".to_owned()));
        lines.join("\n")
    })
}
