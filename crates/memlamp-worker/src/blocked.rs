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

pub(crate) fn outcome(Blocked { kind, detail, .. }: &Blocked, state: RunState) -> Outcome {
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
        BlockKind::Refused => "The model declined to answer",
        BlockKind::TooLarge => "The request was too large for the model",
        BlockKind::BadRequest => "The provider rejected the request",
        BlockKind::NoModel => "The provider has no such model",
        BlockKind::NeedsSession => "Only an open session can reach this turn's account",
        BlockKind::OtherProvider => "The agent's settings have named another provider since this turn",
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
        BlockKind::Refused => {
            "Later turns are not held up. `memlamp retry RUN` tries again, and `memlamp reject RUN` drops it."
        }
        BlockKind::TooLarge => {
            "Give the model a larger context (OLLAMA_CONTEXT_LENGTH=32768 for Ollama), then run `memlamp retry RUN`."
        }
        BlockKind::BadRequest => {
            "If this keeps happening, check judge.model and draft.model. `memlamp retry RUN` tries again."
        }
        BlockKind::NoModel => {
            "Set judge.model and draft.model to models that it has; the work waits and is tried again."
        }
        BlockKind::OtherProvider => {
            "Put the earlier one back in HOST's settings, or drop the work with `memlamp reject RUN`."
        }
        BlockKind::NeedsSession => {
            "Open HOST in that project in the same way, with mods on, or set provider.url; the work waits until then."
        }
    };
    remedy.replace("HOST", host)
}

/// Whether it would stop any other run on the same account too.
pub(crate) fn is_outage(kind: BlockKind) -> bool {
    matches!(
        kind,
        BlockKind::LoggedOut
            | BlockKind::RateLimited
            | BlockKind::UsageLimit
            | BlockKind::Unavailable
            | BlockKind::NoModel
    )
}

/// Whether what the request held is the cause, so that sending it again would end the same way.
pub(crate) fn is_about_the_request(kind: BlockKind) -> bool {
    matches!(kind, BlockKind::Refused | BlockKind::TooLarge | BlockKind::BadRequest)
}

/// What follows a failure at `now`, given how many of its kind came before it.
pub(crate) fn retry(blocked: &Blocked, run: &PendingRun, now: Millis) -> Retry {
    let (waits, earlier_failures) = match blocked.kind {
        BlockKind::Refused => return Retry::Never,
        kind if is_outage(kind) => (OUTAGE_WAITS, run.outages),
        kind if is_about_the_request(kind) => (&[][..], run.attempts - run.outages),
        _ => (BAD_REPLY_WAITS, run.attempts - run.outages),
    };
    match waits.get(earlier_failures as usize) {
        Some(wait) => Retry::At(now + blocked.retry_after.unwrap_or(0).clamp(*wait, LONGEST_WAIT)),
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
