//! The project's memory folder, and the models that write and recall memories.

use std::path::Path;

use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Writer;
use memlamp_core::text;
use memlamp_folders::{Folder, index, is_conflict_copy, is_index};
use memlamp_hosts::claude_code::auto_memory::{self, AutoMemory};
use memlamp_hosts::claude_code::folders;
use memlamp_ipc::HostView;
use memlamp_recall::model;

use super::Check;
use crate::here::Here;

const NAME: &str = "memory folder";

/// `known` holds every project that memlamp has seen.
pub(super) fn folder(here: &Here, known: &[Workspace], hosts: &[HostView]) -> Vec<Check> {
    let workspace = &here.workspace;
    let folder = Folder::of(Place::Personal, workspace, &here.paths);
    let mut checks = vec![contents(workspace, &folder)];
    checks.extend(folders::locate(&here.cwd, &here.settings).untrusted_memory_dir.map(|wanted| {
        let (argument, wanted) = (text::argument(&wanted), wanted.display());
        let finding = format!("the repository's settings make Claude Code read {wanted}, where memlamp does not write");
        Check::failed(
            NAME,
            finding,
            format!("If you trust it, run `memlamp config --project memories.folder {argument}`."),
        )
    }));
    if hosts.iter().any(|host| host.state.is_on() && host.id == memlamp_hosts::primary().id()) {
        checks.extend(auto_memory(here, checks.len() > 1));
    }
    for other in known.iter().filter(|other| other.root != workspace.root) {
        let root = other.root.display();
        if other.memory_dir == workspace.memory_dir {
            let remedy = "To part them, rename one's folder and run `memlamp relink OLD NEW`, or give one its own autoMemoryDirectory.";
            checks.push(Check::warning(NAME, format!("it also holds the memories of {root}"), remedy));
        } else if !other.root.exists() && other.memory_dir.join(INDEX_NAME).exists() {
            let remedy = format!("If it has moved, run `memlamp relink {} NEW`.", text::argument(&other.root));
            checks.push(Check::warning("projects", format!("{root} has memories, and is gone"), remedy));
        }
    }
    checks.extend(index_faults(&folder));
    checks.extend(conflict_copies(here));
    checks
}

/// What Claude Code does with memory by itself. `is_move_reported` keeps one cause from being told twice.
fn auto_memory(here: &Here, is_move_reported: bool) -> Vec<Check> {
    const NAME: &str = "auto memory";
    let mut checks = Vec::new();
    match auto_memory::find(&here.workspace, &here.cwd) {
        AutoMemory::Loaded => checks.push(Check::ok(NAME, "Claude Code loads this folder's index")),
        AutoMemory::Off { cause } => {
            let finding =
                format!("Claude Code's auto memory is off because of {cause}, so memlamp gives sessions their rules");
            return vec![Check::warning(NAME, finding, "Remove that if sessions should have the whole index too.")];
        }
        AutoMemory::Elsewhere { .. } if is_move_reported => {}
        AutoMemory::Elsewhere { folder, cause } => {
            let finding = format!(
                "Claude Code reads {} because of {cause}, so memlamp gives sessions their rules",
                folder.display()
            );
            let remedy = format!(
                "To use that folder, run `memlamp config --project memories.folder {}`.",
                text::argument(&folder)
            );
            checks.push(Check::warning(NAME, finding, remedy));
        }
    }
    if here.settings.for_project(&here.workspace.root).writer == Writer::Background {
        let writers = auto_memory::background_writers(&here.workspace, &here.cwd);
        let wasted = |what: &str, remedy: &str| {
            Check::warning(
                NAME,
                format!("Claude Code's own {what} is on; memlamp refuses its writes, so its calls are wasted"),
                remedy,
            )
        };
        let remedy = r#"Put "autoDreamEnabled": false in Claude Code's settings.json."#;
        checks.extend(writers.consolidation.then(|| wasted("consolidation", remedy)));
        let remedy = r#"Put "autoMemoryEnabled": false in Claude Code's settings.json. memlamp then gives sessions their rules."#;
        checks.extend(writers.extraction.then(|| wasted("extraction", remedy)));
    }
    checks
}

fn conflict_copies(here: &Here) -> Option<Check> {
    let mut copies = Vec::new();
    for folder in Folder::all(&here.workspace, &here.paths) {
        let files = folder.list().unwrap_or_default().into_iter().map(|listed| folder.path_of(&listed.name));
        copies.extend(files.filter(|file| is_conflict_copy(file)).map(|file| file.display().to_string()));
    }
    let finding =
        format!("a sync tool left conflict copies, which are not used: {}", text::one_line(&copies.join(", "), 600));
    (!copies.is_empty()).then(|| Check::warning(NAME, finding, "Take what you need from each, and delete it."))
}

fn contents(workspace: &Workspace, folder: &Folder) -> Check {
    let path = folder.path.display();
    if let Some(file) = folder.path.ancestors().find(|path| path.is_file()) {
        return Check::failed(NAME, format!("{} is a file, and should be a folder", file.display()), "Move it away.");
    }
    let usual = folders::usual_memory_dir(&workspace.config_dir, &workspace.root);
    let moved = if folder.path == usual { "" } else { ", which a setting chose," };
    let can_write = || if folder.path.is_dir() { tempfile::tempfile_in(&folder.path).map(drop) } else { Ok(()) };
    match (folder.list(), can_write()) {
        (Ok(files), Ok(())) => {
            let memories = files
                .iter()
                .map(|file| Path::new(&file.name))
                .filter(|file| !is_index(file) && !is_conflict_copy(file))
                .count();
            Check::ok(NAME, format!("{path}{moved} has {}", text::count(memories, "memory", "memories")))
        }
        (Err(error), _) => Check::failed(NAME, error.to_string(), "Make it readable for your user."),
        (_, Err(error)) => Check::failed(NAME, format!("{path}: {error}"), "Make it writable for your user."),
    }
}

fn index_faults(folder: &Folder) -> impl Iterator<Item = Check> {
    let (text, file) = (folder.index_text(), folder.path.join(INDEX_NAME).display().to_string());
    let dead: Vec<_> = text.lines().flat_map(index::links).filter(|link| !folder.path.join(link).exists()).collect();
    let dead = (!dead.is_empty()).then(|| {
        let finding = format!("it links to files that are gone: {}", text::one_line(&dead.join(", "), 300));
        Check::warning("index", finding, format!("Remove those lines from {file}."))
    });
    let too_long = (!index::fits(&text)).then(|| {
        Check::warning(
            "index",
            "it is longer than a session is given",
            format!("Shorten {file}; `memlamp tidy` can move its notes out."),
        )
    });
    dead.into_iter().chain(too_long)
}

/// No model is called, since that costs money. A call that has failed shows under `runs`.
pub(super) fn models(here: &Here) -> [Check; 2] {
    let settings = here.settings.for_project(&here.workspace.root);
    let (url, key) = (&settings.provider_url.0, &settings.provider_key_variable);
    let through = if url.is_empty() { "each session's own agent" } else { url };
    let writers = if settings.writer == Writer::Agent {
        Check::ok("models", "none is called: the agent writes memories")
    } else if !url.is_empty() && !key.is_empty() && std::env::var_os(key).is_none() {
        let remedy = "Set it in the shell where you start your agent.";
        Check::failed("models", format!("{key} should hold the key for {url}, and is not set"), remedy)
    } else {
        Check::ok(
            "models",
            format!("{} judges and {} drafts, through {through}", settings.judge_model, settings.draft_model),
        )
    };
    let folder = here.paths.models();
    let embedding = match model::is_installed(&folder).then(|| model::verify(&folder)) {
        Some(Ok(())) => Check::ok("embedding model", folder.display().to_string()),
        Some(Err(error)) => Check::failed("embedding model", error.to_string(), "Run `memlamp init --force`."),
        None => Check::warning("embedding model", "it is missing, so recall goes by keywords", "Run `memlamp init`."),
    };
    [writers, embedding]
}
