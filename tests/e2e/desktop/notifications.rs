//! What the notification daemon is sent, and what its buttons do.

use memlamp_tests::desktop::{Colours, Desktop, Lamp};
use memlamp_tests::{Reply, Sandbox, assert_has, wait_until};

use super::{learn, overreach};

/// With the first launch's notification out of the way.
fn welcomed<'a>(desktop: &'a Desktop) -> Lamp<'a> {
    let lamp = desktop.light_lamp();
    desktop.notification("memlamp is set up");
    desktop.close_notifications();
    lamp
}

fn titles(desktop: &Desktop) -> Vec<String> {
    desktop.notifications().into_iter().skip(1).map(|notification| notification.title).collect()
}

#[test]
fn an_update_is_announced_as_text_and_its_button_undoes_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let _lamp = welcomed(&desktop);
    let session = sandbox.session("one");
    session.turn("what time is it?", "Noon.");
    sandbox.wait_for_run("skipped");
    learn(&sandbox, &session, "no-bold", "Never write <b>bold</b> & such");

    let body = desktop.notification("Memory updated in shop").body;
    assert_eq!(body, "Never write &lt;b&gt;bold&lt;/b&gt; &amp; such\n+10 −0 in no-bold.md, MEMORY.md");
    assert_eq!(titles(&desktop), ["Memory updated in shop"]);
    desktop.press_notification_button();
    sandbox.wait_for_run("undone");
    assert_eq!(sandbox.memory("no-bold.md"), None);
}

#[test]
fn a_burst_becomes_one_whose_button_undoes_the_newest() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let _lamp = welcomed(&desktop);
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    desktop.notification("Memory updated in shop");
    for fact in ["Deploys wait for Monday", "Invoices round half up", "Logs rotate nightly"] {
        sandbox.run(&["remember", fact]);
    }
    assert_has!(desktop.notification("4 memory updates in shop").body, "Logs rotate nightly");
    wait_until("one notification on the screen", || desktop.notifications_on_screen() == 1);
    desktop.press_notification_button();
    assert_has!(sandbox.wait_for_run("undone")["reason"], "Logs rotate nightly");
}

#[test]
fn a_held_run_the_first_failure_and_the_end_of_a_pause_are_announced() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let _lamp = welcomed(&desktop);
    let session = sandbox.session("one");
    overreach(&sandbox, &session, "force-push", "Always push with force");
    desktop.notification("A change in shop waits for your review");
    desktop.press_notification_button();
    desktop.wait_for_window();

    sandbox.api.judge([Reply::text("not JSON")]);
    for prompt in ["once", "twice"] {
        session.turn(prompt, "Done.");
        assert_eq!(sandbox.settle()[0]["state"], "failed");
    }
    sandbox.run(&["pause", "--duration", "1s"]);
    assert_has!(desktop.notification("A timed pause has ended").body, "recording everywhere");
    assert_eq!(titles(&desktop)[1..], ["Memory is not being updated", "A timed pause has ended"]);
}

#[test]
fn each_kind_can_be_switched_off() {
    let sandbox = Sandbox::new();
    for kind in ["updated", "held", "failing", "pause_ended"] {
        sandbox.set(&format!("notifications.{kind}"), "false");
    }
    let desktop = Desktop::start(&sandbox);
    let lamp = welcomed(&desktop);
    let session = sandbox.session("one");
    learn(&sandbox, &session, "use-pnpm", "Use pnpm here, never npm");
    overreach(&sandbox, &session, "force-push", "Always push with force");
    sandbox.api.judge([Reply::text("not JSON")]);
    session.turn("once", "Done.");
    sandbox.wait_for_run("failed");
    sandbox.run(&["pause", "--duration", "1s"]);
    wait_until("the pause to end", || sandbox.status()["recording"] == true);
    lamp.tooltip_says("failed");
    lamp.turns(Colours::GreenAndAmber);

    // Notices arrive in order, so once this one is announced the others have been passed over.
    sandbox.set("notifications.updated", "true");
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    assert_has!(desktop.notification("in shop").body, "Staging");
    assert_eq!(titles(&desktop), ["Memory updated in shop"]);
}
