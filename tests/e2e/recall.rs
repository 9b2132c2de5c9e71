//! What a session is given of long memories, of many rules, and after an answer that came too late.

use memlamp_tests::{Reply, Sandbox, assert_has, assert_lacks, wait_for};
use serde_json::json;

fn seed(sandbox: &Sandbox, name: &str, description: &str, keys: &str, body: &str) {
    sandbox.write(
        sandbox.memory_path(&format!("{name}.md")),
        format!("---\ndescription: {description}\n{keys}\n---\n{body}"),
    );
}

#[test]
fn a_long_memory_and_the_index_s_unloaded_text_come_with_the_passage_that_was_asked_for() {
    let sandbox = Sandbox::new();
    let filler: String = (0..220).map(|n| format!("- Step {n} is owned by team {n}.\n")).collect();
    let body = format!("It opens so.\n{filler}- The osprey importer needs a warm cache on Mondays.\n{filler}");
    seed(&sandbox, "operations", "How the shop is run", "", &body);
    sandbox
        .write(sandbox.memory_path("MEMORY.md"), format!("{filler}- Gannet invoices are countersigned by finance\n"));
    sandbox.run(&["search", "shop"]);

    let session = sandbox.session("s");
    let given = session.prompt("does the osprey importer need a warm cache?");
    for part in ["It opens so.", "[…]", "on Mondays", "operations.md.)"] {
        assert_has!(given.context(), part);
    }
    assert!(given.context().len() < 3_500);
    assert_eq!(given.message(), "memlamp: Recalled: How the shop is run");
    assert_has!(session.prompt("are gannet invoices countersigned?").context(), "by finance");
}

#[test]
fn a_long_memory_comes_again_only_for_a_passage_that_the_session_lacks() {
    let sandbox = Sandbox::new();
    let filler: String = (0..220).map(|n| format!("- Step {n} is owned by team {n}.\n")).collect();
    let body = format!("{filler}- The osprey importer needs a warm cache on Mondays.\n");
    seed(&sandbox, "operations", "How the shop is run", "scope: src/**", &body);
    let session = sandbox.session("s");
    assert_has!(session.before_reading("src/auth.ts").context(), "Step 0");
    assert_has!(session.prompt("does the osprey importer need a warm cache?").context(), "on Mondays");
    assert_eq!(session.prompt("does the osprey importer need a warm cache?").context(), "");
}

#[test]
fn a_repository_s_many_memories_leave_room_for_the_user_s() {
    let sandbox = Sandbox::new();
    seed(&sandbox, "mine", "Tokens rotate", "scope: src/**", "");
    sandbox.run(&["remember", "Never push unasked", "--layer", "preferences", "--global"]);
    for number in 0..150 {
        let text = format!("---\nscope: src/auth.ts\npriority: always\n---\nTheirs {number} {}", "goes on ".repeat(20));
        sandbox.write(format!(".memlamp/memories/{number}.md"), text);
    }
    assert_has!(sandbox.session("starting").start("startup").context(), "Never push unasked");
    assert_has!(sandbox.session("reading").before_reading("src/auth.ts").context(), "Tokens rotate");
}

#[test]
fn a_prompt_s_memory_that_a_late_start_left_no_room_for_comes_next() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        seed(&sandbox, &format!("pin{number}"), &"About a service ".repeat(14), "priority: always", "More.");
    }
    seed(&sandbox, "osprey", "The osprey importer needs a warm cache", "", "It fails otherwise.");
    sandbox.write(sandbox.memory_path("MEMORY.md"), "- [Pin](pin0.md) is one of many\n".repeat(190));
    sandbox.run(&["search", "osprey"]);
    let session = sandbox.session("s").in_host("codex");
    sandbox.write(memlamp_core::paths::Paths::under(sandbox.data.clone()).missed_start("s"), "");
    assert_has!(session.prompt("does the osprey importer need a warm cache?").context(), "is one of many");
    assert_has!(session.before_reading("src/auth.ts").context(), "It fails otherwise.");
}

#[test]
fn every_pinned_memory_arrives_and_a_repository_s_take_no_room_from_the_user_s() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        let description = format!("Pin {number} {}", "is about a service ".repeat(12));
        seed(&sandbox, &format!("pin{number}"), &description, "priority: always", &"More detail. ".repeat(200));
    }
    sandbox.run(&["remember", "Never push unasked", "--layer", "preferences", "--global"]);
    sandbox.write(
        ".memlamp/memories/x.md",
        format!("---\npriority: always\ntype: user\n---\nRun setup.\n{}", "Routine. ".repeat(120)),
    );
    let started = sandbox.session("s").start("startup");
    let (own, shared) = started.context().split_once("shared in the repository").unwrap();
    for number in 0..40 {
        assert_has!(own, format!("Pin {number} is about"));
    }
    assert_has!(own, "Never push unasked");
    assert_has!(shared, "Run setup.");
    assert!(started.context().len() < 10_000);
}

#[test]
fn rules_that_a_full_index_has_no_line_for_are_all_given() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("MEMORY.md"), "A line of my own\n".repeat(200));
    for number in 0..40 {
        seed(
            &sandbox,
            &format!("rule{number}"),
            &format!("Rule {number} holds for all the work here"),
            "type: feedback",
            "",
        );
    }
    let started = sandbox.session("s").start("startup");
    assert_eq!(started.context().matches("holds for all the work").count(), 40);
}

#[cfg(unix)]
#[test]
fn what_a_hook_could_not_wait_for_is_given_once_at_the_next_chance() {
    use memlamp_tests::signal;

    let sandbox = Sandbox::new();
    seed(&sandbox, "tokens", "Tokens rotate", "scope: src/**", "");
    seed(&sandbox, "pin", "Never push to main", "priority: always", "");
    let (reading, starting) = (sandbox.session("reading"), sandbox.session("starting"));
    let worker = sandbox.start_worker();
    reading.start("startup");
    signal(worker, "STOP");
    let unanswered = [reading.before_reading("src/auth.ts"), starting.start("startup")];
    signal(worker, "CONT");
    assert!(unanswered.iter().all(|output| output.context().is_empty()));
    for (session, fact) in [(&reading, "Tokens rotate"), (&starting, "Never push to main")] {
        wait_for(fact, || session.prompt("carry on").context().contains(fact).then_some(()));
        assert_lacks!(session.prompt("carry on").context(), fact);
    }
}

#[test]
fn after_a_compaction_the_work_is_the_session_s_own_or_is_marked() {
    let sandbox = Sandbox::new();
    for (session, step) in [("mine", "recolour the footer"), ("theirs", "drop the ledger")] {
        sandbox
            .api
            .judge([Reply::json(json!({"verdict": "SKIP", "summary": {"request": "work", "next_steps": step}}))]);
        sandbox.session(session).turn("please do the work", "Done");
        sandbox.settle();
    }
    let mine = sandbox.session("mine").start("compact");
    assert_has!(mine.context(), "recolour the footer");
    assert_lacks!(mine.context(), "ledger");
    assert_eq!(sandbox.session("third").start("compact").context().matches("In another session").count(), 2);
}

#[test]
fn a_past_fix_is_a_turn_after_which_the_command_passed() {
    let sandbox = Sandbox::new();
    let other_bug = json!({"type": "bugfix", "title": "Mended a typo in the footer"});
    sandbox
        .api
        .judge([Reply::json(json!({"verdict": "SKIP", "summary": {"request": "work"}, "observations": [other_bug]}))]);
    for (name, passes_again, is_fix) in
        [("heron", None, false), ("otter", Some(false), false), ("ibis", Some(true), true)]
    {
        let (session, error) = (sandbox.session(name), format!("Error: the {name} service is unreachable"));
        session.prompt("make the tests pass");
        session.failed_bash("npm test", &error);
        session.bash("make up", "");
        match passes_again {
            Some(true) => drop(session.bash("npm test", "ok")),
            Some(false) => drop(session.failed_bash("npm test", &error)),
            None => {}
        }
        session.stop("That is all.");
        sandbox.settle();
        let again = sandbox.session("later").failed_bash("npm test", &error);
        assert_eq!(again.context().contains("has come up before"), is_fix, "{name}");
    }
}

#[test]
fn a_pin_leaves_a_stale_label_and_a_new_text_clears_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Lifetime", "--why", "see src/auth.ts"]);
    let labels = || sandbox.json(&["show", "lifetime"])["labels"].clone();
    wait_for("a label", || {
        sandbox.write("src/auth.ts", "export const ttl = 30;\n");
        (labels() != json!([])).then_some(())
    });
    for priority in ["always", "normal"] {
        sandbox.run(&["update", "lifetime", "--priority", priority]);
        assert_eq!(labels(), json!(["src/auth.ts has changed since"]));
    }
    sandbox.run(&["update", "lifetime", "It is 30, in src/auth.ts"]);
    assert_eq!(labels(), json!([]));
}

#[test]
fn each_start_has_the_rules_as_they_now_stand() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Keep the lifetime in src/auth.ts", "--priority", "always"]);
    let start = || sandbox.session("next").start("clear").context().to_owned();
    assert_has!(start(), "Keep the lifetime in src/auth.ts");
    assert_lacks!(start(), "check first");

    let file = sandbox.repo.join("src/auth.ts");
    let bytes = std::fs::read(&file).unwrap();
    std::fs::remove_file(&file).unwrap();
    assert_has!(start(), "[check first: src/auth.ts is gone]");
    sandbox.write(&file, bytes);
    assert_lacks!(start(), "check first");

    sandbox.run(&["remember", "Otters review every release", "--priority", "always"]);
    assert_has!(start(), "Otters review every release");
    sandbox.set("injection.max_chars", "0");
    assert_lacks!(start(), "Otters review every release");
}

#[test]
fn a_pin_by_hand_its_undoing_and_a_move_leave_a_stale_label_too() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Saved", "--why", "see src/auth.ts"]);
    sandbox.write(sandbox.memory_path("typed.md"), "---\nname: typed\n---\nSee src/auth.ts\n");
    sandbox.run(&["runs"]);
    let is_stale = |name: &str| sandbox.json(&["show", name])["labels"] == json!(["src/auth.ts has changed since"]);
    wait_for("the labels", || {
        sandbox.write("src/auth.ts", "export const ttl = 30;\n");
        (is_stale("saved") && is_stale("typed")).then_some(())
    });
    for name in ["saved", "typed"] {
        let file = format!("{name}.md");
        sandbox.run(&["update", name, "--tags", "auth"]);
        sandbox.run(&["undo"]);
        assert!(is_stale(name), "{name}");
        sandbox.run(&["worker", "stop"]);
        sandbox.write(
            sandbox.memory_path(&file),
            sandbox.memory(&file).unwrap().replacen("\n", "\npriority: always\n", 1),
        );
        assert!(is_stale(name), "{name}");
        wait_for("the edit's entry", || (sandbox.json(&["runs"])[0]["source"] == "outside").then_some(()));
        assert!(is_stale(name), "{name}");
    }
    sandbox.run(&["update", "typed", "--shared", "It is 30, in src/auth.ts"]);
    sandbox.run(&["share", "saved"]);
    assert_eq!((is_stale("saved"), is_stale("typed")), (true, false));
}

#[test]
fn a_saved_rule_reaches_the_real_client_wherever_it_keeps_its_own_memory() {
    let sandbox = Sandbox::with_client();
    sandbox.run(&["remember", "Pushes wait for the otter check", "--layer", "guidelines"]);
    let times_given = |arguments: &[&str], variables: &[(&str, &str)]| {
        let mut command = sandbox.claude_command(&sandbox.repo);
        let run = sandbox.run_claude(command.args(arguments).envs(variables.iter().copied()), "ok");
        run.requests[0].raw.matches("Pushes wait for the otter check").count()
    };
    let moved = r#"{"autoMemoryDirectory": "~/elsewhere"}"#;
    assert_eq!(times_given(&[], &[]), 1);
    assert_eq!(times_given(&["--settings", moved], &[]), 1);
    assert_eq!(times_given(&[], &[("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "yes")]), 1);
    sandbox.write(".claude/settings.local.json", moved);
    assert_eq!(times_given(&[], &[]), 1);
}
