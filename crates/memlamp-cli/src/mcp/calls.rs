//! Each tool, as requests to the worker.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use memlamp_core::actor::{Actor, Agent};
use memlamp_core::clock;
use memlamp_core::log::LogQuery;
use memlamp_core::memory::Place;
use memlamp_core::pause::PauseFile;
use memlamp_ipc::{Forget, ListMemories, MemoryRef, Recall, Remember, UpdateMemory};
use serde_json::{Value, from_value};

use super::arguments::{self, Id, Only};
use super::replies;
use crate::here::Here;

const MEMORIES_FOR_A_QUERY: u32 = 5;
const MOST_MEMORIES: u32 = 30;
const USUAL_ROWS: u32 = 15;
const MOST_ROWS: u32 = 50;

pub type Tool = fn(&Here, Value) -> Result<String>;

pub fn named(name: &str) -> Option<Tool> {
    Some(match name {
        "recall" => recall,
        "remember" => remember,
        "update" => update,
        "forget" => forget,
        "search" => search,
        _ => return None,
    })
}

/// The server lives as long as its client, so the settings and the project's folders are looked up for each call.
pub fn make(tool: Tool, arguments: Value, agent: Agent) -> Result<String> {
    let here = Here { actor: Actor::Agent(agent), ..Here::from_environment(false)? };
    if let Some(quit) = PauseFile::load(&here.paths).quit() {
        bail!(quit.describe());
    }
    tool(&here, arguments)
}

fn recall(here: &Here, arguments: Value) -> Result<String> {
    let arguments::Recall { paths, query, ids, only } = from_value(arguments)?;
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    ids.0.into_iter().for_each(|id| id.row().map_or_else(|name| names.push(name), |row| rows.push(row)));
    let paths: Vec<PathBuf> = paths.0.iter().map(|path| here.absolute(path)).collect();
    let query = query.filter(|query| !query.trim().is_empty());
    let wants_memories = !names.is_empty() || !paths.is_empty() || query.is_some();
    if !wants_memories && rows.is_empty() {
        return list(here, only);
    }
    ensure!(only.is_none(), "`only` is for the list, so give it without paths, a query or ids");

    let mut parts = Vec::new();
    if wants_memories {
        let limit = if paths.is_empty() { names.len() as u32 + MEMORIES_FOR_A_QUERY } else { MOST_MEMORIES };
        let (workspace, limit) = (Some(here.workspace.clone()), Some(limit.min(MOST_MEMORIES)));
        let found = here.call(Recall { workspace, names, paths, query: query.clone(), limit })?;
        parts.push(replies::memories(
            &found,
            query.as_deref().unwrap_or_default(),
            found.len() == MOST_MEMORIES as usize,
        ));
    }
    if !rows.is_empty() {
        parts.push(replies::rows_in_full(&here.call(LogQuery { ids: rows, ..in_project(here, MOST_ROWS) })?));
    }
    Ok(parts.join("\n\n"))
}

fn list(here: &Here, only: Option<Only>) -> Result<String> {
    let mut views = here.call(ListMemories { workspace: Some(here.workspace.clone()), labels: true })?;
    views.retain(|view| match only {
        Some(Only::Stale) => view.is_stale(),
        Some(Only::NeverUsed) => view.is_never_used(),
        Some(Only::NearDuplicate) => view.is_near_duplicate(),
        None => true,
    });
    Ok(replies::listing(&views))
}

fn remember(here: &Here, arguments: Value) -> Result<String> {
    let arguments::Remember { fields, shared, global } = from_value(arguments)?;
    let place = match (shared, global) {
        (Some(true), Some(true)) => bail!("a memory is either shared or global"),
        (_, Some(true)) => Some(Place::Global),
        _ => shared.map(|shared| if shared { Place::Shared } else { Place::Personal }),
    };
    let request = Remember { workspace: here.workspace.clone(), place, fields: fields.into(), force: false };
    Ok(replies::saved(&here.call(request)?, "Saved"))
}

fn update(here: &Here, arguments: Value) -> Result<String> {
    let arguments::Change { id, fields, global } = from_value(arguments)?;
    let (memory, fields) = (memory(here, id), fields.into());
    let place = (global == Some(true)).then_some(Place::Global);
    let request = UpdateMemory { memory, fields, place, unchanged_from: None, force: false };
    Ok(replies::saved(&here.call(request)?, "Updated"))
}

fn forget(here: &Here, arguments: Value) -> Result<String> {
    let arguments::Change { id, .. } = from_value(arguments)?;
    Ok(replies::saved(&here.call(Forget { memory: memory(here, id) })?, "Deleted"))
}

fn search(here: &Here, arguments: Value) -> Result<String> {
    let arguments::Search { query, around, ids, kind, file, since, limit } = from_value(arguments)?;
    let row = |id: Id| id.row().map_err(|text| anyhow!("{text} is not the id of a row; recall takes memories' names"));
    let inside = |file: PathBuf| {
        here.workspace
            .relative(&here.absolute(&file))
            .with_context(|| format!("{} is outside the project", file.display()))
    };
    let in_full = !ids.0.is_empty();
    let limit = limit.unwrap_or(if in_full { MOST_ROWS } else { USUAL_ROWS }).clamp(1, MOST_ROWS);
    let rows = here.call(LogQuery {
        words: query.clone(),
        around: around.map(row).transpose()?,
        ids: ids.0.into_iter().map(row).collect::<Result<_>>()?,
        kinds: kind.0,
        file: file.map(inside).transpose()?.filter(|file| !file.is_empty()),
        since: since.as_deref().map(clock::parse_moment).transpose()?,
        ..in_project(here, limit)
    })?;
    Ok(if in_full { replies::rows_in_full(&rows) } else { replies::rows(&rows, query.as_deref().unwrap_or_default()) })
}

fn memory(here: &Here, name: String) -> MemoryRef {
    MemoryRef { workspace: Some(here.workspace.clone()), name }
}

fn in_project(here: &Here, limit: u32) -> LogQuery {
    LogQuery { workspace: Some(here.workspace.clone()), limit: Some(limit), ..LogQuery::default() }
}
