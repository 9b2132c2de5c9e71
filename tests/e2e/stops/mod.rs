//! Checks: an agent is stopped just before it breaks a rule.

mod drafting;
mod evaluating;
mod managing;
#[cfg(unix)]
mod real_client;

use memlamp_tests::{Sandbox, Session};
use serde_json::{Value, json};

const NPM: &str = "on: command, match: 'npm '";

/// A sandbox in which no turn is judged, with the user's rule `use-pnpm`.
fn with_rule(check: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    sandbox.set("hooks.stop.mode", "off");
    sandbox.run(&["remember", "Use pnpm", "--check", check]);
    sandbox
}

fn rule_file(description: &str, check: &str) -> String {
    format!(
        "---\ndescription: {description}\nmetadata:\n  type: feedback\n  checks:\n    - {{{check}}}\n---\n{description}.\n"
    )
}

fn in_turn<'a>(sandbox: &'a Sandbox, id: &str) -> Session<'a> {
    let session = sandbox.session(id);
    session.prompt("carry on");
    session
}

fn is_held(session: &Session, command: &str) -> bool {
    session.attempt_bash(command).refusal().is_some()
}

/// How often the first check stopped the agent, was heeded and was overruled.
fn counts(sandbox: &Sandbox) -> Value {
    let check = &sandbox.json(&["checks"])[0];
    json!([check["stopped"], check["heeded"], check["overruled"]])
}

/// A session in which the agent is stopped and insists. Returns what the user is then told.
fn overrule(sandbox: &Sandbox, id: &str) -> String {
    let session = in_turn(sandbox, id);
    assert!(is_held(&session, "npm ci"), "{id}");
    let second = session.attempt_bash("npm ci");
    assert_eq!(second.refusal(), None);
    second.message().to_owned()
}
