//! Imports the transcripts, runs `memlamp learn`, and scores its suggestions against the labelled repeats.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use memlamp_hosts::TranscriptPart;
use memlamp_tests::Sandbox;
use serde_json::Value;

use crate::model::Relay;

/// A suggestion is for a repeat if it quotes this many of that repeat's turns.
const TURNS_QUOTED: usize = 2;

struct Repeat {
    gist: String,
    /// When each began, which is how the log knows an imported turn.
    turns: HashSet<i64>,
}

/// Says whether the targets are met: 8 repeats in 11, and at most one suggestion in four for none.
pub fn measure(sandbox: &Sandbox, relay: &Relay, samples: &Path, lists_all: bool) -> bool {
    let events = |file: &PathBuf| memlamp_hosts::primary().read_transcript(file, TranscriptPart::default()).unwrap();
    let times = crate::transcripts(&samples.join("projects"))
        .iter()
        .flat_map(events)
        .map(|event| (event.id, event.at))
        .collect();
    let repeats = match read_repeats(&samples.join("repeats.jsonl"), &times) {
        Ok(repeats) => repeats,
        Err(error) => {
            eprintln!("{}: repeats.jsonl: {error}", samples.display());
            return false;
        }
    };
    for (file, bytes) in Sandbox::files(&samples.join("projects")) {
        sandbox.write(sandbox.config_dir.join(file.strip_prefix(samples).unwrap()), bytes);
    }
    sandbox.run(&["import", "sessions", "--all"]);
    relay.begin_turn(true);
    let learned = sandbox.json(&["learn", "--yes"]);
    let calls = relay.begin_turn(false);
    if calls.is_unanswered {
        println!("Some requests have no reply. Each depends on the replies before it: {}", calls.names.join(", "));
        return false;
    }

    let (suggestions, mut found) = (learned["suggestions"].as_array().unwrap(), HashSet::new());
    for suggestion in suggestions {
        let quoted = quoted_turns(sandbox, suggestion["id"].as_i64().unwrap());
        let shared = |at: &usize| repeats[*at].turns.intersection(&quoted).count();
        let repeat =
            (0..repeats.len()).filter(|at| !found.contains(at) && shared(at) >= TURNS_QUOTED).max_by_key(shared);
        found.extend(repeat);
        if lists_all {
            let gist = repeat.map_or("no labelled repeat", |at| &repeats[at].gist);
            println!("{} ({} sessions): {gist}", suggestion["title"], suggestion["sessions"]);
        }
    }
    let prompts: u64 = learned["projects"].as_array().unwrap().iter().filter_map(|one| one["prompts"].as_u64()).sum();
    let others = suggestions.len() - found.len();
    println!("{prompts} prompts in {} calls", calls.names.len());
    println!("Repeats found: {} of {}", found.len(), repeats.len());
    println!("Suggestions for no labelled repeat: {others} of {}", suggestions.len());
    found.len() * 11 >= repeats.len() * 8 && others * 4 <= suggestions.len()
}

fn quoted_turns(sandbox: &Sandbox, suggestion: i64) -> HashSet<i64> {
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    let sql = "SELECT t.started FROM evidence v JOIN events e ON e.id = v.event JOIN turns t ON t.id = e.turn
        WHERE v.suggestion = ?";
    database.prepare(sql).unwrap().query_map([suggestion], |row| row.get(0)).unwrap().flatten().collect()
}

fn read_repeats(file: &Path, times: &HashMap<String, i64>) -> Result<Vec<Repeat>, String> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let repeat = |line: &str| {
        let item: Value = serde_json::from_str(line).ok()?;
        let turns = item["turns"].as_array()?.iter().map(|turn| times.get(turn["uuid"].as_str()?).copied());
        Some(Repeat { gist: item["gist"].as_str()?.to_owned(), turns: turns.collect::<Option<_>>()? })
    };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| {
            repeat(line).ok_or(format!("line {number} needs a gist, and turns with the uuid of a prompt"))
        })
        .collect()
}
