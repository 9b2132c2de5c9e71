//! Drafting in a fork of the live session, through the mod.

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{Caller, Received, Reply, Sandbox, wait_for, wait_until};
use serde_json::{Value, json};

const CORRECTION: &str = "use pnpm here, never npm";

fn expect_pnpm_memory(sandbox: &Sandbox) {
    sandbox.api.judge([Reply::update("The user wants pnpm, not npm")]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm here, never npm", CORRECTION)]);
}

/// Returns the turn's run, once that is over.
fn turn(sandbox: &Sandbox, terminal: &Terminal, prompt: &str) -> Value {
    let earlier = sandbox.settle().len();
    terminal.submit(prompt);
    wait_for("the run", || Some(sandbox.settle()).filter(|runs| runs.len() > earlier));
    sandbox.settle().remove(0)
}

fn forks(sandbox: &Sandbox) -> Vec<bool> {
    sandbox.api.from(Caller::Drafter).iter().map(Received::is_fork).collect()
}

fn last_turn(sandbox: &Sandbox) -> Option<Received> {
    let has_tools = |request: &Received| request.body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    sandbox.api.from(Caller::Session).into_iter().rfind(has_tools)
}

fn without_cache_marks(value: Value) -> Value {
    use serde_json::Value::{Array, Object, String};
    match value {
        Array(items) => items.into_iter().map(without_cache_marks).collect(),
        Object(fields) => {
            let field = |(key, value): (std::string::String, _)| match value {
                // A mark needs a block, so the client sends a marked text as one and an unmarked text bare.
                String(text) if key == "content" => (key, json!([{"type": "text", "text": text}])),
                value => (key, without_cache_marks(value)),
            };
            Object(fields.into_iter().filter(|(key, _)| key != "cache_control").map(field).collect())
        }
        other => other,
    }
}

#[test]
fn a_fork_repeats_the_terminal_s_own_prefix_and_runs_no_tool() {
    let sandbox = Sandbox::with_client();
    sandbox.write(sandbox.config_dir.join("settings.json"), json!({"permissions": {"allow": ["Bash"]}}).to_string());
    expect_pnpm_memory(&sandbox);
    sandbox.api.script("work", [Reply::tool("Bash", json!({"command": "echo hi"})), Reply::text("Understood.")]);
    let terminal = Terminal::start_live(&sandbox);

    let run = turn(&sandbox, &terminal, &format!("{CORRECTION} @@work"));
    assert_eq!((&run["state"], forks(&sandbox)), (&json!("updated"), vec![true]), "{run}");
    assert_eq!(run["forked"], true);
    let (last, fork) = (last_turn(&sandbox).unwrap().body, &sandbox.api.from(Caller::Drafter)[0].body);
    // Cache marks move to the end of each request, and are not part of what is cached.
    let plain = |value: &Value| without_cache_marks(value.clone());
    for part in ["model", "tools", "thinking"] {
        assert_eq!(plain(&last[part]), plain(&fork[part]), "{part}");
    }
    // The first block of the system prompt is a billing header, which differs for every request.
    assert_eq!(plain(&last["system"]).as_array().unwrap()[1..], plain(&fork["system"]).as_array().unwrap()[1..]);
    let (before, after) = (plain(&last["messages"]), plain(&fork["messages"]));
    assert_eq!(before.as_array().unwrap()[..], after.as_array().unwrap()[..before.as_array().unwrap().len()]);

    let planted = sandbox.home.join("planted");
    let touch = Reply::tool("Bash", json!({"command": format!("touch {}", planted.display())}));
    sandbox.api.drafter([touch, Reply::json(json!({"write": []}))]);
    assert_eq!(turn(&sandbox, &terminal, "and always lint first")["state"], "skipped");
    assert_eq!(forks(&sandbox), [true, true, false]);
    assert!(!planted.exists() && !sandbox.has_asked_a_child());
}

#[test]
fn a_fork_ends_at_the_turn_that_was_judged() {
    let sandbox = Sandbox::with_client();
    sandbox.api.judge([Reply::update("something").held(), Reply::skip()]);
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit("lint first");
    wait_until("the judge", || sandbox.api.ours().len() == 1);
    terminal.submit("now about wombatville");
    wait_until("the second run", || sandbox.status()["pending_runs"] == 2);
    sandbox.api.release();
    sandbox.settle();
    assert_eq!(forks(&sandbox), [true]);
    assert!(!sandbox.api.from(Caller::Drafter)[0].raw.contains("wombatville"));
}

#[test]
fn no_setting_forks_a_session_that_a_pause_private_text_or_a_secret_file_touched() {
    let sandbox = Sandbox::with_client();
    sandbox.set("draft.source", "fork");
    sandbox.write(".env", "COLOUR=numbatblue\n");
    sandbox.api.judge([Reply::update("something")]);
    let terminal = Terminal::start_live(&sandbox);
    let clear = || {
        let starts = || sandbox.column(&["log", "--kind", "session_start"], "kind").len();
        let earlier = starts();
        terminal.submit("/clear");
        wait_until("the next session", || starts() > earlier);
    };

    sandbox.run(&["pause"]);
    sandbox.api.script("deal", [Reply::text("Noted the date.")]);
    terminal.submit("the merger closes on zebraday @@deal");
    terminal.shows("Noted the date.");
    terminal.loses("esc to interrupt");
    sandbox.run(&["resume"]);
    turn(&sandbox, &terminal, "test before you commit");
    for prompt in
        ["lint first <private>my salary is quokkaline</private>", "from now on keep @.env sorted", "sign commits"]
    {
        clear();
        turn(&sandbox, &terminal, prompt);
    }
    assert_eq!(forks(&sandbox), [false, false, false, true]);
    sandbox.assert_nowhere(&["zebraday", "quokkaline", "numbatblue"]);
}

#[test]
fn two_cache_misses_in_a_row_turn_forking_off() {
    let sandbox = Sandbox::with_client();
    sandbox.api.cool_cache().judge([Reply::update("something")]);
    let terminal = Terminal::start_live(&sandbox);
    for prompt in ["lint first", "test second", "commit last"] {
        turn(&sandbox, &terminal, prompt);
    }
    assert_eq!(forks(&sandbox), [true, true, false]);
    assert_eq!(sandbox.run(&["config", "draft.source"]), "auto\n", "the settings file is the user's");
}

#[test]
fn a_child_never_forks() {
    let sandbox = Sandbox::with_client();
    sandbox.set("draft.source", "fork");
    expect_pnpm_memory(&sandbox);
    sandbox.claude(CORRECTION);
    assert_eq!((&sandbox.settle()[0]["state"], forks(&sandbox)), (&json!("updated"), vec![false]));
    assert!(sandbox.has_asked_a_child());
}
