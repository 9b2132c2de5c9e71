//! Which hosts `init` connects, switching one, and what is left after uninstalling.

use std::fs;

use memlamp_tests::{Output, Sandbox, Session, assert_has, assert_lacks, program, wait_until};

use super::INIT;

fn states(sandbox: &Sandbox) -> Vec<String> {
    sandbox.column(&["hosts"], "state")
}

#[test]
fn a_first_init_connects_what_it_finds_and_uninstalling_leaves_nothing() {
    let sandbox = Sandbox::bare("home").with_codex().with_opencode();
    let folders = || [sandbox.codex_dir(), sandbox.opencode_dir()].map(|folder| Sandbox::files(&folder));
    let before = folders();
    let said = sandbox.run(INIT);
    for part in ["Claude Code: Installed", "Codex: Installed", "OpenCode: Installed", "until you trust it"] {
        assert_has!(said, part);
    }
    assert_eq!(states(&sandbox), ["connected", "needs_attention", "connected"]);
    assert_eq!(sandbox.json(INIT)["changed"], false);

    let config = sandbox.codex_dir().join("config.toml");
    let trust = "\n[hooks.state.\"memlamp@memlamp:hooks/hooks.json:stop:0:0\"]\ntrusted_hash = \"sha256:0\"\n";
    sandbox.write(&config, fs::read_to_string(&config).unwrap() + trust);
    assert_eq!(sandbox.json(&["uninstall"])["plugins"].as_array().unwrap().len(), 3);
    assert_eq!(folders(), before);
    assert!(!sandbox.codex_dir().join("plugins").exists() && !sandbox.opencode_dir().join("plugins").exists());
    assert!(!sandbox.data.join("hosts").exists());
}

#[test]
fn a_host_that_comes_later_is_only_offered_and_one_that_is_off_stays_off() {
    let sandbox = Sandbox::new().with_opencode();
    assert_has!(sandbox.run(INIT), "OpenCode was found. To connect it, run `memlamp hosts on opencode`.");
    assert_eq!(states(&sandbox), ["connected", "not_found", "offered"]);
    assert_eq!(sandbox.status()["lamp"], "recording");

    sandbox.run(&["hosts", "on", "OpenCode"]);
    let (claude, opencode) = (sandbox.session("one"), Session::new(&sandbox, "two", &sandbox.repo).in_host("opencode"));
    sandbox.run(&["hosts", "off", "claude-code"]);
    sandbox.run(INIT);
    assert_eq!(states(&sandbox), ["off", "not_found", "connected"]);
    assert!(!sandbox.config_dir.join("skills").exists());
    claude.turn("numbat", "Done");
    opencode.turn("platypus", "Done");
    assert_has!(sandbox.log(), "platypus");
    sandbox.assert_nowhere(&["numbat"]);
    assert_eq!(sandbox.status()["lamp"].as_str().map(|lamp| lamp == "warning"), Some(false));

    let by_agent = Output::of(sandbox.memlamp(&["hosts", "off", "opencode"]).env("CODEX_THREAD_ID", "one"), b"");
    assert_has!(by_agent.errors, "only the user can");
    sandbox.run(&["hosts", "off", "opencode"]);
    assert_has!(sandbox.run(&["status"]), "Not connected to any coding agent");
}

#[test]
fn the_lamp_is_amber_until_codex_s_hooks_are_trusted_and_neither_a_move_nor_a_repair_revokes_that() {
    let sandbox = Sandbox::without_claude_code().with_codex();
    let [old, new] = ["old", "new"].map(|name| sandbox.home.join(name));
    fs::create_dir(&old).unwrap();
    // Copied by a child, since a file that this process has had open may still be busy when it is run.
    Output::of(sandbox.command("cp").args(["memlamp", "memlamp-hook"].map(program)).arg(&old), b"").success();
    Output::of(sandbox.command(old.join("memlamp")).args(INIT), b"").success();
    assert_has!(sandbox.run(&["status"]), "Not connected to Codex");
    assert_has!(Output::of(&mut sandbox.memlamp(&["doctor"]), b"").out, "trust memlamp's hooks when it asks");
    let listed = Output::of(sandbox.command("codex").args(["plugin", "list"]), b"").success();
    assert_has!(listed, "installed, enabled");

    sandbox.trust_codex_hooks();
    wait_until("the lamp to turn green", || sandbox.status()["lamp"] == "recording");
    sandbox.run(&["worker", "stop"]);
    fs::rename(&old, &new).unwrap();
    Output::of(sandbox.command(new.join("memlamp")).arg("status"), b"").success();
    assert_eq!(fs::read_link(sandbox.codex_dir().join("memlamp/bin/memlamp-hook")).unwrap(), new.join("memlamp-hook"));
    sandbox.run(&["init", "--no-model", "--force"]);
    let hooks = sandbox.codex_hooks();
    assert!(hooks.len() == 10 && hooks.iter().all(|hook| hook["trustStatus"] == "trusted"), "{hooks:?}");
    let report = sandbox.run(&["doctor"]);
    assert_has!(report, "Codex 0.177.4 at");
    assert_lacks!(report, "Claude Code");
    assert!(!sandbox.config_dir.join("skills").exists());

    let config = sandbox.codex_dir().join("config.toml");
    let trusted = fs::read_to_string(&config).unwrap();
    sandbox.start_worker();
    sandbox.write(&config, trusted.replace("\"sha256:", "\"sha256:0"));
    assert_has!(Output::of(&mut sandbox.memlamp(&["doctor"]), b"").out, "until you trust it");
    wait_until("the lamp to show stale trust", || sandbox.status()["lamp"] == "warning");
    sandbox.write(&config, trusted);
    assert_eq!(sandbox.status()["lamp"], "recording");
    sandbox.write(&config, fs::read_to_string(&config).unwrap() + "\n[features]\nhooks = false\n");
    assert_has!(sandbox.run(&["hosts"]), "features.hooks is false");
}

#[test]
fn one_host_s_damaged_settings_are_left_alone_and_do_not_hold_up_the_others() {
    let sandbox = Sandbox::bare("home");
    sandbox.write(sandbox.codex_dir().join("config.toml"), "model = ");
    assert_has!(sandbox.run(INIT), "Codex could not be connected");
    assert_eq!(states(&sandbox), ["connected", "needs_attention", "not_found"]);
    assert_eq!(Sandbox::files(&sandbox.codex_dir()).into_values().collect::<Vec<_>>(), [b"model = "]);
    sandbox.write(sandbox.codex_dir().join("config.toml"), "");
    assert_has!(sandbox.run(INIT), "Codex: Installed");
}
