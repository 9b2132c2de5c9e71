//! Suggestions, what they rest on, and what the user decided about each.

mod purge;
mod unread;

use memlamp_core::clock::{self, Millis};
use memlamp_core::history::RunId;
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::{Quotation, SuggestedChange, SuggestionId};
use strum::{EnumString, IntoStaticStr};

pub use self::unread::UnreadSession;
use crate::database::{Columns, Filter, path_text, to_json};
use crate::{Result, Store, projects};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SuggestionState {
    /// The user has said it in one session so far, so it is not shown.
    Gathering,
    Waiting,
    Accepted,
    Dismissed,
}

#[derive(Debug, Clone)]
pub struct StoredSuggestion {
    pub id: SuggestionId,
    pub workspace: Workspace,
    pub state: SuggestionState,
    pub at: Millis,
    /// A digest of the account or endpoint that wrote it. Empty if no model did.
    pub recipient: String,
    /// These two outlast its text.
    pub fingerprint: String,
    pub is_global: bool,
    /// A decided one has no files, and after a purge it may have no title.
    pub change: SuggestedChange,
    /// In how many sessions, and in how many projects, the user said it.
    pub sessions: u32,
    pub projects: u32,
}

impl Store {
    /// Record the edits from outside first, so that a purge can tell which changes its text may have come from.
    pub fn add_suggestion(
        &self,
        workspace: &Workspace,
        change: &SuggestedChange,
        state: SuggestionState,
        recipient: &str,
    ) -> Result<SuggestionId> {
        self.insert(
            "INSERT INTO suggestions
                (workspace, worktree, kind, state, at, fingerprint, is_global, recipient, title, reason, files,
                 known_row, known_change)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                (SELECT coalesce(max(id), 0) FROM events), (SELECT coalesce(max(sequence), 0) FROM changes))",
            (
                self.workspace_id(workspace)?.workspace,
                path_text(&workspace.worktree),
                <&str>::from(change.kind),
                <&str>::from(state),
                clock::now(),
                change.fingerprint(),
                change.is_global(),
                recipient,
                &change.title,
                &change.reason,
                to_json(&change.files),
            ),
        )
    }

    /// Whether the same suggestion is waiting, was dismissed, or was accepted and then undone.
    pub fn was_suggested(&self, workspace: &Workspace, change: &SuggestedChange) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM suggestions WHERE fingerprint = ? AND (is_global OR workspace = ?)
                AND (state != 'accepted' OR run IN (SELECT id FROM runs WHERE state = 'undone')))",
            (change.fingerprint(), self.find_workspace(workspace)?.workspace),
        )
    }

    fn select_suggestions(&self, filter: &Filter) -> Result<Vec<StoredSuggestion>> {
        let sql = format!(
            "SELECT p.root, g.worktree, w.config_dir, w.memory_dir, g.id, g.state, g.at, g.recipient, g.kind, g.title,
                g.reason, g.files, count(DISTINCT s.key), count(DISTINCT said_in.project), g.fingerprint, g.is_global
             FROM suggestions g JOIN workspaces w ON w.id = g.workspace JOIN projects p ON p.id = w.project
             LEFT JOIN evidence v ON v.suggestion = g.id LEFT JOIN sessions s ON s.id = v.session
             LEFT JOIN workspaces said_in ON said_in.id = s.workspace
             WHERE {} GROUP BY g.id ORDER BY count(DISTINCT s.key) DESC, g.id",
            filter.sql()
        );
        self.rows(&sql, filter.params(), |row| {
            Ok(StoredSuggestion {
                workspace: projects::workspace(row)?,
                id: row.get(4)?,
                state: row.parsed(5)?,
                at: row.get(6)?,
                recipient: row.get(7)?,
                change: SuggestedChange {
                    kind: row.parsed(8)?,
                    title: row.get(9)?,
                    reason: row.get(10)?,
                    files: row.json(11)?,
                },
                sessions: row.get(12)?,
                projects: row.get(13)?,
                fingerprint: row.get(14)?,
                is_global: row.get(15)?,
            })
        })
    }

    pub fn suggestion(&self, id: SuggestionId) -> Result<Option<StoredSuggestion>> {
        Ok(self.select_suggestions(&Filter::default().and("g.id = ?", Some(id)))?.pop())
    }

    /// Those with the most evidence come first, and then the oldest.
    pub fn waiting_suggestions(&self) -> Result<Vec<StoredSuggestion>> {
        self.select_suggestions(&Filter::default().and("g.state = ?", Some("waiting")))
    }

    /// All that has been learned, in any state and in the same order.
    pub fn learned_suggestions(&self) -> Result<Vec<StoredSuggestion>> {
        self.select_suggestions(&Filter::default().and("g.kind = ?", Some("learn")))
    }

    pub fn count_waiting_suggestions(&self) -> Result<u32> {
        self.value("SELECT count(*) FROM suggestions WHERE state = 'waiting'", [])
    }

    /// Puts a suggestion in the inbox, or changes the files of one that is there.
    pub fn offer_suggestion(&self, id: SuggestionId, change: &SuggestedChange) -> Result<()> {
        let sql = "UPDATE suggestions SET state = 'waiting', is_global = ?, files = ? WHERE id = ?";
        self.execute(sql, (change.is_global(), to_json(&change.files), id)).map(drop)
    }

    /// `accepted_as` is the entry that wrote it, or `None` if it was dismissed.
    pub fn decide_suggestion(&self, id: SuggestionId, accepted_as: Option<RunId>) -> Result<()> {
        let sql = "UPDATE suggestions SET state = iif(?1 IS NULL, 'dismissed', 'accepted'), run = ?1, files = '[]',
            reason = '', title = iif(kind = 'learn', title, '') WHERE id = ?2";
        self.execute(sql, (accepted_as, id)).map(drop)
    }

    /// One that has been decided meanwhile stays.
    pub fn delete_waiting_suggestions(&self, ids: &[SuggestionId]) -> Result<()> {
        let sql = "SELECT id FROM suggestions WHERE state = 'waiting' AND id IN (SELECT value FROM json_each(?))";
        self.delete_suggestions(&self.rows(sql, [to_json(&ids)], |row| row.get(0))?)
    }

    fn delete_suggestions(&self, ids: &[SuggestionId]) -> Result<()> {
        self.atomically(|| {
            self.execute("DELETE FROM evidence WHERE suggestion IN (SELECT value FROM json_each(?))", [to_json(&ids)])?;
            self.execute("DELETE FROM suggestions WHERE id IN (SELECT value FROM json_each(?))", [to_json(&ids)])
                .map(drop)
        })
    }

    /// Notes that the user said this in that row of the log.
    pub fn add_evidence(&self, suggestion: SuggestionId, row: i64, quote: &str) -> Result<()> {
        let sql = "INSERT INTO evidence SELECT ?1, id, session, at, ?3 FROM events WHERE id = ?2
            AND NOT EXISTS (SELECT 1 FROM evidence WHERE suggestion = ?1 AND event = ?2)";
        self.execute(sql, (suggestion, row, quote)).map(drop)
    }

    /// The newest first.
    pub fn evidence(&self, suggestion: SuggestionId) -> Result<Vec<Quotation>> {
        let sql = "SELECT v.event, p.root, s.key, v.at, v.quote FROM evidence v JOIN sessions s ON s.id = v.session
            JOIN workspaces w ON w.id = s.workspace JOIN projects p ON p.id = w.project
            WHERE v.suggestion = ? ORDER BY v.at DESC, v.event DESC";
        self.rows(sql, [suggestion], |row| {
            Ok(Quotation {
                row: row.get(0)?,
                project: row.path(1)?,
                session: row.get(2)?,
                at: row.get(3)?,
                text: row.get(4)?,
            })
        })
    }

    /// A quotation leaves with its row, and so does what the user said only once.
    pub(crate) fn expire_evidence(&self) -> Result<()> {
        self.batch(
            "UPDATE evidence SET quote = '' WHERE quote != '' AND event NOT IN (SELECT id FROM events);
             DELETE FROM suggestions WHERE state = 'gathering'
                AND id NOT IN (SELECT suggestion FROM evidence WHERE quote != '');
             DELETE FROM evidence WHERE suggestion NOT IN (SELECT id FROM suggestions);
             DELETE FROM learned_rows WHERE event NOT IN (SELECT id FROM events);",
        )
    }
}
