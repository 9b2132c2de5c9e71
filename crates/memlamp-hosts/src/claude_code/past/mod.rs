//! The client's `projects` folder. It has a folder for each launch folder, with its transcripts and its memories.

mod outline;
mod slug_path;
mod subagents;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{paths, project, text};

use self::outline::Outline;
use super::{ClaudeCode, folders};
use crate::{FoundProject, Past, PastSession, Transcript};

/// This many transcripts of a folder are tried for its path.
const TRANSCRIPTS_TRIED: usize = 20;

impl Past for ClaudeCode {
    fn stamp(&self, config_dir: &Path) -> String {
        let times = |folder: &PathBuf| {
            [folder, &folder.join("memory")].map(|path| path.metadata().and_then(|m| m.modified()).ok())
        };
        let all: Vec<_> =
            entries(&config_dir.join("projects")).into_iter().map(|folder| (times(&folder), folder)).collect();
        text::digest(format!("{all:?}"))
    }

    fn projects(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<FoundProject> {
        let mut found = Vec::new();
        for folder in entries(&config_dir.join("projects")) {
            let (transcripts, memory_dir) = (files(&folder, "jsonl"), folder.join("memory"));
            let memories = files(&memory_dir, "md");
            let cwd = transcripts.iter().take(TRANSCRIPTS_TRIED).find_map(|file| Some(Outline::of(file)?.cwd));
            let launch_folder = match cwd {
                Some(cwd) => Some(launch_folder(&folder, cwd)),
                // The client deletes old transcripts and keeps the memories.
                None if memories.is_empty() => None,
                None => slug_path::likeliest(&project::name_of(&folder)),
            };
            let Some(launch_folder) = launch_folder else { continue };
            let workspace = folders::locate_under(config_dir.to_owned(), &launch_folder, settings).workspace;
            let last_used = transcripts.iter().chain(&memories).filter_map(|file| modified(file)).max().unwrap_or(0);
            // A project that is gone may have lain inside another repository, and then only this leads to its memories.
            if !memories.is_empty()
                && workspace.memory_dir != memory_dir
                && workspace.root != paths::resolve(&launch_folder)
            {
                let (root, worktree, config_dir) = (launch_folder.clone(), launch_folder, config_dir.to_owned());
                found.push(FoundProject { workspace: Workspace { root, worktree, config_dir, memory_dir }, last_used });
            }
            found.push(FoundProject { workspace, last_used });
        }
        found
    }

    fn sessions(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<PastSession> {
        let mut sessions = Vec::new();
        for folder in entries(&config_dir.join("projects")) {
            let mut workspaces: HashMap<PathBuf, Workspace> = HashMap::new();
            for transcript in files(&folder, "jsonl") {
                let Some(Outline { id, cwd, size, began, ended, is_copy, is_unattended }) = Outline::of(&transcript)
                else {
                    continue;
                };
                let locate = |cwd: &PathBuf| {
                    folders::locate_under(config_dir.to_owned(), &launch_folder(&folder, cwd.clone()), settings)
                        .workspace
                };
                let workspace = workspaces.entry(cwd).or_insert_with_key(locate).clone();
                sessions.push(PastSession { id, transcript, size, workspace, began, ended, is_copy, is_unattended });
            }
        }
        sessions
    }

    fn first_hook(&self, transcript: &Path) -> Option<Millis> {
        outline::first_hook(transcript)
    }

    fn first_subagent(&self, transcript: &Path) -> Option<Millis> {
        subagents::of(transcript).first().map(|(began, _)| *began)
    }

    fn with_subagents(&self, transcript: &Path, events: Transcript) -> Transcript {
        subagents::join(transcript, events)
    }
}

/// The folder that the sessions in `folder` were launched in. `cwd` is where one of them first was.
fn launch_folder(folder: &Path, cwd: PathBuf) -> PathBuf {
    let name = project::name_of(folder);
    if let Some(named) = cwd.ancestors().find(|above| folders::slug(above) == name) {
        return named.to_owned();
    }
    // People who move a project rename this folder, so that the client finds its sessions again.
    if cwd.is_dir() { cwd } else { slug_path::likeliest(&name).filter(|path| path.is_dir()).unwrap_or(cwd) }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths = entries(folder);
    paths.retain(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)));
    paths
}

fn modified(file: &Path) -> Option<Millis> {
    file.metadata().ok()?.modified().ok().map(clock::from_system)
}
