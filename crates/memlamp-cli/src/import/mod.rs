//! `memlamp import`. Each source is only read; the worker writes what it holds.

mod aide;
mod archive;
mod claude_mem;
mod delivery;
mod mapping;
mod note;
mod rules;
mod sessions;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use memlamp_core::memory::Place;
use memlamp_core::{AtPath, text};

use self::archive::Source;
use self::delivery::Delivery;
use self::mapping::Mapping;
use crate::here::Here;

/// In megabytes. An export holds a log, whose default cap is 500.
const LARGEST_EXPORT: u64 = 2_000;
const LARGEST_TEXT: u64 = 1;

#[derive(clap::Args)]
pub struct Import {
    /// sessions (your agents' old transcripts), claude-mem, aide, a Markdown file or a folder of rules, or a file that `memlamp export` wrote
    source: PathBuf,
    /// claude-mem's database or aide's folder, if it is not in the usual place
    path: Option<PathBuf>,
    /// With sessions: those of every project, and not only this one
    #[arg(long)]
    all: bool,
    /// Only say what would be imported
    #[arg(long)]
    dry_run: bool,
    /// Where a project of claude-mem or of an export is on this machine. Give its name or its old path. Repeat it
    #[arg(long, value_name = "PROJECT=FOLDER")]
    map: Vec<String>,
    /// Write the rules, or what aide shared, into the repository for the team
    #[arg(long)]
    shared: bool,
    /// Where a memory conflicts with this machine's, take the imported one
    #[arg(long)]
    overwrite: bool,
}

pub fn run(here: &Here, arguments: &Import) -> Result<String> {
    if arguments.source.as_os_str().eq_ignore_ascii_case("sessions") {
        let is_plain =
            arguments.path.is_none() && arguments.map.is_empty() && !arguments.shared && !arguments.overwrite;
        ensure!(is_plain, "`memlamp import sessions` takes only --all and --dry-run");
        return sessions::run(here, arguments.all, arguments.dry_run);
    }
    ensure!(!arguments.all, "--all is for `memlamp import sessions`");
    let path = arguments.path.as_ref().map(|path| here.absolute(path));
    let is_shared = arguments.shared || here.settings.for_project(&here.workspace.root).default_shared;
    let place = if is_shared { Place::Shared } else { Place::Personal };
    let mut mapping = Mapping::new(here, &arguments.map)?;
    let mut delivery = Delivery::new(here, arguments.dry_run, arguments.overwrite)?;
    match arguments.source.to_string_lossy().to_lowercase().as_str() {
        "claude-mem" if arguments.shared => bail!("--shared is for memories, and claude-mem's rows go to the log"),
        "claude-mem" => claude_mem::import(&mut delivery, &mut mapping, path)?,
        "aide" | "aide-memory" => aide::import(&mut delivery, path, place)?,
        other if path.is_some() => bail!("{other} is neither claude-mem nor aide; files are imported one at a time"),
        _ => import_file(&mut delivery, &mut mapping, &here.absolute(&arguments.source), place)?,
    }
    for name in mapping.unused() {
        delivery.skip(format!("--map {name}"), "the source has no such project");
    }
    let report = delivery.finish()?;
    here.show(&report, delivery::Report::in_words)
}

fn import_file(delivery: &mut Delivery, mapping: &mut Mapping, file: &Path, place: Place) -> Result<()> {
    if file.is_dir() {
        return rules::import_folder(delivery, file, place);
    }
    ensure!(
        file.exists(),
        "there is no file {}; besides files, it imports sessions, claude-mem and aide",
        file.display()
    );
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = |wanted: &str| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
    ensure!(!has_extension("db"), "{name} is a database; for claude-mem's, run `memlamp import claude-mem FILE`");
    let is_markdown = rules::is_markdown(file);
    let (size, limit) = (file.metadata().at(file)?.len(), if is_markdown { LARGEST_TEXT } else { LARGEST_EXPORT });
    within_limit(file, size, limit)?;
    if size > LARGEST_TEXT << 20
        && let Some(source) = Source::on_disk(file)?
    {
        return archive::import(delivery, mapping, &source);
    }
    let text = read_text(file, limit)?;
    if has_extension("json") || (!is_markdown && text.trim_start().starts_with('{')) {
        return archive::import(delivery, mapping, &Source::in_memory(file, text));
    }
    within_limit(file, text.len() as u64, LARGEST_TEXT)?;
    rules::import_file(delivery, file, &text, place)
}

fn read_text(file: &Path, megabytes: u64) -> Result<String> {
    let (opened, mut bytes) = (std::fs::File::open(file).at(file)?, Vec::new());
    within_limit(file, opened.metadata().at(file)?.len(), megabytes)?;
    // A pipe has no length.
    opened.take((megabytes << 20) + 1).read_to_end(&mut bytes).at(file)?;
    within_limit(file, bytes.len() as u64, megabytes)?;
    Ok(text::decode_whole(file, &bytes)?.into_owned())
}

fn within_limit(file: &Path, size: u64, megabytes: u64) -> Result<()> {
    ensure!(size <= megabytes << 20, "{} is over the limit of {megabytes} MB", file.display());
    Ok(())
}
