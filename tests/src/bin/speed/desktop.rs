//! What the tray costs while it waits, and how quick the window is. `docs/performance.md` has the method.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use memlamp_tests::desktop::{Desktop, Window};
use memlamp_tests::{Reply, Sandbox, TIMEOUT};

use crate::footprint::{megabytes, resident_megabytes};
use crate::samples::{Samples, against};
use crate::stores::Store;

const IDLE: Duration = Duration::from_secs(30);
/// In place of the usual quarter of an hour.
const MODEL_KEPT: Duration = Duration::from_secs(8);
const STARTS: usize = 7;
/// The disc behind the mark of an updated run.
const MARK: [u8; 3] = [0xe3, 0xf5, 0xe9];
const MARK_PIXELS: usize = 150;

pub fn measure() {
    for (memories, runs) in [(200, 500), (2_000, 10_000)] {
        println!("\n## The desktop with {memories} memories and {runs} runs\n");
        let store = Store::fill(memories, 20_000);
        store.sandbox.set("recall.model_idle_seconds", &MODEL_KEPT.as_secs().to_string());
        store.sandbox.run(&["worker", "stop"]);
        add_runs(&store.sandbox, runs);
        measure_with(&store);
    }
}

/// Straight into the database, since ten thousand real turns would take an hour. One in four updates a file.
fn add_runs(sandbox: &Sandbox, runs: usize) {
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO runs (project, workspace, session, kind, state, at, changed_at, model, calls, cost, added, writes, reason)
        SELECT 1, 1, 1 + i / 60, 'turn', iif(i % 4, 'skipped', 'updated'), unixepoch() * 1000 - (?1 - i) * 60000, i, 'haiku',
            1, 0.002, iif(i % 4, 0, 2), i % 4 = 0, iif(i % 4, 'nothing to remember', 'The user settled question ' || i) FROM n";
    database.execute(sql, [runs as i64]).unwrap();
    database.execute("INSERT INTO contents (digest, bytes) VALUES ('old', ?)", [b"A fact.\nIts reason.\n"]).unwrap();
    let sql = r#"INSERT INTO changes (run, write, path, place, added, removed, origin, after)
        SELECT id, 1, ?1 || id || '.md', 'personal', 2, 0, '{"quote": "do it this way from now on", "files": []}', ?2
        FROM runs WHERE state = 'updated' AND kind = 'turn'"#;
    database.execute(sql, (sandbox.memory_path("old-").to_str(), database.last_insert_rowid())).unwrap();
}

fn measure_with(store: &Store) {
    let sandbox = &store.sandbox;
    let desktop = Desktop::start(sandbox);
    let lamp = desktop.light_lamp();
    let tray = u64::from(lamp.process.id());
    let report_memory = |name: &str| {
        wait_until_quiet(tray);
        sleep(MODEL_KEPT + Duration::from_secs(2));
        let (figure, own) = (resident_megabytes(tray), megabytes(tray, "RssAnon:"));
        println!("{name}: {figure:.1} MB{}, of which {own:.1} are not pages of files", against(figure, 75.0));
    };
    report_memory("Tray, just started");

    sandbox.api.judge([Reply::update("Use pnpm")]).drafter([Reply::write(
        "pnpm",
        "feedback",
        "Use pnpm",
        "use pnpm here",
    )]);
    sandbox.session("live").turn("use pnpm here, never npm", "Understood.");
    desktop.notification("Memory updated");
    desktop.close_notifications();
    sandbox.settle();
    wait_until_quiet(tray);
    println!("Tray with the embedding model loaded: {:.1} MB", resident_megabytes(tray));
    report_memory("Tray, idle after a turn");

    wait_until_quiet(tray);
    println!("Tray's CPU time in {IDLE:?} of idling: {:.2} ms", busy_time(tray, IDLE).as_secs_f64() * 1e3);

    let mut samples = Samples::default();
    for _ in 0..STARTS {
        samples.add("start", time_to_first_row(&desktop));
    }
    let (median, worst) = (samples.median("start"), samples.percentile("start", 100));
    println!(
        "Window, from launch to runs on the screen: {median:.0} ms{}, at worst {worst:.0}",
        against(median, 1000.0)
    );

    let window = desktop.open_window("history");
    measure_pages(&window);
    desktop.close_window();
    report_memory("Tray after the window has closed");

    sandbox.api.judge([Reply::skip()]);
    store.warm_up();
    crate::hooks::measure(store, "memlamp-hook", "claude-code");
}

/// The CPU time that a process's threads use while this one sleeps, from the scheduler's own count in nanoseconds.
fn busy_time(pid: u64, stretch: Duration) -> Duration {
    let read = || -> HashMap<PathBuf, u64> {
        let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten().map(|thread| thread.path());
        let time =
            |thread: &Path| std::fs::read_to_string(thread.join("schedstat")).ok()?.split(' ').next()?.parse().ok();
        threads.filter_map(|thread| time(&thread).map(|time| (thread, time))).collect()
    };
    let before = read();
    sleep(stretch);
    Duration::from_nanos(read().iter().map(|(thread, time)| time - before.get(thread).unwrap_or(&0)).sum())
}

/// Returns once the indexes are built and the memories embedded.
fn wait_until_quiet(pid: u64) {
    while busy_time(pid, Duration::from_secs(2)) > Duration::from_millis(5) {}
}

fn time_to_first_row(desktop: &Desktop) -> f64 {
    let shows_a_run = || desktop.count_pixels(360..410, 120..420, MARK, 2) >= MARK_PIXELS;
    memlamp_tests::wait_until("the last window to be painted over", || !shows_a_run());
    let start = Instant::now();
    let mut window = desktop.launch(&["--window"]);
    while !shows_a_run() {
        assert!(start.elapsed() < TIMEOUT, "the window showed no run");
        sleep(Duration::from_millis(5));
    }
    let elapsed = start.elapsed();
    desktop.close_window();
    assert!(window.ends_well());
    elapsed.as_secs_f64() * 1e3
}

fn measure_pages(window: &Window) {
    let figures = window.script(include_str!("window.js"));
    for figure in figures.as_array().unwrap() {
        println!("{}: {:.0} ms", figure[0].as_str().unwrap(), figure[1].as_f64().unwrap());
    }
}
