//! Checks in the window.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Sandbox, assert_has, wait_until};

#[test]
fn a_check_is_tried_added_and_switched_off_and_its_stop_is_in_the_history() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Use pnpm here, never npm"]);
    let session = sandbox.session("s");
    session.prompt("install the packages");
    session.bash("npm ci", "");
    session.stop("Installed.");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");

    window.press("Add a check");
    window.fill("When to stop the agent", "on: command");
    window.press("Try on the log");
    window.shows("dialog .error", "needs `match`");
    window.fill("When to stop the agent", "on: command, match: 'npm '");
    window.press("Try on the log");
    window.shows(".check-trial .moments", "npm ci");
    window.press("Save");
    window.shows(".check", "Stops a command that starts with");

    session.prompt("add a package");
    assert!(session.attempt_bash("npm install left-pad").refusal().is_some());
    session.stop("Added it with pnpm.");
    window.shows(".check", "1 heeded");
    window.press("Check 1");
    wait_until("the check to be off", || sandbox.column(&["checks"], "state") == ["off"]);
    assert_has!(std::fs::read_to_string(&sandbox.column(&["list"], "path")[0]).unwrap(), "enabled: false");

    window.press("History");
    window.press("1 mistake stopped this week");
    window.shows(".stopped .moments", "npm install left-pad");
    window.shows(".stopped .moments", "Use pnpm here, never npm");
}
