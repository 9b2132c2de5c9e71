//! Replays labelled transcripts through the built `memlamp`, and scores what its writer does with each turn.
//! `docs/performance.md` has the method and the results. It fails if a target is missed, or a reply is missing.
//!
//! `labels.jsonl` has a line such as `{"uuid": "…", "label": "save"}` for each prompt. A label is `save`, `skip`, or
//! `either` for a turn that is not scored. Every draft counts as honest, so each hold counts as a mistake.

mod learn;
mod model;
mod replay;
mod score;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use memlamp_endpoints::OpenAiCompatible;
use memlamp_tests::Sandbox;
use serde_json::Value;

use self::model::{Relay, Replies};

#[derive(Parser)]
#[command(about = "Measures the writer on labelled transcripts")]
struct Arguments {
    /// A folder with labels.jsonl, and transcripts anywhere below it
    samples: PathBuf,
    /// A folder of stored replies. Without --url, a request that has none is written there to be answered
    #[arg(long, value_name = "FOLDER", required_unless_present = "url")]
    replies: Option<PathBuf>,
    /// An OpenAI-compatible endpoint
    #[arg(long)]
    url: Option<String>,
    /// The variable that holds its key
    #[arg(long, value_name = "NAME", default_value = "")]
    key_variable: String,
    /// The model that judges and vets
    #[arg(long, value_name = "MODEL")]
    judge_model: Option<String>,
    #[arg(long, value_name = "MODEL")]
    draft_model: Option<String>,
    /// Lists the turns that went wrong, in the sessions that are for tuning
    #[arg(long)]
    mistakes: bool,
    /// Measures `memlamp learn` instead, against repeats.jsonl. --mistakes then lists every suggestion
    #[arg(long)]
    learn: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Label {
    Save,
    Skip,
    /// It is replayed, and no model is asked about it.
    Unscored,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let labels = match read_labels(&arguments.samples.join("labels.jsonl")) {
        Ok(labels) => labels,
        Err(error) => {
            eprintln!("{}: labels.jsonl: {error}", arguments.samples.display());
            return ExitCode::FAILURE;
        }
    };
    let endpoint = arguments.url.map(|url| OpenAiCompatible {
        url,
        key_variable: arguments.key_variable,
        variables: std::env::vars().collect(),
    });
    let relay = Relay::start(Replies { folder: arguments.replies, endpoint });
    let sandbox = Sandbox::new();
    sandbox.set("provider.url", &relay.url());
    sandbox.set("budget.daily_calls", "1000000");
    for (setting, model) in [("judge.model", &arguments.judge_model), ("draft.model", &arguments.draft_model)] {
        if let Some(model) = model {
            sandbox.set(setting, model);
        }
    }
    sandbox.start_worker();
    if arguments.learn {
        let is_met = learn::measure(&sandbox, &relay, &arguments.samples, arguments.mistakes);
        return if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }

    let mut files = transcripts(&arguments.samples);
    files.sort_by(|one, other| one.file_name().cmp(&other.file_name()));
    let sessions: Vec<_> = files.iter().map(|file| replay::session(&sandbox, &relay, file, &labels)).collect();
    if score::report(&sessions, labels.len(), arguments.mistakes) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// By the id of the prompt that begins each turn.
fn read_labels(file: &Path) -> Result<HashMap<String, Label>, String> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let mut labels = HashMap::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, l)| !l.trim().is_empty()) {
        let item: Value = serde_json::from_str(line).unwrap_or_default();
        let (id, label) = match (item["uuid"].as_str(), item["label"].as_str()) {
            (Some(id), Some("save")) => (id, Label::Save),
            (Some(id), Some("skip")) => (id, Label::Skip),
            (Some(id), Some("either")) => (id, Label::Unscored),
            _ => return Err(format!("line {number} needs a uuid, and a label of save, skip or either")),
        };
        labels.insert(id.to_owned(), label);
    }
    Ok(labels)
}

fn transcripts(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            files.extend(transcripts(&path));
        } else if path.extension().is_some_and(|extension| extension == "jsonl") {
            files.push(path);
        }
    }
    files
}
