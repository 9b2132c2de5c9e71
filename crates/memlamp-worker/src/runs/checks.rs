//! What the writer needs to know of the log and the user in order to settle a draft's checks.

use std::path::Path;

use memlamp_core::memory::Check;
use memlamp_ipc::CheckTrial;
use memlamp_writer::{CheckLog, CheckReport, Example, Trial};

use super::job::Job;
use crate::checks;
use crate::context::Task;

/// The hits that are looked at for examples.
const MOST_EXAMPLES: usize = 40;

impl CheckLog for Job<'_> {
    fn try_checks(&self, tried: &[Check]) -> Vec<Trial> {
        let context = &self.services.context;
        let trials = context.log_on_error(Task::TryChecks, || checks::try_checks(context, &self.run.workspace, tried));
        let untried = Trial { refusal: Some("it could not be tried on the log".to_owned()), ..Trial::default() };
        trials.map_or_else(|| vec![untried; tried.len()], |trials| trials.into_iter().map(|t| self.trial(t)).collect())
    }

    fn is_users(&self, path: &Path, check: &Check) -> bool {
        let Job { services, run, .. } = self;
        checks::is_users(&services.context, &run.workspace, path, check).unwrap_or(true)
    }
}

impl Job<'_> {
    /// Every hit counts, but a turn goes only to the account that it came from.
    fn trial(&self, CheckTrial { turns, hits, objection, .. }: CheckTrial) -> Trial {
        let (reader, count) = (self.services.context.db.reader(), hits.len());
        let may_be_sent = |row| reader.may_be_sent(row, self.run.id, &self.run.launch.account).unwrap_or(false);
        let shown = hits.into_iter().take(MOST_EXAMPLES).filter(|hit| may_be_sent(hit.row));
        let examples = shown.map(|hit| Example { prompt: hit.prompt, action: hit.excerpt }).collect();
        Trial { turns: turns as usize, hits: count, examples, refusal: objection }
    }
}

/// A run's reason, with what became of its checks. A repeat comes first, since a notification shows only the start.
pub(super) fn with_report(reason: String, report: &CheckReport) -> String {
    if *report == CheckReport::default() {
        return reason;
    }
    let reason = format!("{}.", reason.trim_end_matches('.'));
    [&report.repeats[..], &[reason], &report.losses].concat().join(" ")
}
