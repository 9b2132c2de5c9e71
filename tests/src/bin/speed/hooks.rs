//! Every hook of a session, each timed right after `/bin/true` and beside the peer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use memlamp_tests::{Reply, Session};
use serde_json::{Value, json};

use crate::deja::Deja;
use crate::samples::{Samples, against, time};
use crate::stores::Store;
use crate::texts;

const SESSIONS: usize = 150;
const TRUE: &str = "/bin/true";
const PROMPT: &str = "Prompt";

/// Each hook's name in the table, its event and its fields.
fn script(store: &Store, random: &mut Rng) -> Vec<(&'static str, &'static str, Value)> {
    let [asked, read, edited, named, failing] = [(); 5].map(|()| store.subject(random));
    let tool = |name: &str, input: Value| json!({"tool_name": name, "tool_input": input, "tool_use_id": "toolu_1"});
    let with = |mut fields: Value, key: &str, value: Value| {
        fields[key] = value;
        fields
    };
    let file = |subject: texts::Subject| store.sandbox.repo.join(subject.file());
    let command = tool("Bash", json!({"command": format!("npx vitest run {} 2>&1 | tail -40", named.file())}));
    let edit = tool(
        "Edit",
        json!({"file_path": file(edited), "old_string": texts::output(random, 200), "new_string": texts::output(random, 300)}),
    );
    let held = with(tool("Bash", json!({"command": crate::checks::FORBIDDEN})), "tool_use_id", "toolu_2".into());
    let error = format!("Exit code 1\n{}{}", texts::output(random, 300), failing.error());
    vec![
        ("Session start", "SessionStart", json!({"source": "startup"})),
        (PROMPT, "UserPromptSubmit", json!({"prompt": asked.prompt(random)})),
        ("Before a read", "PreToolUse", tool("Read", json!({"file_path": file(read)}))),
        ("Before an edit", "PreToolUse", edit),
        ("Before a command", "PreToolUse", command.clone()),
        (
            "After a tool",
            "PostToolUse",
            with(command.clone(), "tool_response", json!({"stdout": texts::output(random, 2_000)})),
        ),
        ("After a failure", "PostToolUseFailure", with(command, "error", error.into())),
        (
            "Before another tool",
            "PreToolUse",
            tool("mcp__tracker__list_issues", json!({"query": asked.prompt(random)})),
        ),
        ("A call that is held", "PreToolUse", held),
        ("After a batch", "PostToolBatch", json!({"tool_calls": [{"tool_response": texts::output(random, 2_000)}]})),
        ("Subagent start", "SubagentStart", json!({"agent_id": "a1"})),
        ("Compaction", "PreCompact", json!({"trigger": "auto"})),
        ("Stop", "Stop", json!({"last_assistant_message": texts::prose(random, 120)})),
        ("Session end", "SessionEnd", json!({"reason": "other"})),
    ]
}

pub fn script_for(host: &str, store: &Store, random: &mut Rng) -> Vec<(&'static str, &'static str, Value)> {
    let mut script = script(store, random);
    for (_, _, fields) in script.iter_mut().filter(|_| host == "codex") {
        as_codex(fields);
    }
    script
}

/// Codex reads a file with a command, and edits one with a patch.
fn as_codex(fields: &mut Value) {
    let input = fields.get("tool_input").cloned().unwrap_or_default();
    let [file, old, new] = ["file_path", "old_string", "new_string"].map(|key| input[key].as_str().unwrap_or_default());
    let marked = |mark: &str, text: &str| text.lines().flat_map(|line| [mark, line, "\n"]).collect::<String>();
    let (name, command) = match fields["tool_name"].as_str() {
        Some("Read") => ("Bash", format!("sed -n 1,200p {file}")),
        Some("Edit") => {
            let lines = marked("-", old) + &marked("+", new);
            ("apply_patch", format!("*** Begin Patch\n*** Update File: {file}\n@@\n{lines}*** End Patch"))
        }
        _ => return,
    };
    (fields["tool_name"], fields["tool_input"]) = (name.into(), json!({"command": command}));
}

pub fn measure(store: &Store, program: &'static str, host: &'static str) {
    let deja = (host == "claude-code").then(|| Deja::set_up(store)).flatten();
    let (sandbox, mut random) = (&store.sandbox, Rng::with_seed(2));
    let (mut ours, mut peer, mut fired) = (Samples::default(), Samples::default(), Samples::default());
    for number in 0..SESSIONS {
        let mut session = Session::new(sandbox, &format!("{program}-{host}-{number}"), &sandbox.repo).in_host(host);
        session.program = program;
        for (name, event, fields) in script_for(host, store, &mut random) {
            let (mut command, payload) = session.hook_command(event, fields);
            ours.add(TRUE, time(&mut sandbox.command(TRUE), &payload).0);
            let (elapsed, output) = time(&mut command, &payload);
            ours.add(name, elapsed);
            fired.add(
                name,
                f64::from(u8::from(["Memories ", "A memory", "Standing"].iter().any(|words| output.contains(words)))),
            );
            deja.iter().filter_map(|deja| deja.time(name, &payload)).for_each(|elapsed| peer.add(name, elapsed));
            // In a real session the model takes far longer than this, and a run is over before the next hook.
            std::thread::sleep(Duration::from_millis(if event == "Stop" { 60 } else { 1 }));
        }
    }
    println!(
        "\n| {host}, through {program} | Median, ms | × /bin/true | p99, ms | Recalled | deja, ms | × faster |\n|---|---|---|---|---|---|---|"
    );
    for name in ours.names() {
        let (median, target) = (ours.median(name), if name == PROMPT { 8.0 } else { 2.5 });
        let (ratio, p99) = (median / ours.median(TRUE), ours.percentile(name, 99));
        let recalled = fired.values(name).iter().sum::<f64>() * 100.0 / SESSIONS as f64 + 0.0;
        let beside = (!peer.values(name).is_empty()).then(|| {
            let times = peer.median(name) / median;
            format!("{:.1} | {times:.1}{}", peer.median(name), if times < 10.0 { " MISSED (10)" } else { "" })
        });
        println!(
            "| {name} | {median:.2} | {ratio:.2}{} | {p99:.2} | {recalled:.0}% | {} |",
            against(ratio, target),
            beside.unwrap_or(" | ".into())
        );
    }
}

/// Eight sessions at once, each with a hook about every 50 ms, while their runs draft and write, and every memory file
/// is rewritten again and again so that the worker is always indexing.
pub fn measure_under_load(store: &Store) {
    let (sandbox, is_over) = (&store.sandbox, AtomicBool::new(false));
    let draft = |number| {
        Reply::write(&format!("load{number}"), "project", &format!("Load fact {number}"), "keeps the worker busy")
    };
    sandbox.api.judge([Reply::update("a fact")]).drafter((0..10_000).map(draft));
    let play = |lane: u64| {
        let (mut random, mut times) = (Rng::with_seed(lane), Vec::new());
        for number in 0..30 {
            let session = Session::new(sandbox, &format!("load-{lane}-{number}"), &sandbox.repo);
            for (_, event, mut fields) in script(store, &mut random) {
                fields["last_assistant_message"] = "This keeps the worker busy.".into();
                let (mut command, payload) = session.hook_command(event, fields);
                times.push(time(&mut command, &payload).0);
                std::thread::sleep(Duration::from_millis(random.u64(10..90)));
            }
        }
        times
    };
    let mut samples = Samples::default();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = Rng::with_seed(3);
            while !is_over.load(Ordering::SeqCst) {
                store.write_memories(&mut random);
                std::thread::sleep(Duration::from_secs(5));
            }
        });
        let lanes: Vec<_> = (0..8).map(|lane| scope.spawn(move || play(lane))).collect();
        lanes.into_iter().flat_map(|lane| lane.join().unwrap()).for_each(|elapsed| samples.add("all", elapsed));
        is_over.store(true, Ordering::SeqCst);
    });
    let ([median, p99, worst], count) =
        ([50, 99, 100].map(|percent| samples.percentile("all", percent)), samples.values("all").len());
    println!(
        "\nUnder load, {count} hooks: median {median:.1} ms, p99 {p99:.1} ms{}, slowest {worst:.0} ms",
        against(p99, 20.0)
    );
    sandbox.api.judge([Reply::skip()]);
    store.warm_up();
}
