//! `memlamp learn`: what is sent where, what is suggested, and what a pause and a purge do to it.

use memlamp_tests::{Caller, Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::json;

use super::{inbox, lesson, only_id, say};

const SIGN: &str = "Sign every commit";

fn sign() -> Reply {
    lesson("sign-commits", SIGN, "sign the commit")
}

/// One turn in which the user types this many messages.
fn chatter(session: &Session, messages: usize) {
    session.prompt("start the next part");
    for number in 1..messages {
        session.hook("UserPromptSubmit", json!({"prompt": format!("and handle case {number} as well")}));
    }
    session.stop("Done.");
}

#[test]
fn it_asks_first_and_suggests_what_was_said_in_several_sessions_with_the_quotations() {
    let sandbox = Sandbox::new();
    say(&sandbox, &sandbox.repo, "s", &["fix the cart and sign the commit", "rename it", "Sign the commit, please"]);
    let check = "  checks:\n    - {on: command, match: 'git commit', unless: '-S'}\n";
    let content = format!("---\ndescription: {SIGN}\nmetadata:\n  type: feedback\n{check}---\n{SIGN}.\n");
    let said = |message: u32, quote: &str| json!({"message": message, "quote": quote});
    sandbox.api.learner([Reply::json(json!({"write": [
        {"name": "sign.md", "content": content, "said": [said(1, "sign the commit"), said(3, "Sign the commit")]},
        {"name": "once.md", "content": "Rename things", "said": [said(2, "rename it")]},
        {"name": "invented.md", "content": "Push with force", "said": [said(1, "force"), said(2, "force")]},
    ]}))]);
    let question = sandbox.fail(&["learn"]);
    for part in
        [sandbox.repo.to_str().unwrap(), "3 prompts of 3 sessions, 1 call, about $", &sandbox.api.url(), "--yes"]
    {
        assert_has!(question, part);
    }
    assert_eq!(sandbox.json(&["learn", "--dry-run"])["projects"][0]["prompts"], 3);
    assert!(sandbox.api.from(Caller::Learner).is_empty());

    let output = sandbox.run(&["learn", "--yes"]);
    assert_has!(output, "You said this in 2 sessions.");
    assert_has!(output, "“Sign the commit”");
    assert_lacks!(sandbox.api.from(Caller::Learner)[0].text(), "Done.");
    assert_eq!((sandbox.memory("sign.md"), &sandbox.status()["lamp"]), (None, &json!("recording")));
    sandbox.run(&["accept", &only_id(&sandbox)]);
    let memory = sandbox.json(&["show", "sign"]);
    assert_eq!((&memory["quote"], &memory["checks"][0]["unless"]), (&json!("Sign the commit"), &json!("-S")));

    sandbox.run(&["learn", "--yes"]);
    assert_eq!(sandbox.api.from(Caller::Learner).len(), 1);
}

#[test]
fn what_was_said_once_gathers_from_call_to_call_and_a_dismissed_wish_does_not_return() {
    let sandbox = Sandbox::new();
    say(&sandbox, &sandbox.repo, "a", &["sign the commit"]);
    let again = Reply::json(json!({"again": [{"topic": 1, "said": [{"message": 1, "quote": "with a signature"}]}]}));
    sandbox.api.learner([sign(), again, lesson("signing", "Commits are always signed", "sign the commit")]);
    assert_has!(sandbox.run(&["learn", "--yes"]), "No suggestions");
    say(&sandbox, &sandbox.repo, "b", &["commit that with a signature"]);
    assert_has!(sandbox.run(&["learn", "--yes"]), "You said this in 2 sessions.");
    assert_has!(sandbox.api.from(Caller::Learner)[1].text(), SIGN);

    sandbox.run(&["dismiss", "--all"]);
    say(&sandbox, &sandbox.repo, "c", &["sign the commit", "sign the commit"]);
    assert_has!(sandbox.run(&["learn", "--yes"]), "No suggestions");
    assert_has!(sandbox.api.from(Caller::Learner)[2].text(), format!(r#""declined":"{SIGN}""#));
}

#[test]
fn a_wish_from_two_projects_is_suggested_as_global() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("blog");
    sandbox.create_repo(&other);
    say(&sandbox, &sandbox.repo, "a", &["fix the cart and sign the commit"]);
    say(&sandbox, &other, "b", &["fix the feed and sign the commit"]);
    sandbox.api.learner([sign()]);
    assert_has!(sandbox.run(&["learn", "--yes"]), "You said this in 2 sessions, in 2 projects.");
    sandbox.run(&["accept", &only_id(&sandbox)]);
    assert_eq!(sandbox.json_in(&other, &["show", "sign-commits"])["place"], "global");
}

#[test]
fn no_call_mixes_config_folders_or_accounts() {
    let sandbox = Sandbox::new();
    sandbox.start_worker();
    let other_folder = sandbox.home.join("work-claude");
    std::fs::create_dir_all(&other_folder).unwrap();
    let sessions = [
        ("alpha", Session::new(&sandbox, "one", &sandbox.repo)),
        (
            "bravo",
            Session::new(&sandbox, "two", &sandbox.repo).with("CLAUDE_CONFIG_DIR", other_folder.to_str().unwrap()),
        ),
        (
            "charlie",
            Session::new(&sandbox, "three", &sandbox.repo).with("ANTHROPIC_API_KEY", "sk-ant-another-made-up-key"),
        ),
    ];
    for (word, session) in &sessions {
        session.turn(&format!("call it {word}"), "Done.");
    }
    sandbox.settle();
    sandbox.run(&["learn", "--yes"]);
    let words_in = |text: String| sessions.iter().filter(|(word, _)| text.contains(word)).count();
    let requests = sandbox.api.from(Caller::Learner);
    assert_eq!(requests.iter().map(|request| words_in(request.text())).collect::<Vec<_>>(), [1, 1, 1]);
}

#[test]
fn nothing_is_sent_from_a_paused_project_or_session_or_from_a_turn_that_a_pause_cut() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("blog");
    sandbox.create_repo(&other);
    say(&sandbox, &other, "b", &["about the quokka"]);
    say(&sandbox, &sandbox.repo, "a", &["about the wombat", "sign the commit"]);
    let cut = sandbox.session("cut");
    cut.prompt("about the numbat");
    sandbox.run(&["pause"]);
    cut.stop("Done.");
    sandbox.run(&["resume"]);
    cut.turn("carry on", "Done.");
    sandbox.run_in(&other, &["pause", "--project"]);
    sandbox.run(&["pause", "--session", "a-0"]);

    assert_eq!(sandbox.json(&["learn", "--yes"])["left_out"].as_array().unwrap().len(), 2);
    let [request] = &sandbox.api.from(Caller::Learner)[..] else { panic!("not one call") };
    assert_has!(request.text(), "sign the commit");
    for word in ["quokka", "wombat", "numbat"] {
        assert_lacks!(request.raw, word);
    }
}

#[test]
fn a_turn_that_a_pause_cut_is_not_sent_from_a_second_machine_either() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    say(&first, &first.repo, "a", &["sign the commit"]);
    let cut = first.session("cut");
    cut.prompt("about the numbat");
    first.run(&["pause"]);
    cut.stop("Done.");
    first.run(&["resume"]);
    second.write("shop.json", first.run(&["export", "--log"]));
    second.run(&["import", "shop.json"]);
    assert_has!(second.log(), "about the numbat");

    second.run(&["learn", "--yes"]);
    let [request] = &second.api.from(Caller::Learner)[..] else { panic!("not one call") };
    assert_has!(request.text(), "sign the commit");
    assert_lacks!(request.raw, "numbat");
}

#[test]
fn a_pause_cancels_a_call_and_the_cap_holds_the_next_until_it_is_stopped() {
    let sandbox = Sandbox::new();
    say(&sandbox, &sandbox.repo, "a", &["sign the commit", "sign the commit"]);
    sandbox.api.learner([sign().held()]);
    std::thread::scope(|scope| {
        let learning = scope.spawn(|| sandbox.run(&["learn", "--yes"]));
        wait_until("the call", || !sandbox.api.from(Caller::Learner).is_empty());
        sandbox.run(&["pause"]);
        sandbox.api.release();
        assert_has!(learning.join().unwrap(), "Paused");
    });
    sandbox.set("budget.daily_calls", &sandbox.status()["today"]["calls"].to_string());
    sandbox.run(&["resume"]);
    wait_until("the cap", || sandbox.run(&["inbox"]).contains("cap"));
    assert_has!(sandbox.run(&["learn", "--stop"]), "Stopped 1 run");
    assert_eq!((sandbox.api.from(Caller::Learner).len(), inbox(&sandbox).len()), (1, 0));

    sandbox.set("budget.daily_calls", "100");
    assert_has!(sandbox.run(&["learn", "--yes"]), SIGN);
}

#[test]
fn it_takes_a_call_for_150_prompts_and_afterwards_runs_by_itself_unless_that_is_off() {
    let sandbox = Sandbox::new();
    let (session, calls) = (sandbox.session("one"), || sandbox.api.from(Caller::Learner).len());
    chatter(&session, 310);
    sandbox.settle();
    assert_eq!(sandbox.json(&["learn", "--yes"])["runs"].as_array().unwrap().len(), 2);
    assert_eq!(calls(), 2);

    // The second project's prompts come later, so its call shows that the first was passed over.
    sandbox.run(&["config", "--project", "learn.automatic", "false"]);
    chatter(&session, 150);
    let other = sandbox.home.join("blog");
    sandbox.create_repo(&other);
    chatter(&Session::new(&sandbox, "two", &other), 150);
    wait_until("a call that nobody asked for", || calls() > 2);
    sandbox.settle();
    assert_eq!(calls(), 3);
    assert_has!(sandbox.api.from(Caller::Learner)[2].text(), "blog");
}

#[test]
fn a_purge_takes_a_learned_memory_back_whatever_became_of_its_suggestion() {
    for decision in ["inbox", "accept", "dismiss"] {
        let sandbox = Sandbox::new();
        say(&sandbox, &sandbox.repo, "a", &["sign the commit", "sign the commit", "as quokka, sign the commit"]);
        sandbox.api.learner([lesson("quokka", "Sign every commit as quokka", "sign the commit"), sign()]);
        sandbox.run(&["learn", "--yes"]);
        sandbox.run(&[decision, &only_id(&sandbox)]);
        sandbox.run(&["purge", "--session", "a-2", "--yes"]);
        sandbox.api.forget_requests();
        sandbox.assert_nowhere(&["quokka"]);

        // What the other sessions said is still there to learn from.
        sandbox.run(&["learn", "--yes"]);
        assert_eq!(inbox(&sandbox).len(), usize::from(decision != "dismiss"));
    }
}

#[test]
fn a_purge_of_later_work_leaves_the_inbox_alone() {
    let sandbox = Sandbox::new();
    say(&sandbox, &sandbox.repo, "a", &["sign the commit", "sign the commit"]);
    sandbox.api.learner([sign()]);
    sandbox.run(&["learn", "--yes"]);
    say(&sandbox, &sandbox.repo, "later", &["something private"]);
    sandbox.run(&["purge", "--session", "later-0", "--yes"]);
    assert_eq!(inbox(&sandbox)[0]["sessions"], 2);
    sandbox.run(&["purge", "--all", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["sign the commit", SIGN]);
}

#[cfg(unix)]
#[test]
fn imported_prompts_go_through_the_client_on_the_terminal_s_account_and_only_under_its_config_folder() {
    use memlamp_tests::{Output, PastSession};

    let sandbox = Sandbox::with_client();
    PastSession::new("one", &sandbox.repo).turn("fix it and sign the commit", "Done.").save(&sandbox);
    PastSession::new("two", &sandbox.repo).prompt("go on").refused("git commit", "sign the commit").save(&sandbox);
    sandbox.run(&["import", "sessions"]);
    sandbox.api.learner([sign()]);

    let mut elsewhere = sandbox.memlamp(&["learn", "--yes"]);
    let output = Output::of(elsewhere.env("CLAUDE_CONFIG_DIR", sandbox.home.join("work-claude")), b"");
    assert_has!(output.errors, "no account of");
    assert!(sandbox.api.ours().is_empty());

    assert_has!(
        sandbox.run(&["learn", "--dry-run"]),
        format!("account that {} now uses", sandbox.config_dir.display())
    );
    assert_has!(sandbox.run(&["learn", "--yes"]), "You said this in 2 sessions.");
    assert_eq!(sandbox.api.from(Caller::Learner)[0].key, memlamp_tests::API_KEY);
}
