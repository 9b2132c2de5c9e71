use memlamp_tests::{ClaudeMem, Output, Sandbox, assert_has, assert_lacks};
use serde_json::json;

use super::{TOKEN, text_of};

const IMPORT: &[&str] = &["import", "claude-mem"];

/// One turn in a project called shop, which was in `folder`.
fn one_turn(sandbox: &Sandbox, folder: &str) -> ClaudeMem {
    let mut source = ClaudeMem::create(&sandbox.home.join(".claude-mem"));
    let (input, output) = (json!({"command": "cargo test"}), json!({"stdout": "3 passed"}));
    let note = json!({
        "type": "bugfix",
        "title": "Vec&lt;Order&gt; was sorted twice",
        "facts": ["注文は一度だけ並べ替える"],
        "files_modified": [format!("{folder}/src/queue.rs"), "/etc/hosts"],
    });
    source
        .session("one", "shop")
        .add("user_prompts", "one", json!({"prompt_text": "Why is &lt; escaped?"}))
        .add(
            "tool_uses",
            "one",
            json!({"cwd": folder, "tool_name": "Bash", "tool_input": input, "tool_response": output}),
        )
        .add("observations", "one", note)
        .add("session_summaries", "one", json!({"request": "Fix the order", "next_steps": "Add jitter"}));
    source
}

#[test]
fn every_kind_of_record_arrives_once_and_the_source_is_untouched() {
    let sandbox = Sandbox::new();
    drop(one_turn(&sandbox, text_of(&sandbox.repo)));
    let before = Sandbox::files(&sandbox.home.join(".claude-mem"));

    assert_has!(sandbox.run(&["import", "claude-mem", "--dry-run"]), "Would import 4 log rows.");
    assert_eq!(sandbox.log(), "");
    assert_eq!(sandbox.json(IMPORT)["log_rows"], json!({"added": 4, "present": 0}));
    assert_eq!(sandbox.json(IMPORT)["log_rows"], json!({"added": 0, "present": 4}));

    assert_eq!(sandbox.column(&["log"], "kind"), ["summary", "observation", "tool", "prompt"]);
    let texts = [
        "Request: Fix the order\nNext: Add jitter",
        "Vec<Order> was sorted twice\n- 注文は一度だけ並べ替える",
        "cargo test\n→ 3 passed",
        "Why is &lt; escaped?",
    ];
    assert_eq!(sandbox.column(&["log"], "text"), texts);
    assert_eq!(sandbox.column(&["log"], "session"), ["one"; 4]);
    assert_eq!(sandbox.json(&["log", "sorted"])[0]["files_changed"], json!(["src/queue.rs"]));
    assert_eq!(Sandbox::files(&sandbox.home.join(".claude-mem")), before);
    assert!(sandbox.settle().is_empty() && sandbox.api.ours().is_empty());
}

#[test]
fn a_database_in_use_is_read_with_its_write_ahead_log_and_without_its_secrets() {
    let sandbox = Sandbox::new();
    let mut source = one_turn(&sandbox, text_of(&sandbox.repo));
    let (file, content) = (json!({"file_path": ".env"}), json!("COLOUR=vermilion"));
    source
        .add("user_prompts", "one", json!({"prompt_text": format!("Use {TOKEN} <private>my salary</private>")}))
        .add("observations", "one", json!({"title": format!("The token is {TOKEN}")}))
        .add("tool_uses", "one", json!({"tool_name": "Read", "tool_input": file, "tool_response": content}))
        .add("observations", "one", json!({"title": " "}));

    let report = sandbox.json(&["import", "claude-mem", text_of(&source.path)]);
    assert_eq!(report["log_rows"]["added"], 7);
    assert_eq!(report["skipped"], json!([{"what": "1 row of observations", "why": "they are empty or private"}]));
    sandbox.assert_nowhere(&[TOKEN, "my salary", "vermilion"]);
}

#[test]
fn a_project_from_another_machine_waits_until_it_is_mapped() {
    let sandbox = Sandbox::new();
    let mut source = one_turn(&sandbox, r"C:\code\shop");
    source.session("two", "shop/feature").add("user_prompts", "two", json!({"prompt_text": "In a worktree"}));
    source.session("three", "blog").add("user_prompts", "three", json!({"prompt_text": "Elsewhere"}));

    let report = sandbox.run(IMPORT);
    assert_has!(
        report,
        "5 rows of shop: its folder was C:/code/shop, which is not on this machine; add --map shop=FOLDER"
    );
    assert_has!(report, "1 row of blog: claude-mem did not keep its folder");
    assert_eq!(sandbox.log(), "");

    assert_has!(sandbox.fail(&["import", "claude-mem", "--map", "shop=nowhere"]), "is not a folder");
    let report = sandbox.run(&["import", "claude-mem", "--map", "shop=.", "--map", "blgo=."]);
    assert_has!(report, "Imported 5 log rows.");
    assert_has!(report, "Skipped --map blgo: the source has no such project");
    assert_eq!(sandbox.json(&["log", "sorted"])[0]["files_changed"], json!(["src/queue.rs"]));
    assert_lacks!(sandbox.log(), "Elsewhere");
}

#[test]
fn two_projects_of_one_name_stay_apart() {
    let sandbox = Sandbox::new();
    let mut source = ClaudeMem::create(&sandbox.home.join(".claude-mem"));
    let folders = ["a", "b"].map(|parent| (parent, sandbox.home.join(parent).join("api")));
    for (id, folder) in &folders {
        sandbox.create_repo(folder);
        source.session(id, "api").add(
            "observations",
            id,
            json!({"title": id, "files_read": [folder.join("src/auth.ts")]}),
        );
    }
    source.session("c", "api").add("observations", "c", json!({"title": "c"}));

    assert_has!(sandbox.run(IMPORT), "1 row of api: they could belong to");
    for (id, folder) in &folders {
        let rows = sandbox.json_in(folder, &["log"]);
        assert_eq!(
            (&rows[0]["text"], &rows[0]["files_read"], &rows[1]),
            (&json!(id), &json!(["src/auth.ts"]), &json!(null))
        );
    }
}

#[test]
fn an_early_version_with_other_columns_and_fewer_tables_is_read() {
    let sandbox = Sandbox::new();
    let source = one_turn(&sandbox, text_of(&sandbox.repo));
    let earlier = "DROP TABLE tool_uses; DROP TABLE user_prompts; UPDATE sdk_sessions SET user_prompt = 'The first';
        ALTER TABLE observations DROP merged_into_project;
        ALTER TABLE sdk_sessions RENAME content_session_id TO claude_session_id;";
    source.connection.execute_batch(earlier).unwrap();
    for table in ["sdk_sessions", "observations", "session_summaries"] {
        source
            .connection
            .execute_batch(&format!("ALTER TABLE {table} RENAME memory_session_id TO sdk_session_id"))
            .unwrap();
    }
    sandbox.run(IMPORT);
    assert_eq!(sandbox.column(&["log"], "kind"), ["summary", "observation", "prompt"]);
    assert_eq!(sandbox.column(&["log"], "session"), ["one"; 3]);
}

#[test]
fn what_is_not_its_database_is_refused() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.fail(IMPORT), "there is no claude-mem database at");
    assert_has!(sandbox.fail(&["import", "claude-mem", "src/auth.ts"]), "is not a database of claude-mem");
}

#[test]
fn an_import_that_an_agent_runs_leaves_the_prompts_for_the_user_to_bring() {
    let sandbox = Sandbox::new();
    drop(one_turn(&sandbox, text_of(&sandbox.repo)));
    let by_agent = Output::of(sandbox.memlamp(IMPORT).env("CLAUDE_CODE_SESSION_ID", "s"), b"").success();
    assert_has!(by_agent, "Skipped 1 prompt: only the user can");
    assert_eq!(sandbox.column(&["log"], "kind"), ["summary", "observation", "tool"]);
    assert_eq!(sandbox.json(IMPORT)["log_rows"], json!({"added": 1, "present": 3}));
}
