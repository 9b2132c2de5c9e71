//! Finding rows in the log.

use memlamp_core::log::{LogQuery, LogRow};

use super::{ROW, log_row};
use crate::database::{Filter, to_json};
use crate::{Result, Store};

const USUAL_LIMIT: u32 = 50;

/// The rows of `event_files` for the file or folder `?`. '0' follows '/', so the range holds all that is below it.
macro_rules! files_at {
    () => {
        "(SELECT ? AS name) JOIN event_files ON path >= name AND path < name || '0' AND (path = name OR path > name || '/')"
    };
}

impl Store {
    /// Rows that [`Self::index_words`] has not reached are not found by their words.
    pub fn search(&self, query: &LogQuery) -> Result<Vec<LogRow>> {
        let limit = query.limit.unwrap_or(USUAL_LIMIT);
        if let Some(id) = query.around {
            return self.timeline(query, id, limit / 2);
        }
        let Some(text) = query.words.as_deref().filter(|text| !text.trim().is_empty()) else {
            let filter = self.filter(query)?;
            let sql = format!(
                "{ROW} WHERE e.id IN (SELECT e.id FROM events e WHERE {} ORDER BY e.at DESC, e.id DESC LIMIT {limit})
                 ORDER BY e.at DESC, e.id DESC",
                filter.sql()
            );
            return self.rows(&sql, filter.params(), log_row);
        };
        let ids = self.best_rows(text, query, limit as usize)?;
        self.rows(
            &format!("{ROW} JOIN json_each(?) wanted ON wanted.value = e.id ORDER BY wanted.key"),
            [to_json(&ids)],
            log_row,
        )
    }

    fn timeline(&self, query: &LogQuery, id: i64, each_side: u32) -> Result<Vec<LogRow>> {
        let side = |condition: &'static str, order: &str, limit: u32| {
            let same_session = "e.session = (SELECT session FROM events WHERE id = ?)";
            let filter = self.filter(query)?.and(same_session, Some(id)).and(condition, Some(id));
            let sql = format!("{ROW} WHERE {} ORDER BY e.at {order}, e.id {order} LIMIT {limit}", filter.sql());
            self.rows(&sql, filter.params(), log_row)
        };
        let mut rows = side(OLDER_THAN, "DESC", each_side)?;
        rows.reverse();
        rows.extend(side("(e.at, e.id) >= (SELECT at, id FROM events WHERE id = ?)", "ASC", each_side + 1)?);
        Ok(rows)
    }

    /// The ids that pass the filters, in rising order. It may stop at `most` of them.
    pub(super) fn passing(&self, query: &LogQuery, most: usize) -> Result<Vec<i64>> {
        let others = self.filter(&LogQuery { workspace: None, file: None, ..query.clone() })?;
        let mut ids: Vec<i64> = if query.file.is_some() && others.sql() == Filter::default().sql() {
            // The table of files knows the project too, which saves a look-up for each row.
            let sql = concat!("SELECT event FROM ", files_at!(), " WHERE project = coalesce(?, project)");
            self.rows(sql, (file(query), self.project(query)?), |row| row.get(0))?
        } else {
            let filter = self.filter(query)?;
            let sql = format!("SELECT e.id FROM events e WHERE {} LIMIT {}", filter.sql(), most.min(u32::MAX as usize));
            self.rows(&sql, filter.params(), |row| row.get(0))?
        };
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    fn project(&self, query: &LogQuery) -> Result<Option<i64>> {
        query.workspace.as_ref().map(|workspace| self.find_project(&workspace.root)).transpose()
    }

    pub(super) fn filter(&self, query: &LogQuery) -> Result<Filter> {
        // The `+` keeps SQLite from walking a whole project when it could start from a few rows.
        let is_narrowed =
            query.file.is_some() || query.session.is_some() || query.run.is_some() || !query.ids.is_empty();
        Ok(Filter::default()
            .and(if is_narrowed { "+e.project = ?" } else { "e.project = ?" }, self.project(query)?)
            .and("e.session IN (SELECT id FROM sessions WHERE instr(key, ?) = 1)", query.session.clone())
            .and("(e.session, e.turn) IN (SELECT session, id FROM turns WHERE run = ?)", query.run)
            .and("e.at >= ?", query.since)
            .and("e.at < ?", query.until)
            .and(OLDER_THAN, query.before)
            .and(concat!("e.id IN (SELECT event FROM ", files_at!(), ")"), file(query))
            .among("e.kind IN (SELECT value FROM json_each(?))", &query.kinds)
            .among("e.id IN (SELECT value FROM json_each(?))", &query.ids))
    }
}

fn file(query: &LogQuery) -> Option<String> {
    query.file.as_ref().map(|file| file.trim_end_matches('/').to_owned())
}

const OLDER_THAN: &str = "(e.at, e.id) < (SELECT at, id FROM events WHERE id = ?)";

#[cfg(test)]
mod tests;
