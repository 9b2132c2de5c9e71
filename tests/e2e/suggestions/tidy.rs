//! `memlamp tidy`, with and without a model, and what a purge makes of a merge.

use memlamp_tests::{Caller, Reply, Sandbox, assert_has, assert_lacks};
use serde_json::json;

use super::{inbox, old_memory, only_id};

#[test]
fn duplicates_opposites_and_moved_files_are_found_with_no_model_and_all_accepted_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write("src/billing/tax.ts", "export const rate = 19;\n");
    sandbox.git(&sandbox.repo, &["add", "."]);
    sandbox.git(&sandbox.repo, &["commit", "-qm", "Add tax"]);
    sandbox.git(&sandbox.repo, &["mv", "src/billing", "src/payments"]);
    sandbox.git(&sandbox.repo, &["mv", "src/auth.ts", "src/login.ts"]);
    sandbox.git(&sandbox.repo, &["commit", "-qm", "Rename"]);
    for (name, days, text) in [
        ("lint.md", 9, "\u{feff}Run the linter before committing.\r\n"),
        ("lint-2.md", 8, "Run the linter before you commit.\n\nIt is quick.\n"),
        ("squash.md", 7, "Always squash commits when merging.\n"),
        ("no-squash.md", 3, "Never squash commits when merging.\n"),
        ("ttl.md", 5, "The token's lifetime is set in `src/auth.ts`.\n"),
        ("tax.md", 5, "---\nscope: [src/billing/**]\n---\nRound taxes down.\n"),
        ("legacy.md", 5, "`src/legacy.ts` is slow.\n"),
        ("mixed.md", 5, "`src/login.ts` replaced `src/old.ts`.\n"),
        ("port-a.md", 5, "The billing service listens on port 8001.\n"),
        ("port-b.md", 4, "The billing service listens on port 8002 too.\n"),
    ] {
        old_memory(&sandbox, name, days, text);
    }
    sandbox.run(&["tidy", "--no-model"]);
    sandbox.run(&["tidy", "--no-model"]);
    assert_eq!(sandbox.column(&["inbox"], "kind"), ["settle", "merge", "drop", "repair", "repair"]);

    assert_eq!(sandbox.json(&["accept", "--all"]).as_array().unwrap().len(), 5);
    let mut names = sandbox.column(&["list"], "name");
    names.sort();
    assert_eq!(names, ["lint-2", "mixed", "no-squash", "port-a", "port-b", "tax", "ttl"]);
    assert_has!(sandbox.memory("ttl.md").unwrap(), "`src/login.ts`");
    assert_has!(sandbox.memory("tax.md").unwrap(), "[src/payments/**]");
    assert!(sandbox.api.ours().is_empty());
}

#[test]
fn an_index_that_has_outgrown_what_loads_is_split_and_loses_no_line() {
    let sandbox = Sandbox::new();
    let section = |number: usize| {
        let notes: String = (0..30).map(|line| format!("- Fact {line} of part {number}\n")).collect();
        format!("## Part {number}\n{notes}```sh\n# not a heading {number}\n```\n\n")
    };
    let before =
        format!("# Notes\n\n{}## Links\n- [Deploy](deploy.md) — how\n", (0..9).map(section).collect::<String>());
    sandbox.write(sandbox.memory_path("deploy.md"), "Deploy on Tuesdays.\n");
    sandbox.write(sandbox.memory_path("MEMORY.md"), &before);
    sandbox.run(&["tidy", "--no-model"]);
    let id = only_id(&sandbox);
    sandbox.write(sandbox.memory_path("MEMORY.md"), before.replace("# Notes\n", "# Notes\nAdded since.\n"));
    sandbox.run(&["accept", &id]);

    let index = sandbox.memory("MEMORY.md").unwrap();
    assert!(index.lines().count() <= 200, "{index}");
    for part in ["Added since.", "- Fact 29 of part 0\n", "## Links\n- [Deploy](deploy.md) — how\n", "(part-8.md)"] {
        assert_has!(index, part);
    }
    assert_has!(sandbox.memory("part-8.md").unwrap(), section(8).trim());
    let all: Vec<u8> = Sandbox::files(&sandbox.memory_dir_of(&sandbox.repo)).into_values().flatten().collect();
    let all = String::from_utf8(all).unwrap();
    assert!(before.lines().all(|line| all.lines().any(|kept| kept == line)));
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("MEMORY.md").unwrap().replace("Added since.\n", ""), before);
    assert_eq!(sandbox.memory("part-8.md"), None);
}

#[test]
fn a_model_merges_what_is_worded_differently_and_gives_an_old_rule_a_check() {
    let sandbox = Sandbox::new();
    let key = "sk-ant-api03-madeUpMadeUpMadeUpMadeUp0123456789";
    old_memory(&sandbox, "a.md", 9, "---\nmetadata:\n  type: feedback\n---\nSquash when merging.\n");
    old_memory(&sandbox, "b.md", 8, &format!("Staging is wiped nightly.\nIts key is {key}\n"));
    old_memory(&sandbox, "c.md", 7, "Data on the test server does not last.\n");
    let check = json!({"on": "command", "match": "gh pr merge", "unless": "--squash"});
    sandbox.api.tidier([Reply::json(json!({
        "merge": [{"ids": [2, 3], "text": "Staging, the test server, is wiped nightly, so data does not last."}],
        "annotate": [{"id": 1, "tags": ["pull request"], "checks": [check]}],
    }))]);
    assert_eq!(sandbox.json(&["tidy"])["suggestions"].as_array().unwrap().len(), 2);
    assert_lacks!(sandbox.api.from(Caller::Tidier)[0].raw, key);
    sandbox.run(&["accept", "--all"]);
    assert_has!(sandbox.memory("c.md").unwrap(), format!("so data does not last.\n\nIts key is {key}\n"));
    assert_eq!(sandbox.json(&["show", "a"])["checks"][0]["unless"], "--squash");
}

#[test]
fn a_model_that_cannot_be_reached_costs_only_its_own_suggestions() {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "a.md", 9, "`src/legacy.ts` is slow.\n");
    old_memory(&sandbox, "b.md", 9, "Deploy on Tuesdays.\n");
    sandbox.api.tidier([Reply::error(500)]);
    let output = sandbox.run(&["tidy"]);
    assert_has!(output, "Forget a.md");
    assert_has!(output, "The model");
    let status = sandbox.status();
    assert_eq!((&status["lamp"], &status["pending_runs"]), (&json!("recording"), &json!(0)));

    sandbox.run(&["dismiss", "--all"]);
    old_memory(&sandbox, "c.md", 9, "`src/zebra.ts` is slow too, and large.\n");
    sandbox.run(&["pause", "--project"]);
    assert_has!(sandbox.fail(&["tidy"]), "recording is off");
    assert_has!(sandbox.run(&["tidy", "--all"]), "No suggestions");
    assert_eq!(sandbox.api.ours().len(), 1);
}

#[test]
fn remember_points_out_a_near_duplicate() {
    let sandbox = Sandbox::new();
    assert_lacks!(sandbox.run(&["remember", "Run the linter before committing"]), "much like");
    assert_has!(sandbox.run(&["remember", "Run the linter before you commit"]), "much like run-linter-committing");
    let mut mcp = memlamp_tests::Mcp::start(&sandbox);
    assert_has!(mcp.call("remember", json!({"text": "Run a linter before each commit"})), "much like [run-linter");
}

/// A memory of the user's own, and one from the session `private`. `own_is_later` decides which of them a merge keeps.
fn with_purgeable_duplicate(own_is_later: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let own = || sandbox.write(sandbox.memory_path("own.md"), OWN);
    own();
    let fact = "Rotate the signing keys for the quokka release every month";
    sandbox.api.judge([Reply::update(fact)]).drafter([Reply::write("quokka", "project", fact, fact)]);
    sandbox.session("private").turn(fact, "Noted.");
    sandbox.wait_for_run("updated");
    if own_is_later {
        own();
    }
    sandbox
}

const OWN: &str = "Rotate the signing keys for a release every month.\n";

#[test]
fn a_purge_takes_a_merge_apart_and_loses_nothing_of_the_other_memory() {
    for (own_is_later, with_model) in [(false, false), (true, false), (false, true), (true, true)] {
        let sandbox = with_purgeable_duplicate(own_is_later);
        if with_model {
            sandbox.write(sandbox.memory_path("own.md"), "Certificates expire after thirty days.\n");
            if !own_is_later {
                sandbox.run(&["update", "quokka", "Rotate the signing keys for the quokka release, monthly"]);
            }
            let text = "Certificates expire after thirty days, so rotate the signing keys for the quokka wombat release every month.";
            sandbox.api.tidier([Reply::json(json!({"merge": [{"ids": [1, 2], "text": text}]}))]);
        }
        let own = sandbox.memory("own.md");
        sandbox.run(if with_model { &["tidy"] } else { &["tidy", "--no-model"] });
        sandbox.run(&["accept", &only_id(&sandbox)]);
        assert_eq!(sandbox.memory("own.md").is_some(), own_is_later);

        sandbox.run(&["purge", "--session", "private", "--yes"]);
        sandbox.api.forget_requests();
        sandbox.assert_nowhere(&["quokka", "wombat"]);
        assert_eq!(sandbox.memory("own.md"), own, "{own_is_later} {with_model}");
    }
}

#[test]
fn a_purge_reaches_suggestions_that_wait_or_were_dismissed() {
    for dismisses in [false, true] {
        let sandbox = with_purgeable_duplicate(true);
        sandbox.run(&["tidy", "--no-model"]);
        let id = only_id(&sandbox);
        if dismisses {
            sandbox.run(&["dismiss", &id]);
        }
        sandbox.run(&["purge", "--session", "private", "--yes"]);
        sandbox.api.forget_requests();
        sandbox.assert_nowhere(&["quokka"]);
        assert!(inbox(&sandbox).is_empty());
    }
}

#[test]
fn a_purge_brings_back_what_a_suggestion_deleted_even_if_that_was_undone_and_written_again() {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "own.md", 9, "Always squash commits when merging.\n");
    let rule = "Never squash commits when merging";
    sandbox.api.judge([Reply::update(rule)]).drafter([Reply::write("quokka", "feedback", rule, rule)]);
    sandbox.session("private").turn(rule, "Noted.");
    sandbox.wait_for_run("updated");
    sandbox.run(&["tidy", "--no-model"]);
    let run = sandbox.json(&["accept", "--all"])[0]["id"].to_string();
    sandbox.run(&["undo", &run]);
    sandbox.run(&["approve", &run]);
    assert_eq!(sandbox.memory("own.md"), None);

    sandbox.run(&["purge", "--session", "private", "--yes"]);
    assert_eq!(sandbox.column(&["list"], "name"), ["own"]);
}

#[test]
fn a_memory_that_was_overruled_can_be_had_back_after_the_other_is_forgotten() {
    let sandbox = Sandbox::new();
    old_memory(&sandbox, "squash.md", 7, "Always squash commits when merging.\n");
    old_memory(&sandbox, "no-squash.md", 3, "Never squash commits when merging.\n");
    sandbox.run(&["tidy", "--no-model"]);
    let run = sandbox.json(&["accept", "--all"])[0]["id"].to_string();
    sandbox.run(&["forget", "no-squash"]);
    sandbox.run(&["undo", &run]);
    assert_eq!(sandbox.column(&["list"], "name"), ["squash"]);
    assert_has!(sandbox.fail(&["approve", &run]), "conflicts with later changes to no-squash.md");
}

#[test]
fn a_rule_about_what_git_ignores_is_not_dropped_for_being_absent() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "dist/\n*.local.json\n");
    old_memory(&sandbox, "dist.md", 5, "---\nscope: [dist/**]\n---\nNever edit generated files.\n");
    old_memory(&sandbox, "local.md", 5, "Ports are set in `config/app.local.json`.\n");
    old_memory(&sandbox, "legacy.md", 5, "`src/legacy.ts` is slow.\n");
    sandbox.run(&["tidy", "--no-model"]);
    assert_eq!(sandbox.column(&["inbox"], "title"), ["Forget legacy.md"]);
}

#[test]
fn every_project_is_tidied_even_one_that_only_the_host_has_seen() {
    let sandbox = Sandbox::new();
    let blog = sandbox.home.join("blog");
    sandbox.create_repo(&blog);
    sandbox.write(sandbox.memory_dir_of(&blog).join("legacy.md"), "`src/legacy.ts` is slow.\n");
    sandbox.run(&["tidy", "--all", "--no-model"]);
    assert_eq!(sandbox.column(&["inbox"], "title"), ["Forget legacy.md"]);
}

#[test]
fn a_purge_leaves_the_record_of_what_tidying_cost_outside_its_stretch() {
    let sandbox = Sandbox::new();
    sandbox.session("private").turn("Look around", "Done.");
    old_memory(&sandbox, "a.md", 9, "Deploy on Tuesdays.\n");
    sandbox.api.tidier([Reply::json(json!({"merge": []}))]);
    sandbox.run(&["tidy"]);
    sandbox.run(&["purge", "--session", "private", "--yes"]);
    assert!(sandbox.column(&["runs"], "source").contains(&"tidy".to_owned()));
    sandbox.run(&["purge", "--project", "--yes"]);
    assert!(!sandbox.column(&["runs"], "source").contains(&"tidy".to_owned()));
}
