//! Markdown lists of rules, and aide's folder.

use memlamp_tests::{Sandbox, assert_has, assert_lacks};
use serde_json::{Value, json};

use super::TOKEN;

const RULES: &str = "# Team rules

@docs/more.md

- Use pnpm
  - also in CI
* [x] 日本語でコメントを書く

## Never

1. Push to main

## Preferences

When you answer:
- be brief
";

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

fn memory(sandbox: &Sandbox, description: &str) -> Value {
    let all = sandbox.json(&["list"]);
    let found = all.as_array().unwrap().iter().find(|memory| memory["description"] == description);
    sandbox.json(&["show", found.unwrap_or_else(|| panic!("no {description} in {all}"))["name"].as_str().unwrap()])
}

#[test]
fn each_item_of_a_list_becomes_a_memory_with_what_stands_above_it() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.md", RULES);
    assert_has!(sandbox.run(&["import", "rules.md", "--dry-run"]), "Would import 4 memories.");
    assert_eq!(sandbox.json(&["list"]), json!([]));

    assert_has!(sandbox.run(&["import", "rules.md"]), "Skipped line 3: it includes another file");
    let descriptions = ["Never: Push to main", "Use pnpm", "When you answer: be brief", "日本語でコメントを書く"];
    assert_eq!(sorted(sandbox.column(&["list"], "description")), descriptions);
    assert_eq!(memory(&sandbox, "Use pnpm")["body"], "Use pnpm\n- also in CI");
    assert_eq!(memory(&sandbox, "Use pnpm")["layer"], "guidelines");
    assert_eq!(memory(&sandbox, "When you answer: be brief")["layer"], "preferences");
    assert_eq!(sandbox.memory("MEMORY.md").unwrap().lines().count(), 4);

    sandbox.run(&["undo"]);
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn a_list_gives_the_same_memories_however_it_was_saved_and_a_forgotten_one_stays_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.md", RULES);
    sandbox.run(&["import", "rules.md"]);
    sandbox.run(&["forget", memory(&sandbox, "Use pnpm")["name"].as_str().unwrap()]);
    let utf16 = format!("\u{feff}{RULES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        RULES.replace('\n', "\r\n"),
        format!("\u{feff}{RULES}"),
        RULES.replace('\n', " \t\n"),
        RULES.replace('で', "て\u{3099}"),
        RULES.replace("- ", "-\u{a0}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        sandbox.write("RULES.MD", bytes);
        assert_eq!(sandbox.json(&["import", "RULES.MD"])["memories"], json!({"added": 0, "present": 4}));
    }
    assert_eq!(sandbox.column(&["list"], "name").len(), 3);
}

#[test]
fn a_rule_with_a_secret_is_imported_whole_and_named_and_the_secret_reaches_no_name_or_request() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.md", format!("## Deploys\n- {TOKEN} is the key\n- <private>my salary</private>\n"));
    assert_eq!(sandbox.run(&["import", "rules.md"]).matches("seems to hold a secret").count(), 2);
    let names = sandbox.column(&["list"], "name");
    assert_has!(names.iter().map(|name| sandbox.run(&["show", name])).collect::<String>(), TOKEN);
    assert_lacks!(sandbox.run(&["list"]) + &sandbox.memory("MEMORY.md").unwrap(), &TOKEN[4..20]);
    assert_is_not_sent(&sandbox, &[&TOKEN[4..20], "my salary"]);
}

/// Has the judge and the drafter see the memories.
fn assert_is_not_sent(sandbox: &Sandbox, texts: &[&str]) {
    sandbox.session("s").turn("Remember that deploys are on Fridays", "Noted.");
    sandbox.settle();
    let sent: String = sandbox.api.received().iter().map(|request| request.text()).collect();
    assert_has!(sent, "<memory_file");
    for text in texts {
        assert_lacks!(sent, text);
    }
}

#[test]
fn a_file_that_cannot_be_read_as_rules_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        (b"# Only a title\n".to_vec(), "it has no rules"),
        (b"---\npaths: web/[a\n---\n- a rule\n".to_vec(), "is not a glob"),
        (b"- fine\n- caf\xe9\n".to_vec(), "line 2 is not UTF-8 text"),
        ("- a rule\n".repeat(200_000).into_bytes(), "over the limit of 1 MB"),
    ] {
        sandbox.write("rules.md", content);
        assert_has!(sandbox.fail(&["import", "rules.md"]), cause);
    }
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn aides_memories_keep_their_layer_scope_and_reason() {
    let sandbox = Sandbox::new();
    let write = |name: &str, text: String| sandbox.write(format!(".aide/memories/{name}.json"), text);
    let scoped =
        json!({"what": "Tokens rotate", "why": "Replay", "scope": "src/*", "tags": ["auth"], "priority": "always"});
    write("area_context/1", format!("\u{feff}{scoped:#}").replace('\n', "\r\n"));
    write(
        "guidelines/2",
        json!({"what": "Use pnpm", "scope": "project", "why": null, "contributor": "dev"}).to_string(),
    );
    write("preferences/personal/3", json!({"what": "Be brief"}).to_string());
    write("technical/4", "{\"what\": ".to_owned());
    write("technical/5", json!({"why": "Nothing"}).to_string());
    let before = Sandbox::files(&sandbox.repo.join(".aide"));

    let report = sandbox.run(&["import", "aide", "--shared"]);
    assert_has!(report, "Imported 3 memories.");
    assert_has!(report, "Skipped technical/4.json: it is not valid JSON");
    assert_has!(report, "Skipped technical/5.json: it has no \"what\"");
    let fields =
        |description, keys: [&str; 4]| Value::from_iter(keys.map(|key| memory(&sandbox, description)[key].clone()));
    assert_eq!(
        fields("Tokens rotate", ["layer", "body", "tags", "priority"]),
        json!(["area_context", "Tokens rotate\n\n**Why:** Replay", ["auth"], "always"])
    );
    assert_eq!(
        fields("Use pnpm", ["layer", "place", "scope", "contributor"]),
        json!(["guidelines", "shared", [], "dev"])
    );
    assert_eq!(memory(&sandbox, "Be brief")["place"], "personal");
    assert_eq!(sandbox.column(&["recall", "src/auth/deep/token.ts"], "description"), ["Tokens rotate"]);

    assert_eq!(sandbox.json(&["import", "aide", ".aide", "--shared"])["memories"], json!({"added": 0, "present": 3}));
    assert_eq!(Sandbox::files(&sandbox.repo.join(".aide")), before);
    assert_has!(sandbox.fail(&["import", "aide", "src"]), "there is no .aide/memories folder");
}

#[test]
fn a_top_heading_that_forbids_stays_with_its_rules_and_private_text_may_span_items() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.md", "# Never\n- push to main\n\n<private>\n\n- dugongone\n- dugongtwo\n\n</private>\n");
    sandbox.run(&["import", "rules.md"]);
    assert!(sandbox.column(&["list"], "description").contains(&"Never: push to main".to_owned()));
    let files = Sandbox::files(&sandbox.config_dir);
    assert_eq!(files.values().filter(|bytes| String::from_utf8_lossy(bytes).contains("<private>dugong")).count(), 2);
    assert_is_not_sent(&sandbox, &["dugong"]);
}

#[test]
fn a_paragraph_that_forbids_stays_with_its_rules_without_a_colon() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.md", "**Never**\n\n- push to main\n\nDo not do these.\n\n- skip tests\n");
    sandbox.run(&["import", "rules.md"]);
    assert_eq!(
        sorted(sandbox.column(&["list"], "description")),
        ["Do not do these: skip tests", "Never: push to main"]
    );
}
