//! What the commands tell someone who has not read the manual.

use memlamp_tests::{Output, PastSession, Sandbox, assert_has, assert_lacks};

#[test]
fn a_command_that_finds_nothing_says_so_in_its_own_terms() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.run(&["tidy", "--no-model"]), "nothing was found to tidy");
    assert_lacks!(sandbox.run(&["learn"]), "`memlamp learn`");
    assert_has!(sandbox.run(&["dismiss", "--all"]), "The inbox is empty");
    assert_has!(sandbox.fail(&["import", "session"]), "it imports sessions, claude-mem and aide");
    sandbox.run(&["remember", "Use pnpm"]);
    assert_has!(sandbox.run(&["runs", "--state", "held"]), "No run matches");
}

#[test]
fn old_sessions_lead_on_to_learning_and_a_list_names_other_projects() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.run(&["--help"]), "old sessions");
    PastSession::new("old", &sandbox.repo).turn("Open it as a draft", "ok").save(&sandbox);
    assert_has!(sandbox.run(&["import", "sessions"]), "`memlamp learn`");

    let blog = sandbox.home.join("blog");
    sandbox.create_repo(&blog);
    sandbox.run_in(&blog, &["remember", "Posts are Markdown"]);
    assert_has!(sandbox.run(&["list", "--all"]), "personal in blog");
}

#[test]
fn remember_says_when_a_global_memory_is_no_rule_and_refuses_text_that_it_would_garble() {
    let sandbox = Sandbox::new();
    assert_has!(sandbox.run(&["remember", "--global", "Answer briefly"]), "a rule needs --layer");
    assert_lacks!(sandbox.run(&["remember", "--global", "--layer", "preferences", "No emoji"]), "a rule needs");
    let garbled = Output::of(&mut sandbox.memlamp(&["remember", "-"]), b"caf\xe9");
    assert_has!(garbled.errors, "is not UTF-8");
    assert_eq!(sandbox.column(&["list"], "name").len(), 2);
}
