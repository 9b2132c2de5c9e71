//! Installing, moving or upgrading the program, and uninstalling.

use std::fs;
use std::path::PathBuf;

use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks};
use serde_json::{Value, json};

const INIT: &[&str] = &["init", "--no-model"];

fn plugin_file(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.config_dir.join("skills/memlamp").join(name)
}

fn plugin_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&fs::read(plugin_file(sandbox, name)).unwrap()).unwrap()
}

#[test]
fn installing_twice_and_uninstalling_leaves_the_clients_folders_as_they_were() {
    let sandbox = Sandbox::bare("O'Neil の home");
    sandbox.write(sandbox.config_dir.join("settings.json"), "{ \"model\": \"opus\" }\r\n");
    let (before, work) = (Sandbox::files(&sandbox.config_dir), sandbox.home.join("work"));
    assert_eq!([sandbox.json(INIT), sandbox.json(INIT)].map(|report| report["changed"].clone()), [true, false]);
    Output::of(sandbox.memlamp(INIT).env("CLAUDE_CONFIG_DIR", &work), b"").success();
    sandbox.start_worker();

    let report = sandbox.json(&["uninstall"]);
    assert_eq!((report["plugins"].as_array().unwrap().len(), &report["stopped"]), (2, &json!(true)));
    assert_eq!(Sandbox::files(&sandbox.config_dir), before);
    assert!(!sandbox.config_dir.join("skills").exists() && !work.exists());
    assert_eq!(sandbox.status()["worker_pid"], Value::Null);
    assert_has!(sandbox.run(&["uninstall"]), "The plugin was not installed.");
}

#[cfg(target_os = "linux")]
#[test]
fn uninstalling_removes_the_autostart_entry() {
    let sandbox = Sandbox::new();
    let entries = || Sandbox::files(&sandbox.home.join(".config/autostart")).len();
    Output::of(sandbox.command(memlamp_tests::program("memlamp-tray")).args(["--autostart", "on"]), b"").success();
    assert_eq!(entries(), 1);
    sandbox.run(&["uninstall"]);
    assert_eq!(entries(), 0);
}

#[test]
fn a_session_that_is_still_open_starts_no_worker_after_uninstalling() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("open");
    sandbox.run(&["uninstall"]);
    session.turn("Afterwards", "Answer");
    assert_eq!(sandbox.status()["worker_pid"], Value::Null);
    sandbox.assert_nowhere(&["Afterwards"]);

    sandbox.run(INIT);
    assert_eq!(sandbox.status()["recording"], true);
}

#[test]
fn only_purge_erases_the_log_and_memories_outlast_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.turn("Add coupons", "Done");
    session.end();
    sandbox.settle();
    for place in ["--personal", "--shared", "--global"] {
        sandbox.run(&["remember", place, "Use pnpm"]);
    }
    sandbox.write(sandbox.data.join("mine.txt"), "not memlamp's");
    sandbox.run(&["uninstall"]);
    assert_has!(sandbox.log(), "Add coupons");

    sandbox.run(&["uninstall", "--purge"]);
    let mut left: Vec<_> = sandbox.data.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["memories", "mine.txt"]);
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "Use pnpm");
    assert_eq!(sandbox.column(&["list"], "description"), ["Use pnpm"; 3]);
}

#[test]
fn a_folder_that_is_not_the_plugin_is_neither_overwritten_nor_removed() {
    let sandbox = Sandbox::bare("home");
    sandbox.write(plugin_file(&sandbox, "SKILL.md"), "Mine");
    assert_has!(sandbox.fail(INIT), "is not memlamp's plugin");
    sandbox.run(&["uninstall"]);
    assert_eq!(fs::read_to_string(plugin_file(&sandbox, "SKILL.md")).unwrap(), "Mine");
}

#[cfg(unix)]
#[test]
fn the_plugin_follows_a_program_that_moved_but_not_a_second_copy() {
    let sandbox = Sandbox::bare("home");
    let hooked = || plugin_json(&sandbox, "hooks/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"].clone();
    let [old, new] = ["memlamp", "bin/memlamp"].map(|name| sandbox.home.join("programs").join(name));
    fs::create_dir_all(new.parent().unwrap()).unwrap();
    // Copied by a child, since a file that this process has had open may still be busy when it is run.
    Output::of(sandbox.command("cp").arg(memlamp_tests::program("memlamp")).arg(&old), b"").success();
    Output::of(sandbox.command(&old).args(INIT), b"").success();
    sandbox.status();
    assert_eq!(hooked(), json!(old));

    fs::rename(&old, &new).unwrap();
    Output::of(sandbox.command(&new).arg("status"), b"").success();
    assert_eq!(hooked(), json!(new));

    let small = new.with_file_name("memlamp-hook");
    Output::of(sandbox.command("cp").arg(memlamp_tests::program("memlamp-hook")).arg(&small), b"").success();
    Output::of(sandbox.command(&new).args(INIT), b"").success();
    assert_eq!(hooked(), json!(small));
    fs::remove_file(&small).unwrap();
    Output::of(sandbox.command(&new).arg("status"), b"").success();
    assert_eq!(hooked(), json!(new));
}

#[test]
fn an_upgrade_refreshes_the_plugin_at_its_first_hook_and_an_older_program_leaves_it() {
    let sandbox = Sandbox::new();
    let (manifest, current) = (".claude-plugin/plugin.json", Sandbox::files(&sandbox.config_dir));
    let pretend = |version| {
        sandbox.run(&["worker", "stop"]);
        sandbox.write(plugin_file(&sandbox, manifest), json!({"name": "memlamp", "version": version}).to_string());
        sandbox.write(plugin_file(&sandbox, "hooks/hooks.json"), "{}");
    };
    pretend("0.0.1");
    memlamp_tests::Session::new(&sandbox, "one", &sandbox.repo).start("startup");
    memlamp_tests::wait_until("the plugin to be refreshed", || Sandbox::files(&sandbox.config_dir) == current);

    pretend("999.0.0");
    sandbox.status();
    assert_eq!(plugin_json(&sandbox, manifest)["version"], "999.0.0");
}

#[test]
fn the_man_page_and_completions_cover_the_commands() {
    let sandbox = Sandbox::bare("home");
    let page = sandbox.run(&["man"]);
    for part in [".TH memlamp 1", ".SS import", r"\-\-dry\-run", "MEMLAMP_HOME"] {
        assert_has!(page, part);
    }
    assert_lacks!(page, ".SS completions");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has!(sandbox.run(&["completions", shell]), "relink");
    }
}
