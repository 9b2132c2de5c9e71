//! One policy decides what is recorded, wherever it is asked and wherever a project has gone.

use std::path::Path;

use memlamp_tests::{Mcp, Output, Sandbox, Session, assert_has, assert_lacks};
use serde_json::{Value, json};

/// Whether a session in `folder` with these variables is recorded. The hook, `status` and MCP must all say the same.
#[track_caller]
fn is_recorded(sandbox: &Sandbox, folder: &Path, variables: &[(&'static str, &str)]) -> bool {
    let marker = format!("mk{}qz", fastrand::u32(..));
    let mut session = Session::new(sandbox, &format!("s{}", fastrand::u32(..)), folder);
    session.environment.extend(variables.iter().map(|(name, value)| (*name, value.to_string())));
    let command = |arguments: &[&str]| {
        let mut command = sandbox.memlamp(arguments);
        command.current_dir(folder).envs(variables.iter().copied());
        command
    };
    let status: Value = serde_json::from_str(&Output::of(&mut command(&["status", "--json"]), b"").success()).unwrap();
    let recording = status["recording"] == true;
    assert_eq!(session.start("startup").context().contains("memlamp: "), !recording, "{status}");
    session.prompt(&marker);
    assert_eq!(sandbox.log().contains(&marker), recording);
    let mut mcp = Mcp::spawn(&mut command(&["mcp"])).initialized("2025-11-25");
    mcp.result(json!({"name": "remember", "arguments": {"text": marker}}), !recording);
    if !recording {
        sandbox.assert_nowhere(&[&marker]);
    }
    recording
}

fn clone(sandbox: &Sandbox, name: &str, remote: &str) -> std::path::PathBuf {
    let folder = sandbox.home.join(name);
    sandbox.git(&sandbox.home, &["clone", "-q", "shop", name]);
    sandbox.git(&folder, &["remote", "set-url", "origin", remote]);
    folder
}

#[test]
fn the_hook_status_and_mcp_agree_under_the_variable_and_when_nobody_attends() {
    let (sandbox, unattended) = (Sandbox::new(), [("CLAUDE_CODE_SESSION_ATTENDED", "0")]);
    assert!(!is_recorded(&sandbox, &sandbox.repo, &[("MEMLAMP_PAUSED", "1")]));
    assert!(is_recorded(&sandbox, &sandbox.repo, &[("MEMLAMP_PAUSED", "false")]));
    assert!(is_recorded(&sandbox, &sandbox.repo, &unattended));
    sandbox.set("recording.unattended", "recall_only");
    assert!(!is_recorded(&sandbox, &sandbox.repo, &unattended));
    assert!(is_recorded(&sandbox, &sandbox.repo, &[]));
}

#[test]
fn a_project_stays_left_out_when_renamed_or_cloned_again_and_its_template_s_other_children_do_not() {
    for (leave_out, take_in) in
        [(&["pause", "--project"][..], &["resume", "--project"][..]), (&["never-record"], &["never-record", "--off"])]
    {
        let sandbox = Sandbox::new();
        let client = clone(&sandbox, "client", "git@git.test:team/client.git");
        sandbox.run_in(&client, leave_out);
        let renamed = sandbox.home.join("renamed");
        std::fs::rename(&client, &renamed).unwrap();
        let again = clone(&sandbox, "again", "https://git.test/team/client");
        let sibling = clone(&sandbox, "sibling", "git@git.test:team/sibling.git");
        assert!(!is_recorded(&sandbox, &again, &[]));
        assert!(is_recorded(&sandbox, &sibling, &[]));
        sandbox.git(&renamed, &["remote", "remove", "origin"]);
        assert!(!is_recorded(&sandbox, &renamed.join("src"), &[]));

        sandbox.run_in(&renamed, take_in);
        assert!(is_recorded(&sandbox, &renamed, &[]) && is_recorded(&sandbox, &again, &[]));
    }
}

#[test]
fn a_search_from_a_folder_above_keeps_nothing_of_a_paused_project_wherever_that_now_is() {
    let sandbox = Sandbox::new();
    let client = clone(&sandbox, "client", "git@git.test:team/client.git");
    sandbox.run_in(&client, &["pause", "--project"]);
    let session = sandbox.session("s");
    let search = |command: &str, found: &str| {
        session.prompt("search for it");
        session.bash(command, &format!("client/a.txt:{found}"));
        session.stop(found);
    };
    for command in ["grep -r x ..", "grep -r x ~", "tail -v ../*/a.txt", "grep -H x ../cli*/a.txt", "cd .. && rg x"] {
        search(command, "zebramark");
    }
    session.prompt("search for it");
    session.after("Grep", json!({"pattern": "x", "path": sandbox.home}), json!({"content": "zebramark"}));

    std::fs::create_dir_all(sandbox.home.join("moved/2026")).unwrap();
    std::fs::rename(&client, sandbox.home.join("moved/2026/client")).unwrap();
    search("grep -r x ../moved", "zebramark");
    clone(&sandbox, "clones/client", "https://git.test/team/client");
    search("grep -r x ../clones", "zebramark");
    clone(&sandbox, "others/sibling", "https://git.test/team/sibling");
    search("grep -r x ../others", "okapimark");
    search("grep -r x .", "stoatmark");
    sandbox.settle();
    sandbox.assert_nowhere(&["zebramark"]);
    assert_has!(sandbox.log(), "okapimark");
    assert_has!(sandbox.log(), "stoatmark");
}

#[test]
fn never_record_is_a_setting_that_leaves_the_lamp_green_and_outlasts_resume_all() {
    let sandbox = Sandbox::new();
    let other = clone(&sandbox, "other", "git@git.test:team/other.git");
    sandbox.run(&["remember", "Carts expire overnight", "--priority", "always"]);
    assert_has!(sandbox.run(&["never-record"]), "shop is never recorded");
    sandbox.run(&["resume", "--all"]);
    assert!(!is_recorded(&sandbox, &sandbox.repo, &[]) && is_recorded(&sandbox, &other, &[]));
    assert_eq!(sandbox.status()["lamp"], "recording");
    let elsewhere = sandbox.json_in(&other, &["status"]);
    assert_eq!((&elsewhere["lamp"], &elsewhere["pauses"]), (&json!("recording"), &json!([])));
    let start = Session::new(&sandbox, "s", &sandbox.repo).start("startup");
    assert_has!(start.context(), "Nothing is ever recorded in project shop");
    assert_lacks!(start.context(), "--off");
    assert_has!(sandbox.run(&["search", "carts"]), "Carts expire");

    assert_has!(sandbox.run_in(&other, &["never-record", "--off", "shop"]), "shop is recorded again");
    assert!(is_recorded(&sandbox, &sandbox.repo, &[]));
}
