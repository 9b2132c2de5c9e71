//! Memory folders as people have them: with subfolders, links, conflict copies, and more than one project or worktree.

use memlamp_tests::{Mcp, Output, Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::json;

const QUEUE: &str = "---\ndescription: Orders pass through the heron queue\n---\nOrders pass through the heron queue\n";
const INDEX: &str = "- [Queue](decisions/queue.md) — why orders wait\n";

fn with_subfolder() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("decisions/queue.md"), QUEUE);
    sandbox.write(sandbox.memory_path("MEMORY.md"), INDEX);
    sandbox
}

fn doctor(sandbox: &Sandbox) -> String {
    Output::of(&mut sandbox.memlamp(&["doctor"]), b"").out
}

#[test]
fn a_memory_in_a_subfolder_is_changed_undone_exported_and_relinked_with_its_line() {
    let mut sandbox = with_subfolder();
    sandbox.run(&["update", "decisions/queue", "Orders skip the queue"]);
    assert_eq!(sandbox.memory("MEMORY.md").unwrap(), "- [Queue](decisions/queue.md) — Orders skip the queue\n");
    sandbox.run(&["forget", "queue"]);
    assert_lacks!(sandbox.memory("MEMORY.md").unwrap(), "queue");
    sandbox.run(&["undo"]);
    sandbox.run(&["undo"]);
    let as_it_was = |sandbox: &Sandbox| {
        let files = ["decisions/queue.md", "MEMORY.md", "decisions/MEMORY.md"].map(|name| sandbox.memory(name));
        assert_eq!(files, [Some(QUEUE.into()), Some(INDEX.into()), None]);
    };
    as_it_was(&sandbox);

    let (export, other) = (sandbox.home.join("all.json"), Sandbox::new());
    sandbox.run(&["export", export.to_str().unwrap()]);
    other.run(&["import", export.to_str().unwrap()]);
    as_it_was(&other);

    let old = std::mem::replace(&mut sandbox.repo, sandbox.home.join("store"));
    sandbox.run_in(&sandbox.home, &["worker", "stop"]);
    std::fs::rename(&old, &sandbox.repo).unwrap();
    sandbox.run(&["relink", old.to_str().unwrap(), "."]);
    as_it_was(&sandbox);
}

#[test]
fn an_edit_in_a_subfolder_enters_the_history_and_a_purge_reaches_there() {
    let sandbox = with_subfolder();
    sandbox.run(&["remember", "Another fact"]);
    sandbox.run(&["list"]);
    sandbox.write(sandbox.memory_path("decisions/queue.md"), QUEUE.replace("heron", "egret"));
    wait_until("the edit's entry", || sandbox.column(&["runs"], "source")[0] == "outside");

    let prompt = "from now on the code name is wombatdeal";
    sandbox.api.judge([Reply::update("the code name")]);
    sandbox.api.drafter([Reply::write("queue", "project", "The code name is wombatdeal", prompt)]);
    sandbox.session("secret").turn(prompt, "Noted.");
    if sandbox.settle()[0]["state"] == "held" {
        sandbox.run(&["approve", &sandbox.column(&["runs"], "id")[0]]);
    }
    assert_has!(sandbox.memory("decisions/queue.md").unwrap(), "wombatdeal");
    sandbox.run(&["update", "queue", "--priority", "always"]);
    sandbox.run(&["purge", "--session", "secret", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["wombatdeal"]);
    assert_has!(sandbox.memory("decisions/queue.md").unwrap(), "egret");
    assert_eq!(sandbox.memory("decisions/MEMORY.md"), None);
}

#[cfg(unix)]
#[test]
fn an_edit_to_what_a_link_leads_to_reaches_the_hooks() {
    let sandbox = with_subfolder();
    let target = sandbox.home.join("dotfiles/tokens.md");
    sandbox.write(&target, "---\nscope: src\n---\nTokens last an hour");
    std::os::unix::fs::symlink(&target, sandbox.memory_path("tokens.md")).unwrap();
    let session = sandbox.session("s");
    for text in ["Tokens last a day", "Tokens last a week"] {
        session.before_reading("src/auth.ts");
        sandbox.write(&target, format!("---\nscope: src\n---\n{text}"));
        memlamp_tests::wait_for(text, || session.before_reading("src/auth.ts").context().contains(text).then_some(()));
    }
}

#[test]
fn a_conflict_copy_is_no_memory_and_doctor_names_it_and_the_client_s_wasted_work() {
    let sandbox = with_subfolder();
    sandbox.write(sandbox.memory_path("a.sync-conflict-20270102-101010-ABCDEFG.md"), "The losing side");
    sandbox.write(".claude/settings.json", r#"{"autoDreamEnabled": true}"#);
    assert_eq!(sandbox.column(&["list"], "name"), ["queue"]);
    for part in ["a.sync-conflict-", r#""autoDreamEnabled": false"#] {
        assert_has!(doctor(&sandbox), part);
    }
}

#[test]
fn forget_says_where_the_user_s_own_sentence_remains() {
    let sandbox = with_subfolder();
    sandbox.write(sandbox.memory_path("MEMORY.md"), "# Notes\nOrders wait, as [the queue](decisions/queue.md) says.\n");
    assert_has!(sandbox.run(&["forget", "queue"]), "Line 2 of ");
}

#[test]
fn a_scope_may_have_brackets_or_be_a_list_sent_as_text() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    for (scope, file) in [
        ("app/[user-id]/**", "app/[user-id]/page.tsx"),
        ("[lang]/[slug]", "[lang]/[slug]/page.tsx"),
        (r#"["a/**", "b/**"]"#, "b/main.ts"),
        ("c/*.{ts,js}, d/**", "c/main.js"),
    ] {
        sandbox.run(&["remember", &format!("Typed for {file}"), "--scope", scope]);
        mcp.call("remember", json!({"text": format!("Sent for {file}"), "scope": scope}));
        assert_eq!(sandbox.column(&["recall", file], "name").len(), 2, "{scope}");
    }
}

#[test]
fn a_shared_memory_stays_with_the_user_s_other_worktrees() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("other");
    sandbox.git(&sandbox.repo, &["worktree", "add", "-q", "../other"]);
    sandbox.run(&["remember", "Tokens rotate", "--scope", "src"]);
    sandbox.run(&["share", "tokens-rotate"]);
    sandbox.write(".memlamp/memories/theirs.md", "Only on this branch");
    assert_has!(Session::new(&sandbox, "s", &other).before_reading("src/auth.ts").context(), "Tokens rotate");
    assert_eq!(sandbox.json_in(&other, &["list"]).as_array().unwrap().len(), 1);

    sandbox.git(&sandbox.repo, &["add", "."]);
    sandbox.git(&sandbox.repo, &["commit", "-qm", "Add memories"]);
    sandbox.git(&other, &["merge", "-q", "main"]);
    assert_eq!(sandbox.json_in(&other, &["list"]).as_array().unwrap().len(), 2);
}

#[test]
fn two_projects_with_one_folder_are_reported_and_a_relink_parts_their_memories() {
    let sandbox = Sandbox::new();
    let [staying, moving, moved] = ["a-b", "a_b", "c"].map(|name| sandbox.home.join(name));
    for (folder, fact) in [(&staying, "Stays"), (&moving, "Moves")] {
        sandbox.create_repo(folder);
        sandbox.run_in(folder, &["remember", fact]);
    }
    assert_eq!(sandbox.json_in(&staying, &["status"])["problems"][0]["kind"], "folder");
    sandbox.run(&["worker", "stop"]);
    std::fs::rename(&moving, &moved).unwrap();
    sandbox.run(&["relink", moving.to_str().unwrap(), moved.to_str().unwrap()]);
    for (folder, fact) in [(&staying, "Stays"), (&moved, "Moves")] {
        assert_eq!(sandbox.json_in(folder, &["list"]).as_array().unwrap().len(), 1);
        let index = std::fs::read_to_string(sandbox.memory_dir_of(folder).join("MEMORY.md")).unwrap();
        assert_eq!(index, format!("- [{fact}]({}.md) — {fact}\n", fact.to_lowercase()));
        assert_eq!(sandbox.json_in(folder, &["status"])["problems"], json!([]));
    }
}
