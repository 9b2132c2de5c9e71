//! The mod in the real client's terminal: the band, the pane and `/memlamp`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{Caller, Reply, Sandbox, assert_has, assert_lacks, wait_for, wait_until};
use serde_json::json;

const CORRECTION: &str = "use pnpm here, never npm";

fn pnpm_draft() -> Reply {
    Reply::write("use-pnpm", "feedback", "Use pnpm here, never npm", CORRECTION)
}

#[test]
fn the_band_follows_a_run_and_its_pane_undoes_it() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::update("The user wants pnpm"), Reply::skip()]).drafter([pnpm_draft().held()]);
    let terminal = Terminal::start(&sandbox);

    terminal.submit(CORRECTION);
    terminal.shows("Memory: updating  The user wants pnpm");
    sandbox.api.release();
    terminal.shows("Memory: updated");
    terminal.shows("use-pnpm.md +9 −0  MEMORY.md +1 −0");

    terminal.click("[ Open ]");
    terminal.shows("This session  1 update +10 −0");
    terminal.click("[ Undo ]");
    terminal.shows("This session  0 updates +0 −0");
    assert_eq!(sandbox.memory("use-pnpm.md"), None);

    terminal.shows("Memory: undone");
    terminal.click("[ Hide ]");
    terminal.loses("Memory: undone");
    sandbox.run(&["pause"]);
    terminal.shows("Memory: paused");
}

#[test]
fn the_band_works_by_keyboard() {
    let sandbox = Sandbox::new();
    sandbox.run(&["pause"]);
    let terminal = Terminal::start(&sandbox);
    terminal.shows("Memory: paused");
    terminal.press(&["C-x", "Tab"]);
    wait_until("Enter to open the pane", || {
        terminal.press(&["Enter"]);
        terminal.screen().contains("No runs yet")
    });
}

#[test]
fn a_pause_typed_in_mid_turn_acts_at_once() {
    let sandbox = Sandbox::new();
    sandbox.api.script("slow", [Reply::text("The answer names zebracorn.").held()]);
    let terminal = Terminal::start(&sandbox);
    terminal.submit("think hard @@slow");
    wait_for("the turn to be under way", || sandbox.api.from(Caller::Session).pop());

    terminal.submit("/memlamp pause --session");
    terminal.shows("Memory: paused");
    assert_eq!(sandbox.status()["pauses"].as_array().unwrap().len(), 1);
    assert_lacks!(terminal.screen(), "zebracorn");
    sandbox.api.release();
    terminal.shows("zebracorn");

    terminal.submit("/memlamp resume --session");
    terminal.loses("Memory: paused");
    sandbox.settle();
    sandbox.assert_nowhere(&["zebracorn"]);
}

#[test]
fn a_bare_command_opens_the_pane_of_the_session_that_follows_a_clear() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::update("The user wants pnpm"), Reply::skip()]).drafter([pnpm_draft()]);
    let terminal = Terminal::start(&sandbox);
    terminal.submit(CORRECTION);
    terminal.shows("Memory: updated");

    terminal.submit("/clear");
    terminal.loses("Memory: updated");
    terminal.submit("hello again");
    wait_for("the second run", || sandbox.settle().get(1).cloned());
    terminal.submit("/memlamp ");
    terminal.shows("1 turn with nothing to remember");
    terminal.shows("This session  0 updates");
}

#[test]
fn the_client_s_instruction_to_write_memory_is_replaced() {
    let sandbox = Sandbox::new();
    let system_prompt = || sandbox.claude("hello").requests[0].body["system"].to_string();
    let ours = system_prompt();
    assert_has!(ours, "memlamp writes these files for you");
    assert_has!(ours, sandbox.memory_path("").to_str().unwrap().trim_end_matches('/'));
    assert_lacks!(ours, "frontmatter");

    sandbox.set("writer", "agent");
    assert_has!(system_prompt(), "use memlamp's tools");

    sandbox.switch_mod_off();
    assert_has!(system_prompt(), "frontmatter");
}

#[test]
fn without_the_mod_one_line_reports_the_last_run() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::update("The user wants pnpm"), Reply::skip()]).drafter([pnpm_draft()]);
    sandbox.switch_mod_off();
    let terminal = Terminal::start(&sandbox);
    terminal.submit(CORRECTION);
    sandbox.wait_for_run("updated");

    terminal.submit("thanks");
    terminal.shows("Updated use-pnpm.md (+10 −0)");
    assert_lacks!(terminal.screen(), "Memory: updated");
    terminal.submit("/memlamp pause");
    terminal.shows("Recording is paused everywhere");
    assert_eq!(sandbox.status()["recording"], json!(false));
}

#[test]
fn the_pane_keeps_an_update_however_many_turns_were_skipped_since() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::update("The user wants pnpm"), Reply::skip()]).drafter([pnpm_draft()]);
    let session = sandbox.session("s");
    for prompt in std::iter::once(CORRECTION).chain(["thanks"; 45]) {
        session.turn(prompt, "OK");
        sandbox.settle();
    }
    let mut band = sandbox.memlamp(&["band", "watch", "s"]).stdout(Stdio::piped()).spawn().unwrap();
    let frame = BufReader::new(band.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    band.kill().and_then(|()| band.wait()).unwrap();
    assert_has!(frame, "45 turns with nothing to remember");
    assert_has!(frame, "The user wants pnpm");
}
