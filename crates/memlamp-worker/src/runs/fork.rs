//! When a draft may come from a fork of the live session. A fork sends the host's whole conversation, which holds
//! whatever the log was made to leave out, so the conditions of privacy hold under every setting.

use std::time::Duration;

use memlamp_core::clock::{self, DAY, SECOND};
use memlamp_core::model::{Answer, Fork};
use memlamp_core::pause::Marker;
use memlamp_core::settings::DraftSource;
use memlamp_store::RunMaterial;

use super::job::Job;
use crate::Result;
use crate::accounts::Route;

/// The transcript lags the hook that ends a turn by about a tenth of a second.
const TRANSCRIPT_POLL: Duration = Duration::from_millis(100);
const TRANSCRIPT_POLLS: usize = 15;
/// The cache must still be warm when the call arrives.
const CACHE_MARGIN: clock::Millis = 30 * SECOND;
const MISSES_COUNTER: &str = "fork_cache_misses";
const MISSES_ALLOWED: i64 = 2;
/// A counter that holds when forks were last given up, and for how long they are.
const GIVEN_UP_AT: &str = "forks given up at";
const GIVEN_UP_FOR: clock::Millis = 7 * DAY;

pub(super) fn plan(job: &Job, material: &RunMaterial) -> Result<Option<Fork>> {
    let is_own = |process: &String| Some(process) == job.run.launch.process.as_ref();
    if !matches!(&job.services.accounts.route(job.run, &job.settings)?, Route::Session(live) if is_own(&live.process)) {
        return Ok(None);
    }
    let since_given_up = clock::now() - job.services.context.db.writer().counter(GIVEN_UP_AT)?;
    let is_given_up = job.settings.draft_source == DraftSource::Auto && (0..GIVEN_UP_FOR).contains(&since_given_up);
    Ok(if is_given_up { None } else { private_and_cheap(job, material) })
}

fn private_and_cheap(job: &Job, RunMaterial { session, turns, .. }: &RunMaterial) -> Option<Fork> {
    let (source, turn) = (job.settings.draft_source, turns.last().filter(|turn| turn.answered)?);
    let is_private = session.seen_from_start
        && !session.sensitive
        && Marker::read(&job.services.context.paths.marker(&session.key)).is_some_and(|marker| !marker.sensitive);
    // Only a live session forks, and a host that has none names no process.
    if source == DraftSource::Log || !is_private || job.run.launch.process.is_none() {
        return None;
    }
    let (transcript, prompt_id) =
        (session.transcript.as_deref().filter(|file| file.exists())?, turn.prompt_id.as_deref()?);
    let point = (0..TRANSCRIPT_POLLS).take_while(|_| !*job.cancelled.borrow()).find_map(|_| {
        memlamp_hosts::by_id(&job.run.host).fork_point(transcript, prompt_id).or_else(|| {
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
        context_tokens: point.context_tokens,
    };
    (!point.has_private_text && (is_cheap || source == DraftSource::Fork)).then_some(fork)
}

/// Without the cache a fork costs ten times as much, so two misses in a row stop forks for a while.
pub(super) fn note_cache_use(job: &Job, answer: &Answer) -> Result<()> {
    if job.settings.draft_source != DraftSource::Auto || answer.usage.input_tokens == 0 {
        return Ok(());
    }
    let store = job.services.context.db.writer();
    let is_hit = answer.cached_tokens * 2 >= answer.usage.input_tokens;
    let misses = if is_hit { 0 } else { store.counter(MISSES_COUNTER)? + 1 };
    if misses >= MISSES_ALLOWED {
        store.set_counter(GIVEN_UP_AT, clock::now())?;
    }
    Ok(store.set_counter(MISSES_COUNTER, misses % MISSES_ALLOWED)?)
}
