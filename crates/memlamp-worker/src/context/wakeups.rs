//! How one part tells a sleeping thread that there is work for it.

use std::time::{Duration, Instant};

use memlamp_core::project::Workspace;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

/// The hook that woke a thread gets to finish before that competes with it for a processor or the database.
pub(crate) const HOOK_HEAD_START: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(crate) struct Wakeups {
    ticker: Notify,
    due: Mutex<Due>,
    chore_arrived: Condvar,
    /// `None` while the preparer has no reason to wake.
    to_prepare: Mutex<Option<Vec<Workspace>>>,
    preparation_arrived: Condvar,
}

/// The chores that are waiting.
#[derive(Default, PartialEq)]
pub(crate) struct Due {
    pub log: bool,
    pub spool: bool,
    pub folders: bool,
    pub upkeep: bool,
    pub uses: bool,
}

impl Wakeups {
    /// Has the pauses, the queue and the status looked at again.
    pub fn tick(&self) {
        self.ticker.notify_one();
    }

    pub async fn next_tick(&self) {
        self.ticker.notified().await;
    }

    pub fn chore(&self, mark: impl FnOnce(&mut Due)) {
        mark(&mut self.due.lock());
        self.chore_arrived.notify_one();
    }

    pub fn wait_for_chore(&self, deadline: Instant) {
        self.chore_arrived.wait_while_until(&mut self.due.lock(), |due| *due == Due::default(), deadline);
    }

    pub fn take_chores(&self) -> Due {
        std::mem::take(&mut self.due.lock())
    }

    /// Has the project's indexes and vectors made ready for its next prompt. With `None` the preparer only wakes.
    pub fn prepare(&self, workspace: Option<&Workspace>) {
        let mut waiting = self.to_prepare.lock();
        let waiting = waiting.get_or_insert_default();
        if let Some(workspace) = workspace.filter(|workspace| !waiting.contains(workspace)) {
            waiting.push(workspace.clone());
        }
        self.preparation_arrived.notify_one();
    }

    pub fn wait_for_preparation(&self, timeout: Duration) -> Vec<Workspace> {
        let mut waiting = self.to_prepare.lock();
        self.preparation_arrived.wait_while_for(&mut waiting, |waiting| waiting.is_none(), timeout);
        waiting.take().unwrap_or_default()
    }
}
