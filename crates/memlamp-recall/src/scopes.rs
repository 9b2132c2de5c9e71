//! Which memories' scopes cover a path.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use globset::GlobSet;
use memlamp_core::limits;
use memlamp_core::memory::{Memory, scope};

/// How many bytes of patterns one group compiles. Each takes thousands of times its length in memory.
const GROUP_BUDGET: usize = 32_000;
/// The least that a pattern counts for, so that a group has 1,000 at most.
const LEAST_COST: usize = 32;

/// Globs, grouped by the folders that they name before any wildcard. A path meets only the groups above it, so most
/// globs are never compiled.
pub struct Scopes(HashMap<String, Group>);

#[derive(Default)]
struct Group {
    patterns: HashMap<String, Pattern>,
    cost: usize,
}

#[derive(Default)]
struct Pattern {
    memories: Vec<usize>,
    compiled: OnceLock<GlobSet>,
}

impl Scopes {
    pub fn new(memories: &[Arc<Memory>]) -> Self {
        let mut groups: HashMap<String, Group> = HashMap::new();
        for (position, memory) in memories.iter().enumerate() {
            let mut patterns_left = limits::SCOPE_PATTERNS;
            for glob in memory.scope.iter().filter(|glob| glob.len() <= limits::GLOB) {
                let wildcard = glob.find(scope::WILDCARDS);
                let fixed = wildcard.map_or(glob.len(), |at| glob[..at].rfind('/').unwrap_or(0));
                let needs_compiling = !["", "/**"].contains(&&glob[fixed..]);
                if needs_compiling && patterns_left == 0 {
                    continue;
                }
                patterns_left -= usize::from(needs_compiling);
                let group = groups.entry(fold_case(&glob[..fixed])).or_default();
                if needs_compiling && !group.patterns.contains_key(glob) {
                    group.cost += glob.len().max(LEAST_COST);
                    if group.cost > GROUP_BUDGET {
                        continue;
                    }
                }
                group.patterns.entry(glob.clone()).or_default().memories.push(position);
            }
        }
        Self(groups)
    }

    /// The positions of the memories that cover `path`, each with how much of it the narrowest of its globs spells out.
    pub fn covering(&self, path: &str) -> BTreeMap<usize, usize> {
        let folded = fold_case(path);
        let ends = [folded.len()].into_iter().chain(folded.rmatch_indices('/').map(|(at, _)| at)).chain([0]);
        let mut found = BTreeMap::new();
        for (end, group) in ends.filter_map(|end| Some((end, self.0.get(&folded[..end])?))) {
            for (glob, pattern) in &group.patterns {
                let compile = || GlobSet::new(scope::matchers(glob)).unwrap_or_default();
                // Most scopes are a path or all below one, which the group has settled. Compiling costs more than a hook may.
                let covers = match glob.get(end..) {
                    Some("") => true,
                    Some("/**") => end < folded.len(),
                    _ => pattern.compiled.get_or_init(compile).is_match(path),
                };
                for position in pattern.memories.iter().filter(|_| covers) {
                    found.entry(*position).or_insert(end);
                }
            }
        }
        found
    }
}

fn fold_case(path: &str) -> String {
    if cfg!(windows) { path.to_lowercase() } else { path.to_owned() }
}

#[cfg(test)]
mod tests {
    use memlamp_core::memory::Place;

    use super::*;

    fn memory(scope: impl IntoIterator<Item = String>) -> Arc<Memory> {
        let empty = Memory::parse("a.md".as_ref(), Place::Shared, 0, b"");
        Arc::new(Memory { scope: scope.into_iter().collect(), ..empty })
    }

    #[test]
    fn one_memory_s_flood_of_patterns_leaves_room_for_the_others() {
        let flood = memory((0..50_000).map(|n| format!("*.{n}")).chain(["src/**".to_owned()]));
        let scopes = Scopes::new(&[flood, memory(["*.rs".to_owned()])]);
        assert_eq!(
            ["a.99", "a.100", "src/a", "a.rs"].map(|path| Vec::from_iter(scopes.covering(path).into_keys())),
            [&[0][..], &[], &[0], &[1]]
        );
    }

    #[test]
    fn a_folder_has_a_thousand_patterns_at_most() {
        let mut memories: Vec<_> = (0..1_001).map(|n| memory([format!("*.{n}")])).collect();
        memories.push(memory(["src/*.rs".to_owned()]));
        let scopes = Scopes::new(&memories);
        assert_eq!(
            ["a.999", "a.1000", "src/a.rs"].map(|path| Vec::from_iter(scopes.covering(path).into_keys())),
            [&[999][..], &[], &[1_001]]
        );
    }
}
