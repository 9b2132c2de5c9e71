//! Opening the database, and the small helpers that every query uses.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use memlamp_core::{clock, paths};
use rusqlite::config::DbConfig;
use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::migrations::MIGRATIONS;

/// One connection.
pub struct Store {
    connection: Connection,
}

impl Store {
    /// Opens the database in the current format, creating or migrating it if need be.
    pub fn open(path: &Path) -> Result<Self> {
        let store = Self::create(path)?;
        store.migrate(MIGRATIONS)?;
        Ok(store)
    }

    /// Opens the database as it is, or an empty file.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        // SQLite gives its other files the permissions of this one.
        if !path.exists() {
            paths::open_private(path)?;
        }
        let store = Self::connect(path)?;
        // A commit survives the process being killed. Waiting for the disk as well would be felt in every hook. The
        // worker makes checkpoints when it is quiet, so the automatic ones are a last resort.
        store.batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 25000; PRAGMA journal_size_limit = 4000000;
             PRAGMA cache_size = -1000;",
        )?;
        Ok(store)
    }

    /// Opens the database to read, if there is one in the current format.
    pub fn open_existing(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let store = Self::connect(path)?;
        store.batch("PRAGMA query_only = ON")?;
        Ok((store.format()? == MIGRATIONS.len()).then_some(store))
    }

    /// Another connection to a database that is open already.
    pub fn connect(path: &Path) -> Result<Self> {
        Self::connect_with(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    /// Unlike any other connection, this leaves the file as it is even when it closes.
    pub(crate) fn connect_read_only(path: &Path) -> Result<Self> {
        Self::connect_with(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    fn connect_with(path: &Path, access: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        // Otherwise SQLite compiles some statements anew for each value that is bound, which takes longer than they run.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(128);
        Ok(Self { connection })
    }

    /// Copies the write-ahead log into the database without holding up a writer.
    pub fn checkpoint(&self) -> Result<()> {
        self.batch("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// The first write after a checkpoint starts the write-ahead log afresh, and waits for the disk. This makes that
    /// write, so that no hook does.
    pub fn restart_wal(&self) -> Result<()> {
        self.set_counter("wal restarted", clock::now())
    }

    /// Empties the write-ahead log, which holds old versions of pages.
    pub fn truncate_wal(&self) -> Result<()> {
        match self.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? {
            true => Err(memlamp_core::Error::Invalid("another program has the database open; close it".into()).into()),
            false => Ok(()),
        }
    }

    /// Frees the statements and the pages that are kept in memory.
    pub fn release_caches(&self) -> Result<()> {
        self.connection.flush_prepared_statement_cache();
        Ok(self.connection.release_memory()?)
    }

    /// Commits all that `work` does, or after an error or a panic none of it. Calls may nest.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        // The library's own transactions compile these statements each time, which a hook would feel.
        self.execute("BEGIN IMMEDIATE", [])?;
        let _unless_committed = RollBack(self);
        let value = work()?;
        self.execute("COMMIT", [])?;
        Ok(value)
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    pub(crate) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.insert(params)?)
    }

    pub(crate) fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Read<T>) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<Read<_>>()?)
    }

    pub(crate) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Read<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// The one value of a query that always has one.
    pub(crate) fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub(crate) fn total_changes(&self) -> u64 {
        self.connection.total_changes()
    }

    pub fn counter(&self, name: &str) -> Result<i64> {
        Ok(self.row("SELECT value FROM counters WHERE name = ?", [name], |row| row.get(0))?.unwrap_or(0))
    }

    pub fn set_counter(&self, name: &str, value: i64) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (name, value)).map(drop)
    }
}

struct RollBack<'a>(&'a Store);

impl Drop for RollBack<'_> {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            let _ = self.0.batch("ROLLBACK");
        }
    }
}

pub(crate) type Read<T> = rusqlite::Result<T>;

/// Conditions for a `WHERE`, with their values. The SQL is always ours; users' text goes in only as a value.
#[derive(Default)]
pub(crate) struct Filter {
    conditions: Vec<&'static str>,
    values: Vec<Box<dyn ToSql>>,
}

impl Filter {
    /// Adds a condition with one `?`, if there is a value for it.
    pub fn and(mut self, condition: &'static str, value: Option<impl ToSql + 'static>) -> Self {
        if let Some(value) = value {
            self.conditions.push(condition);
            self.values.push(Box::new(value));
        }
        self
    }

    /// Adds a condition that reads a list through `json_each(?)`, unless the list is empty.
    pub fn among(self, condition: &'static str, list: &[impl Serialize]) -> Self {
        self.and(condition, (!list.is_empty()).then(|| to_json(&list)))
    }

    pub fn sql(&self) -> String {
        if self.conditions.is_empty() { "1".to_owned() } else { self.conditions.join(" AND ") }
    }

    pub fn params(&self) -> impl Params {
        rusqlite::params_from_iter(&self.values)
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(crate) fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Reads columns that hold our own types as text.
pub(crate) trait Columns {
    fn path(&self, column: usize) -> Read<PathBuf>;
    fn optional_path(&self, column: usize) -> Read<Option<PathBuf>>;
    fn json<T: DeserializeOwned>(&self, column: usize) -> Read<T>;
    fn parsed<T: FromStr<Err: std::error::Error + Send + Sync + 'static>>(&self, column: usize) -> Read<T>;
}

impl Columns for Row<'_> {
    fn path(&self, column: usize) -> Read<PathBuf> {
        self.get::<_, String>(column).map(PathBuf::from)
    }

    fn optional_path(&self, column: usize) -> Read<Option<PathBuf>> {
        Ok(self.get::<_, Option<String>>(column)?.map(PathBuf::from))
    }

    fn json<T: DeserializeOwned>(&self, column: usize) -> Read<T> {
        let text: Option<String> = self.get(column)?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|error| unreadable(column, error))
    }

    fn parsed<T: FromStr<Err: std::error::Error + Send + Sync + 'static>>(&self, column: usize) -> Read<T> {
        self.get::<_, String>(column)?.parse().map_err(|error| unreadable(column, error))
    }
}

fn unreadable(column: usize, error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(error))
}
