//! The model as the writer sees it: which one answers each step, and what is kept of its replies.

use memlamp_core::history::ModelReply;
use memlamp_core::model::{Answer, Question};
use memlamp_core::pause::Subject;
use memlamp_core::{limits, text};
use memlamp_store::RunMaterial;
use memlamp_writer::{Model, Step};

use super::job::{Job, RunError};
use super::{ask, fork};

/// The longest replies, with room for a model that thinks first. A draft may hold several whole files.
const VERDICT_TOKENS: u32 = 8_000;
const DRAFT_TOKENS: u32 = 16_000;

pub(super) struct RunModel<'a> {
    job: &'a Job<'a>,
    /// Without turns there is no conversation to fork.
    material: Option<&'a RunMaterial>,
}

impl Model for RunModel<'_> {
    type Error = RunError;

    fn ask(&mut self, step: Step, text: &str) -> Result<String, RunError> {
        if step == Step::Draft {
            self.job.services.context.db.writer().set_unforked(self.job.run.id)?;
        }
        let session_model = self.material.and_then(|material| material.turns.last()?.model.as_deref());
        let answer = ask::ask(self.job, self.question(step, text), session_model)?;
        self.keep_reply(step, &answer)?;
        answer.text.map_err(RunError::Blocked)
    }

    fn ask_in_session(&mut self, step: Step, text: &dyn Fn() -> String) -> Result<Option<String>, RunError> {
        let Some(material) = self.material else { return Ok(None) };
        let Some(fork) = fork::plan(self.job, material)? else { return Ok(None) };
        let text = text();
        let question = Question { model: &fork.model, system: "", ..self.question(step, &text) };
        let Some(answer) = ask::ask_in_fork(self.job, question, &fork)? else { return Ok(None) };
        self.keep_reply(step, &answer)?;
        fork::note_cache_use(self.job, &answer)?;
        Ok(answer.text.ok())
    }
}

impl<'a> RunModel<'a> {
    /// For a run of any kind.
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, material: None }
    }

    pub fn for_turns(job: &'a Job<'a>, material: &'a RunMaterial) -> Self {
        Self { material: Some(material), ..Self::new(job) }
    }

    /// The steps that write memories go to the drafter's model, and the others to the judge's.
    fn question<'q>(&'q self, step: Step, text: &'q str) -> Question<'q> {
        let settings = &self.job.settings;
        let (model, max_tokens) = if matches!(step, Step::Draft | Step::Revise | Step::Learn | Step::Tidy) {
            (&settings.draft_model, DRAFT_TOKENS)
        } else {
            (&settings.judge_model, VERDICT_TOKENS)
        };
        Question { model, system: step.instructions(), text, max_tokens }
    }

    /// A reply holds summaries and observations, so none is kept if a pause withholds either.
    fn keep_reply(&self, step: Step, answer: &Answer) -> crate::Result<()> {
        let Ok(reply) = &answer.text else { return Ok(()) };
        let (context, run) = (&self.job.services.context, self.job.run);
        let mut turns = self.material.iter().flat_map(|material| &material.turns);
        let is_withheld = turns.any(|turn| turn.without_summary || turn.without_observations)
            || context.ruling(&Subject::new(&run.workspace, run.session.as_deref())).withheld().any();
        if !is_withheld {
            let text = text::head_and_tail(&context.redact(reply), limits::MESSAGE).into_owned();
            let reply =
                ModelReply { step: step.name().to_owned(), prompt_version: text::digest(step.instructions()), text };
            context.db.writer().add_reply(run.id, &reply)?;
        }
        Ok(())
    }
}
