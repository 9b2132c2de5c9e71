//! What a purge does to suggestions.

use memlamp_core::history::RunId;

use crate::database::{path_text, to_json};
use crate::{PurgeFilter, PurgePlan, Result, Store};

/// Evidence with the columns that a purge's conditions need.
const EVIDENCE: &str = "(SELECT v.rowid AS id, v.suggestion, v.at, v.session, w.project FROM evidence v
    JOIN sessions s ON s.id = v.session JOIN workspaces w ON w.id = s.workspace)";

impl Store {
    /// The entries that wrote a memory which was learned from words of the stretch.
    pub(crate) fn runs_learned_from(&self, filter: &PurgeFilter) -> Result<Vec<RunId>> {
        let filter = filter.conditions();
        let sql = format!(
            "SELECT id FROM runs WHERE id IN
                (SELECT run FROM suggestions WHERE id IN (SELECT suggestion FROM {EVIDENCE} WHERE {}))",
            filter.sql()
        );
        self.rows(&sql, filter.params(), |row| row.get(0))
    }

    /// The suggestions whose text may have come from what the plan erases: they quote it, or whatever wrote them may
    /// have seen it.
    pub(crate) fn suggestions_made_from(&self, plan: &PurgePlan) -> Result<Vec<i64>> {
        let filter = plan.filter.conditions();
        let sql = format!("SELECT suggestion FROM {EVIDENCE} WHERE {}", filter.sql());
        let mut ids = self.rows(&sql, filter.params(), |row| row.get(0))?;
        ids.extend(self.rows::<i64>(
            "WITH rows_read AS MATERIALIZED (SELECT e.project, min(e.id) AS first FROM json_each(?1) wanted
                JOIN learned_rows l ON l.event = wanted.value JOIN events e ON e.id = l.event GROUP BY e.project),
             changes_seen AS MATERIALIZED (SELECT r.project, c.place, min(c.sequence) AS first FROM json_each(?2) wanted
                JOIN changes c ON c.sequence = wanted.value JOIN runs r ON r.id = c.run GROUP BY r.project, c.place)
             SELECT g.id FROM suggestions g JOIN workspaces w ON w.id = g.workspace
             WHERE g.kind = 'learn' AND EXISTS (SELECT 1 FROM rows_read WHERE project = w.project AND first <= g.known_row)
             OR EXISTS (SELECT 1 FROM changes_seen WHERE first <= g.known_change
                AND (g.kind != 'learn' OR place = 'global' OR project = w.project))",
            (to_json(&plan.rows), to_json(&plan.changes)),
            |row| row.get(0),
        )?);
        if plan.filter.is_for_all_time() {
            ids.extend(self.rows::<i64>(
                "SELECT g.id FROM suggestions g JOIN workspaces w ON w.id = g.workspace
                 JOIN projects p ON p.id = w.project WHERE p.root = coalesce(?, p.root)",
                [plan.filter.project.as_deref().map(path_text)],
                |row| row.get(0),
            )?);
        }
        Ok(ids)
    }

    /// A decision stays, without its text, so that what was dismissed does not return. The other messages behind a
    /// suggestion that goes become unread, so that it can be learned again from those.
    pub(crate) fn erase_suggestions(&self, plan: &PurgePlan) -> Result<()> {
        let (ids, filter) = (to_json(&plan.suggestions), plan.filter.conditions());
        let project = plan.filter.project.as_deref().map(path_text);
        let going = self.rows::<i64>(
            "SELECT g.id FROM suggestions g JOIN workspaces w ON w.id = g.workspace JOIN projects p ON p.id = w.project
             WHERE g.id IN (SELECT value FROM json_each(?)) AND (g.state IN ('gathering', 'waiting')
                OR g.run IN (SELECT value FROM json_each(?)) OR ? AND p.root = coalesce(?, p.root))",
            (&ids, to_json(&plan.runs), plan.filter.is_for_all_time(), project),
            |row| row.get(0),
        )?;
        self.execute(
            "DELETE FROM learned_rows WHERE run IS NULL
             AND event IN (SELECT event FROM evidence WHERE suggestion IN (SELECT value FROM json_each(?)))",
            [to_json(&going)],
        )?;
        self.delete_suggestions(&going)?;
        self.execute("UPDATE suggestions SET title = '' WHERE id IN (SELECT value FROM json_each(?))", [&ids])?;
        let sql = format!("DELETE FROM evidence WHERE rowid IN (SELECT id FROM {EVIDENCE} WHERE {})", filter.sql());
        self.execute(&sql, filter.params()).map(drop)
    }
}
