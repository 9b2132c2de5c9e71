//! What each open session has been given. It is kept in memory only, so a restart costs at most a repeat.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::clock::{self, Millis};
use memlamp_core::event::Event;
use memlamp_core::history::Run;
use memlamp_core::memory::Memory;
use memlamp_core::paths;
use memlamp_core::project::Workspace;
use memlamp_ipc::Agent;

use super::wording;
use crate::state::Worker;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(2 * 24 * 60 * 60);
const CALLS_KEPT: usize = 256;

#[derive(Default)]
pub(crate) struct Sessions {
    open: HashMap<String, Session>,
    /// Our own tools' latest calls by their id, which is all that the MCP server knows of its caller.
    calls: VecDeque<(String, Caller)>,
    /// Sessions whose runs a band is showing, once for each band.
    shown: Vec<String>,
    /// Memory files that an agent was allowed to write itself, each with its session and the end of that turn.
    agent_files: HashMap<PathBuf, (String, Millis)>,
}

#[derive(Default)]
pub(super) struct Session {
    memory_dir: Option<PathBuf>,
    last_seen: Option<Instant>,
    /// The session itself under "", and each subagent under its id.
    readers: HashMap<String, Reader>,
    report: Option<String>,
    pub refused_reads: HashSet<String>,
    /// The user corrected the agent in this turn, and nothing has been saved since.
    pub owes_a_memory: bool,
    /// The agent has saved something in this turn, or has been asked to.
    pub is_settled: bool,
}

/// One context window.
#[derive(Default)]
pub(crate) struct Reader {
    given: HashMap<PathBuf, Millis>,
    /// Memories of a file that there was no room for.
    passed_over: HashSet<PathBuf>,
    files: HashSet<String>,
    rows: HashSet<i64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Caller {
    pub session: String,
    pub agent: Option<String>,
    pub is_paused: bool,
}

impl Reader {
    /// Whether it has this memory's current text.
    pub fn has(&self, memory: &Memory) -> bool {
        self.given.get(&memory.path) == Some(&memory.modified)
    }

    pub fn give(&mut self, memories: &[Arc<Memory>]) {
        self.given.extend(memories.iter().map(|memory| (memory.path.clone(), memory.modified)));
    }

    pub(super) fn pass_over(&mut self, memories: &[Arc<Memory>]) {
        self.passed_over.extend(memories.iter().map(|memory| memory.path.clone()));
    }

    pub(super) fn was_offered(&self, memory: &Memory) -> bool {
        self.has(memory) || self.passed_over.contains(&memory.path)
    }

    pub(super) fn is_new_file(&mut self, file: &str) -> bool {
        self.files.insert(file.to_owned())
    }

    pub(super) fn is_new_row(&mut self, id: i64) -> bool {
        self.rows.insert(id)
    }
}

impl Sessions {
    pub(super) fn session(&mut self, key: &str) -> &mut Session {
        let session = self.open.entry(key.to_owned()).or_default();
        session.last_seen = Some(Instant::now());
        session
    }

    pub fn reader(&mut self, session: &str, agent: Option<&str>) -> &mut Reader {
        self.session(session).readers.entry(agent.unwrap_or_default().to_owned()).or_default()
    }

    /// `afresh` is for a context window that has just been emptied.
    pub(super) fn open(&mut self, event: &Event, afresh: bool) {
        let session = self.session(&event.session);
        session.memory_dir = Some(event.workspace.memory_dir.clone());
        if afresh {
            session.readers.remove("");
            session.refused_reads.clear();
        }
    }

    /// Says whether this worker has not seen the session before, and gives the report of its last run.
    pub(super) fn begin_turn(&mut self, event: &Event) -> (bool, Option<String>) {
        let session = self.session(&event.session);
        (session.owes_a_memory, session.is_settled) = (false, false);
        (session.memory_dir.replace(event.workspace.memory_dir.clone()).is_none(), session.report.take())
    }

    pub(super) fn close(&mut self, session: &str) {
        self.expect_no_more_writes(session);
        self.open.remove(session);
    }

    pub fn is_open_in(&self, workspace: &Workspace) -> bool {
        self.open.values().any(|session| session.memory_dir.as_ref() == Some(&workspace.memory_dir))
    }

    pub(super) fn expect_call(&mut self, id: &str, event: &Event) {
        let caller =
            Caller { session: event.session.clone(), agent: event.agent.clone(), is_paused: event.withheld.everything };
        self.calls.truncate(CALLS_KEPT);
        self.calls.push_front((id.to_owned(), caller));
    }

    pub fn caller(&self, agent: &Agent) -> Option<Caller> {
        let announced = self.calls.iter().find(|(id, _)| Some(id) == agent.tool_use_id.as_ref());
        let named = || agent.session.clone().map(|session| Caller { session, agent: None, is_paused: false });
        announced.map(|(_, caller)| caller.clone()).or_else(named)
    }

    pub(super) fn expect_writes(&mut self, files: &[PathBuf], session: &str) {
        self.agent_files.extend(files.iter().map(|file| (paths::resolve(file), (session.to_owned(), Millis::MAX))));
    }

    /// The user may have refused a write, so a change after the turn is not taken for the agent's.
    pub(super) fn expect_no_more_writes(&mut self, session: &str) {
        let own = self.agent_files.values_mut().filter(|(own, _)| own == session);
        own.for_each(|(_, until)| *until = clock::now().min(*until));
    }

    /// The session whose agent changed this file, so that purging the session takes the edit back.
    pub fn take_writer(&mut self, file: &Path) -> Option<String> {
        if self.agent_files.is_empty() {
            return None;
        }
        let (session, until) = self.agent_files.remove(&paths::resolve(file))?;
        // A file that is gone has left its time on its folder.
        let changed = file.ancestors().find_map(|path| path.metadata().ok()?.modified().ok())?;
        (clock::from_system(changed) <= until).then_some(session)
    }

    pub fn agent_saved(&mut self, session: &str, memory: &Memory) {
        self.reader(session, None).given.insert(memory.path.clone(), memory.modified);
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

    pub fn forget_reports(&mut self) {
        self.open.values_mut().for_each(|session| session.report = None);
    }

    pub fn forget_idle(&mut self) {
        self.open.retain(|_, session| session.last_seen.is_some_and(|seen| seen.elapsed() < FORGOTTEN_AFTER));
    }
}

/// While this lives, a band shows the session's runs.
pub(crate) struct Showing<'a>(&'a Worker, &'a str);

impl Worker {
    pub fn runs_are_shown<'a>(&'a self, session: &'a str) -> Showing<'a> {
        self.sessions.lock().shown.push(session.to_owned());
        Showing(self, session)
    }
}

impl Drop for Showing<'_> {
    fn drop(&mut self) {
        let shown = &mut self.0.sessions.lock().shown;
        shown.iter().position(|session| session == self.1).map(|position| shown.swap_remove(position));
    }
}
