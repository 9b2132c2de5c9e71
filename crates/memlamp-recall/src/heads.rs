//! The vectors of a collection's heads, side by side. Gathering them from the memories takes longer than comparing them.

use std::sync::{Arc, Weak};

use crate::embedding::Vector;
use crate::folder_index::FolderIndex;
use crate::keywords::SMALLEST_COLLECTION;

/// The average memory is taken from at most this many.
const AVERAGED: usize = 256;

pub struct Heads {
    /// By the memory's number. `None` for one that is not embedded yet.
    pub by_number: Vec<Option<Head>>,
    pub average: Vector,
    folder_indexes: Vec<Weak<FolderIndex>>,
    embedder_version: u64,
}

pub struct Head {
    pub vector: Vector,
    /// How much it resembles the average memory's.
    pub commonness: f32,
}

impl Heads {
    /// The first folder keeps them until a folder or an embedding changes.
    pub fn of(folder_indexes: &[Arc<FolderIndex>], embedder_version: u64) -> Arc<Self> {
        let gather = || Arc::new(Self::gather(folder_indexes, embedder_version));
        let Some(first) = folder_indexes.first() else { return gather() };
        let mut kept = first.heads.lock();
        kept.take_if(|heads| {
            heads.embedder_version != embedder_version
                || !heads.folder_indexes.iter().map(Weak::as_ptr).eq(folder_indexes.iter().map(Arc::as_ptr))
        });
        kept.get_or_insert_with(gather).clone()
    }

    fn gather(folder_indexes: &[Arc<FolderIndex>], embedder_version: u64) -> Self {
        let mut by_number = Vec::with_capacity(folder_indexes.iter().map(|index| index.entries.len()).sum());
        for entry in folder_indexes.iter().flat_map(|index| &index.entries) {
            by_number
                .push(entry.embedding.lock().as_ref().map(|own| Head { vector: own.whole.clone(), commonness: 0.0 }));
        }
        let sample: Vec<_> = by_number.iter().flatten().step_by(by_number.len() / AVERAGED + 1).collect();
        // Among a handful of memories it shrinks towards nothing, or each would be marked down for resembling itself.
        let average = Vector::sum(sample.iter().map(|head| &head.vector), sample.len().max(SMALLEST_COLLECTION) as f32);
        for head in by_number.iter_mut().flatten() {
            head.commonness = average.dot(&head.vector);
        }
        Self {
            by_number,
            average,
            folder_indexes: folder_indexes.iter().map(Arc::downgrade).collect(),
            embedder_version,
        }
    }
}
