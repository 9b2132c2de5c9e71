//! LoCoMo's questions, against its facts as memories and against its turns as rows of the log.

use std::collections::HashMap;
use std::path::Path;

use memlamp_tests::{Sandbox, Session};
use serde_json::Value;

use crate::{Figure, list, project, read_lines, text};

pub fn measure(sandbox: &Sandbox, folder: &Path) -> [Figure; 2] {
    let [facts, turns, questions] =
        ["facts", "turns", "queries"].map(|name| read_lines(&folder.join(format!("{name}.jsonl"))));
    let conversation = |item: &Value| project(sandbox, text(item, "group"));

    // By a memory's path, or by the session that a turn was logged in.
    let mut evidence: HashMap<String, Vec<&Value>> = HashMap::new();
    for fact in &facts {
        let saved = sandbox.json_in(&conversation(fact), &["remember", "--", text(fact, "text")]);
        evidence.entry(text(&saved, "path").to_owned()).or_default().extend(list(fact, "evidence"));
    }
    for (number, turn) in turns.iter().enumerate() {
        let session = Session::new(sandbox, &format!("turn-{number}"), &conversation(turn));
        session.prompt(text(turn, "text"));
        evidence.entry(session.id).or_default().extend(list(turn, "evidence"));
    }

    let ask = |command: &str, key: &str| {
        let is_answered = |question: &Value| {
            let found =
                sandbox.json_in(&conversation(question), &[command, "--limit", "5", "--", text(question, "text")]);
            let mut found = found.as_array().unwrap().iter().flat_map(|item| &evidence[text(item, key)]);
            found.any(|id| list(question, "evidence").contains(id))
        };
        questions.iter().map(is_answered).collect()
    };
    [
        Figure { name: "LoCoMo facts, hit@5".into(), outcomes: ask("search", "path"), target: Some(66.0) },
        Figure { name: "LoCoMo turns, hit@5".into(), outcomes: ask("log", "session"), target: Some(58.0) },
    ]
}
