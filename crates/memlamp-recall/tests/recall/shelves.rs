//! What a shelf holds, and when it is read again.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use crate::desk::{Desk, NONE, names};

#[test]
fn a_rescan_reads_only_the_files_that_changed() {
    let desk = Desk::stocked();
    let [before] = desk.shelves();
    assert!(Arc::ptr_eq(&before, &desk.library.rescan(&desk.folder)));

    fs::write(desk.folder.path.join("use-pnpm.md"), "Use yarn").unwrap();
    let after = desk.library.rescan(&desk.folder);
    assert!(Arc::ptr_eq(&before.memories()[0], &after.memories()[0]));
    assert_eq!(after.memories()[2].body, "Use yarn");
}

#[test]
fn an_edit_in_place_is_seen_once_the_folder_is_invalidated() {
    let desk = Desk::stocked();
    assert_eq!(desk.search("pnpm"), ["use-pnpm"]);
    desk.add("auth-tokens", "Sessions live in cookies", "");
    assert_eq!(desk.search("cookie"), ["auth-tokens"]);
    assert_eq!(desk.search("rotate"), NONE);
    assert_eq!(desk.search("pnpm"), ["use-pnpm"]);
}

#[test]
fn a_folder_that_appears_or_goes_is_noticed_unprompted() {
    let desk = Desk::new();
    assert_eq!(desk.search("yarn"), NONE);
    fs::create_dir(&desk.folder.path).unwrap();
    fs::write(desk.folder.path.join("new.md"), "Use yarn").unwrap();
    assert_eq!(desk.search("yarn"), ["new"]);
    fs::remove_dir_all(&desk.folder.path).unwrap();
    assert_eq!(desk.search("yarn"), NONE);
}

#[test]
fn scopes_are_real_globs_and_the_narrowest_comes_first() {
    let desk = Desk::new();
    for (name, scope) in [
        ("anywhere", r#""**/*.ts""#),
        ("file", r#""src/auth/login.ts""#),
        ("folder", r#""src/auth", "src/auth/*.ts""#),
        ("route", r#""app/[id]/**""#),
        ("shallow", r#""src/*.{ts,js}""#),
        ("unscoped", ""),
    ] {
        desk.write(&format!("{name}.md"), &format!("---\nmetadata:\n  scope: [{scope}]\n---\nText"));
    }
    let [shelf] = desk.shelves();
    assert_eq!(names(&shelf.scoped_to("src/auth/login.ts")), ["file", "folder", "anywhere"]);
    assert_eq!(names(&shelf.scoped_to("src/main.js")), ["shallow"]);
    assert_eq!(names(&shelf.scoped_to("app/[id]/page.tsx")), ["route"]);
    assert_eq!(names(&shelf.scoped_to("src/authority/a.js")), NONE);
}

#[test]
fn standing_memories_are_rules_and_those_marked_always() {
    let desk = Desk::stocked();
    desk.write("a.md", "---\ntype: feedback\n---\nText");
    desk.write("b.md", "---\nmetadata:\n  priority: always\n---\nText");
    assert_eq!(names(desk.shelves()[0].standing()), ["a", "b"]);
}

#[test]
fn only_the_lines_that_the_client_loads_count_as_indexed() {
    let desk = Desk::stocked();
    desk.write("MEMORY.md", &format!("- [A](auth-tokens.md)\n{}- [B](use-pnpm.md)\n", "\n".repeat(200)));
    let [shelf] = desk.shelves();
    let indexed: Vec<_> = shelf.memories().iter().filter(|memory| shelf.is_in_loaded_index(memory)).cloned().collect();
    assert_eq!(names(&indexed), ["auth-tokens"]);
}

#[test]
fn an_unused_folder_is_released_unless_it_is_slow_to_read() {
    let is_released = |desk: Desk| {
        let shelf = Arc::downgrade(&desk.shelves()[0]);
        assert_eq!(desk.library.release_if_idle(Duration::ZERO, || ()), None);
        shelf.upgrade().is_none()
    };
    // A busy machine can make any one reading slow.
    assert!((0..20).any(|_| is_released(Desk::stocked())));

    let huge = Desk::new();
    (0..20_000).for_each(|number| huge.add(&format!("m{number}"), "A fact", "Its reason."));
    assert!(!is_released(huge));
}
