//! A host's own record of a session, as memlamp's events.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::event::{Ending, EventBody, TurnEnd};
use memlamp_core::{file_read, limits, text};

use crate::Guarded;
use crate::hook::{Dialect, Trimmer, Wire, tool};
use crate::json::Json;

/// The events of a transcript, in order. It is read as they are taken.
pub type Transcript = Box<dyn Iterator<Item = TranscriptEvent>>;

/// As after a hook, private text is gone and long text is cut. Nothing is redacted yet, or judged against pauses.
#[derive(Debug, Clone, PartialEq)]
pub struct TranscriptEvent {
    /// The same in every copy of the event, as in a session that was resumed or forked. A prompt has its line's own id.
    pub id: String,
    /// That of the line before, if its own has none.
    pub at: Millis,
    pub session: String,
    pub cwd: PathBuf,
    /// The id that hooks give for the turn, where the host writes it.
    pub prompt_id: Option<String>,
    /// Private text was dropped, or a secret file's contents were.
    pub sensitive: bool,
    /// A prompt with nothing but private text. The rest of its turn must not be kept either.
    pub wholly_private: bool,
    /// Folders below which a tool may have read files that it does not name.
    pub searched: Vec<PathBuf>,
    pub body: EventBody,
}

/// How much of a transcript is wanted.
#[derive(Debug, Clone, Copy, Default)]
pub struct TranscriptPart {
    /// Reading begins with the first whole line at or after this byte.
    pub from: u64,
    /// Leaves out the calls that ran, which are most of the work.
    pub without_tool_results: bool,
}

/// Where in a transcript its reader is, which each event from there is marked with.
#[derive(Clone, Default)]
pub(crate) struct Place {
    pub id: String,
    pub at: Millis,
    pub session: String,
    pub cwd: PathBuf,
    pub prompt_id: Option<String>,
}

/// How a tool call ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Done,
    Failed,
    /// By the user.
    Refused,
}

impl Place {
    pub fn event(&self, id_suffix: &str, body: EventBody, trimmer: &Trimmer) -> TranscriptEvent {
        let Self { id, at, session, cwd, prompt_id } = self.clone();
        let (sensitive, wholly_private) = (trimmer.dropped_something, trimmer.left_nothing_of(&body));
        let searched = Vec::new();
        TranscriptEvent { id: id + id_suffix, at, session, cwd, prompt_id, sensitive, wholly_private, searched, body }
    }

    pub fn prompt(&self, text: &str, dialect: &Dialect) -> TranscriptEvent {
        let mut trimmer = Trimmer::default();
        let body = EventBody::Prompt { text: trimmer.trim_prompt(text, dialect), typed: dialect.is_typed(text) };
        self.event("", body, &trimmer)
    }

    pub fn turn_end(&self, ending: Ending, answer: &str, model: Option<String>) -> TranscriptEvent {
        let mut trimmer = Trimmer::default();
        let answer = trimmer.trim(answer, limits::MESSAGE);
        self.event("", EventBody::TurnEnd(TurnEnd { ending, answer, model, effort: None, continued: false }), &trimmer)
    }

    /// `input` is JSON, as a hook would have had it.
    pub fn call(&self, name: &str, id: &str, input: &str, result: Json, outcome: Outcome) -> Option<TranscriptEvent> {
        let wire = Wire::of_call(name, id, serde_json::from_str(input).unwrap_or_default(), result);
        let mut trimmer = Trimmer::default();
        let mut parsed = tool::call(&wire, &self.cwd, &Guarded::default(), &mut trimmer)?;
        let searched = std::mem::take(&mut parsed.searched);
        let body = match outcome {
            Outcome::Refused => EventBody::Refusal(parsed.call),
            _ => parsed.finish(&wire, outcome == Outcome::Failed, &mut trimmer),
        };
        Some(TranscriptEvent { searched, ..self.event(&format!("-{id}"), body, &trimmer) })
    }
}

/// A line may be long, so the end of a file that is searched grows through these sizes, in bytes.
const TAILS: [u64; 3] = [16 << 10, 256 << 10, 4 << 20];

/// What `find` gives for the last line for which it gives anything. The first line that it sees may lack its start.
pub(crate) fn find_from_end<T>(path: &Path, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let mut file = file_read::open(path, 0).ok()?.into_inner();
    let length = file.metadata().ok()?.len();
    for size in TAILS {
        let mut tail = Vec::with_capacity(size.min(length) as usize);
        file.seek(SeekFrom::Start(length.saturating_sub(size))).ok()?;
        file.by_ref().take(size).read_to_end(&mut tail).ok()?;
        let found = String::from_utf8_lossy(&tail).lines().rev().find_map(&find);
        if found.is_some() || size >= length {
            return found;
        }
    }
    None
}

/// The lines of a JSON Lines file, one at a time. One that is over [`limits::HOOK_PAYLOAD`] is skipped.
pub(crate) struct Lines {
    reader: BufReader<std::fs::File>,
    line: String,
}

impl Lines {
    pub fn open(path: &Path, from: u64) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(128 << 10, file_read::open(path, 0)?.into_inner());
        if from > 0 {
            reader.seek(SeekFrom::Start(from - 1))?;
            reader.skip_until(b'\n')?;
        }
        Ok(Self { reader, line: String::new() })
    }

    pub fn next_line(&mut self) -> Option<&str> {
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        loop {
            bytes.clear();
            match self.reader.by_ref().take(limits::HOOK_PAYLOAD as u64).read_until(b'\n', &mut bytes).ok()? {
                0 => return None,
                limits::HOOK_PAYLOAD if !bytes.ends_with(b"\n") => self.reader.skip_until(b'\n').ok()?,
                _ => break,
            };
        }
        self.line = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        text::replace_lone_surrogates(&mut self.line);
        Some(self.line.trim_start_matches('\u{feff}'))
    }
}
