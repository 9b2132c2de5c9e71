//! The window's Inbox page, and what the other pages show of how memories are used.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Caller, PastSession, Reply, Sandbox, assert_has, wait_until};

#[test]
fn suggestions_are_made_shown_with_their_evidence_edited_dismissed_and_accepted_together() {
    let sandbox = Sandbox::new();
    for session in ["one", "two"] {
        sandbox.session(session).turn("fix it and sign the <b>commit</b>", "Done.");
    }
    sandbox.settle();
    sandbox.api.learner([Reply::write("sign", "feedback", "Sign every commit", "sign the <b>commit</b>")]);
    for (name, text) in [
        ("a", "The parser in `src/a.ts` is slow"),
        ("b", "`src/b.ts` has no tests"),
        ("c", "Ask before `src/c.ts` changes"),
    ] {
        sandbox.write(sandbox.memory_path(&format!("{name}.md")), text);
    }
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("inbox");
    window.shows(".empty", "No suggestions");

    window.press("No thanks");
    window.shows_count(".offer", 0);
    window.press("Learn…");
    window.shows("dialog .plan", "2 prompts of 2 sessions, 1 model call, about $");
    assert!(sandbox.api.from(Caller::Learner).is_empty());
    window.press("Learn");
    window.shows(".suggestion", "You said this in 2 sessions");
    window.shows(".suggestion blockquote", "sign the <b>commit</b>");
    window.shows(".diff ins", "Sign every commit.");
    window.press("Edit: Sign");
    window.fill("sign.md", "Sign with the work key");
    window.press("History");
    window.press("Inbox");
    window.press("Accept: Sign");
    wait_until("the memory", || sandbox.memory("sign.md").as_deref() == Some("Sign with the work key"));
    window.press("Undo");
    wait_until("the undo", || sandbox.memory("sign.md").is_none());

    window.press("Tidy");
    window.shows(".badge", "3");
    window.press("Dismiss: Forget b.md");
    window.shows(".toast", "will not be suggested again");
    window.shows_count(".suggestion", 2);
    window.press("Accept all");
    window.shows(".empty", "No suggestions");
    assert_eq!(sandbox.column(&["list"], "name"), ["b"]);
}

#[test]
fn unused_memories_are_found_and_forgotten_together_and_a_session_shows_what_it_was_given() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Refresh tokens rotate", "--scope", "src/**"]);
    sandbox.run(&["remember", "Staging sleeps overnight"]);
    sandbox.run(&["remember", "Invoices are numbered by year"]);
    let session = sandbox.session("one");
    session.prompt("look at the login code");
    session.before_reading("src/auth.ts");
    session.stop("It is fine.");
    sandbox.settle();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.press("Memories that this session was given");
    window.shows(".given", "refresh-tokens-rotate.md, because its scope covers src/auth.ts");

    window.press("Memories");
    window.click("input", "Tick refresh");
    window.shows(".memory dl", "1 time because its scope covers src/auth.ts");
    window.select("State", "Never used");
    window.shows_count("[role=option]", 2);
    window.click("input", "Tick staging");
    let looks = "return new Set([...document.querySelectorAll('[type=checkbox]')]
        .map((box) => getComputedStyle(box).backgroundColor)).size";
    wait_until("the ticked one to look unlike the other", || window.script(looks) == 2);
    window.press("Tick all");
    window.press("Forget the ticked");
    window.shows(".toast", "Forgot 2 memories");
    assert_has!(sandbox.column(&["list"], "name").join(" "), "refresh-tokens-rotate");
    window.press("Undo");
    window.shows_count("[role=option]", 2);
}

#[test]
fn the_first_launch_offers_to_import_and_learn_as_one_step_with_its_cost() {
    let sandbox = Sandbox::new();
    for session in ["one", "two", "three"] {
        PastSession::new(session, &sandbox.repo).turn("fix it and sign the commit", "Done.").save(&sandbox);
    }
    sandbox.api.learner([Reply::write("sign", "feedback", "Sign every commit", "sign the commit")]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    window.shows(".offer", "Learn from your 3 past sessions");
    window.shows(".offer", "1 model call, about $");
    window.press("Learn from past sessions");
    window.shows("dialog .plan", &sandbox.api.url());
    assert!(sandbox.log().is_empty() && sandbox.api.ours().is_empty());
    window.press("Learn");
    window.shows(".suggestion", "You said this in 3 sessions");
    window.shows_count(".offer", 0);
}

#[test]
fn accept_all_takes_the_edits_that_are_on_the_screen() {
    let sandbox = Sandbox::new();
    for session in ["one", "two"] {
        sandbox.session(session).turn("fix it and sign the commit", "Done.");
    }
    sandbox.settle();
    sandbox.api.learner([Reply::write("sign", "feedback", "Sign every commit", "sign the commit")]);
    sandbox.run(&["learn", "--yes"]);
    sandbox.write(sandbox.memory_path("a.md"), "The parser in `src/a.ts` is slow");
    sandbox.run(&["tidy", "--no-model"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("inbox");
    window.press("Edit: Sign");
    window.fill("sign.md", "Sign with the work key");
    window.press("Accept all");
    window.shows(".empty", "No suggestions");
    assert_eq!(sandbox.memory("sign.md").unwrap(), "Sign with the work key");
}
