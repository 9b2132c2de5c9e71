use memlamp_tests::{Sandbox, assert_has};
use serde_json::json;

use super::text_of;

fn rename_repo(sandbox: &mut Sandbox, name: &str) -> std::path::PathBuf {
    let old = std::mem::replace(&mut sandbox.repo, sandbox.home.join(name));
    // Windows does not rename a folder that is being watched.
    sandbox.run_in(&sandbox.home, &["worker", "stop"]);
    std::fs::rename(&old, &sandbox.repo).unwrap();
    old
}

#[test]
fn a_renamed_project_gets_back_its_memories_log_history_settings_and_pause() {
    let mut sandbox = Sandbox::new();
    sandbox.session("one").turn("Add coupons", "Done");
    sandbox.settle();
    sandbox.run(&["remember", "Use pnpm"]);
    sandbox.run(&["config", "--project", "judge.model", "tiny"]);
    sandbox.run(&["pause", "--project"]);
    let old = rename_repo(&mut sandbox, "store");
    assert_eq!(sandbox.json(&["list"]), json!([]));
    assert_has!(
        sandbox.memlamp(&["doctor"]).output().map(|o| String::from_utf8(o.stdout)).unwrap().unwrap(),
        "memlamp relink"
    );

    assert_eq!(sandbox.json(&["relink", text_of(&old), "."]), json!({"memories": 1, "log_rows": 3}));
    assert_eq!(sandbox.column(&["list"], "description"), ["Use pnpm"]);
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "Use pnpm");
    assert!(Sandbox::files(&sandbox.memory_dir_of(&old)).is_empty());
    assert_has!(sandbox.column(&["log"], "text").join("\n"), "Add coupons");
    assert_eq!(sandbox.column(&["runs"], "source"), ["relink", "remember", "turn"]);
    assert_eq!(sandbox.run(&["config", "judge.model"]).trim(), "tiny");
    assert_eq!(sandbox.status()["recording"], false);

    sandbox.run(&["undo", &sandbox.column(&["runs"], "id")[1]]);
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn memories_that_only_claude_code_kept_join_those_made_since_the_move() {
    let mut sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("old.md"), "From before\n");
    sandbox.write(sandbox.memory_path("MEMORY.md"), "- [Old](old.md) — from before\n");
    let old = rename_repo(&mut sandbox, "store");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&sandbox.repo, &old).unwrap();
    sandbox.run(&["remember", "From after"]);

    sandbox.write(sandbox.memory_path("old.md"), "Different\n");
    assert_has!(sandbox.fail(&["relink", text_of(&old), "."]), "both projects have a different old.md");
    sandbox.run(&["forget", "old"]);
    sandbox.run(&["relink", text_of(&old), "."]);
    assert_eq!(sandbox.memory("old.md").unwrap(), "From before\n");
    assert_eq!(sandbox.memory("MEMORY.md").unwrap().lines().count(), 2);
}

#[test]
fn sharing_does_not_bring_back_the_folder_of_a_project_that_has_moved() {
    use memlamp_ipc::{Client, MemoryRef, Share};

    let mut sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let old = rename_repo(&mut sandbox, "store");
    sandbox.start_worker();
    let client = Client::new(&memlamp_core::paths::Paths::under(sandbox.data.clone()));
    let refusal = client
        .call(Share { force: false, memory: MemoryRef { workspace: None, name: "first-fact".into() } })
        .unwrap_err();
    assert_has!(refusal, "is gone");
    assert!(!old.exists());
}

#[test]
fn a_wrong_pair_of_folders_is_refused() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.fail(&["relink", "../never", "."]), "knows nothing of a project");
    assert_has!(sandbox.fail(&["relink", ".", "../never"]), "is not a folder");
    assert_has!(sandbox.fail(&["relink", ".", "src"]), "the same project");
}

#[test]
fn a_project_that_is_still_there_keeps_its_pause_and_a_neighbour_its_memories() {
    let sandbox = Sandbox::new();
    let [old, neighbour, new] = ["x/y", "x-y", "z"].map(|name| sandbox.home.join(name));
    [&old, &neighbour, &new].into_iter().for_each(|folder| sandbox.create_repo(folder));
    sandbox.run_in(&neighbour, &["remember", "A fact of the neighbour"]);
    sandbox.run_in(&old, &["pause", "--project"]);
    sandbox.run(&["relink", old.to_str().unwrap(), new.to_str().unwrap()]);
    assert_eq!(sandbox.json_in(&neighbour, &["list"])[0]["description"], "A fact of the neighbour");
    assert!([&old, &new].into_iter().all(|folder| sandbox.json_in(folder, &["status"])["recording"] == false));
}

#[test]
fn neither_the_new_folder_nor_an_old_one_that_is_still_there_loses_a_setting() {
    let sandbox = Sandbox::new();
    let copy = sandbox.home.join("copy");
    sandbox.create_repo(&copy);
    sandbox.run(&["remember", "Use pnpm"]);
    for (folder, key, value) in [
        (&sandbox.repo, "judge.model", "tiny"),
        (&sandbox.repo, "draft.model", "small"),
        (&copy, "draft.model", "large"),
        (&copy, "writer", "agent"),
    ] {
        sandbox.run_in(folder, &["config", "--project", key, value]);
    }
    sandbox.run(&["relink", ".", text_of(&copy)]);
    let values = |folder| ["judge.model", "draft.model", "writer"].map(|key| sandbox.run_in(folder, &["config", key]));
    assert_eq!(values(&copy).concat(), "tiny\nlarge\nagent\n");
    assert_eq!(values(&sandbox.repo).concat(), "tiny\nsmall\nbackground\n");
}
