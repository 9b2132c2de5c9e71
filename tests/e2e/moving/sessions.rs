//! Old transcripts: what goes into the log, and that it goes there once.

use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, ImportSessions};
use memlamp_tests::{PastSession, Sandbox, assert_has};
use serde_json::{Value, json};

use super::TOKEN;

/// Each row's session, kind and text, oldest first.
fn rows(sandbox: &Sandbox) -> Vec<String> {
    let rows = sandbox.json(&["log", "--all", "--limit", "100000"]);
    let line = |row: &Value| ["session", "kind", "text"].map(|key| row[key].as_str().unwrap()).join(" ");
    rows.as_array().unwrap().iter().rev().map(line).collect()
}

#[test]
fn a_transcript_is_logged_with_its_dialog_words_and_dates_redacted_and_with_no_run() {
    let sandbox = Sandbox::new();
    let mut session = PastSession::new("old", &sandbox.repo);
    let began = session.at;
    session.prompt(&format!("Deploy with {TOKEN}<private>dugong</private>"));
    session.refused("npm install", "use pnpm here");
    session.line(json!({"type": "of-the-future", "message": 7}));
    session.call("Read", json!({"file_path": sandbox.repo.join(".env")}), "PORT=narwhal").answer("Deployed.");
    session.prompt("<private>manatee</private>").answer("About the manatee").prompt("One that was never answered");
    let file = session.save(&sandbox);
    sandbox.write(&file, format!("\u{feff}{}{{\"half", std::fs::read_to_string(&file).unwrap().replace('\n', "\r\n")));
    PastSession::new("other", &sandbox.home.join("blog")).turn("Of the blog", "Yes").save(&sandbox);

    assert_has!(
        sandbox.run(&["import", "sessions", "--dry-run"]),
        "Would import 1 session with 2 turns, as 6 log rows."
    );
    assert_eq!(sandbox.log(), "");
    let report = sandbox.json(&["import", "sessions"]);
    assert_eq!([&report["sessions"], &report["prompts"], &report["log_rows"]], [1, 3, 6]);
    let logged = rows(&sandbox);
    assert_eq!(
        logged[..3],
        ["old prompt Deploy with [redacted]", "old refusal npm install", "old prompt use pnpm here"]
    );
    assert_eq!(logged[4..], ["old answer Deployed.", "old prompt One that was never answered"]);
    let found = &sandbox.json(&["log", "deploy", "--kind", "prompt"])[0];
    assert_eq!((&found["at"], &found["host"]), (&json!(began), &json!("claude-code")));
    sandbox.assert_nowhere(&[&TOKEN[4..], "dugong", "narwhal", "manatee"]);

    assert_has!(sandbox.run(&["import", "sessions", "--all"]), "Left out 1 session: imported before.");
    assert_eq!(rows(&sandbox).len(), 8);
    sandbox.run(&["worker", "stop"]);
    assert_eq!((sandbox.settle().len(), sandbox.api.received().len()), (0, 0));
}

#[test]
fn a_turn_comes_once_across_forks_and_a_session_that_went_on_brings_the_rest() {
    let sandbox = Sandbox::new();
    let mut first = PastSession::new("z-first", &sandbox.repo);
    first.turn("one", "1");
    first.fork("a-fork").turn("two", "2").save(&sandbox);
    let mut resumed = first.fork("b-resumed");
    (resumed.lines, resumed.at) = (first.lines.clone(), resumed.at + 60_000);
    resumed.prompt("three").save(&sandbox);
    first.save(&sandbox);

    assert_eq!(sandbox.json(&["import", "sessions", "--dry-run"])["turns"], 3);
    sandbox.run(&["import", "sessions"]);
    resumed.answer("3").turn("one", "1").save(&sandbox);
    assert_eq!(sandbox.json(&["import", "sessions"])["log_rows"], 3);
    let expected = "z-first prompt one|z-first answer 1|a-fork prompt two|a-fork answer 2|\
        b-resumed prompt three|b-resumed answer 3|b-resumed prompt one|b-resumed answer 1";
    assert_eq!(rows(&sandbox).join("|"), expected);
}

#[test]
fn an_import_that_is_killed_goes_on_where_it_was_while_hooks_are_logged() {
    const SESSIONS: usize = 40;
    let sandbox = Sandbox::new();
    for number in 0..SESSIONS {
        let mut session = PastSession::new(&format!("s{number}"), &sandbox.repo);
        session.prompt("Look around");
        for step in 0..48 {
            session.call("Bash", json!({"command": format!("ls {step}")}), &"a line of output\n".repeat(100));
        }
        session.answer("Done").save(&sandbox);
    }
    sandbox.start_worker();
    let live = sandbox.session("live");
    let client = Client::new(&Paths::under(sandbox.data.clone()));
    std::thread::scope(|scope| {
        scope.spawn(|| client.call(ImportSessions::default()));
        memlamp_tests::wait_until("the first rows", || sandbox.run(&["log", "--limit", "50"]).contains("ls "));
        live.prompt("Typed meanwhile");
        sandbox.kill_worker();
    });
    sandbox.run(&["import", "sessions"]);
    let logged = rows(&sandbox);
    assert_eq!(logged.iter().filter(|row| row.starts_with('s')).count(), SESSIONS * 50);
    assert_eq!(logged.iter().collect::<std::collections::HashSet<_>>().len(), logged.len());
    assert_eq!(logged.last().unwrap(), "live prompt Typed meanwhile");
}

#[cfg(unix)]
#[test]
fn the_real_client_s_sessions_are_imported_unless_memlamp_ran_in_them() {
    let sandbox = Sandbox::bare("home");
    let first = sandbox.claude("Tell me of the axolotl");
    let mut fork = sandbox.claude_command(&sandbox.repo);
    sandbox.run_claude(fork.args(["--resume", &first.session, "--fork-session"]), "And of the quokka");
    sandbox.run(&["init", "--no-model"]);
    sandbox.run(&["pause"]);
    sandbox.claude("And of the dugong");
    // This leaves no trace of the connection but that in the transcript.
    sandbox.run(&["uninstall", "--purge"]);
    sandbox.run(&["init", "--no-model"]);

    sandbox.run(&["import", "sessions"]);
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["And of the quokka", "Tell me of the axolotl"]);
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "session")[1], first.session);
}
