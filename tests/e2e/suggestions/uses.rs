//! How often and why memories were recalled, the filters, and changing several memories at once.

use memlamp_tests::{Mcp, Sandbox, assert_has, assert_lacks};
use serde_json::json;

use super::old_memory;

const SCOPED: &str = "---\nscope: [src/**]\n---\nRefresh tokens rotate.\n";

#[test]
fn uses_are_counted_with_their_reasons_follow_a_rename_and_leave_with_their_session() {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "tokens.md", 1, SCOPED);
    for (session, file) in [("one", "src/auth.ts"), ("two", "src/auth.ts"), ("private", "src/quokka.ts")] {
        sandbox.session(session).before_reading(file);
    }
    let shown = sandbox.json(&["show", "tokens"]);
    assert_eq!(
        (&shown["times_used"], &shown["uses"][0]),
        (&json!(3), &json!({"why": "its scope covers src/auth.ts", "times": 2}))
    );
    assert_has!(
        sandbox.run(&["recalled", "--session", "private"]),
        "tokens.md, because its scope covers src/quokka.ts"
    );

    std::fs::rename(sandbox.memory_path("tokens.md"), sandbox.memory_path("refresh.md")).unwrap();
    sandbox.run(&["purge", "--session", "private", "--yes"]);
    sandbox.assert_nowhere(&["quokka"]);
    assert_has!(sandbox.run(&["show", "refresh"]), "2 times");
    assert_has!(sandbox.run(&["recalled", "--session", "one"]), "refresh.md");
}

#[test]
fn memories_are_filtered_and_then_changed_together_in_one_entry() {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "tokens.md", 4, SCOPED);
    old_memory(&sandbox, "legacy.md", 3, "`src/legacy.ts` is slow.\n");
    old_memory(&sandbox, "lint.md", 2, "Run the linter before committing.\n");
    old_memory(&sandbox, "lint-2.md", 1, "Run the linter before you commit.\n");
    sandbox.session("one").before_reading("src/auth.ts");
    let listed = |filter: &str| sandbox.column(&["list", filter], "name");
    assert_eq!(listed("--stale"), ["legacy"]);
    assert_eq!(listed("--near-duplicate"), ["lint-2", "lint"]);
    assert_eq!(listed("--never-used"), ["lint-2", "lint", "legacy"]);

    let mut mcp = Mcp::start(&sandbox);
    assert_has!(mcp.call("recall", json!({})), "[tokens] Refresh tokens rotate. (personal, recalled 1 time)");
    let stale = mcp.call("recall", json!({"only": "stale"}));
    assert_has!(stale, "src/legacy.ts is gone");
    assert_lacks!(stale, "[tokens]");

    sandbox.run(&["update", "lint", "--also", "legacy", "--tags", "old"]);
    assert_eq!(sandbox.column(&["list", "--tag", "old"], "name").len(), 2);
    assert_has!(sandbox.fail(&["update", "lint", "--also", "legacy", "New text"]), "only one memory at a time");
    assert_has!(sandbox.fail(&["forget", "lint", "missing"]), "no memory called missing");
    assert_has!(sandbox.run(&["forget", "lint", "legacy", "lint"]), "Forgot 2 memories");
    assert_eq!(sandbox.column(&["list"], "name"), ["lint-2", "tokens"]);
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.column(&["list"], "name").len(), 4);
}

#[test]
fn a_merged_memory_has_the_uses_and_the_history_of_both_until_the_merge_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Run the linter before committing", "--scope", "src/**"]);
    sandbox.session("one").before_reading("src/auth.ts");
    let kept = sandbox.json(&["remember", "Run the linter before you commit"])["name"].clone();
    let kept = kept.as_str().unwrap();
    sandbox.run(&["tidy", "--no-model"]);
    sandbox.run(&["accept", "--all"]);
    assert_eq!(sandbox.column(&["list"], "name"), [kept]);
    assert_eq!(sandbox.json(&["list", "--never-used"]), json!([]));
    assert_has!(sandbox.run(&["show", kept]), "1 time because its scope covers src/auth.ts");
    assert_eq!(sandbox.column(&["runs", "--memory", kept], "source"), ["suggestion", "remember", "remember"]);

    sandbox.run(&["undo"]);
    assert_eq!(sandbox.column(&["list", "--never-used"], "name"), [kept]);
    assert_eq!(sandbox.column(&["runs", "--memory", kept], "source"), ["suggestion", "remember"]);
}

#[test]
fn the_user_is_told_where_the_index_still_names_a_memory_that_went_with_others_or_by_a_suggestion() {
    let sandbox = Sandbox::new();
    for (name, text) in
        [("a.md", "Deploy on Tuesdays.\n"), ("b.md", "Taxes round down.\n"), ("c.md", "`src/legacy.ts` is slow.\n")]
    {
        old_memory(&sandbox, name, 1, text);
    }
    sandbox.write(sandbox.memory_path("MEMORY.md"), "- [A](a.md) — deploys\nRead b.md and c.md first.\n");
    let forgotten = sandbox.run(&["forget", "a", "b"]);
    assert_has!(forgotten, format!("Line 1 of {} still speaks of b.md", sandbox.memory_path("MEMORY.md").display()));
    assert_lacks!(forgotten, "speaks of a.md");
    sandbox.run(&["tidy", "--no-model"]);
    assert_has!(sandbox.run(&["accept", "--all"]), "still speaks of c.md");
}
