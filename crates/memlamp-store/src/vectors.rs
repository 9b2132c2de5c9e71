//! Embeddings, kept under a digest of their text so that a restart need not compute them again.

use crate::database::to_json;
use crate::{Result, Store};

impl Store {
    /// The vectors that are kept under any of `keys`.
    pub fn vectors(&self, keys: &[String]) -> Result<Vec<(String, Vec<u8>)>> {
        let sql = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))";
        self.rows(sql, [to_json(&keys)], |row| row.try_into())
    }

    pub fn delete_vectors_except(&self, keys: &[String]) -> Result<()> {
        self.execute("DELETE FROM vectors WHERE key NOT IN (SELECT value FROM json_each(?))", [to_json(&keys)])
            .map(drop)
    }

    pub fn keep_vectors(&self, vectors: &[(String, Vec<u8>)]) -> Result<()> {
        let keep = |(key, vector): &(String, Vec<u8>)| {
            self.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (key, vector))
        };
        self.atomically(|| vectors.iter().map(keep).try_for_each(|kept| kept.map(drop)))
    }
}
