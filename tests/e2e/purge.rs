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
    for part in ["5 log rows of 1 session, and 2 runs", "wombatdeal-", "add --yes"] {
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
