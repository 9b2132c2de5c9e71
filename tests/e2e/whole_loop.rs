//! From a correction to the next session that knows it, with the real client, panel, mouse and notification daemon.

use memlamp_tests::desktop::{Colours, Desktop};
use memlamp_tests::{Reply, Sandbox, assert_has};
use serde_json::json;

const CORRECTION: &str = "use pnpm here, never npm";

#[test]
fn a_correction_is_saved_announced_and_recalled_and_a_click_pauses() {
    // `memlamp init` installs the plugin, and the tray shows a green lamp.
    let sandbox = Sandbox::with_client();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    lamp.turns(Colours::Green);
    assert_eq!(sandbox.status()["worker_pid"], lamp.process.id());

    // The user corrects the agent, which runs a few tools.
    let read = Reply::tool("Read", json!({"file_path": sandbox.repo.join("src/auth.ts")}));
    sandbox.api.script("work", [read, Reply::tool("Bash", json!({"command": "ls src"})), Reply::text("Switched.")]);
    sandbox.api.judge([Reply::update("The user wants pnpm, not npm"), Reply::skip()]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm here, never npm", CORRECTION)]);
    sandbox.claude(&format!("{CORRECTION} @@work"));

    // The worker writes the memory through the user's own client, and says so.
    let notification = desktop.notification("Memory updated in shop");
    assert_eq!(notification.body, "The user wants pnpm, not npm\n+10 −0 in use-pnpm.md, MEMORY.md");
    assert_has!(sandbox.memory("use-pnpm.md").unwrap(), "Use pnpm here, never npm.");
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "(use-pnpm.md)");
    assert_has!(sandbox.run(&["runs"]), "use-pnpm.md +9 −0");

    // A new session, in a subfolder of a worktree, has it in its first request.
    sandbox.git(&sandbox.repo, &["worktree", "add", "-q", "../feature"]);
    let next = sandbox.run_claude(&mut sandbox.claude_command(&sandbox.home.join("feature/src")), "hello");
    assert_has!(next.requests[0].raw, "Use pnpm here, never npm");
    sandbox.settle();

    // A click turns the lamp red, and nothing of the next turn is kept or sent.
    lamp.click();
    lamp.turns(Colours::Red);
    sandbox.api.script("secret", [Reply::tool("Bash", json!({"command": "echo quokka"})), Reply::text("wombat")]);
    let paused = sandbox.claude("about the numbat @@secret");
    assert_eq!(paused.result, "wombat");

    // Another click turns it green. A recorded turn shows that the worker has had its chance at the paused one.
    lamp.click();
    lamp.turns(Colours::Green);
    sandbox.claude("back to the platypus");
    assert_eq!(sandbox.settle().len(), 3);
    assert_has!(sandbox.kept_and_sent(), "platypus");
    sandbox.assert_nowhere(&["numbat", "quokka", "wombat"]);
}
