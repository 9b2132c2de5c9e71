//! What can stand in a run's way: the words for each, the remedy, and when to try again.

use memlamp_core::clock::{HOUR, MINUTE, Millis, SECOND};
use memlamp_core::history::{Obstacle, RunState, Usage};
use memlamp_core::settings::Settings;
use memlamp_store::{Outcome, PendingRun};

/// Long enough in all to outlast a five-hour usage limit. A turn that the account completes cuts any wait short.
const OUTAGE_WAITS: &[Millis] =
    &[5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, HOUR, HOUR, HOUR, HOUR];
/// These attempts cost money, so there are few.
const BAD_REPLY_WAITS: &[Millis] = &[SECOND, 4 * SECOND];
pub(super) const LONGEST_WAIT: Millis = HOUR;

/// An obstacle, with the details that go with it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Setback(pub Obstacle, pub String);

impl Setback {
    pub fn outcome(&self, state: RunState) -> Outcome {
        let Self(obstacle, detail) = self;
        let summary = match obstacle {
            Obstacle::Paused => "Paused",
            Obstacle::LoggedOut => "The model's account is logged out",
            Obstacle::RateLimited => "The model is rate-limited or overloaded",
            Obstacle::UsageLimit => "The account is over its usage limit",
            Obstacle::Unavailable => "The model call failed",
            Obstacle::Hung => "The model call hung and timed out",
            Obstacle::Nonsense => "The model's reply was not the agreed JSON",
            Obstacle::OverCap => "Today's cap on model calls is reached",
            Obstacle::NoClient => "The claude program was not found",
            Obstacle::NoSecret => "The session's key is kept in memory only, and the worker has restarted since",
            Obstacle::CannotWrite => "The memory files could not be written",
        };
        let reason = if detail.is_empty() { summary.to_owned() } else { format!("{summary}: {detail}") };
        Outcome { state, obstacle: Some(*obstacle), reason }
    }
}

pub(crate) fn remedy(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Paused => "Resume, and the work goes on.",
        Obstacle::LoggedOut => "Log in with /login in Claude Code, or check the key; the work waits until then.",
        Obstacle::RateLimited => "The work waits and is tried again.",
        Obstacle::UsageLimit => "The work waits until the limit resets.",
        Obstacle::Unavailable => "Check the network and the model settings; the work waits and is tried again.",
        Obstacle::Hung => "It is tried again. If the model is just slow, raise runs.timeout_seconds.",
        Obstacle::Nonsense => "Nothing was written. `memlamp retry RUN` tries again; a stronger model may do better.",
        Obstacle::OverCap => "The work waits until tomorrow, or raise budget.daily_usd and budget.daily_calls.",
        Obstacle::NoClient => "Install Claude Code, or put claude on your PATH; the work waits until then.",
        Obstacle::NoSecret => "Use Claude Code with the same key again, or drop the work with `memlamp reject RUN`.",
        Obstacle::CannotWrite => "Free disk space or correct the folder's permissions, then run `memlamp retry RUN`.",
    }
}

/// Whether it would stop any other run on the same account too.
pub(super) fn is_outage(obstacle: Obstacle) -> bool {
    matches!(obstacle, Obstacle::LoggedOut | Obstacle::RateLimited | Obstacle::UsageLimit | Obstacle::Unavailable)
}

pub(super) enum Retry {
    After(Millis),
    /// The run fails, and is tried once more when a later call has worked.
    WhenCallsWork,
    Never,
}

/// What follows a failure, given how many of its kind came before it.
pub(super) fn retry(obstacle: Obstacle, run: &PendingRun) -> Retry {
    let (waits, earlier_failures) =
        if is_outage(obstacle) { (OUTAGE_WAITS, run.outages) } else { (BAD_REPLY_WAITS, run.attempts - run.outages) };
    match waits.get(earlier_failures as usize) {
        Some(wait) => Retry::After(*wait),
        None if earlier_failures as usize == waits.len() => Retry::WhenCallsWork,
        None => Retry::Never,
    }
}

/// Why no more calls are made today, if none are.
pub(crate) fn over_cap(today: Usage, settings: &Settings) -> Option<String> {
    cap_setback(today, settings).map(|setback| setback.outcome(RunState::Waiting).reason)
}

pub(super) fn cap_setback(today: Usage, settings: &Settings) -> Option<Setback> {
    let detail = if today.calls >= settings.daily_calls {
        format!("{} of {} calls", today.calls, settings.daily_calls)
    } else if today.cost_usd >= settings.daily_usd {
        format!("${:.2} of ${:.2}", today.cost_usd, settings.daily_usd)
    } else {
        return None;
    };
    Some(Setback(Obstacle::OverCap, detail))
}
