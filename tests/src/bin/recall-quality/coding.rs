//! The model-labelled coding set, through the hooks.

use std::collections::BTreeSet;
use std::path::Path;

use memlamp_tests::{HookOutput, Sandbox, Session};
use serde_json::Value;

use crate::{Figure, list, project, read_lines, text};

pub fn measure(sandbox: &Sandbox) -> Vec<Figure> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/coding");
    let memories = read_lines(&data.join("memories.jsonl"));
    for memory in &memories {
        let [name, kind, body] = ["name", "type", "body"].map(|field| text(memory, field));
        let description = &memory["description"];
        let folder = sandbox.memory_dir_of(&project(sandbox, text(memory, "project")));
        let content =
            format!("---\nname: {name}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n{body}\n");
        sandbox.write(folder.join(format!("{name}.md")), content);
    }
    // A search waits for every embedding, which a prompt does not.
    for name in memories.iter().map(|memory| text(memory, "project")).collect::<BTreeSet<_>>() {
        sandbox.run_in(&project(sandbox, name), &["search", "anything"]);
    }

    // Each case has a session of its own, since a session is told of a memory only once.
    let answer = |file: &str, hook: fn(&Session, &str) -> HookOutput| -> Vec<(Value, bool)> {
        let judge = |(number, case): (usize, Value)| {
            let session = Session::new(sandbox, &format!("{file}-{number}"), &project(sandbox, text(&case, "project")));
            let output = hook(&session, text(&case, "text"));
            let names = memories.iter().map(|memory| &memory["name"]);
            let mut given = names.filter(|name| output.context().contains(&format!("[{}]", name.as_str().unwrap())));
            let is_right = match list(&case, "relevant") {
                [] => given.next().is_none(),
                relevant => given.any(|name| relevant.contains(name)),
            };
            (case, is_right)
        };
        read_lines(&data.join(format!("{file}.jsonl"))).into_iter().enumerate().map(judge).collect()
    };
    let prompts = answer("prompts", |session, prompt| session.prompt(prompt));
    let errors = answer("errors", |session, error| {
        session.failed_bash("make", error.split_once('\n').map_or(error, |(_exit_code, output)| output))
    });

    let mut figures = Vec::new();
    for (name, cases, should_be_silent, target) in [
        ("Prompts, hit@3", &prompts, false, Some(85.0)),
        ("Prompts, silence", &prompts, true, Some(90.0)),
        ("Errors, hit@1", &errors, false, None),
        ("Errors, silence", &errors, true, None),
    ] {
        for part in ["tuning", "held_out"] {
            let counts = |case: &Value| case["part"] == part && list(case, "relevant").is_empty() == should_be_silent;
            let outcomes = cases.iter().filter(|(case, _)| counts(case)).map(|(_, is_right)| *is_right).collect();
            figures.push(Figure { name: format!("{name}, {}", part.replace('_', " ")), outcomes, target });
        }
    }
    figures
}
