//! The turns whose part of the host's transcript has still to be read, for what was typed in dialogs.

use memlamp_core::clock::Millis;
use memlamp_core::history::RunId;
use memlamp_core::launch::Launch;

use super::TurnId;
use super::material::CONTINUES;
use crate::database::{Columns, path_text};
use crate::{PurgeFilter, Result, Store};

#[derive(Debug, Clone)]
pub struct UnreadTurn {
    pub id: TurnId,
    pub prompt_id: Option<String>,
    pub started: Millis,
    /// Until then, hooks found the turn free of pauses.
    pub clear_until: Millis,
    /// Whether that is its end.
    pub is_clear_to_end: bool,
    /// An earlier turn of the log has the same prompt.
    pub continues: bool,
    pub without_observations: bool,
    pub host: String,
    pub launch: Launch,
}

impl Store {
    /// Those that have ended, oldest first: of the session of this run, or of all.
    pub fn unread_turns(&self, run: Option<RunId>) -> Result<Vec<UnreadTurn>> {
        let sql = format!(
            "SELECT t.id, prompt_id, started, iif(dialogs = 'to_end', ended,
                coalesce((SELECT max(at) FROM events WHERE session = t.session AND turn = t.id), started)),
             dialogs = 'to_end', {CONTINUES}, without_observations, s.host, s.launch
             FROM turns t INDEXED BY unread_turns JOIN sessions s ON s.id = t.session
             WHERE dialogs IS NOT NULL AND ended IS NOT NULL
             AND (?1 IS NULL OR t.session = (SELECT session FROM runs WHERE id = ?1)) ORDER BY t.id"
        );
        self.rows(&sql, [run], |row| {
            Ok(UnreadTurn {
                id: row.get(0)?,
                prompt_id: row.get(1)?,
                started: row.get(2)?,
                clear_until: row.get(3)?,
                is_clear_to_end: row.get(4)?,
                continues: row.get(5)?,
                without_observations: row.get(6)?,
                host: row.get(7)?,
                launch: row.json::<Option<Launch>>(8)?.unwrap_or_default(),
            })
        })
    }

    /// Notes that no pause came between the turn's last row and its end.
    pub fn set_clear_to_end(&self, turn: TurnId) -> Result<()> {
        let sql = "UPDATE turns SET dialogs = 'to_end' WHERE id = ? AND dialogs IS NOT NULL AND ended IS NULL";
        self.execute(sql, [turn]).map(drop)
    }

    /// Says whether the turn was still unread.
    pub fn set_read(&self, turn: TurnId) -> Result<bool> {
        Ok(self.execute("UPDATE turns SET dialogs = NULL WHERE id = ? AND dialogs IS NOT NULL", [turn])? > 0)
    }

    /// Notes that a pause began during the turn.
    pub fn set_cut(&self, turn: TurnId) -> Result<()> {
        self.execute("UPDATE turns SET is_cut = 1, dialogs = NULL WHERE id = ?", [turn]).map(drop)
    }

    /// What was typed in the stretch of a purge must not come in after it.
    pub fn give_up_unread_turns(&self, filter: &PurgeFilter) -> Result<()> {
        let sql =
            "UPDATE turns SET dialogs = NULL WHERE dialogs IS NOT NULL AND session IN (SELECT s.id FROM sessions s
            JOIN workspaces w ON w.id = s.workspace JOIN projects p ON p.id = w.project
            WHERE s.key = coalesce(?, s.key) AND p.root = coalesce(?, p.root))";
        self.execute(sql, (&filter.session, filter.project.as_deref().map(path_text))).map(drop)
    }

    /// The turn's run, if that was skipped without a model being asked.
    pub fn run_skipped_unasked(&self, turn: TurnId) -> Result<Option<RunId>> {
        let sql =
            "SELECT r.id FROM turns t JOIN runs r ON r.id = t.run WHERE t.id = ? AND state = 'skipped' AND calls = 0";
        self.row(sql, [turn], |row| row.get(0))
    }
}
