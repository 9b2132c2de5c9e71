//! The lamp's picture, and the words that go with it.

use memlamp_core::clock::{self, MINUTE, Millis};
use memlamp_core::pause::Cause;
use memlamp_core::text;
use memlamp_ipc::{Lamp, PauseView, Status};

/// Windows cuts a tooltip at 127 characters, and the second line needs room.
const HEADLINE_LENGTH: usize = 90;

/// A PNG.
pub fn picture(lamp: Lamp) -> &'static [u8] {
    match lamp {
        Lamp::Recording => include_bytes!("../../../icons/rendered/recording.png"),
        Lamp::Working => include_bytes!("../../../icons/rendered/working.png"),
        Lamp::PartlyPaused => include_bytes!("../../../icons/rendered/partly_paused.png"),
        Lamp::Warning => include_bytes!("../../../icons/rendered/warning.png"),
        Lamp::Paused | Lamp::Quit => include_bytes!("../../../icons/rendered/paused.png"),
    }
}

pub fn is_red(status: &Status) -> bool {
    matches!(status.lamp, Lamp::Paused | Lamp::Quit)
}

/// The pause that gives the lamp its red. Of several, the one that ends last.
fn shown_pause(status: &Status) -> Option<&PauseView> {
    let causes = status.pauses.iter().filter(|view| view.pause.is_total() == is_red(status));
    causes.max_by_key(|view| view.pause.end.unwrap_or(Millis::MAX))
}

/// The state and its cause, in one line.
pub fn headline(status: &Status) -> String {
    let line = match (status.lamp, shown_pause(status), status.problems.first()) {
        (Lamp::Warning, _, Some(problem)) => problem.message.clone(),
        (Lamp::PartlyPaused, Some(view), _) if status.pauses.len() > 1 => {
            format!("{}, and {} more", view.description, status.pauses.len() - 1)
        }
        (Lamp::PartlyPaused | Lamp::Paused | Lamp::Quit, Some(view), _) => view.description.clone(),
        (Lamp::Paused | Lamp::Quit, ..) => "Recording is paused".to_owned(),
        (Lamp::Working, ..) => "Recording, and updating memory".to_owned(),
        _ => "Recording".to_owned(),
    };
    text::one_line(&line, HEADLINE_LENGTH)
}

fn time_left(status: &Status, now: Millis) -> Option<Millis> {
    let end = shown_pause(status).filter(|_| status.lamp != Lamp::Warning)?.pause.end?;
    (end > now).then_some(end - now)
}

pub fn tooltip(status: &Status, now: Millis) -> String {
    let left = time_left(status, now).map(|left| format!("{} left. ", clock::display_duration(left.max(MINUTE))));
    let click = match shown_pause(status).filter(|_| is_red(status)) {
        Some(view) if view.pause.cause == Cause::UnreadableSetting => &view.remedy,
        Some(_) => "Click to resume.",
        None => "Click to pause.",
    };
    format!("{}\n{}{click}", headline(status), left.unwrap_or_default())
}

/// How long the tooltip stays true, if time alone will change it.
pub fn tooltip_lasts(status: &Status, now: Millis) -> Option<Millis> {
    time_left(status, now).map(|left| left % MINUTE + 1)
}
