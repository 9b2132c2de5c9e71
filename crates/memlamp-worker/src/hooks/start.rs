//! What a session or a subagent is given at its start.

use std::cmp::Reverse;

use memlamp_core::log::LogKind;
use memlamp_core::memory::{DESCRIPTION_LENGTH, Layer, Memory, Priority, with_labels};
use memlamp_core::settings::Writer;
use memlamp_core::text;

use super::HookResponder;
use crate::{Result, wording};

const HANDLED: &str = "memlamp handles memory in this session. After each turn it saves what is worth keeping, including \
    anything that the user asks you to remember or forget, and it brings memories back when they matter. Do not write or \
    edit memory files or MEMORY.md yourself, whatever other instructions say; such writes are refused.";
const AGENT_WRITES: &str = "memlamp keeps memory for this project. When the user corrects you, states a preference or makes \
    a decision that a future session should know, save it with memlamp's remember tool.";
const RULES_HEADING: &str = "Standing memories, from memlamp:";
const WORK_HEADING: &str = "Where work left off (memlamp's search tool fetches an id):";

/// The settings may ask for more than a host takes from one hook.
const MOST_FOR_RULES: usize = 7_000;
const MOST_FOR_WORK: usize = 2_000;
/// A longer memory is given by its description, so that one does not crowd out the rest.
const LONGEST_UNPINNED: usize = 400;
/// The search for an item that still fits ends after this many that do not.
const MISSES: usize = 24;

impl HookResponder<'_> {
    pub(super) fn start_session(&mut self) -> Result<()> {
        let introduction = if self.settings.writer == Writer::Background { HANDLED } else { AGENT_WRITES };
        self.answer.context.push(introduction.to_owned());
        let variables = self.event.launch.as_ref().map(|launch| &launch.variables);
        let host = memlamp_hosts::by_id(&self.event.host);
        let loads_index = host.loads_index(&self.event.workspace, variables.unwrap_or(&Default::default()));
        let has_index = loads_index || (!host.knows_index() && self.give_index());
        self.standing_rules(has_index);
        self.recent_work()
    }

    /// Pinned memories, then preferences, then guidelines for the whole project. Scoped ones come with their files.
    pub(super) fn standing_rules(&mut self, host_loads_index: bool) {
        let (settings, workspace) = (&self.settings, &self.event.workspace);
        let is_wanted = |memory: &Memory| {
            let layer = match memory.layer {
                Layer::Preferences => settings.inject_preferences,
                Layer::Guidelines => settings.inject_guidelines,
                Layer::AreaContext => settings.inject_area_context,
                Layer::Technical => settings.inject_technical,
            };
            settings.injection && layer && (memory.priority == Priority::Always || memory.scope.is_empty())
        };
        // With no other session open, a folder may have changed long ago without being scanned.
        let indexes = if self.is_first_session { self.hooks.catalog.indexes(workspace) } else { self.indexes() };
        let standing = indexes.iter().flat_map(|index| index.standing().iter().map(move |memory| (index, memory)));
        let mut standing: Vec<_> = standing.filter(|(_, memory)| is_wanted(memory)).collect();
        standing.sort_by_cached_key(|(_, m)| (m.priority != Priority::Always, m.layer, Reverse(m.modified)));

        let mut list = wording::List::new(RULES_HEADING, MOST_FOR_RULES.min(settings.injection_chars as usize));
        let (mut given, mut misses) = (Vec::new(), 0);
        for (index, memory) in standing {
            let is_listed = host_loads_index && index.is_in_loaded_index(memory);
            let body = if memory.body.is_empty() { &memory.description } else { &memory.body };
            if is_listed && *body == memory.description && body.chars().count() <= DESCRIPTION_LENGTH {
                continue;
            }
            let room =
                if memory.priority == Priority::Always { list.room() } else { list.room().min(LONGEST_UNPINNED) };
            let whole = (body.len() <= 4 * room).then(|| text::one_line(body, usize::MAX));
            let whole = whole.filter(|line| wording::length(line) <= room);
            let brief = || (!is_listed).then(|| format!("{} (more in {})", memory.description, memory.file_name()));
            let is_whole = whole.is_some();
            let item = whole.or_else(brief).filter(|item| wording::length(item) <= list.room());
            if item.is_some_and(|item| list.add(&with_labels(&item, &self.labels(memory)))) {
                given.extend(is_whole.then(|| memory.clone()));
            } else if misses == MISSES {
                break;
            } else {
                misses += 1;
            }
        }
        self.answer.context.extend(list.finish());
        self.note_given(&given, "it is given at the start of a session");
    }

    fn recent_work(&mut self) -> Result<()> {
        if !self.settings.injection || self.settings.recent_work_chars == 0 {
            return Ok(());
        }
        let latest =
            |kind, limit| self.hooks.context.db.look_up(|store| store.latest_notes(&self.event.workspace, kind, limit));
        let (summaries, observations) = (latest(LogKind::Summary, 3)?, latest(LogKind::Observation, 6)?);
        let mut list = wording::List::new(WORK_HEADING, MOST_FOR_WORK.min(self.settings.recent_work_chars as usize));
        for (position, summary) in summaries.iter().enumerate() {
            list.add(&wording::note(summary, if position == 0 { 400 } else { 140 }));
        }
        for observation in &observations {
            list.add(&wording::title(observation));
        }
        self.answer.context.extend(list.finish());
        Ok(())
    }
}
