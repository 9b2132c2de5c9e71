//! Keeps embeddings in the database. They can always be computed again, so a failure here costs only time.

use std::sync::Arc;

use memlamp_recall::VectorCache;

use crate::context::Context;

const KEYS_PER_READ: usize = 200;

pub(super) struct StoredVectors(pub Arc<Context>);

impl VectorCache for StoredVectors {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)> {
        let read = |keys| self.0.db.look_up(|store| store.vectors(keys)).unwrap_or_default();
        keys.chunks(KEYS_PER_READ).flat_map(read).collect()
    }

    fn keep(&self, vectors: &[(String, Vec<u8>)]) -> bool {
        self.0.db.writer_unless_busy().is_some_and(|store| store.keep_vectors(vectors).is_ok())
    }
}
