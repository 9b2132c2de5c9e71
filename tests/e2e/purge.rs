//! For the user who forgot to pause.

use memlamp_tests::{Reply, Sandbox, Session, assert_has, wait_until};
use serde_json::json;

fn save(sandbox: &Sandbox, session: &Session, subject: &str) {
    let prompt = format!("from now on the code name is {subject}");
    sandbox.api.judge([Reply::json(json!({"verdict": "UPDATE", "save": subject, "summary": {"request": subject}}))]);
    sandbox.api.drafter([Reply::write(subject, "project", &format!("The code name is {subject}"), &prompt)]);
    session.prompt(&prompt);
    session.after("Edit", json!({"file_path": session.folder.join(format!("{subject}.ts"))}), json!({}));
    session.stop(&format!("Noted: {subject}."));
    assert_eq!(sandbox.settle()[0]["state"], "updated");
}

#[test]
fn a_session_s_text_is_gone_from_every_byte_and_later_changes_stay() {
    let sandbox = Sandbox::new();
    let (kept, forgotten) = (sandbox.session("kept"), sandbox.session("forgotten"));
    save(&sandbox, &kept, "earlier");
    save(&sandbox, &forgotten, "wombatdeal");
    save(&sandbox, &kept, "later");
    sandbox.run(&["update", "wombatdeal", "--priority", "always"]);
    sandbox.run(&["share", "wombatdeal"]);
    assert_has!(sandbox.session("reader").start("clear").context(), "wombatdeal");
    assert_eq!(sandbox.column(&["log", "wombatdeal"], "id").len(), 4);

    let refusal = sandbox.fail(&["purge", "--session", "forgotten"]);
    for part in ["5 log rows of 1 session, and 1 run", "wombatdeal-", "add --yes"] {
        assert_has!(refusal, part);
    }
    assert_has!(sandbox.log(), "wombatdeal");
    sandbox.run(&["purge", "--session", "forgotten", "--yes"]);

    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["wombatdeal"]);
    assert_eq!(sandbox.column(&["list"], "name"), ["later", "earlier"]);
    assert_eq!(sandbox.column(&["log", "later"], "id").len(), 4);
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("MEMORY.md").unwrap(), "- [Earlier](earlier.md) — The code name is earlier\n");
}

#[test]
fn the_last_minutes_go_with_a_run_in_flight_and_the_rest_of_an_open_turn() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    save(&sandbox, &session, "earlier");
    sandbox.run(&["worker", "stop"]);
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    database.execute_batch("UPDATE events SET at = at - 3600000; UPDATE runs SET at = at - 3600000").unwrap();
    drop(database);

    sandbox.api.drafter([Reply::write("stoatdeal", "project", "stoatdeal", "remember the stoatdeal").held()]);
    session.turn("remember the stoatdeal", "OK");
    wait_until("the drafter's call", || sandbox.api.ours().len() == 4);
    session.prompt("more on the stoatdeal");
    sandbox.run(&["purge", "--last", "15m", "--yes"]);
    sandbox.api.release().forget_requests();
    session.stop("The stoatdeal, again.");

    assert_eq!(sandbox.settle().len(), 1);
    assert_has!(sandbox.log(), "the code name is earlier");
    assert_eq!(sandbox.column(&["list"], "name"), ["earlier"]);
    sandbox.assert_nowhere(&["stoatdeal"]);
}

#[test]
fn what_the_user_added_to_a_purged_memory_stays_under_another_name() {
    let sandbox = Sandbox::new();
    save(&sandbox, &sandbox.session("s"), "molerat");
    sandbox.write(sandbox.memory_path("molerat.md"), sandbox.memory("molerat.md").unwrap() + "Lunch is at noon\n");
    wait_until("the edit's entry", || sandbox.column(&["runs"], "id").len() == 2);
    sandbox.run(&["purge", "--session", "s", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["molerat"]);
    assert_eq!(sandbox.column(&["list"], "description"), ["Lunch is at noon"]);
}

#[test]
fn a_project_goes_alone_and_all_leaves_only_what_the_user_saved_by_hand() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    sandbox.run(&["remember", "Typed by hand"]);
    save(&sandbox, &sandbox.session("here"), "shrewone");
    save(&sandbox, &Session::new(&sandbox, "there", &other), "shrewtwo");
    assert_has!(sandbox.fail(&["purge", "--yes"]), "required");

    sandbox.run(&["purge", "--project", "other", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["shrewtwo"]);
    assert_has!(sandbox.log(), "shrewone");
    sandbox.run(&["purge", "--all", "--yes"]);
    sandbox.assert_nowhere(&["shrew"]);
    assert_eq!((sandbox.log().as_str(), sandbox.column(&["list"], "name")), ("", vec!["typed-hand".to_owned()]));
}

#[test]
fn text_that_was_edited_renamed_or_saved_by_the_agent_goes_too_and_the_user_s_own_lines_stay() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    save(&sandbox, &session, "voledeal");
    let edited = sandbox.memory("voledeal.md").unwrap().replace("code name", "new code name") + "A line of my own\n";
    let is_taken_in = |entries| wait_until("the edit's entry", || sandbox.column(&["runs"], "id").len() == entries);
    sandbox.write(sandbox.memory_path("voledeal.md"), edited);
    is_taken_in(2);
    std::fs::rename(sandbox.memory_path("voledeal.md"), sandbox.memory_path("renamed.md")).unwrap();
    is_taken_in(3);

    sandbox.set("writer", "agent");
    session.prompt("save more");
    session.before("Write", json!({"file_path": sandbox.memory_path("own.md")}));
    sandbox.write(sandbox.memory_path("own.md"), "voledeal, written by the agent");
    is_taken_in(4);
    let mut from_its_shell = sandbox.memlamp(&["remember", "voledeal from its shell"]);
    memlamp_tests::Output::of(from_its_shell.env("CLAUDE_CODE_SESSION_ID", "s"), b"").success();
    session.hook("Stop", json!({"background_tasks": [{"id": "task1"}]}));

    sandbox.run(&["purge", "--session", "s", "--yes"]);
    session.turn("something else", "done");
    session.prompt("<task-notification><task-id>task1</task-id>voledeal</task-notification>");
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["voledeal"]);
    assert_has!(sandbox.memory("renamed.md").unwrap(), "A line of my own");

    sandbox.run(&["forget", "renamed"]);
    sandbox.run(&["purge", "--all", "--yes"]);
    sandbox.assert_nowhere(&["A line of my own"]);
}
