//! Carries out one run of any kind, and settles what follows if it fails.

use memlamp_core::clock;
use memlamp_core::history::{RunKind, RunState};
use memlamp_core::model::{BlockKind, Blocked};
use memlamp_store::{Outcome, Retry};

use super::job::{Job, RunError};
use super::{learn, tidy, turn};
use crate::{Error, Result, blocked};

pub(super) fn carry_out(job: &Job) -> Result<()> {
    let work = || match job.run.kind {
        RunKind::Turn => turn::run(job),
        RunKind::Learn => learn::run(job),
        RunKind::Tidy => tidy::run(job),
        other => Err(RunError::Blocked(BlockKind::Internal.with(format!("an entry of kind {other} was queued")))),
    };
    match crate::catch_panic(work) {
        Ok(()) => succeed(job),
        Err(RunError::Requeue) => job.set_outcome(&Outcome::new(RunState::Queued, "")),
        Err(RunError::Blocked(blocked)) => {
            fail(job, &Blocked { detail: job.services.context.redact(&blocked.detail), ..blocked })
        }
        Err(RunError::Failed(error)) => {
            job.services.context.report(&error);
            let kind = if matches!(error, Error::Core(_)) { BlockKind::CannotWrite } else { BlockKind::Internal };
            fail(job, &kind.with(error.to_string()))
        }
    }
}

fn succeed(job: &Job) -> Result<()> {
    let store = job.services.context.db.writer();
    let finished = store.run(job.run.id)?;
    if finished.usage.calls > 0 {
        store.revive_failed(&job.run.launch.account)?;
    }
    job.services.sessions.lock().report(&finished);
    Ok(())
}

fn fail(job: &Job, blocked: &Blocked) -> Result<()> {
    // Turns that waited are sent together, and one of them must not take the others down with it.
    if blocked::is_about_the_request(blocked.kind) && job.services.context.db.writer().split_run(job.run.id)? {
        return job.set_outcome(&Outcome::new(RunState::Queued, ""));
    }
    let retry = blocked::retry(blocked, job.run, clock::now());
    job.services.context.db.writer().count_failure(job.run.id, blocked::is_outage(blocked.kind), retry)?;
    let state = if matches!(retry, Retry::At(_)) { RunState::Waiting } else { RunState::Failed };
    job.set_outcome(&blocked::outcome(blocked, state))
}
