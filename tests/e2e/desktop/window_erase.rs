//! The dialog that purges.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Sandbox, Session, assert_has};

use super::learn;

#[test]
fn erasing_says_what_goes_and_stays_by_project_and_can_be_narrowed_to_a_session() {
    let sandbox = Sandbox::new();
    let blog = sandbox.home.join("blog");
    sandbox.create_repo(&blog);
    learn(&sandbox, &sandbox.session("first"), "launch", "The launch is called zebracorn");
    learn(&sandbox, &sandbox.session("second"), "prices", "Prices are kept in cents");
    Session::new(&sandbox, "third", &blog).turn("the blog is about okapis", "Noted.");
    sandbox.settle();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("erase");
    window.shows(".doomed", "blog: 2 log entries of 1 session");
    window.shows(".doomed", "prices.md");

    window.select("Erase from", "Session first");
    window.shows(".spared", "All of blog");
    assert!(window.has(".doomed", "launch.md") && !window.has(".doomed", "prices.md"));
    window.press("Erase for good");
    window.shows(".toast", "and 1 run");
    assert_eq!((sandbox.memory("launch.md"), sandbox.memory("prices.md").is_some()), (None, true));
    assert_has!(sandbox.run(&["log", "--all"]), "okapis");
}
