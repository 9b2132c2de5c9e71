//! Every program uses the folders that `init` chose, whatever XDG variables its terminal has.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_tests::{Output, Sandbox, Session, assert_has, program};

const INIT: &[&str] = &["init", "--no-model"];
const RECORD: &str = ".local/state/memlamp/folders.json";
const SNAP: Option<&str> = Some("snap/code/7");

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::bare("home");
    sandbox.environment.remove("MEMLAMP_HOME");
    sandbox
}

/// Moves to a terminal whose XDG folders are under `base`, or to one without the variables.
fn enter_terminal(sandbox: &mut Sandbox, base: Option<&str>) {
    for (name, folder) in [("XDG_CONFIG_HOME", "config"), ("XDG_DATA_HOME", "data")] {
        match base {
            Some(base) => sandbox.environment.insert(name.into(), sandbox.home.join(base).join(folder).into()),
            None => sandbox.environment.remove(name),
        };
    }
}

/// memlamp's files in the home folder, apart from the plugin.
fn own_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = Sandbox::files(&sandbox.home).into_keys().filter(|file| !file.starts_with(&sandbox.config_dir));
    let is_ours = |file: &PathBuf| file.iter().any(|part| Path::new(part).file_stem() == Some("memlamp".as_ref()));
    files.filter(is_ours).collect()
}

fn count(sandbox: &Sandbox, name: &str) -> usize {
    own_files(sandbox).iter().filter(|file| file.ends_with(name)).count()
}

/// An installation with a logged turn and a pattern, and no record, as release 0.1.0 leaves one.
fn install_without_record(sandbox: &Sandbox) {
    sandbox.run(INIT);
    sandbox.set("writer", "agent");
    sandbox.set("privacy.patterns", "ACME-[0-9]+");
    sandbox.session("old").turn("Before the upgrade", "Done");
    fs::remove_file(sandbox.home.join(RECORD)).unwrap();
}

fn stop_worker_without_record(sandbox: &Sandbox) {
    sandbox.run(&["worker", "stop"]);
    fs::remove_file(sandbox.home.join(RECORD)).unwrap();
}

#[track_caller]
fn assert_hook_finds_the_installation(sandbox: &Sandbox) {
    Session::new(sandbox, "new", &sandbox.repo).prompt("After it, ACME-17");
    let log = sandbox.log();
    assert_has!(log, "Before the upgrade");
    assert_has!(log, "After it, [redacted]");
}

#[test]
fn a_pause_and_the_settings_hold_in_every_terminal_and_purge_leaves_nothing() {
    for (first, second) in [(None, SNAP), (Some("xdg"), None), (Some("xdg"), SNAP)] {
        let mut sandbox = sandbox();
        enter_terminal(&mut sandbox, first);
        sandbox.run(INIT);
        sandbox.set("writer", "agent");
        sandbox.run(&["pause"]);
        Output::of(sandbox.command(program("memlamp-tray")).args(["--autostart", "on"]), b"").success();

        enter_terminal(&mut sandbox, second);
        sandbox.run(INIT);
        let session = Session::new(&sandbox, "one", &sandbox.repo);
        session.turn("While paused", "Done");
        sandbox.run(&["resume"]);
        session.turn("Afterwards", "Done");
        session.end();
        assert_eq!(sandbox.run(&["config", "writer"]), "agent\n");

        enter_terminal(&mut sandbox, first);
        let log = sandbox.log();
        assert!(log.contains("Afterwards") && !log.contains("While paused"), "{log}");
        assert_eq!([count(&sandbox, "memlamp.db"), count(&sandbox, "config.toml")], [1, 1]);
        assert!(
            sandbox.home.join(first.map_or(".config".into(), |base| format!("{base}/config"))).join("memlamp").exists()
        );

        enter_terminal(&mut sandbox, second);
        sandbox.run(&["uninstall", "--purge"]);
        assert_eq!(own_files(&sandbox), Vec::<PathBuf>::new());
        assert!(!sandbox.home.join(RECORD).with_file_name("").exists());
    }
}

#[test]
fn memlamp_home_neither_follows_the_record_nor_changes_it() {
    let sandbox = sandbox();
    let elsewhere =
        |arguments| Output::of(sandbox.memlamp(arguments).env("MEMLAMP_HOME", &sandbox.data), b"").success();
    elsewhere(INIT);
    elsewhere(&["pause"]);
    assert_eq!(sandbox.status()["recording"], true);
    assert!(!sandbox.home.join(RECORD).exists());

    sandbox.run(INIT);
    assert_has!(elsewhere(&["status"]), "Paused everywhere");
    elsewhere(&["uninstall", "--purge"]);
    assert!(sandbox.home.join(RECORD).exists());
}

#[test]
fn a_first_init_does_not_choose_the_folder_of_a_snap_s_revision() {
    let mut sandbox = sandbox();
    enter_terminal(&mut sandbox, SNAP);
    sandbox.environment.insert("SNAP_USER_DATA".into(), sandbox.home.join(SNAP.unwrap()).into());
    sandbox.run(INIT);
    assert!(sandbox.home.join(".config/memlamp/config.toml").exists() && !sandbox.home.join("snap").exists());
}

#[test]
fn after_an_upgrade_a_hook_in_another_terminal_finds_folders_in_the_home_folder() {
    for (first, second) in [(None, SNAP), (Some(".xdg/own"), None), (Some(".xdg/own"), SNAP)] {
        let mut sandbox = sandbox();
        enter_terminal(&mut sandbox, first);
        install_without_record(&sandbox);
        stop_worker_without_record(&sandbox);
        // Release 0.1.0 left these wherever a hook ran under other variables.
        let (config, data) =
            if second.is_some() { ("snap/code/7/config", "snap/code/7/data") } else { (".config", ".local/share") };
        sandbox.write(sandbox.home.join(config).join("memlamp/config.toml"), "");
        sandbox.write(sandbox.home.join(data).join("memlamp/db/memlamp.db"), vec![0; 1 << 20]);
        enter_terminal(&mut sandbox, second);
        assert_hook_finds_the_installation(&sandbox);
    }
}

#[test]
fn after_an_upgrade_a_running_worker_leads_to_folders_outside_the_home_folder() {
    let mut sandbox = sandbox();
    enter_terminal(&mut sandbox, Some("../disk"));
    install_without_record(&sandbox);
    enter_terminal(&mut sandbox, SNAP);
    assert_hook_finds_the_installation(&sandbox);
}

#[test]
fn folders_that_a_hook_cannot_find_are_taken_up_by_the_first_program_that_can() {
    for only_config in [false, true] {
        let mut sandbox = sandbox();
        let enter_own_terminal = |sandbox: &mut Sandbox| {
            enter_terminal(sandbox, Some("../disk"));
            if only_config {
                sandbox.environment.remove("XDG_DATA_HOME");
            }
        };
        enter_own_terminal(&mut sandbox);
        install_without_record(&sandbox);
        stop_worker_without_record(&sandbox);
        enter_terminal(&mut sandbox, None);
        sandbox.session("lost").end();
        sandbox.run(&["worker", "stop"]);

        enter_own_terminal(&mut sandbox);
        sandbox.status();
        enter_terminal(&mut sandbox, None);
        assert_hook_finds_the_installation(&sandbox);
    }
}
