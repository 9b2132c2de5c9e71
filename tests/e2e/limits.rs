//! No input takes a hook, the worker or the MCP server down.

use std::io::Write;
use std::process::Stdio;

use memlamp_tests::{Mcp, Output, Sandbox, Session, assert_has, assert_lacks, wait_for};
use serde_json::{Value, json};

fn nested(depth: usize, inside: &str) -> String {
    format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth))
}

/// Sends a hook its input in these pieces, and waits for it to end with the pipe still open.
fn with_open_input(session: &Session, pieces: &[&[u8]]) -> String {
    let (mut command, _) = session.hook_command("", json!({}));
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = hook.stdin.take().unwrap();
    for piece in pieces {
        input.write_all(piece).unwrap();
    }
    assert!(wait_for("the hook to end", || hook.try_wait().unwrap()).success());
    std::io::read_to_string(hook.stdout.take().unwrap()).unwrap()
}

/// A tool's result, given as JSON text because it is too deep or too large for a `Value`.
fn after_tool(session: &Session, input: &str, result: &str) {
    let fields = json!({"tool_name": "mcp__db__query", "tool_input": "INPUT", "tool_response": "RESULT"});
    let (mut command, payload) = session.hook_command("PostToolUse", fields);
    let payload = payload.replace("\"INPUT\"", input).replace("\"RESULT\"", result);
    Output::of(&mut command, payload.as_bytes()).success();
}

#[test]
fn a_hook_answers_a_whole_payload_while_its_input_stays_open() {
    let sandbox = Sandbox::new();
    sandbox.run(&["pause", "--observations-only"]);
    let mut session = sandbox.session("s");
    for program in ["memlamp-hook", "memlamp"] {
        session.program = program;
        let (_, start) = session.hook_command("SessionStart", json!({"source": "resume"}));
        assert_has!(with_open_input(&session, &[start.as_bytes()]), "systemMessage");

        let text = format!("a }} and a \" for {program}.");
        let (_, prompt) = session.hook_command("UserPromptSubmit", json!({"prompt": text}));
        let pretty = format!("\u{feff}{:#}", serde_json::from_str::<Value>(&prompt).unwrap()).replace('\n', "\r\n");
        with_open_input(&session, &pretty.as_bytes().chunks(2).collect::<Vec<_>>());
        assert_has!(sandbox.log(), text);
    }
}

#[test]
fn a_hook_gives_up_on_half_a_payload() {
    let sandbox = Sandbox::new();
    assert_eq!(with_open_input(&sandbox.session("s"), &[br#"{"session_id": "s", "prompt": "}"#]), "");
    assert_has!(sandbox.status()["problems"], "no whole payload came within 3 seconds");
}

#[test]
fn deep_json_is_logged_with_a_note_of_what_was_left_out() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for depth in [200, 100_000] {
        let deep = nested(depth, "\"buried\"");
        after_tool(
            &session,
            &format!(r#"{{"filter": {deep}, "table": "t{depth}"}}"#),
            &format!(r#"[{deep}, "after"]"#),
        );
        let row = sandbox.column(&["log", "--limit", "1"], "text").remove(0);
        assert_has!(row, format!("table: \"t{depth}\""));
        assert_has!(row, "[JSON nested more than 100 deep left out]\nafter");

        after_tool(&session, &format!(r#"{{"filter": {deep}, "path": ".env"}}"#), "\"pangolin\"");
    }
    sandbox.assert_nowhere(&["pangolin"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_json_result_is_read_in_a_small_multiple_of_its_size() {
    let sandbox = Sandbox::new();
    let fields = json!({"tool_name": "mcp__db__query", "tool_response": "RESULT"});
    let (hook, payload) = sandbox.session("s").hook_command("PostToolUse", fields);
    let rows = format!(r#"[{}{{"id": "last"}}]"#, r#"{"id":1,"n":"a"},"#.repeat(250_000));
    // These 4 MB took over 150 MB as a tree.
    let mut limited = sandbox.command("sh");
    limited.args(["-c", r#"ulimit -d 60000 && exec "$0""#]).arg(hook.get_program());
    Output::of(&mut limited, payload.replace("\"RESULT\"", &rows).as_bytes()).success();
    assert_has!(sandbox.log(), "id: \"last\"");
}

#[test]
fn half_an_emoji_leaves_whole_ones_and_other_fields_alone() {
    let sandbox = Sandbox::new();
    after_tool(&sandbox.session("s"), r#"{"k\ud83d": "v"}"#, r#""\ud83d\ude00 \ud55c C:\\udon \ud83d""#);
    assert_has!(sandbox.log(), "k\u{fffd}: \"v\"");
    assert_has!(sandbox.log(), "😀 한 C:\\udon \u{fffd}");
}

#[test]
fn an_endless_path_is_only_text_and_an_endless_id_is_refused() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    sandbox.run_in(&other, &["pause", "--project"]);
    let (session, path) = (sandbox.session("s"), "a/".repeat(200_000));
    session.prompt(&format!("look at {}{path}", "@".repeat(200)));
    session.before("Write", json!({"file_path": path, "content": "x"}));
    session.after("Read", json!({"file_path": path}), json!("no such file"));
    assert_eq!(sandbox.column(&["log"], "kind"), ["tool", "prompt", "session_start"]);

    Session::new(&sandbox, &"s".repeat(1_001), &sandbox.repo).prompt("from nowhere");
    assert_has!(sandbox.status()["problems"], "session_id was over the limit of 1000 bytes");
    assert_lacks!(sandbox.log(), "from nowhere");
}

#[test]
fn a_repository_s_worst_memory_files_cost_no_other_memory() {
    let sandbox = Sandbox::new();
    let laughs: String = (1..30).map(|n| format!("\n  - &a{n} [*a{0}, *a{0}, *a{0}, *a{0}]", n - 1)).collect();
    let frontmatters = [
        format!("tags:\n  {}a", "- ".repeat(8_000)),
        format!("tags: {}", nested(20_000, "a")),
        format!("metadata: {}", "{a: ".repeat(10_000)),
        format!("description: |\n x\nvalue:\n{}", "? ".repeat(8_000)),
        format!("tags:\n  - &a0 x{laughs}"),
        format!("scope: \"{}a{}\"", "{".repeat(20_000), "}".repeat(20_000)),
        format!("scope: {}", (0..20_000).map(|n| format!("*x{n}*,")).collect::<String>()),
        (0..20_000).map(|n| format!("k{n}: 1\n")).collect(),
    ];
    let worker = sandbox.start_worker();
    for (number, frontmatter) in frontmatters.iter().enumerate() {
        sandbox.write(format!(".memlamp/memories/bad-{number}.md"), format!("---\n{frontmatter}\n---\nOdd\n"));
    }
    sandbox.write(".memlamp/memories/good.md", "---\nscope: src/*.ts\n---\nTokens last 15 minutes\n");
    wait_for("the files", || (sandbox.column(&["list"], "name").len() == frontmatters.len() + 1).then_some(()));

    assert_has!(sandbox.run(&["recall", "src/auth.ts"]), "Tokens last 15 minutes");
    sandbox.session("s").turn("look around this repository", "done");
    sandbox.settle();
    assert_eq!(sandbox.status()["worker_pid"], worker);
}

#[test]
fn a_repository_s_settings_that_are_too_deep_or_too_large_are_passed_over() {
    let sandbox = Sandbox::new();
    let moved = json!(sandbox.repo.join("notes"));
    let settings =
        |rest: String| format!(r#"{{"autoMemoryEnabled": true, "autoMemoryDirectory": {moved}, "x": {rest}}}"#);
    sandbox.write(".claude/settings.json", settings(nested(100_000, "1")));
    sandbox.write(".claude/settings.local.json", settings(nested(1, &"1,".repeat(1 << 20))));
    let worker = sandbox.start_worker();
    sandbox.session("s").prompt("still here");
    sandbox.run(&["remember", "Staging is frozen"]);
    assert!(sandbox.memory("staging-frozen.md").is_some());
    assert_has!(sandbox.log(), "still here");
    assert_eq!(sandbox.status()["worker_pid"], worker);
}

#[cfg(unix)]
#[test]
fn pipes_in_a_repository_are_never_opened() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/keep", "");
    sandbox.write(".memlamp/memories/keep", "");
    std::fs::remove_file(sandbox.repo.join(".git/HEAD")).unwrap();
    let pipes = [".claude/settings.json", "CLAUDE.md", "src/.git", ".git/HEAD", ".memlamp/memories/pipe.md"];
    Output::of(sandbox.command("mkfifo").args(pipes), b"").success();
    std::os::unix::fs::symlink("settings.json", sandbox.repo.join(".claude/settings.local.json")).unwrap();

    sandbox.start_worker();
    Session::new(&sandbox, "s", &sandbox.repo.join("src")).turn("remember that staging is frozen", "noted");
    assert_eq!(sandbox.settle().len(), 1);
    sandbox.run(&["remember", "Staging is frozen"]);
    assert_eq!(sandbox.column(&["list"], "name"), ["staging-frozen"]);
}

#[test]
fn a_config_file_past_the_limit_pauses_and_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.data.join("config.toml"), "# A comment\n".repeat(100_000));
    assert_has!(Session::new(&sandbox, "s", &sandbox.repo).start("startup").message(), "over the limit of 1 MB");
    assert_eq!(sandbox.status()["recording"], false);
}

#[test]
fn the_mcp_server_answers_deep_huge_and_damaged_messages() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox);
    let mut remember = |text: &str| {
        mcp.ask_in_text("tools/call", &format!(r#"{{"name": "remember", "arguments": {{"text": {text}}}}}"#))
    };
    assert_has!(remember(&nested(100_000, "1"))["error"], "recursion limit");
    assert_has!(remember(&format!("[{}1]", "1,".repeat(2 << 20)))["error"], "over the limit of 4 MB");
    assert_has!(remember(&format!("\"{}\"", "x".repeat(17 << 20)))["error"], "Invalid request");
    assert_has!(remember(r#""Deploys need a \ud83d""#)["result"], "Saved");
    assert_has!(mcp.refusal("remember", json!({"text": "A fact", "scope": "{".repeat(100_000)})), "over the limit");
    assert_has!(mcp.call("remember", json!({"text": "Staging is frozen"})), "Saved");
}
