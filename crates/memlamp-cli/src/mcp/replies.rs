//! What the tools answer. Every reply is bounded, since it goes into the agent's context.

use memlamp_core::history::RunState;
use memlamp_core::log::LogRow;
use memlamp_core::{clock, memory, text, words};
use memlamp_ipc::{MemoryView, Saved};

/// The bytes of text that the memories or the rows of one reply share.
const BUDGET: usize = 16_000;
const LINE_LENGTH: usize = 200;
/// How many bytes before the first matching word a row's line starts.
const LEAD_IN: usize = 60;
const NO_ROWS: &str = "Nothing in the log matches.";

pub fn memories(found: &[MemoryView], query: &str, may_be_more: bool) -> String {
    if found.is_empty() {
        return "No memory matches.".into();
    }
    let room = text::fair_share(BUDGET, found.iter().map(|view| view.memory.body.len()));
    let item = |MemoryView { memory, labels, .. }: &MemoryView| {
        let characters = memory.body[..memory.body.floor_char_boundary(room)].chars().count();
        memory::for_agent(memory, labels, characters, || memlamp_recall::best_passages(&memory.body, query, &[]))
    };
    let mut items: Vec<_> = found.iter().map(item).collect();
    items.extend(may_be_more.then(|| "There may be more. Ask with a query, or for fewer paths.".into()));
    items.join("\n\n")
}

/// A line for each memory, as far as there is room.
pub fn listing(views: &[MemoryView]) -> String {
    let mut lines = String::new();
    for (listed, MemoryView { memory, labels, times_used, near_duplicates, .. }) in views.iter().enumerate() {
        if lines.len() > BUDGET {
            return format!("{lines}And {} older ones. Ask with a query.", views.len() - listed);
        }
        let used = format!("recalled {}", crate::style::times(*times_used));
        let alike = near_duplicates.iter().map(|name| format!("much like [{name}]"));
        let notes: Vec<String> =
            [memory.place.to_string(), used].into_iter().chain(labels.clone()).chain(alike).collect();
        lines += &format!("[{}] {} ({})\n", line(&memory.name), line(&memory.description), line(&notes.join(", ")));
    }
    if lines.is_empty() { "No memory matches.".into() } else { lines }
}

pub fn saved(Saved { memory, run, remains, near_duplicates }: &Saved, verb: &str) -> String {
    let name = line(&memory.name);
    match run {
        Some(run) if run.state == RunState::Held => format!(
            "Held for the user's review: {}. Tell them so, and do not try this in another way.",
            line(&run.reason)
        ),
        Some(_) if !near_duplicates.is_empty() => format!(
            "{verb} [{name}] ({}). It is much like [{}]; if that says the same, keep one of them.",
            memory.place,
            line(&near_duplicates.join("], ["))
        ),
        Some(_) => {
            let remains = remains.as_ref().map(|remains| format!(" {remains} Tell the user so.")).unwrap_or_default();
            format!("{verb} [{name}] ({}).{remains}", memory.place)
        }
        None => format!("Nothing changed: [{name}] already says this."),
    }
}

/// A line for each row, from where it first has a word of `query`.
pub fn rows(rows: &[LogRow], query: &str) -> String {
    let wanted = words::of_query(query);
    let excerpt = |row: &LogRow| {
        let lowercase = row.text.to_ascii_lowercase();
        let first = wanted.iter().filter_map(|word| lowercase.find(word)).min().unwrap_or(0);
        let start = if first < LINE_LENGTH - LEAD_IN { 0 } else { row.text.floor_char_boundary(first - LEAD_IN) };
        format!("{}: {}{}", heading(row), if start > 0 { "…" } else { "" }, line(&row.text[start..]))
    };
    if rows.is_empty() { NO_ROWS.into() } else { rows.iter().map(excerpt).collect::<Vec<_>>().join("\n") }
}

pub fn rows_in_full(rows: &[LogRow]) -> String {
    let room = text::fair_share(BUDGET, rows.iter().map(|row| row.text.len()));
    let whole = |row: &LogRow| {
        let changed = Some(line(&row.files_changed.join(", "))).filter(|files| !files.is_empty());
        let changed = changed.map(|files| format!(", changed {files}")).unwrap_or_default();
        format!("{}{changed}\n{}", heading(row), text::head_and_tail(&row.text, room))
    };
    if rows.is_empty() { NO_ROWS.into() } else { rows.iter().map(whole).collect::<Vec<_>>().join("\n\n") }
}

/// An error may quote an argument of any size.
pub fn failure(error: &anyhow::Error) -> String {
    text::head_and_tail(&format!("{error:#}"), 1_000).into_owned()
}

fn heading(row: &LogRow) -> String {
    let label = row.label.as_ref().map(|label| format!(" {}", text::one_line(label, 60))).unwrap_or_default();
    format!("#{} {} {}{label}", row.id, clock::day(row.at), row.kind)
}

fn line(text: &str) -> String {
    text::one_line(text, LINE_LENGTH)
}
