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
    window.press("Try on the log");
    window.shows("dialog .error", "Fill in “That starts with”");
    window.fill("That starts with", "npm ");
    window.press("Try on the log");
    window.shows(".check-trial .moments", "npm ci");
    desktop.focus_window();
    desktop.input("key Escape");
    window.shows_count("dialog", 0);
    window.press("Add a check");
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

#[test]
fn the_form_keeps_all_that_it_does_not_change_and_a_broken_check_is_mended_as_text() {
    let sandbox = Sandbox::new();
    let whole = r"{on: finish, path: ['src/**', '*.{ts,js}'], unless_ran: 'pnpm\s+test', unless_asked: 'don''t', enabled: false}";
    let file =
        format!("---\nmetadata:\n  checks:\n    - {whole}\n    - {{on: command, mach: npm}}\n---\nRun the tests.\n");
    sandbox.write(sandbox.memory_path("tests.md"), file);
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.press("Change check 1");
    window.fill("Unless the answer has", "跳过");
    window.press("Save");
    window.shows(".check", "跳过");
    assert_has!(sandbox.memory("tests.md").unwrap(), whole.replace("path:", "unless: '跳过', path:"));

    window.shows(".check-broken", "mach is not a key");
    window.press("Change check 2");
    window.fill("The check, as it stands", "{on: command, match: npm}");
    window.press("Save");
    window.shows(".check-on", "starts with npm");
}

#[test]
fn a_check_from_the_repository_is_shown_as_such_and_is_off_until_it_is_switched_on() {
    let sandbox = Sandbox::new();
    let file = "---\nmetadata:\n  checks:\n    - {on: command, match: 'git push'}\n---\nAsk before pushing.\n";
    sandbox.write(".memlamp/memories/push.md", file);
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.shows(".check-unaccepted", "The repository's");
    window.press("Check 1");
    window.shows_count(".check-on", 1);
    assert_eq!(sandbox.column(&["checks"], "state"), ["on"]);
}
