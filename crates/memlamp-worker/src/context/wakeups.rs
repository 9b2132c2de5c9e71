//! How one part tells a sleeping thread that there is work for it.

use std::cell::Cell;
use std::time::{Duration, Instant};

use memlamp_core::project::Workspace;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

/// The hook that woke a thread gets to finish before that competes with it for a processor or the database.
pub(crate) const HOOK_HEAD_START: Duration = Duration::from_millis(5);

thread_local! {
    /// Whether this thread is inside [`Wakeups::without_waking`].
    static IS_HOLDING_BACK: Cell<bool> = const { Cell::new(false) };
}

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
    pub plugins: bool,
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
        if !IS_HOLDING_BACK.get() {
            self.chore_arrived.notify_one();
        }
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
        if !IS_HOLDING_BACK.get() {
            self.preparation_arrived.notify_one();
        }
    }

    /// Waking a thread takes long enough to be felt in a hook. What `work` hands on waits for [`Self::wake_all_due`].
    pub fn without_waking<T>(&self, work: impl FnOnce() -> T) -> T {
        struct HoldingBack;
        impl Drop for HoldingBack {
            fn drop(&mut self) {
                IS_HOLDING_BACK.set(false);
            }
        }
        IS_HOLDING_BACK.set(true);
        let _holding_back = HoldingBack;
        work()
    }

    pub fn wake_all_due(&self) {
        if *self.due.lock() != Due::default() {
            self.chore_arrived.notify_one();
        }
        if self.to_prepare.lock().is_some() {
            self.preparation_arrived.notify_one();
        }
    }

    pub fn wait_for_preparation(&self, timeout: Duration) -> Vec<Workspace> {
        let mut waiting = self.to_prepare.lock();
        self.preparation_arrived.wait_while_for(&mut waiting, |waiting| waiting.is_none(), timeout);
        waiting.take().unwrap_or_default()
    }
}
