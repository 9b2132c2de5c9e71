//! `memlamp pause`, `memlamp resume` and `memlamp never-record`.

use anyhow::Result;
use memlamp_core::clock::{self, Millis};
use memlamp_core::pause::{Part, Reach};
use memlamp_core::settings::{self, SettingsFile};
use memlamp_core::{project, text};
use memlamp_ipc::PauseView;
use memlamp_worker::pausing;
use serde_json::json;

use super::status;
use crate::here::Here;
use crate::style::{GREEN, RED, paint, printable};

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
pub struct NeverRecord {
    /// The project's path or name. Without it, this one
    #[arg(value_name = "PATH or NAME")]
    project: Option<String>,
    /// Record it again
    #[arg(long)]
    off: bool,
}

#[derive(clap::Args)]
struct Extent {
    /// One project alone: this one, or the one with this path or name
    #[arg(long, value_name = "PATH or NAME", conflicts_with = "session")]
    project: Option<Option<String>>,
    /// One session alone: the current or latest one here, or the one with this id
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
        && here.session.as_ref() != Some(id)
    {
        anyhow::bail!("no session's id begins with {id}, so nothing was paused; give a new session's id whole");
    }
    let added = pausing::add(&here.paths, request)?;
    if here.json {
        return status::run(here);
    }
    let lines = added.iter().map(|pause| paint(RED, format!("{}.", pause.description)));
    let remedy = added.first().map(|pause| here.hint(&pause.remedy)).unwrap_or_default();
    Ok(lines.collect::<Vec<_>>().join("\n") + &remedy)
}

pub fn never_record(here: &Here, NeverRecord { project, off }: &NeverRecord) -> Result<String> {
    let root = here.project(project.as_deref())?.root;
    pausing::then_tell_worker(&here.paths, settings::set_never_recorded(&here.paths, &root, !off))?;
    let around = SettingsFile::load(&here.paths).never_recorded().into_iter().find(|folder| root.starts_with(folder));
    here.show(&json!({"project": root, "never_recorded": around.is_some()}), |_| {
        let (name, argument) = (printable(&project::name_of(&root)), text::argument(&root));
        match around {
            Some(folder) if *off => format!("{name} is in {}, which is never recorded.", folder.display()),
            Some(_) => format!(
                "{name} is never recorded. Recall goes on there, and what was logged before stays until you purge it.\n\
                 To record it again, run `memlamp never-record --off {argument}`."
            ),
            None => format!("{name} is recorded again."),
        }
    })
}

pub fn resume(here: &Here, Resume { extent, all }: &Resume) -> Result<String> {
    let reach = (!all).then(|| extent.reach(here)).transpose()?;
    let ended =
        pausing::resume(&here.paths, &memlamp_ipc::Resume { reach: reach.clone(), parts: extent.parts(), only: None })?;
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
