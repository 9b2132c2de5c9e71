//! The projects and memories that a host has before memlamp has seen a session.

use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, ListProjects};
use memlamp_tests::{PastSession, Sandbox, assert_has};

fn project_names(sandbox: &Sandbox) -> Vec<String> {
    sandbox.start_worker();
    let projects = Client::new(&Paths::under(sandbox.data.clone())).call(ListProjects {}).unwrap();
    let mut names: Vec<_> = projects.into_iter().map(|project| project.name).collect();
    names.sort();
    names
}

#[test]
fn the_first_start_lists_the_projects_and_memories_that_the_client_has() {
    let sandbox = Sandbox::new();
    let (blog, gone) = (sandbox.home.join("my-code/my blog.v2"), sandbox.home.join("gone"));
    sandbox.create_repo(&blog);
    // The shop has a session in a subfolder and one at its top. The others' transcripts have expired.
    PastSession::new("one", &sandbox.repo.join("src")).turn("Hello", "Hi").save(&sandbox);
    PastSession::new("two", &sandbox.repo).turn("Hello", "Hi").save(&sandbox);
    for (root, text) in [(&sandbox.repo, "Of the shop"), (&blog, "Of the blog"), (&gone, "Of what is gone")] {
        sandbox.write(sandbox.memory_dir_of(root).join("fact.md"), text);
    }
    sandbox.write(sandbox.memory_dir_of(&sandbox.home.join("empty")).with_file_name("a.jsonl"), "not JSON\n");
    let before = Sandbox::files(&sandbox.config_dir.join("projects"));

    assert_eq!(project_names(&sandbox), ["gone", "my blog.v2", "shop"]);
    let mut memories = sandbox.column(&["list", "--all"], "description");
    memories.sort();
    assert_eq!(memories, ["Of the blog", "Of the shop", "Of what is gone"]);
    assert_has!(sandbox.run(&["pause", "--project", "my blog.v2"]), "my blog.v2");
    assert_eq!((Sandbox::files(&sandbox.config_dir.join("projects")), sandbox.log()), (before, String::new()));

    PastSession::new("three", &sandbox.home.join("later")).turn("Hello", "Hi").save(&sandbox);
    assert_eq!(project_names(&sandbox), ["gone", "later", "my blog.v2", "shop"]);
}

#[test]
fn a_project_that_was_relinked_is_listed_once_and_gets_its_old_sessions() {
    let sandbox = Sandbox::new();
    let old = sandbox.home.join("old");
    let mut session = PastSession::new("one", &old);
    session
        .prompt("Hello")
        .call("Read", serde_json::json!({"file_path": old.join("src/auth.ts")}), "ttl")
        .save(&sandbox);
    sandbox.write(sandbox.memory_dir_of(&old).join("fact.md"), "A fact");
    sandbox.run(&["relink", super::text_of(&old), "."]);
    assert_eq!(project_names(&sandbox), ["shop"]);

    assert_eq!(sandbox.json(&["import", "sessions"])["sessions"], 1);
    assert_eq!(sandbox.column(&["log", "--file", "src/auth.ts"], "label"), ["Read"]);
}
