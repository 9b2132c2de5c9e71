//! The lamp's states, its tooltip and its menu.

use memlamp_tests::desktop::{Colours, Desktop};
use memlamp_tests::{Reply, Sandbox, assert_has, wait_until};

use super::{learn, overreach};

#[test]
fn the_lamp_shows_each_state_and_the_tooltip_its_cause() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    lamp.turns(Colours::Green);
    lamp.tooltip_says("Recording\nClick to pause.");

    sandbox.api.judge([Reply::skip().held()]);
    let session = sandbox.session("one");
    session.turn("what time is it?", "Noon.");
    lamp.turns(Colours::GreenAndBlue);
    sandbox.api.release();
    lamp.turns(Colours::Green);

    sandbox.run(&["pause", "--project", "--reason", "<b>client</b> & co"]);
    lamp.turns(Colours::GreenAndRed);
    lamp.tooltip_says("paused in project shop (&lt;b&gt;client&lt;/b&gt; &amp; co)");
    lamp.item("Recording is paused in project shop (<b>client</b> & co)");

    sandbox.run(&["pause", "--duration", "30d"]);
    lamp.turns(Colours::Red);
    lamp.tooltip_says(" left. Click to resume.");
    lamp.click();
    lamp.turns(Colours::GreenAndRed);

    sandbox.run(&["resume", "--all"]);
    overreach(&sandbox, &session, "force-push", "Always push with force");
    lamp.turns(Colours::GreenAndAmber);
    lamp.tooltip_says("1 run is held for your review");
}

#[test]
fn the_lamp_is_amber_while_the_client_has_the_plugin_off() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    sandbox.session("one");
    for file in [sandbox.config_dir.join("settings.json"), sandbox.repo.join(".claude/settings.local.json")] {
        lamp.turns(Colours::Green);
        sandbox.write(&file, r#"{"enabledPlugins": {"memlamp@skills-dir": false}}"#);
        lamp.turns(Colours::GreenAndAmber);
        lamp.tooltip_says("The plugin is disabled");
        sandbox.write(&file, "{}");
    }
    lamp.turns(Colours::Green);
}

#[test]
fn the_menu_pauses_for_a_while_and_by_project() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    let minutes = |pause: &serde_json::Value| {
        (pause["end"].as_i64().unwrap() - pause["start"].as_i64().unwrap() + 30_000) / 60_000
    };
    let pause_after = |choice: &str| {
        lamp.choose(choice);
        lamp.turns(Colours::Red);
        let pause = sandbox.status()["pauses"][0].clone();
        lamp.choose("Resume recording");
        lamp.turns(Colours::Green);
        lamp.item("Pause recording");
        pause
    };
    assert_eq!(minutes(&pause_after("For 15 minutes")), 15);
    assert_eq!(minutes(&pause_after("For an hour")), 60);
    assert_eq!(pause_after("Until tomorrow")["end"].as_i64().unwrap() % 86_400_000, 0);

    sandbox.session("one").prompt("hello");
    lamp.choose("shop");
    wait_until("the project's mark", || lamp.item("shop").is_checked && sandbox.status()["recording"] == false);
    lamp.item("Recording is paused in project shop");
    lamp.choose("shop");
    lamp.turns(Colours::Green);

    let never = || lamp.menu().into_iter().rfind(|item| item.label == "shop").unwrap();
    lamp.choose_item(never);
    wait_until("the setting's mark", || never().is_checked && sandbox.status()["recording"] == false);
    lamp.turns(Colours::Green);
}

#[test]
fn a_right_click_opens_the_menu_and_the_keyboard_chooses_from_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    lamp.open_menu();
    desktop.input("key Down key Return");
    lamp.turns(Colours::Red);
}

#[test]
fn a_middle_click_switches_too() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    desktop.input("mousemove 16 16 click 2 mousemove 640 780");
    lamp.turns(Colours::Red);
}

#[test]
fn the_menu_undoes_the_last_update_and_leads_to_held_runs() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    let session = sandbox.session("one");
    learn(&sandbox, &session, "snake-case", "Name files in snake_case");
    // An underscore is doubled so that the panel does not take it for a shortcut key.
    lamp.item("shop: Name files in snake__case");
    lamp.choose("Undo the last update (+10 −0)");
    sandbox.wait_for_run("undone");
    assert_eq!(sandbox.memory("snake-case.md"), None);
    lamp.item("No updates yet");

    overreach(&sandbox, &session, "force-push", "Always push with force");
    let window = desktop.open_window("settings");
    lamp.choose("Review 1 held run");
    window.shows(".run", "Held for your review");
    assert_eq!(window.texts(".run").len(), 1);
    assert_eq!(desktop.windows().len(), 1);
}

#[test]
fn erasing_the_last_minutes_asks_first() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    learn(&sandbox, &sandbox.session("one"), "launch", "The launch is called zebracorn");
    let window = desktop.open_window("history");

    lamp.choose("Erase the last 15 minutes");
    window.shows("dialog", "launch.md");
    window.press("Cancel");
    window.shows_count("dialog", 0);
    assert_has!(sandbox.log(), "zebracorn");

    lamp.choose("Erase the last 15 minutes");
    window.press("Erase for good");
    window.shows(".toast", "and 1 run");
    window.shows(".empty", "No runs yet");
    assert_eq!((sandbox.log(), sandbox.memory("launch.md")), (String::new(), None));
}

#[test]
fn quit_stops_recording_until_the_next_launch_and_closes_the_window() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let mut lamp = desktop.light_lamp();
    lamp.choose("History");
    desktop.wait_for_window();

    lamp.choose("Quit");
    assert!(lamp.process.ends_well());
    wait_until("the window to close", || desktop.windows().is_empty());
    lamp.turns(Colours::None);
    let status = sandbox.status();
    assert_eq!((status["lamp"].as_str(), status["worker_pid"].as_u64()), (Some("quit"), None));

    desktop.light_lamp().turns(Colours::Green);
}
