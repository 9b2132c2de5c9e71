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
    wait_until("the drafter's call", || sandbox.api.ours().len() == 5);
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

#[test]
fn a_deleted_project_is_not_taken_for_the_repository_around_it() {
    let sandbox = Sandbox::new();
    let inner = sandbox.repo.join("client");
    sandbox.create_repo(&inner);
    sandbox.session("outer").turn("work on the shop", "done");
    Session::new(&sandbox, "inner", &inner).turn("work for the client", "done");
    sandbox.settle();
    sandbox.run(&["worker", "stop"]);
    std::fs::remove_dir_all(&inner).unwrap();

    assert_has!(sandbox.fail(&["purge", "--project", "client"]), inner.display());
    sandbox.run(&["purge", "--project", "client", "--yes"]);
    assert_eq!(sandbox.column(&["log", "--all", "--kind", "prompt"], "text"), ["work on the shop"]);
}

#[test]
fn a_session_is_found_by_the_start_of_its_id_after_its_marker_has_gone_and_never_by_an_empty_one() {
    let sandbox = Sandbox::new();
    sandbox.session("0a1b2c3d-old").turn("an old turn", "done");
    sandbox.settle();
    std::fs::remove_dir_all(sandbox.data.join("sessions")).unwrap();
    sandbox.session("new").turn("a new turn", "done");

    assert_has!(sandbox.fail(&["purge", "--session", "", "--yes"]), "id is empty");
    sandbox.run(&["purge", "--session", "0a1b2c3d", "--yes"]);
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["a new turn"]);
}

#[test]
fn the_quotation_goes_from_an_older_memory_that_was_shared_since() {
    let sandbox = Sandbox::new();
    let header = "---\nname: release\ndescription: How releases go\n---\n";
    sandbox.write(sandbox.memory_path("release.md"), format!("{header}Releases are tagged.\n"));
    let prompt = "the lemurdeal means that releases go out on Mondays";
    let content = format!("{header}Releases are tagged.\nReleases go out on Mondays.\n");
    sandbox.api.judge([Reply::update("the day")]);
    sandbox.api.drafter([Reply::json(json!({"write": [{"name": "release.md", "content": content, "quote": prompt}]}))]);
    sandbox.session("s").turn(prompt, "Noted.");
    assert_eq!(sandbox.settle()[0]["state"], "updated");
    sandbox.run(&["share", "release"]);
    assert_has!(sandbox.run(&["show", "release"]), "lemurdeal");

    sandbox.run(&["purge", "--session", "s", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["lemurdeal", "Mondays"]);
    assert_has!(sandbox.run(&["show", "release"]), "Releases are tagged.");
}

#[test]
fn an_edit_by_hand_after_the_agent_s_write_was_denied_stays() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    sandbox.run(&["remember", "A first fact"]);
    let session = sandbox.session("s");
    session.prompt("save a note");
    session.before("Write", json!({"file_path": sandbox.memory_path("own.md")}));
    session.stop("You did not allow that.");
    std::thread::sleep(std::time::Duration::from_millis(50));
    sandbox.write(sandbox.memory_path("own.md"), "Typed by hand");
    wait_until("the edit's entry", || sandbox.column(&["runs"], "source").contains(&"outside".to_owned()));

    sandbox.run(&["purge", "--session", "s", "--yes"]);
    assert_eq!(sandbox.memory("own.md").unwrap(), "Typed by hand");
}

#[test]
fn a_purge_that_could_not_rewrite_the_database_is_finished_by_the_next() {
    let sandbox = Sandbox::new();
    sandbox.session("s").turn("about the okapideal", "done");
    sandbox.settle();
    let reader = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    assert_has!(sandbox.fail(&["purge", "--all", "--yes"]), "another program has the database open");
    drop(reader);

    assert_has!(sandbox.run(&["purge", "--all"]), "nothing to purge");
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["okapideal"]);
}
