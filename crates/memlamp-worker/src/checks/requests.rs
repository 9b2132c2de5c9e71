//! What people ask about checks: to list, switch and try them, and to see what they stopped.

use std::collections::HashMap;
use std::sync::Arc;

use memlamp_core::clock::{self, DAY};
use memlamp_core::history::Run;
use memlamp_core::memory::{Check, Memory};
use memlamp_core::project::Workspace;
use memlamp_ipc::{
    CheckAuthor, CheckState, CheckTrial, CheckView, ListChecks, ListStops, MemoryFields, MemoryRef, Notice, StopView,
    SwitchCheck, TryChecks, UpdateMemory,
};
use memlamp_store::{CheckMark, HeededStop, StopCounts, Store};

use super::standing::{Standing, root_of};
use crate::catalog::Catalog;
use crate::context::Context;
use crate::memories::{Editor, Finder};
use crate::{Result, refuse};

const MOST_TRIED: usize = 20;

pub(crate) struct CheckRequests {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub editor: Arc<Editor>,
    pub finder: Arc<Finder>,
}

impl CheckRequests {
    pub fn list(&self, ListChecks { workspace, memory }: ListChecks) -> Result<Vec<CheckView>> {
        let memories = match memory {
            Some(name) => vec![self.finder.find(&MemoryRef { workspace, name })?],
            None => self.finder.with_checks(workspace.as_ref())?,
        };
        let mut views = Vec::new();
        for (workspace, memory) in &memories {
            views.extend(views_of(&self.context.db.reader(), workspace, memory)?);
        }
        Ok(views)
    }

    /// Returns the change to the memory's file, if it took one. The repository's checks are switched off for this user
    /// alone, without changing the team's file.
    pub fn switch(&self, SwitchCheck { memory: wanted, check: id, on }: SwitchCheck) -> Result<Option<Run>> {
        let (workspace, memory) = self.finder.find(&wanted)?;
        let standings = self.context.db.look_up(|store| Standing::read(store, &workspace, &memory))?;
        let Some(standing) = standings.iter().find(|standing| standing.key.check == id) else {
            return refuse(format!("{} has changed, and no longer has that check", memory.name));
        };
        if let Some(problem) = &standing.check().problem {
            return refuse(format!("that check never fires: {problem}"));
        }
        let is_foreign = standing.author == CheckAuthor::Repository;
        let mut run = None;
        if standing.check().enabled != on && (on || !is_foreign) {
            let current = self.editor.finder.show(&wanted)?;
            let mut checks = current.view.memory.checks;
            for check in checks.iter_mut().filter(|check| check.id == id) {
                check.set_enabled(on);
            }
            let checks = Some(checks.into_iter().map(|check| check.text).collect());
            let fields = MemoryFields { checks, ..MemoryFields::default() };
            let update = UpdateMemory {
                memory: wanted,
                fields,
                place: None,
                unchanged_from: Some(current.digest),
                force: false,
            };
            run = self.editor.update(&update, None)?.run;
        }
        let root = root_of(&workspace, &memory);
        self.context.db.step(|store| {
            store.atomically(|| {
                if is_foreign {
                    store.set_check_mark(root, &id, CheckMark::Accepted, on)?;
                    store.set_check_mark(root, &id, CheckMark::Declined, !on)?;
                }
                if on && matches!(standing.state, CheckState::Retired | CheckState::Doubted) {
                    store.set_check_mark(root, &id, CheckMark::Kept, true)?;
                }
                if on { store.end_streak(root, &id) } else { Ok(()) }
            })
        })?;
        self.catalog.revise();
        self.context.announce(Notice::Checks);
        Ok(run)
    }

    pub fn try_out(&self, request: &TryChecks) -> Result<Vec<CheckTrial>> {
        let mut checks = Vec::new();
        for text in &request.checks {
            checks.extend(Check::parse(text)?);
            if checks.len() > MOST_TRIED {
                return refuse(format!("at most {MOST_TRIED} checks can be tried at once"));
            }
        }
        super::try_checks(&self.context, &request.workspace, &checks)
    }

    pub fn stops(&self, ListStops { workspace }: &ListStops) -> Result<Vec<StopView>> {
        let root = workspace.as_ref().map(|workspace| workspace.root.as_path());
        let stops = self.context.db.reader().heeded_stops(root, clock::now() - 7 * DAY)?;
        if stops.is_empty() {
            return Ok(Vec::new());
        }
        let memories = self.finder.with_checks(workspace.as_ref())?;
        let mut owners: HashMap<&str, Vec<_>> = HashMap::new();
        for (workspace, memory) in &memories {
            for check in &memory.checks {
                owners.entry(&check.id).or_default().push((root_of(workspace, memory), &memory.description));
            }
        }
        let view = |together: &[HeededStop]| {
            let HeededStop { at, project, action, .. } = together[0].clone();
            let mut rules = Vec::new();
            for (root, rule) in together.iter().filter_map(|stop| owners.get(stop.check.as_str())).flatten() {
                if root.is_none_or(|root| root == project) && !rules.contains(*rule) {
                    rules.push(String::clone(rule));
                }
            }
            StopView { at, project, action, rules }
        };
        Ok(stops.chunk_by(|one, next| one.event == next.event).map(view).collect())
    }
}

fn views_of(store: &Store, workspace: &Workspace, memory: &Arc<Memory>) -> memlamp_store::Result<Vec<CheckView>> {
    let view = |standing: Standing| {
        let StopCounts { stopped, heeded, overruled } =
            store.stop_counts(root_of(workspace, memory), &standing.key.check)?;
        Ok(CheckView {
            memory: memory.name.clone(),
            rule: memory.description.clone(),
            file: memory.path.clone(),
            place: memory.place,
            number: standing.position as u32 + 1,
            check: standing.check().clone(),
            state: standing.state,
            author: standing.author,
            stopped,
            heeded,
            overruled,
            repeated: memory.repeated,
        })
    };
    Standing::read(store, workspace, memory)?.into_iter().map(view).collect()
}
