//! Undo and purge follow a memory's identity, not its path or a likeness of its text.

use memlamp_tests::{Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::{Value, json};

pub fn memory_text(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\nmetadata:\n  type: project\n---\n{body}\n")
}

/// Plays a turn whose run has this draft, and returns the run.
pub fn run_of(sandbox: &Sandbox, session: &Session, prompt: &str, draft: Value) -> Value {
    sandbox.api.judge([Reply::update(prompt)]).drafter([Reply::json(draft)]);
    session.turn(prompt, "Noted.");
    sandbox.settle().into_iter().find(|run| run["source"] == "turn").unwrap()
}

/// Has a run write one file, and returns the run's number.
fn write(sandbox: &Sandbox, session: &Session, name: &str, text: &str) -> String {
    let prompt = format!("remember that {text}");
    let draft = json!({"write": [{"name": name, "content": memory_text(text, text), "quote": prompt}]});
    let run = run_of(sandbox, session, &prompt, draft);
    assert_eq!(run["state"], "updated", "{run}");
    run["id"].to_string()
}

fn purge(sandbox: &Sandbox, arguments: &[&str]) {
    sandbox.run(&[&["purge", "--yes"], arguments].concat());
    sandbox.api.forget_requests();
}

fn rename(sandbox: &Sandbox, old: &str, new: &str) {
    std::fs::rename(sandbox.memory_path(old), sandbox.memory_path(new)).unwrap();
}

#[test]
fn an_old_rule_that_a_purged_turn_extended_comes_back_although_a_word_was_edited_since() {
    let (sandbox, old) = (Sandbox::new(), "Deploy only from main.");
    sandbox.write(sandbox.memory_path("deploy.md"), memory_text(old, old));
    write(
        &sandbox,
        &sandbox.session("s"),
        "deploy.md",
        "Deploy only from main until the wombat deal closes on Friday.",
    );
    sandbox.write(sandbox.memory_path("deploy.md"), sandbox.memory("deploy.md").unwrap().replace("Friday", "Monday"));
    purge(&sandbox, &["--last", "15m"]);
    sandbox.assert_nowhere(&["wombat", "closes"]);
    assert_eq!(sandbox.memory("deploy.md").unwrap(), memory_text(old, old));
}

#[test]
fn after_three_runs_write_a_then_b_then_a_undoing_the_first_keeps_the_file() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let runs = ["Friday", "Monday", "Friday"]
        .map(|day| write(&sandbox, &session, "day.md", &format!("Releases ship on {day}")));
    assert_has!(sandbox.fail(&["undo", &runs[0]]), "conflicts with later changes to day.md");
    assert_has!(sandbox.memory("day.md").unwrap(), "Friday");
    for run in runs.iter().rev() {
        sandbox.run(&["undo", run]);
    }
    assert_eq!(sandbox.memory("day.md"), None);
}

#[test]
fn a_run_whose_text_a_later_one_wrote_too_keeps_its_diff_and_quotation() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let first = write(&sandbox, &session, "day.md", "Releases ship on Friday");
    sandbox.run(&["undo"]);
    write(&sandbox, &session, "day.md", "Releases ship on Friday");
    assert_has!(sandbox.fail(&["approve", &first]), "memory already says");
    for part in ["undone", "+Releases ship on Friday", "From “remember that Releases"] {
        assert_has!(sandbox.run(&["runs", &first]), part);
    }
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("day.md"), None);
}

#[test]
fn purges_in_a_row_each_erase_their_own_session_and_spare_a_later_namesake() {
    let sandbox = Sandbox::new();
    let [one, two, kept] = ["one", "two", "kept"].map(|id| sandbox.session(id));
    write(&sandbox, &one, "deploy.md", "Deploys wait for alphadeal");
    write(&sandbox, &two, "buyer.md", "The buyer is wombatdeal");
    sandbox.run(&["update", "buyer", "--priority", "always"]);
    sandbox.run(&["forget", "deploy"]);
    write(&sandbox, &kept, "deploy.md", "Deploys wait for the tests");
    let namesake = sandbox.memory("deploy.md");
    purge(&sandbox, &["--session", "one"]);
    purge(&sandbox, &["--session", "two"]);
    sandbox.assert_nowhere(&["alphadeal", "wombatdeal"]);
    assert_eq!(sandbox.memory("deploy.md"), namesake);
    assert_eq!(sandbox.memory("MEMORY.md").unwrap(), "- [Deploy](deploy.md) — Deploys wait for the tests\n");
}

#[test]
fn the_same_words_from_another_session_stay_with_their_line_of_the_index() {
    let sandbox = Sandbox::new();
    write(&sandbox, &sandbox.session("purged"), "day.md", "Releases ship on Friday");
    sandbox.run(&["undo"]);
    write(&sandbox, &sandbox.session("kept"), "day.md", "Releases ship on Friday");
    let before = Sandbox::files(&sandbox.memory_path(""));
    purge(&sandbox, &["--session", "purged"]);
    assert_eq!(Sandbox::files(&sandbox.memory_path("")), before);
}

#[test]
fn a_line_that_one_purge_wrote_in_the_index_goes_with_the_next() {
    let sandbox = Sandbox::new();
    write(&sandbox, &sandbox.session("one"), "buyer.md", "The buyer is wombatdeal");
    let (prompt, content) =
        ("remember that okapideal is next", sandbox.memory("buyer.md").unwrap() + "okapideal is next\n");
    run_of(
        &sandbox,
        &sandbox.session("two"),
        prompt,
        json!({"write": [{"name": "buyer.md", "content": content, "quote": prompt}]}),
    );
    purge(&sandbox, &["--session", "one"]);
    assert_has!(sandbox.memory("MEMORY.md").unwrap(), "okapideal");
    sandbox.run(&["remember", "A later fact"]);
    purge(&sandbox, &["--session", "two"]);
    sandbox.assert_nowhere(&["wombatdeal", "okapideal"]);
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn a_rename_from_outside_is_followed_even_during_a_pause_or_with_no_worker() {
    for meanwhile in [&["status"][..], &["pause"], &["never-record"], &["worker", "stop"]] {
        let sandbox = Sandbox::new();
        let session = sandbox.session("s");
        let first = write(&sandbox, &session, "day.md", "Releases ship on Friday");
        write(&sandbox, &session, "buyer.md", "The buyer is wombatdeal");
        sandbox.run(meanwhile);
        rename(&sandbox, "day.md", "weekday.md");
        sandbox.run(&["undo", &first]);
        assert_eq!(sandbox.memory("weekday.md"), None, "{meanwhile:?}");
        rename(&sandbox, "buyer.md", "client.md");
        purge(&sandbox, &["--session", "s"]);
        sandbox.assert_nowhere(&["wombatdeal"]);
    }
}

#[test]
fn a_purge_copies_nothing_out_of_a_paused_project_that_it_does_not_touch() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    sandbox.run(&["never-record"]);
    let other = sandbox.home.join("other");
    sandbox.create_repo(&other);
    Session::new(&sandbox, "s", &other).turn("some work", "done");
    sandbox.write(sandbox.memory_path("note.md"), "wombatdeal");
    purge(&sandbox, &["--session", "s"]);
    sandbox.run(&["worker", "stop"]);
    std::fs::remove_file(sandbox.memory_path("note.md")).unwrap();
    sandbox.assert_nowhere(&["wombatdeal"]);
}

#[test]
fn what_the_agent_wrote_just_before_a_pause_or_while_the_worker_was_frozen_is_purged() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let (session, worker) = (sandbox.session("s"), sandbox.start_worker());
    session.prompt("look around the shop");
    memlamp_tests::signal(worker, "STOP");
    let call = json!({"file_path": sandbox.memory_path("own.md"), "content": "wombatdeal"});
    assert_eq!(session.before("Write", call.clone()).refusal(), None);
    sandbox.write(sandbox.memory_path("own.md"), "wombatdeal");
    session.after("Write", call, json!({}));
    sandbox.run(&["pause"]);
    memlamp_tests::signal(worker, "CONT");
    purge(&sandbox, &["--last", "15m"]);
    sandbox.assert_nowhere(&["wombatdeal"]);
    assert_eq!(sandbox.column(&["list"], "name"), ["first-fact"]);
}

#[test]
fn a_link_stays_a_link_through_a_change_a_deletion_an_undo_and_a_purge() {
    let sandbox = Sandbox::new();
    let (notes, link, old) = (sandbox.home.join("notes.md"), sandbox.memory_path("carts.md"), "Carts expire");
    sandbox.write(&notes, memory_text(old, old));
    std::fs::create_dir_all(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&notes, &link).unwrap();
    write(&sandbox, &sandbox.session("s"), "carts.md", "Carts expire when wombatdeal closes");
    assert_has!(std::fs::read_to_string(&notes).unwrap(), "wombatdeal");
    sandbox.run(&["forget", "carts"]);
    assert!(notes.exists() && !link.is_symlink());
    sandbox.run(&["undo"]);
    assert!(link.is_symlink());
    purge(&sandbox, &["--session", "s"]);
    assert_eq!((link.is_symlink(), std::fs::read_to_string(&notes).unwrap()), (true, memory_text(old, old)));
}

#[test]
fn one_folder_that_two_projects_reach_by_different_paths_has_one_history() {
    let sandbox = Sandbox::new();
    let (other, folder) = (sandbox.home.join("other"), sandbox.home.join("notes"));
    sandbox.create_repo(&other);
    std::fs::create_dir(&folder).unwrap();
    for link in [&sandbox.repo, &other].map(|root| sandbox.memory_dir_of(root)) {
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&folder, link).unwrap();
    }
    sandbox.run_in(&other, &["runs"]);
    write(&sandbox, &sandbox.session("s"), "buyer.md", "The buyer is wombatdeal");
    sandbox.run_in(&other, &["update", "buyer", "--priority", "always"]);
    assert_eq!(sandbox.column(&["runs", "--all"], "source"), ["update", "turn"]);
    purge(&sandbox, &["--session", "s"]);
    sandbox.assert_nowhere(&["wombatdeal"]);
    assert_lacks!(format!("{:?}", Sandbox::files(&folder).keys()), "buyer");
}

#[test]
fn switching_branches_stores_each_file_once_and_a_bare_undo_leaves_the_checkout_alone() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.repo, &["branch", "old"]);
    for number in 0..20 {
        sandbox.write(format!(".memlamp/memories/m{number}.md"), format!("Fact {number}"));
    }
    sandbox.git(&sandbox.repo, &["add", "."]);
    sandbox.git(&sandbox.repo, &["commit", "-qm", "Memories"]);
    sandbox.run(&["runs"]);
    let wrong = sandbox.json(&["remember", "A wrong fact"])["run"]["id"].clone();
    for branch in ["old", "main", "old", "main"] {
        let entries = sandbox.column(&["runs"], "id").len();
        sandbox.git(&sandbox.repo, &["checkout", "-q", branch]);
        wait_until("the checkout's entry", || sandbox.column(&["runs"], "id").len() > entries);
    }
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    assert_eq!(database.query_row("SELECT count(*) FROM contents", [], |row| row.get(0)), Ok(22));
    assert_eq!(sandbox.status()["last_update"]["id"], wrong);
    assert_eq!(sandbox.json(&["undo"])[0]["id"], wrong);
    assert_eq!(sandbox.git(&sandbox.repo, &["status", "--porcelain"]), "");
}

#[test]
fn past_its_size_the_history_drops_the_oldest_edits_from_outside_and_keeps_the_last_update() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let version = |number: usize| format!("{number} {}", "x".repeat(300_000));
    for number in 0..8 {
        sandbox.write(sandbox.memory_path("large.md"), version(number));
        wait_until("the edit's entry", || sandbox.column(&["runs"], "id").len() == number + 2);
    }
    sandbox.set("history.max_megabytes", "1");
    wait_until("the history to shrink", || sandbox.column(&["runs"], "id") == ["9", "8", "7", "1"]);
    sandbox.run(&["undo", "9"]);
    assert!(sandbox.memory("large.md") == Some(version(6)));
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("first-fact.md"), None);
}

#[test]
fn a_purge_keeps_the_vectors_of_the_memories_that_stay_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.install_model();
    sandbox.run(&["remember", "Prices are whole cents"]);
    write(&sandbox, &sandbox.session("s"), "buyer.md", "The buyer is wombatdeal");
    let vectors = || {
        let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
        database.query_row("SELECT count(*) FROM vectors", [], |row| row.get::<_, u32>(0)).unwrap()
    };
    wait_until("both vectors", || !sandbox.run(&["search", "cost"]).is_empty() && vectors() == 2);
    // With no model, a vector that is there afterwards was not computed again.
    sandbox.run(&["worker", "stop"]);
    std::fs::remove_dir_all(sandbox.data.join("models")).unwrap();
    purge(&sandbox, &["--session", "s"]);
    assert_eq!(vectors(), 1);
}
