//! What launching `memlamp-tray` does: the first time, a second time, and on desktops that lack something.

use std::fs;

use memlamp_tests::desktop::{Colours, Desktop, Process};
use memlamp_tests::{Output, Sandbox, assert_has, program, wait_for, wait_until};
use serde_json::{Value, json};

const ENTRY: &str = ".config/autostart/memlamp.desktop";

fn check(command: &mut std::process::Command) -> Value {
    serde_json::from_str(&Output::of(command.arg("--check"), b"").success()).unwrap()
}

#[test]
fn the_first_launch_connects_the_client_and_turns_autostart_on_once() {
    let sandbox = Sandbox::bare("home");
    let desktop = Desktop::start(&sandbox);
    let mut lamp = desktop.light_lamp();
    let welcome = desktop.notification("memlamp is set up");
    assert_has!(welcome.body, sandbox.config_dir.join("skills/memlamp").display());
    assert_has!(welcome.body, "starts at login");
    lamp.turns(Colours::Green);
    assert!(lamp.item("Start at login").is_checked);
    let all = json!({"display": true, "tray_host": true, "autostart": true});
    assert_eq!(check(&mut desktop.command(program("memlamp-tray"))), all);

    lamp.choose("Start at login");
    wait_until("the entry to go", || !sandbox.home.join(ENTRY).exists());
    sandbox.run(&["worker", "stop"]);
    assert!(lamp.process.ends_well());
    lamp.turns(Colours::None);
    assert!(!desktop.light_lamp().item("Start at login").is_checked);
}

#[test]
fn the_desktop_can_start_the_autostart_entry_of_an_awkward_path() {
    let mut sandbox = Sandbox::bare("a home");
    let (folder, config) = (sandbox.home.join("My \"Apps\" $HOME"), sandbox.home.join("elsewhere"));
    sandbox.environment.insert("XDG_CONFIG_HOME".to_owned(), config.clone().into());
    fs::create_dir_all(&folder).unwrap();
    fs::copy(program("memlamp-tray"), folder.join("memlamp-tray")).unwrap();
    let autostart = |switch| {
        let mut command = sandbox.command(folder.join("memlamp-tray"));
        command.args(["--autostart", switch]);
        // Another test's child may still hold the copy open for writing, until it has started its own program.
        assert!(wait_for("the copy to be free", || command.status().ok()).success());
    };
    autostart("on");

    let desktop = Desktop::without_panel(&sandbox);
    let entry = config.join("autostart/memlamp.desktop");
    let _login = Process::spawn(desktop.command("gio").arg("launch").arg(&entry).env_remove("MEMLAMP_HOME"));
    let worker = wait_for("the tray's worker", || sandbox.status()["worker_pid"].as_u64());
    assert_eq!(fs::read_link(format!("/proc/{worker}/exe")).unwrap(), folder.join("memlamp-tray"));

    sandbox.write(&entry, fs::read_to_string(&entry).unwrap() + "\nHidden=true\n");
    assert_eq!(check(&mut sandbox.command(program("memlamp-tray")))["autostart"], false);
    autostart("off");
    assert!(!entry.exists() && !sandbox.home.join(ENTRY).exists());
}

#[test]
fn the_tray_takes_over_from_a_headless_worker_and_a_second_launch_opens_the_window() {
    let sandbox = Sandbox::new();
    let headless = sandbox.start_worker();
    let desktop = Desktop::start(&sandbox);
    let mut lamp = desktop.light_lamp();
    assert_ne!(headless, u64::from(lamp.process.id()));
    assert_eq!(sandbox.status()["worker_pid"], lamp.process.id());
    assert!(desktop.windows().is_empty());

    let mut second = desktop.launch(&[]);
    desktop.wait_for_window();
    assert!(desktop.launch(&[]).ends_well());
    assert_eq!((desktop.windows().len(), desktop.tray_icons().len()), (1, 1));

    desktop.input(&format!("windowminimize --sync {}", desktop.windows()[0]));
    wait_until("the window to be minimised", || desktop.windows().is_empty());
    assert!(desktop.launch(&[]).ends_well());
    wait_until("the window to come back", || desktop.windows().len() == 1);

    desktop.close_window();
    assert!(second.ends_well() && lamp.process.is_running());
}

#[test]
fn with_no_tray_host_the_window_opens_and_explains_and_a_late_panel_gets_the_lamp() {
    let sandbox = Sandbox::new();
    let mut desktop = Desktop::without_panel(&sandbox);
    let _tray = desktop.launch(&[]);
    desktop.wait_for_window();
    desktop.close_window();
    desktop.open_window("history").shows(".banner", "This desktop has no tray");

    desktop.start_panel();
    wait_until("the lamp", || desktop.lamp_colours() == Colours::Green);
}

#[test]
fn the_window_closes_when_the_worker_is_stopped_and_starts_no_other() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    Output::of(desktop.command(program("memlamp")).arg("open"), b"").success();
    desktop.wait_for_window();
    assert!(sandbox.status()["worker_pid"].is_u64());

    sandbox.run(&["worker", "stop"]);
    wait_until("the window to close", || desktop.windows().is_empty());
    assert!(sandbox.status()["worker_pid"].is_null());
}

#[test]
fn an_uninstall_ends_the_lamp_and_the_window_and_they_leave_nothing() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let mut lamp = desktop.light_lamp();
    let mut window = desktop.launch(&["--window"]);
    desktop.wait_for_window();

    sandbox.run(&["uninstall", "--purge"]);
    assert!(lamp.process.ends_well() && window.ends_well());
    assert!(!sandbox.home.join(ENTRY).exists());
    assert!(!sandbox.data.exists(), "{:?}", Sandbox::files(&sandbox.data).keys());
}

#[test]
fn with_no_display_it_says_so() {
    let sandbox = Sandbox::bare("home");
    let tray = || {
        let mut command = sandbox.command(program("memlamp-tray"));
        command.env("XDG_RUNTIME_DIR", &sandbox.home);
        command
    };
    for arguments in [&[][..], &["--window"]] {
        let output = Output::of(tray().args(arguments), b"");
        assert!(!output.succeeded);
        assert_has!(output.errors, "there is no display");
    }
    assert_eq!(check(&mut tray()), json!({"display": false, "tray_host": false, "autostart": false}));
    Output::of(tray().args(["--autostart", "off"]), b"").success();
    assert!(!sandbox.data.exists());
}
