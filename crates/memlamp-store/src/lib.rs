//! The SQLite log and history, and memory folders. It is given paths, and knows nothing of Claude Code.

mod database;
pub mod folder;
mod history;
mod log;
mod projects;
mod purge;
pub mod replay;
mod snapshots;
mod spend;
mod uses;
mod vectors;

pub use database::{Store, set_aside, set_aside_files};
pub use history::{Change, NewEntry, Outcome, PendingRun};
pub use log::{LoggedEvent, Note, OUTPUT_MARK, RunMaterial, Session, Turn};
pub use purge::{PurgePlan, Stretch};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(rusqlite::Error),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("the database has format {0}, from a newer memlamp; upgrade this one")]
    TooNew(u32),
    #[error("there is no run {0}; `memlamp runs` lists them")]
    NoSuchRun(memlamp_core::history::RunId),
    #[error(transparent)]
    Core(#[from] memlamp_core::Error),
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
