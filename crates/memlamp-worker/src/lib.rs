//! The worker: it serves the socket, logs events, watches memory folders, and carries out runs.
//!
//! It is made of parts that each own their state. [`worker::Worker`] wires them together and gives the order of their
//! locks. The public modules are the few things that must also work with no worker running.

mod accounts;
mod allocator;
mod blocked;
mod catalog;
mod checks;
mod child;
mod chores;
mod context;
mod destination;
mod first_connected;
mod history;
mod hooks;
mod inbox;
mod intake;
mod learning;
mod lifecycle;
mod live;
mod memories;
pub mod pausing;
mod purge;
mod relink;
mod review;
mod runs;
mod server;
mod session_import;
mod sessions;
pub mod setup;
pub mod status;
mod ticker;
mod tidy;
mod wording;
mod worker;

pub use catalog::found_roots;
pub use context::Exit;
pub use destination::own_accounts;
pub use lifecycle::{is_running, run};
pub use worker::Mode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] memlamp_core::Error),
    #[error(transparent)]
    Store(memlamp_store::Error),
    /// A request that cannot be met. The message says why.
    #[error("{0}")]
    Refused(String),
    /// A request that is met only if the user insists. The message says what the doubt is.
    #[error("{0}")]
    Unconfirmed(String),
    #[error("memlamp met a bug of its own")]
    Panicked,
}

impl From<memlamp_store::Error> for Error {
    fn from(error: memlamp_store::Error) -> Self {
        match error {
            memlamp_store::Error::Core(error) => Self::Core(error),
            other => Self::Store(other),
        }
    }
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Refused(message.into()))
}

/// Turns a panic into an error, so that a bug which one input sets off fails only the work on that input.
fn catch_panic<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::Panicked.into()))
}
