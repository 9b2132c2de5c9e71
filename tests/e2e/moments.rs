//! When memories come back, and when they do not.

use memlamp_tests::{Reply, Sandbox, Session, assert_has, assert_lacks, wait_for};
use serde_json::json;

fn remember(sandbox: &Sandbox, text: &str, options: &[&str]) -> String {
    sandbox.json(&[&["remember", text], options].concat())["name"].as_str().unwrap().to_owned()
}

#[test]
fn a_session_starts_with_standing_memories_and_not_what_the_client_loads() {
    let sandbox = Sandbox::new();
    remember(&sandbox, "Answer briefly", &["--global", "--layer", "preferences"]);
    remember(&sandbox, "Lint first", &["--shared", "--layer", "guidelines"]);
    remember(&sandbox, "Production is frozen", &["--shared", "--priority", "always"]);
    remember(&sandbox, "The index says all of this", &["--layer", "guidelines"]);
    remember(&sandbox, "Only for migrations", &["--shared", "--layer", "guidelines", "--scope", "db/**"]);
    remember(&sandbox, "A plain fact", &["--shared"]);

    let session = sandbox.session("s");
    let started = session.start("clear");
    let (own, shared) = started.context().split_once("\n\nStanding memories shared in the repository").unwrap();
    assert!(own.ends_with("memlamp:\n- Answer briefly"), "{own}");
    assert!(shared.ends_with(":\n- Production is frozen\n- Lint first"), "{shared}");
    assert_eq!(started.message(), "memlamp: Recalled: Answer briefly; Production is frozen; Lint first");
    assert_eq!(session.start("resume").0, json!(null));
    let subagent = session.hook("SubagentStart", json!({"agent_id": "a1"}));
    assert_has!(subagent.context(), "Answer briefly");
    assert_has!(subagent.context(), "The index says all of this");

    sandbox.set("injection.preferences", "false");
    sandbox.set("recall.announce", "false");
    let started = session.start("clear");
    assert!(
        started.context().contains("Lint first")
            && !started.context().contains("briefly")
            && started.message().is_empty()
    );
    sandbox.set("injection.enabled", "false");
    assert_lacks!(session.start("clear").context(), "Lint first");
}

#[test]
fn ten_thousand_long_memories_stay_within_the_budgets_and_are_cut_between_items() {
    let sandbox = Sandbox::new();
    for number in 0..10_000 {
        let body =
            format!("Rule {number} {}is whole.", "about deploys ".repeat(if number % 2 == 0 { 400 } else { 12 }));
        let keys = if number % 3 == 0 { "type: feedback" } else { "scope: src/**" };
        sandbox.write(
            format!(".memlamp/memories/m{number}.md"),
            format!("---\ndescription: Rule {number}\n{keys}\n---\n{body}"),
        );
    }
    sandbox.run(&["list", "--tag", "none"]);
    let session = sandbox.session("s");
    let rules = wait_for("an answer", || Some(session.start("clear").context().split_once("\n\n")?.1.to_owned()));
    assert!((600..=1_200).contains(&rules.len()), "{rules}");
    assert!(rules.lines().skip(1).all(|line| line.ends_with("is whole.") || line.ends_with(".md)")), "{rules}");
    let for_file = wait_for("an answer", || {
        session.start("clear");
        Some(session.before_reading("src/auth.ts").context().to_owned()).filter(|context| !context.is_empty())
    });
    assert!(for_file.len() < 10_000 && for_file.ends_with("recall tool has them."), "{for_file}");
}

#[test]
fn a_new_session_hears_where_work_left_off_and_of_past_work_and_fixes() {
    let sandbox = Sandbox::new();
    let observation = json!({"type": "bugfix", "title": "Cured ECONNREFUSED by starting redis first"});
    let summary = json!({"request": "Fix the login test", "next_steps": "Add a retry"});
    sandbox.api.judge([Reply::json(json!({"verdict": "SKIP", "summary": summary, "observations": [observation]}))]);
    let first = sandbox.session("first");
    first.prompt("fix the login test");
    assert_eq!(
        first.failed_bash("npm test", "at line 12\nError: connect ECONNREFUSED 127.0.0.1:6379 after 41ms").context(),
        ""
    );
    first.after("Edit", json!({"file_path": sandbox.repo.join("src/auth.ts")}), json!({}));
    first.stop("Fixed.");
    sandbox.settle();

    let second = Session::new(&sandbox, "second", &sandbox.repo);
    let (context, id) =
        (second.start("startup").context().to_owned(), &sandbox.json(&["log", "--kind", "summary"])[0]["id"]);
    for part in [&format!("#{id} "), "Next: Add a retry", "bugfix: Cured ECONNREFUSED"] {
        assert_has!(context, part);
    }
    assert_has!(second.before_reading("src/auth.ts").context(), "past work in src/auth.ts");
    assert_eq!(second.before_reading("src/auth.ts").context(), "");
    assert_eq!(second.failed_bash("npm test", "Error: cannot find module left-pad").context(), "");
    assert_has!(
        second.failed_bash("npm test", "Error: connect ECONNREFUSED 127.0.0.1:6379 after 7ms").context(),
        "starting redis first"
    );
}

#[test]
fn a_prompt_or_an_error_brings_its_memory_once_and_anything_else_brings_none() {
    let sandbox = Sandbox::new();
    let name = remember(&sandbox, "Stripe webhooks need the raw request body to verify the signature", &[]);
    remember(&sandbox, "`ERR_OSSL_EVP_UNSUPPORTED: digital envelope routines` means Node is too new; use Node 16", &[]);
    let session = sandbox.session("s");
    assert_eq!(session.prompt("rename the header component").context(), "");
    let prompt = "why does the stripe webhook signature not verify?";
    assert_has!(session.prompt(prompt).context(), "raw request body");
    assert_eq!(session.prompt(prompt).context(), "");
    assert_has!(sandbox.run(&["show", &name]), "because it matched a prompt");
    assert_has!(
        session
            .failed_bash("npm start", "Error: digital envelope routines::unsupported\ncode: 'ERR_OSSL_EVP_UNSUPPORTED'")
            .context(),
        "use Node 16"
    );

    sandbox.run(&["update", &name, "Stripe webhooks verify the signature in the gateway now"]);
    session.start("compact");
    assert_has!(session.prompt(prompt).context(), "in the gateway now");
}

#[test]
fn a_compaction_brings_back_a_memory_s_current_text() {
    let sandbox = Sandbox::new();
    let name = remember(&sandbox, "Production is frozen until March", &["--shared", "--priority", "always"]);
    let session = sandbox.session("s");
    assert_has!(session.start("clear").context(), "until March");
    sandbox.run(&["update", &name, "Production is frozen until May"]);
    let context = session.start("compact").context().to_owned();
    assert_has!(context, "until May");
    assert_lacks!(context, "until March");
}

#[test]
fn with_the_model_a_prompt_finds_a_memory_in_other_words_also_after_the_model_was_released() {
    let sandbox = Sandbox::new();
    remember(&sandbox, "Prices are stored as integer cents, never as floats", &[]);
    remember(&sandbox, "The staging server sleeps at night", &[]);
    let prompt = "should the cost in dollars be a decimal number?";
    assert_eq!(sandbox.json(&["search", prompt]), json!([]));

    sandbox.install_model();
    sandbox.set("recall.model_idle_seconds", "1");
    let session = sandbox.session("s");
    for _ in 0..2 {
        assert_eq!(sandbox.column(&["search", prompt], "name")[0], "prices-stored-integer-cents-never-floats");
        let context = wait_for("an answer", || {
            session.start("clear");
            Some(session.prompt("should a price be a decimal number?").context().to_owned())
                .filter(|text| !text.is_empty())
        });
        assert!(context.contains("integer cents") && !context.contains("staging"), "{context}");
        if cfg!(target_os = "linux") {
            let worker = sandbox.start_worker();
            wait_for("the model", || sandbox.json(&["search", prompt]).get(0).filter(|_| has_model(worker)).cloned());
            wait_for("the model's release", || (!has_model(worker)).then_some(()));
        }
    }
}

/// A loaded model has two pools of threads, which Linux lists by name. The library's own pool stays after it has gone.
fn has_model(worker: u64) -> bool {
    let threads = std::fs::read_dir(format!("/proc/{worker}/task")).unwrap().flatten();
    let names = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
    names.filter(|name| name.trim() == "rten-0").count() >= 2
}

#[test]
fn a_file_brings_its_memories_once_per_context_however_it_is_used() {
    let sandbox = Sandbox::new();
    remember(&sandbox, "Tokens rotate", &["--scope", "src/auth.ts"]);
    let file = sandbox.repo.join("src/auth.ts");
    let uses: [&dyn Fn(&Session) -> String; 5] = [
        &|session| session.before_reading("src/auth.ts").context().into(),
        &|session| session.before("Edit", json!({"file_path": file})).context().into(),
        &|session| session.before("Write", json!({"file_path": file})).context().into(),
        &|session| {
            session.before("Bash", json!({"command": "cd src && grep -n ttl ./auth.ts | head"})).context().into()
        },
        &|session| session.prompt("look at @src/auth.ts.").context().into(),
    ];
    for (number, use_file) in uses.iter().enumerate() {
        let session = sandbox.session(&format!("s{number}"));
        assert_has!(use_file(&session), "Tokens rotate");
        assert!(uses.iter().all(|again| again(&session).is_empty()));
    }
    let session = sandbox.session("long");
    session.before_reading("src/auth.ts");
    let as_subagent = json!({"agent_id": "a1", "tool_name": "Read", "tool_input": {"file_path": file}});
    assert_has!(session.hook("PreToolUse", as_subagent).context(), "Tokens rotate");
    remember(&sandbox, "A newer note", &["--scope", "src"]);
    let again = session.before_reading("src/auth.ts");
    assert!(again.context().contains("A newer note") && !again.context().contains("Tokens rotate"));
    sandbox.set("hooks.read.mode", "off");
    assert_eq!(sandbox.session("off").before_reading("src/auth.ts").0, json!(null));
}

#[test]
fn block_mode_refuses_first_reads_up_to_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.set("hooks.read.mode", "block");
    sandbox.set("hooks.read.max_blocks", "2");
    remember(&sandbox, "About a", &["--scope", "a.ts", "--tags", "tokens"]);
    remember(&sandbox, "A rule for a", &["--scope", "a.ts", "--layer", "guidelines"]);
    ["b.ts", "c.ts"].iter().for_each(|file| drop(remember(&sandbox, &format!("About {file}"), &["--scope", file])));
    let session = sandbox.session("s");
    let refusal = session.before_reading("a.ts").refusal().unwrap().to_owned();
    for part in ["2 memories for a.ts (1 guidelines, 1 area_context)", "tokens", "recall tool"] {
        assert_has!(refusal, part);
    }
    assert_eq!(
        ["a.ts", "plain.ts", "b.ts", "c.ts"].map(|file| session.before_reading(file).refusal().is_some()),
        [false, false, true, false]
    );
}

#[cfg(unix)]
#[test]
fn a_memory_is_labelled_when_its_file_changes_or_goes_and_until_its_branch_is_merged() {
    let sandbox = Sandbox::new();
    let git = |arguments: &[&str]| sandbox.git(&sandbox.repo, arguments);
    git(&["switch", "-qc", "feature"]);
    let name = remember(&sandbox, "The lifetime is set in src/auth.ts, not by Next.js/Node.js", &["--scope", "docs"]);
    git(&["commit", "-qm", "Work", "--allow-empty"]);
    let labels = || sandbox.json(&["show", &name])["labels"].clone();
    assert_eq!(labels(), json!([]));

    git(&["switch", "-q", "main"]);
    assert_has!(
        sandbox.session("s").before_reading("docs/a.md").context(),
        "learned on branch feature, which is not merged here"
    );
    git(&["merge", "-q", "feature"]);
    sandbox.write("src/auth.ts", "export const ttl = 15;\n");
    assert_eq!(labels(), json!([]));
    sandbox.write("src/auth.ts", "export const ttl = 30;\n");
    assert_eq!(labels(), json!(["src/auth.ts has changed since"]));
    std::fs::remove_file(sandbox.repo.join("src/auth.ts")).unwrap();
    assert_eq!(labels(), json!(["src/auth.ts is gone"]));
}

#[test]
fn an_agent_that_writes_is_nudged_reminded_once_and_never_guarded() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    let session = sandbox.session("s");
    assert_has!(session.start("clear").context(), "remember tool");
    assert_eq!(session.before("Write", json!({"file_path": sandbox.memory_path("a.md")})).refusal(), None);
    assert_has!(session.prompt("no, use pnpm instead").context(), "remember tool");
    assert_eq!(session.stop("OK").0, json!(null));

    sandbox.set("hooks.correction.escalate", "block");
    assert_has!(session.turn("actually, use yarn", "OK").refusal().unwrap(), "nothing was saved");
    assert_eq!(session.stop("Still nothing.").0, json!(null));
    assert!(sandbox.settle().is_empty() && sandbox.api.received().is_empty());
}

#[test]
fn checkpoints_follow_their_schedule_and_can_be_silenced() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    let session = sandbox.session("s");
    let is_checkpoint = |_: &u32| {
        let asked = session.turn("next", "done").context().contains("checkpoint");
        assert_eq!(session.hook("Stop", json!({"stop_hook_active": true})).0, json!(null));
        asked
    };
    assert_eq!((1..=40).filter(is_checkpoint).collect::<Vec<_>>(), [3, 6, 9, 14, 19, 24, 29, 39]);
    sandbox.set("hooks.stop.mode", "off");
    assert_eq!((41..=50).filter(is_checkpoint).count(), 0);
}
