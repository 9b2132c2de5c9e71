//! Opening the database, bringing its format up to date, and the small helpers that every query uses.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use memlamp_core::{AtPath, clock, paths};
use rusqlite::config::DbConfig;
use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, ToSql, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Format N is what the first N of these give. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
const SET_ASIDE_PREFIX: &str = "damaged-";

/// One connection. The worker has one that writes and one for slow reads.
pub struct Store {
    connection: Connection,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files the permissions of this one.
        if !path.exists() {
            paths::open_private(path)?;
        }
        let mut store = Self::connect(path)?;
        // A commit survives the process being killed. Waiting for the disk as well would be felt in every hook. The
        // worker makes checkpoints when it is quiet, so the automatic ones are a last resort.
        store.connection.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 25000; PRAGMA journal_size_limit = 4000000;
             PRAGMA cache_size = -1000;",
        )?;
        store.migrate(MIGRATIONS)?;
        Ok(store)
    }

    /// Opens the database to read, if there is one in the current format.
    pub fn open_existing(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let store = Self::connect(path)?;
        store.connection.execute_batch("PRAGMA query_only = ON")?;
        Ok((store.format(MIGRATIONS)? == MIGRATIONS.len()).then_some(store))
    }

    fn connect(path: &Path) -> Result<Self> {
        let connection =
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        // Otherwise SQLite compiles some statements anew for each value that is bound, which takes longer than they run.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(96);
        Ok(Self { connection })
    }

    fn format(&self, migrations: &[&str]) -> Result<usize> {
        let format: u32 = self.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format as usize > migrations.len() { Err(Error::TooNew(format)) } else { Ok(format as usize) }
    }

    /// Each step commits together with its number, so a kill leaves one format or the next.
    fn migrate(&mut self, migrations: &[&str]) -> Result<()> {
        for (number, migration) in (1u32..).zip(migrations).skip(self.format(migrations)?) {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", number)?;
            transaction.commit()?;
        }
        Ok(())
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        let verdict: String = self.value("PRAGMA quick_check(1)", [])?;
        if verdict == "ok" { Ok(()) } else { Err(Error::Damaged(memlamp_core::text::one_line(&verdict, 200))) }
    }

    /// Copies the write-ahead log into the database without holding up a writer.
    pub fn checkpoint(&self) -> Result<()> {
        self.batch("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// The first write after a checkpoint starts the write-ahead log afresh, and waits for the disk. This makes that
    /// write, so that no hook does.
    pub fn restart_log(&self) -> Result<()> {
        self.set_counter("log restarted", clock::now())
    }

    /// Empties the write-ahead log, which holds old versions of pages.
    pub fn truncate_log(&self) -> Result<()> {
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

    /// Commits all that `work` does, or none of it. Calls may nest.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        self.execute("BEGIN IMMEDIATE", [])?;
        let outcome = work().and_then(|value| self.execute("COMMIT", []).map(|_| value));
        if outcome.is_err() && !self.connection.is_autocommit() {
            self.batch("ROLLBACK")?;
        }
        outcome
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

/// Moves a damaged database out of the way. It is never deleted, since a tool may yet recover its rows.
pub fn set_aside(database: &Path) -> Result<()> {
    let aside = database.with_file_name(format!("{SET_ASIDE_PREFIX}{}.db", clock::now()));
    for suffix in ["-wal", "-shm", ""] {
        let [from, to] = [database, &aside].map(|path| PathBuf::from(format!("{}{suffix}", path.display())));
        if from.exists() {
            std::fs::rename(&from, to).at(&from)?;
        }
    }
    // The status tells of it for a while, counted from now.
    let _ = paths::open_private(&aside)?.set_modified(std::time::SystemTime::now());
    Ok(())
}

/// The files of the databases that were set aside.
pub fn set_aside_files(database: &Path) -> Vec<PathBuf> {
    let entries = database.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let aside = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SET_ASIDE_PREFIX));
    aside.map(|entry| entry.path()).collect()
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
    fn json<T: DeserializeOwned>(&self, column: usize) -> Read<T>;
    fn parsed<T: FromStr<Err: std::error::Error + Send + Sync + 'static>>(&self, column: usize) -> Read<T>;
}

impl Columns for Row<'_> {
    fn path(&self, column: usize) -> Read<PathBuf> {
        self.get::<_, String>(column).map(PathBuf::from)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_that_stops_halfway_leaves_the_format_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.db");
        let mut store = Store::open(&path).unwrap();
        store.set_counter("kept", 1).unwrap();
        let step = "ALTER TABLE counters ADD COLUMN note TEXT; UPDATE counters SET value = value + 1;";

        assert!(store.migrate(&[MIGRATIONS, &[&format!("{step} SELECT * FROM missing;")]].concat()).is_err());
        assert_eq!(Store::open(&path).unwrap().counter("kept").unwrap(), 1);

        store.migrate(&[MIGRATIONS, &[step]].concat()).unwrap();
        assert_eq!(store.counter("kept").unwrap(), 2);
        assert!(matches!(Store::open(&path), Err(Error::TooNew(_))));
    }
}
