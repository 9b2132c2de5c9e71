//! Copies the rows that can be read from a database that may be damaged.

use std::path::Path;

use rusqlite::types::Value;

use super::Recovered;
use crate::migrations::MIGRATIONS;
use crate::{Error, Result, Store};

/// Tables whose rows are made from others, or mean nothing later. Each is the start of their names.
pub(super) const DERIVED: [&str; 5] = ["sqlite_", "event_words", "event_files", "vectors", "journal"];
/// How often in a row it looks in vain for a row beyond some damage.
const MOST_MISSES: i64 = 1_000;

/// Makes a sound database of the current format at `to`.
pub(super) fn copy(from: &Path, to: &Path) -> Result<Recovered> {
    let copy = Store::create(to)?;
    let opened = Store::connect_read_only(from).and_then(|source| Ok((source.format()?, source)));
    let mut recovered = Recovered::Wholly;
    match opened {
        Ok((format, source)) => {
            copy.migrate(&MIGRATIONS[..format])?;
            let tables: Vec<String> =
                copy.rows("SELECT name FROM sqlite_schema WHERE type = 'table'", [], |row| row.get(0))?;
            for table in tables.iter().filter(|table| !DERIVED.iter().any(|derived| table.starts_with(derived))) {
                if !copy.atomically(|| copy_table(&source, &copy, table))? {
                    recovered = Recovered::Partly;
                }
            }
        }
        Err(Error::Damaged(_)) => recovered = Recovered::Partly,
        Err(error) => return Err(error),
    }
    copy.migrate(MIGRATIONS)?;
    // Without its earlier version a change would pass for a file's creation, and undoing it would delete the file.
    copy.batch(
        "DELETE FROM runs WHERE id IN (SELECT run FROM changes
            WHERE before NOT IN (SELECT id FROM contents) AND before IS NOT NULL
            OR after NOT IN (SELECT id FROM contents) AND after IS NOT NULL);
         DELETE FROM changes WHERE run NOT IN (SELECT id FROM runs);
         DELETE FROM memories WHERE content NOT IN (SELECT id FROM contents);",
    )?;
    if recovered == Recovered::Partly {
        // A memory whose row is lost would otherwise seem to have been created since.
        copy.batch("DELETE FROM seen_folders")?;
    }
    Ok(recovered)
}

/// Says whether it reached every row. Where damage stops it, it goes on from the next row that can be read.
fn copy_table(source: &Store, copy: &Store, table: &str) -> Result<bool> {
    let sql = "SELECT name, type = 'INTEGER' FROM pragma_table_info(?) WHERE pk = 1";
    let (key, is_numbered) = copy.row(sql, [table], |row| row.try_into())?.unwrap_or(("rowid".to_owned(), true));
    let columns = copy.value::<u32>("SELECT count(*) FROM pragma_table_info(?)", [table])? as usize;
    let mut copier = TableCopier { source, copy, table, key: &key, columns, last_id: None };
    if copier.copy_rows("ASC", None)? {
        return Ok(true);
    }
    let (mut first, mut misses) = (0, 0);
    while is_numbered && misses < MOST_MISSES {
        match copier.last_id.take().filter(|id| *id >= first) {
            Some(id) => (first, misses) = (id, 0),
            None => misses += 1,
        }
        // The steps grow, so that a long stretch of damage is passed too.
        first = first.saturating_add(1 + misses / 100);
        if copier.copy_rows("ASC", Some(first))? {
            break;
        }
    }
    copier.copy_rows("DESC", None)?;
    Ok(false)
}

struct TableCopier<'a> {
    source: &'a Store,
    copy: &'a Store,
    table: &'a str,
    key: &'a str,
    columns: usize,
    /// The key of the last row that was read, if that is a number.
    last_id: Option<i64>,
}

impl TableCopier<'_> {
    /// Copies rows in the order of their keys until damage stops it, and says whether it got them all.
    fn copy_rows(&mut self, order: &str, first: Option<i64>) -> Result<bool> {
        let Self { source, copy, table, key, columns, .. } = *self;
        let condition = if first.is_some() { format!("WHERE {key} >= ?") } else { String::new() };
        let select = format!("SELECT *, {key} FROM {table} NOT INDEXED {condition} ORDER BY {key} {order}");
        let insert = format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; columns].join(", "));
        let mut unwritten = None;
        let read = source.rows(&select, rusqlite::params_from_iter(first), |row| {
            let values = (0..columns).map(|column| row.get(column)).collect::<Result<Vec<Value>, _>>()?;
            if let Err(error) = copy.execute(&insert, rusqlite::params_from_iter(values)) {
                unwritten.get_or_insert(error);
            }
            self.last_id = row.get(columns).ok();
            Ok(())
        });
        match (read.err(), unwritten) {
            (None, None) => Ok(true),
            (_, Some(error)) if !error.is_about_the_values() => Err(error),
            (Some(error), _) if !matches!(error, Error::Damaged(_)) && !error.is_about_the_values() => Err(error),
            _ => Ok(false),
        }
    }
}
