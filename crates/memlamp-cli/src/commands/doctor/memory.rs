//! The project's memory folder, and the models that write and recall memories.

use memlamp_core::memory::{INDEX_NAME, Place};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Writer;
use memlamp_core::text;
use memlamp_folders::{Folder, index};
use memlamp_hosts::claude_code::folders;
use memlamp_recall::model;

use super::Check;
use crate::here::Here;

const NAME: &str = "memory folder";

/// `known` holds every project that memlamp has seen.
pub(super) fn folder(here: &Here, known: &[Workspace]) -> Vec<Check> {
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
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    if !folders::loads_index(workspace, &variables.collect()) {
        let finding = "Claude Code's auto memory is off, so sessions get only what memlamp recalls";
        checks.push(Check::warning(NAME, finding, "Remove autoMemoryEnabled or CLAUDE_CODE_DISABLE_AUTO_MEMORY."));
    }
    for other in known.iter().filter(|other| other.root != workspace.root) {
        let root = other.root.display();
        if other.memory_dir == workspace.memory_dir {
            let remedy = "To part them, rename one's folder, or give one its own autoMemoryDirectory.";
            checks.push(Check::warning(NAME, format!("it also holds the memories of {root}"), remedy));
        } else if !other.root.exists() && other.memory_dir.join(INDEX_NAME).exists() {
            let remedy = format!("If it has moved, run `memlamp relink {} NEW`.", text::argument(&other.root));
            checks.push(Check::warning("projects", format!("{root} has memories, and is gone"), remedy));
        }
    }
    checks.extend(index_faults(&folder));
    checks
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
            let memories = files.iter().filter(|file| file.name != INDEX_NAME).count();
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
    let too_long = (!index::fits(&text))
        .then(|| Check::warning("index", "it is longer than Claude Code loads", format!("Shorten {file}.")));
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
