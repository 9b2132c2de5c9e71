//! Codex's earlier sessions: a rollout file for each, in a folder for each day.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::settings::SettingsFile;
use memlamp_core::text;

use super::Codex;
use super::rollout::{self, Head};
use crate::transcript::Lines;
use crate::{FoundProject, Hooks, Past, PastSession};

/// A year, a month and a day.
const DEPTH: usize = 3;

/// The folders that may hold rollout files.
fn folders(config_dir: &Path) -> Vec<PathBuf> {
    let mut all = ["sessions", "archived_sessions"].map(|name| config_dir.join(name)).to_vec();
    let mut level = 0..all.len();
    for _ in 0..DEPTH {
        let entries = all[level.clone()].iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let below: Vec<_> = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())).collect();
        all.extend(below.iter().map(|entry| entry.path()));
        level = level.end..all.len();
    }
    all.sort_unstable();
    all
}

impl Past for Codex {
    fn stamp(&self, config_dir: &Path) -> String {
        let times = folders(config_dir).into_iter().map(|folder| folder.metadata().and_then(|own| own.modified()).ok());
        text::digest(format!("{:?}", Vec::from_iter(times)))
    }

    fn projects(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<FoundProject> {
        let project = |session: PastSession| FoundProject { workspace: session.workspace, last_used: session.ended };
        self.sessions(config_dir, settings).into_iter().map(project).collect()
    }

    fn sessions(&self, config_dir: &Path, settings: &SettingsFile) -> Vec<PastSession> {
        let mut workspaces = HashMap::new();
        let session = |transcript: PathBuf| {
            let head = Some(Head::read(&transcript)).filter(Head::is_the_user_s)?;
            let (metadata, began) = (transcript.metadata().ok()?, clock::parse_timestamp(&head.text("timestamp")?)?);
            let cwd = head.text("cwd").map(PathBuf::from).filter(|cwd| cwd.is_absolute())?;
            Some(PastSession {
                id: head.text("id")?,
                size: metadata.len(),
                workspace: workspaces.entry(cwd).or_insert_with_key(|cwd| self.locate(cwd, settings).workspace).clone(),
                began,
                ended: metadata.modified().map_or(began, clock::from_system).max(began),
                is_copy: head.text("forked_from_id").is_some(),
                is_unattended: head.is_unattended(),
                transcript,
            })
        };
        let entries = folders(config_dir).into_iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let files = entries.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|own| own == "jsonl"));
        files.filter_map(session).collect()
    }

    fn first_hook(&self, transcript: &Path) -> Option<Millis> {
        let mut lines = Lines::open(transcript, 0).ok()?;
        loop {
            let line = lines.next_line()?;
            if line.contains("\"hooks.additional_context\"") && line.contains("memlamp") {
                return clock::parse_timestamp(&rollout::text_after(line, "timestamp")?);
            }
        }
    }
}
