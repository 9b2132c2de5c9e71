//! Writing, trying, accepting, switching and retiring checks.

use memlamp_tests::{Mcp, Output, assert_has, assert_lacks};

use super::*;

fn states(sandbox: &Sandbox) -> Vec<String> {
    sandbox.column(&["checks"], "state")
}

#[test]
fn a_repository_s_check_waits_for_the_user_and_again_when_it_changes() {
    let sandbox = Sandbox::new();
    let (path, text) = (".memlamp/memories/team.md", rule_file("The team uses pnpm", NPM));
    sandbox.write(path, &text);
    sandbox.start_worker();
    let session = Session::new(&sandbox, "s", &sandbox.repo);
    assert_has!(session.start("startup").message(), "1 check that is off until you accept it");
    assert_lacks!(Session::new(&sandbox, "next", &sandbox.repo).start("startup").message(), "accept");
    assert!(!is_held(&session, "npm ci"));
    assert_has!(sandbox.run(&["checks"]), "Off until you accept it. The repository's.");

    assert_has!(session.attempt_bash("env -i memlamp checks accept").refusal().unwrap(), "only the user");
    let by_agent = Output::of(sandbox.memlamp(&["checks", "accept"]).env("CLAUDE_CODE_SESSION_ID", "s"), b"");
    assert_has!(by_agent.errors, "only the user");
    // Neither an edit of the memory nor its undoing makes the check the user's.
    sandbox.run(&["update", "team", "--tags", "tools"]);
    sandbox.run(&["undo"]);
    assert_eq!(states(&sandbox), ["unaccepted"]);

    sandbox.run(&["checks", "accept"]);
    assert_has!(session.attempt_bash("npm ci").refusal().unwrap(), "the repository's rule");
    sandbox.run(&["checks", "off", "team"]);
    assert_eq!(
        (states(&sandbox), std::fs::read_to_string(sandbox.repo.join(path)).unwrap()),
        (vec!["off".into()], text)
    );
    sandbox.run(&["checks", "on", "team"]);
    sandbox.write(path, rule_file("The team uses pnpm", "on: command, match: git"));
    assert_eq!(states(&sandbox), ["unaccepted"]);
}

#[test]
fn a_check_that_the_user_shares_needs_no_accepting_and_keeps_its_counts() {
    let sandbox = with_rule(NPM);
    overrule(&sandbox, "before");
    sandbox.run(&["share", "use-pnpm"]);
    assert_eq!((sandbox.column(&["checks"], "author"), counts(&sandbox)), (vec!["user".into()], json!([1, 0, 1])));
    assert!(is_held(&in_turn(&sandbox, "after"), "npm ci"));
}

#[test]
fn a_model_s_check_is_retired_once_and_returns_when_its_memory_changes() {
    let sandbox = Sandbox::new();
    let check = json!({"on": "command", "match": "npm "});
    Mcp::start(&sandbox).call("remember", json!({"text": "Use pnpm", "checks": [check]}));
    assert_eq!([overrule(&sandbox, "1"), overrule(&sandbox, "2")], ["", ""]);
    assert_has!(overrule(&sandbox, "3"), "it is retired; `memlamp checks on use-pnpm`");
    sandbox.kill_worker();
    assert!(in_turn(&sandbox, "4").attempt_bash("npm ci").0.is_null());
    assert_eq!(states(&sandbox), ["retired"]);
    sandbox.run(&["update", "use-pnpm", "Use pnpm, really"]);
    assert!(is_held(&in_turn(&sandbox, "5"), "npm ci"));
}

#[test]
fn the_user_s_check_is_never_retired_without_asking() {
    let sandbox = with_rule(NPM);
    let said = ["1", "2", "3", "4"].map(|id| overrule(&sandbox, id));
    assert_eq!(said.each_ref().map(|line| line.contains("Keep it?")), [false, false, true, false]);
    assert_eq!(states(&sandbox), ["doubted"]);
    sandbox.run(&["checks", "on", "use-pnpm"]);
    assert_eq!(states(&sandbox), ["on"]);
    sandbox.run(&["checks", "off", "use-pnpm", "1"]);
    assert_has!(sandbox.memory("use-pnpm.md").unwrap(), "enabled: false");
    assert!(!is_held(&in_turn(&sandbox, "5"), "npm ci"));
}

#[test]
fn an_agent_may_add_a_check_but_not_remove_or_switch_off_one() {
    let sandbox = with_rule(NPM);
    let mut mcp = Mcp::start(&sandbox);
    for checks in [json!([]), json!([format!("{NPM}, enabled: false")]), json!({"on": "command", "match": "yarn"})] {
        assert_has!(mcp.call("update", json!({"id": "use-pnpm", "checks": checks})), "Held for the user's review");
    }
    assert_has!(mcp.call("forget", json!({"id": "use-pnpm"})), "Held for the user's review");
    assert_has!(mcp.refusal("update", json!({"id": "use-pnpm", "checks": [{"on": "tool"}]})), "needs `match`");
    assert_has!(
        mcp.call("update", json!({"id": "use-pnpm", "checks": [NPM, {"on": "command", "match": "yarn"}]})),
        "Updated"
    );
    assert_eq!(sandbox.column(&["checks"], "author"), ["user", "model"]);
    sandbox.run(&["update", "use-pnpm", "--check", ""]);
    assert_eq!(sandbox.json(&["checks"]), json!([]));
}

#[test]
fn a_bad_check_is_named_in_the_status_and_on_its_memory() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.fail(&["remember", "Rule", "--check", "on: command, match: 'git (push'"]), "unclosed group");
    sandbox.write(sandbox.memory_path("slip.md"), rule_file("Never push", "on: command, match: 'git (push'"));
    assert_has!(sandbox.run(&["status"]), "A check in slip.md never fires");
    assert_has!(sandbox.run(&["show", "slip"]), "Never fires: `match` is not a valid pattern");
    assert_has!(sandbox.run(&["status"]), "A check in slip.md never fires");
}

#[test]
fn trying_a_check_shows_where_it_would_have_fired() {
    let sandbox = with_rule(r"on: edit, path: 'src/**', match: 'console\.log'");
    let session = in_turn(&sandbox, "s");
    session.bash("cd web && npm ci", "");
    session.stop("Installed.");
    session.prompt("add logging");
    let edit =
        json!({"file_path": sandbox.repo.join("src/auth.ts"), "old_string": "a", "new_string": "console.log(a)"});
    session.after("Edit", edit, json!({}));
    session.stop("Added.");

    let tried = sandbox.run(&["checks", "try", NPM]);
    assert_has!(tried, "fired in 1 of 2 logged turns");
    assert_has!(tried, "  npm ci");
    let hit = &sandbox.json(&["checks", "try", "use-pnpm"])[0]["hits"][0];
    assert_eq!((&hit["prompt"], &hit["excerpt"]), (&json!("add logging"), &json!("console.log(a)")));
    assert_has!(sandbox.run(&["checks", "try", "on: edit, path: 'lib/**'"]), "fits no known file");
}

#[test]
fn an_agent_that_may_write_memory_files_cannot_write_one_with_a_check_and_a_lost_check_is_named() {
    let sandbox = with_rule(NPM);
    let (session, file) = (in_turn(&sandbox, "s"), sandbox.memory_path("use-pnpm.md"));
    let (path, folder) = (file.display(), file.parent().unwrap().display());
    let edit = session.before("Edit", json!({"file_path": file, "old_string": "npm ", "new_string": "yarn "}));
    assert_has!(edit.refusal().unwrap(), "use-pnpm.md has a check");
    for line in [
        format!("rm '{path}'"),
        format!("cd '{folder}' && sed -i /match/d *.md"),
        format!("rm -r '{folder}'"),
        format!("python3 -c \"open('{path}', 'w')\""),
    ] {
        assert!(is_held(&session, &line), "{line}");
    }
    assert_eq!(
        session.before("Write", json!({"file_path": sandbox.memory_path("new.md"), "content": "A"})).refusal(),
        None
    );
    assert!(!is_held(&session, &format!("cat '{path}'")));

    sandbox.write(&file, "Use pnpm\n");
    assert_has!(sandbox.run(&["runs"]), "which removed or changed 1 check");
}

#[test]
fn a_check_goes_on_firing_when_the_user_s_copy_of_its_memory_gives_way_to_the_repository_s() {
    let sandbox = Sandbox::new();
    let text = rule_file("The team installs packages with pnpm", NPM);
    sandbox.write(sandbox.memory_path("mine.md"), &text);
    sandbox.write(".memlamp/memories/team.md", &text);
    sandbox.run(&["tidy", "--no-model"]);
    sandbox.run(&["accept", "--all"]);
    assert_eq!(sandbox.column(&["checks"], "memory"), ["team"]);
    assert!(is_held(&in_turn(&sandbox, "after"), "npm ci"));
}

#[test]
fn a_memory_that_becomes_global_keeps_its_name_and_its_check_s_author() {
    let sandbox = Sandbox::new();
    let check = json!({"on": "command", "match": "npm "});
    Mcp::start(&sandbox).call("remember", json!({"text": "Use pnpm", "checks": [check]}));
    let text = sandbox.memory("use-pnpm.md").unwrap().replace("name: use-pnpm", "name: Package manager");
    sandbox.write(sandbox.memory_path("use-pnpm.md"), text);
    sandbox.run(&["update", "use-pnpm", "--global"]);
    assert_eq!(sandbox.column(&["checks"], "memory"), ["Package manager"]);
    assert_eq!(sandbox.column(&["checks"], "author"), ["model"]);
}
