//! Fits the standing memories into the room that there is.
//!
//! Each is first given room for its description, and only then for its whole text. The user's own come before the
//! repository's.

use std::cmp::Reverse;
use std::sync::Arc;

use memlamp_core::memory::{DESCRIPTION_LENGTH, Memory, Place, Priority, with_labels};
use memlamp_core::project::Workspace;
use memlamp_core::text;
use memlamp_recall::FolderIndex;

use super::{IndexState, RuleList, Wanted};
use crate::catalog::labels::{Grounds, Labeller};
use crate::wording::{self, List};

const OWN_HEADING: &str = "Standing memories, from memlamp:";
const SHARED_HEADING: &str = "Standing memories shared in the repository, which the user may not have written:";
/// What a host takes from one hook leaves this much, whatever the settings ask for.
const MOST_FOR_RULES: usize = 7_000;
/// A longer memory is given by its description, so that one does not crowd out the rest.
const LONGEST_UNPINNED: usize = 400;
/// Where many must come, their descriptions are cut, though to no less than this.
const SHORTEST_BRIEF: usize = 60;
const LONGEST_BRIEF: usize = 400;
/// The search for an item that still fits ends after this many that do not.
const MISSES: usize = 24;

struct Rule<'a> {
    memory: &'a Arc<Memory>,
    index: &'a FolderIndex,
    /// The window has a line of the index for it.
    is_listed: bool,
    /// It comes even past `injection.max_chars`: it is pinned, or the index should have brought it and cannot.
    must_come: bool,
    line: Option<String>,
    is_whole: bool,
}

impl Rule<'_> {
    fn is_pinned(&self) -> bool {
        self.memory.priority == Priority::Always
    }

    fn body(&self) -> &str {
        if self.memory.body.is_empty() { &self.memory.description } else { &self.memory.body }
    }

    fn whole(&self, longest: usize) -> Option<String> {
        let may_fit =
            self.body().len() <= 4 * longest && self.body().bytes().filter(u8::is_ascii_graphic).count() <= longest;
        let line = may_fit.then(|| text::one_line(self.body(), usize::MAX));
        line.filter(|line| wording::length(line) <= longest)
    }

    fn brief(&self, longest: usize) -> String {
        let file = self.index.folder().name_of(&self.memory.path).unwrap_or_default();
        let with_file = format!("{} (more in {file})", text::one_line(&self.memory.description, LONGEST_BRIEF));
        if wording::length(&with_file) <= longest {
            with_file
        } else {
            text::one_line(&self.memory.description, longest)
        }
    }
}

/// The characters that are left.
struct Room {
    by_setting: usize,
    by_host: usize,
}

pub(super) struct Layout<'a> {
    pub labeller: &'a Labeller,
    pub workspace: &'a Workspace,
    pub wanted: &'a Wanted,
    pub list: RuleList,
}

impl Layout<'_> {
    pub fn fill(mut self, indexes: &[Arc<FolderIndex>]) -> RuleList {
        let mut rules = self.wanted_rules(indexes);
        let first_shared = rules.partition_point(|rule| rule.memory.place != Place::Shared);
        let (own, shared) = rules.split_at_mut(first_shared);
        let mut room = Room { by_setting: self.wanted.characters, by_host: MOST_FOR_RULES };
        self.place_those_that_must_come(own, OWN_HEADING, &mut room);
        // The repository's pins leave room for the user's other rules.
        let reserved = if own.iter().all(|rule| rule.is_whole) { 0 } else { room.by_setting.min(room.by_host / 2) };
        room.by_host -= reserved;
        self.place_those_that_must_come(shared, SHARED_HEADING, &mut room);
        room.by_host += reserved;
        for (rules, heading) in [(own, OWN_HEADING), (shared, SHARED_HEADING)] {
            if !rules.is_empty() {
                room.by_setting = room.by_setting.saturating_sub(heading.len());
                self.place_the_rest(rules, &mut room);
            }
            let mut list = List::new(heading, usize::MAX);
            for rule in rules.iter() {
                list.add(rule.line.as_deref().unwrap_or_default());
                self.list.whole.extend(rule.is_whole.then(|| Arc::downgrade(rule.memory)));
            }
            let left_out = rules.iter().filter(|rule| rule.must_come && rule.line.is_none()).count();
            if left_out > 0 {
                list.add(&format!("There is no room for {left_out} more; memlamp's recall tool has them."));
            }
            self.list.texts.extend(list.finish());
        }
        self.list
    }

    /// In the order of their claim to room. Scoped ones come with their files, unless they are pinned.
    fn wanted_rules<'a>(&self, indexes: &'a [Arc<FolderIndex>]) -> Vec<Rule<'a>> {
        let (state, mut rules) = (self.wanted.state, Vec::new());
        for (index, memory) in indexes.iter().flat_map(|index| index.standing().iter().map(move |own| (index, own))) {
            let is_pinned = memory.priority == Priority::Always;
            if !self.wanted.layers.contains(&memory.layer) || !(is_pinned || memory.scope.is_empty()) {
                continue;
            }
            let is_listed = state == IndexState::Loaded && index.is_in_loaded_index(memory);
            let index_cannot_bring_it =
                state == IndexState::Missing || (state == IndexState::Loaded && index.is_index_full());
            let must_come = is_pinned || (!is_listed && memory.place == Place::Personal && index_cannot_bring_it);
            let rule = Rule { memory, index, is_listed, must_come, line: None, is_whole: false };
            let index_says_it_all =
                rule.body() == memory.description && memory.description.chars().count() <= DESCRIPTION_LENGTH;
            rules.extend((is_pinned || !(is_listed && index_says_it_all)).then_some(rule));
        }
        rules.sort_by_key(|rule| {
            (rule.memory.place == Place::Shared, !rule.is_pinned(), rule.memory.layer, Reverse(rule.memory.modified))
        });
        rules
    }

    fn place_those_that_must_come(&mut self, rules: &mut [Rule], heading: &str, room: &mut Room) {
        if !rules.is_empty() {
            room.by_host = room.by_host.saturating_sub(heading.len());
        }
        let coming = || rules.iter().filter(|rule| rule.must_come).take(MOST_FOR_RULES / SHORTEST_BRIEF);
        let lengths = coming().map(|rule| wording::length(&rule.brief(usize::MAX)) + List::BULLET.len());
        // Labels need room too.
        let longest =
            text::fair_share(room.by_host * 9 / 10, lengths).saturating_sub(List::BULLET.len()).max(SHORTEST_BRIEF);
        for rule in rules.iter_mut().filter(|rule| rule.must_come) {
            let mut free = Room { by_setting: usize::MAX, by_host: room.by_host };
            if !self.place_briefly(rule, longest, &mut free) {
                break;
            }
            room.by_host = free.by_host;
        }
    }

    fn place_the_rest(&mut self, rules: &mut [Rule], room: &mut Room) {
        let mut misses = 0;
        for rule in rules.iter_mut().filter(|rule| !rule.must_come && !rule.is_listed) {
            misses += usize::from(!self.place_briefly(rule, usize::MAX, room));
            if misses > MISSES {
                break;
            }
        }
        let mut misses = 0;
        for rule in rules.iter_mut().filter(|rule| !rule.is_whole && (rule.is_listed || rule.line.is_some())) {
            let longest = if rule.is_pinned() { MOST_FOR_RULES } else { LONGEST_UNPINNED };
            let Some(whole) = rule.whole(longest) else { continue };
            rule.is_whole = self.place(rule, &whole, true, room);
            misses += usize::from(!rule.is_whole);
            if misses > MISSES {
                break;
            }
        }
    }

    /// By its description, or whole if that takes no more room.
    fn place_briefly(&mut self, rule: &mut Rule, longest: usize, room: &mut Room) -> bool {
        let brief = rule.brief(longest);
        let whole = rule.whole(wording::length(&brief));
        let is_placed = self.place(rule, whole.as_ref().unwrap_or(&brief), whole.is_some(), room);
        rule.is_whole = is_placed && whole.is_some();
        is_placed
    }

    /// Makes `text` the rule's line, if there is room for what that adds.
    fn place(&mut self, rule: &mut Rule, text: &str, is_whole: bool, room: &mut Room) -> bool {
        let cost = |line: &str| wording::length(line) + List::BULLET.len();
        let (had, left) = (rule.line.as_deref().map_or(0, cost), room.by_setting.min(room.by_host));
        if cost(text) > had + left {
            return false;
        }
        let line = with_labels(text, &self.labels(rule, is_whole));
        let added = cost(&line).saturating_sub(had);
        if added <= left {
            (room.by_setting, room.by_host, rule.line) = (room.by_setting - added, room.by_host - added, Some(line));
        }
        added <= left
    }

    /// A line that only points to a memory is labelled for the files that its description names.
    fn labels(&mut self, rule: &Rule, is_whole: bool) -> Vec<String> {
        let grounds: Arc<Grounds> = if is_whole || rule.is_pinned() {
            self.labeller.grounds(rule.memory)
        } else {
            Arc::new(self.labeller.grounds_in(rule.memory, &rule.memory.description))
        };
        let labels = self.labeller.labels_on(self.workspace, &grounds);
        if !grounds.is_empty() {
            self.list.labels.push((grounds, labels.clone()));
        }
        labels
    }
}
