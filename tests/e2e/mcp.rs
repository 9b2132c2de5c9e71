//! The MCP server, over its standard streams and through the real client.

use memlamp_tests::{Mcp, Output, Sandbox, Session, assert_has, assert_lacks};
use serde_json::{Value, json};

const TOKENS: &str = "Refresh tokens rotate on every use";

/// The `params` of a call that Claude Code makes for a session, after the session's hook has seen it.
fn announced(session: &Session, tool: &str, arguments: Value) -> Value {
    let (name, id) = (format!("mcp__plugin_memlamp_memlamp__{tool}"), format!("toolu_{}_{tool}", session.id));
    session.hook("PreToolUse", json!({"tool_name": name, "tool_input": arguments, "tool_use_id": id}));
    json!({"name": tool, "arguments": arguments, "_meta": {"claudecode/toolUseId": id}})
}

#[test]
fn five_tools_are_listed_in_under_3_kb_to_old_and_new_clients() {
    let sandbox = Sandbox::bare("home");
    for version in ["2024-11-05", "2025-11-25"] {
        let listed = Mcp::spawn(&mut sandbox.memlamp(&["mcp"])).initialized(version).ask("tools/list", json!({}));
        let names: Vec<_> = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
        assert_eq!(names, ["recall", "remember", "update", "forget", "search"]);
        assert!(listed.to_string().len() < 3_000);
    }
    assert_eq!(Output::of(&mut sandbox.memlamp(&["mcp"]), b"").success(), "");
    assert_eq!(sandbox.status()["worker_pid"], Value::Null);
}

#[test]
fn a_memory_is_saved_recalled_updated_and_forgotten() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    let saved = mcp.call("remember", json!({"text": TOKENS, "why": "reuse signs people out", "scope": ["src/**"]}));
    let name = sandbox.column(&["list"], "name").remove(0);
    assert_has!(saved, format!("Saved [{name}] (personal)"));
    for arguments in [json!({"paths": ["src/auth.ts"]}), json!({"query": "token"}), json!({"ids": [name]})] {
        assert_has!(mcp.call("recall", arguments), "**Why:** reuse signs people out");
    }
    assert_eq!(mcp.call("recall", json!({"paths": "README.md"})), "No memory matches.");

    mcp.call("update", json!({"id": name, "text": "Refresh tokens last a day"}));
    assert_has!(mcp.call("recall", json!({"paths": [sandbox.repo.join("src/auth.ts")]})), "last a day");
    mcp.call("forget", json!({"id": name}));
    assert!(sandbox.column(&["list"], "name").is_empty());
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.column(&["list"], "name"), [name]);
}

#[test]
fn shared_is_chosen_for_each_call() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    assert_has!(mcp.call("remember", json!({"text": TOKENS, "shared": true})), "(shared)");
    assert_eq!(Sandbox::files(&sandbox.repo.join(".memlamp/memories")).len(), 1);
    assert_has!(mcp.call("recall", json!({"query": "tokens"})), "shared in the repository");
    sandbox.set("memories.default_shared", "true");
    assert_has!(mcp.call("remember", json!({"text": "Deploy on Tuesdays"})), "(shared)");
    assert_has!(mcp.call("remember", json!({"text": "My laptop is slow", "shared": false})), "(personal)");
}

#[test]
fn search_gives_lines_then_a_timeline_then_whole_rows() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.prompt("why is the build red?");
    session.bash("make", &format!("{}linker wombatlib not found{}", "compiling ".repeat(60), " done".repeat(60)));
    session.stop("A library is missing.");
    let elsewhere = sandbox.home.join("other");
    sandbox.create_repo(&elsewhere);
    Session::new(&sandbox, "two", &elsewhere).prompt("wombatlib in another project");

    let mut mcp = Mcp::start(&sandbox);
    let hit = mcp.call("search", json!({"query": "wombatlib"}));
    assert_has!(hit, "linker wombatlib not found");
    assert!(hit.lines().count() == 1 && hit.len() < 300, "{hit}");
    let id = hit.split(' ').next().unwrap();
    let timeline = mcp.call("search", json!({"around": id, "limit": 3}));
    assert_eq!(
        timeline.lines().map(|line| line.split(' ').nth(2).unwrap()).collect::<Vec<_>>(),
        ["prompt:", "tool", "answer:"]
    );
    for tool in ["search", "recall"] {
        assert_eq!(mcp.call(tool, json!({"ids": [id]})).matches("compiling").count(), 60);
    }
    assert_eq!(mcp.call("search", json!({"kind": "answer", "since": "1h"})).lines().count(), 1);
}

#[test]
fn every_kind_of_pause_refuses_writes_and_recall_goes_on() {
    let sandbox = Sandbox::new();
    let name = sandbox.json(&["remember", TOKENS])["name"].clone();
    let is_read_only = |mut mcp: Mcp| {
        for tool in ["remember", "update", "forget"] {
            assert_has!(mcp.refusal(tool, json!({"id": name, "text": "okapitown"})), "paused, not saved");
        }
        assert_has!(mcp.call("recall", json!({"query": "tokens narwhalia"})), TOKENS);
    };
    is_read_only(Mcp::spawn(sandbox.memlamp(&["mcp"]).env("MEMLAMP_PAUSED", "1")).initialized("2025-11-25"));
    for pause in [&["pause"][..], &["pause", "--project"]] {
        sandbox.run(pause);
        is_read_only(Mcp::start(&sandbox));
        sandbox.run(&[&["resume"], &pause[1..]].concat());
    }

    let (paused, other) = (sandbox.session("paused"), sandbox.session("other"));
    // The hook refuses a paused session's call by itself, so the pause begins after it.
    let call = announced(&paused, "remember", json!({"text": "okapitown"}));
    sandbox.run(&["pause", "--session", "paused"]);
    let mut mcp = Mcp::start(&sandbox);
    assert_has!(mcp.result(call, true), "paused, not saved");
    assert_has!(mcp.result(announced(&other, "remember", json!({"text": "Deploy on Tuesdays"})), false), "Saved");
    sandbox.assert_nowhere(&["okapitown", "narwhalia"]);
}

#[test]
fn what_recall_returned_is_not_injected_into_that_session_again() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", TOKENS, "--scope", "src/**"]);
    let (asker, other) = (sandbox.session("asker"), sandbox.session("other"));
    assert_has!(Mcp::start(&sandbox).result(announced(&asker, "recall", json!({"query": "tokens"})), false), TOKENS);
    assert_lacks!(asker.before_reading("src/auth.ts").context(), TOKENS);
    assert_has!(other.before_reading("src/auth.ts").context(), TOKENS);
}

#[test]
fn a_reply_stays_small_however_much_matches() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        let text = format!("---\nmetadata:\n  scope: [\"src/**\"]\n---\nFact {number}\n{}", "語 word ".repeat(10_000));
        sandbox.write(sandbox.memory_path(&format!("long-{number}.md")), text);
    }
    let reply = Mcp::start(&sandbox).call("recall", json!({"paths": ["src/auth.ts"]}));
    assert!(reply.len() < 25_000, "{}", reply.len());
    assert_eq!(reply.matches("(The rest is in ").count(), 30);
    assert_has!(reply, "There may be more");
}

#[test]
fn bad_input_is_answered_and_a_dead_worker_is_replaced() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    mcp.send("not json");
    assert_eq!(mcp.ask("tools/call", json!({"name": "purge"}))["error"]["code"], -32602);
    assert_has!(mcp.refusal("recall", json!({"query": "a", "only": "stale"})), "is for the list");
    assert_has!(mcp.refusal("remember", json!({"text": "x", "layer": "misc"})), "area_context");
    assert_has!(mcp.refusal("forget", json!({"id": "no-such-memory"})), "no-such-memory");
    assert_has!(mcp.refusal("search", json!({"file": "../elsewhere"})), "outside the project");
    mcp.refusal("remember", json!({}));
    assert!(mcp.refusal("search", json!({"limit": "x".repeat(100_000)})).len() <= 1_000);

    mcp.call("remember", json!({"text": TOKENS}));
    sandbox.kill_worker();
    assert_has!(mcp.call("recall", json!({"query": "tokens"})), TOKENS);
}

#[cfg(unix)]
#[test]
fn the_real_client_calls_the_tools_without_asking_and_is_not_told_twice() {
    use memlamp_tests::Reply;

    let sandbox = Sandbox::new();
    sandbox.run(&["remember", TOKENS, "--scope", "src/**", "--why", "reuse signs people out"]);
    let ours = |tool: &str, input| Reply::tool(&format!("mcp__plugin_memlamp_memlamp__{tool}"), input);
    let script = [
        ours("recall", json!({"paths": ["src/auth.ts"]})),
        Reply::tool("Read", json!({"file_path": sandbox.repo.join("src/auth.ts")})),
        ours("remember", json!({"text": "Deploys go out on Tuesdays"})),
        Reply::text("Done."),
    ];
    sandbox.api.script("tools", script);

    let run = sandbox.claude("hello @@tools");
    assert_has!(run.requests[1].raw, "reuse signs people out");
    assert_eq!(run.requests.last().unwrap().raw.matches("reuse signs people out").count(), 1);
    assert!(sandbox.column(&["list"], "description").contains(&"Deploys go out on Tuesdays".to_owned()));
}

#[test]
fn after_quit_no_tool_answers_or_starts_a_worker() {
    let sandbox = Sandbox::new();
    sandbox.session("s").turn("some work", "done");
    let mut server = Mcp::start(&sandbox);
    crate::pause_property::quit(&sandbox);
    sandbox.run(&["worker", "stop"]);
    assert_has!(server.refusal("search", json!({"query": "work"})), "memlamp was quit");
    assert!(sandbox.status()["worker_pid"].is_null());
}
