//! Replays Claude Code transcripts against checks, and counts the needless stops. `docs/performance.md` has the
//! method.
//!
//! `check-replay PROJECTS RULES`: the first is a folder with one folder of transcripts for each project, and the second
//! a file like `tests/data/check-replay.json`.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_checks::{CheckSet, Session};
use memlamp_core::call::CallDetail;
use memlamp_core::memory::Check;
use memlamp_core::text;
use memlamp_hosts::Guarded;
use serde_json::{Value, json};

/// What the client writes in the user's place.
const NOT_TYPED: [&str; 5] =
    ["<task-notification", "<local-command", "<bash-", "<system-reminder", "[Request interrupted"];

struct Transcript {
    project: String,
    steps: Vec<Step>,
}

struct Step {
    at: String,
    deed: Deed,
}

enum Deed {
    Prompt(String),
    Call { id: String, detail: CallDetail, ran: bool },
    Compaction,
}

#[derive(Default)]
struct Tally {
    right: usize,
    needless: usize,
    /// The turns in which the rule was in force, by their transcript and step.
    turns: Vec<(usize, usize)>,
}

fn main() {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [projects, rules] = &arguments[..] else { panic!("usage: check-replay PROJECTS RULES") };
    let files = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let paths = files(projects).into_iter().flat_map(|project| files(&project));
    let mut transcripts: Vec<_> = paths.filter(|path| path.is_file()).map(|path| read(&path)).collect();
    transcripts.sort_by_key(|transcript| transcript.steps.first().map(|step| step.at.clone()));

    let mut total = Tally::default();
    for rule in serde_json::from_slice::<Vec<Value>>(&fs::read(rules).unwrap()).unwrap() {
        println!("\n{}", rule["rule"].as_str().unwrap());
        let tally = replay(&rule, &transcripts);
        println!("  {} right, {} needless, in {} turns", tally.right, tally.needless, tally.turns.len());
        (total.right, total.needless) = (total.right + tally.right, total.needless + tally.needless);
        total.turns.extend(tally.turns);
    }
    total.turns.sort_unstable();
    total.turns.dedup();
    let (Tally { right, needless, .. }, turns) = (&total, total.turns.len());
    let rate = *needless as f64 * 100.0 / turns.max(1) as f64;
    println!("\n{right} right and {needless} needless stops in {turns} turns: {rate:.1} needless per 100 turns");
}

/// The recorded agent never saw a stop. This one heeds each stop that the rule lists as right, for the rest of the
/// turn, and overrules every other. No check is retired.
fn replay(rule: &Value, transcripts: &[Transcript]) -> Tally {
    let checks = Check::parse(&rule["checks"].to_string()).unwrap();
    let set = CheckSet::new(checks.iter().map(|check| ("rule", check)));
    let (since, mut tally) = (rule["since"].as_str().unwrap(), Tally::default());
    for (number, transcript) in transcripts.iter().enumerate().filter(|(_, t)| rule["project"] == t.project.as_str()) {
        let (mut session, mut is_watched) = (Session::default(), false);
        for (position, Step { at, deed }) in transcript.steps.iter().enumerate() {
            match deed {
                Deed::Prompt(text) => {
                    session.prompt(text);
                    is_watched = at.as_str() > since;
                    tally.turns.extend(is_watched.then_some((number, position)));
                }
                Deed::Compaction => session.compacted(),
                Deed::Call { id, detail, ran } => {
                    if is_watched && session.before_call(&set, None, detail).holds() {
                        session.batch_ended(None);
                        let is_right = rule["right"].get(id).is_some();
                        let label = if is_right { "right   " } else { "needless" };
                        println!("  {label} {id} {}", text::one_line(&detail.text, 100));
                        if is_right {
                            (tally.right, is_watched) = (tally.right + 1, false);
                        } else {
                            tally.needless += 1;
                            session.before_call(&set, None, detail);
                        }
                    }
                    if *ran {
                        session.after_call(detail);
                    }
                }
            }
        }
    }
    tally
}

fn read(path: &Path) -> Transcript {
    let lines: Vec<Value> = fs::read_to_string(path).unwrap().lines().flat_map(serde_json::from_str).collect();
    let top = Path::new(lines.iter().find_map(|line| line["cwd"].as_str()).unwrap());
    let blocks = |line: &Value| line["message"]["content"].as_array().cloned().unwrap_or_default();
    let is_refusal =
        |block: &Value| block["content"].as_str().is_some_and(|text| text.starts_with("The user doesn't want"));
    let refused: Vec<Value> =
        lines.iter().flat_map(blocks).filter(is_refusal).map(|b| b["tool_use_id"].clone()).collect();
    let mut steps = Vec::new();
    for line in &lines {
        let mut add = |deed| steps.push(Step { at: line["timestamp"].as_str().unwrap_or_default().to_owned(), deed });
        if line["isCompactSummary"] == true {
            add(Deed::Compaction);
        } else if let Some(text) = prompt(line) {
            add(Deed::Prompt(text.to_owned()));
        }
        for block in blocks(line).iter().filter(|block| block["type"] == "tool_use") {
            let detail = detail(block, &line["cwd"]).placed(|file| Some(file.strip_prefix(top).ok()?.to_str()?.into()));
            add(Deed::Call {
                id: block["id"].as_str().unwrap().to_owned(),
                detail,
                ran: !refused.contains(&block["id"]),
            });
        }
    }
    Transcript { project: memlamp_core::project::name_of(top), steps }
}

fn prompt(line: &Value) -> Option<&str> {
    let content = &line["message"]["content"];
    let blocks = content.as_array().filter(|blocks| blocks.iter().all(|block| block["type"] != "tool_result"));
    let text = content.as_str().or_else(|| blocks?.iter().find_map(|block| block["text"].as_str()))?;
    let is_typed =
        line["type"] == "user" && line["isMeta"] != true && !NOT_TYPED.iter().any(|tag| text.starts_with(tag));
    is_typed.then_some(text)
}

/// The call as the hook would pass it on.
fn detail(block: &Value, cwd: &Value) -> CallDetail {
    let payload =
        json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": block["name"], "tool_input": block["input"]});
    let payload = payload.to_string();
    let parsed = memlamp_hosts::primary().payload(payload.as_bytes()).unwrap().parse(&Guarded::default());
    match parsed.unwrap().body {
        memlamp_core::event::EventBody::BeforeTool(call) => call.detail,
        other => panic!("{other:?} is not a call"),
    }
}
