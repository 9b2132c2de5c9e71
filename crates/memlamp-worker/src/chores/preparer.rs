//! Has a project's indexes and vectors ready before its next prompt, and lets them go when nobody has asked for long.

use std::time::{Duration, Instant};

use crate::allocator;
use crate::catalog::Catalog;
use crate::checks::Checks;
use crate::context::{Context, HOOK_HEAD_START, Task};

/// A project with a backlog of embedding takes turns of this length with the others.
const TURN: Duration = Duration::from_secs(2);

pub(super) fn keep_prepared(context: &Context, catalog: &Catalog, checks: &Checks) {
    while !context.is_ending() {
        let idle = Duration::from_secs(context.configuration().file.general.model_idle_seconds.max(1).into());
        let release = catalog.index.release_if_idle(idle);
        if release.freed_something {
            checks.release();
            catalog.release();
            context.log_on_error(Task::Prepare, || context.release_caches());
            allocator::return_freed_memory();
        }
        // A prompt or a search may load the model without this thread hearing of it, so it looks now and then.
        for workspace in context.wakeups.wait_for_preparation(release.next.unwrap_or(idle)) {
            std::thread::sleep(HOOK_HEAD_START);
            context.log_on_error(Task::Prepare, || {
                // Patterns are compiled at their first use, which should not be in a prompt's hook.
                context.redact("warm");
                checks.prepare(&workspace)?;
                let indexes = catalog.indexes(&workspace);
                catalog.rule_lists.prepare(&workspace, &indexes);
                if !catalog.index.prepare(&indexes, Instant::now() + TURN) {
                    context.wakeups.prepare(Some(&workspace));
                }
                Ok(())
            });
        }
    }
}
