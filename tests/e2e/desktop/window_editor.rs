//! Adding, reading and editing a memory in the window.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Sandbox, assert_has, wait_until};

const TEXT: &str = "return document.querySelector('dialog textarea').value";

#[test]
fn a_memory_is_added_and_read_as_markdown_that_loads_nothing() {
    let sandbox = Sandbox::new();
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.press("Add a memory");
    window.fill(
        "Text",
        "Deploy in **two** steps\u{E007}- run `make ship`\u{E007}- see [docs](https://docs.test) <b>now</b> ![x](x.png)",
    );
    window.select("Layer", "Guidelines");
    window.press("Save");
    window.shows(".markdown strong", "two");
    assert_eq!(sandbox.column(&["list"], "layer"), ["guidelines"]);
    assert_eq!(window.texts(".markdown li"), ["run make ship", "see docs (https://docs.test) <b>now</b> ![x](x.png)"]);
    assert!(window.texts(".markdown :is(a, b, img)").is_empty());
    window.shows(".memory-text header code", &sandbox.column(&["list"], "name")[0]);

    window.fill("Search", "SHIP");
    window.shows(".markdown code mark", "ship");
}

#[test]
fn a_draft_survives_escape_a_page_change_and_the_loss_of_its_file() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Staging runs on port 8123", "--check", "on: command, match: 'curl :8080'"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.press("Edit");
    window.fill("Text", "Staging moved to port 9000");
    sandbox.run(&["forget", &sandbox.column(&["list"], "name")[0]]);
    window.shows(".empty", "No memories yet");
    assert_eq!(window.script(TEXT), "Staging moved to port 9000");

    desktop.focus_window();
    desktop.input("key Escape");
    window.shows(".banner-draft", "is not saved");
    window.press("Settings");
    window.press("Continue");
    window.press("Save");
    window.press("Save as a new memory");
    window.shows(".toast", "Saved");
    assert_has!(sandbox.run(&["show", &sandbox.column(&["list"], "name")[0]]), "port 9000");
    assert_eq!(sandbox.column(&["checks"], "match"), ["curl :8080"]);
    window.shows_count(".banner-draft, dialog", 0);
}

#[test]
fn closing_the_window_over_a_draft_shows_the_draft_and_a_second_try_closes_it() {
    let sandbox = Sandbox::new();
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.press("Add a memory");
    window.fill("Text", "Half a thought");
    desktop.focus_window();
    desktop.input("key Escape");
    window.shows(".banner-draft", "is not saved");
    window.press("History");
    desktop.input("key alt+F4");
    window.shows("dialog", "close the window again");
    assert_eq!(window.script(TEXT), "Half a thought");
    desktop.close_window();
}

#[test]
fn a_conflict_goes_by_content_and_can_be_compared_reloaded_or_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    let path = sandbox.column(&["list"], "path").remove(0);
    let text = || std::fs::read_to_string(&path).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    let edit_while_writing = |draft: &str, file: &str| {
        window.press("Edit");
        window.fill("Text", draft);
        sandbox.write(&path, file);
        window.press("Save");
    };
    edit_while_writing("Only touched", &text());
    window.shows(".memory .body", "Only touched");

    edit_while_writing("From the window", "From an editor\n");
    window.press("Compare");
    window.shows("[aria-label='In the file'] del", "From an editor");
    window.shows("[aria-label='With your draft'] ins", "From the window");
    assert_eq!((text().as_str(), window.script(TEXT)), ("From an editor\n", "From the window".into()));
    window.press("Reload");
    wait_until("the file's text", || window.script(TEXT) == "From an editor");
    window.press("Cancel");

    edit_while_writing("From the window", "From git\n");
    window.press("Overwrite");
    wait_until("the draft to be written", || text().ends_with("From the window\n"));
}
