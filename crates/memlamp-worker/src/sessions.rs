//! What each open session has been given. It is kept in memory only, so a restart costs at most a repeat.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::actor::Agent;
use memlamp_core::clock::Millis;
use memlamp_core::event::{Event, Withheld};
use memlamp_core::history::Run;
use memlamp_core::memory::Memory;
use memlamp_core::project::Workspace;
use parking_lot::Mutex;

use crate::wording;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(2 * 24 * 60 * 60);
const CALLS_KEPT: usize = 256;
const MISSES_KEPT: usize = 4;

pub(crate) type Sessions = Mutex<OpenSessions>;

#[derive(Default)]
pub(crate) struct OpenSessions {
    open: HashMap<String, Session>,
    /// Our own tools' latest calls by their id, which is all that the MCP server knows of its caller.
    calls: VecDeque<(String, Caller)>,
    /// Sessions whose runs a band is showing, once for each band.
    shown: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Session {
    memory_dir: Option<PathBuf>,
    last_seen: Option<Instant>,
    /// The session itself under "", and each subagent under its id.
    injected: HashMap<String, InjectedSet>,
    report: Option<String>,
    /// More lines for its next prompt, which no band shows.
    news: Vec<String>,
    /// Whether it has the personal folder's index. `None` if this worker did not see it start.
    pub has_index: Option<bool>,
    pub refused_reads: HashSet<String>,
    /// The user corrected the agent in this turn, and nothing has been saved since.
    pub owes_a_memory: bool,
    /// The agent has saved something in this turn, or has been asked to.
    pub is_settled: bool,
    /// Its host cannot serve as a model for it.
    pub has_no_model: bool,
}

/// What one context window has been given.
#[derive(Default)]
pub(crate) struct InjectedSet {
    given: HashMap<PathBuf, Millis>,
    /// All that it has of each version of a memory that was too long to give whole.
    excerpts: HashMap<(PathBuf, Millis), String>,
    /// Memories of a file that there was no room for.
    passed_over: HashSet<PathBuf>,
    files: HashSet<String>,
    rows: HashSet<i64>,
    missed: Vec<Occasion>,
}

/// How much of a memory's current text a context window has.
pub(crate) enum Given {
    Nothing,
    Excerpt(String),
    Whole,
}

/// What a hook recalls for. If its answer does not arrive in time, a later hook recalls for it again.
#[derive(Clone, PartialEq)]
pub(crate) enum Occasion {
    Start,
    Prompt(String),
    Files(Vec<String>),
    Error(String),
}

/// What one answer has added to an [`InjectedSet`].
#[derive(Default)]
pub(crate) struct Injected {
    pub memories: Vec<Arc<Memory>>,
    pub files: Vec<String>,
    pub rows: Vec<i64>,
}

/// An agent that has made a request.
#[derive(Debug, Clone, Default)]
pub(crate) struct Caller {
    /// `None` for an MCP client that has no hooks.
    pub session: Option<String>,
    pub subagent: Option<String>,
    /// What a pause withholds from its turn.
    pub withheld: Withheld,
}

pub(crate) struct TurnStart {
    /// This worker has not seen the session before.
    pub is_new_session: bool,
    /// Lines about the session's last run.
    pub report: Vec<String>,
}

impl InjectedSet {
    pub fn given_of(&self, memory: &Memory) -> Given {
        match self.excerpts.get(&(memory.path.clone(), memory.modified)) {
            _ if !self.has(memory) => Given::Nothing,
            Some(text) => Given::Excerpt(text.clone()),
            None => Given::Whole,
        }
    }

    /// Notes the text in which a memory was given, which may hold only some of its passages.
    pub fn note_wording(&mut self, memory: &Memory, text: &str) {
        let version = (memory.path.clone(), memory.modified);
        if text.ends_with(&memory.body) {
            self.excerpts.remove(&version);
        } else {
            self.excerpts.entry(version).or_default().push_str(text);
        }
    }

    fn has(&self, memory: &Memory) -> bool {
        self.given.get(&memory.path) == Some(&memory.modified)
    }

    pub fn give(&mut self, memories: &[Arc<Memory>]) {
        self.given.extend(memories.iter().map(|memory| (memory.path.clone(), memory.modified)));
    }

    pub fn pass_over(&mut self, memories: &[Arc<Memory>]) {
        self.passed_over.extend(memories.iter().map(|memory| memory.path.clone()));
    }

    pub fn was_offered(&self, memory: &Memory) -> bool {
        self.has(memory) || self.passed_over.contains(&memory.path)
    }

    pub fn is_new_file(&mut self, file: &str) -> bool {
        self.files.insert(file.to_owned())
    }

    pub fn is_new_row(&mut self, id: i64) -> bool {
        self.rows.insert(id)
    }

    /// For an answer that nobody was waiting for any more.
    pub fn take_back(&mut self, answer: &Injected) {
        for memory in &answer.memories {
            self.given.remove(&memory.path);
            self.excerpts.remove(&(memory.path.clone(), memory.modified));
            self.passed_over.remove(&memory.path);
        }
        self.files.retain(|file| !answer.files.contains(file));
        self.rows.retain(|row| !answer.rows.contains(row));
    }

    pub fn miss(&mut self, occasion: Occasion) {
        self.missed.retain(|earlier| *earlier != occasion);
        self.missed.push(occasion);
        // The start stays first, and the oldest of the others gives way.
        self.missed.sort_by_key(|missed| *missed != Occasion::Start);
        if self.missed.len() > MISSES_KEPT {
            self.missed.remove(usize::from(self.missed[0] == Occasion::Start));
        }
    }

    pub fn take_missed(&mut self) -> Vec<Occasion> {
        std::mem::take(&mut self.missed)
    }

    /// For a context window that was emptied, or begun, without this worker answering.
    pub fn start_over(&mut self) {
        *self = Self { missed: self.take_missed(), ..Self::default() };
        self.miss(Occasion::Start);
    }
}

impl OpenSessions {
    pub fn session(&mut self, key: &str) -> &mut Session {
        let session = self.open.entry(key.to_owned()).or_default();
        session.last_seen = Some(Instant::now());
        session
    }

    pub fn injected(&mut self, session: &str, subagent: Option<&str>) -> &mut InjectedSet {
        self.session(session).injected.entry(subagent.unwrap_or_default().to_owned()).or_default()
    }

    /// `afresh` is for a context window that has just been emptied.
    pub fn open(&mut self, event: &Event, afresh: bool) {
        let session = self.session(&event.session);
        session.memory_dir = Some(event.workspace.memory_dir.clone());
        if afresh {
            session.injected.remove("");
            session.refused_reads.clear();
        }
    }

    pub fn begin_turn(&mut self, event: &Event) -> TurnStart {
        let session = self.session(&event.session);
        (session.owes_a_memory, session.is_settled) = (false, false);
        let is_new_session = session.memory_dir.replace(event.workspace.memory_dir.clone()).is_none();
        TurnStart { is_new_session, report: session.report.take().into_iter().chain(session.news.drain(..)).collect() }
    }

    pub fn close(&mut self, session: &str) {
        self.open.remove(session);
    }

    pub fn is_open_in(&self, workspace: &Workspace) -> bool {
        self.open.values().any(|session| session.memory_dir.as_ref() == Some(&workspace.memory_dir))
    }

    pub fn expect_call(&mut self, id: &str, event: &Event) {
        let caller =
            Caller { session: Some(event.session.clone()), subagent: event.subagent.clone(), withheld: event.withheld };
        self.calls.truncate(CALLS_KEPT);
        self.calls.push_front((id.to_owned(), caller));
    }

    pub fn caller(&self, agent: &Agent) -> Caller {
        let announced = self.calls.iter().find(|(id, _)| Some(id) == agent.tool_use_id.as_ref());
        announced.map_or_else(|| Caller { session: agent.session.clone(), ..Caller::default() }, |(_, own)| own.clone())
    }

    pub fn agent_saved(&mut self, session: &str, memory: &Memory) {
        self.injected(session, None).given.insert(memory.path.clone(), memory.modified);
        let session = self.session(session);
        (session.owes_a_memory, session.is_settled) = (false, true);
    }

    /// Keeps one line about a finished run for the session's next prompt, unless a band shows it.
    pub fn report(&mut self, run: &Run) {
        let key = run.session.as_ref().filter(|key| !self.shown.contains(key));
        if let Some((session, line)) = key.and_then(|key| self.open.get_mut(key)).zip(wording::report(run)) {
            session.report = Some(line);
        }
    }

    /// Keeps lines for the session's next prompt, if it is still open.
    pub fn tell(&mut self, session: &str, lines: Vec<String>) {
        if let Some(session) = self.open.get_mut(session) {
            session.news.extend(lines);
        }
    }

    /// Drops all that may quote a purged turn.
    pub fn forget_reports(&mut self) {
        for session in self.open.values_mut() {
            session.report = None;
            for injected in session.injected.values_mut() {
                injected.missed.retain(|missed| *missed == Occasion::Start);
                injected.excerpts.clear();
            }
            session.news.clear();
        }
    }

    pub fn forget_idle(&mut self) {
        self.open.retain(|_, session| session.last_seen.is_some_and(|seen| seen.elapsed() < FORGOTTEN_AFTER));
    }
}

/// While this lives, a band shows the session's runs.
pub(crate) struct Showing<'a>(&'a Sessions, &'a str);

impl<'a> Showing<'a> {
    pub fn begin(sessions: &'a Sessions, session: &'a str) -> Self {
        sessions.lock().shown.push(session.to_owned());
        Self(sessions, session)
    }
}

impl Drop for Showing<'_> {
    fn drop(&mut self) {
        let shown = &mut self.0.lock().shown;
        if let Some(position) = shown.iter().position(|session| session == self.1) {
            shown.swap_remove(position);
        }
    }
}
