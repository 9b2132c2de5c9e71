//! The pause file. It holds with no worker running: no file means recording, and an unreadable one means paused.

use serde::{Deserialize, Serialize};

use super::{Cause, Pause, Reach, Subject};
use crate::clock::{self, DAY, Millis};
use crate::event::Withheld;
use crate::paths::{self, Paths};
use crate::{AtPath, Result, file_change, text};

/// How long an ended pause is remembered, for the sake of a turn that it touched and that is still going on.
const ENDED_PAUSES_KEPT: Millis = 7 * DAY;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PauseFile {
    entries: Vec<Entry>,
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
            Self { entries: vec![Entry { serial: clock::now(), ended: false, pause }] }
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
        file.entries.retain(|entry| entry.pause.end.is_none_or(|end| end > horizon));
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

    /// Ends the active pauses that `chosen` picks, and returns them.
    pub fn end(&mut self, chosen: impl Fn(&Pause) -> bool) -> Vec<Pause> {
        let now = clock::now();
        let entries = self.entries.iter_mut().filter(|entry| entry.is_active(now) && chosen(&entry.pause));
        entries.map(|entry| entry.end(now)).collect()
    }

    /// When the next timed pause runs out, or ran out without [`Self::end_expired`] being called.
    pub fn next_expiry(&self) -> Option<Millis> {
        self.entries.iter().filter(|entry| !entry.ended).filter_map(|entry| entry.pause.end).min()
    }

    /// Marks the pauses whose time has run out as ended, and returns them.
    pub fn end_expired(&mut self, now: Millis) -> Vec<Pause> {
        let expired = self.entries.iter_mut().filter(|entry| !entry.ended && !entry.is_active(now));
        expired.map(|entry| entry.end(now)).collect()
    }

    /// Whether any project is paused, or lately was.
    pub fn has_project_pauses(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.pause.reach, Reach::Project(_)))
    }

    /// The serial of the newest pause.
    pub(super) fn serial(&self) -> i64 {
        self.entries.iter().map(|entry| entry.serial).max().unwrap_or(0)
    }

    /// What the pauses that began after `serial` covered, even if they ended before any hook saw them.
    pub(super) fn withheld_since(&self, serial: i64, subject: Subject<'_>) -> Withheld {
        let newer: Vec<_> = self.entries.iter().filter(|e| e.serial > serial).map(|e| e.pause.clone()).collect();
        super::withheld(&newer, subject)
    }
}
