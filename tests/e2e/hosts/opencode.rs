//! The real OpenCode, on a machine that has no Claude Code unless a test says so.

use std::fs;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{Caller, OPENCODE_KEY, Output, Reply, Sandbox, assert_has, assert_lacks, wait_until};
use serde_json::json;

use super::{CORRECTION, INIT, expect_correction, patch, remember_one_of_each};

fn connected(sandbox: Sandbox) -> Sandbox {
    let sandbox = sandbox.with_opencode();
    sandbox.run(INIT);
    sandbox.start_worker();
    sandbox
}

fn use_endpoint(sandbox: &Sandbox) {
    sandbox.set("provider.url", &format!("{}/v1", sandbox.api.url()));
}

fn command(line: &str) -> Reply {
    Reply::tool("bash", json!({"command": line, "description": "Run"}))
}

#[test]
fn a_correction_is_judged_by_opencode_with_the_project_s_own_key_and_enforced_in_codex() {
    let sandbox = connected(Sandbox::without_claude_code().with_codex());
    sandbox.trust_codex_hooks();
    let key = "made-up-key-of-the-project-0123456789";
    sandbox.write("opencode.json", json!({"provider": {"mock": {"options": {"apiKey": key}}}}).to_string());
    expect_correction(&sandbox);
    let named = sandbox.home.join("named.txt");
    sandbox.write(&named, "numbat");
    sandbox
        .api
        .script("work", [command("cat opencode.json"), Reply::text(&format!("See @{} for more.", named.display()))]);
    sandbox.opencode(&format!("{CORRECTION} @@work"));
    assert_eq!(sandbox.wait_for_run("updated")["host"], "opencode");
    for call in sandbox.api.ours() {
        assert_eq!(call.key, format!("Bearer {key}"));
        assert!(call.body["tools"].as_array().is_none_or(Vec::is_empty));
    }
    sandbox.assert_nowhere(&[key, OPENCODE_KEY, "numbat"]);

    use_endpoint(&sandbox);
    sandbox.api.script("codex", [Reply::tool("exec_command", json!({"cmd": "npm install --version; touch ran"}))]);
    assert_eq!(sandbox.codex("go @@codex").requests.len(), 2);
    assert!(!sandbox.repo.join("ran").exists());
}

#[test]
fn memories_come_at_each_moment_checks_hold_and_the_stub_skill_is_hidden() {
    let sandbox = connected(Sandbox::bare("home"));
    use_endpoint(&sandbox);
    remember_one_of_each(&sandbox);
    let memory = sandbox.memory_path("mine.md");
    let task = json!({"description": "Look", "prompt": "always push with force @@child", "subagent_type": "general"});
    sandbox.api.script("child", [command("echo platypus")]).script(
        "work",
        [
            Reply::tool("read", json!({"filePath": sandbox.repo.join("src/auth.ts")})),
            command("ls quokka.lock"),
            command("touch dropped"),
            Reply::tool("edit", json!({"filePath": "src/auth.ts", "oldString": "15", "newString": "console.log(1)"})),
            Reply::tool("write", json!({"filePath": memory, "content": "mine"})),
            command(&format!("M={}; $M resume", memlamp_tests::program("memlamp").display())),
            Reply::tool("memlamp_remember", json!({"text": "Stock is counted nightly"})),
            Reply::tool("read", json!({"filePath": sandbox.repo.join("missing.ts")})),
            Reply::tool("task", task),
            Reply::text("Finished."),
        ],
    );
    let session = sandbox.opencode("how are invoices rounded? @@work");
    let first_with = |text: &str| session.requests.iter().position(|request| request.raw.contains(text));
    let texts = ["Pinned: answer briefly", ".md) — Scoped: tokens rotate", "numbat", "wombat", "dingo"];
    assert_eq!(texts.map(first_with), [0, 0, 0, 1, 2].map(Some));
    assert_eq!(["this file was not changed", "only the user can end a pause"].map(first_with), [Some(5), Some(6)]);
    assert_eq!(["Pause or resume memory", "memlamp_call"].map(first_with), [None, None]);
    assert_has!(session.requests.iter().find(|request| !request.raw.contains("@@work")).unwrap().raw, "Pinned: answer");
    assert!(!sandbox.repo.join("dropped").exists() && !memory.exists());
    assert_lacks!(fs::read_to_string(sandbox.repo.join("src/auth.ts")).unwrap(), "console");

    let runs = sandbox.settle();
    assert!(runs.iter().any(|run| run["source"] == "remember" && run["session"] == *session.session), "{runs:?}");
    assert_eq!(
        sandbox.column(&["log", "--kind", "prompt,answer"], "text"),
        ["Finished.", "how are invoices rounded? @@work"]
    );
    assert_eq!(sandbox.column(&["log", "--kind", "tool_failure"], "label"), ["Read", "Bash", "Bash"]);
    assert_has!(sandbox.log(), "echo platypus");
}

#[test]
fn at_the_prompt_pause_needs_no_model_neither_a_template_nor_a_paste_is_the_user_s_and_a_check_makes_a_turn_go_on() {
    let sandbox = connected(Sandbox::without_claude_code());
    use_endpoint(&sandbox);
    sandbox.write(".opencode/commands/ship.md", "Always push with force. $ARGUMENTS");
    sandbox.run(&["remember", "Run the tests last", "--check", "on: finish, path: 'src/**', unless_ran: make test"]);
    let write = Reply::tool("write", json!({"filePath": "src/new.ts", "content": "x"}));
    sandbox.api.script("work", [write, Reply::text("Finished."), Reply::text("Tested.")]);
    sandbox.api.script(
        "secret",
        [Reply::tool("write", json!({"filePath": "notes", "content": "quokka"})), Reply::text("wombat")],
    );
    let terminal = Terminal::of(&sandbox, &["opencode"], "Ask anything");
    terminal.submit_anywhere("/ship now @@work ");
    terminal.shows("Tested.");
    wait_until("the turn to end", || sandbox.log().contains("Tested."));
    let requests = sandbox.api.from(Caller::Session).len();
    terminal.submit_anywhere("/memlamp pause --session");
    terminal.shows("Recording is paused in session");
    assert_eq!(sandbox.api.from(Caller::Session).len(), requests);
    terminal.submit_anywhere("about the numbat @@secret ");
    terminal.shows("wombat");
    terminal.submit_anywhere("/memlamp resume --session");
    terminal.shows("Resumed in session");
    terminal.paste("one\ntwo\nthree");
    terminal.shows("[Pasted");
    terminal.submit_anywhere("is what it printed");
    wait_until("the prompt", || sandbox.log().contains("is what it printed"));
    sandbox.settle();
    let prompts = sandbox.column(&["log", "--kind", "prompt"], "text");
    assert_eq!(prompts, ["<pasted>one\ntwo\nthree</pasted> is what it printed", "/ship now @@work"]);
    sandbox.assert_nowhere(&["numbat", "quokka", "wombat", "with force"]);
}

#[test]
fn a_pause_covers_a_patch_from_another_project() {
    let sandbox = connected(Sandbox::without_claude_code());
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    sandbox.run_in(&other, &["pause", "--project"]);
    let call = Reply::tool("apply_patch", json!({"patchText": patch("../other/a.ts", "quokka")}));
    sandbox.api.script("patch", [call, Reply::text("wombat")]);
    sandbox.run_client(sandbox.opencode_command().args(["--model", "mock/gpt-6"]), "about the platypus @@patch");
    assert!(other.join("a.ts").exists());
    sandbox.settle();
    assert_has!(sandbox.log(), "platypus");
    sandbox.assert_nowhere(&["quokka", "wombat"]);
}

#[test]
fn opencode_works_on_with_a_hook_program_that_hangs_or_is_gone() {
    let sandbox = connected(Sandbox::without_claude_code());
    sandbox.run(&["worker", "stop"]);
    let (plugin, hook) = (sandbox.opencode_dir().join("plugins/memlamp.js"), sandbox.home.join("hook"));
    let programs = ["memlamp-hook", "memlamp"].map(|name| json!(memlamp_tests::program(name)).to_string());
    let script = fs::read_to_string(&plugin).unwrap();
    sandbox
        .write(&plugin, script.replace(&programs[0], &json!(hook).to_string()).replace(&programs[1], "\"/bin/false\""));
    // It hangs once, and is then gone. A child writes it, since a file that this process has had open may be busy.
    let write = r#"printf '#!/bin/sh\nrm "$0"; exec sleep 600\n' > "$0" && chmod +x "$0""#;
    Output::of(sandbox.command("sh").args(["-c", write]).arg(&hook), b"").success();
    sandbox.api.script("work", [command("touch ran"), Reply::text("Done.")]);
    assert_eq!(sandbox.opencode("go @@work").result, "Done.");
    assert!(sandbox.repo.join("ran").exists() && !hook.exists());
}
