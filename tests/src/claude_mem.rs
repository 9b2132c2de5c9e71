//! Builds a database of the shape that claude-mem keeps, with made-up rows.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value as Sql;
use serde_json::{Value, json};

const TABLES: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, content_session_id, memory_session_id, project, user_prompt,
        started_at_epoch);
    CREATE TABLE user_prompts (id INTEGER PRIMARY KEY, content_session_id, prompt_text, created_at_epoch);
    CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id, project, merged_into_project, type, title,
        subtitle, facts, narrative, concepts, files_read, files_modified, created_at_epoch);
    CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id, project, request, investigated, learned,
        completed, next_steps, files_read, files_edited, created_at_epoch);
    CREATE TABLE tool_uses (id INTEGER PRIMARY KEY, content_session_id, memory_session_id, project, tool_name,
        tool_input, tool_response, cwd, created_at_epoch);";

pub struct ClaudeMem {
    pub path: PathBuf,
    /// While this is open, the database is in use and its newest rows are in the write-ahead log.
    pub connection: Connection,
    clock: i64,
}

impl ClaudeMem {
    pub fn create(folder: &Path) -> Self {
        std::fs::create_dir_all(folder).unwrap();
        let path = folder.join("claude-mem.db");
        let connection = Connection::open(&path).unwrap();
        connection.execute_batch(TABLES).unwrap();
        Self { path, connection, clock: 1_750_000_000_000 }
    }

    pub fn session(&mut self, id: &str, project: &str) -> &mut Self {
        self.add("sdk_sessions", id, json!({"project": project}))
    }

    /// Adds a record of `session`, a second after the last. A list or an object is stored as JSON text.
    pub fn add(&mut self, table: &str, session: &str, mut fields: Value) -> &mut Self {
        if !["observations", "session_summaries"].contains(&table) {
            fields["content_session_id"] = session.into();
        }
        if table != "user_prompts" {
            fields["memory_session_id"] = format!("memory-{session}").into();
        }
        self.clock += 1_000;
        fields[if table == "sdk_sessions" { "started_at_epoch" } else { "created_at_epoch" }] = self.clock.into();
        let to_sql = |value: &Value| match value {
            Value::Number(number) => Sql::Integer(number.as_i64().unwrap()),
            Value::String(text) => Sql::Text(text.clone()),
            other => Sql::Text(other.to_string()),
        };
        let (columns, values): (Vec<_>, Vec<_>) =
            fields.as_object().unwrap().iter().map(|(column, value)| (column.as_str(), to_sql(value))).unzip();
        let sql = format!("INSERT INTO {table} ({}) VALUES ({})", columns.join(","), vec!["?"; values.len()].join(","));
        self.connection.prepare_cached(&sql).unwrap().execute(rusqlite::params_from_iter(values)).unwrap();
        self
    }
}
