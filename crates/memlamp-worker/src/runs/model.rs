//! Every model call is made here: never during a pause or past the cap, and never for longer than the timeout.

use std::time::{Duration, Instant};

use memlamp_core::history::{ModelReply, Usage};
use memlamp_core::launch::Secrets;
use memlamp_core::model::{Answer, BlockKind, Question};
use memlamp_core::pause::Subject;
use memlamp_core::{clock, limits, paths, text};
use memlamp_endpoints::OpenAiCompatible;
use memlamp_hosts::{Fork, ModelCall};
use memlamp_store::RunMaterial;
use memlamp_writer::{Model, Step};

use super::fork;
use super::job::{Job, RunError};
use crate::child;

/// Answers a run's questions through `provider.url`, or else through the host of its session, on that session's account.
pub(super) struct RunModel<'a> {
    job: &'a Job<'a>,
    material: &'a RunMaterial,
}

impl Model for RunModel<'_> {
    type Error = RunError;

    fn ask(&mut self, step: Step, text: &str) -> Result<String, RunError> {
        let model = match step {
            Step::Judge => &self.job.settings.judge_model,
            Step::Draft => &self.job.settings.draft_model,
        };
        self.call(step, Question { model, system: step.instructions(), text }, None)?.text.map_err(RunError::Blocked)
    }

    fn ask_in_session(&mut self, step: Step, text: &dyn Fn() -> String) -> Result<Option<String>, RunError> {
        let Some(fork) = fork::plan(self.job, self.material)? else { return Ok(None) };
        let answer = self.call(step, Question { model: &fork.model, system: "", text: &text() }, Some(&fork))?;
        fork::note_cache_use(self.job, &answer)?;
        Ok(answer.text.ok())
    }
}

impl<'a> RunModel<'a> {
    pub fn for_turns(job: &'a Job<'a>, material: &'a RunMaterial) -> Self {
        Self { job, material }
    }

    fn call(&self, step: Step, question: Question, fork: Option<&Fork>) -> Result<Answer, RunError> {
        let Job { services, run, settings, cancelled } = self.job;
        if *cancelled.borrow() || services.accounts.blocked_by(run)?.is_some() {
            return Err(RunError::Requeue);
        }
        let secrets = services.accounts.secrets(&run.launch).unwrap_or_default();
        let timeout = Duration::from_secs(settings.timeout_seconds.max(1).into());
        let asking = async {
            match settings.provider_url.0.as_str() {
                "" => self.ask_host(&ModelCall { launch: &run.launch, secrets: &secrets, question, fork }).await,
                _ => self.ask_endpoint(question, &secrets, timeout).await,
            }
        };
        let (start, mut cancelled) = (Instant::now(), cancelled.clone());
        let answer = tokio::runtime::Handle::current().block_on(async {
            tokio::select! {
                answer = tokio::time::timeout(timeout, asking) => Some(answer),
                _ = cancelled.wait_for(|cancelled| *cancelled) => None,
            }
        });
        let hung = || BlockKind::Hung.with(format!("no answer in {} s", timeout.as_secs())).into();
        let answer: Option<Answer> = answer.map(|answer| answer.unwrap_or_else(|_| hung()));
        // A call that was cut short may have been billed all the same.
        let usage = Usage { calls: 1, ..answer.as_ref().map(|answer| answer.usage).unwrap_or_default() };
        let name = answer.as_ref().and_then(|answer| answer.model.as_deref()).unwrap_or(question.model);
        let duration = start.elapsed().as_millis() as clock::Millis;
        services.context.db.writer().add_call(run.id, name, fork.is_some(), usage, duration)?;
        let answer = answer.ok_or(RunError::Requeue)?;
        if let Ok(reply) = &answer.text {
            self.keep_reply(step, reply)?;
        }
        Ok(answer)
    }

    /// A reply holds summaries and observations, so none is kept if a pause withholds either.
    fn keep_reply(&self, step: Step, reply: &str) -> crate::Result<()> {
        let (context, run) = (&self.job.services.context, self.job.run);
        let is_withheld = self.material.turns.iter().any(|turn| turn.without_summary || turn.without_observations)
            || context.ruling(&Subject::new(&run.workspace, run.session.as_deref())).withheld().any();
        if !is_withheld {
            let text = text::head_and_tail(&context.redact(reply), limits::MESSAGE).into_owned();
            let reply =
                ModelReply { step: step.name().to_owned(), prompt_version: text::digest(step.instructions()), text };
            context.db.writer().add_reply(run.id, &reply)?;
        }
        Ok(())
    }

    /// Dropping the future ends the child.
    async fn ask_host(&self, call: &ModelCall<'_>) -> Answer {
        let (host, neutral) = (memlamp_hosts::by_id(&self.job.run.host), self.job.services.context.paths.neutral());
        let Some(program) = host.program(call.launch) else { return BlockKind::NoClient.with(host.name()).into() };
        // A host applies the settings of the folder that it runs in, key helper and all.
        let _ = paths::create_private(&neutral);
        let mut command = host.model_command(&program, call);
        command.current_dir(neutral).env(memlamp_hosts::CHILD_VARIABLE, "1");
        match child::run(command, call.question.text).await {
            Ok((output, errors)) => host.model_answer(&output, &errors),
            Err(error) => BlockKind::Unavailable.with(format!("{}: {error}", program.display())).into(),
        }
    }

    /// The request blocks, so it gets a thread that nothing waits for once the call is cancelled.
    async fn ask_endpoint(&self, question: Question<'_>, secrets: &Secrets, timeout: Duration) -> Answer {
        let Job { run, settings, .. } = self.job;
        let endpoint = OpenAiCompatible {
            url: settings.provider_url.0.clone(),
            key_variable: settings.provider_key_variable.clone(),
            variables: run.launch.variables.clone().into_iter().chain(secrets.0.clone()).collect(),
        };
        let [model, system, text] = [question.model, question.system, question.text].map(str::to_owned);
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            sender.send(endpoint.ask(Question { model: &model, system: &system, text: &text }, timeout))
        });
        receiver.await.unwrap_or_else(|_| BlockKind::Internal.with("the request's thread failed").into())
    }
}
