//! The time that things expire by. The system's clock can be wrong for a start or for a day, and what has expired does
//! not come back, so a jump counts only once the clock has kept to it.

use memlamp_core::clock::{DAY, Millis};

use crate::{Result, Store};

pub(crate) const TRUSTED: &str = "clock trusted";
const JUMPED_TO: &str = "clock jumped to";
/// A step no longer than this, either way, is believed at once.
const USUAL_STEP: Millis = 2 * DAY;
/// A jump is believed when the clock is later seen this far past it.
const CONFIRMED_AFTER: std::ops::Range<Millis> = DAY..60 * DAY;

impl Store {
    /// Notes that the clock shows `now`, and returns the latest time that can be trusted.
    pub fn trusted_time(&self, now: Millis) -> Result<Millis> {
        let (trusted, since_jump) = (self.counter(TRUSTED)?, now - self.counter(JUMPED_TO)?);
        if trusted == 0 || (now - trusted).abs() <= USUAL_STEP || CONFIRMED_AFTER.contains(&since_jump) {
            self.atomically(|| self.set_counter(TRUSTED, now).and_then(|()| self.set_counter(JUMPED_TO, 0)))?;
            return Ok(now);
        }
        if !(0..CONFIRMED_AFTER.start).contains(&since_jump) {
            self.set_counter(JUMPED_TO, now)?;
        }
        Ok(trusted.min(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_counts_only_once_the_clock_has_kept_to_it_for_a_day() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("a.db")).unwrap();
        let days = [(1_000, 1_000), (1_365, 1_000), (1_730, 1_000), (1_001, 1_001), (1_100, 1_001), (1_101, 1_101)];
        for (shown, trusted) in days {
            assert_eq!(store.trusted_time(shown * DAY).unwrap(), trusted * DAY, "day {shown}");
        }
    }
}
