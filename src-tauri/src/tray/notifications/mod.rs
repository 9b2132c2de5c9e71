//! Which notices become notifications, and when.

#[cfg_attr(target_os = "linux", path = "freedesktop.rs")]
#[cfg_attr(not(target_os = "linux"), path = "toast.rs")]
mod system;
mod wording;

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use memlamp_core::history::{Run, RunKind, RunState};
use memlamp_core::paths::Paths;
use memlamp_core::settings::{Settings, SettingsFile};
use memlamp_ipc::{Notice, ProblemKind};
pub use wording::{Notification, lines};

use super::Event;

/// Updates this close to the first are shown together.
const GATHERING: Duration = Duration::from_secs(1);
/// Where a notification can be replaced, an update this soon after the last joins the one on the screen.
const JOINING: Duration = Duration::from_secs(30);

pub struct Announcer {
    paths: Paths,
    system: system::Notifier,
    burst: Option<Burst>,
    runs_are_failing: bool,
}

struct Burst {
    /// Oldest first.
    runs: Vec<Run>,
    /// When to show it, if it holds a run that has not been shown.
    due: Option<Instant>,
    /// The notification's id, and when it was shown.
    shown: Option<(u32, Instant)>,
}

impl Announcer {
    pub fn new(paths: Paths, events: Sender<Event>) -> Self {
        Self { system: system::Notifier::new(&paths, events), paths, burst: None, runs_are_failing: false }
    }

    fn settings(&self) -> Settings {
        SettingsFile::load(&self.paths).general
    }

    pub fn hear(&mut self, notice: &Notice) {
        match notice {
            Notice::Run(run) if is_news(run) && self.settings().notify_updated => self.gather(run),
            Notice::Run(run) if run.state == RunState::Held && self.settings().notify_held => {
                self.show(&wording::held(run));
            }
            Notice::Run(run) => self.burst.iter_mut().for_each(|burst| burst.runs.retain(|old| old.id != run.id)),
            Notice::PauseEnded(pause) if self.settings().notify_pause_ended => self.show(&wording::pause_ended(pause)),
            Notice::Status(status) => {
                let stops_runs = |kind| matches!(kind, ProblemKind::Runs | ProblemKind::OverCap);
                let problem = status.problems.iter().find(|problem| stops_runs(problem.kind));
                let is_new = !self.runs_are_failing;
                // The problem is out of sight while a run tries again, which is not yet a recovery.
                self.runs_are_failing = problem.is_some() || (self.runs_are_failing && status.pending_runs > 0);
                if let Some(problem) = problem.filter(|_| is_new && self.settings().notify_failing) {
                    self.show(&wording::failing(problem));
                }
            }
            // A purge may have erased what the burst says.
            Notice::Everything => self.burst = None,
            _ => {}
        }
    }

    fn gather(&mut self, run: &Run) {
        let is_open = |burst: &Burst| burst.due.is_some() || burst.shown.is_some_and(|(_, at)| at.elapsed() < JOINING);
        let mut burst = self.burst.take().filter(is_open).unwrap_or(Burst { runs: Vec::new(), due: None, shown: None });
        burst.runs.retain(|old| old.id != run.id);
        burst.runs.push(run.clone());
        burst.due.get_or_insert(Instant::now() + GATHERING);
        self.burst = Some(burst);
    }

    /// How long until [`Self::show_what_is_due`] has something to do.
    pub fn wait(&self) -> Option<Duration> {
        Some(self.burst.as_ref()?.due?.saturating_duration_since(Instant::now()))
    }

    pub fn show_what_is_due(&mut self) {
        let Some(burst) = self.burst.as_mut().filter(|burst| burst.due.is_some_and(|due| due <= Instant::now())) else {
            return;
        };
        burst.due = None;
        if let Some(notification) = wording::updated(&burst.runs) {
            let id = self.system.show(&notification, burst.shown.map(|(id, _)| id));
            burst.shown = id.map(|id| (id, Instant::now()));
        }
    }

    pub fn show(&mut self, notification: &Notification) {
        self.system.show(notification, None);
    }

    pub fn closed(&mut self, id: u32) {
        if let Some(burst) = &mut self.burst {
            burst.shown.take_if(|(shown, _)| *shown == id);
        }
    }
}

/// An edit, an import or a forgetting by the user's own hand needs no announcement.
fn is_news(run: &Run) -> bool {
    let is_unprompted = matches!(run.kind, RunKind::Turn | RunKind::Remember) || run.session.is_some();
    run.state == RunState::Updated && is_unprompted
}

/// Linux desktops read a notification's body and a tooltip as markup.
pub fn escape_markup(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}
