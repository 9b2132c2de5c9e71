//! Copies the rows that can be read from a database that may be damaged.

use std::path::Path;

use rusqlite::types::Value;

use super::Recovered;
use crate::migrations::MIGRATIONS;
use crate::{Error, Result, Store};

/// Tables whose rows are made from others, or mean nothing later. Their names begin so.
const DERIVED: [&str; 5] = ["sqlite_", "event_words", "event_files", "vectors", "journal"];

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

/// Says whether it reached every row. If damage stops it, it also reads from the other end up to the damage.
fn copy_table(source: &Store, copy: &Store, table: &str) -> Result<bool> {
    let key: Option<String> =
        copy.row("SELECT name FROM pragma_table_info(?) WHERE pk = 1", [table], |row| row.get(0))?;
    let columns: usize = copy.value::<u32>("SELECT count(*) FROM pragma_table_info(?)", [table])? as usize;
    let insert = format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; columns].join(", "));
    for order in ["ASC", "DESC"] {
        let mut unwritten = None;
        let select =
            format!("SELECT * FROM {table} NOT INDEXED ORDER BY {} {order}", key.as_deref().unwrap_or("rowid"));
        let read = source.rows(&select, [], |row| {
            let values = (0..columns).map(|column| row.get(column)).collect::<Result<Vec<Value>, _>>()?;
            if let Err(error) = copy.execute(&insert, rusqlite::params_from_iter(values)) {
                unwritten.get_or_insert(error);
            }
            Ok(())
        });
        match (read.err(), unwritten) {
            (None, None) => return Ok(order == "ASC"),
            (_, Some(error)) if !error.is_about_the_values() => return Err(error),
            (Some(error), _) if !matches!(error, Error::Damaged(_)) && !error.is_about_the_values() => {
                return Err(error);
            }
            _ => {}
        }
    }
    Ok(false)
}
