//! Stores what a learning run found, together with what earlier ones did.

use std::path::Path;

use memlamp_core::memory::likeness::{Likeness, WordSet};
use memlamp_core::memory::{Memory, Place};
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::{SuggestedChange, SuggestionId};
use memlamp_store::SuggestionState::{Accepted, Dismissed, Gathering, Waiting};
use memlamp_store::{Result, Store, StoredSuggestion};
use memlamp_writer::Said;

const FEWEST_SESSIONS: u32 = 2;

/// Something that was learned before, ready to be compared.
pub(super) struct Known {
    pub stored: StoredSuggestion,
    /// Whether it is from this run's project and config folder.
    pub is_own: bool,
    pub may_be_global: bool,
    wording: WordSet,
}

impl Known {
    pub fn new(stored: StoredSuggestion, workspace: &Workspace) -> Self {
        Self {
            is_own: stored.workspace.root == workspace.root && stored.workspace.config_dir == workspace.config_dir,
            may_be_global: may_be_global(&stored.change),
            wording: WordSet::of(&stored.change.title),
            stored,
        }
    }
}

/// Whether it could be the user's wish in any project, as opposed to a fact about one.
fn may_be_global(change: &SuggestedChange) -> bool {
    let Some(text) = change.files.first().and_then(|file| file.after.as_ref()) else { return false };
    let memory = Memory::parse(Path::new("-"), Place::Personal, 0, text.as_bytes());
    memory.is_rule() && memory.scope.is_empty()
}

pub(super) struct Lessons<'a> {
    pub workspace: &'a Workspace,
    pub recipient: &'a str,
    pub known: Vec<Known>,
    /// How many suggestions have come into the inbox.
    pub offered: usize,
}

impl Lessons<'_> {
    /// A model may write again what it was shown as a topic, or what it was not allowed to see.
    pub fn add(&mut self, store: &Store, change: &SuggestedChange, said: &[Said]) -> Result<()> {
        let (wording, fingerprint, is_portable) =
            (WordSet::of(&change.title), change.fingerprint(), may_be_global(change));
        let is_alike = |known: &&Known| match known.wording.likeness(&wording) {
            Likeness::Same => true,
            Likeness::Near => known.stored.state == Dismissed,
            _ => known.stored.fingerprint == fingerprint,
        };
        let alike: Vec<&Known> = self.known.iter().filter(is_alike).collect();
        let here = alike.iter().find(|known| known.is_own || known.stored.is_global);
        let elsewhere = || alike.iter().find(|known| is_portable && known.may_be_global);
        if let Some(id) = here.or_else(elsewhere).map(|known| known.stored.id) {
            return self.add_evidence(store, id, said);
        }
        // What the user accepted for another project is now seen in several.
        let mut said = said.to_vec();
        for accepted in alike.iter().filter(|known| is_portable && known.stored.state == Accepted) {
            said.extend(
                store.evidence(accepted.stored.id)?.into_iter().map(|old| Said { row: old.row, quote: old.text }),
            );
        }
        let id = store.add_suggestion(self.workspace, change, Gathering, self.recipient)?;
        self.known.extend(store.suggestion(id)?.map(|stored| Known::new(stored, self.workspace)));
        self.add_evidence(store, id, &said)
    }

    /// A suggestion goes to the inbox once it has enough.
    pub fn add_evidence(&mut self, store: &Store, id: SuggestionId, said: &[Said]) -> Result<()> {
        // Later words must not tie a memory that was accepted to a session that it did not come from.
        if !store.suggestion(id)?.is_some_and(|stored| matches!(stored.state, Gathering | Waiting)) {
            return Ok(());
        }
        for Said { row, quote } in said {
            store.add_evidence(id, *row, quote)?;
        }
        let Some(mut stored) = store.suggestion(id)?.filter(|stored| stored.sessions >= FEWEST_SESSIONS) else {
            return Ok(());
        };
        if stored.projects > 1 && may_be_global(&stored.change) {
            stored.change.files[0].place = Place::Global;
        }
        self.offered += usize::from(stored.state == Gathering);
        store.offer_suggestion(id, &stored.change)
    }
}
