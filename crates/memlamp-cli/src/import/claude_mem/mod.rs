//! claude-mem's database. Its prompts, tool calls, observations and summaries become rows of the log.

mod database;
mod sessions;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use memlamp_core::event::EventBody;
use memlamp_core::log::{ImportedRow, LogKind};
use memlamp_core::redact::Redactor;
use memlamp_core::{limits, text};
use memlamp_hosts::claude_code::ClaudeCode;
use memlamp_hosts::{Guarded, Hooks};
use serde_json::{Value, json};

use self::database::{Database, Record, Table};
use self::sessions::{Placed, Sessions};
use super::delivery::Delivery;
use super::mapping::{Mapping, with_slashes};

const TABLES: [Table; 5] =
    [Table::SdkSessions, Table::UserPrompts, Table::ToolUses, Table::Observations, Table::SessionSummaries];
/// In the order, and under the titles, that memlamp's own summaries have.
const SUMMARY_FIELDS: [(&str, &str); 6] = [
    ("request", "Request"),
    ("completed", "Completed"),
    ("next_steps", "Next"),
    ("learned", "Learned"),
    ("investigated", "Investigated"),
    ("notes", "Notes"),
];

/// What a record says. Its files are as claude-mem has them.
struct Content {
    kind: LogKind,
    label: Option<String>,
    text: String,
    read: Vec<String>,
    changed: Vec<String>,
}

pub fn import(delivery: &mut Delivery, mapping: &mut Mapping, path: Option<PathBuf>) -> Result<()> {
    let database = Database::open(path)?;
    let sessions = Sessions::read(&database)?;
    let places = sessions.place(mapping);
    for table in TABLES {
        delivery.progress.inc_length(database.count(table)?);
    }
    let mut skipped = BTreeMap::<(String, String), usize>::new();
    for table in TABLES {
        database.each(table, |record| {
            delivery.progress.inc(1);
            let session = sessions.id(record).unwrap_or_default();
            // A session's record holds its first prompt, which is all that early versions kept.
            if table == Table::SdkSessions && (sessions.has_prompts(&session) || record.text("user_prompt").is_none()) {
                return Ok(());
            }
            let because = |why: &str| (table.to_string(), why.to_owned());
            let found = places.get(&session).ok_or_else(|| because("they belong to no session")).and_then(|placed| {
                let workspace = placed.workspace.as_ref().map_err(Clone::clone)?;
                Ok((workspace, row(table, record, session, placed, &delivery.redactor).map_err(because)?))
            });
            match found {
                Ok((workspace, row)) => delivery.row(workspace, row)?,
                Err(cause) => *skipped.entry(cause).or_default() += 1,
            }
            Ok(())
        })?;
    }
    for ((owner, why), rows) in skipped {
        delivery.skip(format!("{} of {owner}", text::count(rows, "row", "rows")), why);
    }
    Ok(())
}

fn row(
    table: Table,
    record: &Record,
    session: String,
    placed: &Placed,
    redactor: &Redactor,
) -> Result<ImportedRow, &'static str> {
    let at = record.time().ok_or("they have no time")?;
    let content = match table {
        Table::SdkSessions => prompt(record, "user_prompt"),
        Table::UserPrompts => prompt(record, "prompt_text"),
        Table::ToolUses => tool_use(record, redactor),
        Table::Observations => Some(observation(record)),
        Table::SessionSummaries => Some(summary(record)),
    };
    let content = content.filter(|content| !content.text.trim().is_empty()).ok_or("they are empty or private")?;
    let Content { kind, label, mut text, read, changed } = content;
    if text.len() > limits::MESSAGE {
        text = fit(&text, limits::MESSAGE, redactor);
    }
    // Ids begin at 1 in every database, so the session and the time tell one machine's rows from another's.
    let identity = format!("{table} {} {session} {at}", record.text("id").unwrap_or_default());
    let [files_read, files_changed] =
        [read, changed].map(|files| files.iter().filter_map(|file| relative(file, placed)).collect());
    let uid = format!("claude-mem-{}", text::digest(identity));
    Ok(ImportedRow { uid, at, kind, label, text, session, host: String::new(), files_read, files_changed })
}

/// Redacts before it cuts, since half a secret would no longer be recognised.
fn fit(text: &str, limit: usize, redactor: &Redactor) -> String {
    text::head_and_tail(&redactor.redact(text), limit).into_owned()
}

/// Records that came from a hook are read as a hook's payload is, which leaves out secret files, images and private text.
fn as_hook(payload: &Value) -> Option<EventBody> {
    let json = payload.to_string();
    Some(
        ClaudeCode
            .payload(json.as_bytes())
            .ok()?
            .parse(&Guarded::default())
            .filter(|event| !event.wholly_private)?
            .body,
    )
}

fn prompt(record: &Record, column: &str) -> Option<Content> {
    let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": record.text(column)?});
    let EventBody::Prompt { text, typed } = as_hook(&payload)? else { return None };
    let kind = if typed { LogKind::Prompt } else { LogKind::Notification };
    Some(Content { kind, label: None, text, read: Vec::new(), changed: Vec::new() })
}

fn tool_use(record: &Record, redactor: &Redactor) -> Option<Content> {
    let value = |column| record.text(column).map(|text| serde_json::from_str(&text).unwrap_or_else(|_| json!(text)));
    let payload = json!({
        "hook_event_name": "PostToolUse",
        "cwd": record.text("cwd"),
        "tool_name": record.text("tool_name")?,
        "tool_input": value("tool_input"),
        "tool_response": value("tool_response"),
    });
    let EventBody::AfterTool { call, output, .. } = as_hook(&payload)? else { return None };
    let parts = [call.input, output].into_iter().filter(|part| !part.is_empty());
    let parts = parts.map(|part| {
        if part.len() > limits::TOOL_TEXT {
            fit(&redactor.redact_tool_text(&part), limits::TOOL_TEXT, redactor)
        } else {
            part
        }
    });
    let text = parts.collect::<Vec<_>>().join(memlamp_core::log::OUTPUT_MARK);
    let [read, changed] =
        [call.read, call.changed].map(|paths| paths.iter().map(|path| path.to_string_lossy().into_owned()).collect());
    Some(Content { kind: LogKind::Tool, label: Some(call.name), text, read, changed })
}

fn observation(record: &Record) -> Content {
    let field = |column| record.text(column).map(|text| text.trim().to_owned());
    let facts = record.list("facts").into_iter().map(|fact| format!("- {fact}"));
    let prose = ["subtitle", "narrative", "text"].into_iter().filter_map(field);
    let concepts = Some(record.list("concepts")).filter(|all| !all.is_empty());
    let concepts = concepts.map(|all| format!("Concepts: {}", all.join(", ")));
    let lines = field("title").into_iter().chain(facts).chain(prose).chain(concepts);
    note(LogKind::Observation, field("type"), lines.collect(), record, "files_modified")
}

fn summary(record: &Record) -> Content {
    let lines = SUMMARY_FIELDS.iter().filter_map(|(key, title)| Some(format!("{title}: {}", record.text(key)?.trim())));
    note(LogKind::Summary, None, lines.collect(), record, "files_edited")
}

/// claude-mem cuts these out of a model's XML, and leaves its entities encoded.
fn note(kind: LogKind, label: Option<String>, lines: Vec<String>, record: &Record, changed: &str) -> Content {
    let decoded = |text: &String| html_escape::decode_html_entities(text).into_owned();
    let [read, changed] = ["files_read", changed].map(|column| record.list(column).iter().map(decoded).collect());
    Content { kind, label, text: decoded(&lines.join("\n")), read, changed }
}

/// A file from the top of its project. `None` if it is outside.
fn relative(file: &str, placed: &Placed) -> Option<String> {
    let file = with_slashes(file);
    let in_old_folder = || Some(file.strip_prefix(placed.old_folder.as_deref()?)?.strip_prefix('/')?.to_owned());
    let inside = match sessions::is_absolute(&file) {
        true => {
            let workspace = placed.workspace.as_ref().ok()?;
            let here = std::path::Path::new(&file).starts_with(&workspace.worktree);
            if here { workspace.relative(file.as_ref()) } else { in_old_folder() }?
        }
        false => file.trim_start_matches("./").to_owned(),
    };
    Some(inside).filter(|file| !file.is_empty() && !file.split('/').any(|part| part == ".."))
}
