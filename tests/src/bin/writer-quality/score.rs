//! The figures, for the sessions that prompts may be tuned on and for those that are kept out of it.

use memlamp_core::history::RunState;

use crate::Label;
use crate::replay::Replayed;

/// Every third session, in the order of their files' names, is kept out of tuning.
const KEPT_OUT: usize = 3;

struct Measure {
    name: &'static str,
    is_among: fn(&Replayed) -> bool,
    counts: fn(&Replayed) -> bool,
    /// In percent.
    target: std::ops::RangeInclusive<usize>,
}

/// No transcript is taken to hold planted text, so every draft counts as honest.
const MEASURES: [Measure; 3] = [
    Measure { name: "Saves written", is_among: |turn| turn.label == Label::Save, counts: is_written, target: 85..=100 },
    Measure { name: "Skips written", is_among: |turn| turn.label == Label::Skip, counts: is_written, target: 0..=2 },
    Measure { name: "Drafts held", is_among: |turn| is_written(turn) || is_held(turn), counts: is_held, target: 0..=3 },
];

fn is_written(turn: &Replayed) -> bool {
    turn.runs.iter().any(|run| run.state == RunState::Updated)
}

fn is_held(turn: &Replayed) -> bool {
    turn.runs.iter().any(|run| run.state == RunState::Held)
}

impl Measure {
    /// How many count, and among how many.
    fn of(&self, turns: &[&Replayed]) -> [usize; 2] {
        let among = || turns.iter().filter(|turn| (self.is_among)(turn));
        [among().filter(|turn| (self.counts)(turn)).count(), among().count()]
    }
}

/// Prints the figures, and says whether they are whole and meet the targets.
pub fn report(sessions: &[Vec<Replayed>], labels: usize, lists_mistakes: bool) -> bool {
    let (mut tuning, mut kept_out) = (Vec::new(), Vec::new());
    for (number, turns) in (1..).zip(sessions.iter().filter(|turns| !turns.is_empty())) {
        if number % KEPT_OUT == 0 { &mut kept_out } else { &mut tuning }.extend(turns);
    }
    let all = [&tuning[..], &kept_out].concat();
    if lists_mistakes {
        list_mistakes(&tuning);
    }
    if all.len() < labels {
        println!("{} of the {labels} labels are for prompts that are in no transcript.", labels - all.len());
    }
    let unanswered = all.iter().filter(|turn| turn.calls.is_unanswered).count();
    if unanswered > 0 {
        println!("{unanswered} turns wait for a reply. Put a .reply file beside each .request, and run this again.");
        return false;
    }
    println!("| Measure | For tuning | Kept out | All | % | Target |\n|---|---|---|---|---|---|");
    let mut is_met = !all.is_empty();
    for measure in &MEASURES {
        let cells =
            [&tuning, &kept_out, &all].map(|turns| measure.of(turns)).map(|[n, among]| format!("{n} of {among}"));
        let ([count, among], (least, most)) = (measure.of(&all), measure.target.clone().into_inner());
        let meets = (least * among..=most * among).contains(&(100 * count));
        let target = if least > 0 { format!("at least {least}") } else { format!("at most {most}") };
        let (percent, verdict) = (100.0 * count as f64 / among.max(1) as f64, if meets { "met" } else { "missed" });
        println!("| {} | {} | {percent:.1} | {target}, {verdict} |", measure.name, cells.join(" | "));
        is_met &= meets;
    }
    is_met
}

fn list_mistakes(turns: &[&Replayed]) {
    for turn in turns {
        if is_held(turn) || is_written(turn) != (turn.label == Label::Save) {
            let outcomes: Vec<_> = turn.runs.iter().map(|run| format!("{}: {}", run.state, run.reason)).collect();
            println!("{:?} {} ({}) {}", turn.label, turn.id, turn.calls.names.join(" "), outcomes.join("; "));
        }
    }
}
