//! Which memories' scopes cover a path.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use globset::GlobSet;
use memlamp_core::memory::{Memory, scope};

/// Globs, grouped by the folders that they name before any wildcard. A path meets only the groups above it, so most
/// globs are never compiled.
pub struct Scopes(HashMap<String, HashMap<String, Pattern>>);

#[derive(Default)]
struct Pattern {
    memories: Vec<usize>,
    compiled: OnceLock<GlobSet>,
}

impl Scopes {
    pub fn new(memories: &[Arc<Memory>]) -> Self {
        let mut groups: HashMap<String, HashMap<String, Pattern>> = HashMap::new();
        for (position, memory) in memories.iter().enumerate() {
            for glob in &memory.scope {
                let wildcard = glob.find(['*', '?', '[', '{']);
                let fixed = wildcard.map_or(glob.len(), |at| glob[..at].rfind('/').unwrap_or(0));
                let group = groups.entry(fold_case(&glob[..fixed])).or_default();
                group.entry(glob.clone()).or_default().memories.push(position);
            }
        }
        Self(groups)
    }

    /// The positions of the memories that cover `path`, the most narrowly scoped first.
    pub fn covering(&self, path: &str) -> Vec<usize> {
        let folded = fold_case(path);
        let ends = [folded.len()].into_iter().chain(folded.rmatch_indices('/').map(|(at, _)| at)).chain([0]);
        let mut found = Vec::new();
        for (distance, (end, group)) in ends.filter_map(|end| Some((end, self.0.get(&folded[..end])?))).enumerate() {
            for (glob, pattern) in group {
                let compile = || GlobSet::new(scope::matchers(glob)).unwrap_or_default();
                // Most scopes are a path or all below one, which the group has settled. Compiling costs more than a hook may.
                let covers = match glob.get(end..) {
                    Some("") => true,
                    Some("/**") => end < folded.len(),
                    _ => pattern.compiled.get_or_init(compile).is_match(path),
                };
                if covers {
                    found.extend(pattern.memories.iter().map(|position| (*position, distance)));
                }
            }
        }
        found.sort_unstable();
        found.dedup_by_key(|(position, _)| *position);
        found.sort_by_key(|(_, distance)| *distance);
        found.into_iter().map(|(position, _)| position).collect()
    }
}

fn fold_case(path: &str) -> String {
    if cfg!(windows) { path.to_lowercase() } else { path.to_owned() }
}
