//! When a draft may come from a fork of the session. A fork sends the client's whole transcript, which holds whatever
//! the log was made to leave out, so the conditions of privacy hold under every setting.

use std::time::Duration;

use memlamp_core::clock::{self, SECOND};
use memlamp_core::pause::Marker;
use memlamp_core::settings::{self, DraftSource};
use memlamp_hosts::claude_code::as_model::Fork;
use memlamp_hosts::claude_code::transcript;

use super::model::Answer;
use super::pipeline::Job;
use crate::Result;

/// The transcript lags the hook that ends a turn by about a tenth of a second.
const TRANSCRIPT_POLL: Duration = Duration::from_millis(100);
const TRANSCRIPT_POLLS: usize = 15;
/// The cache must still be warm when the call arrives.
const CACHE_MARGIN: clock::Millis = 30 * SECOND;
const MISSES_COUNTER: &str = "fork_cache_misses";
const MISSES_ALLOWED: i64 = 2;

pub(super) fn plan(job: &Job) -> Option<Fork> {
    let (session, source) = (&job.material.session, job.settings.draft_source);
    let turn = job.material.turns.last().filter(|turn| turn.answered)?;
    let is_private = session.seen_from_start
        && !session.sensitive
        && Marker::read(&job.worker.paths.marker(&session.key)).is_some_and(|marker| !marker.sensitive);
    if source == DraftSource::Log || !job.settings.provider_url.0.is_empty() || !is_private {
        return None;
    }
    let (transcript, prompt_id) =
        (session.transcript.as_deref().filter(|file| file.exists())?, turn.prompt_id.as_deref()?);
    let point = (0..TRANSCRIPT_POLLS).take_while(|_| !*job.cancelled.borrow()).find_map(|_| {
        transcript::fork_point(transcript, prompt_id).or_else(|| {
            std::thread::sleep(TRANSCRIPT_POLL);
            None
        })
    })?;
    let is_cheap = (0..point.cache_life - CACHE_MARGIN).contains(&(clock::now() - turn.ended))
        && point.context_tokens <= i64::from(job.settings.fork_max_tokens);
    let fork = Fork {
        session: session.key.clone(),
        answer: point.answer,
        model: turn.model.clone()?,
        effort: turn.effort.clone(),
    };
    (!point.has_private_text && (is_cheap || source == DraftSource::Fork)).then_some(fork)
}

/// Without the cache a fork costs ten times as much, so two misses in a row turn it off, where the user can see it.
pub(super) fn note_cache_use(job: &Job, answer: &Answer) -> Result<()> {
    if job.settings.draft_source != DraftSource::Auto || answer.usage.input_tokens == 0 {
        return Ok(());
    }
    let store = job.worker.store();
    let is_hit = answer.cached_tokens * 2 >= answer.usage.input_tokens;
    let misses = if is_hit { 0 } else { store.counter(MISSES_COUNTER)? + 1 };
    store.set_counter(MISSES_COUNTER, misses % MISSES_ALLOWED)?;
    drop(store);
    if misses >= MISSES_ALLOWED {
        tracing::info!("two forks in a row missed the prompt cache, so draft.source is now \"log\"");
        job.worker.attempt(settings::set(&job.worker.paths, "draft.source", &"log".into(), None).map_err(Into::into));
    }
    Ok(())
}
