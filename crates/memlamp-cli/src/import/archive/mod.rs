//! A file that `memlamp export` wrote.

mod source;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use memlamp_core::log::ImportedRow;
use memlamp_core::memory::Place;
use memlamp_core::project::{self, Workspace};
use memlamp_core::text;
use memlamp_folders::{Folder, is_index};
use memlamp_ipc::ImportedFile;

pub use self::source::Source;
use super::delivery::Delivery;
use super::mapping::{self, Mapping};
use crate::archive::{Archive, Row, each_logged_row};
use crate::here::Here;

pub fn import(delivery: &mut Delivery, mapping: &mut Mapping, source: &Source) -> Result<()> {
    let (Archive { global, projects, .. }, name) = (source.check()?, &source.name());
    let (here, is_alone) = (delivery.here, projects.len() == 1);
    let rows = projects.iter().map(|project| project.log.0).sum();
    delivery.progress.inc_length(rows);
    report_missing(delivery, &here.workspace, &[Place::Global], &global)?;
    let (mut global, mut places) = (Some(global), Vec::new());
    for project in projects {
        let usual = |mapping: &mut Mapping| match is_alone {
            true => Some(here.workspace.clone()),
            false => mapping.in_place(&project.root),
        };
        let place = mapping.given(mapping::last_part(&project.root), Some(&project.root)).or_else(|| usual(mapping));
        if let Some(workspace) = &place {
            report_missing(delivery, workspace, &[Place::Personal, Place::Shared], &project.memories)?;
            // Global memories go with the first project, so that one `undo` takes back a whole import.
            delivery.memories(
                workspace,
                name,
                global.take().into_iter().flatten().chain(project.memories).collect(),
            )?;
        } else {
            let why = format!("that folder is not on this machine; {}", mapping::remedy(&project.root));
            delivery.skip(format!("the project {}", project.root), why);
        }
        places.push(place);
    }
    delivery.memories(&here.workspace, name, global.unwrap_or_default())?;
    if rows == 0 { Ok(()) } else { import_logs(delivery, source, &places) }
}

/// Names the memories that an earlier export brought and that this one lacks. It may be another machine's, so they stay.
fn report_missing(
    delivery: &mut Delivery,
    workspace: &Workspace,
    places: &[Place],
    files: &[ImportedFile],
) -> Result<()> {
    let (paths, Some(store)) = (&delivery.here.paths, delivery.here.store()) else { return Ok(()) };
    let folders: HashMap<_, _> =
        places.iter().map(|place| (*place, Folder::of(*place, workspace, paths).path)).collect();
    let in_export: HashSet<_> =
        files.iter().filter_map(|file| Some(folders.get(&file.place)?.join(&file.name))).collect();
    for (path, versions) in store.imported_versions()? {
        let is_covered = folders.values().any(|folder| path.starts_with(folder));
        let was_exported = versions.iter().any(|version| version.modified.is_some());
        if is_covered && was_exported && !in_export.contains(&path) && !is_index(&path) && path.exists() {
            delivery.is_missing(project::name_of(&path));
        }
    }
    Ok(())
}

fn import_logs(delivery: &mut Delivery, source: &Source, places: &[Option<Workspace>]) -> Result<()> {
    let mut current: Option<(usize, LogImport)> = None;
    source.each_row(|position, row| {
        delivery.progress.inc(1);
        let Some(Some(workspace)) = places.get(position) else { return Ok(()) };
        current.take_if(|(own, _)| *own != position);
        let (_, log) = match &mut current {
            Some(current) => current,
            none => none.insert((position, LogImport::new(delivery.here, workspace)?)),
        };
        log.add(delivery, workspace, row)
    })
}

/// One project's rows. A row is known by its content, so one that went to another machine and came back is not added
/// again.
struct LogImport {
    project: String,
    /// By the start of a row's fingerprint, since a million whole ones would take too much memory.
    counts: HashMap<u64, Counts>,
}

#[derive(Default)]
struct Counts {
    in_log: u32,
    in_export: u32,
}

impl LogImport {
    fn new(here: &Here, workspace: &Workspace) -> Result<Self> {
        let project = text::digest(format!("{}{}", workspace.root.display(), workspace.config_dir.display()));
        let mut log = Self { project, counts: HashMap::new() };
        each_logged_row(here, workspace, |row| log.counts_of(&fingerprint(&row)).in_log += 1)?;
        Ok(log)
    }

    fn counts_of(&mut self, fingerprint: &str) -> &mut Counts {
        self.counts.entry(u64::from_str_radix(&fingerprint[..16], 16).unwrap_or_default()).or_default()
    }

    fn add(&mut self, delivery: &mut Delivery, workspace: &Workspace, row: Row) -> Result<()> {
        let fingerprint = fingerprint(&row);
        let counts = self.counts_of(&fingerprint);
        counts.in_export += 1;
        let repeat = counts.in_export;
        if repeat <= counts.in_log {
            delivery.row_is_present(workspace);
            return Ok(());
        }
        let Row { at, session, host, kind, label, text, files_read, files_changed } = row;
        let uid = format!("export-{}-{fingerprint}-{repeat}", self.project);
        delivery.row(workspace, ImportedRow { uid, at, kind, label, text, session, host, files_read, files_changed })
    }
}

fn fingerprint(row: &Row) -> String {
    text::digest(format!("{} {} {} {}", row.session, row.at, row.kind, row.text))
}
