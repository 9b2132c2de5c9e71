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
pub struct Archive {
    pub memlamp_export: u32,
    pub global: Vec<ImportedFile>,
    pub projects: Vec<Project>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// As text, since it may be another platform's path.
    pub root: String,
    pub memories: Vec<ImportedFile>,
    /// Oldest first.
    pub log: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub at: Millis,
    pub session: String,
    pub kind: LogKind,
    pub label: Option<String>,
    pub text: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
}

/// The project's log, oldest first.
pub fn whole_log(here: &Here, workspace: &Workspace) -> Result<Vec<Row>> {
    let mut query = LogQuery { workspace: Some(workspace.clone()), limit: Some(ROWS_PER_PAGE), ..LogQuery::default() };
    let mut rows = Vec::new();
    loop {
        let page = here.call(query.clone())?;
        let Some(oldest) = page.last() else { break };
        query.before = Some(oldest.id);
        rows.extend(page.into_iter().map(
            |LogRow { at, session, kind, label, text, files_read, files_changed, .. }| Row {
                at,
                session,
                kind,
                label,
                text,
                files_read,
                files_changed,
            },
        ));
    }
    rows.reverse();
    Ok(rows)
}
