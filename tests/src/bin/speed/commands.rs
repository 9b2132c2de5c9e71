//! The commands as whole processes, and each MCP tool as a round trip to a running server.

use std::time::{Duration, Instant};

use fastrand::Rng;
use memlamp_tests::Mcp;
use serde_json::{Value, json};

use crate::samples::{Samples, against, time};
use crate::stores::Store;
use crate::texts;

pub fn measure(store: &Store) {
    let (sandbox, mut random, mut samples) = (&store.sandbox, Rng::with_seed(5), Samples::default());
    let mut mcp = Mcp::start(sandbox);
    for round in 0..30 {
        let subject = store.subject(&mut random);
        let (question, words, file) = (subject.prompt(&mut random), texts::prose(&mut random, 3), subject.file());
        let commands: [&[&str]; 10] = [
            &["status"],
            &["pause"],
            &["resume"],
            &["list"],
            &["inbox"],
            &["runs"],
            &["log"],
            &["log", &words],
            &["search", &question],
            &["recall", &file],
        ];
        for arguments in commands {
            let name = format!("`{}{}`", arguments[0], if arguments.len() > 1 { " …" } else { "" });
            samples.add(&name, time(&mut sandbox.memlamp(arguments), "").0);
        }
        let name = format!("benchmark-fact-{round}");
        let tools: [(&str, &str, Value); 6] = [
            ("recall, paths", "recall", json!({"paths": [file]})),
            ("recall, query", "recall", json!({"query": question})),
            ("search", "search", json!({"query": words})),
            ("remember", "remember", json!({"text": name})),
            ("update", "update", json!({"id": name, "text": "A benchmark fact, corrected"})),
            ("forget", "forget", json!({"id": name})),
        ];
        for (label, tool, arguments) in tools {
            let start = Instant::now();
            mcp.call(tool, arguments);
            samples.add(&format!("MCP {label}"), start.elapsed().as_secs_f64() * 1e3);
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    println!("\n| Command | Median, ms | Slowest of 30, ms |\n|---|---|---|");
    for name in samples.names() {
        println!(
            "| {name} | {:.1}{} | {:.1} |",
            samples.median(name),
            against(samples.median(name), 25.0),
            samples.percentile(name, 100)
        );
    }
    println!("\n| Command that reads every memory or prompt | Once, ms |\n|---|---|");
    for arguments in [["list", "--near-duplicate"], ["tidy", "--no-model"], ["learn", "--dry-run"]] {
        println!("| `{}` | {:.0} |", arguments.join(" "), time(&mut sandbox.memlamp(&arguments), "").0);
    }
}
