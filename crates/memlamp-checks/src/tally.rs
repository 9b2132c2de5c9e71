//! One check's record across sessions.

use serde::{Deserialize, Serialize};

use crate::session::EventKind;

const OVERRULED_TO_RETIRE: u32 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub stopped: u32,
    pub heeded: u32,
    pub overruled: u32,
    /// Since a stop was last heeded. The caller sets it to 0 when the memory changes.
    pub overruled_in_a_row: u32,
}

impl Tally {
    pub fn add(&mut self, event: EventKind) {
        match event {
            EventKind::Stopped => self.stopped += 1,
            EventKind::Heeded => {
                self.heeded += 1;
                self.overruled_in_a_row = 0;
            }
            EventKind::Overruled => {
                self.overruled += 1;
                self.overruled_in_a_row += 1;
            }
        }
    }

    /// Whether it was overruled so often that it should be left out of the set, or the user be asked.
    pub fn should_retire(&self) -> bool {
        self.overruled_in_a_row >= OVERRULED_TO_RETIRE
    }
}
