//! The inbox, the two commands that fill it, and what shows whether memories are used.

mod inbox;
mod learn;
mod tidy;
mod uses;

use std::path::Path;
use std::time::{Duration, SystemTime};

use memlamp_tests::{Reply, Sandbox, Session};
use serde_json::{Value, json};

/// A personal memory that was last changed this many days ago.
fn old_memory(sandbox: &Sandbox, name: &str, days: u64, text: &str) {
    sandbox.write(sandbox.memory_path(name), text);
    let file = std::fs::File::options().write(true).open(sandbox.memory_path(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60)).unwrap();
}

/// One session for each prompt, named after `name` and its number.
fn say(sandbox: &Sandbox, folder: &Path, name: &str, prompts: &[&str]) {
    sandbox.start_worker();
    for (number, prompt) in prompts.iter().enumerate() {
        let session = Session::new(sandbox, &format!("{name}-{number}"), folder);
        session.start("startup");
        session.turn(prompt, "Done.");
    }
    sandbox.settle();
}

/// The learner's reply with one rule, which rests on every prompt that has `quote`.
fn lesson(name: &str, description: &str, quote: &str) -> Reply {
    let content = format!("---\ndescription: {description}\nmetadata:\n  type: feedback\n---\n{description}.\n");
    Reply::json(json!({"write": [{"name": format!("{name}.md"), "content": content, "quote": quote}]}))
}

fn inbox(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["inbox"]).as_array().unwrap().clone()
}

/// The id of the one suggestion in the inbox.
#[track_caller]
fn only_id(sandbox: &Sandbox) -> String {
    let [only] = &inbox(sandbox)[..] else { panic!("not one suggestion: {}", sandbox.run(&["inbox"])) };
    only["id"].to_string()
}
