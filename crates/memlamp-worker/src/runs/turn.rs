//! A run over a session's turns: judge, draft, vet, and write or hold.

use std::path::PathBuf;

use memlamp_core::history::RunState;
use memlamp_core::log::LogKind;
use memlamp_core::model::BlockKind;
use memlamp_core::pause::Subject;
use memlamp_store::{Finding, Outcome, RunMaterial};
use memlamp_writer::Drafted;

use super::case::{self, DraftCase};
use super::job::{Job, RunError};
use super::model::RunModel;
use super::plan::nothing_to_remember;
use crate::intake::Dialogs;
use crate::{Error, history};

/// A file may change while a draft is in flight, or the drafter may pick one that it was not shown.
const DRAFTS: usize = 3;

enum Attempt {
    Finished,
    /// Draft again, with these files shown as well.
    Again(Vec<PathBuf>),
}

pub(super) fn run(job: &Job) -> Result<(), RunError> {
    let context = &job.services.context;
    Dialogs { context, accounts: &job.services.accounts }.take_in(Some(job.run.id))?;
    let (material, finding) = {
        let reader = context.db.reader();
        (reader.material(job.run.id)?, reader.finding(job.run.id)?)
    };
    let finding = match finding {
        None if context.configuration().signals.is_trivial(&material.turns) => None,
        None => judge(job, &material)?,
        judged => judged,
    };
    let Some(finding) = finding else { return Ok(job.set_outcome(&nothing_to_remember())?) };
    context.db.writer().set_finding(job.run.id, &finding)?;
    job.set_outcome(&Outcome::new(RunState::Drafting, finding.words.as_deref().unwrap_or_default()))?;
    let mut must_show = Vec::new();
    for _ in 0..DRAFTS {
        match draft_and_write(job, &material, &finding, &must_show)? {
            Attempt::Finished => return Ok(()),
            Attempt::Again(files) => must_show.extend(files),
        }
    }
    Err(RunError::Blocked(BlockKind::CannotWrite.with("they kept changing while the draft was being made")))
}

/// `None` if there is nothing to remember.
fn judge(job: &Job, material: &RunMaterial) -> Result<Option<Finding>, RunError> {
    let (context, session) = (&job.services.context, &material.session);
    let mut model = RunModel::for_turns(job, material);
    let verdict = context.configuration().writer().judge(&case::for_judge(job, material)?, &mut model);
    let verdict = verdict.map_err(RunError::from_writer)?;
    job.ensure_wanted()?;
    let now = context.ruling(&Subject::new(&session.workspace, Some(&session.key))).withheld();
    let is_withheld = |kind| match kind {
        LogKind::Summary => now.summaries || material.turns.iter().any(|turn| turn.without_summary),
        _ => now.observations || material.turns.iter().any(|turn| turn.without_observations),
    };
    let notes: Vec<_> = verdict.notes.into_iter().filter(|note| !is_withheld(note.kind)).collect();
    context.db.writer().add_notes(material, &notes)?;
    context.wakeups.chore(|due| due.log = true);
    Ok(verdict.is_update.then_some(Finding { words: verdict.to_save }))
}

fn draft_and_write(
    job: &Job,
    material: &RunMaterial,
    finding: &Finding,
    must_show: &[PathBuf],
) -> Result<Attempt, RunError> {
    let (services, configuration) = (job.services, job.services.context.configuration());
    let to_save = finding.words.as_deref();
    let draft_case = DraftCase::read(job, material, to_save, must_show)?;
    let drafted = configuration.writer().draft(&draft_case.case, to_save, &mut RunModel::for_turns(job, material));
    let mut plan = match drafted.map_err(RunError::from_writer)? {
        Drafted::NeedsFiles(files) => return Ok(Attempt::Again(files)),
        Drafted::Plan(plan) => plan,
    };
    plan.concerns.extend(draft_case.concerns_of_others(job, &plan)?);
    let model = &mut RunModel::for_turns(job, material);
    let checks = configuration.writer().settle_checks(&draft_case.case, &mut plan, job, model);
    let writing = services.history.writing();
    job.ensure_wanted()?;
    let changed_since = draft_case.changed_since(&plan);
    if !changed_since.is_empty() {
        return Ok(Attempt::Again(changed_since));
    }
    let changes = draft_case.changes(job, plan.edits)?;
    let hold_all = job.settings.hold_all.then(|| "runs.hold_all is on".to_owned());
    let concern = Some(plan.concerns.join("; ")).filter(|concern| !concern.is_empty()).or(hold_all);
    if let Some(why) = plan.declined.filter(|_| changes.is_empty()) {
        job.set_outcome(&Outcome::new(RunState::Skipped, format!("nothing to remember: {why}")))?;
    } else if changes.is_empty() && configuration.signals.must_be_drafted(draft_case.case.events()) {
        let reason = "nothing to remember: the drafter saw the request, and changed nothing";
        job.set_outcome(&Outcome::new(RunState::Skipped, reason))?;
    } else if changes.is_empty() {
        job.set_outcome(&nothing_to_remember())?;
    } else if let Some(concern) = concern {
        writing.take_in_before(Some(&job.run.workspace), &changes)?;
        writing.hold(&changes, &concern, |_| Ok(job.run.id))?;
    } else {
        let reason = to_save.map_or_else(|| history::describe(&changes), str::to_owned);
        let reason = super::checks::with_report(reason, &checks);
        match writing.write_run(job.run.id, changes, &reason) {
            Err(Error::Core(memlamp_core::Error::Changed(_))) => return Ok(Attempt::Again(Vec::new())),
            written => written?,
        };
        services.catalog.watcher.watch_memory_folders(&job.run.workspace);
        services.sessions.lock().tell(&material.session.key, checks.repeats);
    }
    Ok(Attempt::Finished)
}
