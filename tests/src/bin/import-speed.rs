//! Times `memlamp import claude-mem` on 100,000 made-up rows. It fails if that takes 30 seconds or more.
//! `docs/performance.md` has the method and the result.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use memlamp_tests::{ClaudeMem, Sandbox};
use serde_json::json;

const ROWS: usize = 100_000;
const TARGET: Duration = Duration::from_secs(30);
const PROJECTS: usize = 10;
/// A prompt, four tool calls, four observations and a summary.
const ROWS_PER_TURN: usize = 10;
const TURNS_PER_SESSION: usize = 10;
const COMMON_WORDS: [&str; 12] =
    ["the", "a", "of", "token", "key", "request", "password", "error", "is", "when", "cache", "returns"];

fn main() -> ExitCode {
    let sandbox = Sandbox::new();
    let megabytes = fill(&sandbox);
    let time = |arguments: &[&str]| {
        let start = Instant::now();
        (sandbox.json(arguments), start.elapsed())
    };
    let (first, imported) = time(&["import", "claude-mem"]);
    assert_eq!((&first["log_rows"]["added"], &first["skipped"]), (&json!(ROWS), &json!([])));
    // A search waits until every row's words are indexed.
    let (found, indexed) = time(&["log", "--all", "password"]);
    assert!(found[0].is_object());
    let (second, repeated) = time(&["import", "claude-mem"]);
    assert_eq!(second["log_rows"], json!({"added": 0, "present": ROWS}));

    println!("{ROWS} rows, {megabytes} MB\n\n| Step | Seconds |\n|---|---|");
    for (step, time) in [("Import", imported), ("Then until searchable", indexed), ("Import again", repeated)] {
        println!("| {step} | {:.1} |", time.as_secs_f64());
    }
    println!("\nThe target of {} s is {}.", TARGET.as_secs(), if imported < TARGET { "met" } else { "missed" });
    if imported < TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Returns the database's size in megabytes.
fn fill(sandbox: &Sandbox) -> u64 {
    let mut random = fastrand::Rng::with_seed(1);
    let word = |_| (0..random.usize(4..10)).map(|_| random.lowercase()).collect();
    let vocabulary: Vec<String> = (0..20_000).map(word).collect();
    let mut words = |count: usize| {
        let word = |_| match random.u8(..3) {
            0 => COMMON_WORDS[random.usize(..COMMON_WORDS.len())],
            _ => vocabulary[random.usize(..vocabulary.len())].as_str(),
        };
        (0..count).map(word).collect::<Vec<_>>().join(" ")
    };
    let mut source = ClaudeMem::create(&sandbox.home.join(".claude-mem"));
    source.connection.execute_batch("BEGIN").unwrap();
    for turn in 0..ROWS / ROWS_PER_TURN {
        let number = turn / TURNS_PER_SESSION;
        let (session, project) = (&format!("session-{number}"), format!("project-{}", number % PROJECTS));
        let (folder, file) = (sandbox.home.join(&project), format!("src/module_{}.rs", turn % 300));
        if turn % TURNS_PER_SESSION == 0 {
            std::fs::create_dir_all(&folder).unwrap();
            source.session(session, &project);
        }
        source.add("user_prompts", session, json!({"prompt_text": words(30)}));
        for _ in 0..4 {
            let (input, output) =
                (json!({"command": format!("grep {} {file}", words(1))}), json!({"stdout": words(150)}));
            let call = json!({"cwd": folder, "tool_name": "Bash", "tool_input": input, "tool_response": output});
            source.add("tool_uses", session, call);
            let (title, facts, narrative) = (words(8), [words(15), words(15), words(15)], words(80));
            let note = json!({"type": "change", "title": title, "facts": facts, "narrative": narrative, "files_modified": [file]});
            source.add("observations", session, note);
        }
        source.add(
            "session_summaries",
            session,
            json!({"request": words(20), "learned": words(50), "completed": words(50)}),
        );
    }
    source.connection.execute_batch("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    source.path.metadata().unwrap().len() >> 20
}
