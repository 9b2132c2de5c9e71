//! A session's marker: what one hook leaves for the next, so that a turn that a pause touched stays unrecorded to its
//! end with no worker running. It holds flags and digests of ids, never content.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{PauseFile, Subject};
use crate::event::Withheld;
use crate::paths::{self, Paths};
use crate::{AtPath, Result, text};

/// How many turns, subagents and background tasks are remembered as paused.
const PAUSED_WORK_KEPT: usize = 128;
/// Another hook holds the lock for microseconds. One that holds it this long is frozen.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marker {
    pub session: String,
    /// A digest of the project's root.
    pub project: String,
    /// The client's process.
    pub client: Option<u32>,
    /// The session was started with `MEMLAMP_PAUSED`.
    pub never_recorded: bool,
    /// The client's transcript holds something that the log does not, so the session is never forked.
    pub sensitive: bool,
    /// A digest of the state that the session was last told about.
    pub told: String,
    /// The session is over, unless it is resumed.
    pub ended: bool,
    /// The newest pause that existed when the turn began.
    serial: Option<i64>,
    turn: Withheld,
    /// Whether the turn has logged events and has not ended.
    turn_open: bool,
    /// Digests of the ids of paused turns and of the work that they left running.
    paused_work: Vec<String>,
    /// Digests of the ids of the tasks that were running when the last turn ended.
    running_work: Vec<String>,
}

/// Where in a session an event falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// A prompt that the user typed.
    TurnStart,
    /// A prompt that the client sent in order to go on with earlier work.
    Continuation,
    InTurn,
    TurnEnd,
    /// The start or the end of the session.
    SessionEdge,
}

impl Marker {
    /// What [`Self::project`] holds for the project at `root`.
    pub fn project_digest(root: &Path) -> String {
        text::digest(root.as_os_str().as_encoded_bytes())
    }

    /// Decides what is withheld from one event, and says whether that cuts short a turn that was being recorded.
    ///
    /// `now` is what is paused at this moment. `belongs_to` holds the ids of the turn, subagent or task that the event
    /// comes from, and `leaves_running` those of work that outlasts it.
    pub fn decide(
        &mut self,
        moment: Moment,
        now: Withheld,
        (pauses, subject): (&PauseFile, Subject<'_>),
        (belongs_to, leaves_running): (&[String], &[String]),
    ) -> (Withheld, bool) {
        let unseen = self.serial.map(|serial| pauses.withheld_since(serial, subject)).unwrap_or_default();
        let turn_so_far = self.turn.union(unseen);
        let from_paused_work = belongs_to.iter().any(|id| self.paused_work.contains(&text::digest(id)));
        let inherited = if from_paused_work { Withheld::EVERYTHING } else { Withheld::default() };
        let was_open = self.turn_open;
        let withheld = match moment {
            Moment::SessionEdge if !was_open => now,
            // A message that is typed while a turn runs has that turn's id.
            Moment::TurnStart => self.begin_turn(now.union(inherited), pauses),
            Moment::Continuation => self.begin_turn(now.union(turn_so_far).union(inherited), pauses),
            Moment::InTurn | Moment::TurnEnd | Moment::SessionEdge => {
                self.turn = now.union(turn_so_far);
                self.turn_open &= moment != Moment::TurnEnd && !self.turn.everything;
                self.turn.union(inherited)
            }
        };
        self.serial.get_or_insert(pauses.serial());
        if moment == Moment::TurnEnd {
            self.running_work = leaves_running.iter().map(text::digest).collect();
        }
        self.sensitive |= withheld.any() || (was_open && unseen.any());
        if withheld.everything {
            // A paused subagent reports under the id of whichever turn is current, which may be a recorded one.
            let own = if self.turn.everything { belongs_to } else { &[] };
            self.remember_paused(own.iter().chain(leaves_running));
        }
        (withheld, was_open && self.turn.everything && !matches!(moment, Moment::TurnStart | Moment::Continuation))
    }

    fn begin_turn(&mut self, withheld: Withheld, pauses: &PauseFile) -> Withheld {
        (self.serial, self.turn, self.turn_open) = (Some(pauses.serial()), withheld, !withheld.everything);
        withheld
    }

    /// Leaves the rest of the current turn unrecorded, and any task that is still running.
    pub fn withhold_current_work(&mut self) {
        self.paused_work.append(&mut self.running_work);
        (self.turn, self.turn_open, self.sensitive) = (Withheld::EVERYTHING, false, true);
    }

    fn remember_paused<'a>(&mut self, ids: impl Iterator<Item = &'a String>) {
        for digest in ids.map(text::digest) {
            if !self.paused_work.contains(&digest) {
                self.paused_work.push(digest);
            }
        }
        self.paused_work.drain(..self.paused_work.len().saturating_sub(PAUSED_WORK_KEPT));
    }

    /// The marker in the file at `path`, if there is such a file.
    pub fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut bytes = Vec::new();
        lock(&file).and_then(|()| file.read_to_end(&mut bytes)).ok()?;
        Some(Self::parse(&bytes))
    }

    /// Every session's marker, the most recently prompted first.
    pub fn all(paths: &Paths) -> impl Iterator<Item = Self> {
        let entries = std::fs::read_dir(paths.markers()).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(|e| Some((e.metadata().ok()?.modified().ok()?, e.path()))).collect();
        files.sort();
        files.into_iter().rev().filter_map(|(_, path)| Self::read(&path))
    }

    /// What cannot be read may have said that the turn is paused.
    fn parse(bytes: &[u8]) -> Self {
        let damaged = || Self { turn: Withheld::EVERYTHING, sensitive: true, ..Self::default() };
        if bytes.is_empty() { Self::default() } else { serde_json::from_slice(bytes).unwrap_or_else(|_| damaged()) }
    }
}

/// A session's marker, locked against the hooks of parallel tool calls.
pub struct MarkerFile {
    pub marker: Marker,
    file: File,
    path: PathBuf,
    length: usize,
}

impl MarkerFile {
    pub fn open(paths: &Paths, session: &str) -> Result<Self> {
        let path = paths.marker(session);
        let mut file = paths::open_private(&path)?;
        let mut bytes = Vec::new();
        lock(&file).and_then(|()| file.read_to_end(&mut bytes)).at(&path)?;
        let marker = Marker { session: session.to_owned(), ..Marker::parse(&bytes) };
        Ok(Self { marker, file, path, length: bytes.len() })
    }

    /// Writes over the old bytes and pads with spaces. Truncating or renaming would make ext4 flush the file.
    pub fn save(mut self) -> Result<()> {
        let mut bytes = serde_json::to_vec(&self.marker).map_err(std::io::Error::from).at(&self.path)?;
        bytes.resize(bytes.len().max(self.length), b' ');
        self.file.rewind().and_then(|()| self.file.write_all(&bytes)).at(&self.path)
    }
}

fn lock(file: &File) -> std::io::Result<()> {
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(Duration::from_micros(200));
            }
            result => return result.map_err(Into::into),
        }
    }
}
