//! Decides which runs go now: one at a time for each memory folder, few at once, and none that is blocked.

use std::path::PathBuf;

use memlamp_core::clock::{self, Millis};
use memlamp_core::history::{RunId, RunState};
use memlamp_core::model::{BlockKind, Blocked};
use memlamp_store::{Outcome, PendingRun};

use crate::{Result, blocked};

const AT_ONCE: usize = 2;

pub(super) fn nothing_to_remember() -> Outcome {
    Outcome::new(RunState::Skipped, "nothing to remember")
}

/// What the plan needs to know of a run, and asks only when it matters.
pub(super) trait Facts {
    /// Whether its project's `writer` has become "agent" since it was queued.
    fn is_left_to_agent(&mut self, run: &PendingRun) -> bool;
    fn blocked_by(&mut self, run: &PendingRun) -> Result<Option<Blocked>>;
    /// Whether the user has asked for it to be tried now, whatever other runs on its account met.
    fn is_retried(&mut self, run: &PendingRun) -> bool;
    /// Whether it would end without a model call.
    fn is_trivial(&mut self, run: &PendingRun) -> Result<bool>;
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Plan {
    pub start: Vec<RunId>,
    /// The runs that do not start, and whose state or reason changes.
    pub outcomes: Vec<(RunId, Outcome)>,
    /// When a waiting run is next due.
    pub next: Option<Millis>,
}

/// `pending` is in the order in which runs should be served. `busy` has the memory folder of each run that is under way,
/// or `None` for one that makes suggestions. Those go one at a time beside the others, so that no turn waits for them.
pub(super) fn plan(
    pending: &[PendingRun],
    mut busy: Vec<Option<PathBuf>>,
    now: Millis,
    facts: &mut impl Facts,
) -> Result<Plan> {
    // A wait that ends further off than any that is ever set comes from a clock that has jumped back.
    let waits_until = |run: &PendingRun| run.retry_at.filter(|at| (now + 1..=now + blocked::LONGEST_WAIT).contains(at));
    let is_in_outage = |run: &&PendingRun| waits_until(run).is_some() && run.blocked_by.is_some_and(blocked::is_outage);
    let outages: Vec<_> = pending.iter().filter(is_in_outage).collect();
    let mut plan = Plan { next: pending.iter().filter_map(waits_until).min(), ..Plan::default() };

    for run in pending.iter().filter(|run| waits_until(run).is_none()) {
        if facts.is_left_to_agent(run) {
            plan.outcomes.push((run.id, Outcome::new(RunState::Skipped, "writer is now \"agent\"")));
            continue;
        }
        let outage = outages.iter().find(|other| other.launch.account == run.launch.account);
        let outage = outage.filter(|_| !facts.is_retried(run)).map(|other| Outcome {
            state: RunState::Waiting,
            blocked_by: other.blocked_by,
            reason: other.reason.clone(),
        });
        let waiting = facts.blocked_by(run)?.map(|blocked| blocked::outcome(&blocked, RunState::Waiting)).or(outage);
        if waiting.as_ref().is_some_and(|outcome| outcome.blocked_by == Some(BlockKind::OverCap)) {
            plan.next = Some(plan.next.unwrap_or(Millis::MAX).min(clock::next_midnight(now)));
        }
        let outcome = match waiting {
            Some(_) if run.state == RunState::Queued && facts.is_trivial(run)? => nothing_to_remember(),
            Some(waiting) => waiting,
            None if has_room(&busy, &lane(run)) => {
                busy.push(lane(run));
                plan.start.push(run.id);
                continue;
            }
            None => Outcome::new(RunState::Queued, ""),
        };
        if (outcome.state, &outcome.reason) != (run.state, &run.reason) {
            plan.outcomes.push((run.id, outcome));
        }
    }
    Ok(plan)
}

/// What a run keeps busy.
pub(super) fn lane(run: &PendingRun) -> Option<PathBuf> {
    (!run.kind.makes_suggestions()).then(|| run.workspace.memory_dir.clone())
}

fn has_room(busy: &[Option<PathBuf>], lane: &Option<PathBuf>) -> bool {
    !busy.contains(lane) && (lane.is_none() || busy.iter().flatten().count() < AT_ONCE)
}

#[cfg(test)]
mod tests {
    use memlamp_core::clock::{DAY, MINUTE};
    use memlamp_core::history::RunKind;
    use memlamp_core::launch::Launch;
    use memlamp_core::project::Workspace;

    use super::*;

    const NOW: Millis = 20_000 * DAY;

    /// Blocks the runs with these ids, and takes the second list for trivial.
    struct Given(&'static [(RunId, BlockKind)], &'static [RunId]);

    impl Facts for Given {
        fn is_left_to_agent(&mut self, _: &PendingRun) -> bool {
            false
        }

        fn blocked_by(&mut self, run: &PendingRun) -> Result<Option<Blocked>> {
            Ok(self.0.iter().find(|(id, _)| *id == run.id).map(|(_, kind)| kind.with("")))
        }

        fn is_retried(&mut self, _: &PendingRun) -> bool {
            false
        }

        fn is_trivial(&mut self, run: &PendingRun) -> Result<bool> {
            Ok(self.1.contains(&run.id))
        }
    }

    fn queued(id: RunId, project: &str, account: &str) -> PendingRun {
        let folder = PathBuf::from(project);
        PendingRun {
            id,
            kind: RunKind::Turn,
            state: RunState::Queued,
            blocked_by: None,
            reason: String::new(),
            attempts: 0,
            outages: 0,
            retry_at: None,
            workspace: Workspace {
                root: folder.clone(),
                worktree: folder.clone(),
                config_dir: "".into(),
                memory_dir: folder,
            },
            session: None,
            host: String::new(),
            launch: Launch { account: account.to_owned(), ..Launch::default() },
        }
    }

    fn waiting(run: PendingRun, kind: BlockKind, retry_at: Millis) -> PendingRun {
        PendingRun { state: RunState::Waiting, blocked_by: Some(kind), retry_at: Some(retry_at), ..run }
    }

    fn states(plan: &Plan) -> Vec<(RunId, RunState)> {
        plan.outcomes.iter().map(|(id, outcome)| (*id, outcome.state)).collect()
    }

    #[test]
    fn each_project_has_one_run_at_a_time_and_two_go_at_once() {
        let pending = [queued(1, "a", ""), queued(2, "a", ""), queued(3, "b", ""), queued(4, "c", "")];
        assert_eq!(plan(&pending, vec![], NOW, &mut Given(&[], &[])).unwrap().start, [1, 3]);
        assert_eq!(plan(&pending, vec![Some("a".into())], NOW, &mut Given(&[], &[])).unwrap().start, [3]);
    }

    #[test]
    fn runs_for_suggestions_go_one_at_a_time_and_keep_no_turn_waiting() {
        let learning = |id, project| PendingRun { kind: RunKind::Learn, ..queued(id, project, "") };
        let pending = [learning(1, "a"), learning(2, "b"), queued(3, "a", ""), queued(4, "b", "")];
        assert_eq!(plan(&pending, vec![], NOW, &mut Given(&[], &[])).unwrap().start, [1, 3, 4]);
    }

    #[test]
    fn an_outage_holds_back_its_own_account_and_a_bad_reply_only_its_own_run() {
        let pending = [
            waiting(queued(1, "a", "work"), BlockKind::RateLimited, NOW + MINUTE),
            waiting(queued(2, "b", "home"), BlockKind::Nonsense, NOW + 2 * MINUTE),
            queued(3, "c", "work"),
            queued(4, "d", "home"),
        ];
        let plan = plan(&pending, vec![], NOW, &mut Given(&[], &[])).unwrap();
        assert_eq!((states(&plan), plan.start, plan.next), (vec![(3, RunState::Waiting)], vec![4], Some(NOW + MINUTE)));
    }

    #[test]
    fn a_blocked_run_waits_unless_it_needs_no_call_and_the_cap_is_looked_at_again_at_midnight() {
        let blocked = &[(1, BlockKind::OverCap), (2, BlockKind::OverCap)];
        let plan = plan(&[queued(1, "a", ""), queued(2, "a", "")], vec![], NOW, &mut Given(blocked, &[2])).unwrap();
        assert_eq!(states(&plan), [(1, RunState::Waiting), (2, RunState::Skipped)]);
        assert_eq!((plan.start, plan.next), (vec![], Some(clock::next_midnight(NOW))));
    }

    #[test]
    fn a_wait_that_was_set_under_a_clock_far_ahead_is_over() {
        let pending = [waiting(queued(1, "a", ""), BlockKind::RateLimited, NOW + 365 * DAY)];
        assert_eq!(plan(&pending, vec![], NOW, &mut Given(&[], &[])).unwrap().start, [1]);
    }
}
