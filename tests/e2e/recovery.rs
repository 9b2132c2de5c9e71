//! Nothing is discarded on one signal: not by `doctor`, not for damage, and not for a wrong clock.

use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks};
use rusqlite::Connection;

const PAGE: usize = 4_096;
const PROMPTS: usize = 40;

fn set_aside(sandbox: &Sandbox) -> bool {
    Sandbox::files(&sandbox.data.join("db")).keys().any(|path| path.to_string_lossy().contains("damaged-"))
}

fn doctor(sandbox: &Sandbox) -> String {
    Output::of(&mut sandbox.memlamp(&["doctor"]), b"").out
}

/// A stopped worker, with a memory and prompts that each take most of a page.
fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    sandbox.run(&["remember", "First fact"]);
    let session = sandbox.session("s");
    for number in 0..PROMPTS {
        session.prompt(&format!("router bug{number}x {}", "and so on ".repeat(300)));
    }
    assert_eq!(sandbox.column(&["log", "router", "--limit", "100"], "id").len(), PROMPTS);
    sandbox.run(&["worker", "stop"]);
    sandbox
}

/// Overwrites the pages that `choose` picks from the database's bytes.
fn damage(sandbox: &Sandbox, choose: impl FnOnce(&Connection, &[u8]) -> Vec<usize>) {
    let file = sandbox.data.join("db/memlamp.db");
    let database = Connection::open(&file).unwrap();
    database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let mut bytes = std::fs::read(&file).unwrap();
    let pages = choose(&database, &bytes);
    drop(database);
    for page in pages {
        bytes[page * PAGE..][..64].fill(0x55);
    }
    sandbox.write(file, bytes);
}

#[test]
fn logging_and_doctor_in_turns_leave_a_sound_database_where_it_is() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    let (session, worker) = (sandbox.session("s"), sandbox.start_worker());
    let identity = || memlamp_core::paths::file_id(&sandbox.data.join("db/memlamp.db"));
    let before = identity();
    for round in 0..3 {
        // Each search adds a segment to the word index, which then merges them.
        for number in 0..10 {
            session.prompt(&format!("fix the router bug {round}{number}"));
            sandbox.run(&["log", "router"]);
        }
        assert_lacks!(doctor(&sandbox), "damaged");
    }
    assert_eq!(sandbox.column(&["log", "router", "--limit", "100"], "id").len(), 30);
    assert_eq!((identity(), sandbox.start_worker(), set_aside(&sandbox)), (before, worker, false));
}

#[test]
fn damage_to_indexes_alone_is_mended_and_nothing_is_lost() {
    let sandbox = stocked();
    damage(&sandbox, |database, _| {
        let root = |name| {
            let sql = "SELECT rootpage - 1 FROM sqlite_schema WHERE name = ?";
            database.query_row(sql, [name], |row| row.get::<_, u32>(0)).unwrap() as usize
        };
        ["event_words_data", "events_by_kind"].map(root).into()
    });
    assert_has!(doctor(&sandbox), "ok      database");
    assert_eq!(sandbox.column(&["log", "router", "--kind", "prompt", "--limit", "100"], "id").len(), PROMPTS);
    assert!(!set_aside(&sandbox));
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("first-fact.md"), None);
}

#[test]
fn damaged_pages_of_a_table_cost_only_their_own_rows_and_the_user_is_told() {
    let sandbox = stocked();
    damage(&sandbox, |_, bytes| {
        let page_of = |text: &str| bytes.windows(text.len()).position(|own| own == text.as_bytes()).unwrap() / PAGE;
        ["router bug10x", "router bug30x"].map(page_of).into()
    });
    assert_has!(doctor(&sandbox), "The database was damaged");
    assert_has!(sandbox.status()["problems"], "The database was damaged");
    assert_eq!(sandbox.column(&["log", "router", "--limit", "100"], "id").len(), PROMPTS - 2);
    sandbox.run(&["undo"]);
    assert_eq!(sandbox.memory("first-fact.md"), None);

    // The damaged file stays for other tools to try, until a purge names text that it may hold.
    sandbox.session("later").turn("after the damage", "done");
    sandbox.run(&["purge", "--session", "later", "--yes"]);
    assert!(set_aside(&sandbox));
    assert_has!(sandbox.fail(&["purge", "--session", "s"]), "damaged-");
    sandbox.run(&["purge", "--session", "s", "--yes"]);
    sandbox.assert_nowhere(&["router bug"]);
}

#[cfg(target_os = "linux")]
#[test]
fn one_start_with_a_wrong_clock_expires_no_row_and_ends_no_timed_pause_for_good() {
    let sandbox = Sandbox::new();
    sandbox.session("s").turn("look around the shop", "done");
    sandbox.settle();
    sandbox.run(&["pause", "--duration", "2h"]);
    let (log, library) =
        (sandbox.log(), format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH));

    for (offset, is_paused_meanwhile) in [("+365d", false), ("-3650d", true)] {
        sandbox.run(&["worker", "stop"]);
        // Upkeep removes a leftover this old by any clock, which shows that it has begun. A stop waits for its end.
        let leftover = sandbox.data.join("spool/leftover");
        std::fs::File::create(&leftover).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let real = ["FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT", "FAKETIME_DISABLE_SHM"].map(|name| (name, "1"));
        let mut worker = sandbox.memlamp(&["worker"]);
        let mut worker = worker.env("LD_PRELOAD", &library).env("FAKETIME", offset).envs(real).spawn().unwrap();
        memlamp_tests::wait_until("the upkeep", || !leftover.exists());
        assert_eq!(sandbox.status()["recording"], !is_paused_meanwhile);
        assert_eq!(sandbox.log(), log);
        sandbox.run(&["worker", "stop"]);
        worker.wait().unwrap();

        assert_eq!(sandbox.log(), log);
        assert_eq!(sandbox.status()["recording"], false);
    }
}
