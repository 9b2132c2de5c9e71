//! Tells whether something that was worked out from memories still holds.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use memlamp_recall::FolderIndex;

/// Grows whenever what the database knows of memories and their checks has changed.
#[derive(Clone, Default)]
pub(crate) struct Revision(Arc<AtomicU64>);

impl Revision {
    pub fn number(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }

    pub fn raise(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    /// Take it before reading the database, so that a change in between makes it differ from the next.
    pub fn source(&self, indexes: &[Arc<FolderIndex>]) -> Source {
        Source { revision: self.number(), indexes: indexes.iter().map(Arc::downgrade).collect() }
    }
}

/// The state of some folders and of the database. An index is replaced when its folder changes.
#[derive(Default)]
pub(crate) struct Source {
    revision: u64,
    indexes: Vec<Weak<FolderIndex>>,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
            && self.indexes.iter().map(Weak::as_ptr).eq(other.indexes.iter().map(Weak::as_ptr))
    }
}
