//! Giving memories: for a prompt or an error, and for whatever an earlier answer was too late for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::clock;
use memlamp_core::event::{Event, EventBody};
use memlamp_core::memory::{Memory, for_agent};
use memlamp_core::text;
use memlamp_recall::{FolderIndex, Recalled};
use tokio::task::block_in_place;

use super::HookResponder;
use crate::sessions::{Given, Injected, InjectedSet, Occasion};
use crate::{Result, wording};

/// Characters of memories for one prompt, file or error. A host takes 10,000 from a hook.
const ROOM: usize = 9_000;
/// What the bodies of the memories for a prompt or an error share, and the most that one gets.
const ROOM_FOR_BODIES: usize = 6_900;
const LONGEST_BODY: usize = 3_000;
/// With less than this left for a body, recall waits for the next hook.
const SHORTEST_BODY: usize = 600;
/// A memory that comes with a file, and so with no words to choose its passages by, gets less.
pub(super) const LONGEST_OPENING: usize = 2_000;
/// What is left of a hook's time for ranking and wording, once the worker has stopped waiting for a folder or the model.
const TIME_TO_ANSWER: Duration = Duration::from_millis(60);
const TIME_TO_SEND: Duration = Duration::from_millis(5);

/// What one hook has recalled, which counts only if its answer arrives.
pub(super) struct Delivery {
    /// When the hook stops waiting.
    pub deadline: Instant,
    occasions: Vec<Occasion>,
    pub injected: Injected,
    /// The memories that were given, with why.
    uses: Vec<(Vec<Arc<Memory>>, String)>,
    /// What the user is told was recalled.
    pub descriptions: Vec<String>,
}

impl Delivery {
    pub fn new(event: &Event) -> Self {
        let waited = Duration::from_millis((clock::now() - event.at).try_into().unwrap_or(0));
        let deadline = Instant::now() + event.body.timeout().saturating_sub(waited + TIME_TO_SEND);
        Self {
            deadline,
            occasions: Vec::new(),
            injected: Injected::default(),
            uses: Vec::new(),
            descriptions: Vec::new(),
        }
    }

    fn end_of_waiting(&self) -> Instant {
        self.deadline.checked_sub(TIME_TO_ANSWER).unwrap_or(self.deadline)
    }
}

impl HookResponder<'_> {
    /// Recalls now, or at the next chance if the answer is full, or the folders or the model are not ready in time.
    pub(super) fn recall(&mut self, occasion: Occasion) -> Result<()> {
        if matches!(occasion, Occasion::Prompt(_) if !self.settings.recall_prompts)
            || matches!(occasion, Occasion::Error(_) if !self.settings.recall_errors)
        {
            return Ok(());
        }
        let has_room = occasion == Occasion::Start || self.used() + SHORTEST_BODY <= ROOM_FOR_BODIES;
        let Some(indexes) = has_room.then(|| self.ready_indexes(&occasion)).flatten() else {
            self.miss(occasion);
            return Ok(());
        };
        let outcome = match &occasion {
            Occasion::Start => self.for_start(&indexes),
            Occasion::Prompt(prompt) => {
                self.for_prompt(&indexes, prompt);
                Ok(())
            }
            Occasion::Files(files) => self.for_files(&indexes, files),
            Occasion::Error(output) => self.for_error(&indexes, output),
        };
        self.delivery.occasions.push(occasion);
        outcome
    }

    /// Gives what the session's earlier hooks could not wait for.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        if self.event.subagent.is_none() && self.take_missed_start() {
            self.with_injected(InjectedSet::start_over);
        }
        self.with_injected(InjectedSet::take_missed).into_iter().try_for_each(|occasion| self.recall(occasion))
    }

    /// Whether a hook has left word that the session's start got no answer.
    pub(super) fn take_missed_start(&self) -> bool {
        std::fs::remove_file(self.hooks.context.paths.missed_start(&self.event.session)).is_ok()
    }

    fn miss(&self, occasion: Occasion) {
        // Nothing of a paused turn is kept, even for a moment.
        if occasion == Occasion::Start || !self.event.withheld.any() {
            self.with_injected(|injected| injected.miss(occasion));
        }
    }

    /// The project's folders, unless reading them would leave no time to answer.
    pub(super) fn folders_in_time(&self, may_be_stale: bool) -> Option<Vec<Arc<FolderIndex>>> {
        if let Some(indexes) = self.indexes.get().filter(|_| may_be_stale) {
            return Some(indexes.clone());
        }
        let indexes =
            self.hooks.catalog.indexes_before(&self.event.workspace, self.delivery.end_of_waiting(), may_be_stale)?;
        self.indexes.get_or_init(|| indexes.clone());
        Some(indexes)
    }

    fn ready_indexes(&self, occasion: &Occasion) -> Option<Vec<Arc<FolderIndex>>> {
        let (catalog, deadline) = (&self.hooks.catalog, self.delivery.end_of_waiting());
        // With no other session open, a folder may have changed long ago without being scanned.
        let indexes = self.folders_in_time(!self.is_first_session)?;
        let is_ready = |by_meaning| {
            catalog.index.is_ready(&indexes, by_meaning)
                || block_in_place(|| catalog.index.get_ready_before(&indexes, by_meaning, deadline))
        };
        match occasion {
            Occasion::Start | Occasion::Files(_) => Some(indexes),
            Occasion::Prompt(_) => is_ready(true).then_some(indexes),
            Occasion::Error(_) => is_ready(false).then_some(indexes),
        }
    }

    fn for_prompt(&mut self, indexes: &[Arc<FolderIndex>], text: &str) {
        // The text may be an earlier prompt's, which its own hook could not wait for.
        let is_own = matches!(&self.event.body, EventBody::Prompt { text: own, .. } if own == text);
        let prompt = self.prompt.take_if(|_| is_own).unwrap_or_else(|| self.hooks.catalog.index.read_prompt(text));
        let has_index = self.hooks.sessions.lock().session(&self.event.session).has_index != Some(false);
        let found = self.hooks.catalog.index.for_prompt(indexes, prompt, has_index);
        self.give_found(found, "Memories that may bear on this prompt", "it matched a prompt");
    }

    fn for_error(&mut self, indexes: &[Arc<FolderIndex>], output: &str) -> Result<()> {
        let found = self.hooks.catalog.index.for_error(indexes, output);
        self.give_found(Vec::from_iter(found), "A memory that matches this error", "it matched a failed command");
        let fix = self.hooks.context.db.look_up(|store| store.past_fix(&self.event.workspace, output))?;
        if let Some(fix) = fix.filter(|fix| self.with_injected(|injected| injected.is_new_row(fix.id))) {
            self.answer.context.push(format!("memlamp: this error has come up before. {}", wording::note(&fix, 600)));
            self.delivery.injected.rows.push(fix.id);
            self.delivery.descriptions.push("a past fix".to_owned());
        }
        Ok(())
    }

    fn give_found(&mut self, mut found: Vec<Recalled>, heading: &str, why: &str) {
        found.retain(|found| match self.with_injected(|injected| injected.given_of(&found.memory)) {
            Given::Nothing => true,
            Given::Excerpt(text) => {
                found.best_passages().first().is_some_and(|best| !text.contains(found.memory.body[best.clone()].trim()))
            }
            Given::Whole => false,
        });
        let lengths = found.iter().map(|found| found.memory.body.chars().take(LONGEST_BODY).count());
        let body_room = text::fair_share(ROOM_FOR_BODIES.saturating_sub(self.used()), lengths).min(LONGEST_BODY);
        self.give(found, body_room, heading, why);
    }

    /// The characters that the answer has so far.
    pub(super) fn used(&self) -> usize {
        self.answer.context.iter().map(|text| wording::length(text)).sum()
    }

    /// Adds as many of the memories as there is room for, and returns those that are left.
    pub(super) fn give(
        &mut self,
        found: Vec<Recalled>,
        body_room: usize,
        heading: &str,
        why: &str,
    ) -> Vec<Arc<Memory>> {
        let (used, mut text) = (self.used(), format!("memlamp: {heading}:"));
        let mut items = Vec::new();
        for found in &found {
            let item = for_agent(&found.memory, &self.labels(&found.memory), body_room, || found.best_passages());
            if used + wording::length(&text) + wording::length(&item) > ROOM {
                break;
            }
            text.extend(["\n\n", &item]);
            items.push(item);
        }
        let mut memories: Vec<_> = found.into_iter().map(|found| found.memory).collect();
        let left = memories.split_off(items.len());
        if !items.is_empty() {
            self.answer.context.push(text);
            for (memory, item) in memories.iter().zip(items) {
                self.with_injected(|injected| injected.note_wording(memory, &item));
            }
            self.note_given(&memories, why);
        }
        left
    }

    pub(super) fn note_given(&mut self, memories: &[Arc<Memory>], why: &str) {
        self.with_injected(|injected| injected.give(memories));
        let described = |m: &Arc<Memory>| if m.description.is_empty() { &m.name } else { &m.description }.clone();
        self.delivery.descriptions.extend(memories.iter().map(described));
        self.delivery.injected.memories.extend_from_slice(memories);
        self.delivery.uses.push((memories.to_vec(), why.to_owned()));
    }

    /// Counts what was recalled as given, unless the hook has stopped waiting.
    pub(super) fn deliver(&mut self) {
        let occasions = std::mem::take(&mut self.delivery.occasions);
        if !occasions.is_empty() && Instant::now() > self.delivery.deadline {
            self.with_injected(|injected| injected.take_back(&self.delivery.injected));
            for occasion in occasions {
                self.miss(occasion);
            }
        } else if !self.event.withheld.any() {
            // Even which memories a paused turn called for is something of that turn.
            for (memories, why) in &self.delivery.uses {
                self.hooks.catalog.note_use(memories, Some(&self.event.session), why);
            }
        }
        if self.settings.announce && !self.delivery.descriptions.is_empty() && self.event.subagent.is_none() {
            self.answer.messages.push(wording::recalled(&self.delivery.descriptions));
        }
    }
}
