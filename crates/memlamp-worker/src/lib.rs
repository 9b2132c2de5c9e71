//! The worker: it serves the socket, logs events, watches memory folders, and carries out runs.
//!
//! The public modules are the few things that must also work with no worker running.

mod chores;
mod history;
mod intake;
mod lifecycle;
mod memories;
mod moments;
pub mod pausing;
mod runs;
mod server;
pub mod setup;
mod state;
pub mod status;
mod watcher;

pub use lifecycle::{Exit, Host, is_running, run};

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
