//! The rule files of Claude Code, Cursor and Copilot, and rules that are prose.

use std::collections::HashSet;

use memlamp_tests::{Sandbox, assert_has};
use serde_json::{Value, json};

/// The scope of each memory, by its description.
fn scopes(sandbox: &Sandbox) -> Value {
    let all = sandbox.json(&["list"]);
    let scope = |memory: &Value| (memory["description"].as_str().unwrap().to_owned(), memory["scope"].clone());
    Value::Object(all.as_array().unwrap().iter().map(scope).collect())
}

#[test]
fn a_rule_covers_the_files_that_it_covered_in_its_tool() {
    let sandbox = Sandbox::new();
    let files = [
        (".claude/rules/web/a.md", "---\npaths:\n  - \"web/**/*.{ts,tsx}\"\n  - '!web/old/**'\n---\n- Name hooks\n"),
        (".cursor/rules/b.mdc", "\u{feff}---\r\ndescription: Views\r\nGlobs: *.tsx, lib/\r\n---\r\n- Short views\r\n"),
        (".cursor/rules/c.mdc", "---\nglobs: *.go\nalwaysApply: true\n---\nBe brief.\n"),
        (".cursor/rules/d.mdc", "---\ndescription: When migrating\nglobs:\nalwaysApply: false\n---\n- Back up\n"),
        (".cursor/rules/broken.mdc", "---\nglobs: ../up/**\n---\n- Lost\n"),
        (".github/instructions/e.instructions.md", "---\napplyTo: \"api/**,db/*.sql\"\n---\n- One query a file\n"),
        (".github/instructions/f.instructions.md", "---\napplyTo: '**'\n---\n- Sign commits\n"),
        ("api/.cursor/rules/g.mdc", "---\nglobs: [\"*.py\"]\n---\n- Type hints\n"),
        ("api/AGENTS.md", "# AGENTS.md\n\nRun pytest\nbefore you finish.\n"),
    ];
    for (path, text) in files {
        sandbox.write(path, text);
    }
    assert_has!(sandbox.run(&["import", ".cursor"]), "Skipped broken.mdc: the scope \"../up/**\" leads out");
    for source in [".claude/rules", ".github/instructions", "api/.cursor/rules/g.mdc", "api/AGENTS.md"] {
        sandbox.run(&["import", source]);
    }
    let expected = json!({
        "Name hooks": ["web/**/*.{ts,tsx}"],
        "Short views": ["**/*.tsx", "lib/**"],
        "Be brief.": [],
        "When migrating: Back up": [],
        "One query a file": ["api/**", "db/*.sql"],
        "Sign commits": [],
        "Type hints": ["api/**/*.py"],
        "Run pytest before you finish.": ["api/**"],
    });
    assert_eq!(scopes(&sandbox), expected);
    assert_eq!(sandbox.json(&["show", "brief"])["priority"], "always");
    assert_has!(sandbox.run(&["show", "name-hooks"]), "This does not apply to `web/old/**`.");
    assert_eq!(sandbox.column(&["recall", "web/cart/view.tsx"], "name").len(), 2);
    assert_has!(sandbox.fail(&["import", "src"]), "is a folder, and not one of rules");
}

#[test]
fn rules_below_one_lead_in_keep_it_and_each_has_a_name_and_a_description_of_its_own() {
    let sandbox = Sandbox::new();
    let long = "Each of the following habits has caused an outage in production at some time during the last three \
        years, so none may ever be repeated by anyone, whatever the hurry";
    let lists = [
        (long, ["Run migrations by hand", "Deploy on Fridays"]),
        ("Das bitte niemals tun", ["Direkt auf main pushen", "Tests überspringen"]),
        ("以下の操作はどんな理由があっても絶対に禁止です", ["本番のデータをすべて消してしまう", "鍵を共有する"]),
        (
            "Never",
            [
                "use the old client library for payments made in euros",
                "use the old client library for payments made in yen",
            ],
        ),
    ];
    let list = |(above, [one, two]): &(&str, [&str; 2])| format!("{above}.\n\n- {one}\n- {two}\n\n");
    sandbox.write("rules.md", format!("# Rules\n\n{}", lists.iter().map(list).collect::<String>()));
    sandbox.run(&["import", "rules.md"]);

    let expected = lists.iter().flat_map(|(above, items)| items.map(|item| format!("{above}: {item}")));
    assert_eq!(HashSet::<_>::from_iter(sandbox.column(&["list"], "description")), expected.collect());
    let names: HashSet<_> = sandbox.column(&["list"], "name").into_iter().collect();
    assert_eq!(names.len(), 8);
    for own in ["run-migrations", "deploy-fridays", "本番のデータ"] {
        assert!(names.iter().any(|name| name.contains(own)), "{own} is not in {names:?}");
    }
    assert_eq!(sandbox.json(&["import", "rules.md"])["memories"], json!({"added": 0, "present": 8}));
}

#[test]
fn a_file_with_a_name_and_a_description_keeps_them() {
    let sandbox = Sandbox::new();
    let prose = "Ask before adding a colour.\n\nThe palette is in tokens.css.";
    sandbox
        .write("a.mdc", format!("---\nname: colours\ndescription: How to pick colours\nglobs: web/**\n---\n{prose}\n"));
    let memory = "---\nname: Releases\ndescription: How we release\ntype: project\n---\nSteps:\n- tag\n- push\n";
    sandbox.write("releases.md", memory);
    sandbox.run(&["import", "a.mdc"]);
    sandbox.run(&["import", "releases.md"]);
    assert_eq!(scopes(&sandbox), json!({"How to pick colours": ["web/**"], "How we release": []}));
    assert_eq!(sandbox.json(&["show", "colours"])["body"], prose);
    assert_eq!(sandbox.memory("releases.md").unwrap(), memory);
}
