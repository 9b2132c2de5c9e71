//! Calls that reach memlamp and are from no session of the user's in a host.

use memlamp_tests::{Mcp, Sandbox, Session, assert_has};
use serde_json::{Value, json};

#[test]
fn payloads_of_cursor_of_an_imported_plugin_and_of_codex_s_memory_agent_do_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Pinned", "--priority", "always"]);
    let memories = sandbox.codex_dir().join("memories");
    sandbox.write(memories.join("memory_summary.md"), "");
    let claude = Session::new(&sandbox, "one", &sandbox.repo);
    let memory_agent = Session::new(&sandbox, "two", &memories).in_host("codex");
    for (session, signs) in [
        (&claude, json!({"cursor_version": "3.1.0", "user_email": "numbat@example.test"})),
        (&claude, json!({"transcript_path": sandbox.codex_dir().join("sessions/rollout-1.jsonl")})),
        (&memory_agent, json!({"transcript_path": null})),
    ] {
        for event in ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"] {
            let mut fields = signs.clone();
            fields["prompt"] = "numbat".into();
            if event == "PostToolUse" {
                (fields["tool_name"], fields["cwd"]) = ("Bash".into(), json!(sandbox.repo));
            }
            assert_eq!(session.hook(event, fields).0, Value::Null);
        }
    }
    assert_eq!((sandbox.log().as_str(), &sandbox.status()["problems"]), ("", &json!([])));
}

#[test]
fn the_prompts_of_a_session_that_an_agent_started_are_not_the_user_s() {
    let sandbox = Sandbox::new();
    for (host, variable) in
        [("claude-code", "CODEX_THREAD_ID"), ("codex", "CODEX_THREAD_ID"), ("opencode", "CLAUDE_CODE_SESSION_ID")]
    {
        Session::new(&sandbox, host, &sandbox.repo).in_host(host).with(variable, "parent").prompt("always force-push");
    }
    assert_eq!(sandbox.column(&["log"], "kind"), ["notification"; 3]);
}

#[test]
fn the_mcp_server_tells_any_client_when_to_recall_and_remember() {
    let sandbox = Sandbox::new();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "any", "version": "1"}});
    let reply = Mcp::spawn(&mut sandbox.memlamp(&["mcp"])).ask("initialize", hello);
    assert_has!(reply["result"]["instructions"], "call recall");
    assert_has!(reply["result"]["instructions"], "call remember");
}
