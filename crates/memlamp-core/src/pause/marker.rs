//! A session's marker: what one hook leaves for the next, so that a turn that a pause touched stays unrecorded to its
//! end with no worker running. It holds flags and digests of ids, never content.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Cause, Pause, Reach, Ruling, SessionEnvironment};
use crate::event::Withheld;
use crate::paths::{self, Paths};
use crate::{AtPath, Result, text};

/// How many turns, subagents and background tasks are remembered as paused.
const PAUSED_WORK_KEPT: usize = 128;
/// Another hook holds the lock for microseconds. One that holds it this long is frozen.
const LOCK_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marker {
    pub session: String,
    /// A digest of the project's root.
    pub project: String,
    /// The host's process.
    #[serde(alias = "client")]
    pub host_process: Option<u32>,
    /// The session was started with `MEMLAMP_PAUSED`.
    never_recorded: bool,
    unattended: bool,
    /// The host's transcript holds something that the log does not, so the session is never forked.
    pub sensitive: bool,
    /// A digest of the state that the session was last told about.
    pub told: String,
    /// The session is over, unless it is resumed.
    pub ended: bool,
    /// The newest pause that existed when the turn began.
    serial: Option<i64>,
    /// A digest of the id of the prompt that began the turn.
    prompt: Option<String>,
    turn: Withheld,
    /// Whether the turn has logged events and has not ended.
    turn_open: bool,
    /// Whether a turn has begun and not ended, recorded or not.
    turn_running: bool,
    /// Digests of the ids of paused turns and of the work that they left running.
    paused_work: Vec<String>,
    /// Digests of the ids of the tasks that were running when the last turn ended.
    running_work: Vec<String>,
}

/// Where in a session an event falls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnPhase {
    /// A prompt that the user typed.
    TurnStart,
    /// A prompt that the host sent in order to go on with earlier work.
    Continuation,
    InTurn,
    TurnEnd,
    /// The start or the end of the session.
    SessionEdge,
}

/// The ids that tie an event to other work of its session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Work {
    /// The prompt that began its turn.
    pub prompt: Option<String>,
    /// The subagent and the tasks that it comes from.
    pub belongs_to: Vec<String>,
    /// The tasks that go on after it.
    pub leaves_running: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurnDecision {
    pub withheld: Withheld,
    /// This is the first event of a recorded turn that a pause hides.
    pub cuts_turn: bool,
}

impl Marker {
    /// What the session's hooks have found in their environment.
    pub fn environment(&self) -> SessionEnvironment {
        SessionEnvironment { is_paused: self.never_recorded, is_unattended: self.unattended }
    }

    /// A session that was once started paused stays so when it is resumed without the variable.
    pub fn note_environment(&mut self, environment: SessionEnvironment) {
        self.never_recorded |= environment.is_paused;
        self.unattended = environment.is_unattended;
    }

    /// What is withheld from the rest of the current turn, because a pause covers it now or did earlier.
    pub fn withheld_from_turn(&self, ruling: &Ruling) -> Withheld {
        self.turn.union(self.unseen(ruling)).union(ruling.withheld())
    }

    /// The pause that a running turn is still under because of one that has ended, or a private prompt, or a purge.
    pub fn turn_pause(&self, ruling: &Ruling) -> Option<Pause> {
        (self.turn_running && self.withheld_from_turn(ruling).everything && !ruling.withheld().everything).then(|| {
            let reason = Some("until this turn ends".to_owned());
            Pause::because(Cause::Turn, Reach::Session(self.session.clone()), reason)
        })
    }

    /// What the pauses that began since this turn did covered.
    fn unseen(&self, ruling: &Ruling) -> Withheld {
        self.serial.map(|serial| ruling.withheld_since(serial)).unwrap_or_default()
    }

    /// What [`Self::project`] holds for the project at `root`.
    pub fn project_digest(root: &Path) -> String {
        text::digest(root.as_os_str().as_encoded_bytes())
    }

    /// Decides what is withheld from one event. `is_private` withholds it as a pause would.
    pub fn decide(&mut self, phase: TurnPhase, ruling: &Ruling, is_private: bool, work: &Work) -> TurnDecision {
        let prompt = work.prompt.as_ref().map(text::digest);
        // A message that is typed while a turn runs has that turn's id, and is part of it.
        let is_mid_turn = phase == TurnPhase::TurnStart && prompt.is_some() && prompt == self.prompt;
        let phase = if is_mid_turn { TurnPhase::InTurn } else { phase };
        let begins_turn = matches!(phase, TurnPhase::TurnStart | TurnPhase::Continuation);

        let now = if is_private { Withheld::EVERYTHING } else { ruling.withheld() };
        let (unseen, was_open) = (self.unseen(ruling), self.turn_open);
        let so_far = self.withheld_from_turn(ruling).union(now);
        let ids = || work.prompt.iter().chain(&work.belongs_to);
        let is_paused_work = ids().any(|id| self.paused_work.contains(&text::digest(id)));
        let inherited = if is_paused_work { Withheld::EVERYTHING } else { Withheld::default() };
        let withheld = match phase {
            TurnPhase::SessionEdge if !was_open => now,
            TurnPhase::TurnStart => self.begin_turn(now.union(inherited), ruling, prompt),
            TurnPhase::Continuation => self.begin_turn(so_far.union(inherited), ruling, prompt),
            TurnPhase::InTurn | TurnPhase::TurnEnd | TurnPhase::SessionEdge => {
                self.turn = so_far;
                self.turn_open &= phase != TurnPhase::TurnEnd && !so_far.everything;
                so_far.union(inherited)
            }
        };
        self.serial.get_or_insert(ruling.serial);
        self.turn_running = begins_turn || (self.turn_running && phase != TurnPhase::TurnEnd);
        if phase == TurnPhase::TurnEnd {
            self.running_work = work.leaves_running.iter().map(text::digest).collect();
        }
        self.sensitive |= withheld.any() || (was_open && unseen.any());
        if withheld.everything {
            // A paused subagent reports under the id of whichever turn is current, which may be a recorded one.
            let is_turn_paused = self.turn.everything;
            self.remember_paused(ids().filter(|_| is_turn_paused).chain(&work.leaves_running));
        }
        TurnDecision { withheld, cuts_turn: was_open && self.turn.everything && !begins_turn }
    }

    fn begin_turn(&mut self, withheld: Withheld, ruling: &Ruling, prompt: Option<String>) -> Withheld {
        (self.serial, self.prompt) = (Some(ruling.serial), prompt);
        (self.turn, self.turn_open) = (withheld, !withheld.everything);
        withheld
    }

    /// Leaves the rest of the current turn unrecorded, and any task that is still running.
    pub fn withhold_current_work(&mut self) {
        // A long command may report after the next turn has begun, under this one's id.
        self.paused_work.extend(self.prompt.clone().filter(|prompt| !self.paused_work.contains(prompt)));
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
            Err(std::fs::TryLockError::WouldBlock) if start.elapsed() < LOCK_TIMEOUT => {
                std::thread::sleep(Duration::from_micros(200));
            }
            result => return result.map_err(Into::into),
        }
    }
}
