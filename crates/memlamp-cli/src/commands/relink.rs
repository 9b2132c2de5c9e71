//! `memlamp relink`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use memlamp_core::{paths, text};
use memlamp_hosts::claude_code::folders;
use memlamp_ipc::{ListProjects, Relinked};

use crate::here::Here;

#[derive(clap::Args)]
pub struct Relink {
    /// Where the project was
    old: PathBuf,
    /// Where it is now
    new: PathBuf,
}

pub fn run(here: &Here, arguments: &Relink) -> Result<String> {
    let (old, new) = (here.absolute(&arguments.old), paths::resolve(&here.absolute(&arguments.new)));
    ensure!(new.is_dir(), "{} is not a folder; move the project first, and give its old path first", new.display());
    // The old path may by now be a link to the new one, which must not be followed.
    let old = match old.parent().zip(old.file_name()).filter(|_| paths::resolve(&old) == new) {
        Some((parent, name)) => paths::resolve(parent).join(name),
        None => paths::resolve(&old),
    };
    let known = here.call(ListProjects {})?.into_iter().map(|project| project.workspace);
    let mut olds: Vec<_> = known.filter(|known| known.root == old).collect();
    if olds.is_empty() {
        // Only Claude Code has kept memories for it.
        olds.push(folders::at_root(&old, &here.settings));
    }
    let own_folder = Some(here.settings.for_project(&old).memory_folder).filter(|folder| !folder.is_empty());
    let mut total = Relinked::default();
    // There is one for each config folder that the project was used under.
    for old in olds {
        let mut new = folders::locate_under(old.config_dir.clone(), &new, &here.settings).workspace;
        if let Some(folder) = &own_folder {
            new.memory_dir = paths::resolve(&new.root.join(paths::expand_home(folder)));
        }
        let moved = here.call(memlamp_ipc::Relink { old, new })?;
        total.memories += moved.memories;
        total.log_rows += moved.log_rows;
    }
    here.show(&total, |total| {
        let memories = text::count(total.memories as usize, "memory", "memories");
        let rows = text::count(total.log_rows as usize, "log row", "log rows");
        format!("Moved {memories} and {rows} to {}, with the project's settings and pauses.", new.display())
    })
}
