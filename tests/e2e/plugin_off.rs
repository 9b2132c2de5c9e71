//! The lamp and the real client agree on whether the plugin is off.

use std::fs;
use std::path::Path;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks, client_program, program};
use serde_json::{Value, json};

const USER: &str = "../.claude/settings.json";
const PROJECT: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

fn enabled(is_on: bool) -> Value {
    json!({"enabledPlugins": {"memlamp@skills-dir": is_on}})
}

fn no_hooks(is_set: bool) -> Value {
    json!({"disableAllHooks": is_set})
}

fn plugin_problem(sandbox: &Sandbox, folder: &Path) -> Option<Value> {
    let status = sandbox.json_in(folder, &["status"]);
    status["problems"].as_array().unwrap().iter().find(|problem| problem["kind"] == "plugin").cloned()
}

#[test]
fn the_lamp_is_amber_exactly_when_the_client_runs_no_hook() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.repo, &["worktree", "add", "-q", "../feature"]);
    sandbox.start_worker();
    let cases = [
        (".", false, vec![(USER, enabled(false))]),
        (".", true, vec![(USER, enabled(false)), (PROJECT, enabled(true))]),
        (".", false, vec![(USER, enabled(true)), (PROJECT, enabled(false))]),
        (".", true, vec![(PROJECT, enabled(false)), (LOCAL, enabled(true))]),
        ("../feature", false, vec![(LOCAL, enabled(false))]),
        ("src", false, vec![("src/.claude/settings.json", enabled(false))]),
        (".", false, vec![(USER, no_hooks(true)), (PROJECT, no_hooks(false))]),
        (".", true, vec![(USER, no_hooks(true)), (LOCAL, no_hooks(false))]),
        (".", false, vec![(USER, json!({"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}))]),
        (".", true, vec![(USER, json!({"allowManagedHooksOnly": true, "env": no_hooks(true)}))]),
    ];
    for (number, (folder, is_on, files)) in cases.iter().enumerate() {
        for (file, settings) in files {
            sandbox.write(file, settings.to_string());
        }
        let (folder, prompt) = (sandbox.repo.join(folder), format!("this is case {number}"));
        sandbox.run_claude(&mut sandbox.claude_command(&folder), &prompt);
        assert_eq!(sandbox.log().contains(&prompt), *is_on, "the client, with {files:?}");
        assert_eq!(plugin_problem(&sandbox, &folder).is_none(), *is_on, "the lamp, with {files:?}");
        for (file, _) in files {
            fs::remove_file(sandbox.repo.join(file)).unwrap();
        }
    }
}

#[test]
fn doctor_says_what_the_lamp_says_and_the_remedy_works() {
    let sandbox = Sandbox::new();
    let client = |arguments: &[&str]| Output::of(sandbox.command(client_program().unwrap()).args(arguments), b"");
    for scope in ["user", "project", "local"] {
        client(&["plugin", "disable", "memlamp@skills-dir", "--scope", scope]).success();
        assert_eq!(sandbox.status()["lamp"], "warning");
        let problem = plugin_problem(&sandbox, &sandbox.repo).unwrap();
        let [message, remedy] = ["message", "remedy"].map(|key| problem[key].as_str().unwrap());
        let doctor = Output::of(&mut sandbox.memlamp(&["doctor"]), b"");
        assert!(!doctor.succeeded);
        assert_has!(doctor.out, message);
        assert_has!(doctor.out, remedy);

        let command: Vec<_> = remedy.split('`').nth(1).unwrap().split(' ').collect();
        client(&command[1..]).success();
        assert_eq!(sandbox.status()["lamp"], "recording");
    }
}

#[test]
fn the_client_is_silent_where_only_its_config_folder_is_mounted() {
    let sandbox = Sandbox::bare("home");
    let copy = sandbox.home.join("memlamp-copy");
    // Copied by a child, since a file that this process has had open may still be busy when it is run.
    Output::of(sandbox.command("cp").arg(program("memlamp")).arg(&copy), b"").success();
    Output::of(sandbox.command(&copy).args(["init", "--no-model"]), b"").success();
    fs::remove_file(&copy).unwrap();
    fs::remove_dir_all(&sandbox.data).unwrap();

    let terminal = Terminal::start(&sandbox);
    terminal.submit("hello");
    terminal.shows("· done");
    for word in ["hook", "memlamp-copy", "plugin"] {
        assert_lacks!(terminal.screen(), word);
    }
}

#[test]
fn the_next_session_repairs_a_plugin_whose_data_folder_was_deleted() {
    let sandbox = Sandbox::with_client();
    fs::remove_dir_all(&sandbox.data).unwrap();
    sandbox.claude("the first session");
    sandbox.claude("the second session");
    assert_has!(sandbox.log(), "the second session");
}
