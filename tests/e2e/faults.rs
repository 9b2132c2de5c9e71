//! Kills, damage, upgrades, a clock that jumps, a full disk, and other users.

use std::collections::BTreeSet;
#[cfg(target_os = "linux")]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[cfg(target_os = "linux")]
use memlamp_tests::wait_until;
use memlamp_tests::{Output, Reply, Sandbox, Session, assert_has, program, signal};
use serde_json::json;

const QUOTE: &str = "use pnpm here, never npm";

/// A draft of three files, so that one that is half written would show.
fn three_files(number: usize) -> Reply {
    let write = |part| json!({"name": format!("d{number}-{part}.md"), "content": "Use pnpm.", "quote": QUOTE});
    Reply::json(json!({"write": [write("a"), write("b"), write("c")]}))
}

#[test]
fn two_hundred_kills_under_load_lose_and_double_nothing_and_leave_no_half_written_run() {
    let sandbox = Sandbox::new();
    sandbox.set("budget.daily_calls", "100000");
    sandbox.set("budget.daily_usd", "1000");
    sandbox.api.judge([Reply::update("pnpm")]).drafter((0..20_000).map(three_files));
    let (is_over, mut random) = (AtomicBool::new(false), fastrand::Rng::with_seed(1));
    let sent: Vec<String> = std::thread::scope(|scope| {
        let load = |number: usize| {
            let (session, mut sent) = (Session::new(&sandbox, &format!("s{number}"), &sandbox.repo), Vec::new());
            while !is_over.load(Ordering::SeqCst) {
                let [prompt, tool, answer] = [0, 1, 2].map(|step| format!("{QUOTE} {number}-{}", sent.len() + step));
                session.prompt(&prompt);
                session.bash(&tool, "");
                session.stop(&answer);
                sent.extend([prompt, tool, answer]);
                std::thread::sleep(Duration::from_millis(400));
            }
            sent
        };
        let sessions: Vec<_> = (0..8).map(|number| scope.spawn(move || load(number))).collect();
        for _ in 0..200 {
            let mut worker = sandbox.memlamp(&["worker"]).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_millis(random.u64(0..400)));
            // A hook may have started one first.
            if worker.try_wait().unwrap().is_some() {
                sandbox.status()["worker_pid"].as_u64().into_iter().for_each(|pid| signal(pid, "KILL"));
            }
            let _ = worker.kill().and_then(|()| worker.wait());
        }
        is_over.store(true, Ordering::SeqCst);
        sessions.into_iter().flat_map(|session| session.join().unwrap()).collect()
    });
    let runs = sandbox.settle();

    let (mut logged, mut sent) = (sandbox.column(&["log", "--limit", "1000000"], "text"), sent);
    logged.sort();
    sent.sort();
    assert_eq!(logged, sent);
    assert!(runs.len() > 20 && runs.iter().all(|run| run["state"] == "updated" && run["source"] == "turn"), "{runs:?}");
    let written =
        runs.iter().flat_map(|run| run["files"].as_array().unwrap()).map(|file| file["path"].as_str().unwrap().into());
    let on_disk: BTreeSet<_> = Sandbox::files(&sandbox.memory_path("")).into_keys().collect();
    assert_eq!((on_disk.len(), &on_disk), (runs.len() * 3 + 1, &written.collect()));
    let index = sandbox.memory("MEMORY.md").unwrap();
    assert!(memlamp_folders::index::links(&index).all(|name| sandbox.memory(&name).is_some()));
}

#[test]
fn a_write_that_was_cut_short_is_taken_back_at_the_next_start() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "First fact"]);
    sandbox.run(&["worker", "stop"]);
    let before = Sandbox::files(&sandbox.config_dir);
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    for name in ["first-fact.md", "new.md", "never-reached.md"] {
        let path = sandbox.memory_path(name);
        let row = (path.to_str(), before.get(&path), b"half");
        database.execute("INSERT INTO journal VALUES (?, ?, ?, NULL)", row).unwrap();
    }
    for name in ["first-fact.md", "new.md", ".memlamp-writing-abc"] {
        sandbox.write(sandbox.memory_path(name), "half");
    }
    assert_eq!(sandbox.settle().len(), 1);
    assert_eq!(Sandbox::files(&sandbox.config_dir), before);
}

#[test]
fn a_kill_while_the_database_is_being_made_ends_in_the_same_schema() {
    let sandbox = Sandbox::new();
    let schema = || {
        sandbox.run(&["remember", "A fact", "--global"]);
        sandbox.run(&["worker", "stop"]);
        let schema = schema_of(&sandbox.data.join("db/memlamp.db"));
        let files = Sandbox::files(&sandbox.data.join("db"));
        assert!(files.keys().all(|path| path.to_str().unwrap().contains("memlamp.db")));
        std::fs::remove_dir_all(sandbox.data.join("db")).unwrap();
        schema
    };
    let expected = schema();
    for micros in (0..12_000).step_by(800) {
        let mut worker = sandbox.memlamp(&["worker"]).spawn().unwrap();
        while !sandbox.data.join("db/memlamp.db").exists() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(micros));
        worker.kill().and_then(|()| worker.wait()).unwrap();
        assert_eq!(schema(), expected);
    }
}

#[test]
fn a_database_of_format_1_opens_whole_wherever_a_kill_stops_its_migration() {
    let sandbox = Sandbox::new();
    let (file, old) = (sandbox.data.join("db/memlamp.db"), sandbox.home.join("format-1.db"));
    let database = rusqlite::Connection::open(&old).unwrap();
    database.execute_batch(include_str!("../../crates/memlamp-store/src/migrations/1.sql")).unwrap();
    let memory_dir = sandbox.memory_dir_of(&sandbox.repo);
    let project = [&sandbox.repo, &sandbox.config_dir, &memory_dir].map(|path| path.to_str());
    database.execute("INSERT INTO projects VALUES (1, ?, ?, ?, 0)", project).unwrap();
    let rows = r#"PRAGMA user_version = 1;
        INSERT INTO sessions SELECT 1, 'old', 1, root, NULL, NULL, 1, 0 FROM projects;
        INSERT INTO runs (project, session, source, state, at, changed_at, reason) VALUES (1, 1, 'turn', 'skipped', 1, 1, 'old');
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO events
            SELECT i, 'row' || i, 1, 1, NULL, i, unixepoch() * 1000, 'summary', NULL, NULL, '[]', '["src/auth.ts"]', 'Note ' || i FROM n;
        INSERT INTO event_files SELECT 'src/auth.ts', 1, 1, id FROM events;"#;
    database.execute_batch(rows).unwrap();
    drop(database);

    let (mut schemas, mut kills_in_migration) = (BTreeSet::new(), 0);
    for (tries, millis) in (0..60).step_by(5).cycle().enumerate() {
        if tries >= 12 && kills_in_migration > 0 {
            break;
        }
        assert!(tries < 60, "no kill landed in the migration");
        let _ = std::fs::remove_dir_all(sandbox.data.join("db"));
        sandbox.write(&file, std::fs::read(&old).unwrap());
        let mut worker = sandbox.memlamp(&["worker"]).spawn().unwrap();
        wait_until_open(&file);
        std::thread::sleep(Duration::from_millis(millis));
        worker.kill().and_then(|()| worker.wait()).unwrap();
        let format =
            rusqlite::Connection::open(&file).unwrap().pragma_query_value(None, "user_version", |row| row.get(0));
        kills_in_migration += usize::from(matches!(format, Ok(1u32 | 2)));

        assert_eq!(sandbox.column(&["log", "--file", "src/auth.ts", "--limit", "9000"], "id").len(), 5_000);
        assert_eq!(sandbox.column(&["runs"], "reason"), ["old"]);
        assert_has!(sandbox.session("new").before_reading("src/auth.ts").context(), "Note 5000");
        sandbox.run(&["worker", "stop"]);
        schemas.insert(schema_of(&file));
    }
    assert_eq!(schemas.len(), 1);
}

fn wait_until_open(database: &Path) {
    let start = std::time::Instant::now();
    while !database.with_extension("db-wal").exists() {
        assert!(start.elapsed() < memlamp_tests::TIMEOUT, "the database was not opened");
        std::thread::yield_now();
    }
}

fn schema_of(database: &Path) -> String {
    let database = rusqlite::Connection::open(database).unwrap();
    database.query_row("SELECT group_concat(sql) FROM sqlite_schema", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_damaged_database_is_set_aside_with_memories_intact_and_the_user_told() {
    // Damage to the header shows when it is opened, and damage further in only when that page is read.
    for from in [0, 40_960] {
        let sandbox = Sandbox::new();
        sandbox.run(&["remember", "First fact"]);
        sandbox.session("s").turn("before the damage", "done");
        sandbox.settle();
        sandbox.run(&["worker", "stop"]);
        let mut bytes = std::fs::read(sandbox.data.join("db/memlamp.db")).unwrap();
        bytes[from..].fill(0x55);
        sandbox.write(sandbox.data.join("db/memlamp.db"), &bytes);

        Session::new(&sandbox, "t", &sandbox.repo).prompt("after the damage");
        assert_eq!(sandbox.log(), "after the damage");
        assert_eq!(sandbox.column(&["list"], "name"), ["first-fact"]);
        assert_has!(sandbox.status()["problems"], "The database was damaged, and was set aside");
        assert!(
            Sandbox::files(&sandbox.data.join("db"))
                .values()
                .any(|aside| aside.ends_with(&bytes[bytes.len() - 4_096..]))
        );
    }
}

#[test]
fn a_database_from_a_newer_version_is_left_alone_and_events_wait_in_the_spool() {
    let sandbox = Sandbox::new();
    sandbox.start_worker();
    sandbox.run(&["worker", "stop"]);
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    let format: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    Session::new(&sandbox, "s", &sandbox.repo).prompt("kept for later");
    assert_has!(sandbox.fail(&["list"]), "from a newer memlamp");
    assert_has!(sandbox.status()["problems"], "from a newer memlamp");
    database.pragma_update(None, "user_version", format).unwrap();
    assert_eq!(sandbox.log(), "kept for later");
}

#[test]
fn when_old_and_new_hooks_alternate_there_is_one_handover_and_no_event_is_lost() {
    let sandbox = Sandbox::new();
    let (version, newer) = (memlamp_ipc::VERSION.as_bytes(), sandbox.home.join("newer/memlamp"));
    let mut bytes = std::fs::read(program("memlamp")).unwrap();
    let places: Vec<_> =
        bytes.windows(version.len()).enumerate().filter(|(_, w)| *w == version).map(|(at, _)| at).collect();
    places.into_iter().for_each(|at| bytes[at] = b'9');
    // Another program writes it: a file that this one had open could be inherited by another test's child, and be busy.
    sandbox.write(newer.with_extension("bytes"), bytes);
    Output::of(sandbox.command("install").arg(newer.with_extension("bytes")).arg(&newer), b"").success();

    let (session, mut workers) = (sandbox.session("s"), vec![sandbox.start_worker()]);
    for number in 0..12 {
        let (mut old, payload) = session.hook_command("UserPromptSubmit", json!({"prompt": format!("event {number}")}));
        let mut new = sandbox.command(&newer);
        Output::of(if number % 2 == 0 { new.arg("hook") } else { &mut old }, payload.as_bytes()).success();
        workers.push(memlamp_tests::wait_for("a worker", || sandbox.status()["worker_pid"].as_u64()));
    }
    workers.dedup();
    assert_eq!((workers.len(), sandbox.column(&["log", "--kind", "prompt"], "id").len()), (2, 12));
}

#[cfg(target_os = "linux")]
#[test]
fn a_clock_that_jumps_ends_a_timed_pause_on_time_and_confuses_neither_pauses_nor_undo() {
    let mut sandbox = Sandbox::new();
    let (clock, library) = (
        sandbox.home.join("clock"),
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH),
    );
    let faked = [
        ("LD_PRELOAD", library.as_str()),
        ("FAKETIME_TIMESTAMP_FILE", clock.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
    ];
    let real = ["FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT", "FAKETIME_DISABLE_SHM"].map(|name| (name, "1"));
    sandbox.environment.extend(faked.into_iter().chain(real).map(|(name, value)| (name.to_owned(), value.into())));
    let jump = |offset: &str| {
        sandbox.write(clock.with_extension("new"), offset);
        std::fs::rename(clock.with_extension("new"), &clock).unwrap();
    };
    jump("+0");
    let mut worker = sandbox.memlamp(&["worker"]).spawn().unwrap();
    wait_until("the worker", || sandbox.status()["worker_pid"] == worker.id());
    let session = sandbox.session("s");
    sandbox.run(&["remember", "First fact"]);
    sandbox.api.judge([Reply::skip().held()]);
    session.turn("before the sleep", "done");
    sandbox.run(&["pause", "--duration", "1h"]);
    sandbox.api.release();
    jump("+2h");
    assert_eq!(sandbox.settle()[0]["state"], "skipped");

    session.prompt("before the jump back");
    jump("-3d");
    sandbox.run(&["pause"]);
    sandbox.run(&["resume"]);
    session.stop("capybara");
    session.turn("after the jump back", "done");
    assert_eq!(sandbox.settle()[0]["usage"]["calls"], 1);
    sandbox.run(&["remember", "Second fact"]);
    sandbox.run(&["undo"]);
    assert_eq!(
        (sandbox.column(&["list"], "name"), &sandbox.status()["pauses"]),
        (vec!["first-fact".to_owned()], &json!([]))
    );
    assert_has!(sandbox.log(), "after the jump back");
    sandbox.assert_nowhere(&["capybara"]);
    sandbox.run(&["worker", "stop"]);
    worker.wait().unwrap();
}

/// `tests/run.sh` runs these when it is root.
#[cfg(target_os = "linux")]
mod as_root {
    use std::os::unix::process::CommandExt;
    use std::path::{Path, PathBuf};

    use super::*;

    struct SmallDisk(PathBuf);

    impl SmallDisk {
        fn mount(folder: &Path, options: &str) -> Self {
            std::fs::create_dir_all(folder).unwrap();
            Output::of(
                std::process::Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(folder),
                b"",
            )
            .success();
            Self(folder.to_owned())
        }

        fn remount(&self, options: &str) {
            Output::of(
                std::process::Command::new("mount").args(["-o", &format!("remount,{options}")]).arg(&self.0),
                b"",
            )
            .success();
        }
    }

    impl Drop for SmallDisk {
        fn drop(&mut self) {
            let _ = std::process::Command::new("umount").arg("-l").arg(&self.0).status();
        }
    }

    #[test]
    #[ignore = "needs root, to mount a small disk"]
    fn a_full_disk_is_told_and_a_pause_still_holds_and_all_goes_on_once_there_is_room() {
        let sandbox = Sandbox::bare("home");
        let _disk = SmallDisk::mount(&sandbox.data, "size=4m");
        sandbox.run(&["init", "--no-model"]);
        sandbox.set("provider.url", &sandbox.api.url());
        let session = sandbox.session("s");
        session.turn("before it was full", "done");
        sandbox.settle();
        let fill = || assert!(std::fs::write(sandbox.data.join("filler"), vec![0; 8 << 20]).is_err());
        fill();

        let told = memlamp_tests::wait_for("the log to run out of room", || {
            Some(session.prompt(&"while it is full ".repeat(1_000)).message().to_owned())
                .filter(|told| !told.is_empty())
        });
        assert_has!(told, "Nothing can be recorded");
        assert_has!(sandbox.status()["problems"], "disk is full");
        sandbox.run(&["pause"]);
        std::fs::remove_file(sandbox.data.join("filler")).unwrap();
        session.turn("chinchilla", "chinchilla");
        sandbox.run(&["resume"]);

        session.turn("after it was full", "done");
        assert_eq!(sandbox.settle()[0]["state"], "skipped");
        assert!(sandbox.log().contains("before it was full") && sandbox.log().contains("after it was full"));
        sandbox.assert_nowhere(&["chinchilla"]);
        sandbox.run(&["worker", "stop"]);
    }

    #[test]
    #[ignore = "needs root, to mount a small disk"]
    fn a_read_only_or_full_memory_folder_fails_the_run_whole_and_a_retry_writes_it() {
        // The second has room for two of the run's four files.
        for options in ["size=1m,ro", "size=8k"] {
            let sandbox = Sandbox::new();
            let disk = SmallDisk::mount(&sandbox.memory_path(""), options);
            sandbox.api.judge([Reply::update("pnpm")]).drafter([three_files(0)]);
            sandbox.session("s").turn(QUOTE, "OK");
            let run = sandbox.wait_for_run("failed");
            assert_has!(sandbox.status()["problems"], "could not be written");
            assert!(Sandbox::files(&disk.0).is_empty());

            disk.remount("size=1m,rw");
            sandbox.run(&["retry", &run["id"].to_string()]);
            assert_eq!((&sandbox.settle()[0]["state"], Sandbox::files(&disk.0).len()), (&json!("updated"), 4));
        }
    }

    #[test]
    #[ignore = "needs root, to act as another user"]
    fn another_user_can_neither_connect_nor_read() {
        const NOBODY: u32 = 65_534;
        let sandbox = Sandbox::bare("home");
        std::fs::create_dir(&sandbox.data).unwrap();
        for folder in sandbox.data.ancestors().take(3) {
            std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        sandbox.session("s").prompt("a confidential prompt");
        sandbox.run(&["remember", "A confidential memory"]);
        let copy = sandbox.home.join("memlamp-copy");
        Output::of(sandbox.command("install").arg(program("memlamp")).arg(&copy), b"").success();
        let as_nobody = |program: &Path, argument: &Path| {
            Output::of(sandbox.command(program).arg(argument).uid(NOBODY).gid(NOBODY), b"")
        };

        assert_has!(as_nobody(&copy, "--version".as_ref()).success(), "memlamp");
        assert_has!(as_nobody(&copy, "log".as_ref()).errors, "Permission denied");
        for file in
            Sandbox::files(&sandbox.data).into_keys().chain(Sandbox::files(&sandbox.memory_path("")).into_keys())
        {
            assert_has!(as_nobody("cat".as_ref(), &file).errors, "Permission denied");
        }
    }
}
