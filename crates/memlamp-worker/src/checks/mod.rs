//! Checks at work: which are in force in each project, where each session stands with them, and what they have done.

mod active;
mod counting;
mod following;
mod logged;
mod problems;
mod requests;
mod standing;
mod trial;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::call::CallDetail;
use memlamp_core::event::{Event, EventBody, StartSource};
use memlamp_core::launch::Secrets;
use memlamp_core::memory::Memory;
use memlamp_recall::FolderIndex;
use parking_lot::Mutex;

use self::active::Active;
use self::following::Followed;
pub(crate) use self::problems::{problems_in, problems_on_disk};
pub(crate) use self::requests::CheckRequests;
pub(crate) use self::standing::is_users;
pub(crate) use self::trial::try_checks;
use crate::Result;
use crate::catalog::Catalog;
use crate::context::{Context, Task};
use crate::intake::Intake;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(2 * 24 * 60 * 60);

pub(crate) struct Checks {
    context: Arc<Context>,
    catalog: Arc<Catalog>,
    intake: Arc<Intake>,
    /// By the personal folder and the worktree.
    active: Mutex<HashMap<(PathBuf, PathBuf), Arc<Active>>>,
    /// Each has a lock of its own, so that one session's costly call delays no other.
    sessions: Mutex<HashMap<String, Arc<Mutex<Followed>>>>,
}

/// What checks make of one event.
#[derive(Default)]
pub(crate) struct Verdict {
    /// The memories whose checks hold the action. Empty if it goes through.
    pub held_by: Vec<Arc<Memory>>,
    /// False for a call that is held with an earlier one of its batch.
    pub is_new_stop: bool,
    /// Lines for the user.
    pub news: Vec<String>,
}

impl Checks {
    pub fn new(context: &Arc<Context>, catalog: &Arc<Catalog>, intake: &Arc<Intake>) -> Self {
        let (context, catalog, intake) = (context.clone(), catalog.clone(), intake.clone());
        Self { context, catalog, intake, active: Mutex::default(), sessions: Mutex::default() }
    }

    /// Takes every event of a session in which checks are on, after the log has.
    pub fn follow(
        &self,
        event: &Event,
        detail: CallDetail,
        secrets: &Secrets,
        deadline: Instant,
        indexes: impl FnOnce() -> Vec<Arc<FolderIndex>>,
    ) -> Result<Verdict> {
        let session = self.session(event);
        let spooled = self.intake.take_spooled(&event.session);
        let mut counts = spooled.map(|spooled| session.lock().catch_up(event, spooled)).unwrap_or_default();
        let is_checked = matches!(event.body, EventBody::BeforeTool(_) | EventBody::TurnEnd(_));
        let active = if is_checked { self.active_in(&event.workspace, &indexes())? } else { Arc::default() };
        if session.lock().lacks_history && active.set.needs_history() {
            let history = logged::history(&self.context, event)?;
            session.lock().restore(history);
        }
        let detail = detail.placed(|path| logged::in_worktree(&event.workspace, path));
        let outcome = session.lock().follow(event, &detail, &active.set, deadline);
        counts.extend(outcome.counts);
        if event.body == EventBody::SessionEnd {
            self.forget(&event.session);
        }
        let mut verdict = Verdict {
            held_by: active.memories(&outcome.held_by),
            is_new_stop: outcome.is_new_stop,
            ..Verdict::default()
        };
        // The agent is held even if that cannot be counted.
        let news = self.context.log_on_error(Task::CountStops, || self.count(event, secrets, &counts));
        let waiting = &mut session.lock().news;
        waiting.extend(news.into_iter().flatten());
        if event.subagent.is_none() && event.body != EventBody::BatchEnd {
            verdict.news = std::mem::take(waiting);
        }
        Ok(verdict)
    }

    fn session(&self, event: &Event) -> Arc<Mutex<Followed>> {
        let mut sessions = self.sessions.lock();
        if matches!(event.body, EventBody::SessionStart(StartSource::Startup | StartSource::Clear)) {
            sessions.remove(&event.session);
        }
        sessions.entry(event.session.clone()).or_insert_with(|| Arc::new(Mutex::new(Followed::new(event)))).clone()
    }

    pub fn forget(&self, session: &str) {
        self.sessions.lock().remove(session);
    }

    pub fn forget_idle(&self) {
        let is_recent = |session: &Followed| session.last_seen.elapsed() < FORGOTTEN_AFTER;
        self.sessions.lock().retain(|_, session| session.try_lock().is_none_or(|session| is_recent(&session)));
    }

    /// Frees every project's checks. They are read again when they are next needed.
    pub fn release(&self) {
        self.active.lock().clear();
    }
}
