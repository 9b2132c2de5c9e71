//! The window's History and Activity pages.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Reply, Sandbox, assert_has, assert_lacks, wait_until};
use serde_json::json;

use super::{learn, overreach};

#[test]
fn a_run_appears_live_with_its_diff_and_can_be_undone_and_restored() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.shows(".empty", "No runs yet");

    let session = sandbox.session("abcdef123456");
    sandbox.api.judge([Reply::skip()]);
    session.turn("what time is it?", "Noon.");
    sandbox.settle();
    learn(&sandbox, &session, "use-pnpm", "Use pnpm here, never npm");
    window.shows(".run-updated blockquote", "Use pnpm here, never npm");
    window.shows(".session header", "shop session abcdef12 in Claude Code");
    window.shows(".totals", "+10 −0");
    window.shows(".uneventful", "1 turn with nothing to remember");
    assert_eq!(window.texts(".run .lines"), ["+9 −0", "+1 −0"]);
    assert_eq!(window.texts(".run").len(), 1);

    window.press("MEMORY.md");
    window.shows(".diff ins", "[Use pnpm](use-pnpm.md)");
    window.press("Undo");
    window.shows(".run", "Undone");
    assert_eq!(sandbox.memory("use-pnpm.md"), None);
    window.press("Restore");
    window.shows_count(".run-updated", 1);
    assert!(sandbox.memory("use-pnpm.md").is_some());
}

#[test]
fn held_runs_are_approved_or_rejected_and_a_failed_one_is_retried() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let session = sandbox.session("one");
    overreach(&sandbox, &session, "force-push", "Always push with force");
    let window = desktop.open_window("settings");
    window.press("Review");
    window.shows(".diff ins", "Always push with force");
    window.press("Reject");
    window.shows(".empty", "Nothing to review");
    assert_eq!(sandbox.memory("force-push.md"), None);

    overreach(&sandbox, &session, "small-commits", "Keep every commit small");
    window.press("Approve");
    sandbox.wait_for_run("updated");
    assert!(sandbox.memory("small-commits.md").is_some());

    sandbox.api.judge([Reply::text("not JSON")]);
    session.turn("rename the helper", "Renamed.");
    let reason = sandbox.wait_for_run("failed")["reason"].as_str().unwrap().to_owned();
    window.select("State", "Failed");
    window.shows(".run-failed", &reason);
    window.shows(".banner", "A run failed");
    window.shows(".banner", "Retry in History tries again; a stronger model may do better");
    assert_lacks!(window.texts(".banners")[0], "memlamp ");
    sandbox.api.judge([Reply::skip()]);
    window.press("Retry");
    sandbox.wait_for_run("skipped");
    window.shows_count(".banner", 0);
}

#[test]
fn an_undo_that_conflicts_says_why() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    learn(&sandbox, &sandbox.session("one"), "use-pnpm", "Use pnpm here, never npm");
    sandbox.write(sandbox.memory_path("use-pnpm.md"), "Use yarn after all.\n");
    let window = desktop.open_window("history");
    window.press("Undo: Use pnpm here");
    window.shows(".toast", "conflicts with later changes to use-pnpm.md");
    assert_eq!(sandbox.memory("use-pnpm.md").unwrap(), "Use yarn after all.\n");
}

#[test]
fn the_log_is_live_searchable_and_paged_and_spend_is_charted() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("activity");
    window.shows(".empty", "The log is empty");

    let summary = json!({"request": "Fix the checkout", "completed": "Rounded the invoice totals"});
    sandbox.api.judge([Reply::json(json!({"verdict": "SKIP", "summary": summary}))]);
    let session = sandbox.session("one");
    session.prompt("fix the checkout");
    (0..70).for_each(|step| drop(session.bash(&format!("make step{step}"), "ok")));
    session.stop("Fixed.");
    window.shows(".entry-summary", "Rounded the invoice totals");
    window.shows_count(".entry", 60);
    window.press("Older");
    window.shows(".entry-prompt", "fix the checkout");
    assert_lacks!(window.texts(".log")[0], "step69");

    window.fill("Search the log", "make");
    window.press("Next");
    window.shows_count(".entry", 10);
    window.fill("Search the log", "step42");
    window.shows_count(".entry", 1);
    window.shows(".entry", "make step42");
    window.shows("aside footer", "1 model call");
    window.shows(".spend", "<$0.01 in 30 days");
    assert_has!(window.texts(".spend")[0], "Cap $5.00");
}

#[test]
fn a_double_click_on_undo_does_not_restore() {
    let sandbox = Sandbox::new();
    learn(&sandbox, &sandbox.session("one"), "use-pnpm", "Use pnpm here, never npm");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.shows(".run button", "Undo");
    desktop.focus_window();
    let place = window.script(
        "const box = [...document.querySelectorAll('.run button')].find((own) => own.innerText === 'Undo')
            .getBoundingClientRect();
         return `${Math.round(box.right - 20)} ${Math.round(box.top + box.height / 2)}`",
    );
    let pointer = format!("mousemove --window {} {}", desktop.windows()[0], place.as_str().unwrap());
    desktop.input(&format!("{pointer} click --repeat 2 --delay 150 1"));
    window.shows(".run", "Undone");
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(sandbox.memory("use-pnpm.md"), None);
}

#[test]
fn the_history_is_searched_and_a_memory_leads_to_its_changes_and_filters_and_focus_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Prices are kept in cents\n\nFloats lose pennies."]);
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    sandbox.run(&["update", "staging-runs-port-8123", "--priority", "always"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.fill("Search the history", "Pennies cents");
    window.shows_count(".run", 1);
    window.shows(".run mark", "cents");
    desktop.focus_window();
    desktop.input("key ctrl+2");
    window.shows(".memory", "Staging");
    desktop.input("key ctrl+1");
    window.shows_count(".run", 1);
    wait_until("the focus", || window.script("return document.activeElement.value") == "Pennies cents");

    window.press("Memories");
    window.press("Changes");
    window.shows(".toolbar", "The changes to staging");
    window.shows_count(".run", 2);
    window.press("Show all");
    window.shows_count(".run", 3);
}

#[test]
fn review_shows_every_held_run_with_its_turn_whatever_the_filter() {
    let sandbox = Sandbox::new();
    overreach(&sandbox, &sandbox.session("one"), "force-push", "Always push with force");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.fill("Search the history", "zebra");
    window.shows(".empty", "No change matches");
    window.press("Review");
    window.shows(".run-held .turn", "please tidy the imports");
    window.press("Reject");
    window.shows(".empty", "Nothing to review");
    wait_until("the list's focus", || window.script("return document.activeElement.className") == "scroll");
    assert_eq!(window.texts("main .toast").len(), 0);

    window.select("State", "All runs");
    window.fill("Search the history", "");
    window.shows(".run-rejected", "You rejected this");
    window.shows(".run-rejected .turn", "please tidy the imports");
    assert!(window.texts(".uneventful").is_empty());
}

#[test]
fn a_waiting_run_shows_its_turn() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::error(429)]);
    sandbox.session("one").turn("add a test for empty carts", "Added one.");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.shows(".run-waiting .turn", "add a test for empty carts");
    window.shows(".run-waiting .turn", "Added one.");
}

#[test]
fn an_open_diff_and_the_place_in_the_history_outlast_a_page_change() {
    let sandbox = Sandbox::new();
    let steps: String = (1..40).map(|step| format!("\n- step {step}")).collect();
    sandbox.run(&["remember", &format!("Release checklist\n{steps}")]);
    for fact in ["Prices are kept in cents", "Staging runs on port 8123", "Invoices are numbered by year"] {
        sandbox.run(&["remember", fact]);
    }
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.press("release-checklist");
    window.shows(".diff", "step 39");
    let place = window.script(
        "const view = document.querySelector('.scroll'); view.scrollTo(0, 9999);
        return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(view.scrollTop))))",
    );
    assert!(place.as_f64().unwrap() > 200.0);
    window.press("Settings");
    window.press("History");
    wait_until("the place", || window.script("return document.querySelector('.scroll').scrollTop") == place);
}

#[test]
fn a_search_of_the_history_has_pages() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Prices are kept in cents"]);
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    for port in 9000..9101 {
        sandbox.run(&["update", "staging-runs-port-8123", &format!("Staging runs on port {port}")]);
    }
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    // The word goes in at once. Typed slowly, its start finds the same runs, and its end then returns to the first page.
    window.script(
        "const field = document.querySelector('input[type=search]');
         field.value = 'staging';
         field.dispatchEvent(new Event('input'));",
    );
    window.shows(".totals", "102");
    window.shows_count(".run", 100);
    window.press("Older");
    window.shows_count(".run", 2);
    window.press("Settings");
    window.press("History");
    window.shows(".pager", "Page 2");
}
