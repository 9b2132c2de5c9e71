//! Tries the checks that a model suggests on the project's log, as those of a draft are tried.

use memlamp_core::memory::{Check, Document};
use memlamp_core::suggestion::{FileEdit, SuggestedChange};

use super::job::Job;
use crate::{Result, checks};

/// The same changes in the same order, without the new checks that would fire too often or fit no file.
pub(super) fn without_refused_checks(job: &Job, mut changes: Vec<SuggestedChange>) -> Result<Vec<SuggestedChange>> {
    let new: Vec<Vec<Check>> = changes.iter().map(new_checks).collect();
    if new.iter().all(Vec::is_empty) {
        return Ok(changes);
    }
    let trials = checks::try_checks(&job.services.context, &job.run.workspace, &new.concat())?;
    let is_refused = |check: &Check| trials.iter().any(|trial| trial.check.id == check.id && trial.objection.is_some());
    for (change, new) in changes.iter_mut().zip(&new).filter(|(_, new)| new.iter().any(is_refused)) {
        let Some(FileEdit { after: Some(after), .. }) = change.files.first_mut() else { continue };
        let mut document = Document::parse(after);
        let mut kept = document.checks();
        kept.retain(|check| !(new.contains(check) && is_refused(check)));
        document.set_checks(&kept)?;
        *after = document.render();
    }
    Ok(changes)
}

/// Those of the first file that none of the files had before.
fn new_checks(change: &SuggestedChange) -> Vec<Check> {
    let checks_of = |text: &Option<String>| Document::parse(text.as_deref().unwrap_or_default()).checks();
    let known: Vec<Check> = change.files.iter().flat_map(|file| checks_of(&file.before)).collect();
    let mut new = change.files.first().map(|file| checks_of(&file.after)).unwrap_or_default();
    new.retain(|check| !known.iter().any(|known| known.id == check.id));
    new
}
