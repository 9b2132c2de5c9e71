//! memlamp's own vocabulary: memories, projects, pauses, settings and redaction.
//!
//! Nothing here knows about sockets, SQLite or any one host.

pub mod actor;
pub mod authorship;
pub mod call;
pub mod clock;
mod error;
pub mod event;
pub mod file_change;
pub mod file_read;
pub mod history;
pub mod launch;
pub mod limits;
pub mod log;
pub mod memory;
pub mod model;
pub mod paths;
pub mod pause;
pub mod price;
pub mod program;
pub mod project;
pub mod redact;
pub mod settings;
pub mod suggestion;
pub mod text;
pub mod turn;
pub mod words;

pub use error::{AtPath, Error, Result};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
