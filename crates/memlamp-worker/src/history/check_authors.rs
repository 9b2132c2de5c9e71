//! Notes who wrote each check that memlamp saves. A check that arrives in any other way has no such note.

use std::collections::HashSet;

use memlamp_core::history::{Run, RunKind};
use memlamp_core::memory::{Document, Place};
use memlamp_core::text;
use memlamp_store::{Change, CheckMark, Result, Store};

/// Call it within the commit of the run's changes.
pub(super) fn note(store: &Store, run: &Run, changes: &[Change]) -> Result<()> {
    if matches!(run.kind, RunKind::Outside | RunKind::Import | RunKind::Relink) {
        return Ok(());
    }
    // Moving or rewording one of the repository's memories does not make its checks ours.
    let known: HashSet<String> = changes.iter().flat_map(|change| ids(change.file.before.as_deref())).collect();
    let known_as_shared: HashSet<String> =
        changes.iter().filter(|c| c.place == Place::Shared).flat_map(|c| ids(c.file.before.as_deref())).collect();
    for change in changes {
        let root = (change.place != Place::Global).then_some(run.project.as_path());
        let is_by_user = matches!(run.kind, RunKind::Remember | RunKind::Update) && change.origin.agent.is_none();
        for id in ids(change.file.after.as_deref()) {
            if !known.contains(&id) {
                store.set_check_mark(
                    root,
                    &id,
                    if is_by_user { CheckMark::Written } else { CheckMark::Drafted },
                    true,
                )?;
            }
            if change.place == Place::Shared && !known_as_shared.contains(&id) {
                store.set_check_mark(root, &id, CheckMark::Shared, true)?;
            }
        }
    }
    Ok(())
}

/// How many checks these changes take away, or replace with others.
pub(super) fn count_lost(changes: &[Change]) -> usize {
    let kept: HashSet<String> = changes.iter().flat_map(|change| ids(change.file.after.as_deref())).collect();
    changes.iter().flat_map(|change| ids(change.file.before.as_deref())).filter(|id| !kept.contains(id)).count()
}

fn ids(file: Option<&[u8]>) -> impl Iterator<Item = String> + use<> {
    Document::parse(&text::decode(file.unwrap_or_default())).checks().into_iter().map(|check| check.id)
}
