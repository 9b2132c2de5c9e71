//! The log's index of words, and the ranking of rows by it.
//!
//! FTS5's own `bm25()` counts every row that holds a word before it scores one, which is too slow for a common word in
//! a large log. So FTS5 only lists rows, newest first, and they are scored here.

use std::collections::HashMap;
use std::hash::BuildHasher;

use memlamp_core::log::LogQuery;
use memlamp_core::words;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::database::{Filter, to_json};
use crate::{Result, Store};

const INDEXED_UNTIL: &str = "indexed_until";
const ROWS_PER_READ: u32 = 8;
/// Indexing a row costs about as much as this much text.
const BYTES_PER_ROW: usize = 50;
const MOST_WORDS: usize = 24;
/// A word that is everywhere counts in this many of its newest rows, and in older ones that hold every word.
const ROWS_PER_WORD: usize = 2_000;
/// The rows of a filter that passes fewer are listed ahead. A broader filter is applied to the best rows afterwards.
const NARROW_FILTER: usize = 25_000;
/// At least this many of the best rows are looked up, for the filter and for their length.
const FINALISTS: usize = 400;
/// A longer row holds more words by chance, and loses this share of its score for each doubling.
const USUAL_BYTES: f64 = 400.0;
const LOSS_PER_DOUBLING: f64 = 0.05;
/// A word this long that no row holds is tried as the start of one.
const SHORTEST_PREFIX: usize = 4;

/// The rows to look among: these ids in rising order, or all.
type Among<'a> = Option<&'a [i64]>;

struct Holders {
    /// Newest first.
    ids: Vec<i64>,
    /// How many rows were looked through for them.
    out_of: usize,
    is_complete: bool,
}

impl Store {
    /// Indexes about this many bytes of further rows in one commit, and says whether any may be left.
    pub fn index_words(&self, mut bytes: usize) -> Result<bool> {
        let next_rows = |after: i64| -> Result<Vec<(i64, String)>> {
            let sql = "SELECT id, concat_ws(' ', label, text, output) FROM events WHERE id > ? ORDER BY id LIMIT ?";
            self.rows(sql, (after, ROWS_PER_READ), |row| row.try_into())
        };
        let mut rows = next_rows(self.counter(INDEXED_UNTIL)?)?;
        if rows.is_empty() {
            return Ok(false);
        }
        self.atomically(|| {
            let (mut last, mut split, mut seen) = (0, String::new(), FxHashSet::default());
            loop {
                for (id, text) in &rows {
                    split.clear();
                    seen.clear();
                    // Ranking asks only whether a row holds a word, so each goes in once.
                    words::split(text, |word| {
                        if seen.insert(FxBuildHasher.hash_one(word)) {
                            split.push_str(word);
                            split.push(' ');
                        }
                    });
                    self.execute("INSERT INTO event_words (rowid, words) VALUES (?, ?)", (id, &split))?;
                    (last, bytes) = (*id, bytes.saturating_sub(text.len() + BYTES_PER_ROW));
                }
                rows = next_rows(last)?;
                if rows.is_empty() || bytes == 0 {
                    break;
                }
            }
            self.set_counter(INDEXED_UNTIL, last)?;
            Ok(!rows.is_empty())
        })
    }

    /// Has every row indexed again.
    pub(crate) fn reset_word_index(&self) -> Result<()> {
        self.batch("INSERT INTO event_words (event_words) VALUES ('delete-all')")?;
        self.set_counter(INDEXED_UNTIL, 0)
    }

    /// The ids of the rows that pass the query's filters and match `text` best.
    pub(super) fn best_rows(&self, text: &str, query: &LogQuery, limit: usize) -> Result<Vec<i64>> {
        let mut words = words::of_query(text);
        words.truncate(MOST_WORDS);
        // A filter by file costs as much for a few rows as for all, so it is applied once.
        let most = if query.file.is_some() { usize::MAX } else { NARROW_FILTER };
        let mut passing = self.passing(query, most)?;
        if passing.len() == most {
            let (best, is_enough) = self.finalists(self.scored(&words, None, limit)?, self.filter(query)?, limit)?;
            if is_enough {
                return Ok(best);
            }
            passing = self.passing(query, usize::MAX)?;
        }
        Ok(self.finalists(self.scored(&words, Some(&passing), limit)?, Filter::default(), limit)?.0)
    }

    /// Rows with the summed rarity of the words that they hold, best and then newest first.
    fn scored(&self, words: &[String], among: Among, limit: usize) -> Result<Vec<(i64, f64)>> {
        let most = ROWS_PER_WORD.max(limit);
        let mut scores: HashMap<i64, f64> = HashMap::new();
        let (mut terms, mut full_score, mut is_complete) = (Vec::new(), 0.0, true);
        for word in words {
            // Words hold only letters and digits, so none can be read as syntax.
            let mut term = format!("\"{word}\"{}", if words::is_lone_character(word) { "*" } else { "" });
            let mut holders = self.holders(&term, among, most)?;
            if holders.ids.is_empty() && word.chars().count() >= SHORTEST_PREFIX {
                term.push('*');
                holders = self.holders(&term, among, most)?;
            }
            if !holders.ids.is_empty() {
                let rarity = ((holders.out_of as f64 + 1.0) / (holders.ids.len() as f64 + 0.5)).ln();
                holders.ids.iter().for_each(|id| *scores.entry(*id).or_default() += rarity);
                full_score += rarity;
                is_complete &= holders.is_complete;
                terms.push(term);
            }
        }
        if !is_complete && terms.len() > 1 && scores.values().filter(|score| **score >= full_score).count() < FINALISTS
        {
            let with_every_word = self.holders(&terms.join(" AND "), among, most)?;
            scores.extend(with_every_word.ids.into_iter().map(|id| (id, full_score)));
        }
        let mut scored: Vec<_> = scores.into_iter().collect();
        sort_best_first(&mut scored);
        Ok(scored)
    }

    /// The newest rows that match an FTS5 expression: all of them, or at least `most`.
    fn holders(&self, expression: &str, among: Among, most: usize) -> Result<Holders> {
        let (oldest, newest) = match among {
            Some(ids) => (ids.first().copied().unwrap_or(1), ids.last().copied().unwrap_or(0)),
            None => self.row(ID_RANGE, [], |row| row.try_into())?.unwrap_or((1, 0)),
        };
        let sql = "SELECT rowid FROM event_words WHERE event_words MATCH ? AND rowid BETWEEN ? AND ?
            ORDER BY rowid DESC LIMIT ?";
        let (mut ids, mut reached, mut page_size) = (Vec::new(), newest + 1, most);
        while reached > oldest && ids.len() < most {
            let page: Vec<i64> =
                self.rows(sql, (expression, oldest, reached - 1, page_size as i64), |row| row.get(0))?;
            reached = page.get(page_size - 1).copied().unwrap_or(oldest);
            ids.extend(page.into_iter().filter(|id| among.is_none_or(|among| among.binary_search(id).is_ok())));
            page_size *= 2;
        }
        let passed = |among: &[i64]| among.len() - among.partition_point(|id| *id < reached);
        Ok(Holders {
            ids,
            out_of: among.map_or((newest + 1 - reached) as usize, passed),
            is_complete: reached <= oldest,
        })
    }

    /// The best `limit` of the leading rows that pass `filter`, and whether it left enough of them.
    fn finalists(&self, mut scored: Vec<(i64, f64)>, filter: Filter, limit: usize) -> Result<(Vec<i64>, bool)> {
        let is_every_match = scored.len() < FINALISTS.max(limit);
        scored.truncate(FINALISTS.max(limit));
        let ids: Vec<_> = scored.iter().map(|(id, _)| id).collect();
        let filter = filter.and("wanted.json = ?", Some(to_json(&ids)));
        let sql = format!(
            "SELECT wanted.key, octet_length(e.text) + coalesce(octet_length(e.output), 0)
             FROM json_each wanted CROSS JOIN events e NOT INDEXED
             ON e.id = wanted.value WHERE {}",
            filter.sql()
        );
        let mut passing = self.rows(&sql, filter.params(), |row| {
            let (id, score) = scored[row.get::<_, u32>(0)? as usize];
            let doublings = (row.get::<_, f64>(1)? / USUAL_BYTES).max(1.0).log2();
            Ok((id, score * (1.0 - LOSS_PER_DOUBLING * doublings)))
        })?;
        let is_enough = is_every_match || passing.len() >= limit;
        sort_best_first(&mut passing);
        Ok((passing.iter().take(limit).map(|(id, _)| *id).collect(), is_enough))
    }
}

const ID_RANGE: &str = "SELECT coalesce((SELECT min(id) FROM events), 1), coalesce((SELECT max(id) FROM events), 0)";

fn sort_best_first(scored: &mut [(i64, f64)]) {
    scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
}
