//! The Windows installer. It changes the real user's registry, so it runs only where it is asked for by name.

use std::path::Path;

use memlamp_tests::{Output, Sandbox, assert_has, wait_for, wait_until};
use serde_json::{Value, json};

const APP_KEY: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\memlamp";
const RUN_KEY: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run";

fn registry(arguments: &[&str]) -> Output {
    Output::of(std::process::Command::new("reg").args(arguments), b"")
}

fn user_path() -> String {
    let answer = registry(&["query", r"HKCU\Environment", "/v", "Path"]).success();
    answer.split_once("_SZ").unwrap().1.trim().to_owned()
}

#[test]
#[ignore = "needs MEMLAMP_TEST_SETUP and a disposable Windows user; .ci/wine gives it both"]
fn it_installs_upgrades_and_leaves_cleanly() {
    let sandbox = Sandbox::bare("home");
    let (setup, folder) = (std::env::var_os("MEMLAMP_TEST_SETUP").unwrap(), sandbox.home.join("programs"));
    let long_path = [r"%USERPROFILE%\tools"; 100].join(";");
    registry(&["add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", &long_path, "/f"]).success();
    let run = |program: &Path, arguments: &[&str]| {
        assert!(sandbox.command(program).args(arguments).status().unwrap().success())
    };
    let (memlamp, plugin) = (folder.join("memlamp.exe"), sandbox.config_dir.join("skills/memlamp"));
    let worker = || sandbox.status()["worker_pid"].as_u64();
    let install = || run(setup.as_ref(), &["/S", "/NOMODEL", &format!("/D={}", folder.display())]);

    install();
    let servers: Value = serde_json::from_slice(&std::fs::read(plugin.join(".mcp.json")).unwrap()).unwrap();
    assert_eq!(servers["mcpServers"]["memlamp"]["command"], json!(memlamp));
    assert_has!(
        std::fs::read_to_string(plugin.join("hooks/hooks.json")).unwrap(),
        json!(folder.join("memlamp-hook.exe"))
    );
    assert_has!(registry(&["query", APP_KEY]).success(), "uninstall.exe");
    let first_tray = wait_for("the tray's worker", worker);
    wait_until("autostart", || registry(&["query", RUN_KEY, "/v", "memlamp"]).succeeded);
    run(&memlamp, &["remember", "Use pnpm"]);

    // As in an open session, the program is running while it is replaced.
    let mut server = sandbox.command(&memlamp).arg("mcp").stdin(std::process::Stdio::piped()).spawn().unwrap();
    install();
    wait_for("the new tray's worker", || worker().filter(|pid| *pid != first_tray));
    assert_eq!(user_path(), format!("{long_path};{}", folder.display()));
    drop(server.stdin.take());
    server.wait().unwrap();

    // The uninstaller hands over to a copy of itself, and returns at once.
    run(&folder.join("uninstall.exe"), &["/S"]);
    wait_until("the uninstaller", || !registry(&["query", APP_KEY]).succeeded);
    assert!(!folder.exists() && !plugin.exists() && !registry(&["query", RUN_KEY, "/v", "memlamp"]).succeeded);
    assert_eq!((worker(), user_path()), (None, long_path));
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "Use pnpm");
}
