//! Pausing and resuming.

use memlamp_tests::{Caller, Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::json;

#[test]
fn a_pause_holds_with_no_worker_and_each_message_says_how_to_switch_back() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.run(&["pause", "--reason", "client call"]), "memlamp resume");
    let status = sandbox.status();
    assert_eq!(
        (&status["recording"], &status["lamp"], &status["worker_pid"]),
        (&json!(false), &json!("paused"), &json!(null))
    );
    assert_has!(sandbox.run(&["status"]), "Recording is paused everywhere (client call)");

    let session = Session::new(&sandbox, "s", &sandbox.repo);
    assert_has!(session.start("startup").message(), "Recording is paused everywhere");
    session.turn("walrusplan", "walrusanswer");
    sandbox.kill_worker();
    assert_eq!(session.prompt("walrusagain").message(), "");
    assert_has!(sandbox.run(&["resume"]), "memlamp pause");
    sandbox.start_worker();
    assert_has!(session.prompt("recorded").message(), "Recording again");
    assert_eq!(sandbox.log(), "recorded");
    sandbox.assert_nowhere(&["walrus"]);
}

#[test]
fn a_turn_that_a_pause_touched_stays_unrecorded_to_its_end_even_if_no_hook_saw_the_pause() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.prompt("before the pause");
    sandbox.run(&["pause"]);
    sandbox.run(&["resume"]);
    session.bash("echo lemurtool", "lemuroutput");
    session.stop("lemuranswer");
    session.turn("the next turn", "its answer");

    assert_has!(sandbox.settle()[1]["reason"], "a pause began before the turn ended");
    assert_eq!(sandbox.log(), "its answer\nthe next turn\nbefore the pause\nstartup");
    assert_lacks!(sandbox.api.from(Caller::Judge)[0].raw, "before the pause");
    sandbox.assert_nowhere(&["lemur"]);
}

#[test]
fn work_that_a_paused_turn_left_running_is_not_recorded_when_it_reports() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.run(&["pause"]);
    session.prompt("start the job");
    session.hook("Stop", json!({"last_assistant_message": "Started.", "background_tasks": [{"id": "task1"}]}));
    sandbox.run(&["resume"]);
    session.prompt("something else");
    let tool = json!({"agent_id": "task1", "tool_name": "Bash", "tool_input": {"command": "echo marmotstep"}});
    session.hook("PostToolUse", tool);
    session.stop("recorded answer");
    session.turn("<task-notification><task-id>task1</task-id>marmotresult</task-notification>", "marmotanswer");
    sandbox.settle();
    assert_has!(sandbox.log(), "recorded answer");
    sandbox.assert_nowhere(&["marmot"]);
}

#[test]
fn a_project_s_pause_covers_its_subfolders_links_and_files_and_no_other_project() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("shop-two");
    sandbox.create_repo(&other);
    sandbox.session("seen").turn("so that the name is known", "yes");
    sandbox.run_in(&other, &["pause", "--project", "shop"]);
    assert_eq!(sandbox.json_in(&other, &["status"])["lamp"], "partly_paused");

    Session::new(&sandbox, "below", &sandbox.repo.join("src")).prompt("gerbilone");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&sandbox.repo, sandbox.home.join("link")).unwrap();
        Session::new(&sandbox, "linked", &sandbox.home.join("link")).prompt("gerbiltwo");
    }
    let neighbour = Session::new(&sandbox, "neighbour", &other);
    neighbour.prompt("recorded next door");
    neighbour.after("Read", json!({"file_path": sandbox.repo.join("src/auth.ts")}), json!("gerbilthree"));
    neighbour.stop("gerbilfour");
    neighbour.turn("summarise @../shop/src/auth.ts", "gerbilfive");
    for command in ["cat ../shop/src/*.ts", "git --git-dir=../shop/.git log"] {
        neighbour.prompt("look around");
        neighbour.bash(command, "gerbilsix");
    }

    assert_has!(sandbox.run(&["resume"]), "Still: Recording is paused in project shop");
    assert_has!(sandbox.log(), "recorded next door");
    sandbox.assert_nowhere(&["gerbil"]);
    sandbox.run(&["resume", "--project"]);
    assert_eq!(sandbox.status()["pauses"], json!([]));
}

#[test]
fn a_session_s_pause_covers_it_alone_and_follows_it_through_clear() {
    let sandbox = Sandbox::new();
    let (other, paused) = (sandbox.session("other"), sandbox.session("paused").with("CLAUDE_PID", "999999"));
    assert_has!(paused.slash("pause --session"), "/memlamp resume --session paused");
    paused.turn("bisonone", "bisontwo");
    other.prompt("recorded");
    paused.end();
    let cleared = Session::new(&sandbox, "cleared", &sandbox.repo).with("CLAUDE_PID", "999999");
    assert_has!(cleared.start("clear").message(), "paused in session cleared");
    cleared.prompt("bisonthree");

    // From a terminal it is the session that was prompted last.
    assert_has!(sandbox.run(&["resume", "--session"]), "Resumed in session cleared");
    cleared.prompt("recorded too");
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["recorded too", "recorded"]);
    assert_eq!(sandbox.status()["lamp"], "recording");
    sandbox.assert_nowhere(&["bison"]);
    sandbox.run(&["resume", "--all"]);
    assert_eq!(sandbox.status()["pauses"], json!([]));
}

#[test]
fn observations_and_summaries_can_be_paused_alone() {
    let sandbox = Sandbox::new();
    let notes =
        json!({"verdict": "SKIP", "summary": {"request": "a summary"}, "observations": [{"title": "an observation"}]});
    sandbox.api.judge([Reply::json(notes)]);
    for (flag, expected) in [
        ("--observations-only", "summary answer prompt session_start"),
        ("--summaries-only", "observation answer tool prompt session_start"),
    ] {
        sandbox.run(&["pause", flag, "--project", "--duration", "2", "hours"]);
        let session = sandbox.session(&flag[2..]);
        session.prompt("build it");
        session.bash("make", "built");
        session.stop("It is built.");
        sandbox.settle();
        assert_eq!(sandbox.status()["recording"], true);
        sandbox.run(&["resume", "--project", flag]);
        assert_eq!(sandbox.column(&["log", "--session", &flag[2..]], "kind").join(" "), expected);
    }
}

#[test]
fn a_timed_pause_ends_by_itself_and_its_runs_go_on() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.fail(&["pause", "--duration", "soon"]), "is not a length of time");
    let pause = sandbox.json(&["pause", "--duration", "1h30m"])["pauses"][0].clone();
    assert!((pause["end"].as_i64().unwrap() - pause["start"].as_i64().unwrap() - 90 * 60_000).abs() < 5_000);
    sandbox.run(&["resume"]);

    sandbox.api.judge([Reply::skip().held()]);
    sandbox.session("s").turn("do some work", "done");
    wait_until("the judge's call", || sandbox.api.ours().len() == 1);
    sandbox.run(&["pause", "--duration", "2s"]);
    sandbox.api.release();
    assert_eq!(sandbox.settle()[0]["state"], "skipped");
    assert_eq!((&sandbox.status()["lamp"], sandbox.api.ours().len()), (&json!("recording"), 2));
}

#[test]
fn a_run_under_way_is_cancelled_and_queued_again() {
    let sandbox = Sandbox::new();
    let draft = Reply::write("use-pnpm", "feedback", "Use pnpm", "use pnpm here, never npm");
    sandbox.api.judge([Reply::update("pnpm")]).drafter([draft.held()]);
    sandbox.session("s").turn("use pnpm here, never npm", "OK");
    wait_until("the drafter's call", || sandbox.api.ours().len() == 2);
    sandbox.run(&["pause"]);
    sandbox.api.release();
    assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "paused");
    assert_eq!((sandbox.memory("use-pnpm.md"), sandbox.api.ours().len()), (None, 2));

    sandbox.run(&["resume"]);
    assert_eq!(sandbox.settle()[0]["state"], "updated");
    assert_eq!(sandbox.api.from(Caller::Judge).len(), 1);
}

#[test]
fn the_client_s_own_switch_is_a_pause_and_resume_changes_nothing_else_in_its_file() {
    let sandbox = Sandbox::new();
    let file = sandbox.config_dir.join("settings.json");
    let text =
        "\u{feff}{\r\n\t\"z\": \"CLAUDE_MEM_ENABLED\",  \"CLAUDE_MEM_ENABLED\" :false, \"a\": [1.50, false]\r\n}";
    sandbox.write(&file, text);
    sandbox.session("s").turn("ocelotone", "ocelottwo");
    assert_eq!(sandbox.status()["lamp"], "paused");
    assert_has!(sandbox.run(&["status"]), "CLAUDE_MEM_ENABLED is false");
    sandbox.run(&["resume"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text.replace(":false,", ":true,"));
    assert_eq!(sandbox.status()["recording"], true);
    sandbox.assert_nowhere(&["ocelot"]);
}

#[test]
fn what_cannot_be_read_counts_as_paused() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.write(sandbox.data.join("pauses.json"), "");
    assert_has!(session.prompt("dingoone").message(), "cannot be read");
    sandbox.run(&["resume"]);
    assert_eq!(sandbox.status()["recording"], true);

    sandbox.write(sandbox.data.join("config.toml"), "[privacy]\npatterns = [\"dingo\\w+\"]\n");
    assert_has!(session.prompt("dingotwo").message(), "privacy.patterns on line 2");
    assert_eq!(sandbox.log(), "startup");
}

#[test]
fn the_agent_s_writes_are_refused_and_dropped_even_with_no_worker() {
    let sandbox = Sandbox::new();
    sandbox.run(&["pause"]);
    let (session, file) = (Session::new(&sandbox, "s", &sandbox.repo), sandbox.memory_path("a.md"));
    for (tool, input) in [
        ("Write", json!({"file_path": file, "content": "yakfact"})),
        ("Edit", json!({"file_path": sandbox.repo.join(".memlamp/memories/b.md"), "new_string": "yakfact"})),
        ("Bash", json!({"command": format!("echo yakfact >> '{}'", file.display())})),
        ("Bash", json!({"command": "memlamp remember yakfact"})),
        ("mcp__plugin_memlamp_memlamp__remember", json!({"text": "yakfact"})),
    ] {
        assert_has!(session.before(tool, input).refusal().unwrap(), "paused, not saved");
    }
    assert!(sandbox.status()["worker_pid"].is_null());
    assert_eq!(session.before("Write", json!({"file_path": sandbox.repo.join("notes.md")})).refusal(), None);
    sandbox.assert_nowhere(&["yakfact"]);
}

#[test]
fn recall_goes_on_and_leaves_no_trace() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Refresh tokens rotate on every use", "--scope", "src/auth.ts"]);
    sandbox.run(&["pause"]);
    assert_has!(sandbox.session("s").prompt("look at @src/auth.ts for ferretcorp").context(), "Refresh tokens rotate");
    assert!(sandbox.json(&["show", "refresh-tokens-rotate-every-use"])["last_used"].is_null());
    sandbox.assert_nowhere(&["ferretcorp"]);
}

#[test]
fn only_projects_that_opted_in_are_recorded_when_the_setting_says_so() {
    let sandbox = Sandbox::new();
    sandbox.set("recording.projects", "opted_in");
    let session = Session::new(&sandbox, "s", &sandbox.repo);
    assert_has!(session.prompt("gannetone").message(), "it has not opted in");
    assert_eq!(sandbox.status()["recording"], false);
    assert_has!(sandbox.fail(&["config", "recording.opted_in", "."]), "must hold whole paths");
    sandbox.set("recording.opted_in", "~/shop");
    sandbox.create_repo(&sandbox.home.join("other"));
    session.prompt("recorded");
    session.bash("cat ../other/src/auth.ts", "gannettwo");
    assert_eq!(sandbox.log(), "recorded");
}

#[test]
fn after_quit_nothing_is_logged_recalled_refused_or_started() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Deploys go out on Tuesdays", "--global", "--priority", "always"]);
    sandbox.run(&["worker", "stop"]);
    crate::pause_property::quit(&sandbox);
    let session = Session::new(&sandbox, "s", &sandbox.repo);
    assert_eq!(session.start("startup").context().lines().count(), 1);
    session.prompt("heronone");
    assert_eq!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal(), None);
    let status = sandbox.status();
    assert_eq!((&status["lamp"], &status["worker_pid"]), (&json!("quit"), &json!(null)));
    sandbox.run(&["resume"]);
    session.prompt("recorded");
    assert_eq!(sandbox.log(), "recorded");
}

#[test]
fn a_shorter_pause_does_not_end_a_longer_one_and_a_mistyped_session_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["pause", "--reason", "my own"]);
    assert_has!(sandbox.run(&["pause", "--duration", "1ms"]), "paused everywhere (my own)");
    std::thread::sleep(std::time::Duration::from_millis(5));
    assert_eq!(sandbox.status()["recording"], false);
    assert_has!(sandbox.fail(&["pause", "--session", "typo"]), "nothing was paused");
}

#[test]
fn a_message_typed_into_a_paused_turn_is_part_of_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.prompt("<private>a plan</private>");
    session.hook("UserPromptSubmit", json!({"prompt": "and also civetdetail"}));
    session.stop("civetanswer");
    sandbox.settle();
    sandbox.assert_nowhere(&["civet"]);
}

#[test]
fn a_request_to_remember_from_before_the_pause_is_still_met() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.prompt("remember that deploys need a review");
    sandbox.run(&["pause"]);
    session.stop("jackalanswer");
    sandbox.run(&["resume"]);
    sandbox.settle();
    assert_has!(sandbox.api.from(Caller::Drafter)[0].text(), "deploys need a review");
    sandbox.assert_nowhere(&["jackal"]);
}

#[test]
fn the_slash_command_acts_where_the_agent_is_even_if_that_folder_is_gone() {
    let sandbox = Sandbox::new();
    let (session, other) = (sandbox.session("s"), sandbox.home.join("blog"));
    sandbox.create_repo(&other);
    let slash = |cwd: &std::path::Path, arguments: &str| {
        session.hook("UserPromptExpansion", json!({"command_name": "memlamp", "command_args": arguments, "cwd": cwd}))
    };
    let recording = || [&sandbox.repo, &other].map(|folder| sandbox.json_in(folder, &["status"])["recording"].clone());
    slash(&other, "pause --project .");
    assert_eq!(recording(), [true, false]);
    slash(&sandbox.home.join("removed/worktree"), "pause --project");
    assert_eq!(recording(), [false, false]);
}

#[test]
fn the_prompt_of_a_turn_that_a_pause_cut_short_is_not_sent_to_vet_a_later_draft() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.turn("look at the cart", "Done.");
    session.prompt("look at the numbat contract");
    sandbox.run(&["pause"]);
    session.stop("Done.");
    sandbox.run(&["resume"]);
    sandbox.settle();
    sandbox.api.judge([Reply::update("pnpm")]).drafter([Reply::write("pnpm", "feedback", "Use pnpm", "use pnpm here")]);
    session.turn("use pnpm here", "Noted.");
    sandbox.wait_for_run("updated");
    assert_has!(sandbox.api.from(Caller::Vetter)[0].text(), "the cart");
    assert!(sandbox.api.ours().iter().all(|request| !request.raw.contains("numbat")));
}

#[test]
fn a_server_s_tool_that_names_a_paused_project_s_file_is_paused_whatever_it_calls_the_field() {
    let sandbox = Sandbox::new();
    let (session, other) = (sandbox.session("s"), sandbox.home.join("other"));
    sandbox.create_repo(&other);
    sandbox.run_in(&other, &["pause", "--project"]);
    let file = other.join("src/auth.ts");
    for input in
        [json!({"paths": ["a", file]}), json!({"filePath": "../other/src/auth.ts"}), json!({"repo_path": other})]
    {
        session.prompt("go on");
        session.after("mcp__files__read", input, "numbat".into());
        session.stop("quokka");
    }
    session.prompt("go on");
    session.after("mcp__files__read", json!({"paths": ["src/auth.ts"]}), "platypus".into());
    assert_has!(sandbox.log(), "platypus");
    sandbox.assert_nowhere(&["numbat", "quokka"]);
}
