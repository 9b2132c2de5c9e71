//! Runs and every other change to memory: the queue, the entries, and the journal that makes a write all or nothing.

mod entries;
mod listing;
mod queue;

pub use entries::{Change, NewEntry, Outcome};
pub use queue::PendingRun;
