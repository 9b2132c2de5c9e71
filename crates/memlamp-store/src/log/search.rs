//! Finding rows in the log, and keeping its word index up to date.

use memlamp_core::log::{LogQuery, LogRow};
use memlamp_core::words;

use super::{ROW, log_row};
use crate::database::{Filter, to_json};
use crate::{Result, Store};

const USUAL_LIMIT: u32 = 50;
/// Scoring costs a look-up per row, so a word that is everywhere is ranked among this many of its newest rows.
const SCORED_ROWS: u32 = 2_000;
const MOST_TERMS: usize = 24;
const INDEXED_UNTIL: &str = "indexed_until";

impl Store {
    /// Indexes up to `limit` more rows, and says whether any may be left.
    pub fn index_words(&self, limit: u32) -> Result<bool> {
        let sql = "SELECT id, concat_ws(' ', label, text) FROM events WHERE id > ? ORDER BY id LIMIT ?";
        let rows: Vec<(i64, String)> = self.rows(sql, (self.counter(INDEXED_UNTIL)?, limit), |row| row.try_into())?;
        let Some((last, _)) = rows.last() else { return Ok(false) };
        self.atomically(|| {
            for (id, text) in &rows {
                let mut split = String::with_capacity(text.len());
                words::split(text, |word| split.extend([word, " "]));
                self.execute("INSERT INTO event_words (rowid, words) VALUES (?, ?)", (id, split))?;
            }
            self.set_counter(INDEXED_UNTIL, *last)
        })?;
        Ok(rows.len() == limit as usize)
    }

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
        let mut ids: Vec<i64> = Vec::new();
        for expression in self.expressions(&terms(text))? {
            let filter = self.filter(query)?.and("event_words MATCH ?", Some(expression));
            let sql = format!(
                "SELECT id FROM (SELECT e.id, bm25(event_words) AS score FROM event_words CROSS JOIN events e
                 ON e.id = event_words.rowid WHERE {} ORDER BY event_words.rowid DESC LIMIT {})
                 ORDER BY score, id DESC LIMIT {limit}",
                filter.sql(),
                SCORED_ROWS.max(limit)
            );
            let earlier: std::collections::HashSet<i64> = ids.iter().copied().collect();
            ids.extend(
                self.rows(&sql, filter.params(), |row| row.get(0))?.into_iter().filter(|id| !earlier.contains(id)),
            );
            if ids.len() >= limit as usize {
                break;
            }
        }
        ids.truncate(limit as usize);
        self.rows(
            &format!("{ROW} JOIN json_each(?) wanted ON wanted.value = e.id ORDER BY wanted.key"),
            [to_json(&ids)],
            log_row,
        )
    }

    /// Searches from strict to loose: all the words, the rare ones, any of them, and then words that begin so.
    fn expressions(&self, terms: &[String]) -> Result<Vec<String>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let mut rare = Vec::new();
        for term in terms.iter().filter(|_| terms.len() > 1) {
            let sql = "SELECT count(*) FROM (SELECT 1 FROM event_words WHERE event_words MATCH ? LIMIT ?)";
            if self.value::<u32>(sql, (term, SCORED_ROWS))? < SCORED_ROWS {
                rare.push(term.as_str());
            }
        }
        let any = terms.join(" OR ");
        let mut expressions = vec![terms.join(" AND ")];
        expressions.extend((!rare.is_empty()).then(|| rare.join(" OR ")));
        expressions.push(any);
        let long_enough = terms.iter().filter(|term| term.len() > "\"abc\"".len() && !term.ends_with('*'));
        expressions.push(long_enough.map(|term| format!("{term}*")).collect::<Vec<_>>().join(" AND "));
        expressions.retain(|expression| !expression.is_empty());
        expressions.dedup();
        Ok(expressions)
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

    fn filter(&self, query: &LogQuery) -> Result<Filter> {
        let project = query.workspace.as_ref().map(|workspace| self.find_project(workspace)).transpose()?;
        // '0' follows '/', so the range holds exactly what is below a folder.
        let in_file = "e.id IN (SELECT event FROM (SELECT ? AS name) JOIN event_files
            ON path >= name AND path < name || '0' AND (path = name OR path > name || '/'))";
        Ok(Filter::default()
            .and("e.project = ?", project)
            .and("e.session IN (SELECT id FROM sessions WHERE instr(key, ?) = 1)", query.session.clone())
            .and("e.at >= ?", query.since)
            .and("e.at < ?", query.until)
            .and(OLDER_THAN, query.before)
            .and(in_file, query.file.as_ref().map(|file| file.trim_end_matches('/').to_owned()))
            .among("e.kind IN (SELECT value FROM json_each(?))", &query.kinds)
            .among("e.id IN (SELECT value FROM json_each(?))", &query.ids))
    }
}

const OLDER_THAN: &str = "(e.at, e.id) < (SELECT at, id FROM events WHERE id = ?)";

/// The query's words as quoted FTS5 terms. Words hold only letters and digits, so none can be read as syntax.
fn terms(text: &str) -> Vec<String> {
    let mut all = words::content(text);
    if all.is_empty() {
        words::split(text, |word| all.push(word.to_owned()));
    }
    let mut terms: Vec<String> = Vec::new();
    for (index, word) in all.iter().enumerate() {
        // One Chinese character alone is found as the start of a pair. After a pair that ends with it, it adds nothing.
        let is_character = word.chars().count() == 1 && word.starts_with(words::is_unspaced);
        let term = format!("\"{word}\"{}", if is_character { "*" } else { "" });
        let is_repeat = is_character && index > 0 && all[index - 1].ends_with(word);
        if !is_repeat && !terms.contains(&term) && terms.len() < MOST_TERMS {
            terms.push(term);
        }
    }
    terms
}
