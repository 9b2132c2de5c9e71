use std::path::{Path, PathBuf};

use memlamp_tests::{Sandbox, assert_has};
use serde_json::{Value, json};

use super::text_of;

const INDEX: &str = "# Notes\r\nMy own words.\r\n- [As I put it](by-hand.md) — never reworded\r\n";

/// A machine with a memory in each place and a logged turn.
fn used_machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.memory_path("by-hand.md"), "\u{feff}---\r\nname: by-hand\r\nodd: 鍵\r\n---\r\nFact\r\n");
    sandbox.write(sandbox.memory_path("MEMORY.md"), INDEX);
    sandbox.run(&["remember", "--shared", "Deploy on Tuesdays"]);
    sandbox.run(&["remember", "--global", "Answer briefly"]);
    let session = sandbox.session("one");
    session.prompt("Run the tests");
    session.bash("cat src/auth.ts", "ttl = 15");
    session.stop("They pass");
    sandbox.settle();
    sandbox
}

fn export(sandbox: &Sandbox, options: &[&str]) -> PathBuf {
    let file = sandbox.home.join("export.json");
    sandbox.run(&[&["export", "--force", text_of(&file)], options].concat());
    file
}

fn memory_files(sandbox: &Sandbox) -> Vec<(PathBuf, Vec<u8>)> {
    let folders = [sandbox.memory_dir_of(&sandbox.repo), sandbox.repo.join(".memlamp"), sandbox.data.join("memories")];
    let name = |path: &Path| PathBuf::from(path.file_name().unwrap());
    folders.iter().flat_map(|folder| Sandbox::files(folder)).map(|(path, bytes)| (name(&path), bytes)).collect()
}

fn rows(sandbox: &Sandbox) -> Vec<Vec<String>> {
    ["at", "kind", "label", "text", "session", "host", "files_read"]
        .map(|field| sandbox.column(&["log"], field))
        .to_vec()
}

#[test]
fn memories_and_the_log_reach_another_machine_whole_and_only_once() {
    let (old, new) = (used_machine(), Sandbox::new());
    let file = export(&old, &["--log"]);
    assert_has!(new.run(&["import", text_of(&file), "--dry-run"]), "Would import 3 memories.");
    assert_eq!((memory_files(&new), new.log()), (Vec::new(), String::new()));

    let report = new.json(&["import", text_of(&file)]);
    assert_eq!((&report["log_rows"]["added"], &report["skipped"]), (&json!(4), &json!([])));
    assert_eq!(memory_files(&new), memory_files(&old));
    assert_eq!(rows(&new), rows(&old));

    for (machine, file) in [(&new, file), (&old, export(&new, &["--log"]))] {
        let report = machine.json(&["import", text_of(&file)]);
        assert_eq!(report["memories"], json!({"added": 0, "present": 3}));
        assert_eq!(report["log_rows"], json!({"added": 0, "present": 4}));
    }
}

#[test]
fn an_import_replaces_nothing_and_brings_back_nothing_that_was_forgotten() {
    let (old, new, other) = (used_machine(), Sandbox::new(), Sandbox::new());
    let file = export(&old, &[]);
    other.write(other.memory_path("by-hand.md"), "Mine\n");
    assert_has!(other.run(&["import", text_of(&file)]), "Skipped by-hand.md: another memory has that file name");
    assert_eq!((other.memory("by-hand.md").unwrap().as_str(), other.log().as_str()), ("Mine\n", ""));

    new.run(&["remember", "Use pnpm"]);
    new.run(&["import", text_of(&file)]);
    assert_eq!(new.memory("MEMORY.md").unwrap().lines().count(), 4);
    new.run(&["forget", "by-hand"]);
    let before = memory_files(&new);
    new.run(&["import", text_of(&file)]);
    assert_eq!(memory_files(&new), before);
}

#[test]
fn several_projects_go_where_they_are_mapped() {
    let (old, new) = (Sandbox::new(), Sandbox::new());
    let blog = old.home.join("blog");
    old.create_repo(&blog);
    old.run(&["remember", "Of the shop"]);
    old.run_in(&blog, &["remember", "Of the blog"]);
    new.write("export.json", old.run(&["export", "--all"]));
    drop(old);

    let report = new.run(&["import", "export.json", "--map", "shop=."]);
    assert_has!(report, format!("Skipped the project {}: that folder is not on this machine", blog.display()));
    assert_eq!(new.column(&["list"], "description"), ["Of the shop"]);
}

#[test]
fn a_damaged_or_newer_export_imports_nothing_and_no_file_is_overwritten() {
    let (old, new) = (used_machine(), Sandbox::new());
    let file = export(&old, &["--log"]);
    assert_has!(old.fail(&["export", text_of(&file)]), "add --force to replace it");
    let whole = std::fs::read_to_string(file).unwrap();
    let mut newer: Value = serde_json::from_str(&whole).unwrap();
    newer["memlamp_export"] = 2.into();
    for (content, cause) in [
        (&whole[..whole.len() - 20], "is not a whole export"),
        (&whole.replace("\"log\"", "\"Log\""), "unknown field `Log`"),
        (&newer.to_string(), "export format 2"),
        ("{}", "is not an export of memlamp"),
    ] {
        new.write("export.json", content);
        assert_has!(new.fail(&["import", "export.json"]), cause);
    }
    assert_eq!(memory_files(&new), []);

    new.write("export.json", whole.replace("\"by-hand.md\"", "\"../outside.md\""));
    assert_has!(new.run(&["import", "export.json"]), "is not a bare *.md file name");
    assert!(!new.memory_path("../outside.md").exists());
}

fn carry(from: &Sandbox, to: &Sandbox, options: &[&str]) -> Value {
    to.json(&[&["import", text_of(&export(from, &[]))], options].concat())
}

#[test]
fn a_newer_export_updates_what_changed_in_either_direction_and_an_older_one_does_not() {
    let (desk, laptop) = (used_machine(), Sandbox::new());
    desk.run(&["remember", "Use npm"]);
    laptop.write("old.json", desk.run(&["export"]));
    carry(&desk, &laptop, &[]);

    desk.run(&["update", "use-npm", "Use pnpm"]);
    let index = desk.memory("MEMORY.md").unwrap();
    desk.write(desk.memory_path("MEMORY.md"), index.replace("My own words", "My later words"));
    assert_eq!(carry(&desk, &laptop, &["--dry-run"])["memories"], json!({"added": 0, "updated": 2, "present": 3}));
    assert_has!(laptop.memory("use-npm.md").unwrap(), "Use npm");
    assert_eq!(carry(&desk, &laptop, &[])["conflicts"], json!([]));
    assert_eq!(memory_files(&laptop), memory_files(&desk));

    assert_eq!(laptop.json(&["import", "old.json"])["memories"], json!({"added": 0, "present": 4}));
    assert_eq!(memory_files(&laptop), memory_files(&desk));

    laptop.run(&["update", "use-npm", "Use bun"]);
    let before = memory_files(&desk);
    assert_eq!(carry(&laptop, &desk, &[])["memories"]["updated"], 1);
    assert_eq!(memory_files(&desk), memory_files(&laptop));
    desk.run(&["undo"]);
    assert_eq!(memory_files(&desk), before);
}

#[test]
fn a_memory_that_changed_on_both_machines_is_a_conflict_and_one_that_is_gone_is_named() {
    let (desk, laptop) = (Sandbox::new(), Sandbox::new());
    for text in ["Use npm", "Deploy Fridays", "Squash commits"] {
        desk.run(&["remember", text]);
    }
    carry(&desk, &laptop, &[]);
    desk.run(&["update", "use-npm", "Use pnpm"]);
    laptop.run(&["update", "use-npm", "Use bun"]);
    desk.run(&["update", "deploy-fridays", "Deploy Mondays"]);
    laptop.run(&["forget", "deploy-fridays"]);
    desk.run(&["forget", "squash-commits"]);

    let before = memory_files(&laptop);
    let report = laptop.run(&["import", text_of(&export(&desk, &[]))]);
    assert_has!(report, "Skipped use-npm.md: it has changed both here and in the source");
    assert_has!(report, "Skipped deploy-fridays.md: it was forgotten or moved here");
    assert_has!(report, "2 conflicts");
    assert_has!(report, "An earlier export had squash-commits.md");
    assert_eq!(memory_files(&laptop), before);

    carry(&desk, &laptop, &["--overwrite"]);
    assert_eq!(laptop.memory("use-npm.md"), desk.memory("use-npm.md"));
    assert_has!(laptop.memory("MEMORY.md").unwrap(), "Use pnpm");
    assert_eq!(carry(&desk, &laptop, &[])["conflicts"], json!([]));
}

#[test]
fn a_large_export_is_checked_whole_and_then_read_row_by_row() {
    let sandbox = Sandbox::new();
    let row = |number: u32| {
        let text = format!("Step {} of the plan. {}", number / 2, "And so on. ".repeat(60));
        json!({"at": 1_750_000_000_000_u64, "session": "s", "kind": "prompt", "label": null, "text": text, "files_read": [], "files_changed": []})
    };
    let project = json!({"log": Vec::from_iter((0..2_100).map(row)), "root": "/gone/shop", "memories": []});
    let whole = format!("\u{feff}{}", json!({"projects": [project], "global": [], "memlamp_export": 1}));
    sandbox.write("large.json", &whole[..whole.len() - 40]);
    assert_has!(sandbox.fail(&["import", "large.json"]), "is not a whole export");
    assert_eq!(sandbox.log(), "");

    sandbox.write("large.json", whole);
    assert_eq!(sandbox.json(&["import", "large.json"])["log_rows"], json!({"added": 2_100, "present": 0}));
    assert_eq!(sandbox.json(&["import", "large.json"])["log_rows"], json!({"added": 0, "present": 2_100}));
}
