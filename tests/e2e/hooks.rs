//! Hooks never get in the way and lose nothing, whatever their input and whatever state the worker is in.

use std::io::Write;
use std::process::Stdio;

use memlamp_tests::{Output, Sandbox, Session, assert_has, program, wait_until};
use serde_json::json;

#[test]
fn broken_empty_and_unknown_input_exits_0_in_silence() {
    let sandbox = Sandbox::new();
    let inputs: [&[u8]; 8] = [
        b"",
        b"not json: pangolinsecret",
        b"[1, 2]",
        b"{}",
        b"\xff\xfe\x00",
        br#"{"session_id": "s", "hook_event_name": "SomethingNew"}"#,
        br#"{"session_id": "s", "hook_event_name": "PostToolUse"}"#,
        br#"{"session_id": 7, "hook_event_name": "Stop", "prompt": "pangolinsecret"}"#,
    ];
    for input in inputs {
        for mut hook in [sandbox.memlamp(&["hook"]), sandbox.command(program("memlamp-hook"))] {
            let output = Output::of(&mut hook, input);
            assert!(output.succeeded && output.out.is_empty() && output.errors.is_empty(), "{output:?}");
        }
    }
    assert_has!(sandbox.status()["problems"], "is not a hook payload");
    assert_eq!(sandbox.log(), "");
    sandbox.assert_nowhere(&["pangolinsecret"]);
}

#[test]
fn the_first_hook_starts_the_worker_and_every_event_is_a_row() {
    let sandbox = Sandbox::new();
    let session = Session::new(&sandbox, "s", &sandbox.repo);
    session.start("startup");
    wait_until("the worker", || sandbox.status()["worker_pid"].is_u64());
    session.prompt("first");
    session.after(
        "Edit",
        json!({"file_path": sandbox.repo.join("src/auth.ts"), "new_string": "30"}),
        json!({"originalFile": "whole file"}),
    );
    session.failed_bash("ls gone", "no such file");
    session.hook("PreCompact", json!({"trigger": "auto"}));
    session.hook("PostCompact", json!({"compact_summary": "a compaction summary"}));
    session.hook("Interrupt", json!({"source": "user"}));
    session.prompt("<task-notification>done</task-notification>");
    session.hook("StopFailure", json!({"error": "unknown", "last_assistant_message": "API Error"}));
    session.turn("second", "answered");
    session.end();

    let mut kinds = sandbox.column(&["log"], "kind");
    kinds.reverse();
    let expected =
        "session_start prompt tool tool_failure compaction turn_end notification turn_end prompt answer session_end";
    assert_eq!(kinds.join(" "), expected);
    assert_eq!(sandbox.json(&["log", "--kind", "tool"])[0]["files_changed"], json!(["src/auth.ts"]));
    sandbox.settle();
    sandbox.assert_nowhere(&["whole file", "a compaction summary"]);
}

#[test]
fn half_an_emoji_costs_only_itself() {
    let sandbox = Sandbox::new();
    let (mut command, payload) =
        sandbox.session("s").hook_command("UserPromptSubmit", json!({"prompt": "before HALF after"}));
    Output::of(&mut command, payload.replace("HALF", r"\ud83d").as_bytes()).success();
    assert_has!(sandbox.log(), "before \u{fffd}");
}

#[test]
fn twenty_events_a_kill_and_five_more_are_each_logged_once() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for number in 0..25 {
        if number == 20 {
            sandbox.kill_worker();
        }
        session.bash(&format!("step {number}"), "");
    }
    let expected: Vec<_> = (0..25).rev().map(|number| format!("step {number}")).collect();
    assert_eq!(sandbox.column(&["log", "--kind", "tool"], "text"), expected);
}

#[cfg(unix)]
#[test]
fn with_the_worker_frozen_events_are_redacted_spooled_and_counted_once() {
    let sandbox = Sandbox::new();
    let (session, worker) = (sandbox.session("s"), sandbox.start_worker());
    memlamp_tests::signal(worker, "STOP");
    session.prompt("deploy with DB_PASSWORD=swordfish99");
    session.bash("big", &"output ".repeat(200_000));
    let write = session.before("Write", json!({"file_path": sandbox.memory_path("a.md"), "content": "x"}));
    session.stop("done");
    let (spooled, status) = (Sandbox::files(&sandbox.data.join("spool")).len(), sandbox.status());
    let everything = sandbox.kept_and_sent();
    memlamp_tests::signal(worker, "CONT");

    assert_eq!((spooled, write.refusal()), (4, None));
    assert_has!(status["problems"], "does not answer");
    memlamp_tests::assert_lacks!(everything, "swordfish99");
    assert_eq!(sandbox.settle().len(), 1);
    assert_eq!(sandbox.column(&["log"], "kind"), ["answer", "tool", "prompt", "session_start"]);
    assert!(Sandbox::files(&sandbox.data.join("spool")).is_empty());
}

#[cfg(unix)]
#[test]
fn with_the_worker_frozen_each_hook_ends_at_its_deadline() {
    let sandbox = Sandbox::new();
    let (session, worker) = (sandbox.session("s"), sandbox.start_worker());
    memlamp_tests::signal(worker, "STOP");
    let deadlines = [("SessionStart", 1_000), ("UserPromptSubmit", 250), ("Stop", 250)];
    // A busy machine can only add to a wait, so one try that is quick enough shows what the deadline is.
    let kept = deadlines.map(|(event, deadline)| {
        (0..50).any(|_| {
            let _ = std::fs::remove_file(sandbox.data.join("run/worker-away"));
            let start = std::time::Instant::now();
            session.hook(event, json!({"prompt": "some work"}));
            start.elapsed().as_millis() < deadline + 200
        })
    });
    memlamp_tests::signal(worker, "CONT");
    assert_eq!(kept, [true; 3]);
}

#[test]
fn a_hook_whose_client_has_gone_still_exits_0() {
    let sandbox = Sandbox::new();
    let (mut command, payload) = sandbox.session("s").hook_command("SessionStart", json!({"source": "clear"}));
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    drop(hook.stdout.take());
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn of_ten_workers_over_a_stale_socket_and_lock_exactly_one_serves() {
    let sandbox = Sandbox::new();
    sandbox.start_worker();
    sandbox.kill_worker();
    let start = |_| sandbox.memlamp(&["worker"]).stdout(Stdio::null()).spawn().unwrap();
    let mut workers: Vec<_> = (0..10).map(start).collect();
    wait_until("nine workers to give way", || {
        workers.retain_mut(|worker| worker.try_wait().unwrap().is_none_or(|status| !status.success()));
        workers.len() == 1
    });
    assert_eq!(sandbox.start_worker(), u64::from(workers[0].id()));
    sandbox.run(&["worker", "stop"]);
    assert!(workers[0].wait().unwrap().success());
    assert!(sandbox.status()["worker_pid"].is_null());
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_a_hook_starts_inherits_no_key_and_is_not_its_child() {
    let sandbox = Sandbox::new();
    Session::new(&sandbox, "s", &sandbox.repo).start("startup");
    let pid = sandbox.start_worker();
    memlamp_tests::assert_lacks!(std::fs::read_to_string(format!("/proc/{pid}/environ")).unwrap(), "ANTHROPIC");
    let session_of =
        |pid: &str| std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().split(' ').nth(5).unwrap().to_owned();
    assert_ne!(session_of(&pid.to_string()), session_of("self"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_data_folder_too_deep_for_a_socket_s_name_works() {
    let mut sandbox = Sandbox::bare("home");
    sandbox.environment.insert("MEMLAMP_HOME".into(), sandbox.home.join("deep".repeat(40)).into());
    sandbox.session("s").prompt("from far down");
    assert_has!(sandbox.log(), "from far down");
}

#[test]
fn a_payload_past_the_limit_is_refused_and_named() {
    let sandbox = Sandbox::new();
    let (mut command, payload) = sandbox.session("s").hook_command("UserPromptSubmit", json!({"prompt": "HUGE"}));
    assert_eq!(Output::of(&mut command, payload.replace("HUGE", &"x".repeat(65 << 20)).as_bytes()).success(), "");
    assert_has!(sandbox.status()["problems"], "over the limit of 64 MB");
}

#[test]
fn projects_are_told_apart_by_path_and_share_with_their_subfolders() {
    let sandbox = Sandbox::new();
    let [first, second] = ["a/api", "b/api"].map(|name| sandbox.home.join(name));
    for (folder, fact) in [(&first, "First uses Postgres"), (&second, "Second uses SQLite")] {
        sandbox.create_repo(folder);
        sandbox.run_in(folder, &["remember", fact]);
        Session::new(&sandbox, fact, &folder.join("src")).prompt(fact);
    }
    assert_eq!(sandbox.json_in(&first.join("src"), &["list"]).as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json_in(&second, &["log"])[0]["text"], "Second uses SQLite");
    assert_has!(sandbox.fail(&["pause", "--project", "api"]), "could be several projects");
}

#[test]
fn a_repository_cannot_choose_a_folder_outside_it_or_claim_another_project() {
    let sandbox = Sandbox::new();
    let outside = sandbox.home.join("elsewhere");
    sandbox.write(".claude/settings.json", json!({"autoMemoryDirectory": outside}).to_string());
    sandbox.run(&["remember", "Staging is frozen"]);
    assert!(!outside.exists() && sandbox.memory("staging-frozen.md").is_some());

    let archive = sandbox.home.join("archive");
    sandbox.write(archive.join(".git"), "gitdir: fake\n");
    sandbox.write(archive.join("fake/commondir"), sandbox.repo.join(".git").to_str().unwrap());
    sandbox.write(archive.join("fake/gitdir"), archive.join(".git").to_str().unwrap());
    assert_eq!(sandbox.json_in(&archive, &["list"]), json!([]));
}

#[cfg(unix)]
#[test]
fn a_worker_that_does_not_answer_is_not_taken_for_the_end_of_a_problem() {
    let sandbox = Sandbox::new();
    let (worker, session) = (sandbox.start_worker(), sandbox.session("s"));
    let settings = memlamp_core::paths::Paths::under(sandbox.data.clone()).settings();
    sandbox.write(&settings, "writer = \"nobody\"\n");
    memlamp_tests::wait_until("the warning", || session.prompt("go on").message().contains("config.toml"));
    memlamp_tests::signal(worker, "STOP");
    let unanswered = session.prompt("go on");
    memlamp_tests::signal(worker, "CONT");
    assert_eq!(unanswered.message(), "");
    sandbox.write(&settings, "");
    memlamp_tests::wait_until("the news", || session.prompt("go on").message().contains("Recording again"));
}
