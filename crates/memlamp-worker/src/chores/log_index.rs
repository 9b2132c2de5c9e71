//! What follows new rows in the log: their words are indexed, and the write-ahead log is copied into the database.

use memlamp_store::Store;

use crate::Result;
use crate::context::Context;

const LONG_WAL_BYTES: u64 = 16 << 20;

/// Brings the log's word index up to date.
pub(crate) fn index_log(context: &Context) -> Result<()> {
    loop {
        let is_behind = context.db.step(|store| store.index_words(context.db.bytes_per_step()))?;
        // A backlog or an import keeps the usual checkpoints waiting, and writes more than anything else.
        if (is_behind || context.db.is_importing()) && has_long_wal(context) {
            checkpoint(context)?;
        }
        if !is_behind || context.is_ending() {
            return Ok(());
        }
    }
}

pub(super) fn checkpoint(context: &Context) -> Result<()> {
    context.db.reader().checkpoint()?;
    // The write-ahead log starts afresh only once it has been copied whole, which a stream of hooks would prevent.
    if has_long_wal(context) {
        context.db.step(Store::checkpoint)?;
    }
    context.db.step(Store::restart_wal)
}

fn has_long_wal(context: &Context) -> bool {
    context.paths.database().with_extension("db-wal").metadata().is_ok_and(|wal| wal.len() > LONG_WAL_BYTES)
}
