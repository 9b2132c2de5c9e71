//! What can stand in a run's way: the words for each, the remedy, and when to try again.

use memlamp_core::clock::{HOUR, MINUTE, Millis, SECOND};
use memlamp_core::history::{RunState, Usage};
use memlamp_core::model::{BlockKind, Blocked};
use memlamp_core::settings::Settings;
use memlamp_store::{Outcome, PendingRun, Retry};

/// Long enough in all to outlast a five-hour usage limit. A turn that the account completes cuts any wait short.
const OUTAGE_WAITS: &[Millis] =
    &[5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, HOUR, HOUR, HOUR, HOUR];
/// These attempts cost money, so there are few.
const BAD_REPLY_WAITS: &[Millis] = &[SECOND, 4 * SECOND];
pub(crate) const LONGEST_WAIT: Millis = HOUR;

pub(crate) fn outcome(Blocked { kind, detail }: &Blocked, state: RunState) -> Outcome {
    let summary = match kind {
        BlockKind::Paused => "Paused",
        BlockKind::LoggedOut => "The model's account is logged out",
        BlockKind::RateLimited => "The model is rate-limited or overloaded",
        BlockKind::UsageLimit => "The account is over its usage limit",
        BlockKind::Unavailable => "The model call failed",
        BlockKind::Hung => "The model call hung and timed out",
        BlockKind::Nonsense => "The model's reply was not the agreed JSON",
        BlockKind::OverCap => "Today's cap on model calls is reached",
        BlockKind::NoClient => "The agent's program was not found",
        BlockKind::NoSecret => "The session's key is kept in memory only, and the worker has restarted since",
        BlockKind::CannotWrite => "The memory files could not be written",
        BlockKind::Internal => "memlamp itself failed",
    };
    let reason = if detail.is_empty() { summary.to_owned() } else { format!("{summary}: {detail}") };
    Outcome { state, blocked_by: Some(*kind), reason }
}

/// `host` is the name of the host whose account serves the run.
pub(crate) fn remedy(kind: BlockKind, host: &str) -> String {
    let remedy = match kind {
        BlockKind::Paused => "Resume, and the work goes on.",
        BlockKind::LoggedOut => "Log in with /login in HOST, or check the key; the work waits until then.",
        BlockKind::RateLimited => "The work waits and is tried again.",
        BlockKind::UsageLimit => "The work waits until the limit resets.",
        BlockKind::Unavailable => "Check the network and the model settings; the work waits and is tried again.",
        BlockKind::Hung => "It is tried again. If the model is just slow, raise runs.timeout_seconds.",
        BlockKind::Nonsense => "Nothing was written. `memlamp retry RUN` tries again; a stronger model may do better.",
        BlockKind::OverCap => "The work waits until tomorrow, or raise budget.daily_usd and budget.daily_calls.",
        BlockKind::NoClient => "Install HOST, or put it on your PATH; the work waits until then.",
        BlockKind::NoSecret => "Use HOST with the same key again, or drop the work with `memlamp reject RUN`.",
        BlockKind::CannotWrite => "Free disk space or correct the folder's permissions, then run `memlamp retry RUN`.",
        BlockKind::Internal => "Nothing was written. Run `memlamp doctor`, then `memlamp retry RUN`.",
    };
    remedy.replace("HOST", host)
}

/// Whether it would stop any other run on the same account too.
pub(crate) fn is_outage(kind: BlockKind) -> bool {
    matches!(kind, BlockKind::LoggedOut | BlockKind::RateLimited | BlockKind::UsageLimit | BlockKind::Unavailable)
}

/// What follows a failure at `now`, given how many of its kind came before it.
pub(crate) fn retry(kind: BlockKind, run: &PendingRun, now: Millis) -> Retry {
    let (waits, earlier_failures) =
        if is_outage(kind) { (OUTAGE_WAITS, run.outages) } else { (BAD_REPLY_WAITS, run.attempts - run.outages) };
    match waits.get(earlier_failures as usize) {
        Some(wait) => Retry::At(now + wait),
        None if earlier_failures as usize == waits.len() => Retry::WhenCallsWork,
        None => Retry::Never,
    }
}

/// Why no more calls are made today, if none are.
pub(crate) fn by_cap(today: Usage, settings: &Settings) -> Option<Blocked> {
    let detail = if today.calls >= settings.daily_calls {
        format!("{} of {} calls", today.calls, settings.daily_calls)
    } else if today.cost_usd >= settings.daily_usd {
        format!("${:.2} of ${:.2}", today.cost_usd, settings.daily_usd)
    } else {
        return None;
    };
    Some(BlockKind::OverCap.with(detail))
}
