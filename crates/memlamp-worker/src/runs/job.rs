//! One run while it is being carried out.

use std::sync::Arc;

use memlamp_core::model::{BlockKind, Blocked};
use memlamp_core::settings::Settings;
use memlamp_store::{Outcome, PendingRun};
use tokio::sync::watch;

use crate::Error;
use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::context::Context;
use crate::history::History;
use crate::sessions::Sessions;

/// The parts of the worker that runs use.
pub(crate) struct Services {
    pub context: Arc<Context>,
    pub accounts: Arc<Accounts>,
    pub catalog: Arc<Catalog>,
    pub history: Arc<History>,
    pub sessions: Arc<Sessions>,
}

pub(super) struct Job<'a> {
    pub services: &'a Services,
    pub run: &'a PendingRun,
    pub settings: Settings,
    pub cancelled: watch::Receiver<bool>,
}

/// Why a run stopped short of an outcome.
pub(super) enum RunError {
    /// It goes back to the queue, and this does not count against it.
    Requeue,
    Blocked(Blocked),
    Failed(Error),
}

impl<E: Into<Error>> From<E> for RunError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl RunError {
    pub fn from_writer(error: memlamp_writer::Error<Self>) -> Self {
        match error {
            memlamp_writer::Error::Model(error) => error,
            memlamp_writer::Error::BadReply(fault) => Self::Blocked(BlockKind::Nonsense.with(fault)),
        }
    }
}

impl Job<'_> {
    pub fn set_outcome(&self, outcome: &Outcome) -> crate::Result<()> {
        self.services.context.db.writer().set_outcome(self.run.id, outcome)?;
        self.services.context.announce_run(self.run.id);
        Ok(())
    }

    /// A pause may have begun since the last call was made.
    pub fn ensure_wanted(&self) -> Result<(), RunError> {
        let is_paused = self.services.context.is_paused(&self.run.workspace, self.run.session.as_deref());
        if is_paused || *self.cancelled.borrow() { Err(RunError::Requeue) } else { Ok(()) }
    }
}
