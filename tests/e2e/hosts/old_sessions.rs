//! Sessions that the real clients had before memlamp was connected.

use memlamp_tests::{Reply, Sandbox, assert_has};
use serde_json::json;

use super::{CORRECTION, INIT, patch};

/// Imports twice, and checks what both hosts' sessions have in common.
fn import(sandbox: &Sandbox, host: &str) {
    assert_eq!(sandbox.json(&["import", "sessions", "--all"])["projects"][0]["host"], host);
    sandbox.run(&["import", "sessions", "--all"]);
    let prompt = format!("{CORRECTION} @@work");
    assert_eq!(sandbox.column(&["log", "--kind", "prompt,answer"], "text"), ["Switched.", &prompt]);
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "host"), [host]);
    assert_has!(sandbox.column(&["log", "--kind", "tool_failure"], "text").concat(), "ls missing\n→ ls: cannot access");
    assert_has!(sandbox.column(&["log", "--file", "src/new.ts"], "text").concat(), "platypus");
    sandbox.assert_nowhere(&["numbat"]);
}

#[test]
fn codex_s_are_imported_once_and_none_from_after_connecting() {
    let sandbox = Sandbox::without_claude_code().with_codex();
    let failing = Reply::tool("exec_command", json!({"cmd": "ls missing"}));
    let edit = Reply::tool("apply_patch", patch("src/new.ts", "platypus").into());
    sandbox.api.script("work", [failing, edit, Reply::text("Switched.")]);
    sandbox.codex(&format!("{CORRECTION} @@work"));
    sandbox.run(INIT);
    sandbox.codex("about the numbat");
    import(&sandbox, "codex");
}

#[test]
fn opencode_s_are_imported_once() {
    let sandbox = Sandbox::without_claude_code().with_opencode();
    let failing = Reply::tool("bash", json!({"command": "ls missing", "description": "List"}));
    let edit = Reply::tool("write", json!({"filePath": sandbox.repo.join("src/new.ts"), "content": "platypus"}));
    sandbox.api.script("work", [failing, edit, Reply::text("Switched.")]);
    sandbox.opencode(&format!("{CORRECTION} @@work"));
    sandbox.run(INIT);
    import(&sandbox, "opencode");
}
