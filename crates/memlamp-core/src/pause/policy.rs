//! The one place that decides what is paused. The hook, the worker, `status` and MCP all ask here.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Cause, Part, Pause, PauseFile, Reach};
use crate::clock;
use crate::event::Withheld;
use crate::paths::{self, Paths};
use crate::project::{Checkout, Workspace};
use crate::settings::{SettingsFile, Unattended};

/// What a session's environment variables say about recording it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionEnvironment {
    /// `MEMLAMP_PAUSED` is set.
    pub is_paused: bool,
    pub is_unattended: bool,
}

impl SessionEnvironment {
    /// Of this process. Only its host knows whether anyone attends it.
    pub fn current(is_unattended: bool) -> Self {
        let means_no =
            |value: &std::ffi::OsStr| ["", "0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no));
        Self { is_paused: std::env::var_os("MEMLAMP_PAUSED").is_some_and(|value| !means_no(&value)), is_unattended }
    }

    pub fn union(self, other: Self) -> Self {
        Self { is_paused: self.is_paused || other.is_paused, is_unattended: self.is_unattended || other.is_unattended }
    }
}

/// Who asks whether it is paused, and what it is working on. The default stands for memlamp as a whole.
#[derive(Debug, Clone, Default)]
pub struct Subject<'a> {
    pub workspace: Option<&'a Workspace>,
    pub session: Option<&'a str>,
    pub environment: SessionEnvironment,
    /// Paths that it works in, reads or changes, besides its workspace.
    pub touched: Vec<PathBuf>,
    /// Folders below which it may read any file.
    pub searched: Vec<PathBuf>,
    /// What a tool printed, which shows where the tool has been.
    pub output: &'a str,
}

impl<'a> Subject<'a> {
    pub fn new(workspace: &'a Workspace, session: Option<&'a str>) -> Self {
        Self { workspace: Some(workspace), session, ..Self::default() }
    }
}

/// Everything that can pause, as it is at one moment.
pub struct Policy<'a> {
    file: PauseFile,
    settings: &'a SettingsFile,
    host_switch: Option<Pause>,
}

/// What is paused for one subject.
#[derive(Debug, Clone, Default)]
pub struct Ruling {
    /// The pauses in force that cover the subject.
    pub pauses: Vec<Pause>,
    /// Those that do not.
    pub elsewhere: Vec<Pause>,
    /// The serial number of the newest pause in the file.
    pub(super) serial: i64,
    /// The serial number and the part of each pause in the file that covers the subject, even if it has ended.
    pub(super) history: Vec<(i64, Part)>,
}

impl<'a> Policy<'a> {
    /// `host_switch` is the pause that the host's own settings amount to, if any.
    pub fn load(paths: &Paths, settings: &'a SettingsFile, host_switch: Option<Pause>) -> Self {
        Self { file: PauseFile::load(paths), settings, host_switch }
    }

    /// Whether what a subject touches can matter. If not, a hook need not work that out.
    pub fn depends_on_paths(&self) -> bool {
        self.file.has_project_pauses() || self.settings.leaves_projects_out()
    }

    pub fn decide(&self, subject: &Subject) -> Ruling {
        let footprint = self.footprint(subject);
        let mut all = self.file.active(clock::now());
        all.extend(self.host_switch.clone());
        all.extend(self.settings.pauses(&footprint.roots));
        all.extend(self.environment_pauses(subject));
        let (pauses, elsewhere) = all.into_iter().partition(|pause| footprint.is_in(&pause.reach));
        let history = self.file.serials().filter(|(_, pause)| footprint.is_in(&pause.reach));
        let history = history.map(|(serial, pause)| (serial, pause.part)).collect();
        Ruling { pauses, elsewhere, serial: self.file.serial(), history }
    }

    fn environment_pauses(&self, subject: &Subject) -> Vec<Pause> {
        let reach = || Reach::Session(subject.session.unwrap_or_default().to_owned());
        let mut pauses = Vec::new();
        if subject.environment.is_paused {
            pauses.push(Pause::because(Cause::Environment, reach(), Some("MEMLAMP_PAUSED is set".to_owned())));
        }
        let only_recalls =
            |workspace: &Workspace| self.settings.for_project(&workspace.root).unattended == Unattended::RecallOnly;
        if subject.environment.is_unattended && subject.workspace.is_some_and(only_recalls) {
            let cause = Cause::Setting("recording.unattended".to_owned());
            pauses.push(Pause::because(cause, reach(), Some("nobody attends it".to_owned())));
        }
        pauses
    }

    fn footprint<'s>(&self, subject: &Subject<'s>) -> Footprint<'s> {
        let mut footprint = Footprint { session: subject.session.unwrap_or_default(), ..Footprint::default() };
        let Some(workspace) = subject.workspace.filter(|_| self.depends_on_paths()) else { return footprint };
        footprint.roots.push(workspace.root.clone());
        footprint.paths = vec![workspace.root.clone(), workspace.worktree.clone()];
        for path in subject.touched.iter().map(|path| paths::resolve(path)) {
            let checkout = Checkout::containing(&path);
            if checkout.is_repository() && !footprint.roots.contains(&checkout.root) {
                footprint.roots.push(checkout.root.clone());
                footprint.paths.push(checkout.root);
            }
            footprint.paths.push(path);
        }
        footprint.paths.extend(self.file.known_as(&footprint.paths, &footprint.roots));
        footprint.searched = subject.searched.iter().map(|folder| paths::resolve(folder)).collect();
        // A paused project may have been moved or cloned into a folder that is searched.
        for folder in footprint.searched.iter().filter(|folder| !folder.starts_with(&workspace.worktree)) {
            footprint.paths.extend(self.file.known_below(folder));
        }
        // A folder above the project holds other projects, which may not have opted in.
        let is_above = |folder: &&PathBuf| workspace.root.starts_with(folder) && workspace.root != **folder;
        footprint.roots.extend(footprint.searched.iter().filter(is_above).cloned());
        footprint.output = subject.output;
        footprint
    }
}

/// Where a subject has been, with every path resolved.
#[derive(Default)]
struct Footprint<'a> {
    session: &'a str,
    /// Its own project, and each other repository that it touched.
    roots: Vec<PathBuf>,
    /// With the paths that those projects had when they were paused.
    paths: Vec<PathBuf>,
    searched: Vec<PathBuf>,
    output: &'a str,
}

impl Footprint<'_> {
    fn is_in(&self, reach: &Reach) -> bool {
        match reach {
            Reach::Everywhere => true,
            Reach::Session(id) => self.session == id,
            Reach::Project(root) => {
                self.paths.iter().any(|path| path.starts_with(root))
                    || self.searched.iter().any(|folder| root.starts_with(folder))
                    || self.names_file_in(root)
            }
        }
    }

    fn names_file_in(&self, root: &Path) -> bool {
        !self.output.is_empty() && self.output.contains(&*root.join("").to_string_lossy())
    }
}

impl Ruling {
    /// The parts that are kept out of the log.
    pub fn withheld(&self) -> Withheld {
        union(self.pauses.iter().map(|pause| pause.part))
    }

    /// What the pauses that began after `serial` covered, even if they ended before any hook saw them.
    pub(super) fn withheld_since(&self, serial: i64) -> Withheld {
        union(self.history.iter().filter(|(own, _)| *own > serial).map(|(_, part)| *part))
    }

    pub fn quit(&self) -> Option<&Pause> {
        self.pauses.iter().find(|pause| pause.cause == Cause::Quit)
    }

    /// The pause that a session is told of.
    pub fn widest(&self) -> Option<&Pause> {
        self.pauses.iter().min_by_key(|pause| (pause.cause != Cause::Quit, pause.part != Part::Everything))
    }
}

fn union(parts: impl Iterator<Item = Part>) -> Withheld {
    parts.fold(Withheld::default(), |all, part| all.union(part.withheld()))
}
