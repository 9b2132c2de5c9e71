//! `memlamp import sessions` beside `deja index`, and the import of a large export, each at two sizes.

use std::io::{BufWriter, Write};
use std::time::Instant;

use fastrand::Rng;
use memlamp_tests::{Output, PastSession, Sandbox};
use serde_json::json;

use crate::footprint::megabytes;
use crate::samples::{Samples, against, time};
use crate::texts::{self, Subject};

const PROJECTS: usize = 10;
const TURNS_PER_SESSION: usize = 7;
const CALLS_PER_TURN: usize = 6;
/// Ten times the input may take this many times as long.
const LINEAR: f64 = 12.0;
const MOST_MEGABYTES: f64 = 200.0;

/// `IMPORT_SCALE=0.1` makes every input that much smaller, for a quick look.
pub fn measure() {
    let scale: f64 = std::env::var("IMPORT_SCALE").map_or(1.0, |scale| scale.parse().unwrap());
    let scaled = |size: u32| (f64::from(size) * scale) as usize;
    println!("\n## Importing\n");
    let (small, large) = (sessions(scaled(600), true), sessions(scaled(6_000), false));
    println!("Ten times the transcripts: {:.1} times as long{}", large / small, against(large / small, LINEAR));
    let (small, large) = (export(scaled(100_000)), export(scaled(1_000_000)));
    println!("Ten times the rows: {:.1} times as long{}", large / small, against(large / small, LINEAR));
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.set("log.max_megabytes", "0");
    sandbox.run(&["worker", "stop"]);
    sandbox
}

/// The seconds from the start of the command, with no worker running, until a search has been answered. It prints them
/// with the peak memory of the command and the worker together.
fn timed(sandbox: &Sandbox, what: &str, arguments: &[&str]) -> f64 {
    let (start, mut command_peak) = (Instant::now(), 0.0);
    let mut command = sandbox.memlamp(arguments).stdout(std::process::Stdio::null()).spawn().unwrap();
    while command.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", command.id())).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        command_peak = peak.map_or(command_peak, |kilobytes: f64| kilobytes / 1024.0);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(command.wait().unwrap().success());
    let client = memlamp_ipc::Client::new(&memlamp_core::paths::Paths::under(sandbox.data.clone()));
    let search = memlamp_core::log::LogQuery { words: Some("webhook".into()), ..Default::default() };
    assert!(!client.within(std::time::Duration::from_secs(3_600)).call(search).unwrap().is_empty());
    let (seconds, peak) = (start.elapsed().as_secs_f64(), command_peak + megabytes(sandbox.start_worker(), "VmHWM:"));
    println!("{what}: {seconds:.1} s, {peak:.0} MB at most{}", against(peak, MOST_MEGABYTES));
    seconds
}

fn sessions(count: usize, is_compared: bool) -> f64 {
    let sandbox = sandbox();
    let what = format!("{count} transcripts ({} MB)", write_transcripts(&sandbox, count) >> 20);
    let seconds = timed(&sandbox, &what, &["import", "sessions", "--all"]);
    assert_eq!(
        sandbox.json(&["import", "sessions", "--all"])["left_out"],
        json!([{"why": "present", "sessions": count}])
    );
    if let Some(deja) = std::env::var_os("DEJA").filter(|_| is_compared) {
        let (mut command, start) = (sandbox.command(deja), Instant::now());
        Output::of(command.arg("index").envs([("DEJA_OFFLINE", "1"), ("DEJA_EMBED_OFF", "1")]), b"").success();
        let (peer, share) = (start.elapsed().as_secs_f64(), seconds / start.elapsed().as_secs_f64());
        println!("deja index: {peer:.1} s; memlamp takes {share:.2} of that{}", against(share, 0.5));
    }
    if is_compared {
        hooks_meanwhile(count);
    }
    seconds
}

fn hooks_meanwhile(count: usize) {
    let (sandbox, mut samples) = (sandbox(), Samples::default());
    write_transcripts(&sandbox, count);
    let session = sandbox.session("live");
    session.prompt("Run the tests");
    let mut hook = |name| {
        let fields = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "src"}});
        let (mut command, payload) = session.hook_command("PostToolUse", fields);
        samples.add(name, time(&mut command, &payload).0);
        std::thread::sleep(std::time::Duration::from_millis(20));
    };
    (0..50).for_each(|_| hook("before the import"));
    std::thread::scope(|scope| {
        let import = scope.spawn(|| sandbox.run(&["import", "sessions", "--all"]));
        while !import.is_finished() {
            hook("during it");
        }
    });
    for name in samples.names() {
        let [median, slow] = [50, 99].map(|percent| samples.percentile(name, percent));
        println!("A hook after a tool, {name}: median {median:.1} ms, 99th percentile {slow:.1} ms");
    }
}

/// About 240 KB each, as in the published sessions that were measured with deja. Returns their bytes.
fn write_transcripts(sandbox: &Sandbox, count: usize) -> u64 {
    let (mut random, mut bytes) = (Rng::with_seed(8), 0);
    for number in 0..count {
        let folder = sandbox.home.join(format!("project-{}", number % PROJECTS));
        let mut session = PastSession::new(&format!("00000000-0000-4000-8000-{number:012}"), &folder);
        session.at += number as i64 * 600_000;
        for _ in 0..TURNS_PER_SESSION {
            let subject = Subject(random.usize(..2_000));
            session.prompt(&subject.prompt(&mut random));
            for call in 0..CALLS_PER_TURN {
                session.says(json!({"type": "thinking", "thinking": texts::prose(&mut random, 350)}));
                let (name, input) = match call % 2 {
                    0 => ("Read", json!({"file_path": folder.join(Subject(random.usize(..2_000)).file())})),
                    _ => ("Bash", json!({"command": format!("grep -rn retry {} | head -20", subject.file())})),
                };
                session.call(name, input, &texts::output(&mut random, 1_000));
            }
            session.answer(&texts::prose(&mut random, 150));
        }
        bytes += session.save(sandbox).metadata().unwrap().len();
    }
    bytes
}

fn export(rows: usize) -> f64 {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(9));
    let path = sandbox.repo.join("export.json");
    let mut file = BufWriter::new(std::fs::File::create(&path).unwrap());
    write!(file, r#"{{"memlamp_export": 1, "global": [], "projects": [{{"root": "/shop", "memories": [], "log": ["#)
        .unwrap();
    for number in 0..rows {
        let subject = Subject(random.usize(..2_000));
        let row = json!({
            "at": 1_750_000_000_000 + number * 1_000, "session": format!("s{}", number / 100), "kind": "tool", "label": "Read",
            "text": format!("{} {}", subject.file(), texts::prose(&mut random, 30)), "files_read": [subject.file()], "files_changed": [],
        });
        write!(file, "{}{row}", if number == 0 { "" } else { "," }).unwrap();
    }
    write!(file, "]}}]}}").and_then(|()| file.flush()).unwrap();
    let what = format!("An export of {rows} rows ({} MB)", path.metadata().unwrap().len() >> 20);
    timed(&sandbox, &what, &["import", "export.json"])
}
