//! `memlamp doctor`.

use std::fs;

use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks, signal};
use serde_json::{Value, json};

/// Each check as `outcome name: finding remedy`. The exit code must agree with them.
fn doctor(sandbox: &Sandbox) -> String {
    let output = Output::of(&mut sandbox.memlamp(&["doctor", "--json"]), b"");
    let report: Value = serde_json::from_str(&output.out).unwrap();
    let checks = report["checks"].as_array().unwrap();
    assert_eq!(output.succeeded, checks.iter().all(|check| check["outcome"] != "failed"));
    assert_eq!(report["ok"], output.succeeded);
    let line = |check: &Value| {
        assert_eq!(check["outcome"] == "ok", check["remedy"].is_null(), "{check}");
        let [outcome, name, finding, remedy] =
            ["outcome", "name", "finding", "remedy"].map(|key| check[key].as_str().unwrap_or_default());
        format!("{outcome} {name}: {finding} {remedy}\n")
    };
    checks.iter().map(line).collect()
}

#[test]
fn a_sound_installation_passes_and_the_check_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let report = doctor(&sandbox);
    assert_lacks!(report, "failed");
    assert_lacks!(report, "older than");
    for name in ["client", "plugin", "worker", "database", "hook", "memory folder", "models", "tray"] {
        assert_has!(report, format!("ok {name}:"));
    }
    assert_has!(report, "warning embedding model: it is missing");
    assert_eq!((sandbox.log().as_str(), sandbox.settle().len()), ("", 0));
    sandbox.assert_nowhere(&["memlamp-doctor"]);
    assert!(sandbox.api.received().is_empty());
}

#[test]
fn a_missing_broken_or_old_client_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.insert("PATH".into(), sandbox.home.clone().into());
    assert_has!(doctor(&sandbox), "failed client: Claude Code was not found");
    for (script, finding) in
        [("echo '2.0.1 (Claude Code)'", "is older than"), ("echo broken >&2; exit 3", "does not run")]
    {
        // Written by a child, since a file that this process has had open may still be busy when it is run.
        let write = format!("printf '#!/bin/sh\\n%s\\n' \"{script}\" > ~/claude && /bin/chmod +x ~/claude");
        Output::of(sandbox.command("/bin/sh").args(["-c", &write]), b"").success();
        assert_has!(doctor(&sandbox), finding);
    }
}

#[test]
fn a_client_that_is_not_on_the_path_is_known_from_its_sessions() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.insert("PATH".into(), sandbox.home.clone().into());
    sandbox.session("played").prompt("hello");
    assert_has!(doctor(&sandbox), "warning client: sessions have reached memlamp");
    sandbox.claude("hello");
    sandbox.settle();
    assert_has!(doctor(&sandbox), "ok client: Claude Code 2.");
}

#[test]
fn the_plugin_is_checked_in_each_config_folder_and_the_remedy_works() {
    let sandbox = Sandbox::new();
    let work = sandbox.home.join("work");
    Output::of(sandbox.memlamp(&["init", "--no-model"]).env("CLAUDE_CONFIG_DIR", &work), b"").success();
    fs::remove_dir_all(work.join("skills")).unwrap();
    sandbox.write(sandbox.config_dir.join("skills/memlamp/.mcp.json"), "{");
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);

    let report = doctor(&sandbox);
    assert_has!(report, format!("is missing Run `memlamp init` with CLAUDE_CONFIG_DIR={}", work.display()));
    assert_has!(report, "is damaged, or from another version Run `memlamp init --force`");
    assert_has!(report, "failed plugin: disableAllHooks is true");
    assert_has!(sandbox.run(&["init", "--force", "--no-model"]), "Restart any open Claude Code session");
    assert_lacks!(doctor(&sandbox), "is damaged");
}

#[test]
fn faults_of_the_memory_folder_are_found() {
    let mut sandbox = Sandbox::new();
    let twin = sandbox.home.join("a/b");
    sandbox.repo = sandbox.home.join("a-b");
    [&twin, &sandbox.repo].into_iter().for_each(|folder| sandbox.create_repo(folder));
    sandbox.run_in(&twin, &["remember", "Use pnpm"]);
    fs::remove_file(sandbox.memory_path(&format!("{}.md", sandbox.column(&["list"], "name")[0]))).unwrap();
    sandbox.write(
        ".claude/settings.json",
        json!({"autoMemoryDirectory": "~/notes", "autoMemoryEnabled": false}).to_string(),
    );

    let report = doctor(&sandbox);
    assert_has!(report, format!("it also holds the memories of {}", twin.display()));
    assert_has!(report, "warning index: it links to files that are gone");
    assert_has!(report, "auto memory is off");
    assert_has!(report, "failed memory folder: the repository's settings make Claude Code read");
    sandbox.run(&["config", "--project", "memories.folder", "~/notes"]);
    assert_has!(doctor(&sandbox), "notes, which a setting chose, has 0 memories");
}

#[test]
fn an_earlier_hook_error_is_shown_once_and_cleared() {
    let sandbox = Sandbox::new();
    Output::of(&mut sandbox.memlamp(&["hook"]), b"not JSON").success();
    assert_eq!(sandbox.status()["problems"][0]["kind"], "hook");
    assert_has!(doctor(&sandbox), "warning hook: hooks work now, but an earlier one failed: its input is not a hook");
    assert_eq!(sandbox.status()["problems"], json!([]));
}

#[test]
fn a_frozen_worker_a_damaged_database_and_a_bad_setting_are_reported() {
    let sandbox = Sandbox::new();
    let pid = sandbox.start_worker();
    signal(pid, "STOP");
    let report = doctor(&sandbox);
    signal(pid, "CONT");
    assert_has!(report, "failed worker: the worker does not answer");

    sandbox.run(&["worker", "stop"]);
    sandbox.write(sandbox.data.join("db/memlamp.db"), "not a database ".repeat(500));
    sandbox.write(sandbox.data.join("config.toml"), "[budget]\ndaily_usd = \"lots\"\n");
    let report = doctor(&sandbox);
    assert_has!(report, "warning database: The database was damaged");
    assert_has!(report, "failed settings: config.toml: budget.daily_usd");
}

#[test]
fn the_client_s_own_background_writers_are_named_and_their_remedies_work() {
    let sandbox = Sandbox::new();
    assert_lacks!(doctor(&sandbox), "wasted");
    let features = json!({"tengu_passport_quail": true, "tengu_onyx_plover": {"enabled": true}});
    sandbox.write(sandbox.config_dir.join(".claude.json"), json!({"cachedGrowthBookFeatures": features}).to_string());
    let report = doctor(&sandbox);
    assert_has!(report, "warning auto memory: Claude Code's own extraction is on");
    assert_has!(
        report,
        r#"own consolidation is on; memlamp refuses its writes, so its calls are wasted Put "autoDreamEnabled": false"#
    );

    let with_settings = |settings: Value| {
        sandbox.write(sandbox.config_dir.join("settings.json"), settings.to_string());
        doctor(&sandbox)
    };
    let report = with_settings(json!({"autoDreamEnabled": false}));
    assert_lacks!(report, "consolidation");
    assert_has!(report, r#"Put "autoMemoryEnabled": false"#);
    assert_lacks!(with_settings(json!({"autoMemoryEnabled": false})), "wasted");

    // Where the agent writes the memories, nothing is refused.
    sandbox.set("writer", "agent");
    assert_lacks!(with_settings(json!({"autoDreamEnabled": true})), "wasted");
}
