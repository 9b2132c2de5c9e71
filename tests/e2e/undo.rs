//! Every change to memory can be undone.

use memlamp_tests::{Reply, Sandbox, assert_has, wait_until};
use serde_json::json;

#[test]
fn undo_restores_every_byte_deletions_included_and_approve_writes_again() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("use-npm.md"), b"\xef\xbb\xbfUse npm.\r\nNot UTF-8: \xe9");
    sandbox.write(sandbox.memory_path("MEMORY.md"), "# Mine\r\n- [Npm](use-npm.md) - my words\r\nno final newline");
    let before = Sandbox::files(&sandbox.config_dir);
    let write = json!({"name": "use-pnpm.md", "content": "Use pnpm.", "quote": "use pnpm here, never npm"});
    sandbox
        .api
        .judge([Reply::update("pnpm")])
        .drafter([Reply::json(json!({"write": [write], "delete": [{"name": "use-npm.md"}]}))]);
    sandbox.session("s").turn("use pnpm here, never npm", "OK");
    let id = sandbox.settle()[0]["id"].to_string();
    let after = Sandbox::files(&sandbox.config_dir);
    assert_eq!(
        sandbox.memory("MEMORY.md").unwrap(),
        "# Mine\r\nno final newline\r\n- [Use pnpm](use-pnpm.md) — Use pnpm.\r\n"
    );

    assert_eq!(sandbox.json(&["undo"])[0]["state"], "undone");
    assert_eq!(Sandbox::files(&sandbox.config_dir), before);
    assert_has!(sandbox.fail(&["undo", &id]), "undone already");
    assert_has!(sandbox.fail(&["undo"]), "no change to memory to undo");
    sandbox.run(&["approve", &id]);
    assert_eq!(Sandbox::files(&sandbox.config_dir), after);
}

#[test]
fn undoing_an_older_change_keeps_later_ones_or_names_the_conflict_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let ids = ["First fact", "Second fact", "Third fact"]
        .map(|text| sandbox.json(&["remember", text])["run"]["id"].to_string());
    sandbox.run(&["update", "first-fact", "First fact, corrected"]);
    sandbox.run(&["undo", &ids[1]]);
    let index = "- [First fact](first-fact.md) — First fact, corrected\n- [Third fact](third-fact.md) — Third fact\n";
    assert_eq!((sandbox.memory("MEMORY.md").unwrap().as_str(), sandbox.memory("second-fact.md")), (index, None));

    let before = Sandbox::files(&sandbox.config_dir);
    assert_has!(sandbox.fail(&["undo", &ids[0]]), "conflicts with later changes to first-fact.md");
    assert_eq!(Sandbox::files(&sandbox.config_dir), before);
}

#[test]
fn edits_from_outside_are_taken_in_and_can_be_undone_even_across_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let (file, original) = (sandbox.memory_path("first-fact.md"), sandbox.memory("first-fact.md"));
    sandbox.write(&file, "Rewritten by hand\n");
    wait_until("the edit's entry", || sandbox.column(&["runs"], "source")[0] == "outside");
    assert_has!(sandbox.fail(&["undo"]), "conflicts with later changes");
    sandbox.run(&["undo", "2"]);
    assert_eq!(sandbox.memory("first-fact.md"), original);

    sandbox.run(&["worker", "stop"]);
    std::fs::remove_file(&file).unwrap();
    sandbox.run(&["undo", &sandbox.column(&["runs"], "id")[0]]);
    assert_eq!(sandbox.memory("first-fact.md"), original);
    assert_eq!(sandbox.column(&["runs"], "state"), ["undone", "undone", "updated"]);
}

#[test]
fn any_sequence_of_changes_is_undone_step_by_step() {
    for seed in 1..=3 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let folders =
            [sandbox.config_dir.join("projects"), sandbox.repo.join(".memlamp"), sandbox.data.join("memories")];
        let state = || folders.each_ref().map(|folder| Sandbox::files(folder));
        let mut states = vec![state()];
        for step in 0..25 {
            let paths = sandbox.column(&["list"], "path");
            let (text, path) =
                (format!("Fact number {step}"), random.choice(&paths).filter(|path| !path.ends_with("MEMORY.md")));
            match (random.u8(..6), path) {
                (0, Some(path)) => drop(sandbox.run(&["update", path, &text, "--priority", "always"])),
                (1, Some(path)) => drop(sandbox.run(&["forget", path])),
                (2, Some(path)) if path.contains("projects") => drop(sandbox.run(&["share", path])),
                (3, Some(path)) => {
                    let entries = sandbox.column(&["runs"], "id").len();
                    sandbox.write(path, &text);
                    wait_until("the edit's entry", || sandbox.column(&["runs"], "id").len() > entries);
                }
                _ => drop(sandbox.run(&["remember", &text, ["--personal", "--shared", "--global"][random.usize(..3)]])),
            }
            states.push(state());
        }
        for expected in states.iter().rev().skip(1) {
            sandbox.run(&["undo", &sandbox.column(&["runs", "--state", "updated"], "id")[0]]);
            assert_eq!(&state(), expected, "seed {seed}");
        }
    }
}

#[test]
fn the_changes_to_one_memory_are_listed_after_it_is_shared_and_after_it_is_deleted() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    sandbox.run(&["remember", "Second fact"]);
    sandbox.run(&["share", "first-fact"]);
    assert_eq!(sandbox.column(&["runs", "--memory", "first-fact"], "source"), ["share", "remember"]);
    sandbox.run(&["forget", "first-fact"]);
    assert_eq!(sandbox.column(&["runs", "--memory", "First-Fact.md"], "source"), ["forget", "share", "remember"]);
    assert_has!(sandbox.fail(&["runs", "--memory", "third-fact"]), "no memory called third-fact");
}

#[test]
fn the_slash_command_lists_undoes_and_approves() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let session = sandbox.session("s").with("CLAUDE_CODE_SESSION_ID", "s");
    assert_has!(session.slash("list"), "First fact");
    assert_has!(session.slash("undo"), "`/memlamp approve 1` makes them again");
    assert_eq!(sandbox.memory("first-fact.md"), None);
    session.slash("approve 1");
    assert!(sandbox.memory("first-fact.md").is_some());
}
