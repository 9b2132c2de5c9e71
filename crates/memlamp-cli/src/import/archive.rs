//! A file that `memlamp export` wrote.

use std::collections::HashMap;

use anyhow::{Result, bail};
use memlamp_core::log::ImportedRow;
use memlamp_core::project::Workspace;
use memlamp_core::text;
use serde::Deserialize;

use super::delivery::Delivery;
use super::mapping::{self, Mapping};
use crate::archive::{Archive, FORMAT, Project, Row, whole_log};

pub fn import(delivery: &mut Delivery, mapping: &mut Mapping, name: &str, json: String) -> Result<()> {
    let Archive { global, projects, .. } = parse(name, json)?;
    let (here, is_alone) = (delivery.here, projects.len() == 1);
    delivery.progress.inc_length(projects.iter().map(|project| project.log.len() as u64).sum());
    let (mut global, mut placed) = (Some(global), Vec::new());
    for project in projects {
        let usual = |mapping: &mut Mapping| match is_alone {
            true => Some(here.workspace.clone()),
            false => mapping.in_place(&project.root),
        };
        match mapping.given(mapping::last_part(&project.root), Some(&project.root)).or_else(|| usual(mapping)) {
            Some(workspace) => placed.push((workspace, project)),
            None => {
                let why = format!("that folder is not on this machine; {}", mapping::remedy(&project.root));
                delivery.skip(format!("the project {}", project.root), why);
            }
        }
    }
    for (workspace, Project { memories, log, .. }) in placed {
        // Global memories go with the first project, so that one `undo` takes back a whole import.
        delivery.memories(&workspace, name, global.take().into_iter().flatten().chain(memories).collect())?;
        import_log(delivery, &workspace, log)?;
    }
    delivery.memories(&here.workspace, name, global.unwrap_or_default())
}

/// The whole file is checked before any of it is imported.
fn parse(name: &str, json: String) -> Result<Archive> {
    #[derive(Deserialize)]
    struct Header {
        memlamp_export: Option<u32>,
    }
    let damaged = |error| anyhow::anyhow!("{name} is not a whole export of memlamp, so nothing was imported: {error}");
    match serde_json::from_str::<Header>(&json).map_err(damaged)?.memlamp_export {
        Some(FORMAT) => serde_json::from_str(&json).map_err(damaged),
        Some(other) => bail!("{name} is in export format {other}, and this memlamp reads {FORMAT}; upgrade it"),
        None => bail!("{name} is not an export of memlamp: it has no \"memlamp_export\" key"),
    }
}

/// A row is known by its content, so one that went to another machine and came back is not added again.
fn import_log(delivery: &mut Delivery, workspace: &Workspace, log: Vec<Row>) -> Result<()> {
    if log.is_empty() {
        return Ok(());
    }
    let fingerprint = |row: &Row| text::digest(format!("{} {} {} {}", row.session, row.at, row.kind, row.text));
    let mut own = HashMap::<_, u32>::new();
    for row in whole_log(delivery.here, workspace)? {
        *own.entry(fingerprint(&row)).or_default() += 1;
    }
    let project = text::digest(format!("{}{}", workspace.root.display(), workspace.config_dir.display()));
    let mut seen = HashMap::<_, u32>::new();
    for row in log {
        delivery.progress.inc(1);
        let fingerprint = fingerprint(&row);
        let repeat = *seen.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1);
        if own.get(&fingerprint).is_some_and(|count| *count >= repeat) {
            delivery.row_is_present(workspace);
            continue;
        }
        let Row { at, session, kind, label, text, files_read, files_changed } = row;
        let uid = format!("export-{project}-{fingerprint}-{repeat}");
        delivery.row(workspace, ImportedRow { uid, at, kind, label, text, session, files_read, files_changed })?;
    }
    Ok(())
}
