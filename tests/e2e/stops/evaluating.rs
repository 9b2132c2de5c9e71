//! What is held, what the agent and the user read, and what is counted.

use memlamp_tests::{assert_has, assert_lacks};

use super::*;

#[test]
fn a_stop_is_heeded_or_overruled_and_only_a_heeded_one_is_a_stopped_mistake() {
    let sandbox = with_rule(NPM);
    let session = in_turn(&sandbox, "s");
    let stop = session.attempt_bash("cd web && npm install left-pad");
    for words in ["was not run", "“Use pnpm”", "asked for exactly this"] {
        assert_has!(stop.refusal().unwrap(), words);
    }
    assert_eq!(stop.message(), "memlamp: Reminded the agent of the rule “Use pnpm”.");
    assert!(session.attempt_bash("pnpm add left-pad").0.is_null());
    session.stop("Added.");
    assert_eq!(counts(&sandbox), json!([1, 1, 0]));

    session.prompt("this once, use npm");
    assert!(is_held(&session, "npm ci") && !is_held(&session, "npm ci"));
    session.turn("go on", "Done.");
    assert!(!is_held(&session, "npm ci"));
    assert_has!(sandbox.run(&["checks"]), "Stopped the agent 2 times: 1 heeded, 1 overruled");
    assert_eq!(sandbox.column(&["checks", "stops"], "action"), ["cd web && npm install left-pad"]);
    session.start("compact");
    assert!(is_held(&session, "npm ci"));
}

#[test]
fn edits_tools_and_subagents_are_held_by_global_checks_in_any_worktree() {
    let sandbox = with_rule("on: tool, match: create_issue, unless: 'project: Atlas'");
    sandbox.run(&["remember", "--global", "No logging", "--check", r"on: edit, path: 'src/**', match: 'console\.log'"]);
    sandbox.git(&sandbox.repo, &["worktree", "add", "-q", "trees/fix"]);
    sandbox.write("src/old.ts", "console.log(1);\n");
    let session = in_turn(&sandbox, "s");
    let write = |file: &str, content: &str| {
        session.attempt("Write", json!({"file_path": sandbox.repo.join(file), "content": content})).refusal().is_some()
    };
    assert!(!write("src/old.ts", "  console.log(1);\nexit();") && !write("docs/a.ts", "console.log(2);"));
    assert!(write("trees/fix/src/new.ts", "console.log(2);"));

    let issue = |agent: &str, project: &str| {
        let input = json!({"issue": {"project": project}});
        let call = json!({"tool_name": "mcp__tracker__create_issue", "tool_input": input, "agent_id": agent});
        let answer = session.hook("PreToolUse", call);
        session.hook("PostToolBatch", json!({"agent_id": agent}));
        answer.refusal().is_some()
    };
    assert_eq!(
        [issue("a", "Atlas"), issue("a", "Zeus"), issue("a", "Zeus"), issue("b", "Zeus")],
        [false, true, false, true]
    );
}

#[test]
fn the_end_of_a_turn_is_held_only_when_someone_attends_and_nothing_is_running() {
    let sandbox = with_rule("on: finish, path: 'src/**', unless_ran: 'pnpm test'");
    let session = in_turn(&sandbox, "s");
    session.attempt_bash("touch src/a.ts");
    let busy = json!({"last_assistant_message": "Waiting.", "background_tasks": [{"id": "t"}]});
    assert!(session.hook("Stop", busy).0.is_null());
    let stop = session.stop("Done.");
    assert_has!(stop.context(), "before you finish");
    assert_eq!(stop.refusal(), None);
    session.failed_bash("pnpm test", "1 failed");
    assert!(session.stop("One test fails.").0.is_null());
    assert_eq!(counts(&sandbox), json!([1, 1, 0]));

    let unattended = in_turn(&sandbox, "p").with("CLAUDE_CODE_SESSION_ATTENDED", "0");
    unattended.attempt_bash("touch src/a.ts");
    assert!(unattended.stop("Done.").0.is_null());
}

#[test]
fn a_new_worker_reads_the_session_s_past_from_the_log() {
    let sandbox = with_rule("on: command, match: git push, unless_ran: pnpm test");
    let [tested, untested] = ["tested", "untested"].map(|id| in_turn(&sandbox, id));
    tested.attempt_bash("touch src/a.ts && pnpm test");
    untested.attempt_bash("pnpm test");
    untested
        .attempt("Edit", json!({"file_path": sandbox.repo.join("src/auth.ts"), "old_string": "1", "new_string": "2"}));
    sandbox.kill_worker();
    sandbox.start_worker();
    assert_eq!([is_held(&tested, "git push"), is_held(&untested, "git push")], [false, true]);
}

#[test]
fn a_stop_that_came_too_late_to_hold_the_call_is_not_counted() {
    let sandbox = with_rule(NPM);
    let session = in_turn(&sandbox, "s");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "npm ci"}, "tool_use_id": "late"});
    session.hook("PreToolUse", call.clone());
    session.hook("PostToolUse", call);
    session.hook("PostToolBatch", json!({}));
    assert_eq!(counts(&sandbox), json!([0, 0, 0]));
    assert!(is_held(&session, "npm ci"));
}

#[cfg(unix)]
#[test]
fn a_worker_that_was_frozen_counts_no_late_stop_and_knows_of_the_prompt_that_it_missed() {
    use memlamp_tests::{signal, wait_until};

    let sandbox = with_rule(NPM);
    let worker = sandbox.start_worker();
    let [late, told] = ["late", "told"].map(|id| in_turn(&sandbox, id));
    assert!(is_held(&told, "npm ci"));
    signal(worker, "STOP");
    assert!(!is_held(&late, "npm ci"));
    told.prompt("now the otter");
    signal(worker, "CONT");
    wait_until("the spool", || sandbox.log().contains("now the otter"));

    late.stop("Done.");
    assert!(is_held(&told, "npm ci"));
    assert_eq!(counts(&sandbox), json!([2, 1, 0]));
}

#[test]
fn a_message_that_is_typed_during_a_turn_does_not_hide_the_turn_s_edits() {
    let sandbox = with_rule("on: finish, path: 'src/**', unless_ran: pnpm test");
    let session = in_turn(&sandbox, "s");
    session.attempt_bash("touch src/a.ts");
    session.hook("UserPromptSubmit", json!({"prompt": "and be quick"}));
    assert_has!(session.stop("Done.").context(), "before you finish");
}

#[test]
fn a_paused_turn_is_still_guarded_and_leaves_nothing() {
    let sandbox = with_rule(NPM);
    sandbox.run(&["remember", "Test first", "--check", "on: command, match: git push, unless_ran: pnpm test"]);
    let session = in_turn(&sandbox, "s");
    assert!(is_held(&session, "npm ci"));
    sandbox.run(&["pause"]);
    session.stop("Done.");
    session.prompt("a private matter");
    assert!(is_held(&session, "npm install pausedmarker") && !is_held(&session, "git push"));
    sandbox.run(&["resume"]);
    session.stop("Done.");
    session.prompt("carry on");
    assert!(!is_held(&session, "git push"));
    assert_eq!(sandbox.column(&["checks"], "stopped"), ["0", "0"]);
    sandbox.assert_nowhere(&["pausedmarker"]);
}

#[test]
fn what_was_held_is_redacted_follows_a_relink_and_goes_in_a_purge() {
    let sandbox = with_rule(NPM);
    let session = in_turn(&sandbox, "s");
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    assert!(is_held(&session, &format!("npm install heldmarker {secret} # <private>hiddenmarker</private>")));
    session.stop("Done.");
    sandbox.assert_nowhere(&[&secret, "hiddenmarker"]);

    let moved = sandbox.home.join("moved");
    std::fs::rename(&sandbox.repo, &moved).unwrap();
    sandbox.run_in(&moved, &["relink", sandbox.repo.to_str().unwrap(), moved.to_str().unwrap()]);
    assert_has!(sandbox.run_in(&moved, &["checks", "stops"]), "heldmarker");
    sandbox.run_in(&moved, &["purge", "--session", "s", "--yes"]);
    assert_lacks!(sandbox.run_in(&moved, &["checks"]), "heeded");
    sandbox.assert_nowhere(&["heldmarker"]);
}

#[test]
fn one_setting_turns_checks_off_for_a_project() {
    let sandbox = with_rule(NPM);
    let session = in_turn(&sandbox, "s");
    sandbox.run(&["config", "--project", "checks.enabled", "false"]);
    assert!(!is_held(&session, "npm ci"));
    assert_has!(sandbox.run(&["checks"]), "checks.enabled is false");
    sandbox.run(&["config", "--project", "--unset", "checks.enabled"]);
    assert!(is_held(&session, "npm ci"));
}
