//! Every change to memory files: making one, noticing one from outside, and making one again or in reverse.

mod check_authors;
mod ended;
mod erasure;
mod outside;
mod replay;
mod write;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

pub(crate) use self::ended::erase_ended_memories;
pub(crate) use self::erasure::Erasure;
pub(crate) use self::outside::IfPaused;
pub(crate) use self::replay::Direction;
pub(crate) use self::write::{describe, personal_folders, with_index};
use crate::catalog::Catalog;
use crate::context::Context;

pub(crate) struct History {
    context: Arc<Context>,
    catalog: Arc<Catalog>,
    lock: Mutex<()>,
}

/// Proof that no other change to memory is under way.
pub(crate) struct Writing<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    _lock: MutexGuard<'a, ()>,
}

impl History {
    pub fn new(context: &Arc<Context>, catalog: &Arc<Catalog>) -> Self {
        Self { context: context.clone(), catalog: catalog.clone(), lock: Mutex::default() }
    }

    pub fn writing(&self) -> Writing<'_> {
        Writing { context: &self.context, catalog: &self.catalog, _lock: self.lock.lock() }
    }
}
