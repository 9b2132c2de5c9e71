//! Long work holds up no hook, and work that fails in the background is shown and holds up no other.

use std::process::{Child, Stdio};

use memlamp_tests::{Sandbox, Session, assert_has, assert_lacks, wait_until};
use rusqlite::Connection;

fn database(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.data.join("db/memlamp.db")).unwrap()
}

fn count(database: &Connection, rows: &str) -> u32 {
    database.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

/// `job` cannot end while `lock` is open. Only the worker knows the memory, so a hook that brings it was answered.
fn assert_hooks_are_answered_during(sandbox: &Sandbox, mut job: Child, lock: Connection) {
    let mut tries = 0;
    wait_until("a hook's answer", || {
        tries += 1;
        let _ = std::fs::remove_file(sandbox.data.join("run/worker-away"));
        let session = Session::new(sandbox, &format!("meanwhile{tries}"), &sandbox.repo);
        session.prompt("typed meanwhile");
        session.before_reading("src/auth.ts").context().contains("Tokens rotate")
    });
    assert!(job.try_wait().unwrap().is_none(), "the hook was answered only after the job");
    assert!(!Sandbox::files(&sandbox.data.join("spool")).is_empty(), "the prompt waited for the database");
    drop(lock);
    assert!(job.wait().unwrap().success());
    assert_eq!(sandbox.log().matches("typed meanwhile").count(), tries);
}

#[test]
fn a_hook_is_answered_in_the_middle_of_a_purge() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Tokens rotate", "--scope", "src/auth.ts"]);
    sandbox.session("s").turn("about the okapideal", "done");
    sandbox.settle();
    // A purge ends by emptying the write-ahead log, for which it waits until no other program reads.
    let lock = database(&sandbox);
    lock.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    let purge = sandbox.memlamp(&["purge", "--session", "s", "--yes"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the rows to go", || count(&database(&sandbox), "events") == 0);
    assert_hooks_are_answered_during(&sandbox, purge, lock);
}

#[test]
fn a_hook_is_answered_in_the_middle_of_an_import() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Tokens rotate", "--scope", "src/auth.ts"]);
    sandbox.write("rules.md", String::from_iter((0..400).map(|number| format!("- Rule number {number}\n"))));
    let lock = database(&sandbox);
    let mut import = sandbox.memlamp(&["import", "rules.md"]).stdout(Stdio::null()).spawn().unwrap();
    // The journal has rows while the files are being written. The import's commit then waits for this lock.
    while count(&lock, "journal") == 0 {
        assert!(import.try_wait().unwrap().is_none(), "the import was over before it was seen");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_hooks_are_answered_during(&sandbox, import, lock);
}

#[test]
fn a_background_task_that_fails_shows_in_the_status_until_it_works() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON changes BEGIN SELECT raise(ABORT, 'a made-up fault'); END";
    database(&sandbox).execute_batch(fault).unwrap();
    sandbox.write(sandbox.memory_path("note.md"), "By hand");
    wait_until("the amber mark", || sandbox.status()["lamp"] == "warning");
    assert_has!(sandbox.run(&["status"]), "could not record an edit to a memory file");

    database(&sandbox).execute_batch("DROP TRIGGER fault").unwrap();
    sandbox.write(sandbox.memory_path("note.md"), "By hand, again");
    wait_until("the green lamp", || sandbox.status()["lamp"] == "recording");
}

#[test]
fn an_event_in_the_spool_that_cannot_be_read_or_stored_holds_up_no_other() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    sandbox.run(&["worker", "stop"]);
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON events WHEN new.text = 'okapideal'
        BEGIN SELECT raise(ABORT, 'a made-up fault'); END";
    database(&sandbox).execute_batch(fault).unwrap();
    sandbox.write(sandbox.data.join("run/worker-away"), "");
    sandbox.write(sandbox.data.join("spool/0.json"), "{\"half\": \"stoatdeal");
    for prompt in ["first", "okapideal", "last"] {
        session.prompt(prompt);
    }
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["last", "first"]);
    assert_lacks!(sandbox.status()["problems"], "Nothing can be recorded");

    database(&sandbox).execute_batch("DROP TRIGGER fault").unwrap();
    sandbox.run(&["purge", "--all", "--yes"]);
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["okapideal", "stoatdeal"]);
}
