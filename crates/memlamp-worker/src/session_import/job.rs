//! One import: the sessions that are left, and the count so far. It reads transcripts and writes nothing.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::time::{Instant, SystemTime};

use memlamp_core::event::{Event, EventBody, Withheld};
use memlamp_core::launch::Secrets;
use memlamp_core::pause::Policy;
use memlamp_hosts::TranscriptPart;
use memlamp_ipc::{ImportSessions, LeftOut, LeftOutCount, PastCounts, PastProject, SessionsImported};
use memlamp_store::{PastPart, ProjectMoves, transcript_key};

use super::plan::{Planned, obstacle_by_id};
use super::turns::{self, TurnStart, Turns};
use crate::Result;
use crate::context::Context;

/// A longer turn is committed in several parts.
const EVENTS_PER_PART: usize = 8;
/// Stands for the number of events that were taken of a turn of which none may be.
const NEVER: usize = usize::MAX;

pub(super) struct Job {
    id: String,
    dry_run: bool,
    queue: VecDeque<Planned>,
    found: u32,
    moves: ProjectMoves,
    /// How many events of each turn this import has taken, by the turn's key.
    taken: HashMap<String, usize>,
    /// By the root, the host and the config folder.
    counts: BTreeMap<(PathBuf, &'static str, PathBuf), PastCounts>,
    left_out: BTreeMap<LeftOut, u32>,
}

/// The events of a turn that are not in the log yet, redacted.
struct NewEvents {
    /// How many of its events come before them.
    skipped: usize,
    events: Vec<Event>,
}

enum TurnOutcome {
    New(NewEvents),
    /// It is in the log.
    Present,
    /// It never will be.
    Barred,
    /// A pause covers it for now.
    Paused,
}

impl Job {
    pub fn new(request: &ImportSessions, planned: Vec<Planned>, moves: ProjectMoves) -> Self {
        Self {
            id: format!("{:x}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()),
            dry_run: request.dry_run,
            found: planned.len() as u32,
            queue: planned.into(),
            moves,
            taken: HashMap::new(),
            counts: BTreeMap::new(),
            left_out: BTreeMap::new(),
        }
    }

    pub fn is_continued_by(&self, request: &ImportSessions) -> bool {
        request.next.as_ref() == Some(&self.id) && request.dry_run == self.dry_run
    }

    pub fn report(&self) -> SessionsImported {
        let mut total = PastCounts::default();
        let mut projects = Vec::new();
        for ((project, host, config_dir), counts) in &self.counts {
            total.add(counts);
            let (project, host, config_dir) = (project.clone(), (*host).to_owned(), config_dir.clone());
            projects.push(PastProject { project, host, config_dir, counts: *counts });
        }
        SessionsImported {
            dry_run: self.dry_run,
            total,
            projects,
            left_out: self
                .left_out
                .iter()
                .map(|(why, sessions)| LeftOutCount { why: *why, sessions: *sessions })
                .collect(),
            transcripts: self.found,
            transcripts_read: self.found - self.queue.len() as u32,
            next: (!self.queue.is_empty()).then(|| self.id.clone()),
        }
    }

    /// Reads sessions until none is left or the deadline has passed.
    pub fn read(&mut self, context: &Context, deadline: Option<Instant>, parts: &SyncSender<PastPart>) -> Result<()> {
        while let Some(planned) = self.queue.pop_front() {
            if self.read_session(context, &planned, parts)?.is_break() {
                self.queue.push_front(planned);
                break;
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    /// It breaks if the worker is ending, or can commit no more.
    fn read_session(
        &mut self,
        context: &Context,
        planned: &Planned,
        parts: &SyncSender<PastPart>,
    ) -> Result<ControlFlow<()>> {
        let Planned { host, session, .. } = planned;
        let obstacle = planned.obstacle(context)?;
        if let Some(why @ (LeftOut::Present | LeftOut::AfterConnecting)) = obstacle {
            return Ok(self.leave_out(why));
        }
        let Ok(transcript) = host.read_transcript(&session.transcript, TranscriptPart::default()) else {
            return Ok(self.leave_out(LeftOut::Unreadable));
        };
        let transcript = host.with_subagents(&session.transcript, transcript);
        let (mut turns, mut counts, mut is_whole) = (Turns::new(transcript), PastCounts::default(), true);
        let mut clean_sessions = HashSet::from([session.id.clone(), String::new()]);
        // The ids of the prompts of the turns that were left out. What goes on with one of those would repeat it.
        let mut withheld_turns: HashSet<Option<String>> = HashSet::new();
        while let Some(start) = turns.next_start() {
            let is_same_turn = start.prompt_id.is_some() && withheld_turns.contains(&start.prompt_id);
            let goes_on_with_withheld = is_same_turn || (start.is_continuation && !withheld_turns.is_empty());
            let is_clean = obstacle.is_none()
                && !goes_on_with_withheld
                && (clean_sessions.contains(&start.session) || obstacle_by_id(context, &start.session)?.is_none());
            if !is_clean {
                // What may not come from this session may not come from a copy of it either.
                self.taken.insert(start.key, NEVER);
                withheld_turns.insert(start.prompt_id);
                turns.events().for_each(drop);
                continue;
            }
            clean_sessions.insert(start.session.clone());
            match self.read_turn(context, planned, &start, &mut turns)? {
                TurnOutcome::New(new) => {
                    count(&mut counts, &new);
                    if context.is_ending() || !send(planned, &start, new, parts) {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                TurnOutcome::Present => {}
                left_out => {
                    is_whole &= matches!(left_out, TurnOutcome::Barred);
                    withheld_turns.insert(start.prompt_id);
                }
            }
        }
        if let Some(why) = obstacle {
            return Ok(self.leave_out(why));
        }
        if counts.log_rows == 0 {
            return Ok(self.leave_out(if is_whole { LeftOut::NothingNew } else { LeftOut::Paused }));
        }
        let key = (session.workspace.root.clone(), host.id(), session.workspace.config_dir.clone());
        self.counts.entry(key).or_default().add(&PastCounts { sessions: 1, ..counts });
        let has_failed = is_whole && parts.send(PastPart::End(transcript_key(&session.id, session.size))).is_err();
        Ok(if has_failed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn leave_out(&mut self, why: LeftOut) -> ControlFlow<()> {
        *self.left_out.entry(why).or_default() += 1;
        ControlFlow::Continue(())
    }

    /// A turn is left out whole if any of it is private, touches a paused project or came after the cutoff.
    fn read_turn(
        &mut self,
        context: &Context,
        planned: &Planned,
        start: &TurnStart,
        turns: &mut Turns,
    ) -> Result<TurnOutcome> {
        let skipped = match self.taken.get(&start.key) {
            Some(taken) => *taken,
            None => context.db.reader().imported_events(&start.key)?.unwrap_or(0),
        };
        let configuration = context.configuration();
        let watches_paths = Policy::load(&context.paths, &configuration.file, None).depends_on_paths();
        let mut withheld = context.ruling(&planned.subject()).withheld();
        let (mut events, mut is_barred) = (Vec::new(), false);
        for (position, read) in turns.events().enumerate() {
            is_barred |= read.wholly_private || read.at >= planned.cutoff;
            if is_barred || withheld.everything || skipped == NEVER {
                continue;
            }
            if watches_paths {
                withheld = withheld.union(context.ruling(&turns::subject_of(planned, &read, &self.moves)).withheld());
            }
            if position >= skipped {
                let mut event = turns::to_event(planned, start, position, read);
                if !self.dry_run {
                    configuration.redactor.clean(&mut event, &Secrets::default());
                }
                events.push(event);
            }
        }
        if is_barred || withheld.everything {
            self.taken.insert(start.key.clone(), NEVER);
            return Ok(if is_barred { TurnOutcome::Barred } else { TurnOutcome::Paused });
        }
        if events.is_empty() {
            return Ok(if skipped == NEVER { TurnOutcome::Barred } else { TurnOutcome::Present });
        }
        self.taken.insert(start.key.clone(), skipped + events.len());
        if withheld != Withheld::default() {
            events.iter_mut().for_each(|event| event.withheld = withheld);
        }
        Ok(TurnOutcome::New(NewEvents { skipped, events }))
    }
}

fn count(counts: &mut PastCounts, new: &NewEvents) {
    counts.turns += u32::from(new.skipped == 0);
    for event in new.events.iter().filter(|event| event.is_kept()) {
        counts.log_rows += 1;
        counts.prompts +=
            u32::from(matches!(event.body, EventBody::Prompt { typed: true, .. } | EventBody::Remark { .. }));
    }
}

/// Says whether the parts were taken.
fn send(planned: &Planned, start: &TurnStart, new: NewEvents, parts: &SyncSender<PastPart>) -> bool {
    let (mut before, mut events) = (new.skipped, new.events.into_iter().peekable());
    while events.peek().is_some() {
        let events: Vec<_> = events.by_ref().take(EVENTS_PER_PART).collect();
        let (turn, transcript, length) = (start.key.clone(), planned.session.transcript.clone(), events.len());
        if parts.send(PastPart::Events { turn, transcript, before, events }).is_err() {
            return false;
        }
        before += length;
    }
    true
}
