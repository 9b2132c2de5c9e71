//! A check's patterns: Rust `regex` syntax, in which `.` crosses lines, within limits on their size.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::limits;

const DEEPEST_NESTING: u32 = 32;
/// The characters and classes of a pattern, with its repetitions written out. A search may try each at every byte.
const MOST_POSITIONS: usize = 1_000;
/// The ranges in those classes, which decide the compiled size. `\w` has about 800.
const MOST_RANGES: usize = 32_000;
/// Folding the letter case of a wide class takes milliseconds.
const MOST_FOLDED_CLASSES: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Sensitive,
    Ignored,
}

/// Parses a pattern without compiling it. An error completes a sentence that starts with the pattern's key.
pub fn parse(source: &str, case: Case) -> Result<Hir, String> {
    if source.len() > limits::CHECK_PATTERN {
        return Err(format!("is over the limit of {} bytes", limits::CHECK_PATTERN));
    }
    let classes: usize = ["[", r"\p", r"\P"].iter().map(|start| source.matches(start).count()).sum();
    if classes > MOST_FOLDED_CLASSES && (case == Case::Ignored || has_flag_to_ignore_case(source)) {
        return Err(format!("ignores letter case and is over the limit of {MOST_FOLDED_CLASSES} classes"));
    }
    let mut builder = ParserBuilder::new();
    builder.nest_limit(DEEPEST_NESTING).dot_matches_new_line(true).case_insensitive(case == Case::Ignored);
    let hir = builder.build().parse(source).map_err(|error| format!("is not a valid pattern: {}", cause(&error)))?;
    if positions(&hir) > MOST_POSITIONS || weigh(&hir, ranges) > MOST_RANGES {
        return Err("repeats too much; use `+` or a smaller count".into());
    }
    Ok(hir)
}

/// How many steps a search may take for each byte of the text.
pub fn positions(hir: &Hir) -> usize {
    weigh(hir, |_| 1)
}

fn ranges(class: &Class) -> usize {
    match class {
        Class::Unicode(class) => class.ranges().len(),
        Class::Bytes(class) => class.ranges().len(),
    }
}

fn weigh(hir: &Hir, of_class: fn(&Class) -> usize) -> usize {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(class) => of_class(class).max(1),
        HirKind::Capture(capture) => weigh(&capture.sub, of_class),
        HirKind::Repetition(repetition) => {
            let times = repetition.max.unwrap_or(repetition.min).max(1);
            weigh(&repetition.sub, of_class).saturating_mul(times as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(|part| weigh(part, of_class)).fold(0, usize::saturating_add)
        }
    }
}

fn has_flag_to_ignore_case(source: &str) -> bool {
    source.split("(?").skip(1).any(|group| group.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'i'))
}

/// The library's own message takes several lines to point at the place.
fn cause(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    }
}
