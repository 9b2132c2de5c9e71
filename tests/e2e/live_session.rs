//! The live session as the model: calls that go through the mod of the real client, in its terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{API_KEY, Caller, Output, Reply, Sandbox, assert_has, signal, wait_until};
use serde_json::json;

const CORRECTION: &str = "use pnpm here, never npm";
const TOKEN: &str = "made-up-long-lived-token";

fn expect_pnpm_memory(sandbox: &Sandbox, first_verdict: Reply) {
    sandbox.set("draft.source", "log");
    sandbox.api.judge([first_verdict, Reply::update("The user wants pnpm")]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm here, never npm", CORRECTION)]);
}

fn with_token_login() -> Sandbox {
    let mut sandbox = Sandbox::with_client();
    sandbox.environment.remove("ANTHROPIC_API_KEY");
    sandbox.environment.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), TOKEN.into());
    sandbox
}

fn wait_for_judge(sandbox: &Sandbox, calls: usize) {
    wait_until("the judge", || sandbox.api.from(Caller::Judge).len() == calls);
}

#[test]
fn a_live_session_answers_with_no_child_and_its_calls_are_bounded_and_priced() {
    let sandbox = Sandbox::with_client();
    expect_pnpm_memory(&sandbox, Reply::update("The user wants pnpm"));
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(&format!("{CORRECTION}, as @src/auth.ts does"));
    let run = sandbox.wait_for_run("updated");

    assert!(!sandbox.has_asked_a_child());
    let mut cost = 0.0;
    for request in sandbox.api.ours() {
        assert!(request.key == API_KEY && request.body["max_tokens"].as_u64().unwrap() < 20_000);
        assert!(!request.raw.contains("export const ttl") && request.body["tools"].is_null());
        let (input, output) = if request.caller == Caller::Drafter { (2.0, 10.0) } else { (0.1, 0.5) };
        cost += ((request.raw.len() / 4) as f64 * input + 10.0 * output) / 1e6;
    }
    assert!((run["usage"]["cost_usd"].as_f64().unwrap() - cost).abs() < 1e-9, "{run} {cost}");
}

#[test]
fn a_session_that_ends_in_mid_call_leaves_its_run_to_a_child() {
    let sandbox = Sandbox::with_client();
    expect_pnpm_memory(&sandbox, Reply::skip().held());
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(CORRECTION);
    wait_for_judge(&sandbox, 1);
    assert!(!sandbox.has_asked_a_child());
    drop(terminal);
    let run = sandbox.wait_for_run("updated");
    assert!(sandbox.has_asked_a_child());
    assert_eq!(run["usage"]["calls"], sandbox.api.ours().len(), "the call that was cut short counts");
}

#[test]
fn a_mod_that_stops_in_mid_call_leaves_its_run_to_a_child() {
    let sandbox = Sandbox::with_client();
    expect_pnpm_memory(&sandbox, Reply::skip().held());
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(CORRECTION);
    wait_for_judge(&sandbox, 1);
    signal(terminal.model_server().unwrap(), "KILL");
    sandbox.wait_for_run("updated");
    assert!(sandbox.has_asked_a_child());
}

#[test]
fn a_worker_that_restarts_needs_no_key_while_the_session_is_live() {
    let sandbox = Sandbox::with_client();
    expect_pnpm_memory(&sandbox, Reply::skip().held());
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(CORRECTION);
    wait_for_judge(&sandbox, 1);
    sandbox.kill_worker();
    sandbox.wait_for_run("updated");
    assert!(!sandbox.has_asked_a_child());
}

#[test]
fn a_pause_cancels_the_session_s_call() {
    let sandbox = Sandbox::with_client();
    // The client would send a call that is still open again at once.
    expect_pnpm_memory(&sandbox, Reply::Error(529, vec![("retry-after", "0".to_owned())]).held());
    sandbox.api.script("next", [Reply::text("A turn later.")]);
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(CORRECTION);
    wait_for_judge(&sandbox, 1);
    sandbox.run(&["pause"]);
    assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "paused");
    terminal.shows("Memory: paused");
    sandbox.api.release();
    terminal.submit("go on @@next");
    terminal.shows("A turn later.");
    assert_eq!(sandbox.api.ours().len(), 1);

    sandbox.run(&["resume"]);
    sandbox.wait_for_run("updated");
    assert!(!sandbox.has_asked_a_child());
}

#[test]
fn a_token_login_s_run_waits_for_a_session_of_its_project_with_the_same_login() {
    let mut sandbox = with_token_login();
    expect_pnpm_memory(&sandbox, Reply::skip().held());
    let terminal = Terminal::start_live(&sandbox);
    terminal.submit(CORRECTION);
    wait_for_judge(&sandbox, 1);
    drop(terminal);
    assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "needs_session");
    assert_has!(sandbox.run(&["status"]), "CLAUDE_CODE_OAUTH_TOKEN");

    let own = sandbox.environment.clone();
    sandbox.environment.remove("CLAUDE_CODE_OAUTH_TOKEN");
    sandbox.environment.insert("ANTHROPIC_API_KEY".into(), API_KEY.into());
    sandbox.api.whenever("about the weather", Reply::skip());
    let other_account = Terminal::start_live(&sandbox);
    other_account.submit("a word about the weather");
    sandbox.wait_for_run("skipped");
    drop(other_account);
    assert_eq!(sandbox.column(&["runs"], "state"), ["skipped", "waiting"]);

    sandbox.environment = own;
    let _terminal = Terminal::start_live(&sandbox);
    assert_eq!(sandbox.settle()[1]["state"], "updated");
    let mut about_pnpm = sandbox.api.ours().into_iter().filter(|request| !request.raw.contains("about the weather"));
    assert!(about_pnpm.all(|request| request.key.ends_with(TOKEN)) && !sandbox.has_asked_a_child());
    sandbox.assert_nowhere(&[TOKEN]);
}

#[test]
fn a_session_with_no_terminal_serves_while_it_lasts_if_no_child_can() {
    let sandbox = with_token_login();
    expect_pnpm_memory(&sandbox, Reply::update("The user wants pnpm"));
    let mut command = sandbox.command(memlamp_tests::client_program().unwrap());
    command.args(["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]);
    let mut client = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let message = json!({"type": "user", "message": {"role": "user", "content": CORRECTION}});
    writeln!(client.stdin.as_ref().unwrap(), "{message}").unwrap();
    sandbox.wait_for_run("updated");
    assert!(client.wait().unwrap().success() && !sandbox.has_asked_a_child());
}

#[test]
fn the_session_s_model_stands_in_where_there_is_no_haiku() {
    let mut sandbox = Sandbox::with_client();
    sandbox.environment.insert("ANTHROPIC_MODEL".into(), "house-coder".into());
    sandbox.api.whenever(r#""model":"claude-haiku"#, Reply::error(404));
    let terminal = Terminal::start_live(&sandbox);
    for (runs, prompt) in [(1, "explain the cart"), (2, "explain the checkout")] {
        terminal.submit(prompt);
        wait_until("the run", || sandbox.column(&["runs"], "state") == vec!["skipped"; runs]);
    }
    let models: Vec<_> = sandbox.api.ours().into_iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(models[1..], ["house-coder", "house-coder"]);
    assert!(sandbox.status()["today"]["cost_usd"].as_f64().unwrap() > 0.0 && !sandbox.has_asked_a_child());
}

#[test]
fn an_agent_s_command_cannot_take_the_session_s_place() {
    let sandbox = with_token_login();
    sandbox.switch_mod_off();
    sandbox.claude(CORRECTION);
    sandbox.wait_for_run("waiting");

    let line = json!({"command": "env -u CLAUDE_CODE_SESSION_ID memlamp band serve"});
    assert_has!(sandbox.session("s").before("Bash", line).refusal().unwrap(), "only the user");
    let mut as_agent = sandbox.memlamp(&["band", "serve"]);
    assert_has!(Output::of(as_agent.env("CLAUDE_CODE_SESSION_ID", "s"), b"").errors, "only the user");

    // As from a script, which the hook does not read: no session's process is its parent, so it is given nothing.
    let mut stray = sandbox.memlamp(&["band", "serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(stray.stdout.take().unwrap()).lines();
    let first = std::thread::spawn(move || lines.next().unwrap().unwrap());
    wait_until("it to be told that its worker has gone", || {
        sandbox.run(&["retry", &sandbox.wait_for_run("waiting")["id"].to_string()]);
        sandbox.wait_for_run("waiting");
        sandbox.kill_worker();
        first.is_finished()
    });
    assert_eq!(first.join().unwrap(), r#"{"id":null}"#);
    stray.wait().unwrap();
    assert!(sandbox.api.ours().is_empty());
}
