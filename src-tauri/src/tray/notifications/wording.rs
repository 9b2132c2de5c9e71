//! What each notification says.

use memlamp_core::history::Run;
use memlamp_core::pause::Part;
use memlamp_core::{project, text};
use memlamp_ipc::{PauseView, Problem};

use crate::tray::actions::Action;
use crate::window::Page;

const REASON_LENGTH: usize = 160;
const BURST_LINE_LENGTH: usize = 48;
const NAMED_AT_MOST: usize = 3;

pub struct Notification {
    pub title: String,
    pub body: String,
    pub button: Option<(&'static str, Action)>,
    /// Where a click on the notification itself leads.
    pub page: Page,
}

impl Notification {
    pub fn new(title: impl Into<String>, body: impl Into<String>) -> Self {
        Self { title: title.into(), body: body.into(), button: None, page: Page::History }
    }
}

fn counts((added, removed): (u32, u32)) -> String {
    format!("+{added} −{removed}")
}

pub fn lines(run: &Run) -> String {
    counts(run.lines())
}

fn project_of(run: &Run) -> String {
    text::one_line(&project::name_of(&run.project), 40)
}

pub fn updated(runs: &[Run]) -> Option<Notification> {
    let last = runs.last()?;
    let place = match runs.iter().all(|run| run.project == last.project) {
        true => project_of(last),
        false => "several projects".to_owned(),
    };
    if let [run] = runs {
        let mut names: Vec<_> = run.files.iter().map(|file| file.name.as_str()).take(NAMED_AT_MOST).collect();
        names.extend((run.files.len() > NAMED_AT_MOST).then_some("…"));
        let body = format!("{}\n{} in {}", text::one_line(&run.reason, REASON_LENGTH), lines(run), names.join(", "));
        let button = Some(("Undo", Action::Undo(run.id)));
        let reach = if run.reach().is_empty() { format!(" in {place}") } else { run.reach().to_owned() };
        return Some(Notification { button, ..Notification::new(format!("Memory updated{reach}"), body) });
    }
    let line = |run: &Run| {
        let project = if place == project_of(run) { String::new() } else { format!("{}: ", project_of(run)) };
        text::one_line(&format!("{project}{}", run.reason), BURST_LINE_LENGTH)
    };
    let mut body: Vec<_> = runs.iter().rev().take(NAMED_AT_MOST).map(line).collect();
    let total = runs.iter().map(Run::lines).fold((0, 0), |sum, run| (sum.0 + run.0, sum.1 + run.1));
    body.push(format!("{} in all", counts(total)));
    let title = format!("{} memory updates in {place}", runs.len());
    Some(Notification {
        button: Some(("Undo the newest", Action::Undo(last.id))),
        ..Notification::new(title, body.join("\n"))
    })
}

pub fn held(run: &Run) -> Notification {
    let title = format!("A change in {} waits for your review", project_of(run));
    let button = Some(("Review", Action::Open(Page::Review)));
    Notification { title, body: text::one_line(&run.reason, REASON_LENGTH), button, page: Page::Review }
}

pub fn failing(problem: &Problem) -> Notification {
    let body = format!("{}\n{}", text::one_line(&problem.message, REASON_LENGTH), problem.remedy);
    Notification::new("Memory is not being updated", body)
}

/// Another pause may still hold, so this says what ended and not that recording has resumed.
pub fn pause_ended(view: &PauseView) -> Notification {
    let part = match view.pause.part {
        Part::Everything => "recording",
        Part::Observations => "observations",
        Part::Summaries => "summaries",
    };
    Notification::new("A timed pause has ended", format!("It had stopped {part} {}.", view.pause.reach.describe()))
}
