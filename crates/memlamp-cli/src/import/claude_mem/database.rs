//! Reads claude-mem's SQLite file without changing it. Its tables and columns differ between versions.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memlamp_core::clock::{self, Millis};
use memlamp_core::{paths, text};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    SdkSessions,
    UserPrompts,
    ToolUses,
    Observations,
    SessionSummaries,
}

pub struct Database(Connection);

impl Database {
    /// `given` may be the file or its folder.
    pub fn open(given: Option<PathBuf>) -> Result<Self> {
        let usual =
            || paths::path_variable("CLAUDE_MEM_DATA_DIR").unwrap_or_else(|| paths::expand_home("~/.claude-mem"));
        let path = paths::resolve(&given.unwrap_or_else(usual));
        let path = if path.is_dir() { path.join("claude-mem.db") } else { path };
        ensure!(path.is_file(), "there is no claude-mem database at {}; give its path", path.display());
        let not_readable = || format!("{} is not a database of claude-mem", path.display());
        let database = Self::connect(&path).with_context(not_readable)?;
        ensure!(database.has(Table::SdkSessions).with_context(not_readable)?, not_readable());
        Ok(database)
    }

    fn connect(path: &Path) -> Result<Self> {
        // Even a reader creates the write-ahead files. Where there are none, nobody is writing and none are needed.
        let is_in_use = ["-wal", "-journal"].iter().any(|end| Path::new(&format!("{}{end}", path.display())).exists());
        let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let address = format!("file:{escaped}{}", if is_in_use { "" } else { "?immutable=1" });
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(address, flags)?;
        // One transaction sees one moment, whatever claude-mem writes meanwhile.
        connection.execute_batch("BEGIN")?;
        Ok(Self(connection))
    }

    fn has(&self, table: Table) -> Result<bool> {
        Ok(self.0.table_exists(None, table.to_string().as_str())?)
    }

    pub fn count(&self, table: Table) -> Result<u64> {
        let count = || self.0.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, u32>(0));
        Ok(if self.has(table)? { count()?.into() } else { 0 })
    }

    /// A table that this version lacks has no records.
    pub fn each(&self, table: Table, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        if !self.has(table)? {
            return Ok(());
        }
        let mut statement = self.0.prepare(&format!("SELECT * FROM {table}"))?;
        let columns = statement.column_names().map(str::to_owned).zip(0..).collect();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next().with_context(|| format!("claude-mem's table {table} cannot be read"))? {
            visit(&Record { row, columns: &columns })?;
        }
        Ok(())
    }
}

pub struct Record<'a> {
    row: &'a rusqlite::Row<'a>,
    columns: &'a HashMap<String, usize>,
}

impl Record<'_> {
    /// `None` if the column is absent, null or blank.
    pub fn text(&self, column: &str) -> Option<Cow<'_, str>> {
        let text = match self.row.get_ref(*self.columns.get(column)?).ok()? {
            ValueRef::Null => return None,
            ValueRef::Integer(number) => number.to_string().into(),
            ValueRef::Real(number) => number.to_string().into(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => text::decode(bytes),
        };
        (!text.trim().is_empty()).then_some(text)
    }

    /// A column that holds a JSON list. Any other text is one item.
    pub fn list(&self, column: &str) -> Vec<String> {
        let items = |text: Cow<str>| serde_json::from_str(&text).unwrap_or_else(|_| vec![text.into_owned()]);
        self.text(column).map(items).unwrap_or_default()
    }

    /// Claude Code's id for the session. Before 8.2.6 the column had its second name.
    pub fn client_session(&self) -> Option<Cow<'_, str>> {
        self.text("content_session_id").or_else(|| self.text("claude_session_id"))
    }

    /// claude-mem's own id for the session, which observations and summaries carry.
    pub fn memory_session(&self) -> Option<Cow<'_, str>> {
        self.text("memory_session_id").or_else(|| self.text("sdk_session_id"))
    }

    pub fn time(&self) -> Option<Millis> {
        let epoch = self.text("created_at_epoch").or_else(|| self.text("started_at_epoch"));
        epoch.and_then(|epoch| epoch.parse().ok()).or_else(|| clock::parse_moment(&self.text("created_at")?).ok())
    }
}
