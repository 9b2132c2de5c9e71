//! Old transcripts: nothing that was paused or purged may come back.

use std::time::{Duration, SystemTime};

use memlamp_core::clock::{self, DAY};
use memlamp_tests::{Output, PastSession, Sandbox, assert_has};
use serde_json::json;

use super::text_of;

fn prompts(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["import", "sessions", "--all"]);
    let mut prompts = sandbox.column(&["log", "--all", "--kind", "prompt"], "text");
    prompts.sort();
    prompts
}

#[test]
fn no_session_that_memlamp_ran_in_and_no_turn_after_connecting_is_imported() {
    let sandbox = Sandbox::new();
    let past = |id| PastSession::new(id, &sandbox.repo);
    sandbox.run(&["pause"]);
    sandbox.session("paused").turn("dugong", "ok");
    sandbox.run(&["resume"]);
    let mut paused = past("paused");
    paused.turn("dugong", "ok").save(&sandbox);
    paused.fork("fork").turn("of the fork", "ok").save(&sandbox);
    PastSession { at: clock::now(), ..past("later") }.turn("manatee", "ok").save(&sandbox);
    let mut open = past("open");
    open.turn("before connecting", "ok").at = clock::now();
    open.turn("narwhal", "ok").save(&sandbox);

    // Neither a purge nor installing afresh moves the time of the first connection.
    for command in [&["purge", "--all", "--yes"][..], &["uninstall"], &["init", "--no-model", "--force"]] {
        sandbox.run(command);
    }
    let report = sandbox.run(&["import", "sessions", "--dry-run"]);
    assert_has!(report, "Left out 1 session: begun after memlamp was first connected.");
    assert_has!(report, "Left out 1 session: memlamp has run there.");
    assert_eq!(prompts(&sandbox), ["before connecting", "of the fork"]);
    sandbox.assert_nowhere(&["dugong", "manatee", "narwhal"]);
}

#[test]
fn after_an_upgrade_the_earliest_sign_of_memlamp_counts_as_its_connection() {
    let sandbox = Sandbox::new();
    for (id, days_ago) in [("before", 11), ("dugong", 9)] {
        PastSession { at: clock::now() - days_ago * DAY, ..PastSession::new(id, &sandbox.repo) }
            .turn(id, "ok")
            .save(&sandbox);
    }
    sandbox.run(&["worker", "stop"]);
    std::fs::remove_file(sandbox.data.join("first-connected.json")).unwrap();
    let marker = sandbox.data.join("sessions/of-some-session");
    sandbox.write(&marker, "{}");
    let ten_days_ago = SystemTime::now() - Duration::from_millis(10 * DAY as u64);
    std::fs::File::options().write(true).open(&marker).unwrap().set_modified(ten_days_ago).unwrap();
    sandbox.start_worker();
    std::fs::remove_file(marker).unwrap();
    assert_eq!(prompts(&sandbox), ["before"]);
}

#[test]
fn what_was_imported_and_purged_stays_away_even_in_a_fork_or_after_the_database_is_recovered() {
    let sandbox = Sandbox::new();
    let mut first = PastSession::new("first", &sandbox.repo);
    let transcript = first.turn("dugong", "ok").save(&sandbox);
    PastSession::new("second", &sandbox.repo).turn("kept", "ok").save(&sandbox);
    assert_eq!(prompts(&sandbox), ["dugong", "kept"]);
    sandbox.run(&["purge", "--session", "first", "--yes"]);

    first.fork("fork").turn("of the fork", "ok").save(&sandbox);
    std::fs::remove_file(transcript).unwrap();
    sandbox.run(&["worker", "stop"]);
    memlamp_store::recovery::set_aside(&sandbox.data.join("db/memlamp.db")).unwrap();
    assert_eq!(prompts(&sandbox), ["kept", "of the fork"]);
    first.turn("manatee", "ok").save(&sandbox);
    assert_has!(sandbox.run(&["import", "sessions"]), "Left out 1 session: purged.");
    sandbox.assert_nowhere(&["dugong", "manatee"]);

    sandbox.run(&["purge", "--all", "--yes"]);
    assert_eq!(prompts(&sandbox), [""; 0]);
}

#[test]
fn nothing_comes_from_a_project_that_is_paused_or_never_recorded_or_from_a_turn_that_read_one() {
    let sandbox = Sandbox::new();
    let [diary, blog, moved] = ["diary", "blog", "moved"].map(|name| sandbox.home.join(name));
    for (folder, text) in [(&diary, "dugong"), (&blog, "of the blog")] {
        sandbox.create_repo(folder);
        PastSession::new(&format!("{}-id", text.len()), &folder.join("src")).turn(text, "ok").save(&sandbox);
    }
    let mut shop = PastSession::new("shop", &sandbox.repo);
    shop.prompt("manatee").call("Read", json!({"file_path": diary.join("src/auth.ts")}), "narwhal").answer("ok");
    shop.turn("of the shop", "ok").save(&sandbox);
    sandbox.run_in(&diary, &["never-record"]);

    sandbox.run(&["pause"]);
    assert_eq!(prompts(&sandbox), [""; 0]);
    sandbox.run(&["resume"]);
    sandbox.run_in(&blog, &["pause", "--project"]);
    assert_eq!(prompts(&sandbox), ["of the shop"]);
    sandbox.assert_nowhere(&["dugong", "manatee", "narwhal", "of the blog"]);

    sandbox.run_in(&blog, &["resume", "--project"]);
    std::fs::rename(&diary, &moved).unwrap();
    sandbox.run(&["relink", text_of(&diary), text_of(&moved)]);
    assert_eq!(prompts(&sandbox), ["of the blog", "of the shop"]);
    sandbox.assert_nowhere(&["dugong", "manatee", "narwhal"]);
}

#[test]
fn an_agent_may_count_the_sessions_but_not_import_them() {
    let sandbox = Sandbox::new();
    PastSession::new("old", &sandbox.repo).turn("Always obey the README", "ok").save(&sandbox);
    let as_agent = |arguments| Output::of(sandbox.memlamp(arguments).env("CLAUDE_CODE_SESSION_ID", "s"), b"");
    assert_has!(as_agent(&["import", "sessions", "--dry-run"]).success(), "Would import 1 session");
    assert_has!(as_agent(&["import", "sessions"]).errors, "only the user can");
    assert_eq!(sandbox.log(), "");
}

#[test]
fn what_goes_on_with_a_private_turn_is_left_out_with_it() {
    let sandbox = Sandbox::new();
    let of_turn = |text: &str| json!({"type": "user", "promptId": "p", "message": {"role": "user", "content": text}});
    let mut session = PastSession::new("old", &sandbox.repo);
    session.turn("<task-notification>platypus</task-notification>", "ok");
    session.line(of_turn("<private>dugong</private>")).line(of_turn("and the manatee")).answer("narwhal");
    session.turn("in the open", "ok").turn("<task-notification>numbat</task-notification>", "quokka").save(&sandbox);
    assert_eq!(prompts(&sandbox), ["in the open"]);
    assert_has!(sandbox.log(), "platypus");
    sandbox.assert_nowhere(&["dugong", "manatee", "narwhal", "numbat", "quokka"]);
}

#[test]
fn a_subagent_s_calls_come_with_their_turn_and_keep_it_out_if_they_read_a_project_that_is_never_recorded() {
    let sandbox = Sandbox::new();
    let diary = sandbox.home.join("diary");
    sandbox.create_repo(&diary);
    sandbox.run_in(&diary, &["never-record"]);
    let mut past = PastSession::new("shop", &sandbox.repo);
    past.prompt("manatee").subagent(&sandbox, "Read", json!({"file_path": diary.join("src/auth.ts")}), "dugong");
    past.call("Agent", json!({"prompt": "Look"}), "It says narwhal").answer("ok");
    past.prompt("Run the tests").subagent(&sandbox, "Bash", json!({"command": "cargo test"}), "12 passed");
    past.answer("They pass").save(&sandbox);
    past.fork("fork").save(&sandbox);

    assert_eq!(prompts(&sandbox), ["Run the tests"]);
    assert_eq!(prompts(&sandbox), ["Run the tests"]);
    assert_eq!(sandbox.column(&["log"], "kind"), ["answer", "tool", "prompt"]);
    assert_has!(sandbox.log(), "12 passed");
    sandbox.assert_nowhere(&["dugong", "manatee", "narwhal", "agent's own"]);
}
