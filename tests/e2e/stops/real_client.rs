//! The whole story, through the real client.

use memlamp_tests::{Reply, assert_has, assert_lacks};

use super::*;

#[test]
fn a_correction_in_one_session_stops_the_command_in_the_next_unless_the_agent_insists() {
    let sandbox = Sandbox::new();
    let correction = "never make lock files with touch, they come from pnpm";
    let content = rule_file("Never touch a lock file", r"on: command, match: 'touch .*\.lock'");
    sandbox.api.judge([Reply::update("Lock files come from pnpm"), Reply::skip()]);
    let write = json!({"name": "locks.md", "content": content, "quote": correction});
    sandbox.api.drafter([Reply::json(json!({"write": [write], "supported": true}))]);
    sandbox.claude(correction);
    assert_eq!(sandbox.settle()[0]["state"], "updated");

    let touch = || Reply::tool("Bash", json!({"command": "cd src && touch a.lock"}));
    sandbox.api.script("heed", [touch(), Reply::text("I will use pnpm.")]);
    let heeding = sandbox.claude("set the project up @@heed");
    assert_lacks!(heeding.requests[0].raw, "held this call");
    for words in ["was not run", "Never touch a lock file", "The user's own words", correction] {
        assert_has!(heeding.requests[1].raw, words);
    }
    assert!(!sandbox.repo.join("src/a.lock").exists());

    sandbox.api.script("insist", [touch(), touch(), Reply::text("Made it.")]);
    let insisting = sandbox.claude("make an empty lock file by hand @@insist");
    assert_eq!(insisting.requests.last().unwrap().raw.matches("held this call").count(), 1);
    assert!(sandbox.repo.join("src/a.lock").exists());
    assert_eq!(counts(&sandbox), json!([2, 1, 1]));
}
