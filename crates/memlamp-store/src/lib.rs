//! The SQLite log and history. It keeps rows; what to do with a turn or a run is the worker's to decide.

mod checks;
mod database;
mod history;
mod log;
mod migrations;
mod projects;
mod purge;
pub mod recovery;
mod spend;
mod suggestions;
mod trusted_clock;
mod uses;
mod vectors;

pub use checks::{CheckMark, HeededStop, StopCounts, StopKey};
pub use database::Store;
pub use history::{Change, Finding, Identity, KnownMemory, NewEntry, Outcome, PendingRun, Retry, StoredChange, Write};
pub use history::{ImportedVersion, Merged};
pub use log::{Deed, LatestTurn, RunMaterial, Session, SessionId, TurnId, UnreadTurn};
pub use log::{PastPart, ProjectMoves, transcript_key};
pub use purge::{PurgeFilter, PurgePlan};
pub use suggestions::{StoredSuggestion, SuggestionState, UnreadSession};
pub use uses::MemoryUses;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(rusqlite::Error),
    /// One connection has seen damage. Only [`recovery::check`] can confirm it.
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("the database has format {0}, from a newer memlamp; upgrade this one")]
    TooNew(u32),
    #[error("there is no run {0}; `memlamp runs` lists them")]
    NoSuchRun(memlamp_core::history::RunId),
    #[error(transparent)]
    Core(#[from] memlamp_core::Error),
}

impl Error {
    /// Whether the fault lies in the values that were given, so that other rows can still be stored.
    pub fn is_about_the_values(&self) -> bool {
        use rusqlite::ErrorCode::{ConstraintViolation, TooBig, TypeMismatch};
        let Self::Database(error) = self else { return false };
        error.sqlite_error_code().is_none_or(|code| matches!(code, ConstraintViolation | TooBig | TypeMismatch))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Database(error),
        }
    }
}
