//! The pause file. It holds with no worker running: no file means recording, and an unreadable one means paused.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::identity::{ProjectIdentity, folders_below, is_checkout, remote_digest};
use super::{Cause, Pause, Reach};
use crate::clock::{self, DAY, Millis};
use crate::paths::{self, Paths};
use crate::project::Checkout;
use crate::settings::SettingsFile;
use crate::{AtPath, Result, file_change, text};

/// How long an ended pause is remembered, for the sake of a turn that it touched and that is still going on.
const ENDED_PAUSES_KEPT: Millis = 7 * DAY;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PauseFile {
    entries: Vec<Entry>,
    /// Each project that is paused or never recorded, by the path that it had then.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    projects: BTreeMap<PathBuf, ProjectIdentity>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    /// Grows with each pause, even when the clock jumps back.
    serial: i64,
    ended: bool,
    pause: Pause,
}

impl Entry {
    fn is_active(&self, now: Millis) -> bool {
        !self.ended && self.pause.end.is_none_or(|end| now < end)
    }

    fn end(&mut self, now: Millis) -> Pause {
        let pause = self.pause.clone();
        (self.ended, self.pause.reason, self.pause.end) = (true, None, Some(now));
        pause
    }
}

impl PauseFile {
    pub fn load(paths: &Paths) -> Self {
        let mut file = Self::read(paths);
        if paths.pause_stand_in().exists() {
            let reason = format!("{} could not be written", paths.pauses().display());
            file.add(Pause::because(Cause::UnreadablePauses, Reach::Everywhere, Some(reason)));
        }
        file
    }

    /// For when the file cannot be written, as on a full disk: pauses everywhere with a file that takes no room.
    pub fn pause_without_writing(paths: &Paths) -> Result<Vec<Pause>> {
        paths::open_private(&paths.pause_stand_in())?;
        Ok(Self::load(paths).entries.pop().into_iter().map(|entry| entry.pause).collect())
    }

    fn read(paths: &Paths) -> Self {
        let parsed = match file_change::read(&paths.pauses()) {
            Ok(None) => return Self::default(),
            Ok(Some(bytes)) => serde_json::from_str(&text::decode(&bytes)).ok(),
            Err(_) => None,
        };
        parsed.unwrap_or_else(|| {
            let reason = format!("{} cannot be read", paths.pauses().display());
            let pause = Pause::because(Cause::UnreadablePauses, Reach::Everywhere, Some(reason));
            Self { entries: vec![Entry { serial: clock::now(), ended: false, pause }], ..Self::default() }
        })
    }

    /// Changes the file under a lock, so that two commands at once both take effect.
    pub fn edit<T>(paths: &Paths, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let lock_path = paths.runtime().join("pauses.lock");
        let lock = paths::open_private(&lock_path)?;
        lock.lock().at(&lock_path)?;
        let mut file = Self::load(paths);
        let outcome = change(&mut file);
        let horizon = clock::now() - ENDED_PAUSES_KEPT;
        file.entries.retain(|entry| !entry.ended || entry.pause.end.is_some_and(|end| end > horizon));
        file.projects = file.wanted_projects(&SettingsFile::load(paths));
        let json = serde_json::to_vec_pretty(&file).map_err(std::io::Error::from).at(&paths.pauses())?;
        file_change::replace(&paths.pauses(), &json)?;
        let _ = std::fs::remove_file(paths.pause_stand_in());
        Ok(outcome)
    }

    pub fn active(&self, now: Millis) -> Vec<Pause> {
        self.entries.iter().filter(|entry| entry.is_active(now)).map(|entry| entry.pause.clone()).collect()
    }

    /// The entry for Quit, while that holds.
    pub fn quit(&self) -> Option<Pause> {
        self.active(clock::now()).into_iter().find(|pause| pause.cause == Cause::Quit)
    }

    /// Adds a pause. It takes the place of an earlier one with the same reach, part and cause, unless that lasts longer:
    /// a script that pauses for ten minutes must not end the user's own pause.
    pub fn add(&mut self, pause: Pause) {
        let serial = clock::now().max(self.serial() + 1);
        let same = |old: &Pause| (&old.reach, old.part, &old.cause) == (&pause.reach, pause.part, &pause.cause);
        let end = |pause: &Pause| pause.end.unwrap_or(Millis::MAX);
        self.entries.retain(|entry| !same(&entry.pause) || (!entry.ended && end(&entry.pause) > end(&pause)));
        self.entries.push(Entry { serial, ended: false, pause });
    }

    /// Ends the pauses that `chosen` picks, and returns those that were active.
    pub fn end(&mut self, chosen: impl Fn(&Pause) -> bool) -> Vec<Pause> {
        let now = clock::now();
        let entries = self.entries.iter_mut().filter(|entry| !entry.ended && chosen(&entry.pause));
        entries.map(|entry| entry.end(now)).filter(|pause| pause.end.is_none_or(|end| now < end)).collect()
    }

    /// Takes the user's note off each pause that has run out. The pause itself stays on file: if the clock is wrong, it
    /// holds again once that is put right.
    pub fn forget_expired_reasons(&mut self, now: Millis) {
        for entry in self.entries.iter_mut().filter(|entry| !entry.is_active(now)) {
            entry.pause.reason = None;
        }
    }

    /// Drops the pauses that ran out long before `trusted_now`, and notes how to recognise each project that is left out.
    pub fn tidy(paths: &Paths, settings: &SettingsFile, trusted_now: Millis) -> Result<()> {
        let is_old = |entry: &Entry| entry.pause.end.is_some_and(|end| end < trusted_now - ENDED_PAUSES_KEPT);
        let file = Self::load(paths);
        if file.entries.iter().any(is_old) || file.wanted_projects(settings) != file.projects {
            Self::edit(paths, |file| file.entries.retain(|entry| !is_old(entry)))?;
        }
        Ok(())
    }

    fn wanted_projects(&self, settings: &SettingsFile) -> BTreeMap<PathBuf, ProjectIdentity> {
        let mut roots = settings.never_recorded();
        for entry in self.entries.iter().filter(|entry| !entry.ended) {
            if let Reach::Project(root) = &entry.pause.reach {
                roots.push(root.clone());
            }
        }
        // Settings that cannot be read may still name any of them.
        if !settings.problems.is_empty() {
            roots.extend(self.projects.keys().cloned());
        }
        let identity = |root: &PathBuf| {
            let (now, known) = (ProjectIdentity::of(root), self.projects.get(root));
            // Another folder at the old path must not take the place of one that was renamed.
            known.filter(|known| known.folder != now.folder || !root.is_dir()).cloned().or(root.is_dir().then_some(now))
        };
        roots.into_iter().filter_map(|root| Some((root.clone(), identity(&root)?))).collect()
    }

    /// The earlier paths of the projects that `paths` are in, and of those that `checkouts` are clones of.
    pub(super) fn known_as(&self, paths: &[PathBuf], checkouts: &[PathBuf]) -> Vec<PathBuf> {
        if self.projects.is_empty() {
            return Vec::new();
        }
        let folders: HashSet<_> = paths.iter().flat_map(|path| path.ancestors()).collect();
        let folder_ids: Vec<String> = folders.into_iter().filter_map(paths::file_id).collect();
        let remotes: Vec<String> = checkouts.iter().filter_map(|root| Checkout::containing(root).remote()).collect();
        let is_meant = |root: &PathBuf, known: &ProjectIdentity| {
            let is_clone =
                |remote: &String| known.remote == Some(remote_digest(remote)) || Path::new(remote).starts_with(root);
            known.folder.as_ref().is_some_and(|id| folder_ids.contains(id)) || remotes.iter().any(is_clone)
        };
        self.projects.iter().filter(|(root, known)| is_meant(root, known)).map(|(root, _)| root.clone()).collect()
    }

    /// The earlier paths of the projects that are now somewhere below `folder`.
    pub(super) fn known_below(&self, folder: &Path) -> Vec<PathBuf> {
        let folders = if self.projects.is_empty() { Vec::new() } else { folders_below(folder) };
        let checkouts: Vec<_> = folders.iter().filter(|folder| is_checkout(folder)).cloned().collect();
        self.known_as(&folders, &checkouts)
    }

    /// `root`, and the paths that the same project had when it was paused or left out.
    pub fn names_of(&self, root: &Path) -> Vec<PathBuf> {
        let own = [root.to_owned()];
        // A project that only lies inside a paused one is not that project.
        let around = self.known_as(&Vec::from_iter(root.parent().map(Into::into)), &[]);
        let earlier = self.known_as(&own, &own).into_iter().filter(|known| !around.contains(known));
        earlier.chain(own).collect()
    }

    /// Whether any project is paused, or lately was.
    pub(super) fn has_project_pauses(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.pause.reach, Reach::Project(_)))
    }

    /// The serial of the newest pause.
    pub(super) fn serial(&self) -> i64 {
        self.entries.iter().map(|entry| entry.serial).max().unwrap_or(0)
    }

    /// Each pause on file with its serial number, whether or not it has ended.
    pub(super) fn serials(&self) -> impl Iterator<Item = (i64, &Pause)> {
        self.entries.iter().map(|entry| (entry.serial, &entry.pause))
    }
}
