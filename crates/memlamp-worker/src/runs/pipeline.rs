//! One run, from its turns to its outcome.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use memlamp_core::clock;
use memlamp_core::history::{Obstacle, RunId, RunState, Usage};
use memlamp_core::log::LogKind;
use memlamp_core::settings::Settings;
use memlamp_store::{Outcome, PendingRun, RunMaterial};
use tokio::sync::watch;

use super::check::{self, Checked};
use super::memories::Memories;
use super::model::{Answer, Model, OpenAiCompatible, OwnClient, Question};
use super::obstacles::{self, Retry, Setback};
use super::replies::{self, Draft};
use super::{fork, request};
use crate::Error;
use crate::state::Worker;

/// A file may change while a draft is in flight, or the drafter may pick one that it was not shown.
const DRAFTS: usize = 3;

pub(super) fn nothing_to_remember() -> Outcome {
    Outcome::new(RunState::Skipped, "nothing to remember")
}

/// Why a run stopped short of an outcome.
pub(super) enum Halt {
    /// It goes back to the queue, and this does not count against it.
    Requeue,
    Setback(Setback),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub(super) fn nonsense(detail: impl Into<String>) -> Halt {
    Halt::Setback(Setback(Obstacle::Nonsense, detail.into()))
}

pub(super) struct Job<'a> {
    pub worker: &'a Worker,
    pub id: RunId,
    pub material: RunMaterial,
    pub settings: Settings,
    pub cancelled: watch::Receiver<bool>,
}

pub(super) fn carry_out(worker: &Worker, run: &PendingRun, cancelled: watch::Receiver<bool>) -> crate::Result<()> {
    let material = worker.reader().material(run.id);
    let settings = worker.settings(&run.session.workspace);
    let job = material.map(|material| Job { worker, id: run.id, material, settings, cancelled });
    // A bug that one run's text sets off must fail that run, and not leave its project waiting for ever.
    let work = |job: Job| {
        let caught = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job.work()));
        caught.unwrap_or_else(|_| Err(Error::Refused("memlamp met a bug of its own".to_owned()).into()))
    };
    let setback = match job.map_err(Halt::from).and_then(work) {
        Ok(()) => {
            let finished = worker.store().run(run.id)?;
            if finished.usage.calls > 0 {
                worker.store().revive_failed(&run.session.launch.account)?;
            }
            worker.sessions.lock().report(&finished);
            return Ok(());
        }
        Err(Halt::Requeue) => return set_outcome(worker, run.id, &Outcome::new(RunState::Queued, "")),
        Err(Halt::Setback(Setback(obstacle, detail))) => Setback(obstacle, worker.redact(&detail)),
        Err(Halt::Error(error)) => {
            worker.report(&error);
            Setback(Obstacle::CannotWrite, error.to_string())
        }
    };
    let (state, not_before) = match obstacles::retry(setback.0, run) {
        Retry::After(wait) => (RunState::Waiting, Some(clock::now() + wait)),
        Retry::WhenCallsWork => (RunState::Failed, None),
        Retry::Never => (RunState::Failed, Some(0)),
    };
    worker.store().count_attempt(run.id, obstacles::is_outage(setback.0), not_before)?;
    set_outcome(worker, run.id, &setback.outcome(state))
}

fn set_outcome(worker: &Worker, run: RunId, outcome: &Outcome) -> crate::Result<()> {
    worker.store().set_outcome(run, outcome)?;
    worker.announce_run(run);
    Ok(())
}

impl Job<'_> {
    fn work(&self) -> Result<(), Halt> {
        let to_save = match &self.material.to_save {
            Some(to_save) => Some(to_save.clone()),
            None if self.worker.configuration().signals.hold_nothing(&self.material.turns) => None,
            None => self.judge()?,
        };
        let Some(to_save) = to_save else { return self.finish(&nothing_to_remember()) };
        self.worker.store().set_to_save(self.id, &to_save)?;
        self.finish(&Outcome::new(RunState::Drafting, &to_save))?;
        let mut must_show = Vec::new();
        for _ in 0..DRAFTS {
            if self.draft_and_write(&to_save, &mut must_show)? {
                return Ok(());
            }
        }
        Err(Halt::Setback(Setback(
            Obstacle::CannotWrite,
            "they kept changing while the draft was being made".to_owned(),
        )))
    }

    fn finish(&self, outcome: &Outcome) -> Result<(), Halt> {
        Ok(set_outcome(self.worker, self.id, outcome)?)
    }

    /// Returns what to save, if the run goes on to a draft.
    fn judge(&self) -> Result<Option<String>, Halt> {
        let (worker, session) = (self.worker, &self.material.session);
        let memories = Memories::read(worker, &self.material, "")?;
        let refused = worker.reader().lately_refused(&session.workspace, 5)?;
        let text = request::for_judge(&self.material, &memories, &refused, &worker.configuration());
        let answer = self.ask_plainly(&self.settings.judge_model, request::JUDGE_PROMPT, &text)?;
        let must_draft = worker.configuration().signals.must_be_drafted(&self.material.turns);
        let verdict = match replies::verdict(&answer, &worker.configuration().redactor) {
            Err(_) if must_draft => replies::Verdict::default(),
            verdict => verdict.map_err(nonsense)?,
        };
        self.ensure_wanted()?;
        let (now, turns) = (worker.withheld(&session.workspace, Some(&session.key)), &self.material.turns);
        let is_withheld = |kind| match kind {
            LogKind::Summary => now.summaries || turns.iter().any(|turn| turn.without_summary),
            _ => now.observations || turns.iter().any(|turn| turn.without_observations),
        };
        let notes: Vec<_> = verdict.notes.into_iter().filter(|note| !is_withheld(note.kind)).collect();
        worker.store().add_notes(self.id, &self.material, &notes)?;
        worker.chores.log_grew();
        Ok(verdict.to_save.or_else(|| must_draft.then(String::new)))
    }

    /// Says whether the run has its outcome. If not, it is drafted again with `must_show` before the drafter.
    fn draft_and_write(&self, to_save: &str, must_show: &mut Vec<PathBuf>) -> Result<bool, Halt> {
        let worker = self.worker;
        let mut memories = Memories::read(worker, &self.material, to_save)?;
        memories.choose_shown(must_show);
        let draft = self.draft(to_save, &memories)?;
        let writing = worker.writing();
        self.ensure_wanted()?;
        let (changes, concern) = match check::check(self, draft, &memories, must_show)? {
            Checked::Again(paths) => {
                must_show.extend(paths);
                return Ok(false);
            }
            Checked::Changes(changes, concern) => (writing.with_index(changes)?, concern),
        };
        if changes.is_empty() && worker.configuration().signals.must_be_drafted(&self.material.turns) {
            self.finish(&Outcome::new(
                RunState::Skipped,
                "nothing to remember: the drafter saw the request, and changed nothing",
            ))?;
        } else if changes.is_empty() {
            self.finish(&nothing_to_remember())?;
        } else if let Some(concern) =
            concern.or_else(|| self.settings.hold_all.then(|| "runs.hold_all is on".to_owned()))
        {
            worker.store().set_changes(self.id, &changes)?;
            self.finish(&Outcome::new(RunState::Held, concern))?;
        } else {
            let described = || check::describe(&changes);
            match writing.write_run(
                self.id,
                &changes,
                &if to_save.is_empty() { described() } else { to_save.to_owned() },
            ) {
                Err(Error::Core(memlamp_core::Error::Changed(_))) => return Ok(false),
                written => written?,
            };
            worker.attend(&self.material.session.workspace);
        }
        Ok(true)
    }

    fn draft(&self, to_save: &str, memories: &Memories) -> Result<Draft, Halt> {
        let configuration = self.worker.configuration();
        if let Some(fork) = fork::plan(self) {
            let text = request::for_fork(&self.material, memories, to_save, &configuration);
            let launch = &self.material.session.launch;
            let answer = self.ask(
                &OwnClient { launch, fork: Some(&fork) },
                Question { model: &fork.model, system: "", text: &text },
                true,
            )?;
            fork::note_cache_use(self, &answer)?;
            // A fork that goes wrong in any way, as by reaching for a tool, is no reason to lose the memory.
            if let Some(draft) = answer.text.ok().and_then(|text| replies::draft(&text).ok()) {
                return Ok(draft);
            }
        }
        let text = request::for_drafter(&self.material, memories, to_save, &configuration);
        replies::draft(&self.ask_plainly(&self.settings.draft_model, request::DRAFT_PROMPT, &text)?).map_err(nonsense)
    }

    fn ask_plainly(&self, model: &str, system: &str, text: &str) -> Result<String, Halt> {
        let (launch, question) = (&self.material.session.launch, Question { model, system, text });
        let answer = match self.settings.provider_url.0.as_str() {
            "" => self.ask(&OwnClient { launch, fork: None }, question, false)?,
            url => self.ask(
                &OpenAiCompatible { url, key_variable: &self.settings.provider_key_variable, launch },
                question,
                false,
            )?,
        };
        answer.text.map_err(Halt::Setback)
    }

    /// Every model call is made here: never during a pause or past the cap, and never for longer than the timeout.
    fn ask(&self, model: &impl Model, question: Question, is_fork: bool) -> Result<Answer, Halt> {
        let (worker, session) = (self.worker, &self.material.session);
        if *self.cancelled.borrow() || worker.hindrance(session)?.is_some() {
            return Err(Halt::Requeue);
        }
        let secrets = worker.scheduler.secrets_for(session).unwrap_or_default();
        let timeout = Duration::from_secs(self.settings.timeout_seconds.max(1).into());
        let (start, mut cancelled) = (Instant::now(), self.cancelled.clone());
        let answer = tokio::runtime::Handle::current().block_on(async {
            tokio::select! {
                answer = tokio::time::timeout(timeout, model.ask(question, &secrets, &worker.paths, timeout)) => Some(answer),
                _ = cancelled.wait_for(|cancelled| *cancelled) => None,
            }
        });
        let hung = || Answer::failure(Obstacle::Hung, format!("no answer in {} s", timeout.as_secs()));
        let answer = answer.map(|answer| answer.unwrap_or_else(|_| hung()));
        // A call that was cut short may have been billed all the same.
        let usage = Usage { calls: 1, ..answer.as_ref().map(|answer| answer.usage).unwrap_or_default() };
        let name = answer.as_ref().and_then(|answer| answer.model.as_deref()).unwrap_or(question.model);
        worker.store().add_call(self.id, name, is_fork, usage, start.elapsed().as_millis() as clock::Millis)?;
        answer.ok_or(Halt::Requeue)
    }

    /// A pause may have begun since the call was made.
    fn ensure_wanted(&self) -> Result<(), Halt> {
        let session = &self.material.session;
        let is_paused = self.worker.withheld(&session.workspace, Some(&session.key)).everything;
        if is_paused || *self.cancelled.borrow() { Err(Halt::Requeue) } else { Ok(()) }
    }
}
