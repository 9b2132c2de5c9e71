//! Notes who wrote each check that memlamp saves. A check that arrives in any other way has no such note.

use std::collections::{HashMap, HashSet};

use memlamp_core::history::{Run, RunKind};
use memlamp_core::memory::{Check, Document, Place};
use memlamp_core::text;
use memlamp_store::{Change, CheckMark, Result, Store};

/// The marks that stay true of a check wherever its memory goes.
const OF_THE_AUTHOR: [CheckMark; 3] = [CheckMark::Drafted, CheckMark::Written, CheckMark::Kept];

/// Call it within the commit of the run's changes.
pub(super) fn note(store: &Store, run: &Run, changes: &[Change]) -> Result<()> {
    if matches!(run.kind, RunKind::Outside | RunKind::Import | RunKind::Relink) {
        return Ok(());
    }
    let root_of = |place: Place| (place != Place::Global).then_some(run.project.as_path());
    let (mut earlier_places, mut own_in_force) = (HashMap::<String, Vec<Place>>::new(), HashSet::new());
    for change in changes {
        for check in checks(change.file.before.as_deref()) {
            let is_leaving = change.place != Place::Shared && change.file.after.is_none();
            own_in_force.extend((is_leaving && check.can_fire()).then(|| check.id.clone()));
            earlier_places.entry(check.id).or_default().push(change.place);
        }
    }
    for change in changes {
        let is_by_user = matches!(run.kind, RunKind::Remember | RunKind::Update) && change.origin.agent.is_none();
        for Check { id, .. } in checks(change.file.after.as_deref()) {
            let (earlier, mut marks) = (earlier_places.get(&id).map_or(&[][..], Vec::as_slice), Vec::new());
            if earlier.is_empty() {
                marks.push(if is_by_user { CheckMark::Written } else { CheckMark::Drafted });
            } else if earlier.iter().all(|place| root_of(*place) != root_of(change.place)) {
                marks.extend(
                    store
                        .check_marks(root_of(earlier[0]), &id)?
                        .into_iter()
                        .filter(|mark| OF_THE_AUTHOR.contains(mark)),
                );
            }
            // Moving or rewording one of the repository's memories does not make its checks ours. But where the user's
            // own copy gives way to the repository's, the check must go on firing.
            if change.place == Place::Shared && !earlier.contains(&Place::Shared) {
                marks.push(CheckMark::Shared);
            } else if change.place == Place::Shared && own_in_force.contains(&id) {
                marks.push(CheckMark::Accepted);
            }
            for mark in marks {
                store.set_check_mark(root_of(change.place), &id, mark, true)?;
            }
        }
    }
    Ok(())
}

/// How many checks these changes take away, or replace with others.
pub(super) fn count_lost(changes: &[Change]) -> usize {
    let ids = |file: Option<&[u8]>| checks(file).into_iter().map(|check| check.id);
    let kept: HashSet<String> = changes.iter().flat_map(|change| ids(change.file.after.as_deref())).collect();
    changes.iter().flat_map(|change| ids(change.file.before.as_deref())).filter(|id| !kept.contains(id)).count()
}

fn checks(file: Option<&[u8]>) -> Vec<Check> {
    Document::parse(&text::decode(file.unwrap_or_default())).checks()
}
