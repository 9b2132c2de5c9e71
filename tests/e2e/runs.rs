//! What the judge and the drafter are asked, when, and at what cost.

use memlamp_tests::{Caller, Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::json;

fn save_pnpm_memory(sandbox: &Sandbox) {
    let quote = "use pnpm here, never npm";
    sandbox.api.judge([Reply::update("pnpm")]).drafter([Reply::write("use-pnpm", "feedback", "Use pnpm", quote)]);
    sandbox.session("s").turn(quote, "OK");
    sandbox.settle();
}

#[test]
fn a_correction_becomes_a_memory_that_shows_where_it_came_from() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "Run the linter before a commit.");
    sandbox.run(&["remember", "Deploys go out on Tuesdays"]);
    sandbox.api.judge([Reply::update("The user wants pnpm")]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm, never npm", "No, use “pnpm” instead")]);
    let session = sandbox.session("s");
    session.turn("ok", "I will run npm install.");
    sandbox.settle();
    session.turn("no, use \"pnpm\" instead", "Switched.");

    let run = sandbox.settle().remove(0);
    assert_eq!((&run["state"], &run["reason"]), (&json!("updated"), &json!("The user wants pnpm")));
    let files: Vec<_> = run["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|f| format!("{} {} {}", f["name"], f["added"], f["removed"]))
        .collect();
    assert_eq!(files, ["\"use-pnpm.md\" 9 0", "\"MEMORY.md\" 1 0"]);
    let judged = sandbox.api.from(Caller::Judge)[0].text();
    for part in
        ["Possible correction: no, use", "Run the linter", "Deploys go out on Tuesdays", "I will run npm install."]
    {
        assert_has!(judged, part);
    }
    assert_eq!(
        sandbox.api.ours().iter().map(|request| request.body["model"].clone()).collect::<Vec<_>>(),
        ["haiku", "sonnet", "haiku"]
    );
    assert_has!(sandbox.run(&["show", "use-pnpm"]), "No, use “pnpm” instead");
    let details = sandbox.run(&["runs", &run["id"].to_string()]);
    for part in ["+description: Use pnpm, never npm", "haiku, sonnet", "3 calls", "The user wants pnpm"] {
        assert_has!(details, part);
    }
    assert_has!(sandbox.run(&["runs", "--session", "s"]), "Total: 2 runs (1 updated, 1 skipped");
    assert_has!(session.prompt("next").message(), "Updated use-pnpm.md (+10 −0)");
}

#[test]
fn turns_that_can_hold_nothing_cost_no_call_and_routine_work_costs_one() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for prompt in ["thanks!", "/cost", "OK, looks good"] {
        session.turn(prompt, "You're welcome.");
    }
    sandbox.settle();
    assert!(sandbox.api.received().is_empty());
    session.prompt("yes");
    session.bash("make", "built");
    session.stop("Built.");
    assert!(sandbox.settle().iter().all(|run| run["state"] == "skipped" && run["reason"] == "nothing to remember"));
    assert_eq!(sandbox.api.received().len(), 1);
}

#[test]
fn a_request_to_remember_reaches_a_draft_whatever_the_judge_says_and_however_the_turn_ends() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::skip(), Reply::text("no JSON here"), Reply::skip()]);
    let session = sandbox.session("s");
    for (number, ending) in ["Interrupt", "StopFailure", "UserPromptSubmit", "SessionEnd"].into_iter().enumerate() {
        let filler = "Some long pasted text. ".repeat(600);
        session.prompt(&format!("{filler}Remember that server {number} is in Oslo. {filler}"));
        session.hook(ending, json!({"prompt": "ok", "prompt_id": format!("next-{number}")}));
        sandbox.settle();
        assert_has!(sandbox.api.from(Caller::Drafter)[number].text(), format!("server {number} is in Oslo"));
    }
}

#[test]
fn the_judge_s_one_call_gives_the_summary_and_files_come_from_tools() {
    let sandbox = Sandbox::new();
    let observation = json!({"type": "bugfix", "title": "Token lifetime was in seconds", "facts": ["ttl is minutes"], "files": ["invented.ts"]});
    let summary = json!({"request": "Fix expiry", "completed": "Changed the ttl", "next_steps": "Add a test"});
    sandbox.api.judge([Reply::json(
        json!({"verdict": "SKIP", "summary": summary, "observations": [observation], "extra": 1}),
    )]);
    let session = sandbox.session("s");
    session.prompt("fix expiry");
    session.after("Read", json!({"file_path": sandbox.repo.join("README.md")}), json!("text"));
    session.after("Edit", json!({"file_path": sandbox.repo.join("src/auth.ts")}), json!({}));
    session.stop("Fixed.");
    sandbox.settle();

    let rows = sandbox.json(&["log", "--kind", "observation,summary"]);
    assert_eq!(
        (&rows[1]["label"], &rows[1]["text"]),
        (&json!("bugfix"), &json!("Token lifetime was in seconds\n- ttl is minutes"))
    );
    assert_eq!(rows[0]["text"], "Request: Fix expiry\nCompleted: Changed the ttl\nNext: Add a test");
    assert_eq!((&rows[0]["files_read"], &rows[0]["files_changed"]), (&json!(["README.md"]), &json!(["src/auth.ts"])));
    assert_eq!(sandbox.api.received().len(), 1);
}

#[test]
fn turns_that_end_during_a_run_share_the_next_and_every_session_is_served_in_turn() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::skip().held()]);
    let flood = sandbox.session("flood");
    flood.turn("flood turn 0 begins", "done");
    wait_until("the first call", || sandbox.api.ours().len() == 1);
    (1..=30).for_each(|number| drop(flood.turn(&format!("flood turn {number} begins"), "done")));
    (0..8).for_each(|number| drop(sandbox.session(&format!("calm{number}")).turn("a calm turn", "done")));
    sandbox.api.release();
    sandbox.settle();

    let requests: Vec<_> = sandbox.api.ours().iter().map(|request| request.text()).collect();
    let calm: Vec<_> = requests.iter().map(|text| text.contains("a calm turn")).collect();
    assert_eq!(calm, [&[false][..], &[true; 8], &[false; 3]].concat());
    assert!((0..=30).all(|number| requests.concat().matches(&format!("flood turn {number} begins")).count() == 1));
}

#[test]
fn requests_stay_flat_over_200_turns_and_calls_stop_at_the_cap() {
    let sandbox = Sandbox::new();
    for number in 0..400 {
        sandbox.write(
            sandbox.memory_path(&format!("m{number}.md")),
            format!("Fact {number} {}", "about the shop ".repeat(100)),
        );
    }
    sandbox.write("CLAUDE.md", "A long instruction line about many things.\n".repeat(5_000));
    let session = sandbox.session("s");
    for number in 0..200 {
        session.prompt(&format!("work on item {number}"));
        session.bash("make", &"output ".repeat(300));
        session.stop(&"A long answer. ".repeat(100));
    }
    sandbox.settle();
    let (calls, status) = (sandbox.api.ours(), sandbox.status());
    assert!(calls.iter().all(|request| request.raw.len() < 45_000));
    assert_eq!((&status["today"]["calls"], &status["problems"]), (&json!(calls.len()), &json!([])));
    assert!(
        status["today"]["cost_usd"].as_f64().unwrap() > 0.0 && status["today"]["input_tokens"].as_u64().unwrap() > 0
    );

    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(sandbox.api.ours().len(), calls.len(), "there was a call while idle");

    sandbox.set("budget.daily_calls", &calls.len().to_string());
    session.turn("one turn too many", "done");
    assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "over_cap");
    assert_eq!((&sandbox.status()["lamp"], sandbox.api.ours().len()), (&json!("warning"), calls.len()));
    assert_eq!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal(), None);
    wait_until("sessions to be told", || {
        Session::new(&sandbox, "new", &sandbox.repo).start("startup").message().contains("cap")
    });
    sandbox.set("budget.daily_calls", "1000");
    assert_eq!(sandbox.settle()[0]["state"], "skipped");

    sandbox.set("budget.daily_usd", &status["today"]["cost_usd"].to_string());
    session.turn("one turn too dear", "done");
    assert_has!(sandbox.wait_for_run("waiting")["reason"], " of $");
    assert_eq!(sandbox.api.ours().len(), calls.len() + 1);
}

#[test]
fn a_run_survives_the_worker_being_killed_in_the_middle_of_it() {
    let sandbox = Sandbox::new();
    let draft = Reply::write("use-pnpm", "feedback", "Use pnpm", "use pnpm here, never npm");
    sandbox.api.judge([Reply::update("pnpm")]).drafter([draft.held()]);
    sandbox.session("s").turn("use pnpm here, never npm", "OK");
    wait_until("the drafter's call", || sandbox.api.ours().len() == 2);
    sandbox.kill_worker();
    assert_eq!(sandbox.status()["pending_runs"], 1);
    sandbox.api.release();
    assert_eq!(sandbox.settle()[0]["state"], "updated");
}

#[test]
fn a_file_edited_while_a_draft_is_in_flight_is_drafted_again() {
    let sandbox = Sandbox::new();
    let (file, quote) = (sandbox.memory_path("tools.md"), "use pnpm here, never npm");
    sandbox.write(&file, "---\nname: tools\noriginSessionId: abc\n---\nUse yarn.\n");
    let rewrite = |body: &str| {
        Reply::json(
            json!({"write": [{"name": "Tools.md", "content": format!("---\nname: tools\n---\n{body}"), "quote": quote}]}),
        )
    };
    sandbox
        .api
        .judge([Reply::update("pnpm")])
        .drafter([rewrite("Use pnpm.").held(), rewrite("Use pnpm.\nEdited by hand.")]);
    sandbox.session("s").turn(quote, "OK");
    wait_until("the drafter's call", || sandbox.api.ours().len() == 2);
    sandbox.write(&file, "---\nname: tools\noriginSessionId: abc\n---\nUse yarn.\nEdited by hand.\n");
    sandbox.api.release();
    sandbox.settle();

    assert_has!(sandbox.api.from(Caller::Drafter)[1].text(), "Edited by hand.");
    assert_eq!(
        sandbox.memory("tools.md").unwrap(),
        "---\nname: tools\noriginSessionId: abc\n---\nUse pnpm.\nEdited by hand.\n"
    );
}

#[test]
fn a_full_index_still_fits_and_every_memory_can_be_found() {
    let sandbox = Sandbox::new();
    let own_text = "# My notes\nA line of my own.\n";
    let lines = (0..198).map(|n| {
        sandbox.write(sandbox.memory_path(&format!("fact{n}.md")), format!("Topic{n}x is settled\n"));
        format!("- [Fact{n}](fact{n}.md) — Topic{n}x is settled\n")
    });
    sandbox.write(sandbox.memory_path("MEMORY.md"), own_text.to_owned() + &lines.collect::<String>());
    save_pnpm_memory(&sandbox);

    let index = sandbox.memory("MEMORY.md").unwrap();
    assert!(index.lines().count() == 200 && index.starts_with(own_text) && index.contains("use-pnpm.md"), "{index}");
    assert_lacks!(index, "fact0.md");
    assert_eq!(sandbox.column(&["search", "topic0x"], "name")[0], "fact0");
}

#[test]
fn with_default_shared_a_run_writes_into_the_repository_and_signs() {
    let sandbox = Sandbox::new();
    sandbox.run(&["config", "--project", "memories.default_shared", "true"]);
    sandbox.set("memories.contributor", "Tester");
    save_pnpm_memory(&sandbox);
    let memory = sandbox.json(&["show", "use-pnpm"]);
    assert_eq!((&memory["place"], &memory["contributor"]), (&json!("shared"), &json!("Tester")));
    assert_eq!((Sandbox::files(&sandbox.repo.join(".memlamp")).len(), sandbox.memory("MEMORY.md")), (1, None));
}

#[test]
fn the_provider_s_key_comes_from_the_session_and_is_never_stored() {
    let sandbox = Sandbox::new();
    sandbox.set("provider.key_variable", "LOCAL_MODEL_PIN");
    sandbox.set("judge.model", "tiny");
    sandbox.session("s").with("LOCAL_MODEL_PIN", "made-up-provider-key").turn("do some work", "done");
    sandbox.settle();
    let request = sandbox.api.ours().remove(0);
    assert_eq!((request.key.as_str(), &request.body["model"]), ("Bearer made-up-provider-key", &json!("tiny")));
    sandbox.assert_nowhere(&["made-up-provider-key"]);
}

#[test]
fn a_cloud_s_keys_and_a_password_in_the_index_are_neither_stored_nor_sent() {
    let sandbox = Sandbox::new();
    let notes = "password: swordfish\nhost: db\n";
    sandbox.write(sandbox.memory_path("MEMORY.md"), notes);
    sandbox.start_worker();
    Session::new(&sandbox, "s", &sandbox.repo)
        .with("AZURE_STORAGE_CONNECTION_STRING", "AccountName=a;AccountKey=tapirone")
        .with("AZURE_SERVICE_BUS", "Endpoint=sb://bus.test/;SharedAccessKey=tapirfour")
        .with("AZURE_DEVOPS_EXT_PAT", "tapirtwo4h7k2m9q5w8e3r6t1y0u")
        .with("https_proxy", "me:tapirthree@127.0.0.1:9")
        .with("AWS_S3_BUCKET", "acme-uploads-prod")
        .turn("upload to acme-uploads-prod", "done");
    assert_eq!(sandbox.settle()[0]["state"], "skipped");
    sandbox.assert_nowhere(&["tapir"]);
    assert_has!(sandbox.log(), "upload to acme-uploads-prod");
    assert_has!(sandbox.api.ours()[0].text(), "password: [redacted] host: db");
}
