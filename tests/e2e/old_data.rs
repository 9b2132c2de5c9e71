//! What release 0.1.0 stored opens whole. The archive is a made-up home folder, as that release left it at `/home/dev`.

use std::path::{Path, PathBuf};

use memlamp_tests::{Output, Sandbox, Session, assert_has, signal};
use rusqlite::Connection;
use serde_json::Value;

const PATH_COLUMNS: [(&str, &[&str]); 6] = [
    ("projects", &["root", "config_dir", "memory_dir"]),
    ("sessions", &["worktree", "transcript", "launch"]),
    ("changes", &["path"]),
    ("snapshot_folders", &["folder"]),
    ("snapshots", &["folder"]),
    ("uses", &["path"]),
];

/// A sandbox with the archive's files, and with every path in them leading into the sandbox.
fn old_home() -> Sandbox {
    let sandbox = Sandbox::bare("dev");
    let archive = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/home-from-0.1.0.tar.gz");
    std::fs::remove_dir_all(sandbox.repo.join(".git")).unwrap();
    let mut tar = sandbox.command("tar");
    Output::of(tar.arg("--no-same-owner").arg("-xzf").arg(archive).arg("-C").arg(sandbox.home.join("..")), b"")
        .success();
    std::fs::rename(sandbox.home.join("lamp"), &sandbox.data).unwrap();
    let old_memories = sandbox.config_dir.join("projects/-home-dev-shop");
    std::fs::rename(old_memories, sandbox.memory_path("").parent().unwrap()).unwrap();

    let slug = |root: &Path| sandbox.memory_dir_of(root).parent().unwrap().file_name().unwrap().display().to_string();
    let moves = [
        ("/home/dev/lamp", sandbox.data.display().to_string()),
        ("/home/dev", sandbox.home.display().to_string()),
        ("-home-dev", slug(&sandbox.home)),
    ];
    let database = Connection::open(database_of(&sandbox)).unwrap();
    for (old, new) in &moves {
        for file in ["expected.json", "memlamp/config.toml", "memlamp/config-folders.json", "memlamp/pauses.json"] {
            let file = sandbox.home.join(file);
            sandbox.write(&file, std::fs::read_to_string(&file).unwrap().replace(old, new));
        }
        for (table, columns) in PATH_COLUMNS {
            for column in columns {
                database
                    .execute(&format!("UPDATE {table} SET {column} = replace({column}, ?, ?)"), (old, new))
                    .unwrap();
            }
        }
    }
    drop(database);
    sandbox.set("provider.url", &format!("{}/v1", sandbox.api.url()));
    sandbox
}

fn database_of(sandbox: &Sandbox) -> PathBuf {
    sandbox.data.join("db/memlamp.db")
}

/// Each run, row and memory that 0.1.0 listed is listed still, with the same values.
#[track_caller]
fn assert_all_is_there(sandbox: &Sandbox) {
    let expected: Value = serde_json::from_slice(&std::fs::read(sandbox.home.join("expected.json")).unwrap()).unwrap();
    for command in [&["runs", "--all"][..], &["log", "--all", "--limit", "500"], &["list"]] {
        let rows = sandbox.json(command);
        for old in expected[command[0]].as_array().unwrap() {
            let is_same = |row: &Value| old.as_object().unwrap().iter().all(|(key, value)| row[key] == *value);
            assert!(rows.as_array().unwrap().iter().any(is_same), "{command:?} lacks {old}: {rows}");
        }
    }
    assert_eq!(sandbox.column(&["log", "路由"], "id"), ["21"]);
}

#[test]
fn the_log_history_memories_settings_and_pauses_are_all_there() {
    let sandbox = old_home();
    assert_all_is_there(&sandbox);
    assert_eq!(sandbox.column(&["runs", "--all"], "id").len(), 9);
    assert_has!(sandbox.run(&["config", "--project", "injection.max_chars"]), "2000");
    assert_eq!(sandbox.status()["recording"], true);
    assert_eq!(sandbox.json_in(&sandbox.home.join("client"), &["status"])["recording"], false);

    for command in [["undo", "2"], ["approve", "5"], ["approve", "4"]] {
        sandbox.run(&command);
    }
    let mut names = sandbox.column(&["list", "--personal"], "name");
    names.sort();
    assert_eq!(names, ["cents", "held-rule", "releases"]);
}

#[test]
fn a_purge_follows_an_old_memory_through_its_old_history() {
    let sandbox = old_home();
    let session = sandbox.json(&["runs", "3"])[0]["session"].as_str().unwrap().to_owned();
    sandbox.run(&["share", "releases"]);
    sandbox.run(&["purge", "--session", &session, "--yes"]);
    sandbox.assert_nowhere(&["fridays", "pnpm", "whole cents"]);
    assert_eq!(sandbox.column(&["list"], "name").len(), 2);
}

#[test]
fn a_kill_in_the_middle_of_the_migration_loses_nothing() {
    let sandbox = old_home();
    let (file, wal) = (database_of(&sandbox), sandbox.data.join("db/memlamp.db-wal"));
    // So many rows do not fit SQLite's cache, and the migration writes some to the write-ahead log long before its commit.
    let rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000) INSERT INTO events
        SELECT 100 + i, 'filler' || i, project, session, NULL, i, logged, 'tool', label, NULL, '[]', '[]',
        'make' || char(10, 8594, 32) || printf('%.1000c', '.') FROM n, events WHERE id = 7";
    Connection::open(&file).unwrap().execute_batch(rows).unwrap();
    let old = std::fs::read(&file).unwrap();
    let number = |sql| Connection::open(&file).unwrap().query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap();

    let is_killed_halfway = |_| {
        std::fs::remove_dir_all(sandbox.data.join("db")).unwrap();
        sandbox.write(&file, &old);
        let mut worker = sandbox.memlamp(&["worker"]).spawn().unwrap();
        while wal.metadata().map_or(0, |wal| wal.len()) < 1 << 20 {
            assert!(worker.try_wait().unwrap().is_none(), "the worker ended");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        signal(worker.id().into(), "KILL");
        worker.wait().unwrap();
        number("PRAGMA user_version") == 2
    };
    assert!((0..20).any(is_killed_halfway), "no kill landed in the migration");

    sandbox.start_worker();
    sandbox.run(&["worker", "stop"]);
    assert_eq!(number("SELECT count(*) FROM events WHERE text = 'make' AND length(output) = 1000"), 12_000);
    Connection::open(&file).unwrap().execute_batch("DELETE FROM events WHERE id > 100").unwrap();
    assert_all_is_there(&sandbox);
}

#[test]
fn a_sound_database_that_was_set_aside_comes_back_before_what_was_logged_since() {
    let sandbox = old_home();
    let (aside, waiting) = (sandbox.data.join("db/damaged-1798911120825.db"), sandbox.home.join("aside.db"));
    let spend = "DELETE FROM spend; INSERT INTO spend VALUES (date('now'), 40, 0, 0, 0)";
    Connection::open(database_of(&sandbox)).unwrap().execute_batch(spend).unwrap();
    std::fs::rename(database_of(&sandbox), &waiting).unwrap();
    sandbox.start_worker();
    Session::new(&sandbox, "since", &sandbox.repo).turn("a turn since then", "done");
    sandbox.settle();
    sandbox.run(&["share", "use-pnpm"]);
    sandbox.run(&["worker", "stop"]);
    std::fs::rename(&waiting, &aside).unwrap();

    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text")[0], "a turn since then");
    assert_eq!(sandbox.column(&["log", "since"], "text"), ["a turn since then"]);
    assert_eq!(sandbox.column(&["runs"], "source")[..2], ["share", "turn"]);
    assert_eq!(sandbox.status()["today"]["calls"], 41);
    // The new database saw the memory move, and the old one saw it made.
    sandbox.run(&["undo"]);
    assert_all_is_there(&sandbox);
    assert!(!aside.exists());
    sandbox.run(&["undo", "2"]);
    assert_eq!(sandbox.column(&["list", "--personal"], "name"), ["releases"]);
}
