//! The standing memories that a context window begins with: pinned ones, preferences, and guidelines for the whole project.
//!
//! Laying out hundreds takes longer than a hook may, so a list is kept for as long as all that it was made from holds.

mod layout;

use std::sync::{Arc, Weak};

use memlamp_core::memory::{Layer, Memory};
use memlamp_core::project::Workspace;
use memlamp_core::settings::Settings;
use memlamp_recall::FolderIndex;
use parking_lot::Mutex;

use self::layout::Layout;
use super::labels::{Grounds, Labeller};
use super::revision::{Revision, Source};

const LISTS_KEPT: usize = 16;

/// Whether a context window has the personal folder's index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexState {
    Loaded,
    Missing,
    NotForSubagent,
}

#[derive(Clone, PartialEq)]
struct Wanted {
    state: IndexState,
    layers: Vec<Layer>,
    characters: usize,
}

impl Wanted {
    fn new(state: IndexState, settings: &Settings) -> Self {
        let switches = [
            (Layer::Preferences, settings.inject_preferences),
            (Layer::Guidelines, settings.inject_guidelines),
            (Layer::AreaContext, settings.inject_area_context),
            (Layer::Technical, settings.inject_technical),
        ];
        let has_room = settings.injection && settings.injection_chars > 0;
        let layers = switches.into_iter().filter(|(_, is_on)| has_room && *is_on).map(|(layer, _)| layer).collect();
        Self { state, layers, characters: settings.injection_chars as usize }
    }
}

#[derive(Default)]
pub(crate) struct RuleList {
    /// One for the user's own memories and one for the repository's, if there are any.
    pub texts: Vec<String>,
    whole: Vec<Weak<Memory>>,
    /// Each label, or lack of one, that a change in the project could undo.
    labels: Vec<(Arc<Grounds>, Vec<String>)>,
}

impl RuleList {
    pub fn given_whole(&self) -> Vec<Arc<Memory>> {
        self.whole.iter().filter_map(Weak::upgrade).collect()
    }
}

struct Kept {
    workspace: Workspace,
    wanted: Wanted,
    source: Source,
    list: Arc<RuleList>,
}

pub(crate) struct RuleLists {
    labeller: Arc<Labeller>,
    revision: Revision,
    /// The latest first.
    kept: Mutex<Vec<Arc<Kept>>>,
}

impl RuleLists {
    pub fn new(labeller: Arc<Labeller>, revision: Revision) -> Self {
        Self { labeller, revision, kept: Mutex::default() }
    }

    pub fn list(
        &self,
        workspace: &Workspace,
        indexes: &[Arc<FolderIndex>],
        state: IndexState,
        settings: &Settings,
    ) -> Arc<RuleList> {
        self.current(workspace, indexes, Wanted::new(state, settings))
    }

    /// Brings the project's lists up to date, so that its next session need not.
    pub fn prepare(&self, workspace: &Workspace, indexes: &[Arc<FolderIndex>]) {
        let kept = self.kept.lock().clone();
        for kept in kept.iter().filter(|kept| kept.workspace == *workspace) {
            self.current(workspace, indexes, kept.wanted.clone());
        }
    }

    pub fn release(&self) {
        self.kept.lock().clear();
    }

    fn current(&self, workspace: &Workspace, indexes: &[Arc<FolderIndex>], wanted: Wanted) -> Arc<RuleList> {
        let (labeller, source) = (&*self.labeller, self.revision.source(indexes));
        let is_same = |kept: &Kept| kept.workspace == *workspace && kept.wanted == wanted;
        let known = self.kept.lock().iter().find(|kept| is_same(kept) && kept.source == source).cloned();
        let holds = |(grounds, labels): &(Arc<Grounds>, Vec<String>)| labeller.labels_on(workspace, grounds) == *labels;
        if let Some(known) = known.filter(|known| known.list.labels.iter().all(holds)) {
            return known.list.clone();
        }
        let list = Arc::new(Layout { labeller, workspace, wanted: &wanted, list: RuleList::default() }.fill(indexes));
        let mut kept = self.kept.lock();
        kept.retain(|kept| !is_same(kept));
        kept.insert(0, Arc::new(Kept { workspace: workspace.clone(), wanted, source, list: list.clone() }));
        kept.truncate(LISTS_KEPT);
        list
    }
}
