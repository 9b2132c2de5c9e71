//! `memlamp export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use memlamp_core::memory::Place;
use memlamp_core::project::Workspace;
use memlamp_core::redact::Redactor;
use memlamp_core::{AtPath, text};
use memlamp_folders::{Folder, Listed};
use memlamp_ipc::{ImportedFile, ListProjects};
use serde_json::json;

use crate::archive::{Archive, FORMAT, Project, whole_log};
use crate::here::Here;
use crate::style;

#[derive(clap::Args)]
pub struct Export {
    /// The file to write. Without it, the export goes to standard output
    file: Option<PathBuf>,
    /// Include the log of sessions
    #[arg(long)]
    log: bool,
    /// Every project that memlamp has seen, and not only this one
    #[arg(long)]
    all: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(here: &Here, arguments: &Export) -> Result<String> {
    let file = arguments.file.as_ref().filter(|file| file.as_os_str() != "-").map(|file| here.absolute(file));
    if let Some(file) = &file {
        ensure!(arguments.force || !file.exists(), "{} exists; add --force to replace it", file.display());
    }
    let archive = gather(here, arguments)?;
    let redactor = Redactor::new(&here.settings.general.patterns.0);
    let files = || archive.projects.iter().flat_map(|project| &project.memories).chain(&archive.global);
    for file in files().filter(|file| redactor.finds_secret(&file.content)) {
        anstream::eprintln!("{}", style::secret_warning(&file.name));
    }
    let Some(file) = file else { return write(&archive, std::io::stdout().lock()).map(|()| String::new()) };
    // A temporary file is private to the user, and a failure leaves no half of an export.
    let folder = file.parent().unwrap_or(&file);
    let temporary = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    write(&archive, temporary.as_file())?;
    temporary.persist(&file).map_err(|error| error.error).at(&file)?;

    let memories = files().filter(|file| file.name != memlamp_core::memory::INDEX_NAME).count();
    let rows = archive.projects.iter().map(|project| project.log.len()).sum();
    here.show(&json!({"file": file, "memories": memories, "log_rows": rows}), |_| {
        let (memories, rows) = (text::count(memories, "memory", "memories"), text::count(rows, "log row", "log rows"));
        format!("Wrote {memories} and {rows} to {}.", file.display())
    })
}

fn write(archive: &Archive, output: impl Write) -> Result<()> {
    let mut output = BufWriter::new(output);
    serde_json::to_writer_pretty(&mut output, archive)?;
    Ok(writeln!(output).and_then(|()| output.flush())?)
}

fn gather(here: &Here, arguments: &Export) -> Result<Archive> {
    let mut workspaces = vec![here.workspace.clone()];
    if arguments.all {
        let is_other =
            |known: &Workspace| (&known.root, &known.config_dir) != (&here.workspace.root, &here.workspace.config_dir);
        workspaces.extend(here.call(ListProjects {})?.into_iter().map(|project| project.workspace).filter(is_other));
    }
    let mut projects = Vec::new();
    for workspace in &workspaces {
        let [personal, shared] = [Place::Personal, Place::Shared].map(|place| files(here, workspace, place));
        let memories = [personal?, shared?].concat();
        let log = if arguments.log { whole_log(here, workspace)? } else { Vec::new() };
        if !memories.is_empty() || !log.is_empty() {
            projects.push(Project { root: workspace.root.to_string_lossy().into_owned(), memories, log });
        }
    }
    Ok(Archive { memlamp_export: FORMAT, global: files(here, &here.workspace, Place::Global)?, projects })
}

fn files(here: &Here, workspace: &Workspace, place: Place) -> Result<Vec<ImportedFile>> {
    let folder = Folder::of(place, workspace, &here.paths);
    let store = here.store();
    let read = |Listed { name, stamp }| {
        let bytes = folder.bytes(&name)?.unwrap_or_default();
        let decoded = || text::decode_whole(&folder.path.join(&name), &bytes);
        // Byte for byte where JSON can hold that, with a byte order mark if there is one.
        let content = str::from_utf8(&bytes).map(Into::into).or_else(|_| decoded())?.into_owned();
        let mut earlier = store.as_ref().map_or(Ok(Vec::new()), |store| store.versions_of(&folder.path.join(&name)))?;
        let own = text::digest(&bytes);
        earlier.retain(|digest| *digest != own);
        Ok(ImportedFile { place, content, name, modified: Some(stamp.modified), earlier })
    };
    folder.list()?.into_iter().map(read).collect()
}
