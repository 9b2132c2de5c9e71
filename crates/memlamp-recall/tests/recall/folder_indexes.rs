//! What a folder's index holds, and when it is read again.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use crate::fixture::{Fixture, NONE, names};

#[test]
fn a_rescan_reads_only_the_files_that_changed() {
    let fixture = Fixture::stocked();
    let [before] = fixture.folder_indexes();
    assert!(Arc::ptr_eq(&before, &fixture.memory_index.rescan(&fixture.folder)));

    fs::write(fixture.folder.path.join("use-pnpm.md"), "Use yarn").unwrap();
    let after = fixture.memory_index.rescan(&fixture.folder);
    assert!(Arc::ptr_eq(&before.memories()[0], &after.memories()[0]));
    assert_eq!(after.memories()[2].body, "Use yarn");
}

#[test]
fn an_edit_in_place_is_seen_once_the_folder_is_invalidated() {
    let fixture = Fixture::stocked();
    assert_eq!(fixture.search("pnpm"), ["use-pnpm"]);
    fixture.add("auth-tokens", "Sessions live in cookies", "");
    assert_eq!(fixture.search("cookie"), ["auth-tokens"]);
    assert_eq!(fixture.search("rotate"), NONE);
    assert_eq!(fixture.search("pnpm"), ["use-pnpm"]);
}

#[test]
fn a_folder_that_appears_or_goes_is_noticed_unprompted() {
    let fixture = Fixture::new();
    assert_eq!(fixture.search("yarn"), NONE);
    fs::create_dir(&fixture.folder.path).unwrap();
    fs::write(fixture.folder.path.join("new.md"), "Use yarn").unwrap();
    assert_eq!(fixture.search("yarn"), ["new"]);
    fs::remove_dir_all(&fixture.folder.path).unwrap();
    assert_eq!(fixture.search("yarn"), NONE);
}

#[test]
fn scopes_are_real_globs_and_the_narrowest_comes_first() {
    let fixture = Fixture::new();
    for (name, scope) in [
        ("anywhere", r#""**/*.ts""#),
        ("file", r#""src/auth/login.ts""#),
        ("folder", r#""src/auth", "src/auth/*.ts""#),
        ("route", r#""app/[id]/**""#),
        ("shallow", r#""src/*.{ts,js}""#),
        ("unscoped", ""),
    ] {
        fixture.write(&format!("{name}.md"), &format!("---\nmetadata:\n  scope: [{scope}]\n---\nText"));
    }
    let [folder_index] = fixture.folder_indexes();
    let narrowest_first = |path| {
        let mut found = folder_index.scoped_to(path);
        found.sort_by_key(|found| std::cmp::Reverse(found.depth));
        Vec::from_iter(found.into_iter().map(|found| found.memory))
    };
    assert_eq!(names(&narrowest_first("src/auth/login.ts")), ["file", "folder", "anywhere"]);
    assert_eq!(names(&narrowest_first("src/main.js")), ["shallow"]);
    assert_eq!(names(&narrowest_first("app/[id]/page.tsx")), ["route"]);
    assert_eq!(names(&narrowest_first("src/authority/a.js")), NONE);
}

#[test]
fn standing_memories_are_rules_and_those_marked_always() {
    let fixture = Fixture::stocked();
    fixture.write("a.md", "---\ntype: feedback\n---\nText");
    fixture.write("b.md", "---\nmetadata:\n  priority: always\n---\nText");
    assert_eq!(names(fixture.folder_indexes()[0].standing()), ["a", "b"]);
}

#[test]
fn only_the_lines_that_the_client_loads_count_as_indexed() {
    let fixture = Fixture::stocked();
    fixture.write("MEMORY.md", &format!("- [A](auth-tokens.md)\n{}- [B](use-pnpm.md)\n", "\n".repeat(200)));
    let [folder_index] = fixture.folder_indexes();
    let indexed: Vec<_> =
        folder_index.memories().iter().filter(|memory| folder_index.is_in_loaded_index(memory)).cloned().collect();
    assert_eq!(names(&indexed), ["auth-tokens"]);
}

#[test]
fn an_unused_folder_is_released_unless_it_is_slow_to_read() {
    let is_released = |fixture: Fixture| {
        let folder_index = Arc::downgrade(&fixture.folder_indexes()[0]);
        assert_eq!(fixture.memory_index.release_if_idle(Duration::ZERO).next, None);
        folder_index.upgrade().is_none()
    };
    // A busy machine can make any one reading slow.
    assert!((0..20).any(|_| is_released(Fixture::stocked())));

    let huge = Fixture::new();
    (0..20_000).for_each(|number| huge.add(&format!("m{number}"), "A fact", "Its reason."));
    assert!(!is_released(huge));
}
