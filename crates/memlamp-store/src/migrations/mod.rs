//! Brings a database's format up to date.

mod identities;

use crate::{Error, Result, Store};

pub(crate) struct Migration {
    pub sql: &'static str,
    /// What SQL alone cannot do.
    pub then: Option<fn(&Store) -> Result<()>>,
}

/// Format N is what the first N of these give. A released one is never edited.
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration { sql: include_str!("1.sql"), then: None },
    Migration { sql: include_str!("2.sql"), then: None },
    Migration { sql: include_str!("3.sql"), then: Some(identities::assign) },
];

impl Store {
    pub(crate) fn format(&self) -> Result<usize> {
        let format: u32 = self.value("PRAGMA user_version", [])?;
        if format as usize > MIGRATIONS.len() { Err(Error::TooNew(format)) } else { Ok(format as usize) }
    }

    /// Each step commits together with its number, so a kill leaves one format or the next.
    pub(crate) fn migrate(&self, migrations: &[Migration]) -> Result<()> {
        for (number, migration) in (1u32..).zip(migrations).skip(self.format()?) {
            self.atomically(|| {
                self.batch(migration.sql)?;
                migration.then.map_or(Ok(()), |then| then(self))?;
                self.batch(&format!("PRAGMA user_version = {number}"))
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_that_stops_halfway_leaves_the_format_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(&folder.path().join("a.db")).unwrap();
        let first = || Migration { sql: "CREATE TABLE numbers (n); INSERT INTO numbers VALUES (1)", then: None };
        let second = |then| Migration { sql: "UPDATE numbers SET n = n + 1", then };
        let state = || (store.format().unwrap(), store.value::<i64>("SELECT n FROM numbers", []).unwrap());

        assert!(store.migrate(&[first(), second(Some(|store| store.batch("SELECT * FROM missing")))]).is_err());
        assert_eq!(state(), (1, 1));
        store.migrate(&[first(), second(None)]).unwrap();
        assert_eq!(state(), (2, 2));
    }
}
