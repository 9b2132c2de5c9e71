//! A run that has a model read a project's memories, and suggest how to tidy them.

use memlamp_core::history::RunState;
use memlamp_core::text;
use memlamp_store::Outcome;

use super::job::{Job, RunError};
use super::model::RunModel;
use super::suggested_checks::without_refused_checks;
use crate::{blocked, inbox};

/// The user has had the suggestions that need no model, so a model that fails ends the run and nothing waits for it.
pub(super) fn run(job: &Job) -> Result<(), RunError> {
    let (services, workspace) = (job.services, &job.run.workspace);
    let (context, configuration) = (&services.context, services.context.configuration());
    job.ensure_wanted()?;
    let files = inbox::unclaimed_files(context, &services.catalog, workspace)?;
    let mut suggested = 0;
    for batch in memlamp_writer::in_batches(&files) {
        let changes = match configuration.writer().tidy(&batch, &mut RunModel::new(job)).map_err(RunError::from_writer)
        {
            Err(RunError::Blocked(cause)) => {
                let cause = cause.kind.with(context.redact(&cause.detail));
                return Ok(job.set_outcome(&blocked::outcome(&cause, RunState::Skipped))?);
            }
            changes => changes?,
        };
        let changes = without_refused_checks(job, changes)?;
        let writing = services.history.writing();
        job.ensure_wanted()?;
        suggested += inbox::offer(context, &writing, workspace, changes)? as usize;
    }
    let (read, made) =
        (text::count(files.len(), "memory", "memories"), text::count(suggested, "suggestion", "suggestions"));
    Ok(job.set_outcome(&Outcome::new(RunState::Skipped, format!("Read {read}, and made {made}")))?)
}
