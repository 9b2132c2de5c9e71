//! Decides which runs go now: one at a time per project, few at once, and each session in its turn.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use memlamp_core::clock::{self, Millis, SECOND};
use memlamp_core::history::{Obstacle, RunId, RunState};
use memlamp_core::launch::Secrets;
use memlamp_core::pause::{Part, PauseFile};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Writer;
use memlamp_hosts::claude_code::launch;
use memlamp_ipc::Notice;
use memlamp_store::{Outcome, PendingRun, Session};
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

use super::obstacles::{self, Setback};
use super::pipeline;
use crate::Result;
use crate::state::{HOOK_HEAD_START, Worker};

const AT_ONCE: usize = 2;
/// Timers stand still while the machine sleeps, so a wait for a time of day is made of steps no longer than this.
const LONGEST_STEP: Millis = 5 * SECOND;
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Scheduler {
    woken: Notify,
    active: Mutex<HashMap<RunId, Active>>,
    one_finished: Condvar,
    /// The order in which sessions were last served. Whoever holds it keeps new runs from starting.
    served: Mutex<HashMap<String, u64>>,
    /// By account.
    secrets: Mutex<HashMap<String, Secrets>>,
}

struct Active {
    session: Session,
    cancel: watch::Sender<bool>,
}

impl Scheduler {
    pub fn wake(&self) {
        self.woken.notify_one();
    }

    /// No run starts while the result is held.
    pub fn hold(&self) -> MutexGuard<'_, HashMap<String, u64>> {
        self.served.lock()
    }

    pub fn learn_secrets(&self, account: &str, secrets: &Secrets) {
        let mut known = self.secrets.lock();
        if !secrets.0.is_empty() && !known.contains_key(account) {
            known.insert(account.to_owned(), secrets.clone());
            self.wake();
        }
    }

    /// `None` if the session needs secrets that no hook has brought to this worker.
    pub(super) fn secrets_for(&self, session: &Session) -> Option<Secrets> {
        let launch = &session.launch;
        if launch.needs_secrets { self.secrets.lock().get(&launch.account).cloned() } else { Some(Secrets::default()) }
    }

    /// Stops the chosen runs, with their model calls, and returns when they are back in the queue.
    pub fn cancel_and_wait(&self, is_chosen: impl Fn(&Session) -> bool) {
        let mut active = self.active.lock();
        let chosen: Vec<RunId> = active.iter().filter(|(_, run)| is_chosen(&run.session)).map(|(id, _)| *id).collect();
        for id in &chosen {
            active[id].cancel.send_replace(true);
        }
        self.one_finished.wait_while_for(
            &mut active,
            |active| chosen.iter().any(|id| active.contains_key(id)),
            CANCEL_PATIENCE,
        );
    }
}

impl Worker {
    pub async fn keep_schedule(self: Arc<Self>) {
        loop {
            let next = tokio::task::block_in_place(|| {
                let next_expiry = self.attempt(self.end_timed_pauses()).flatten();
                self.cancel_paused_runs();
                // Edits made during a pause wait for its end.
                if self.watcher.has_changed_folders() {
                    self.chores.folders_changed();
                }
                // After an error the queue is looked at again before long, whether or not anything wakes it.
                let next_run = self.attempt(self.start_due_runs()).unwrap_or(Some(Millis::MAX));
                self.publish_status();
                next_expiry.into_iter().chain(next_run).min()
            });
            let step = next.map(|next| Duration::from_millis((next - clock::now()).clamp(1, LONGEST_STEP) as u64));
            let woken = self.scheduler.woken.notified();
            match step {
                Some(step) => drop(tokio::time::timeout(step, woken).await),
                None => woken.await,
            }
            tokio::time::sleep(HOOK_HEAD_START).await;
        }
    }

    /// Returns when the next one runs out.
    fn end_timed_pauses(&self) -> Result<Option<Millis>> {
        if PauseFile::load(&self.paths).next_expiry().is_some_and(|end| end <= clock::now()) {
            let ended = PauseFile::edit(&self.paths, |file| file.end_expired(clock::now()))?;
            ended.into_iter().for_each(|pause| self.announce(Notice::PauseEnded(pause.into())));
        }
        Ok(PauseFile::load(&self.paths).next_expiry())
    }

    pub fn cancel_paused_runs(&self) {
        self.scheduler.cancel_and_wait(|session| self.withheld(&session.workspace, Some(&session.key)).everything);
    }

    /// Whether a refused write would be taken care of.
    pub fn runs_can_happen(&self, workspace: &Workspace) -> Result<bool> {
        let (pending, today) =
            self.store_step(|store| Ok((store.pending_runs()?, store.spend(&clock::day(clock::now()))?)))?;
        let is_stuck = |run: &PendingRun| {
            run.session.workspace.config_dir == workspace.config_dir
                && run.obstacle.is_some_and(|obstacle| obstacles::is_outage(obstacle) || obstacle == Obstacle::NoClient)
        };
        Ok(!pending.iter().any(is_stuck) && obstacles::over_cap(today, &self.settings(workspace)).is_none())
    }

    /// What keeps a model call for this session from being made at this moment.
    pub(super) fn hindrance(&self, session: &Session) -> Result<Option<Setback>> {
        let settings = self.settings(&session.workspace);
        let pauses = self.pauses_on(&session.workspace, Some(&session.key));
        let pause = pauses.iter().find(|pause| pause.part == Part::Everything);
        let today = self.store().spend(&clock::day(clock::now()))?;
        let uses_client = settings.provider_url.0.is_empty();
        let needs_secrets = uses_client || !settings.provider_key_variable.is_empty();
        let lacks = |obstacle, lacks: bool| lacks.then(|| Setback(obstacle, String::new()));
        Ok((pause.map(|pause| Setback(Obstacle::Paused, format!("recording is off {}", pause.reach.describe()))))
            .or_else(|| obstacles::cap_setback(today, &settings))
            .or_else(|| lacks(Obstacle::NoClient, uses_client && launch::program(&session.launch).is_none()))
            .or_else(|| lacks(Obstacle::NoSecret, needs_secrets && self.scheduler.secrets_for(session).is_none())))
    }

    /// Returns when a waiting run is next due.
    fn start_due_runs(self: &Arc<Self>) -> Result<Option<Millis>> {
        let mut served = self.scheduler.hold();
        // A run that finishes after this is not mistaken for a pending one, since it was active when the queue was read.
        // Nor does it make room in the middle of the queue: it wakes the scheduler, which starts from the front.
        let folder_of = |(id, run): (&RunId, &Active)| (*id, run.session.workspace.memory_dir.clone());
        let (were_active, mut busy): (Vec<RunId>, Vec<PathBuf>) =
            self.scheduler.active.lock().iter().map(folder_of).unzip();
        let (mut pending, now) = (self.reader().pending_runs()?, clock::now());
        pending.retain(|run| !were_active.contains(&run.id));
        pending.sort_by_key(|run| served.get(&run.session.key).copied());
        // A wait that ends further off than any that is ever set comes from a clock that has jumped back.
        let waits_until =
            |run: &PendingRun| run.not_before.filter(|at| (now + 1..=now + obstacles::LONGEST_WAIT).contains(at));
        let outages: Vec<_> = pending
            .iter()
            .filter(|run| waits_until(run).is_some() && run.obstacle.is_some_and(obstacles::is_outage))
            .collect();
        let mut next = pending.iter().filter_map(waits_until).min();
        let mut hindrances = HashMap::new();

        for run in pending.iter().filter(|run| waits_until(run).is_none() && self.ending.borrow().is_none()) {
            if self.settings(&run.session.workspace).writer == Writer::Agent {
                // One that has been waiting was accepted under the other setting, and `retry` can still bring it back.
                match run.state {
                    RunState::Queued => self.store().discard_run(run.id)?,
                    _ => {
                        self.store().set_outcome(run.id, &Outcome::new(RunState::Skipped, "writer is now \"agent\""))?
                    }
                }
                self.announce(Notice::Everything);
                continue;
            }
            if !hindrances.contains_key(&run.session.key) {
                hindrances.insert(&run.session.key, self.hindrance(&run.session)?);
            }
            let outage = outages.iter().find(|other| other.session.launch.account == run.session.launch.account);
            let waiting =
                hindrances[&run.session.key].as_ref().map(|setback| setback.outcome(RunState::Waiting)).or_else(|| {
                    outage.map(|other| Outcome {
                        state: RunState::Waiting,
                        obstacle: other.obstacle,
                        reason: other.reason.clone(),
                    })
                });
            if waiting.as_ref().is_some_and(|outcome| outcome.obstacle == Some(Obstacle::OverCap)) {
                next = Some(next.unwrap_or(Millis::MAX).min(clock::next_midnight(now)));
            }
            let outcome = match waiting {
                Some(_) if run.state == RunState::Queued && self.holds_nothing(run.id)? => {
                    pipeline::nothing_to_remember()
                }
                Some(waiting) => waiting,
                None if busy.len() < AT_ONCE && !busy.contains(&run.session.workspace.memory_dir) => {
                    busy.push(run.session.workspace.memory_dir.clone());
                    let order = served.values().max().map_or(0, |last| last + 1);
                    served.insert(run.session.key.clone(), order);
                    self.start(run)?;
                    continue;
                }
                None => Outcome::new(RunState::Queued, ""),
            };
            if (outcome.state, &outcome.reason) != (run.state, &run.reason) {
                self.store().set_outcome(run.id, &outcome)?;
                self.announce_run(run.id);
            }
        }
        if pending.is_empty() && were_active.is_empty() {
            served.clear();
        }
        Ok(next)
    }

    fn holds_nothing(&self, run: RunId) -> Result<bool> {
        Ok(self.configuration().signals.hold_nothing(&self.reader().material(run)?.turns))
    }

    fn start(self: &Arc<Self>, run: &PendingRun) -> Result<()> {
        // From here on, turns that end go to the session's next run.
        self.store().set_outcome(run.id, &Outcome::new(RunState::Judging, ""))?;
        let (cancel, cancelled) = watch::channel(false);
        self.scheduler.active.lock().insert(run.id, Active { session: run.session.clone(), cancel });
        self.announce_run(run.id);
        let (worker, run) = (self.clone(), run.clone());
        tokio::task::spawn_blocking(move || {
            worker.attempt(pipeline::carry_out(&worker, &run, cancelled));
            worker.scheduler.active.lock().remove(&run.id);
            worker.scheduler.one_finished.notify_all();
            worker.scheduler.wake();
        });
        Ok(())
    }
}
