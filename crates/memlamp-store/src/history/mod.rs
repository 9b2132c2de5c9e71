//! Runs and every other change to memory, and the memories' identities.

mod agent_writes;
mod changes;
mod entries;
mod imports;
mod journal;
mod listing;
mod memories;
mod merges;
mod queue;
mod same_text;
mod size;

pub use changes::{Change, Identity, StoredChange, Write};
pub use entries::{NewEntry, Outcome};
pub use imports::ImportedVersion;
pub use memories::KnownMemory;
pub use merges::Merged;
pub use queue::{Finding, PendingRun, Retry};
