//! A model that is logged out, limited, hung or talking nonsense.

use memlamp_tests::{Reply, Sandbox, assert_has};
use serde_json::json;

#[test]
fn nonsense_fails_after_bounded_retries_and_later_runs_go_on() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([
        Reply::text("I think you should save this."),
        Reply::text(""),
        Reply::json(json!({"verdict": "MAYBE"})),
    ]);
    let session = sandbox.session("s");
    session.turn("first piece of work", "done");
    assert_has!(sandbox.wait_for_run("failed")["reason"], "not the agreed JSON: its verdict was neither");
    assert_eq!((sandbox.api.ours().len(), &sandbox.status()["lamp"]), (3, &json!("warning")));
    assert!(sandbox.memory("MEMORY.md").is_none());

    sandbox.api.judge([Reply::skip()]);
    session.turn("second piece of work", "done");
    memlamp_tests::wait_until("both runs to be done", || sandbox.column(&["runs"], "state") == ["skipped", "skipped"]);
    assert_eq!(sandbox.status()["lamp"], "recording");
}

#[test]
fn each_outage_has_its_own_message_and_the_work_drains_afterwards() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for (status, words) in
        [(401, "logged out"), (429, "rate-limited"), (402, "usage limit"), (500, "call failed: HTTP 500")]
    {
        sandbox.api.judge([Reply::error(status)]);
        session.turn("some work", "done");
        let run = sandbox.wait_for_run("waiting");
        assert_has!(run["reason"], words);
        assert_has!(sandbox.status()["problems"][0]["message"], words);
        assert_eq!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal(), None);
        sandbox.api.judge([Reply::skip()]);
        session.turn("a turn that shows the account to work", "done");
        assert!(sandbox.settle().iter().all(|run| run["state"] == "skipped"));
    }
    assert_eq!(sandbox.status()["problems"], json!([]));
    assert!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal().is_some());
}

#[test]
fn an_outage_uses_up_none_of_the_tries_for_bad_replies_and_a_turn_with_no_call_revives_nothing() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::error(429), Reply::text("prose")]);
    let session = sandbox.session("s");
    session.turn("some work", "done");
    sandbox.wait_for_run("failed");
    assert_eq!(sandbox.api.ours().len(), 1 + 3);

    session.turn("ok", "");
    sandbox.settle();
    assert_eq!(sandbox.column(&["runs"], "state"), ["skipped", "failed"]);
    assert_eq!(sandbox.api.ours().len(), 1 + 3);
}

#[test]
fn one_bad_turn_among_several_that_waited_fails_alone() {
    for (reply, obstacle) in
        [(Reply::Refusal, "refused"), (Reply::error(413), "too_large"), (Reply::error(400), "bad_request")]
    {
        let sandbox = Sandbox::new();
        sandbox.api.whenever("the awkward sample", reply);
        sandbox.set("budget.daily_calls", "0");
        let session = sandbox.session("s");
        for prompt in ["explain the cart", "review the awkward sample", "explain the checkout"] {
            session.turn(prompt, "done");
        }
        assert_eq!(sandbox.column(&["runs"], "id").len(), 1);
        sandbox.set("budget.daily_calls", "100");
        // The last turn's working call queues the failed run once more, just after that turn has ended.
        let runs = memlamp_tests::wait_for("the second try to end", || {
            Some(sandbox.settle()).filter(|runs| runs.iter().any(|run| run["state"] == "failed"))
        });
        assert_eq!(runs.iter().map(|run| &run["state"]).collect::<Vec<_>>(), ["skipped", "failed", "skipped"]);
        assert_eq!(runs[1]["obstacle"], obstacle);
        assert!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal().is_some());
    }
}

#[test]
fn a_refused_turn_is_not_sent_again_as_the_context_of_the_next() {
    let sandbox = Sandbox::new();
    sandbox.api.whenever("the awkward sample", Reply::Refusal);
    let session = sandbox.session("s");
    session.turn("review the awkward sample", "I have read the awkward sample");
    sandbox.wait_for_run("failed");
    let rule = "never add a dependency";
    sandbox.api.judge([Reply::update("none")]).drafter([Reply::write("none", "feedback", "Add none", rule)]);
    session.turn(rule, "done");
    sandbox.settle();
    assert_eq!(sandbox.column(&["runs"], "state"), ["updated", "failed"]);
}

#[test]
fn retry_tries_a_run_at_once_although_an_older_one_waits_and_takes_up_a_rejected_one() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::Error(429, vec![("retry-after", "3000".to_owned())]), Reply::skip()]);
    let session = sandbox.session("s");
    session.turn("explain the cart", "done");
    let first = sandbox.wait_for_run("waiting")["id"].to_string();
    // An answered turn would show that the account works, and end the wait.
    session.prompt("explain the checkout");
    session.hook("StopFailure", json!({"error": "rate_limit"}));
    memlamp_tests::wait_until("both to wait", || sandbox.column(&["runs"], "state") == ["waiting", "waiting"]);

    sandbox.run(&["retry", &sandbox.column(&["runs"], "id")[0]]);
    sandbox.wait_for_run("skipped");
    assert_eq!((sandbox.column(&["runs"], "state")[1].as_str(), sandbox.api.ours().len()), ("waiting", 2));

    sandbox.run(&["reject", &first]);
    sandbox.run(&["retry", &first]);
    assert_eq!(sandbox.settle()[1]["reason"], "nothing to remember");
    assert_has!(sandbox.api.ours()[2].text(), "explain the cart");
}

#[test]
fn a_call_that_times_out_is_counted_and_priced() {
    let sandbox = Sandbox::new();
    sandbox.set("runs.timeout_seconds", "1");
    sandbox.api.judge([Reply::skip().held(), Reply::error(413)]);
    sandbox.session("s").turn("some work", "done");
    sandbox.wait_for_run("failed");
    let (today, request) = (sandbox.status()["today"].clone(), sandbox.api.ours().remove(0));
    assert!(today["input_tokens"].as_u64().unwrap() as usize > request.raw.len() / 5, "{today}");
    assert!(today["cost_usd"].as_f64().unwrap() > 0.0 && request.body["max_tokens"] == 8_000);
}

#[cfg(unix)]
mod through_the_client {
    use std::os::unix::fs::PermissionsExt;

    use memlamp_tests::{Session, wait_for, wait_until};

    use super::*;

    #[test]
    fn a_logged_out_client_warns_and_the_work_drains_after_login() {
        let mut sandbox = Sandbox::with_client();
        let key = sandbox.environment.remove("ANTHROPIC_API_KEY").unwrap();
        sandbox.session("s").turn("some work", "done");
        let run = sandbox.wait_for_run("waiting");
        assert_has!(run["reason"], "logged out: Not logged in");
        assert_has!(sandbox.run(&["status"]), "/login");

        sandbox.write(
            sandbox.config_dir.join("settings.json"),
            json!({"env": {"ANTHROPIC_API_KEY": key.to_str()}}).to_string(),
        );
        assert_eq!(
            (&sandbox.settle()[0]["state"], &sandbox.status()["lamp"]),
            (&json!("skipped"), &json!("recording"))
        );
    }

    #[test]
    fn a_refusal_fails_its_own_run_and_is_not_sent_again() {
        let sandbox = Sandbox::with_client();
        sandbox.api.whenever("the awkward sample", Reply::Refusal);
        let session = sandbox.session("s");
        session.turn("review the awkward sample", "done");
        assert_eq!(sandbox.wait_for_run("failed")["obstacle"], "refused");
        let sent = sandbox.api.ours().len();
        session.turn("explain the cart", "done");
        assert_eq!((&sandbox.settle()[0]["state"], sandbox.api.ours().len()), (&json!("skipped"), sent + 1));
    }

    #[test]
    fn a_rate_limit_is_not_left_to_the_client_s_own_minutes_of_retries() {
        let sandbox = Sandbox::with_client();
        sandbox.api.judge([Reply::Error(429, vec![("retry-after", "0".to_owned())])]);
        sandbox.session("s").turn("some work", "done");
        assert_has!(sandbox.wait_for_run("waiting")["reason"], "rate-limited");
        sandbox.api.judge([Reply::skip()]);
        assert_eq!(sandbox.settle()[0]["state"], "skipped");
    }

    #[test]
    fn each_config_folder_uses_its_own_login_whoever_started_the_worker() {
        let mut sandbox = Sandbox::with_client();
        sandbox.start_worker();
        sandbox.environment.remove("ANTHROPIC_API_KEY");
        for name in ["work", "personal"] {
            let config_dir = sandbox.home.join(name);
            sandbox.write(
                config_dir.join("settings.json"),
                json!({"env": {"ANTHROPIC_API_KEY": format!("key-of-{name}")}}).to_string(),
            );
            Session::new(&sandbox, name, &sandbox.repo)
                .with("CLAUDE_CONFIG_DIR", config_dir.to_str().unwrap())
                .turn(&format!("about {name}"), "done");
        }
        sandbox.settle();
        let requests = sandbox.api.from(memlamp_tests::Caller::Judge);
        assert_eq!(requests.len(), 2);
        requests.iter().for_each(|request| assert_has!(request.text(), request.key.replace("key-of-", "about ")));
    }

    #[test]
    fn after_a_restart_a_run_waits_for_its_own_key_and_takes_no_other() {
        let sandbox = Sandbox::with_client();
        sandbox.api.judge([Reply::skip().held()]);
        sandbox.session("s").turn("some work", "done");
        wait_until("the call", || sandbox.api.ours().len() == 1);
        sandbox.kill_worker();
        sandbox.api.release();
        sandbox.start_worker();
        Session::new(&sandbox, "other", &sandbox.repo).with("ANTHROPIC_API_KEY", "another-account").start("startup");
        assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "no_secret");

        sandbox.session("same-account");
        assert_eq!(sandbox.settle()[0]["state"], "skipped");
        assert!(sandbox.api.ours().iter().all(|request| request.key == memlamp_tests::API_KEY));
    }

    #[test]
    fn twenty_runs_have_no_tools_leave_no_transcript_and_are_not_logged_as_sessions() {
        let sandbox = Sandbox::with_client();
        let sessions: Vec<_> =
            (0..20).map(|number| Session::new(&sandbox, &format!("s{number}"), &sandbox.repo)).collect();
        sandbox.start_worker();
        sessions.iter().for_each(|session| drop(session.turn("read @src/auth.ts", "done")));
        assert!(sandbox.settle().iter().all(|run| run["state"] == "skipped"));
        assert_eq!((sandbox.api.received().len(), sandbox.log().lines().count()), (20, 40));
        assert!(sandbox.api.received().iter().all(|request| !request.raw.contains("export const ttl")));
        assert!(
            sandbox.api.received().iter().all(|request| request.body["tools"].as_array().is_none_or(Vec::is_empty))
        );
        assert!(Sandbox::files(&sandbox.config_dir.join("projects")).is_empty());
    }

    #[test]
    fn a_hung_child_and_its_own_children_end_at_the_timeout_and_with_the_worker() {
        let mut sandbox = Sandbox::with_client();
        let (program, pids) = (sandbox.home.join("bin/claude"), sandbox.home.join("pids"));
        sandbox.write(&program, format!("#!/bin/sh\nsleep 600 &\necho $$ $! >> '{}'\nwait\n", pids.display()));
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        sandbox
            .environment
            .insert("PATH".into(), format!("{}:/usr/bin:/bin", sandbox.home.join("bin").display()).into());
        let started = |count: usize| {
            let read =
                || Some(std::fs::read_to_string(&pids).ok()?.split_whitespace().map(str::to_owned).collect::<Vec<_>>());
            wait_for("the child", || read().filter(|pids| pids.len() >= 2 * count))
        };
        let is_gone = |pid: &String| {
            let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
            state.is_empty() || state.starts_with(b"Z")
        };

        sandbox.set("runs.timeout_seconds", "1");
        let session = sandbox.session("s");
        session.turn("some work", "done");
        let run = sandbox.wait_for_run("failed");
        assert_has!(run["reason"], "hung and timed out");
        wait_until("the children to end", || started(3).iter().all(is_gone));

        sandbox.set("runs.timeout_seconds", "600");
        sandbox.run(&["retry", &run["id"].to_string()]);
        assert!(!started(4).iter().all(is_gone));
        sandbox.kill_worker();
        wait_until("the children to end", || started(4).iter().all(is_gone));
    }

    #[test]
    fn with_no_client_the_work_waits_and_says_so() {
        let mut sandbox = Sandbox::with_client();
        sandbox.environment.insert("PATH".into(), "".into());
        sandbox.session("s").turn("some work", "done");
        let run = sandbox.wait_for_run("waiting");
        assert_has!(run["reason"], "program was not found: Claude Code");
        sandbox.run(&["reject", &run["id"].to_string()]);
        assert_eq!(sandbox.status()["problems"], json!([]));
    }
}
