//! Starts the runs that are due, each session in its turn, and cancels those that must stop.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use memlamp_core::clock::{self, Millis};
use memlamp_core::history::{RunId, RunKind, RunState};
use memlamp_core::model::Blocked;
use memlamp_core::settings::Writer;
use memlamp_store::{Outcome, PendingRun};
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::watch;

use super::job::{Job, Services};
use super::plan::{self, Facts};
use super::runner;
use crate::Result;
use crate::context::Task;

const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Scheduler {
    services: Services,
    active: Mutex<HashMap<RunId, Active>>,
    one_finished: Condvar,
    /// The order in which sessions were last served. Whoever holds it keeps new runs from starting.
    served: Mutex<HashMap<Option<String>, u64>>,
    /// The runs that the user has retried, until they start.
    retried: Mutex<HashSet<RunId>>,
}

struct Active {
    run: PendingRun,
    cancel: watch::Sender<bool>,
}

impl Scheduler {
    pub fn new(services: Services) -> Self {
        let (active, served, retried) = Default::default();
        Self { services, active, one_finished: Condvar::new(), served, retried }
    }

    /// Puts the run first, and lets it go although its account seems to be out of order.
    pub fn hurry(&self, run: RunId) {
        self.retried.lock().insert(run);
    }

    /// No run starts while the result is held.
    pub fn hold(&self) -> MutexGuard<'_, impl Sized> {
        self.served.lock()
    }

    /// Stops the chosen runs, with their model calls, and returns when they are back in the queue.
    pub fn cancel_and_wait(&self, is_chosen: impl Fn(&PendingRun) -> bool) {
        let mut active = self.active.lock();
        let chosen: Vec<RunId> = active.iter().filter(|(_, own)| is_chosen(&own.run)).map(|(id, _)| *id).collect();
        for id in &chosen {
            active[id].cancel.send_replace(true);
        }
        let is_any_left = |active: &mut HashMap<RunId, Active>| chosen.iter().any(|id| active.contains_key(id));
        self.one_finished.wait_while_for(&mut active, is_any_left, CANCEL_TIMEOUT);
    }

    pub fn cancel_paused_runs(&self) {
        self.cancel_and_wait(|run| self.services.context.is_paused(&run.workspace, run.session.as_deref()));
    }

    /// Returns when a waiting run is next due.
    pub fn start_due_runs(self: &Arc<Self>) -> Result<Option<Millis>> {
        let (context, mut served) = (&self.services.context, self.served.lock());
        // A run that finishes after this is not mistaken for a pending one, since it was active when the queue was read.
        // Nor does it make room in the middle of the queue: it wakes the ticker, which starts from the front.
        let (were_active, busy): (Vec<RunId>, _) =
            self.active.lock().iter().map(|(id, own)| (*id, plan::lane(&own.run))).unzip();
        let mut pending = context.db.reader().pending_runs()?;
        pending.retain(|run| !were_active.contains(&run.id) && !context.is_ending());
        let retried = self.retried.lock().clone();
        pending.sort_by_key(|run| (!retried.contains(&run.id), served.get(&run.session).copied()));
        let mut facts = CurrentFacts { services: &self.services, retried, blocked: HashMap::new() };
        let plan = plan::plan(&pending, busy, clock::now(), &mut facts)?;
        for (id, outcome) in &plan.outcomes {
            context.db.writer().set_outcome(*id, outcome)?;
            context.announce_run(*id);
        }
        if pending.is_empty() && were_active.is_empty() {
            served.clear();
        }
        for run in pending.into_iter().filter(|run| plan.start.contains(&run.id)) {
            let order = served.values().max().map_or(0, |last| last + 1);
            served.insert(run.session.clone(), order);
            self.start(run)?;
        }
        Ok(plan.next)
    }

    fn start(self: &Arc<Self>, run: PendingRun) -> Result<()> {
        // From here on, turns that end go to the session's next run.
        self.services.context.db.writer().set_outcome(run.id, &Outcome::new(RunState::Judging, ""))?;
        self.retried.lock().remove(&run.id);
        let (cancel, cancelled) = watch::channel(false);
        self.active.lock().insert(run.id, Active { run: run.clone(), cancel });
        self.services.context.announce_run(run.id);
        let scheduler = self.clone();
        tokio::task::spawn_blocking(move || {
            let services = &scheduler.services;
            let job = Job { services, run: &run, settings: services.context.settings(&run.workspace), cancelled };
            services.context.log_on_error(Task::FinishRun, || runner::carry_out(&job));
            scheduler.active.lock().remove(&run.id);
            scheduler.one_finished.notify_all();
            services.context.wakeups.tick();
        });
        Ok(())
    }
}

struct CurrentFacts<'a> {
    services: &'a Services,
    retried: HashSet<RunId>,
    /// By session. All runs of one are blocked alike.
    blocked: HashMap<String, Option<Blocked>>,
}

impl Facts for CurrentFacts<'_> {
    fn is_left_to_agent(&mut self, run: &PendingRun) -> bool {
        run.kind == RunKind::Turn && self.services.context.settings(&run.workspace).writer == Writer::Agent
    }

    fn blocked_by(&mut self, run: &PendingRun) -> Result<Option<Blocked>> {
        let Some(session) = &run.session else { return self.services.accounts.blocked_by(run) };
        if !self.blocked.contains_key(session) {
            self.blocked.insert(session.clone(), self.services.accounts.blocked_by(run)?);
        }
        Ok(self.blocked[session].clone())
    }

    fn is_retried(&mut self, run: &PendingRun) -> bool {
        self.retried.contains(&run.id)
    }

    fn is_trivial(&mut self, run: &PendingRun) -> Result<bool> {
        let context = &self.services.context;
        Ok(run.kind == RunKind::Turn
            && context.configuration().signals.is_trivial(&context.db.reader().material(run.id)?.turns))
    }
}
