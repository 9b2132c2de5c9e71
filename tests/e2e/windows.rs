//! What only Windows has: batch-file shims, drive letters, backslashes and paths in any letter case.

use std::path::{Path, PathBuf};

use memlamp_tests::{Sandbox, Session, assert_has};

#[test]
fn the_client_is_found_behind_npms_shim_and_where_its_own_installer_puts_it() {
    let mut sandbox = Sandbox::bare("home");
    let npm = sandbox.home.join("npm");
    sandbox.environment.insert("PATH".into(), npm.clone().into());
    sandbox.environment.insert("PATHEXT".into(), ".COM;.EXE;.BAT;.CMD".into());
    let client = || sandbox.json(&["init", "--no-model"])["client"].as_str().map(PathBuf::from);
    assert_eq!(client(), None);

    let native = sandbox.home.join(r".local\bin\claude.exe");
    sandbox.write(&native, "");
    assert_eq!(client(), Some(native));

    let packaged = r"node_modules\@anthropic-ai\claude-code\bin\claude.exe";
    sandbox.write(npm.join(packaged), "");
    sandbox.write(npm.join("claude"), "#!/bin/sh\n");
    sandbox.write(npm.join("claude.cmd"), format!("@ECHO off\r\nSET dp0=%~dp0\r\n\"%dp0%\\{packaged}\"   %*\r\n"));
    assert_eq!(client(), Some(npm.join(packaged)));
}

#[test]
fn a_project_and_its_scopes_are_the_same_however_their_paths_are_spelt() {
    let sandbox = Sandbox::new();
    let root = sandbox.repo.to_str().unwrap();
    sandbox.run(&["remember", "Tokens rotate", "--scope", r"Src\*.ts"]);
    sandbox.run(&["remember", "Keep it flat", "--scope", &format!(r"{}\src\**", root.to_lowercase())]);
    assert_has!(sandbox.fail(&["remember", "Elsewhere", "--scope", r"Q:\other\**"]), "names a drive");

    for (number, spelling) in [root.to_uppercase(), root.to_lowercase(), root.replace('\\', "/")].iter().enumerate() {
        let file = format!(r"{spelling}\SRC\auth.ts");
        assert_eq!(sandbox.column(&["recall", &file], "name").len(), 2, "{spelling}");
        let session = Session::new(&sandbox, &format!("session-{number}"), Path::new(spelling));
        session.prompt(&format!("Prompt {number}"));
        assert_has!(sandbox.column(&["log"], "text").join("\n"), format!("Prompt {number}"));
    }
    sandbox.run(&["pause", "--project", &root.to_uppercase()]);
    Session::new(&sandbox, "paused", Path::new(&root.to_lowercase())).prompt("Hidden words");
    sandbox.assert_nowhere(&["Hidden words"]);
}

#[test]
fn a_hook_that_starts_the_worker_closes_its_output_and_many_hooks_share_the_pipe() {
    let sandbox = Sandbox::new();
    // This returns only once nothing holds the hook's output open.
    Session::new(&sandbox, "first", &sandbox.repo).start("startup");
    memlamp_tests::wait_until("the worker", || sandbox.status()["worker_pid"].is_u64());
    std::thread::scope(|scope| {
        for number in 0..12 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.run(&["remember", &format!("Fact number {number}")]));
        }
    });
    assert_eq!(sandbox.column(&["list"], "name").len(), 12);
}
