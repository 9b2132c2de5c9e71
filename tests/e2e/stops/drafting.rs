//! The drafter's checks, and rules that the user has to repeat or reverses.

use memlamp_tests::{Caller, Reply, assert_has, assert_lacks};

use super::*;

const CORRECTION: &str = "use pnpm here, never npm";

fn draft(content: &str, quote: &str) -> Reply {
    Reply::json(json!({"write": [{"name": "use-pnpm.md", "content": content, "quote": quote}], "supported": true}))
}

fn plain_rule(description: &str, keys: &str) -> String {
    format!("---\ndescription: {description}\nmetadata:\n  type: feedback\n{keys}---\n{description}.\n")
}

/// Plays a turn in which the user says `words`, and returns its run.
fn correct(sandbox: &Sandbox, session: &Session, words: &str, drafts: impl IntoIterator<Item = Reply>) -> Value {
    sandbox.api.judge([Reply::update("The package manager"), Reply::skip()]).drafter(drafts).forget_requests();
    session.turn(words, "Understood.");
    sandbox.settle().into_iter().find(|run| run["source"] == "turn").unwrap()
}

fn work(session: &Session, command: &str) {
    session.prompt("carry on with the packages");
    session.bash(command, "");
    session.stop("Done.");
}

#[test]
fn the_drafter_sees_its_own_account_s_hits_once_and_revises() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    work(&session, "npm view left-pad");
    work(
        &Session::new(&sandbox, "other", &sandbox.repo).with("ANTHROPIC_API_KEY", "sk-ant-another"),
        "npm run othermarker",
    );
    sandbox.settle();
    let [wide, narrow] =
        [NPM, "on: command, match: 'npm (ci|run)'"].map(|check| rule_file("Use pnpm, never npm", check));
    let run = correct(&sandbox, &session, CORRECTION, [draft(&wide, CORRECTION), draft(&narrow, CORRECTION)]);

    let calls = sandbox.api.from(Caller::Drafter);
    assert_eq!((&run["state"], calls.len()), (&json!("updated"), 2), "{run}");
    assert_has!(calls[1].text(), "fired in 2 of 3 turns");
    assert_has!(calls[1].text(), "npm view left-pad");
    assert_lacks!(calls[1].text(), "othermarker");
    let next = in_turn(&sandbox, "next");
    assert!(!is_held(&next, "npm view left-pad") && is_held(&next, "npm ci"));
}

#[test]
fn a_refused_check_does_not_lose_its_memory() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    (0..20).for_each(|_| work(&session, "git status"));
    sandbox.settle();
    let checks = [NPM, "on: command, match: git", "on: edit, path: 'lib/**'", "on: command, match: '(npm'"];
    let content = rule_file("Use pnpm, never npm", &checks.join("}\n    - {"));
    let run = correct(&sandbox, &session, CORRECTION, [draft(&content, CORRECTION), Reply::error(500)]);
    assert_eq!((&run["state"], sandbox.column(&["checks"], "match")), (&json!("updated"), vec!["npm ".to_owned()]));
    for cause in ["over a third", "fits no known file", "unclosed group"] {
        assert_has!(run["reason"], cause);
    }
}

#[test]
fn a_repeated_rule_is_counted_strengthened_and_never_retired_unasked() {
    let sandbox = Sandbox::new();
    let (session, rule) = (sandbox.session("s"), "Use pnpm, never npm");
    correct(&sandbox, &session, CORRECTION, [draft(&plain_rule(rule, ""), CORRECTION)]);
    assert_has!(sandbox.api.from(Caller::Judge)[0].raw, "had to say again");

    let run = correct(&sandbox, &session, CORRECTION, [draft(&plain_rule(rule, "  repeated: true\n"), CORRECTION)]);
    assert_has!(run["reason"], "You had to repeat use-pnpm.md, so it is now pinned");
    assert_has!(session.prompt("thanks").message(), "You had to repeat use-pnpm.md");
    assert_has!(sandbox.memory("use-pnpm.md").unwrap(), "  repeated: 1\n  priority: always\n");

    let run = correct(&sandbox, &sandbox.session("later"), CORRECTION, [draft(&rule_file(rule, NPM), CORRECTION)]);
    assert_has!(run["reason"], "it now has a check");
    assert_eq!(sandbox.column(&["checks"], "repeated"), ["2"]);
    assert_has!(["1", "2", "3"].map(|id| overrule(&sandbox, id))[2], "Keep it?");
}

#[test]
fn a_reversed_rule_loses_its_check_and_one_that_stands_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("use-pnpm.md"), rule_file("Use pnpm, never npm", NPM));
    let session = sandbox.session("s");
    let words = "use pnpm here, never npm or yarn";
    correct(&sandbox, &session, words, [draft(&plain_rule("Use pnpm, never npm or yarn", ""), words)]);
    assert_eq!(sandbox.column(&["checks"], "state"), ["on"]);

    let unchecked = plain_rule("Use pnpm, never npm or yarn", "  checks: []\n");
    let run = correct(&sandbox, &session, words, [draft(&unchecked, words)]);
    assert_eq!(run["state"], "held");
    assert_has!(run["reason"], "would lose a check");

    let words = "we went back to npm, so stop using pnpm";
    let run = correct(&sandbox, &session, words, [draft(&plain_rule("We went back to npm, not pnpm", ""), words)]);
    assert_eq!((&run["state"], sandbox.json(&["checks"])), (&json!("updated"), json!([])), "{run}");
    assert!(!is_held(&in_turn(&sandbox, "next"), "npm ci"));
}
