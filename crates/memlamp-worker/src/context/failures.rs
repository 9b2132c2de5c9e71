//! The failures of work that nobody waits for, kept for the status to show.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use memlamp_ipc::{Problem, ProblemKind};
use parking_lot::Mutex;

use crate::Error;

/// Some tasks are not tried again for long, and an old failure says little about the present.
const SHOWN_FOR: Duration = Duration::from_secs(60 * 60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Task {
    StoreEvent,
    EmptySpool,
    ReadDialogs,
    Recall,
    RunChecks,
    CountStops,
    TryChecks,
    TakeInEdits,
    RollBack,
    Recover,
    Scrub,
    RefreshPlugin,
    Schedule,
    FinishRun,
    TidyPauses,
    RecordUses,
    IndexLog,
    Checkpoint,
    Upkeep,
    Learn,
    Prepare,
}

impl Task {
    /// The words that follow "memlamp could not" in the status.
    fn describe(self) -> &'static str {
        match self {
            Self::StoreEvent => "store an event",
            Self::EmptySpool => "log the events in the spool",
            Self::ReadDialogs => "log what was typed in dialogs",
            Self::Recall => "answer a hook",
            Self::RunChecks => "evaluate the checks",
            Self::TryChecks => "try a check on the log",
            Self::CountStops => "count what a check stopped",
            Self::TakeInEdits => "record an edit to a memory file",
            Self::RollBack => "take back an unfinished write",
            Self::Recover => "bring back a database that was set aside",
            Self::Scrub => "finish the last purge",
            Self::RefreshPlugin => "bring its plugin up to date",
            Self::Schedule => "start the runs that are due",
            Self::FinishRun => "record how a run ended",
            Self::TidyPauses => "update the pause file",
            Self::RecordUses => "note which memories were used",
            Self::IndexLog => "index the log",
            Self::Checkpoint => "make a checkpoint of the database",
            Self::Upkeep => "clear away old rows",
            Self::Learn => "look whether there are new prompts to learn from",
            Self::Prepare => "prepare a project's memories",
        }
    }
}

#[derive(Default)]
pub(crate) struct Failures(Mutex<BTreeMap<Task, (String, Instant)>>);

impl Failures {
    /// Notes how the task last ended, and says whether it has begun or ceased to fail.
    pub(super) fn set(&self, task: Task, error: Option<&Error>) -> bool {
        let mut failures = self.0.lock();
        match error {
            Some(error) => failures.insert(task, (error.to_string(), Instant::now())).is_none(),
            None => failures.remove(&task).is_some(),
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        let mut failures = self.0.lock();
        failures.retain(|task, (_, at)| *task == Task::StoreEvent || at.elapsed() < SHOWN_FOR);
        let problem = |(task, (error, _)): (&Task, &(String, Instant))| match task {
            Task::StoreEvent => Problem::storage(error),
            _ => Problem {
                kind: ProblemKind::Background,
                message: format!("memlamp could not {}: {error}", task.describe()),
                remedy: "Run `memlamp doctor`.".to_owned(),
            },
        };
        failures.iter().map(problem).collect()
    }
}
