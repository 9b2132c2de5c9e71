//! Memories that name files which are gone: follow the files if they have moved, and else drop the memory.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::Path;

use memlamp_core::memory::{Place, scope};
use memlamp_core::project::Workspace;
use memlamp_core::suggestion::{SuggestedChange, SuggestionKind};
use memlamp_writer::MemoryText;

use crate::catalog::{self, Labeller, Rename};

/// How many times one file may have been renamed and still be found.
const MOST_RENAMES: usize = 10;

pub(super) fn suggest(labeller: &Labeller, workspace: &Workspace, files: &[MemoryText]) -> Vec<SuggestedChange> {
    // A project that is unplugged or has moved has lost no file.
    if !workspace.worktree.is_dir() {
        return Vec::new();
    }
    let (moves, mut changes) = (LazyCell::new(|| Moves::read(&workspace.worktree)), Vec::new());
    for file in files.iter().filter(|file| file.memory.place != Place::Global) {
        let Some(mut named) = labeller.named_paths(workspace, &file.memory) else { continue };
        for start in file.memory.scope.iter().map(|glob| fixed_start(glob)) {
            if workspace.worktree.join(start).exists() {
                named.has_others = true;
            } else if !named.gone.iter().any(|gone| gone == start) {
                named.gone.push(start.to_owned());
            }
        }
        // What a build makes, or each person for themselves, is missing from a fresh checkout without being gone.
        named.has_others |=
            named.gone.extract_if(.., |path| catalog::is_ignored(&workspace.worktree, path)).count() > 0;
        let moved: Vec<(&str, String)> =
            named.gone.iter().filter_map(|old| Some((&**old, moves.follow(old)?))).collect();
        let repaired = moved.iter().fold(file.text.clone(), |text, (old, new)| replace_path(&text, old, new));
        if repaired != file.text {
            let moves: Vec<String> = moved.iter().map(|(old, new)| format!("{old} is now {new}")).collect();
            changes.push(SuggestedChange {
                kind: SuggestionKind::Repair,
                title: format!("Correct a path in {}", file.name),
                reason: format!("The file {}.", moves.join(", and ")),
                files: vec![file.edit(Some(repaired))],
            });
        } else if !named.gone.is_empty() && moved.is_empty() && !named.has_others {
            changes.push(SuggestedChange {
                kind: SuggestionKind::Drop,
                title: format!("Forget {}", file.name),
                reason: format!("All that it is about is gone: {}.", named.gone.join(", ")),
                files: vec![file.edit(None)],
            });
        }
    }
    changes
}

/// The part of a glob that names one file or folder. It is empty for a glob that starts with a wildcard.
fn fixed_start(glob: &str) -> &str {
    match glob.find(scope::WILDCARDS) {
        Some(at) => glob[..at].rsplit_once('/').map_or("", |(folder, _)| folder),
        None => glob,
    }
}

struct Moves<'a> {
    worktree: &'a Path,
    /// The newest first.
    renames: Vec<Rename>,
    /// The project's files, by their last part.
    by_name: HashMap<String, Vec<String>>,
}

impl<'a> Moves<'a> {
    fn read(worktree: &'a Path) -> Self {
        let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
        for path in catalog::project_files(worktree) {
            by_name.entry(last_part(&path).to_owned()).or_default().push(path);
        }
        Self { worktree, renames: catalog::renames(worktree), by_name }
    }

    /// Where a file or a folder is now: where git saw it go, or else the one file that has its name.
    fn follow(&self, old: &str) -> Option<String> {
        let exists = |path: &&String| self.worktree.join(path).exists();
        let steps: Vec<String> =
            std::iter::successors(self.renamed(old), |path| self.renamed(path)).take(MOST_RENAMES).collect();
        let namesakes: Vec<&String> =
            self.by_name.get(last_part(old)).into_iter().flatten().filter(exists).take(2).collect();
        steps.iter().find(exists).or(namesakes.first().copied().filter(|_| namesakes.len() == 1)).cloned()
    }

    fn renamed(&self, path: &str) -> Option<String> {
        self.renames.iter().find_map(|Rename { from, to }| {
            let below = from.strip_prefix(path).filter(|below| below.is_empty() || below.starts_with('/'))?;
            to.strip_suffix(below).map(str::to_owned)
        })
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Replaces `old` where it is a whole path or the start of one, and not where it is a word or a part of another path.
fn replace_path(text: &str, old: &str, new: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        let (head, tail) = (&text[..at], &text[at + old.len()..]);
        let begins = !head.strip_suffix("./").unwrap_or(head).ends_with(|c| is_in_name(c) || c == '/' || c == '.');
        let ends = !tail.strip_prefix('.').unwrap_or(tail).starts_with(is_in_name);
        if begins && ends && (old.contains(['/', '.']) || tail.starts_with('/')) {
            replaced.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_path_itself_is_replaced() {
        let text = "`src/a.ts`, ./src/a.ts. Not web/src/a.ts, src/a.tsx or src/a.ts.map";
        assert_eq!(
            replace_path(text, "src/a.ts", "b.ts"),
            "`b.ts`, ./b.ts. Not web/src/a.ts, src/a.tsx or src/a.ts.map"
        );
        assert_eq!(
            replace_path("scope: [auth/**]\nThe auth code", "auth", "login"),
            "scope: [login/**]\nThe auth code"
        );
    }
}
