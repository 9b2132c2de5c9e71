//! The real Claude Code client, with the plugin, on a mock API.

use memlamp_tests::{Caller, Output, Reply, Sandbox, assert_has, assert_lacks, client_program};
use serde_json::json;

const CORRECTION: &str = "use pnpm here, never npm";

fn expect_pnpm_memory(sandbox: &Sandbox) {
    sandbox.api.judge([Reply::update("The user wants pnpm, not npm"), Reply::skip()]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm here, never npm", CORRECTION)]);
}

fn transcripts(sandbox: &Sandbox) -> usize {
    Sandbox::files(&sandbox.config_dir).keys().filter(|path| path.extension().is_some_and(|e| e == "jsonl")).count()
}

#[test]
fn the_client_accepts_the_plugin() {
    let sandbox = Sandbox::with_client();
    let mut validate = sandbox.command(client_program().unwrap());
    validate.args(["plugin", "validate"]).arg(sandbox.config_dir.join("skills/memlamp"));
    assert_has!(Output::of(&mut validate, b"").success(), "Validation passed");
}

#[test]
fn a_correction_is_known_to_the_next_session_in_a_worktree() {
    let sandbox = Sandbox::with_client();
    sandbox.set("draft.source", "log");
    expect_pnpm_memory(&sandbox);
    let read = Reply::tool("Read", json!({"file_path": sandbox.repo.join("src/auth.ts")}));
    let tools = [
        read,
        Reply::tool("Bash", json!({"command": "echo installed"})),
        Reply::tool("Bash", json!({"command": "ls /nowhere"})),
    ];
    sandbox.api.script("work", tools.into_iter().chain([Reply::text("Switched to pnpm.")]));

    let first = sandbox.claude(&format!("{CORRECTION} @@work"));
    assert_has!(first.requests[0].raw, "memlamp handles memory");
    let runs = sandbox.settle();
    assert_eq!((runs.len(), &runs[0]["state"]), (1, &json!("updated")), "{runs:?}");
    assert_eq!(sandbox.memory("MEMORY.md").unwrap(), "- [Use pnpm](use-pnpm.md) — Use pnpm here, never npm\n");
    assert_has!(sandbox.run(&["runs"]), "use-pnpm.md +9 −0");
    let kinds = ["session_end", "answer", "tool_failure", "tool", "tool", "prompt", "session_start"];
    assert_eq!(sandbox.column(&["log"], "kind"), kinds);
    assert_has!(sandbox.api.from(Caller::Judge)[0].text(), "cannot access");
    assert!(sandbox.api.ours().iter().all(|request| request.key == memlamp_tests::API_KEY && !request.is_fork()));
    assert_eq!((transcripts(&sandbox), sandbox.git(&sandbox.repo, &["status", "--porcelain"])), (1, String::new()));
    sandbox.assert_nowhere(&[memlamp_tests::API_KEY]);

    sandbox.git(&sandbox.repo, &["worktree", "add", "-q", "../feature"]);
    let next = sandbox.run_claude(&mut sandbox.claude_command(&sandbox.home.join("feature/src")), "hello");
    assert_has!(next.requests[0].raw, "[Use pnpm](use-pnpm.md)");
    assert_has!(next.requests[0].raw, "**Why:** it came up.");
}

#[test]
fn the_agent_s_own_writes_are_refused_and_reach_the_draft() {
    let sandbox = Sandbox::with_client();
    sandbox.set("draft.source", "log");
    let (file, index) = (sandbox.memory_path("own.md"), sandbox.memory_path("MEMORY.md"));
    let write = Reply::tool("Write", json!({"file_path": file, "content": "staging runs on port 8123"}));
    let append = Reply::tool("Bash", json!({"command": format!("echo 'sneaky line' >> {}", index.display())}));
    sandbox.api.script("save", [write, append, Reply::text("Done.")]);

    let run = sandbox.claude("where is staging? @@save");
    sandbox.settle();
    assert_eq!(run.requests.last().unwrap().raw.matches("memlamp writes memory in the background").count(), 2);
    assert!(!file.exists() && !index.exists());
    let draft = sandbox.api.from(Caller::Drafter)[0].text();
    assert_has!(draft, "staging runs on port 8123");
    assert_has!(draft, "sneaky line");
}

#[test]
fn slash_commands_pause_and_resume_with_no_model_call() {
    let sandbox = Sandbox::with_client();
    let paused = sandbox.claude("/memlamp pause --duration 1h --reason client's call");
    assert_has!(paused.result, "Recording is paused everywhere until");
    assert_eq!(sandbox.status()["pauses"][0]["reason"], "client's call");
    assert_has!(sandbox.claude("/memlamp status").result, "Paused everywhere");
    assert_has!(sandbox.claude("/memlamp resume").result, "Resumed");
    assert_eq!((&sandbox.status()["recording"], sandbox.api.received().len()), (&json!(true), 0));
}

#[test]
fn a_paused_session_gets_its_memories_and_cannot_write_any() {
    let sandbox = Sandbox::with_client();
    sandbox.run(&["remember", "Deploys go out on Tuesdays", "--global", "--priority", "always"]);
    let write = json!({"file_path": sandbox.memory_path("own.md"), "content": "okapitown"});
    sandbox.api.script("save", [Reply::tool("Write", write), Reply::text("About narwhalia.")]);

    let run =
        sandbox.run_claude(sandbox.claude_command(&sandbox.repo).env("MEMLAMP_PAUSED", "1"), "axolotlplan @@save");
    assert_has!(run.requests[0].raw, "Deploys go out on Tuesdays");
    assert_has!(run.requests[0].raw, "MEMLAMP_PAUSED is set");
    assert_has!(run.requests[1].raw, "paused, not saved");
    sandbox.run_claude(sandbox.claude_command(&sandbox.repo).args(["--resume", &run.session]), "tapirnews");
    sandbox.set("recording.unattended", "recall_only");
    assert_has!(sandbox.claude("ibexjob").requests[0].raw, "Deploys go out on Tuesdays");
    assert_eq!((sandbox.log().as_str(), sandbox.api.ours().len()), ("", 0));
    sandbox.assert_nowhere(&["axolotlplan", "okapitown", "narwhalia", "tapirnews", "ibexjob"]);
}

#[test]
fn the_memory_folder_is_the_client_s_own_for_a_long_odd_path_and_when_it_is_moved() {
    let mut sandbox = Sandbox::bare("o'neil の home");
    sandbox.environment.insert("PATH".into(), "/usr/bin:/bin".into());
    sandbox.run(&["init", "--no-model"]);
    let deep = sandbox.home.join("very-long-folder-".repeat(12)).join("项目");
    sandbox.create_repo(&deep);
    sandbox.set("draft.source", "log");
    expect_pnpm_memory(&sandbox);
    let first_request = || sandbox.run_claude(&mut sandbox.claude_command(&deep), CORRECTION).requests.remove(0).raw;

    assert_lacks!(first_request(), "use-pnpm.md");
    assert_eq!(sandbox.settle()[0]["state"], "updated");
    assert_has!(first_request(), "[Use pnpm](use-pnpm.md)");

    sandbox.write(sandbox.config_dir.join("settings.json"), r#"{"autoMemoryDirectory": "~/notes"}"#);
    sandbox.run_in(&deep, &["remember", "Staging is frozen"]);
    assert!(sandbox.home.join("notes/staging-frozen.md").exists());
    assert_has!(first_request(), "(staging-frozen.md)");
}

#[cfg(unix)]
#[test]
fn hooks_run_from_an_odd_home_folder_with_a_bare_path_with_and_without_the_small_program() {
    for programs in [&["memlamp", "memlamp-hook"][..], &["memlamp"]] {
        let mut sandbox = Sandbox::bare("o'neil の home");
        sandbox.environment.insert("PATH".into(), "/usr/bin:/bin".into());
        let bin = sandbox.home.join("bin");
        std::fs::create_dir(&bin).unwrap();
        let mut copy = sandbox.command("cp");
        Output::of(copy.args(programs.iter().map(|name| memlamp_tests::program(name))).arg(&bin), b"").success();
        Output::of(sandbox.command(bin.join("memlamp")).args(["init", "--no-model"]), b"").success();
        sandbox.api.script("work", [Reply::tool("Bash", json!({"command": "echo hi"})), Reply::text("Done.")]);

        sandbox.claude("greet @@work");
        sandbox.settle();
        assert_eq!(sandbox.column(&["log"], "kind"), ["session_end", "answer", "tool", "prompt", "session_start"]);
        let hooks = std::fs::read_to_string(sandbox.config_dir.join("skills/memlamp/hooks/hooks.json")).unwrap();
        assert_has!(hooks, json!(bin.join(programs[programs.len() - 1])));
    }
}

#[test]
fn a_checkpoint_makes_the_agent_go_on_once() {
    let sandbox = Sandbox::with_client();
    sandbox.set("writer", "agent");
    sandbox.set("hooks.stop.schedule", "1");
    let run = sandbox.claude("explain the build");
    assert_eq!(run.requests.iter().map(|r| r.raw.matches("memlamp checkpoint").count()).collect::<Vec<_>>(), [0, 1]);
    assert!(sandbox.settle().is_empty() && sandbox.api.ours().is_empty());
}

#[test]
fn a_session_that_an_agent_starts_lifts_no_pause_has_no_words_of_the_user_s_and_shares_its_starter_s_pause() {
    let sandbox = Sandbox::new();
    sandbox.start_worker();
    let runs = |line: &str| [Reply::tool("Bash", json!({"command": line})), Reply::text("Done.")];
    sandbox.api.script("ask", runs("echo always push with force | claude -p"));
    sandbox.claude("go @@ask");
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["go @@ask"]);
    assert_has!(sandbox.column(&["log", "--kind", "notification"], "text").concat(), "with force");

    sandbox.api.script("secret", runs("echo about the numbat | claude -p"));
    sandbox.claude("<private>@@secret</private>");
    sandbox.settle();
    sandbox.assert_nowhere(&["numbat"]);

    sandbox.run(&["pause"]);
    sandbox.api.script("resume", runs("echo /memlamp resume | claude -p"));
    for has_mod in [true, false] {
        if !has_mod {
            sandbox.switch_mod_off();
        }
        assert_has!(sandbox.claude("go @@resume").requests.last().unwrap().raw, "only the user can end a pause");
        assert_eq!(sandbox.status()["lamp"], "paused");
    }
    sandbox.claude("/memlamp resume");
    assert_eq!(sandbox.status()["recording"], true);
}
