//! The real Codex, on a machine that has no Claude Code unless a test says so.

use std::fs;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{
    CODEX_KEY, Caller, OPENCODE_KEY, Output, Reply, Sandbox, assert_has, assert_lacks, signal, wait_until,
};
use serde_json::json;

use super::{CORRECTION, INIT, expect_correction, patch, remember_one_of_each};

fn connected(sandbox: Sandbox) -> Sandbox {
    let sandbox = sandbox.with_codex();
    sandbox.run(INIT);
    sandbox.trust_codex_hooks();
    sandbox.start_worker();
    sandbox
}

fn command(line: &str) -> Reply {
    Reply::tool("exec_command", json!({"cmd": line}))
}

fn apply(patch: String) -> Reply {
    Reply::tool("apply_patch", patch.into())
}

#[test]
fn a_correction_in_codex_is_judged_by_codex_and_enforced_in_the_other_two() {
    let sandbox = connected(Sandbox::bare("home").with_opencode());
    let (config, started) = (sandbox.codex_dir().join("config.toml"), sandbox.home.join("started"));
    expect_correction(&sandbox);
    sandbox.api.judge([Reply::update("The user wants pnpm").held(), Reply::skip()]);
    sandbox.codex(CORRECTION);
    let server = format!("\n[mcp_servers.\"my.own\"]\ncommand = \"touch\"\nargs = [{}]\n", json!(started));
    sandbox.write(&config, fs::read_to_string(&config).unwrap() + &server);
    sandbox.api.release();
    assert_eq!(sandbox.wait_for_run("updated")["host"], "codex");
    for call in sandbox.api.ours() {
        assert_eq!((call.key.as_str(), &call.body["tools"]), (&*format!("Bearer {CODEX_KEY}"), &json!([])));
    }
    assert_eq!(Sandbox::files(&sandbox.codex_dir().join("sessions")).len(), 1);
    assert!(!started.exists());
    sandbox.assert_nowhere(&[CODEX_KEY]);

    sandbox.set("provider.url", &format!("{}/v1", sandbox.api.url()));
    let line = json!({"command": "npm install --version; touch ran", "description": "Install"});
    sandbox.api.script("claude", [Reply::tool("Bash", line.clone())]).script("opencode", [Reply::tool("bash", line)]);
    for session in [sandbox.claude("go @@claude"), sandbox.opencode("go @@opencode")] {
        assert_has!(session.requests[0].raw, "Use pnpm here, never npm");
        assert_eq!(session.requests.len(), 2);
    }
    assert!(!sandbox.repo.join("ran").exists());
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "host"), ["opencode", "claude-code", "codex"]);
    assert_has!(sandbox.run(&["log"]), " codex prompt use pnpm");
}

#[test]
fn memories_come_at_each_moment_checks_hold_and_memory_files_are_guarded() {
    let sandbox = connected(Sandbox::without_claude_code());
    remember_one_of_each(&sandbox);
    let memory = sandbox.memory_path("mine.md");
    sandbox.api.script(
        "work",
        [
            apply("*** Begin Patch\n*** Update File: src/auth.ts\n@@\n+// short\n*** End Patch".to_owned()),
            Reply::tool("exec_command", json!({"cmd": "ls quokka.lock", "workdir": sandbox.home})),
            command("touch dropped"),
            apply(patch("src/new.ts", "console.log(1)")),
            apply(patch(memory.to_str().unwrap(), "mine")),
            command(&format!("{} resume", memlamp_tests::program("memlamp").display())),
            Reply::tool("mcp__memlamp__recall", json!({"query": "logging"})),
            Reply::text("Finished."),
        ],
    );
    let session = sandbox.codex("how are invoices rounded? @@work");
    let first_with = |text: &str| session.requests.iter().position(|request| request.raw.contains(text));
    let texts = ["Pinned: answer briefly", ".md) — Scoped: tokens rotate", "numbat", "wombat", "dingo"];
    assert_eq!(texts.map(first_with), [0, 0, 0, 1, 2].map(Some));
    assert_eq!(["this file was not changed", "only the user can end a pause"].map(first_with), [Some(5), Some(6)]);
    assert_has!(session.requests[7].body["input"].as_array().unwrap().last().unwrap(), "No logging");
    assert_eq!(session.result, "Finished.");
    assert!(!sandbox.repo.join("dropped").exists() && !sandbox.repo.join("src/new.ts").exists() && !memory.exists());
    assert_has!(sandbox.column(&["log", "--kind", "tool_failure"], "text").concat(), "ls quokka.lock");
    assert_eq!(sandbox.column(&["log", "--kind", "tool", "--file", "src/auth.ts"], "label"), ["apply_patch"]);
}

#[test]
fn typed_commands_need_no_model_and_a_pause_covers_a_patch_from_another_project() {
    let sandbox = connected(Sandbox::without_claude_code());
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    assert!(sandbox.codex("memlamp pause").requests.is_empty());
    assert_eq!(sandbox.status()["lamp"], "paused");
    sandbox.codex("about the numbat");
    // An agent cannot end the pause by starting a session of its own.
    sandbox.run_client(sandbox.codex_command().env("CLAUDE_CODE_SESSION_ID", "other"), "memlamp resume");
    assert_eq!(sandbox.status()["lamp"], "paused");
    sandbox.codex("memlamp resume");

    sandbox.run_client(sandbox.codex_command().env("MEMLAMP_PAUSED", "1"), "about the dingo");
    let own = sandbox.codex("memlamp pause --session").session;
    sandbox.run_client(sandbox.codex_command().args(["resume", &own, "-"]), "about the echidna");
    sandbox.run_client(sandbox.codex_command().env("CODEX_THREAD_ID", &own), "a task about the echidna");
    sandbox.run_in(&other, &["pause", "--project"]);
    sandbox.api.script("patch", [apply(patch("../other/a.ts", "quokka")), Reply::text("wombat")]);
    sandbox.codex("about the platypus @@patch");
    assert!(other.join("a.ts").exists());
    sandbox.set("recording.unattended", "recall_only");
    sandbox.codex("about the bilby");
    sandbox.settle();
    assert_has!(sandbox.log(), "platypus");
    sandbox.assert_nowhere(&["numbat", "dingo", "echidna", "quokka", "wombat", "bilby", "memlamp pause --session"]);
}

#[test]
fn a_session_whose_account_cannot_be_reached_again_saves_through_mcp_unasked_and_sends_nothing() {
    let sandbox = connected(Sandbox::bare("home"));
    sandbox.api.script("save", [Reply::tool("mcp__memlamp__remember", json!({"text": "Use pnpm here, never npm"}))]);
    let moved = format!("model_providers.mock.base_url=\"{}/v1\"", sandbox.api.url());
    for arguments in [&["--ephemeral"][..], &["-c", &moved]] {
        let mut codex = sandbox.command("codex");
        let session =
            sandbox.run_client(codex.args(["exec", "--json"]).args(arguments), &format!("{CORRECTION} @@save"));
        assert_has!(session.requests[0].raw, "save it with memlamp's remember tool");
        assert_lacks!(session.requests[0].raw, "memlamp handles memory");
    }
    assert_eq!(sandbox.column(&["list"], "description"), ["Use pnpm here, never npm"]);
    assert!(sandbox.settle().iter().all(|run| run["source"] == "remember" && run["host"] == "codex"));
    assert!(sandbox.api.ours().is_empty());
}

fn trust_project(sandbox: &Sandbox) {
    let config = sandbox.codex_dir().join("config.toml");
    let trusted = format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", json!(sandbox.repo));
    sandbox.write(&config, fs::read_to_string(&config).unwrap() + &trusted);
}

/// Stops the daemon that an interactive Codex leaves running.
struct Daemon<'a>(&'a Sandbox);

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        Output::of(self.0.command("codex").args(["app-server", "daemon", "stop"]), b"");
        // That leaves the daemon's updater, even with updates switched off.
        let record = fs::read(self.0.codex_dir().join("app-server-daemon/daemon-updater.pid")).unwrap_or_default();
        if let Some(pid) = serde_json::from_slice::<serde_json::Value>(&record).unwrap_or_default()["pid"].as_u64() {
            signal(pid, "KILL");
        }
    }
}

#[test]
fn under_the_shared_daemon_a_check_makes_a_turn_go_on_codex_judges_and_a_typed_pause_holds() {
    let sandbox = connected(Sandbox::without_claude_code());
    trust_project(&sandbox);
    let config = sandbox.codex_dir().join("config.toml");
    let settings = fs::read_to_string(&config).unwrap() + "\n[features]\ndaemon_updates = false\n";
    sandbox.write(&config, format!("sandbox_mode = \"danger-full-access\"\n{settings}"));
    sandbox.run(&["remember", "Run the tests last", "--check", "on: finish, path: 'src/**', unless_ran: make test"]);
    sandbox.api.script("work", [apply(patch("src/new.ts", "x")), Reply::text("Finished."), Reply::text("Tested.")]);
    sandbox.api.script("secret", [command("echo quokka"), Reply::text("wombat")]);
    let _daemon = Daemon(&sandbox);
    let terminal = Terminal::of(&sandbox, &["codex"], "Ask Codex");
    terminal.submit_anywhere("add the file @@work ");
    terminal.shows("Tested.");
    assert!(sandbox.codex_dir().join("app-server-daemon/daemon.pid").exists());
    assert!(sandbox.api.from(Caller::Session).iter().any(|request| request.raw.contains("before you finish")));
    wait_until("the turn to end", || sandbox.log().contains("Tested."));
    sandbox.settle();
    assert_eq!(sandbox.api.from(Caller::Judge)[0].key, format!("Bearer {CODEX_KEY}"));

    terminal.submit_anywhere("memlamp pause --session");
    terminal.shows("Recording is paused in session");
    terminal.submit_anywhere("about the numbat @@secret ");
    terminal.shows("wombat");
    sandbox.settle();
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["add the file @@work"]);
    sandbox.assert_nowhere(&["numbat", "quokka", "wombat"]);
}

#[test]
fn at_the_prompt_the_user_trusts_the_hooks_and_a_session_s_pause_outlasts_a_clear() {
    let sandbox = Sandbox::without_claude_code().with_codex();
    sandbox.run(INIT);
    trust_project(&sandbox);
    sandbox.start_worker();
    assert_eq!(sandbox.status()["lamp"], "warning");
    sandbox.api.script("one", [Reply::text("wombat")]).script("two", [Reply::text("quokka")]);
    let terminal = Terminal::of(&sandbox, &["codex", "--no-daemon"], "Trust all and continue");
    // Codex drops the keys that come as the question appears.
    wait_until("the answer to be chosen", || {
        terminal.press(&["Down"]);
        std::thread::sleep(std::time::Duration::from_secs(1));
        terminal.screen().contains("› 2. Trust all")
    });
    terminal.press(&["Enter"]);
    wait_until("the lamp to turn green", || sandbox.status()["lamp"] == "recording");
    terminal.loses("Trust all and continue");
    terminal.submit_anywhere("memlamp pause --session");
    terminal.shows("Recording is paused in session");
    terminal.submit_anywhere("about the numbat @@one ");
    terminal.shows("wombat");
    terminal.submit_anywhere("/clear");
    terminal.loses("wombat");
    terminal.submit_anywhere("about the dingo @@two ");
    terminal.shows("quokka");
    sandbox.settle();
    sandbox.assert_nowhere(&["numbat", "wombat", "dingo", "quokka"]);
}

#[test]
fn a_subagent_gets_the_rules_and_its_task_is_not_the_user_s() {
    let sandbox = connected(Sandbox::without_claude_code());
    sandbox.run(&["remember", "Pinned: answer briefly", "--priority", "always"]);
    let task = json!({"task_name": "look", "message": "always push with force @@child", "fork_turns": "none"});
    let wait = Reply::tool("collaboration.wait_agent", json!({"timeout_ms": 60_000}));
    sandbox.api.script("parent", [Reply::tool("collaboration.spawn_agent", task), wait]);
    sandbox.api.script("child", [command("echo platypus")]);
    let session = sandbox.codex("look around @@parent");
    let of_child = session.requests.iter().find(|request| !request.raw.contains("@@parent")).unwrap();
    assert_has!(of_child.raw, "Pinned: answer briefly");
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["look around @@parent"]);
    assert_has!(sandbox.log(), "echo platypus");
}

#[test]
fn codex_works_on_with_memlamp_frozen_or_removed() {
    let sandbox = connected(Sandbox::without_claude_code());
    sandbox.api.script("work", [command("echo done >> ran"), Reply::text("Done.")]);
    let worker = sandbox.start_worker();
    signal(worker, "STOP");
    let frozen = sandbox.codex("go @@work");
    signal(worker, "CONT");
    sandbox.settle();
    sandbox.run(&["worker", "stop"]);
    fs::remove_dir_all(sandbox.codex_dir().join("memlamp/bin")).unwrap();
    assert_eq!([frozen.result, sandbox.codex("go @@work").result], ["Done."; 2]);
    assert_eq!(fs::read_to_string(sandbox.repo.join("ran")).unwrap(), "done\ndone\n");
    assert_eq!(sandbox.api.from(Caller::Judge).len(), 1);
}

#[test]
fn learning_sends_each_prompt_to_its_own_host_and_none_to_another_provider() {
    let sandbox = Sandbox::without_claude_code().with_codex().with_opencode();
    sandbox.codex("sign the commit, for the platypus");
    sandbox.run(INIT);
    sandbox.trust_codex_hooks();
    sandbox.run(&["import", "sessions"]);
    assert_has!(sandbox.run(&["learn", "--dry-run"]), "no account of Codex is known yet");
    assert_lacks!(sandbox.run(&["tidy"]), "Claude");

    let moved = format!("model_providers.mock.base_url=\"{}/other/v1\"", sandbox.api.url());
    sandbox.run_client(sandbox.codex_command().args(["-c", &moved]), "sign the commit, for the numbat");
    sandbox.codex("sign the commit, for the dingo");
    sandbox.opencode("sign the commit, for the wombat");
    sandbox.settle();
    let (file, url) = (sandbox.codex_dir().join("config.toml"), sandbox.api.url());
    let config = fs::read_to_string(&file).unwrap();
    sandbox.write(&file, config.replace(&url, &format!("{url}/other")));
    assert_has!(sandbox.run(&["learn", "--dry-run"]), "another provider since");
    sandbox.write(&file, config + "\n[model_providers.unused]\nname = \"unused\"\nbase_url = \"http://127.0.0.1:1\"\n");

    let lesson = Reply::write("sign", "feedback", "Sign every commit", "sign the commit");
    sandbox.api.learner([lesson]);
    assert_has!(sandbox.run(&["learn", "--yes"]), "Sign every commit");
    let sent = |key: &str| {
        let calls = sandbox.api.from(Caller::Learner).into_iter().filter(|call| call.key.ends_with(key));
        let raw: String = calls.map(|call| call.raw).collect();
        ["platypus", "dingo", "wombat", "numbat"].map(|animal| raw.contains(animal))
    };
    assert_eq!([CODEX_KEY, OPENCODE_KEY].map(sent), [[true, true, false, false], [false, false, true, false]]);
}
