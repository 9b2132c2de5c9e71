//! What the user can choose on the lamp, in its menu and on a notification.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use memlamp_core::clock::{self, Millis};
use memlamp_core::history::RunId;
use memlamp_core::paths::Paths;
use memlamp_core::pause::{Part, Reach};
use memlamp_core::settings;
use memlamp_ipc::{Client, Resume, Stop, Undo};
use memlamp_worker::pausing::{self, AddPause};
use memlamp_worker::setup;
use serde::{Deserialize, Serialize};

use crate::autostart;
use crate::window::{self, Page};

const STOP_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Switch,
    PauseFor(Millis),
    PauseUntilTomorrow,
    Pause(Reach),
    Resume(Reach),
    NeverRecord { project: PathBuf, never: bool },
    SwitchHost { id: String, on: bool },
    Undo(RunId),
    Open(Page),
    StartAtLogin(bool),
    Quit,
}

impl Action {
    /// A menu item or a notification carries its whole action, so one that is out of date still does what it says.
    pub fn id(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn from_id(id: &str) -> Option<Self> {
        serde_json::from_str(id).ok()
    }

    /// Whether it may wait on the worker for long. The others write a file, and are done in the order of the clicks.
    pub fn is_slow(&self) -> bool {
        matches!(self, Self::Undo(_))
    }

    pub fn perform(self, paths: &Paths) -> Result<()> {
        let pause =
            |reach, end| pausing::add(paths, AddPause { reach, parts: vec![Part::Everything], end, reason: None });
        match self {
            Self::Switch => pausing::switch(paths)?,
            Self::PauseFor(length) => drop(pause(Reach::Everywhere, Some(clock::now() + length))?),
            Self::PauseUntilTomorrow => drop(pause(Reach::Everywhere, Some(clock::next_midnight(clock::now())))?),
            Self::Pause(reach) => drop(pause(reach, None)?),
            Self::Resume(reach) => {
                drop(pausing::resume(paths, &Resume { reach: Some(reach), parts: vec![Part::Everything], only: None })?)
            }
            Self::NeverRecord { project, never } => {
                pausing::then_tell_worker(paths, settings::set_never_recorded(paths, &project, never))?
            }
            Self::SwitchHost { id, on } => drop(pausing::then_tell_worker(paths, setup::switch_host(paths, &id, on))?),
            Self::Undo(id) => drop(Client::new(paths).call(Undo { id: Some(id), workspace: None })?),
            Self::Open(page) => window::open(Some(page))?,
            Self::StartAtLogin(on) => autostart::set(on)?,
            Self::Quit => quit(paths)?,
        }
        Ok(())
    }
}

fn quit(paths: &Paths) -> Result<()> {
    pausing::quit(paths)?;
    // A worker that stops in good order ends this process sooner.
    let _ = Client::new(paths).within(STOP_TIMEOUT).call(Stop::default());
    std::thread::sleep(STOP_TIMEOUT);
    std::process::exit(0)
}
