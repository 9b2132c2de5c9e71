//! When an agent was changing memory files by itself. To the watcher such a change is an edit from outside, and these
//! rows are how a purge of the session finds it.

use std::path::Path;

use memlamp_core::clock::Millis;

use crate::database::path_text;
use crate::{Result, SessionId, Store};

impl Store {
    /// The agent is about to change this file.
    pub fn begin_agent_write(&self, session: SessionId, file: &Path, at: Millis) -> Result<()> {
        self.execute("INSERT INTO agent_writes VALUES (?, ?, ?, NULL)", (session.id, path_text(file), at)).map(drop)
    }

    /// The agent has changed this file. If the beginning of that was missed, it was after the turn began.
    pub fn end_agent_write(&self, session: SessionId, file: &Path, at: Millis) -> Result<()> {
        let values = (session.id, path_text(file), at);
        if self.execute(
            "UPDATE agent_writes SET until = ?3 WHERE session = ?1 AND path = ?2 AND until IS NULL",
            values.clone(),
        )? == 0
        {
            let sql = "INSERT INTO agent_writes SELECT ?1, ?2, started, ?3 FROM turns WHERE session = ?1 ORDER BY id DESC LIMIT 1";
            self.execute(sql, values)?;
        }
        Ok(())
    }

    /// The user may have refused a write that began, so a change after this is not the agent's.
    pub fn end_agent_writes(&self, session: SessionId, at: Millis) -> Result<()> {
        self.execute("UPDATE agent_writes SET until = ? WHERE session = ? AND until IS NULL", [at, session.id])
            .map(drop)
    }
}
