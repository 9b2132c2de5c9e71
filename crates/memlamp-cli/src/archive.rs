//! The file that `memlamp export` writes and `memlamp import` reads.

use anyhow::Result;
use memlamp_core::clock::Millis;
use memlamp_core::log::{LogKind, LogQuery, LogRow};
use memlamp_core::project::Workspace;
use memlamp_ipc::ImportedFile;
use serde::{Deserialize, Serialize};

use crate::here::Here;

pub const FORMAT: u32 = 1;
const ROWS_PER_PAGE: u32 = 2_000;

/// Unknown keys are refused, so that a misspelt one cannot quietly leave its content behind.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Archive<Log = Vec<Row>> {
    pub memlamp_export: u32,
    pub global: Vec<ImportedFile>,
    pub projects: Vec<Project<Log>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project<Log = Vec<Row>> {
    /// As text, since it may be another platform's path.
    pub root: String,
    pub memories: Vec<ImportedFile>,
    /// Oldest first.
    pub log: Log,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub at: Millis,
    pub session: String,
    /// Empty if it is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

/// The project's log, oldest first.
pub fn whole_log(here: &Here, workspace: &Workspace) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    each_logged_row(here, workspace, |row| rows.push(row))?;
    rows.reverse();
    Ok(rows)
}

/// Newest first.
pub fn each_logged_row(here: &Here, workspace: &Workspace, mut each: impl FnMut(Row)) -> Result<()> {
    let mut query = LogQuery { workspace: Some(workspace.clone()), limit: Some(ROWS_PER_PAGE), ..LogQuery::default() };
    loop {
        let page = here.call(query.clone())?;
        let Some(oldest) = page.last() else { return Ok(()) };
        query.before = Some(oldest.id);
        for LogRow { at, session, host, kind, label, text, files_read, files_changed, .. } in page {
            each(Row { at, session, host, kind, label, text, files_read, files_changed });
        }
    }
}
