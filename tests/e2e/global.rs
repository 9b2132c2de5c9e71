//! Memories for every project: who may make one, and how that is announced.

use memlamp_tests::{Caller, Mcp, Reply, Sandbox, Session, assert_has};
use serde_json::{Value, json};

const SAID: &str = "in all my repos, never sign commits for me";

fn run(sandbox: &Sandbox, session: &Session, name: &str, content: &str, quote: &str, place: Value) -> Value {
    let draft = json!({"write": [{"name": name, "content": content, "quote": quote, "place": place}]});
    sandbox.api.judge([Reply::update("signing")]).drafter([Reply::json(draft)]);
    session.turn(SAID, "The signing key is in the agent.");
    sandbox.settle().into_iter().find(|run| run["source"] == "turn").unwrap()
}

fn place(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.json(&["show", name])["place"].clone()
}

#[test]
fn a_run_makes_a_preference_global_and_says_so_and_a_fact_stays_in_its_project() {
    let sandbox = Sandbox::new();
    let (session, rule) = (sandbox.session("s"), "---\ntype: feedback\n---\nNever sign commits.");
    sandbox.write(sandbox.memory_path("signing.md"), rule);
    let moved = run(&sandbox, &session, "signing.md", rule, SAID, json!("global"));
    assert_eq!((place(&sandbox, "signing"), sandbox.memory("signing.md")), (json!("global"), None));
    assert_has!(sandbox.api.from(Caller::Vetter)[0].text(), "reach=\"every project\"");
    assert_has!(session.prompt("ok").message(), "Updated signing.md for every project");
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    assert_has!(Session::new(&sandbox, "o", &other).start("startup").context(), "Never sign commits");
    sandbox.run(&["undo", &moved["id"].to_string()]);
    assert_eq!(place(&sandbox, "signing"), "personal");

    run(&sandbox, &session, "key.md", "The key is in the agent.", "signing key is in the agent", json!("global"));
    assert_eq!(place(&sandbox, "key"), "personal");
}

#[test]
fn a_run_changes_a_global_memory_only_on_the_user_s_word() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.write(sandbox.data.join("memories/signing.md"), "Commits are signed.\n");
    for (quote, state) in [("signing key is in the agent", "held"), (SAID, "updated")] {
        assert_eq!(run(&sandbox, &session, "signing.md", "Commits are unsigned.", quote, Value::Null)["state"], state);
    }
    assert_has!(sandbox.api.from(Caller::Judge)[0].text(), "signing.md (global): Commits are signed.");
    assert_eq!(sandbox.json(&["show", "signing"])["body"], "Commits are unsigned.");
}

#[test]
fn the_command_moves_a_memory_to_global_and_back() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("brief.md"), "Answer briefly\n");
    assert_has!(sandbox.run(&["update", "brief", "--global", "--priority", "always"]), "every project");
    let memory = sandbox.json(&["show", "brief"]);
    assert_eq!((&memory["place"], &memory["priority"]), (&json!("global"), &json!("always")));
    sandbox.run(&["update", "brief", "--personal"]);
    assert_eq!(sandbox.column(&["list"], "place"), ["personal"]);
}

#[test]
fn an_agent_can_make_a_preference_global_and_a_fact_waits_for_the_user() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    mcp.call("remember", json!({"text": "Answer briefly", "layer": "preferences", "global": true}));
    mcp.call("update", json!({"id": "answer-briefly", "text": "Answer briefly, in one line"}));
    assert_eq!(place(&sandbox, "answer-briefly"), "global");
    for (name, kind, expected) in [("tabs", "user", "global"), ("port", "project", "personal")] {
        sandbox.write(sandbox.memory_path(&format!("{name}.md")), format!("---\ntype: {kind}\n---\nAbout {name}\n"));
        mcp.call("update", json!({"id": name, "global": true}));
        assert_eq!(place(&sandbox, name), expected);
    }
    assert_has!(sandbox.json(&["runs"])[0]["reason"], "would leave its project");
}
