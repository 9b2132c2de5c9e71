//! Reports how much of the tool text in a folder of Claude Code transcripts survives redaction.
//!
//! `redaction-survival FOLDER [--show]`. With `--show` it also prints each line that lost something, which may be a
//! secret. `docs/performance.md` has the method and the result.

use std::collections::HashMap;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use memlamp_core::event::EventBody;
use memlamp_core::redact::Redactor;
use memlamp_hosts::{Guarded, HOOKS};
use memlamp_tests::Sandbox;
use serde_json::{Value, json};

/// The log has no use for the results of these, which repeat their input.
const RESULTS_UNUSED: [&str; 5] = ["Write", "Edit", "MultiEdit", "NotebookEdit", "AskUserQuestion"];

struct Call {
    name: String,
    input: Value,
    output: String,
}

#[derive(Default)]
struct Totals {
    calls: usize,
    untouched_calls: usize,
    dropped_outputs: usize,
    word_bytes: usize,
    lost_bytes: usize,
    scanned_bytes: usize,
    time: Duration,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let calls = arguments.first().map(|folder| calls_in(Path::new(folder))).unwrap_or_default();
    if calls.is_empty() {
        eprintln!("usage: redaction-survival FOLDER [--show], where FOLDER holds transcripts with tool calls");
        return ExitCode::FAILURE;
    }
    let (redactor, mut totals) = (Redactor::default(), Totals::default());
    redactor.redact_tool_text("The patterns are compiled at their first use.");
    for call in &calls {
        measure(call, &redactor, &mut totals, arguments.iter().any(|argument| argument == "--show"));
    }
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
    println!("{} tool calls, {} KB of words\n\n| Measure | Result |\n|---|---|", totals.calls, totals.word_bytes >> 10);
    println!("| Text that survives | {:.2}% |", 100.0 - percent(totals.lost_bytes, totals.word_bytes));
    println!("| Calls that lose nothing | {:.1}% |", percent(totals.untouched_calls, totals.calls));
    println!("| Calls whose output is not kept | {} |", totals.dropped_outputs);
    println!("| Microseconds per KB | {:.0} |", totals.time.as_secs_f64() * 1e6 / (totals.scanned_bytes >> 10) as f64);
    ExitCode::SUCCESS
}

fn calls_in(folder: &Path) -> Vec<Call> {
    let (mut calls, mut uses) = (Vec::new(), HashMap::new());
    for bytes in Sandbox::files(folder).values() {
        for line in String::from_utf8_lossy(bytes).lines() {
            let line: Value = serde_json::from_str(line).unwrap_or_default();
            for block in line["message"]["content"].as_array().into_iter().flatten() {
                if block["type"] == "tool_use" {
                    uses.insert(block["id"].to_string(), block.clone());
                } else if let Some(tool_use) = uses.remove(&block["tool_use_id"].to_string()) {
                    let name = tool_use["name"].as_str().unwrap_or_default().to_owned();
                    let output = output_of(&name, &block["content"]);
                    calls.push(Call { name, input: tool_use["input"].clone(), output });
                }
            }
        }
    }
    calls
}

/// The result as a hook is given it.
fn output_of(tool: &str, content: &Value) -> String {
    let text = match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
        None => content.as_str().unwrap_or_default().to_owned(),
    };
    match tool {
        _ if RESULTS_UNUSED.contains(&tool) => String::new(),
        "Read" => {
            let without_number = text.lines().map(|line| line.split_once('→').map_or(line, |(_, rest)| rest));
            without_number.collect::<Vec<_>>().join("\n")
        }
        _ => text,
    }
}

fn measure(call: &Call, redactor: &Redactor, totals: &mut Totals, show: bool) {
    let payload = json!({
        "hook_event_name": "PostToolUse",
        "cwd": "/",
        "tool_name": call.name,
        "tool_input": call.input,
        "tool_response": call.output,
    });
    let payload = payload.to_string();
    let body = HOOKS[0].payload(payload.as_bytes()).unwrap().parse(&Guarded::default()).unwrap().body;
    let EventBody::AfterTool { call: parsed, output, .. } = body else { panic!("not a tool's result: {payload}") };
    let start = Instant::now();
    let kept = [redactor.redact_tool_text(&parsed.input), redactor.redact_tool_text(&output)];
    totals.time += start.elapsed();
    totals.scanned_bytes += parsed.input.len() + output.len();

    let input = match call.name.as_str() {
        "Bash" => call.input["command"].as_str().unwrap_or_default().to_owned(),
        _ => texts_in(&call.input).join("\n"),
    };
    let is_dropped = output.contains("[contents not kept]");
    let lost = lost_bytes(&input, &kept[0]) + lost_bytes(&call.output, &kept[1]);
    totals.calls += 1;
    totals.untouched_calls += usize::from(lost == 0);
    totals.dropped_outputs += usize::from(is_dropped);
    totals.word_bytes += words(&input).chain(words(&call.output)).map(str::len).sum::<usize>();
    totals.lost_bytes += lost;
    if show && is_dropped {
        println!("{} with no output: {input:?}", call.name);
    }
    for (before, after) in [&parsed.input, &output].into_iter().zip(&kept).filter(|_| show) {
        for line in before.lines().filter(|line| !after.contains(line)) {
            let lost: Vec<_> = words(line).filter(|word| !after.contains(word)).collect();
            println!("{} lost {lost:?} from {:?}", call.name, line.trim());
        }
    }
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The size of the words of `original` that `kept` has fewer of.
fn lost_bytes(original: &str, kept: &str) -> usize {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for word in words(original) {
        *counts.entry(word).or_default() += 1;
    }
    for word in words(kept) {
        counts.entry(word).and_modify(|count| *count = count.saturating_sub(1));
    }
    counts.iter().map(|(word, count)| word.len() * count).sum()
}
