//! Where another tool's or another machine's projects are here. A name alone never decides that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memlamp_core::project::Workspace;
use memlamp_hosts::claude_code::folders;

use crate::here::Here;

pub struct Mapping<'a> {
    here: &'a Here,
    given: Vec<Given>,
    located: HashMap<PathBuf, Workspace>,
}

struct Given {
    project: String,
    folder: PathBuf,
    is_used: bool,
}

impl<'a> Mapping<'a> {
    pub fn new(here: &'a Here, pairs: &[String]) -> Result<Self> {
        let read = |pair: &String| {
            let (project, folder) = pair.split_once('=').with_context(|| format!("write --map {pair}=FOLDER"))?;
            let folder = here.absolute(Path::new(folder.trim()));
            ensure!(folder.is_dir(), "--map {pair}: {} is not a folder", folder.display());
            Ok(Given { project: with_slashes(project.trim()), folder, is_used: false })
        };
        Ok(Self { here, given: pairs.iter().map(read).collect::<Result<_>>()?, located: HashMap::new() })
    }

    /// The project that the user gave for this old folder, or else for this name.
    pub fn given(&mut self, name: &str, old_folder: Option<&str>) -> Option<Workspace> {
        let mut wanted = old_folder.into_iter().chain([name]).map(|text| with_slashes(text).to_lowercase());
        let at = wanted.find_map(|text| self.given.iter().position(|given| given.project.to_lowercase() == text))?;
        self.given[at].is_used = true;
        Some(self.locate(self.given[at].folder.clone()))
    }

    /// The project at the same path on this machine.
    pub fn in_place(&mut self, old_folder: &str) -> Option<Workspace> {
        let folder = PathBuf::from(old_folder);
        (folder.is_absolute() && folder.is_dir()).then(|| self.locate(folder))
    }

    fn locate(&mut self, folder: PathBuf) -> Workspace {
        let locate = |folder: &PathBuf| folders::locate(folder, &self.here.settings).workspace;
        self.located.entry(folder).or_insert_with_key(locate).clone()
    }

    pub fn unused(self) -> impl Iterator<Item = String> {
        self.given.into_iter().filter(|given| !given.is_used).map(|given| given.project)
    }
}

/// A path from any platform, in one spelling.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/").trim_end_matches('/').to_owned()
}

pub fn last_part(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn remedy(project: &str) -> String {
    format!("add --map {}=FOLDER", memlamp_core::text::argument(project))
}
