//! The cells under a column whose heading names a secret, in a drawn, aligned or comma-separated table.

use super::names::{Label, Name};
use super::values::{is_address, is_path, is_placeholder, is_remark, looks_secret, window};
use super::{Regime, Scan};

/// Longer lines are not headings.
const WIDEST: usize = 400;
/// No row is read more often than this, however many headings there are.
const MOST_COLUMNS: usize = 8;

/// The columns that are being followed, as the offsets at which their tables end.
#[derive(Default)]
pub(super) struct Tables(Vec<usize>);

impl Tables {
    pub fn find<'a>(&mut self, scan: &mut Scan<'a>, name: Name<'a>) {
        let (text, at) = (scan.text, scan.offset_of(name.text));
        self.0.retain(|end| *end > at);
        let after = window(scan.after(name.text));
        if scan.regime == Regime::ToolText && name.label != Label::Hint {
            hide_inserted_row(scan, after);
        }
        let ends_cell = after.trim_start_matches([' ', '"']).starts_with(['|', '│', '\t', ','])
            || after.starts_with("  ")
            || after.trim_matches([' ', '"']).is_empty();
        if !ends_cell || self.0.len() >= MOST_COLUMNS {
            return;
        }
        let reach = text.ceil_char_boundary(at.saturating_sub(WIDEST));
        let Some(start) = text[reach..at].rfind('\n').map(|end| reach + end + 1).or((reach == 0).then_some(0)) else {
            return;
        };
        let end = at + name.text.len() + after.len();
        let heading = &text[start..end];
        let is_heading = |c: char| c.is_alphanumeric() || " \t|│,\"_-.".contains(c);
        if !heading.chars().all(is_heading) || heading.ends_with(',') || heading.contains(", ") {
            return;
        }
        let separator = ["|", "│", "\t", ","].into_iter().find(|separator| heading.contains(separator)).unwrap_or("  ");
        let headings = cells(heading, separator);
        let column = headings.iter().position(|cell| cell.ends_with(name.text) && scan.offset_of(cell) <= at);
        let Some(column) = column.filter(|_| !headings.iter().any(|cell| looks_secret(cell))) else { return };
        let mut rows = text[end..].split('\n').skip(1).peekable();
        let is_ruled = rows.peek().is_some_and(|row| is_rule(row));
        if !is_ruled && (headings.len() < 2 || headings.iter().any(|cell| cell.matches(' ').count() > 2)) {
            return;
        }
        let mut table_end = end;
        for row in rows {
            let row_cells = if is_rule(row) { Vec::new() } else { cells(row, separator) };
            if row.trim().is_empty() || (!row_cells.is_empty() && row_cells.len() != headings.len()) {
                break;
            }
            table_end = scan.offset_of(row) + row.len();
            let Some(cell) = row_cells.get(column) else { continue };
            let is_sure = scan.regime == Regime::ToolText && name.label == Label::Password && is_ruled;
            let is_other = || cell.contains(' ') || is_placeholder(cell) || is_remark(cell);
            let is_long_enough = name.label != Label::Hint || (cell.len() >= 12 && !cell.contains(['_', '-']));
            if (looks_secret(cell) && is_long_enough) || (is_sure && !is_other() && !is_path(cell) && !is_address(cell))
            {
                scan.hide(cell);
            }
        }
        self.0.push(table_end);
    }
}

/// Hides the quoted values of an SQL `INSERT`, if `columns` is the rest of its list of columns.
fn hide_inserted_row<'a>(scan: &mut Scan<'a>, columns: &'a str) {
    let Some((_, rest)) = columns.split_once(") ") else { return };
    if rest.get(.."values".len()).is_some_and(|word| word.eq_ignore_ascii_case("values")) {
        for value in rest.split('\'').skip(1).step_by(2).filter(|value| !is_placeholder(value)) {
            scan.hide(value);
        }
    }
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.chars().all(|c| " \r-=+|:".contains(c) || ('─'..='╿').contains(&c))
}

fn cells<'a>(line: &'a str, separator: &str) -> Vec<&'a str> {
    let cells = line.split(separator).map(|cell| cell.trim().trim_matches(['"', '\'', '`']));
    cells.filter(|cell| separator != "  " || !cell.is_empty()).collect()
}
