//! Every model call is made here, for a run of any kind: never during a pause or past the cap, never for longer than
//! the timeout, and always counted.

use std::path::Path;
use std::time::{Duration, Instant};

use memlamp_core::history::Usage;
use memlamp_core::launch::Secrets;
use memlamp_core::model::{Answer, BlockKind, Fork, Question, SESSION_MODEL};
use memlamp_core::price::{Price, Tokens};
use memlamp_core::settings::Settings;
use memlamp_core::{clock, paths};
use memlamp_endpoints::OpenAiCompatible;
use memlamp_hosts::ModelCall;

use super::job::{Job, RunError};
use crate::accounts::Route;
use crate::child;
use crate::live::Unanswered;

/// A call that is cut short reports no usage, and may be billed all the same. These give an estimate.
const BYTES_PER_TOKEN: usize = 4;
const OUTPUT_TOKENS_PER_SECOND: u64 = 50;

/// How one call ended.
enum Ending {
    Answered(Answer),
    TimedOut,
    Cancelled,
    Unanswered(Unanswered),
}

/// Asks on the run's account. If that lacks one of the default models, the session's own stands in: `session_model`,
/// or else whichever the host would choose.
pub(super) fn ask(job: &Job, question: Question, session_model: Option<&str>) -> Result<Answer, RunError> {
    let (accounts, launch, defaults) = (&job.services.accounts, &job.run.launch, Settings::default());
    let stand_in = Question { model: session_model.unwrap_or(SESSION_MODEL), ..question };
    let is_default = [defaults.judge_model, defaults.draft_model].iter().any(|model| model == question.model);
    if !job.settings.provider_url.0.is_empty() {
        return ask_by_any_route(job, question);
    }
    let model = memlamp_hosts::by_id(&job.run.host).model_for(question.model, launch);
    let Some(model) = model.filter(|model| !accounts.lacks_model(launch, model)) else {
        return ask_by_any_route(job, stand_in);
    };
    let question = Question { model: &model, ..question };
    let first = ask_by_any_route(job, question)?;
    if !is_default || !first.may_lack_model() {
        return Ok(first);
    }
    let second = ask_by_any_route(job, stand_in)?;
    if second.text.is_ok() {
        accounts.note_missing_model(launch, question.model);
    }
    Ok(second)
}

/// Asks at the end of a conversation, in the live session that it belongs to. `None` if that gave no answer.
pub(super) fn ask_in_fork(job: &Job, question: Question, fork: &Fork) -> Result<Option<Answer>, RunError> {
    let Some(session) = job.services.accounts.own_session(job.run) else { return Ok(None) };
    Ok(call(job, &Route::Session(session), question, Some(fork))?.ok())
}

/// A session that ends or cannot make the call leaves it to the next route.
fn ask_by_any_route(job: &Job, question: Question) -> Result<Answer, RunError> {
    let mut is_second_try = false;
    loop {
        let route = job.services.accounts.route(job.run, &job.settings)?;
        match call(job, &route, question, None)? {
            Ok(answer) => return Ok(answer),
            Err(_) if is_second_try => return Ok(BlockKind::Unavailable.with("the session could not make it").into()),
            Err(_) => is_second_try = true,
        }
    }
}

/// Makes one call, and charges it to the run.
fn call(
    job: &Job,
    route: &Route,
    question: Question,
    fork: Option<&Fork>,
) -> Result<Result<Answer, Unanswered>, RunError> {
    let Job { services, run, settings, cancelled } = job;
    if *cancelled.borrow() || matches!(route, Route::Nobody(_)) || services.accounts.blocked_by(run)?.is_some() {
        return Err(RunError::Requeue);
    }
    let (start, timeout) = (Instant::now(), Duration::from_secs(settings.timeout_seconds.max(1).into()));
    let ending = wait_for_ending(job, send(job, route, question, fork, timeout), timeout);
    let usage = match &ending {
        Ending::Answered(answer) => Some(answer.usage),
        Ending::Unanswered(Unanswered::Unable) => None,
        _ => Some(estimate(route, question, fork, start.elapsed())),
    };
    if let Some(usage) = usage {
        let reported = if let Ending::Answered(answer) = &ending { answer.model.as_deref() } else { None };
        let (usage, duration) = (Usage { calls: 1, ..usage }, start.elapsed().as_millis() as clock::Millis);
        services.context.db.writer().add_call(
            run.id,
            reported.unwrap_or(question.model),
            fork.is_some(),
            usage,
            duration,
        )?;
    }
    // A session may be suspended, or its mod out of date. That it cannot fork says nothing of other calls.
    if let (Route::Session(session), Ending::TimedOut | Ending::Unanswered(_), None) = (route, &ending, fork) {
        session.doubt();
    }
    match ending {
        Ending::Answered(answer) => Ok(Ok(answer)),
        Ending::TimedOut => Ok(Ok(BlockKind::Hung.with(format!("no answer in {} s", timeout.as_secs())).into())),
        Ending::Cancelled => Err(RunError::Requeue),
        Ending::Unanswered(why) => Ok(Err(why)),
    }
}

fn wait_for_ending(job: &Job, sending: impl Future<Output = Result<Answer, Unanswered>>, timeout: Duration) -> Ending {
    let mut cancelled = job.cancelled.clone();
    let is_hung = |answer: &Answer| answer.text.as_ref().is_err_and(|blocked| blocked.kind == BlockKind::Hung);
    tokio::runtime::Handle::current().block_on(async {
        tokio::select! {
            biased;
            _ = cancelled.wait_for(|cancelled| *cancelled) => Ending::Cancelled,
            sent = tokio::time::timeout(timeout, sending) => match sent {
                Ok(Ok(answer)) if !is_hung(&answer) => Ending::Answered(answer),
                Ok(Err(why)) => Ending::Unanswered(why),
                _ => Ending::TimedOut,
            },
        }
    })
}

fn estimate(route: &Route, question: Question, fork: Option<&Fork>, elapsed: Duration) -> Usage {
    let tokens = Tokens {
        input: ((question.system.len() + question.text.len()) / BYTES_PER_TOKEN) as i64,
        cache_read: fork.map_or(0, |fork| fork.context_tokens),
        cache_write: 0,
        output: (elapsed.as_secs() * OUTPUT_TOKENS_PER_SECOND).min(question.max_tokens.into()) as i64,
    };
    let unlisted = if matches!(route, Route::Endpoint(_)) { Price::FREE } else { Price::USUAL };
    tokens.usage(tokens.cost(Price::of(question.model).unwrap_or(unlisted)))
}

/// Dropping the future ends the call.
async fn send(
    job: &Job<'_>,
    route: &Route,
    question: Question<'_>,
    fork: Option<&Fork>,
    timeout: Duration,
) -> Result<Answer, Unanswered> {
    match route {
        Route::Session(session) => session.ask(question, fork).await,
        Route::Child { program, secrets } => {
            let folder = &job.services.context.paths.neutral();
            Ok(ask_child(job, program, &ModelCall { launch: &job.run.launch, secrets, question, folder }).await)
        }
        Route::Endpoint(secrets) => Ok(ask_endpoint(job, question, secrets, timeout).await),
        Route::Nobody(blocked) => Ok(blocked.clone().into()),
    }
}

async fn ask_child(job: &Job<'_>, program: &Path, call: &ModelCall<'_>) -> Answer {
    let host = memlamp_hosts::by_id(&job.run.host);
    // A host applies the settings of the folder that it runs in, key helper and all.
    let _ = paths::create_private(call.folder);
    let mut command = match host.model_command(program, call) {
        Ok(command) => command,
        Err(error) => return BlockKind::Unavailable.with(error.to_string()).into(),
    };
    command.current_dir(call.folder).env(memlamp_hosts::CHILD_VARIABLE, "1");
    match child::run(command, call.question.text).await {
        Ok((output, errors)) => host.model_answer(&output, &errors),
        Err(error) => BlockKind::Unavailable.with(format!("{}: {error}", program.display())).into(),
    }
}

/// The request blocks, so it gets a thread that nothing waits for once the call is cancelled.
async fn ask_endpoint(job: &Job<'_>, question: Question<'_>, secrets: &Secrets, timeout: Duration) -> Answer {
    let Job { run, settings, .. } = job;
    let endpoint = OpenAiCompatible {
        url: settings.provider_url.0.clone(),
        key_variable: settings.provider_key_variable.clone(),
        variables: run.launch.variables.clone().into_iter().chain(secrets.0.clone()).collect(),
    };
    let [model, system, text] = [question.model, question.system, question.text].map(str::to_owned);
    let (max_tokens, (sender, receiver)) = (question.max_tokens, tokio::sync::oneshot::channel());
    std::thread::spawn(move || {
        sender.send(endpoint.ask(Question { model: &model, system: &system, text: &text, max_tokens }, timeout))
    });
    receiver.await.unwrap_or_else(|_| BlockKind::Internal.with("the request's thread failed").into())
}
