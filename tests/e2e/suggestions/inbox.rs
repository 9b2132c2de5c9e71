//! Accepting, editing and dismissing suggestions, and who may.

use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks};

use super::{inbox, old_memory, only_id};

fn with_duplicates() -> Sandbox {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "a.md", 9, "Use pnpm for installs, never npm.\n\n**Why:** workspaces.\n");
    old_memory(&sandbox, "b.md", 2, "Always use pnpm for installs, never npm.\n");
    sandbox.run(&["tidy", "--no-model"]);
    sandbox
}

#[test]
fn a_suggestion_waits_with_its_diff_and_a_green_lamp_until_it_is_accepted_and_can_then_be_undone() {
    let sandbox = with_duplicates();
    let (id, folder) = (only_id(&sandbox), sandbox.memory_dir_of(&sandbox.repo));
    let before = Sandbox::files(&folder);
    assert_eq!(before.len(), 2);
    assert_has!(sandbox.run(&["inbox", &id]), "+**Why:** workspaces.");
    let status = sandbox.status();
    assert_eq!(
        (&status["lamp"], &status["suggestions"], &status["held_runs"]),
        (&"recording".into(), &1.into(), &0.into())
    );
    assert_has!(sandbox.run(&["status"]), "1 suggestion");

    sandbox.kill_worker();
    assert_has!(sandbox.run(&["accept", &id]), "Merge a.md into b.md");
    assert_eq!(sandbox.memory("a.md"), None);
    assert_has!(sandbox.fail(&["accept", &id]), "there is no suggestion");
    sandbox.run(&["undo"]);
    assert_eq!(Sandbox::files(&folder), before);
    sandbox.run(&["tidy", "--no-model"]);
    assert!(inbox(&sandbox).is_empty());
}

#[test]
fn a_dismissed_suggestion_returns_neither_after_an_edit_nor_after_a_relink() {
    let sandbox = with_duplicates();
    sandbox.run(&["dismiss", &only_id(&sandbox)]);
    sandbox.run(&["update", "b", "--tags", "packages"]);
    let moved = sandbox.home.join("moved");
    std::fs::rename(&sandbox.repo, &moved).unwrap();
    sandbox.run_in(&moved, &["relink", sandbox.repo.to_str().unwrap(), "."]);
    assert_eq!(sandbox.json_in(&moved, &["list"]).as_array().unwrap().len(), 2);
    assert_has!(sandbox.run_in(&moved, &["tidy", "--no-model"]), "No suggestions");
}

#[test]
fn a_waiting_suggestion_follows_a_relink() {
    let sandbox = with_duplicates();
    let moved = sandbox.home.join("moved");
    std::fs::rename(&sandbox.repo, &moved).unwrap();
    sandbox.run_in(&moved, &["relink", sandbox.repo.to_str().unwrap(), "."]);
    sandbox.run_in(&moved, &["accept", "--all"]);
    assert_has!(std::fs::read_to_string(sandbox.memory_dir_of(&moved).join("b.md")).unwrap(), "workspaces");
}

#[test]
fn a_suggestion_whose_memory_has_changed_writes_nothing() {
    let sandbox = with_duplicates();
    let id = only_id(&sandbox);
    sandbox.write(sandbox.memory_path("a.md"), "Something else by now.\n");
    assert_has!(sandbox.fail(&["accept", &id]), "its memory has changed");
    assert_eq!(sandbox.memory("a.md").unwrap(), "Something else by now.\n");
    assert_eq!(sandbox.status()["suggestions"], 0);
}

#[test]
fn a_suggestion_is_accepted_in_the_user_s_own_words() {
    let sandbox = with_duplicates();
    assert_has!(sandbox.fail(&["accept", &only_id(&sandbox), "--text", " "]), "empty");
    sandbox.run(&["accept", &only_id(&sandbox), "--text", "Only pnpm here."]);
    assert_eq!(sandbox.json(&["show", "b"])["body"], "Only pnpm here.");
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "Only pnpm here.");
}

#[cfg(unix)]
#[test]
fn a_suggestion_is_changed_in_the_user_s_editor() {
    let sandbox = with_duplicates();
    let id = only_id(&sandbox);
    let edit = |editor: &str| Output::of(sandbox.memlamp(&["accept", &id, "--edit"]).env("EDITOR", editor), b"");
    assert_has!(edit("false").errors, "was not accepted");
    edit(r#"sh -c 'echo "Even in CI." >> "$0"'"#).success();
    assert_has!(sandbox.memory("b.md").unwrap(), "workspaces.\nEven in CI.");
}

#[test]
fn an_agent_can_read_the_inbox_and_do_nothing_else() {
    let sandbox = with_duplicates();
    let as_agent =
        |arguments: &[&str]| Output::of(sandbox.memlamp(arguments).env("CLAUDE_CODE_SESSION_ID", "one"), b"");
    assert_lacks!(as_agent(&["inbox"]).success(), "memlamp accept");
    for command in
        [&["accept", "--all"][..], &["dismiss", "--all"], &["learn", "--yes"], &["tidy"], &["forget", "a", "b"]]
    {
        assert_has!(as_agent(command).errors, "only the user can");
    }
    let hook = sandbox.session("one").before("Bash", serde_json::json!({"command": "env -i memlamp accept --all"}));
    assert_has!(hook.refusal().unwrap(), "only the user can");
    assert_eq!((inbox(&sandbox).len(), sandbox.column(&["list"], "name").len()), (1, 2));
}

#[test]
fn suggestions_come_back_with_a_database_that_was_set_aside() {
    let sandbox = with_duplicates();
    sandbox.run(&["worker", "stop"]);
    std::fs::rename(sandbox.data.join("db/memlamp.db"), sandbox.home.join("older.db")).unwrap();
    old_memory(&sandbox, "c.md", 1, "The parser is in `src/gone.ts`.\n");
    let kept = sandbox.home.join("a.md");
    std::fs::rename(sandbox.memory_path("a.md"), &kept).unwrap();
    sandbox.run(&["tidy", "--no-model"]);
    sandbox.run(&["worker", "stop"]);
    std::fs::rename(&kept, sandbox.memory_path("a.md")).unwrap();
    std::fs::rename(sandbox.home.join("older.db"), sandbox.data.join("db/damaged-1.db")).unwrap();
    assert_eq!(sandbox.column(&["inbox"], "kind"), ["merge", "drop"]);
}

#[test]
fn the_number_of_an_entry_that_was_lost_to_damage_goes_to_no_other() {
    let sandbox = with_duplicates();
    let lost = sandbox.json(&["accept", "--all"])[0]["id"].as_i64().unwrap();
    sandbox.run(&["worker", "stop"]);
    let database = sandbox.data.join("db/memlamp.db");
    rusqlite::Connection::open(&database).unwrap().execute("DELETE FROM runs WHERE id = ?", [lost]).unwrap();
    memlamp_store::recovery::set_aside(&database).unwrap();
    // A purge of what the suggestion rested on would otherwise take this one back.
    assert!(sandbox.json(&["remember", "Deploy on Tuesdays"])["run"]["id"].as_i64().unwrap() > lost);
}

#[test]
fn the_user_s_own_patterns_keep_accepted_words_out_of_the_index() {
    let sandbox = with_duplicates();
    sandbox.set("privacy.patterns", r"ACME-\d+");
    sandbox.run(&["accept", &only_id(&sandbox), "--text", "Only pnpm for ACME-4711."]);
    assert_has!(sandbox.memory("b.md").unwrap(), "ACME-4711");
    assert_lacks!(sandbox.memory("MEMORY.md").unwrap(), "ACME-4711");
}

#[cfg(unix)]
#[test]
fn what_was_accepted_before_a_failure_is_still_reported() {
    let sandbox = with_duplicates();
    old_memory(&sandbox, "c.md", 9, "Run the linter before committing.\n");
    old_memory(&sandbox, "d.md", 2, "Run the linter before you commit.\n");
    sandbox.run(&["tidy", "--no-model"]);
    let ids = sandbox.column(&["inbox"], "id");
    let mut accept = sandbox.memlamp(&["accept", &ids[0], &ids[1], "--edit"]);
    let output = Output::of(accept.env("EDITOR", "grep -q pnpm"), b"");
    assert_has!(output.out, "Merge a.md into b.md");
    assert_has!(output.errors, format!("suggestion {}: the editor failed", ids[1]));
}
