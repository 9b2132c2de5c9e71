//! What the band and the pane say, as rows that the mod draws as they are.

use memlamp_core::history::{Run, RunKind, RunState};
use memlamp_core::pause::{Cause, Part};
use memlamp_core::{clock, text};
use memlamp_ipc::{RunPage, Status};
use serde::Serialize;

const REASON_LENGTH: usize = 200;
const FILES_IN_BAND: usize = 3;
const FILES_IN_PANE: usize = 8;

#[derive(Debug, PartialEq, Serialize)]
pub struct Frame {
    band: Vec<Row>,
    pane: Vec<Row>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Row {
    spans: Vec<Span>,
    buttons: Vec<Button>,
}

/// Besides its text, these are properties of the client's `Text` element.
#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    color: Option<Colour>,
    bold: bool,
    dim_color: bool,
}

/// Keys of the client's theme, so that they suit the user's terminal.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Colour {
    Success,
    Error,
    Warning,
    Suggestion,
    Inactive,
}

#[derive(Debug, PartialEq, Serialize)]
struct Button {
    label: &'static str,
    /// For `memlamp band press`.
    args: [String; 2],
}

fn plain(text: impl Into<String>) -> Span {
    Span { text: text.into(), ..Span::default() }
}

fn dim(text: impl Into<String>) -> Span {
    Span { dim_color: true, ..plain(text) }
}

fn bold(text: impl Into<String>) -> Span {
    Span { bold: true, ..plain(text) }
}

fn coloured(colour: Colour, text: impl Into<String>) -> Span {
    Span { color: Some(colour), ..plain(text) }
}

fn row(spans: impl IntoIterator<Item = Span>) -> Row {
    Row { spans: spans.into_iter().collect(), buttons: Vec::new() }
}

fn lines(added: u32, removed: u32) -> [Span; 2] {
    [coloured(Colour::Success, format!(" +{added}")), coloured(Colour::Error, format!(" −{removed}"))]
}

/// On one line, and without the control characters that a terminal would obey.
fn tame(foreign: &str) -> String {
    text::one_line(foreign, REASON_LENGTH)
}

fn state_of(run: &Run) -> (Colour, &'static str) {
    match run.state {
        RunState::Queued | RunState::Judging | RunState::Drafting => (Colour::Suggestion, "updating"),
        RunState::Waiting => (Colour::Warning, "waiting"),
        RunState::Updated => (Colour::Success, "updated"),
        RunState::Skipped => (Colour::Inactive, "skipped"),
        RunState::Rejected => (Colour::Inactive, "rejected"),
        RunState::Held => (Colour::Warning, "held for review"),
        RunState::Failed => (Colour::Error, "failed"),
        RunState::Undone => (Colour::Inactive, "undone"),
    }
}

impl Frame {
    /// `page` is this session's history, and `news` the run in it that last had something to report.
    pub fn new(status: &Status, page: Option<&RunPage>, news: Option<&Run>) -> Self {
        // Never recording a project is a setting, which takes no room above the prompt.
        let band = pause_rows(status, false)
            .chain(news.filter(|_| status.recording).into_iter().flat_map(news_rows))
            .collect();
        let problems = status.problems.iter().flat_map(|problem| {
            [
                row([coloured(Colour::Warning, "▲ "), plain(tame(&problem.message))]),
                row([dim(format!("  {}", problem.remedy))]),
            ]
        });
        let history = page.map_or_else(|| vec![row([dim("memlamp's worker is not running.")])], history_rows);
        Self { band, pane: pause_rows(status, true).chain(problems).chain(history).collect() }
    }
}

fn pause_rows(status: &Status, with_settings: bool) -> impl Iterator<Item = Row> {
    status
        .pauses
        .iter()
        .filter(move |view| view.applies && (with_settings || view.pause.cause != Cause::NeverRecord))
        .map(|view| {
            let state = if view.pause.part == Part::Everything { "Memory: paused" } else { "Memory: partly paused" };
            row([coloured(Colour::Error, "■ "), bold(state), dim(format!("  {}", tame(&view.description)))])
        })
}

fn news_rows(run: &Run) -> Vec<Row> {
    let (colour, state) = state_of(run);
    let mut rows = vec![row([
        coloured(colour, "● "),
        bold(format!("Memory: {state}{}", run.reach())),
        plain(format!("  {}", tame(&run.reason))),
    ])];
    if run.state == RunState::Updated {
        let named = run.files.iter().take(FILES_IN_BAND);
        let mut files = row(named.flat_map(|file| {
            std::iter::once(dim(format!("  {}", tame(&file.name)))).chain(lines(file.added, file.removed))
        }));
        files.spans.extend(more_files(run, FILES_IN_BAND));
        rows.push(files);
    }
    rows
}

fn more_files(run: &Run, shown: usize) -> Option<Span> {
    (run.files.len() > shown).then(|| dim(format!("  and {} more", run.files.len() - shown)))
}

fn history_rows(RunPage { runs, totals }: &RunPage) -> Vec<Row> {
    if totals.runs == 0 {
        return vec![
            row([bold("This session")]),
            row([dim("No runs yet. What memlamp saves from it will show here.")]),
        ];
    }
    let mut total =
        row([bold("This session"), plain(format!("  {}", text::count(totals.updated as usize, "update", "updates")))]);
    total.spans.extend(lines(totals.added, totals.removed));
    total.spans.push(dim(format!("  ${:.2}", totals.usage.cost_usd)));
    let mut rows = vec![total];
    if totals.skipped > 0 {
        rows.push(row([dim(format!(
            "{} with nothing to remember",
            text::count(totals.skipped as usize, "turn", "turns")
        ))]));
    }
    rows.extend(runs.iter().flat_map(run_rows));
    rows
}

fn run_rows(run: &Run) -> Vec<Row> {
    let (colour, state) = state_of(run);
    let commands: &[_] = match run.state {
        RunState::Updated => &[("Undo", "undo")],
        RunState::Undone => &[("Restore", "approve")],
        RunState::Held => &[("Approve", "approve"), ("Reject", "reject")],
        RunState::Waiting | RunState::Failed | RunState::Rejected if run.kind == RunKind::Turn => &[("Retry", "retry")],
        _ => &[],
    };
    let buttons =
        commands.iter().map(|&(label, command)| Button { label, args: [command.to_owned(), run.id.to_string()] });
    let heading = row([coloured(colour, format!("● {state}")), dim(format!("  {}", clock::display(run.at)))]);
    let mut rows = vec![row([plain(" ")]), Row { buttons: buttons.collect(), ..heading }];
    rows.extend((!run.reason.is_empty()).then(|| row([plain(format!("  {}", tame(&run.reason)))])));
    for file in run.files.iter().take(FILES_IN_PANE) {
        rows.push(row(std::iter::once(dim(format!("  {}", tame(&file.name)))).chain(lines(file.added, file.removed))));
    }
    rows.extend(more_files(run, FILES_IN_PANE).map(|more| row([more])));
    rows
}
