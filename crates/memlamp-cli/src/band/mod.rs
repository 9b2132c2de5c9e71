//! `memlamp band`: everything that the Claude Code mod shows and does, so that the mod itself has no logic.

mod frame;
mod serve;
mod slash;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use memlamp_core::actor::{Actor, Agent};
use memlamp_core::clock;
use memlamp_core::history::{Run, RunKind, RunQuery, RunState};
use memlamp_core::settings::Writer;
use memlamp_hosts::claude_code::{as_session, folders};
use memlamp_ipc::{Client, GetStatus, Lamp, Notice, Notices, RunPage, Watch};
use memlamp_worker::status;
use strum::IntoEnumIterator;

use self::frame::Frame;
use crate::arguments::{Arguments, Command};
use crate::commands;
use crate::here::Here;

const RUNS_IN_PANE: u32 = 40;
/// Only while there is no worker to send notices. The band starts none, since that would undo an uninstall.
const WORKER_POLL: Duration = Duration::from_millis(500);
const STILL_NEWS: clock::Millis = 30 * clock::SECOND;

#[derive(clap::Subcommand)]
pub enum Band {
    /// Print a line of JSON whenever the session's band or pane changes
    Watch { session: String },
    /// Print a line of JSON for each model call that the session is to make, and read a line with each result
    Serve {
        /// The session may exit as soon as its turn ends
        #[arg(long)]
        brief: bool,
    },
    /// Answer `/memlamp ARGUMENTS`, for the mod or, where mods are off, for the hook
    Command {
        session: String,
        arguments: String,
        /// The folder that the session was launched in, if that is not the current one
        launch_folder: Option<PathBuf>,
        /// What the user types before the arguments
        #[arg(long, default_value = "/memlamp")]
        typed_as: String,
        /// An agent started the session, so the user did not type this
        #[arg(long)]
        by_agent: bool,
        /// Nobody attends the session, so an agent may have started it
        #[arg(long)]
        unattended: bool,
    },
    /// Do what a button of the band or the pane says
    Press { verb: String, run: String },
    /// Print what takes the place of the client's instruction to write memory files, or nothing if that stands
    Instruction,
}

pub fn run(here: &Here, band: Band) -> Result<String> {
    match band {
        Band::Watch { session } => watch(here, &session).map(|()| String::new()),
        Band::Serve { brief } => serve::run(here, brief).map(|()| String::new()),
        Band::Command { session, arguments, launch_folder, typed_as, by_agent, unattended } => {
            let mut here = Here { session: Some(session), ..as_user()? };
            if by_agent || (unattended && as_session::is_inside_a_session()) {
                here.actor = Actor::Agent(Agent { session: here.session.clone(), ..Agent::default() });
            }
            if let Some(folder) = launch_folder {
                here.workspace = folders::locate(&folder, &here.settings).workspace;
            }
            Ok(slash::run(&here, &typed_as, &arguments))
        }
        Band::Press { verb, run } => match Arguments::try_parse_from(["memlamp", &verb, &run])?.command {
            command @ (Command::Undo(_) | Command::Approve(_) | Command::Reject(_) | Command::Retry(_)) => {
                commands::run(&as_user()?, command)
            }
            _ => bail!("no button does that"),
        },
        Band::Instruction => Ok(instruction(here)),
    }
}

/// The user typed or pressed this, whatever variables the client gives to the programs that it starts.
fn as_user() -> Result<Here> {
    Ok(Here { actor: Actor::User, ..Here::from_environment(false)? })
}

fn instruction(here: &Here) -> String {
    if status::without_worker(&here.paths, &GetStatus::default()).lamp == Lamp::Quit {
        return String::new();
    }
    let saving = match here.settings.for_project(&here.workspace.root).writer {
        Writer::Background => include_str!("background.txt"),
        Writer::Agent => include_str!("agent.txt"),
    };
    format!(include_str!("instruction.txt"), folder = here.workspace.memory_dir.display(), saving = saving)
}

/// Ends when nobody reads it any more.
fn watch(here: &Here, session: &str) -> Result<()> {
    let about = GetStatus {
        workspace: Some(here.workspace.clone()),
        session: Some(session.to_owned()),
        ..GetStatus::default()
    };
    let (client, mut screen) = (Client::new(&here.paths), Screen::default());
    loop {
        if let Ok(notices) = client.watch(Watch { status: about.clone(), log: false, shows_runs: true }) {
            follow(&client, session, notices, &mut screen)?;
        }
        screen.show(Frame::new(&status::without_worker(&here.paths, &about), None, None))?;
        std::thread::sleep(WORKER_POLL);
    }
}

fn follow(client: &Client, session: &str, notices: Notices, screen: &mut Screen) -> Result<()> {
    let (mut status, mut page) = (None, history(client, session));
    // A run may have begun, or even ended, while there was no worker to watch.
    let is_news = |run: &&Run| run.state == RunState::Drafting || run.at > clock::now() - STILL_NEWS;
    let missed = page.iter().filter_map(|page| page.runs.first()).find(is_news);
    let mut news = missed.and_then(|run| latest_news(None, run.clone()));
    for notice in notices {
        match notice {
            Notice::Status(new) => status = Some(new),
            Notice::Run(run) if run.session.as_deref() == Some(session) => {
                page = history(client, session);
                news = latest_news(news, run);
            }
            Notice::Everything => (news, page) = (None, history(client, session)),
            _ => continue,
        }
        if let Some(status) = &status {
            screen.show(Frame::new(status, page.as_ref(), news.as_ref()))?;
        }
    }
    Ok(())
}

/// The session's totals, and its latest runs that were not skipped.
fn history(client: &Client, session: &str) -> Option<RunPage> {
    let all = RunQuery { session: Some(session.to_owned()), limit: Some(0), ..RunQuery::default() };
    let states = RunState::iter().filter(|state| *state != RunState::Skipped).collect();
    let runs = client.call(RunQuery { states, limit: Some(RUNS_IN_PANE), ..all.clone() }).ok()?.runs;
    Some(RunPage { runs, ..client.call(all).ok()? })
}

/// Every turn is judged and most are skipped, so the band keeps still until there is something to save.
fn latest_news(old: Option<Run>, run: Run) -> Option<Run> {
    match run.state {
        RunState::Queued | RunState::Judging => old.filter(|old| old.id != run.id),
        RunState::Skipped if run.kind == RunKind::Turn => None,
        _ => Some(run),
    }
}

#[derive(Default)]
struct Screen {
    shown: Option<Frame>,
}

impl Screen {
    /// A frame that is the same as the last becomes an empty line, which still finds out that the reader has gone.
    fn show(&mut self, frame: Frame) -> Result<()> {
        let line = if self.shown.as_ref() == Some(&frame) { String::new() } else { serde_json::to_string(&frame)? };
        self.shown = Some(frame);
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}
