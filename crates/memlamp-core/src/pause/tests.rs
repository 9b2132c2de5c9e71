use super::TurnPhase::{Continuation, InTurn, SessionEdge, TurnEnd, TurnStart};
use super::*;
use crate::project::Workspace;
use crate::settings::{self, SettingsFile};

/// A data folder beside the projects `shop`, `shop-api` and `client`, and one session in `shop`.
struct Machine {
    top: PathBuf,
    paths: Paths,
    marker: Marker,
    _scratch: tempfile::TempDir,
}

impl Machine {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = crate::paths::resolve(scratch.path());
        for name in ["shop/src", "shop-api", "client"] {
            std::fs::create_dir_all(top.join(name)).unwrap();
        }
        Self { paths: Paths::under(top.join("data")), top, marker: Marker::default(), _scratch: scratch }
    }

    fn workspace(&self, name: &str) -> Workspace {
        let root = self.top.join(name);
        Workspace { worktree: root.clone(), root, config_dir: self.top.clone(), memory_dir: self.top.join("memory") }
    }

    fn pause(&self, reach: Reach, part: Part, end: Option<Millis>) {
        PauseFile::edit(&self.paths, |file| file.add(Pause { part, end, ..Pause::because(Cause::User, reach, None) }))
            .unwrap();
    }

    fn pause_all(&self) {
        self.pause(Reach::Everywhere, Part::Everything, None);
    }

    fn resume(&self) {
        PauseFile::edit(&self.paths, |file| file.end(|_| true)).unwrap();
    }

    fn ruling(&self, subject: &Subject) -> Ruling {
        Policy::load(&self.paths, &SettingsFile::load(&self.paths), None).decide(subject)
    }

    fn covers(&self, subject: &Subject) -> bool {
        self.ruling(subject).withheld().everything
    }

    fn decide(&mut self, phase: TurnPhase, work: &Work) -> TurnDecision {
        let ruling = self.ruling(&Subject::new(&self.workspace("shop"), Some("s")));
        self.marker.decide(phase, &ruling, false, work)
    }

    fn hides(&mut self, phase: TurnPhase, prompt: &str) -> bool {
        self.decide(phase, &turn(prompt)).withheld.everything
    }
}

fn turn(prompt: &str) -> Work {
    Work { prompt: Some(prompt.to_owned()), ..Work::default() }
}

#[test]
fn a_pause_covers_its_own_project_or_session_until_its_end() {
    let machine = Machine::new();
    machine.pause(Reach::Project(machine.top.join("shop")), Part::Everything, None);
    machine.pause(Reach::Session("paused".into()), Part::Everything, Some(clock::now() + clock::HOUR));
    machine.pause(Reach::Session("over".into()), Part::Everything, Some(clock::now() - 1));
    for (project, session, expected) in [
        ("shop", "s", true),
        ("shop/src", "s", true),
        ("shop-api", "s", false),
        ("client", "paused", true),
        ("client", "over", false),
    ] {
        let workspace = machine.workspace(project);
        assert_eq!(machine.covers(&Subject::new(&workspace, Some(session))), expected, "{project} {session}");
    }
    let whole = machine.ruling(&Subject::default());
    assert_eq!((whole.pauses.len(), whole.elsewhere.len()), (0, 2));
}

#[test]
fn a_subject_is_covered_by_what_it_touches_searches_or_prints() {
    let machine = Machine::new();
    let (shop, client) = (machine.workspace("shop"), machine.top.join("client"));
    settings::set_never_recorded(&machine.paths, &client, true).unwrap();
    let (own, line) = (Subject::new(&shop, None), format!("{}:1: found", client.join("a.txt").display()));
    assert!(machine.covers(&Subject { touched: vec![shop.root.join("../client/a.txt")], ..own.clone() }));
    assert!(machine.covers(&Subject { searched: vec![machine.top.clone()], ..own.clone() }));
    assert!(machine.covers(&Subject { output: &line, ..own.clone() }));
    assert!(!machine.covers(&Subject { searched: vec![shop.root.clone(), machine.top.join("shop-api")], ..own }));
}

#[test]
fn parts_add_up_and_a_session_is_told_of_the_widest() {
    let machine = Machine::new();
    machine.pause(Reach::Everywhere, Part::Observations, None);
    machine.pause(Reach::Everywhere, Part::Summaries, None);
    let withheld = machine.ruling(&Subject::default()).withheld();
    assert!(withheld.observations && withheld.summaries && !withheld.everything);
    let environment = SessionEnvironment { is_paused: true, is_unattended: false };
    let ruling = machine.ruling(&Subject { environment, ..Subject::default() });
    assert_eq!(ruling.widest().map(|pause| &pause.cause), Some(&Cause::Environment));
}

#[test]
fn a_pause_that_no_hook_saw_cuts_the_turn_once_and_spares_the_next() {
    let mut machine = Machine::new();
    assert!(!machine.hides(TurnStart, "1"));
    machine.pause_all();
    machine.resume();
    let [first, second] = [InTurn, TurnEnd].map(|phase| machine.decide(phase, &turn("1")));
    assert!(first.withheld.everything && first.cuts_turn && second.withheld.everything && !second.cuts_turn);
    assert!(machine.marker.sensitive && !machine.hides(SessionEdge, "1") && !machine.hides(TurnStart, "2"));
}

#[test]
fn a_message_in_a_turn_and_a_continuation_of_it_are_hidden_with_it() {
    let mut machine = Machine::new();
    assert!(!machine.hides(TurnStart, "1"));
    machine.pause_all();
    machine.resume();
    assert!(machine.hides(TurnStart, "1") && machine.hides(TurnEnd, "1") && machine.hides(Continuation, "2"));
    assert!(!machine.hides(TurnStart, "3"));
}

#[test]
fn a_pause_between_two_turns_touches_neither() {
    let mut machine = Machine::new();
    assert!(!machine.hides(TurnStart, "1") && !machine.hides(TurnEnd, "1"));
    machine.pause_all();
    machine.resume();
    assert!(!machine.hides(TurnStart, "2") && !machine.hides(InTurn, "2") && !machine.marker.sensitive);
}

#[test]
fn a_task_that_a_paused_turn_left_running_is_hidden_alone() {
    let mut machine = Machine::new();
    machine.pause_all();
    assert!(machine.hides(TurnStart, "1"));
    machine.decide(TurnEnd, &Work { leaves_running: vec!["task".into()], ..turn("1") });
    machine.resume();
    assert!(!machine.hides(TurnStart, "2"));
    let report = machine.decide(InTurn, &Work { belongs_to: vec!["task".into()], ..turn("2") });
    assert!(report.withheld.everything && !report.cuts_turn && !machine.hides(InTurn, "2"));
}

#[test]
fn a_private_prompt_hides_its_whole_turn() {
    let mut machine = Machine::new();
    assert!(machine.marker.decide(TurnStart, &Ruling::default(), true, &turn("1")).withheld.everything);
    assert!(machine.hides(InTurn, "1") && machine.hides(TurnEnd, "1") && !machine.hides(TurnStart, "2"));
}

#[test]
fn a_call_of_a_purged_turn_that_reports_late_is_hidden() {
    let mut machine = Machine::new();
    assert!(!machine.hides(TurnStart, "1") && !machine.hides(TurnEnd, "1"));
    machine.marker.withhold_current_work();
    assert!(!machine.hides(TurnStart, "2") && machine.hides(InTurn, "1") && !machine.hides(InTurn, "2"));
}
