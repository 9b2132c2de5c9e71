//! Has a project's indexes and vectors ready before its next prompt, and lets them go when nobody has asked for long.

use std::time::Duration;

use crate::state::{HOOK_HEAD_START, Worker};

impl Worker {
    pub(super) fn keep_prepared(&self) {
        while !self.chores.is_stopping() {
            let idle = Duration::from_secs(self.configuration().file.general.model_idle_seconds.max(1).into());
            // A prompt or a search may load the model without this thread hearing of it, so it looks now and then.
            let pause = self.library.release_if_idle(idle, || self.release_caches()).unwrap_or(idle);
            let mut waiting = self.chores.to_prepare.lock();
            if waiting.is_empty() && !self.chores.is_stopping() {
                self.chores.preparation_arrived.wait_for(&mut waiting, pause);
            }
            let workspaces = std::mem::take(&mut *waiting);
            drop(waiting);
            for workspace in &workspaces {
                std::thread::sleep(HOOK_HEAD_START);
                // Patterns are compiled at their first use, which should not be in a prompt's hook.
                self.redact("warm");
                self.library.prepare(&self.shelves(workspace));
            }
        }
    }
}
