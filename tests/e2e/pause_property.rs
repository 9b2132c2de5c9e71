//! Random interleavings of turns, pauses and worker faults, against a model of what a pause promises.

use std::collections::HashSet;

use memlamp_tests::{Output, Reply, Sandbox, Session};
use serde_json::json;

const STEPS: usize = 220;
/// Sessions 0 and 1 are in project 0, and sessions 2 and 3 in project 1. Session 3 has `MEMLAMP_PAUSED`.
const SESSIONS: usize = 4;

/// What the tray's Quit does.
pub fn quit(sandbox: &Sandbox) {
    memlamp_worker::pausing::quit(&memlamp_core::paths::Paths::under(sandbox.data.clone())).unwrap();
    sandbox.run(&["worker", "stop"]);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Everywhere,
    Project(usize),
    Session(usize),
}

const PARTS: [&[&str]; 3] = [&[], &["--observations-only"], &["--summaries-only"]];
const EVERYTHING: usize = 0;
const OBSERVATIONS: usize = 1;

#[derive(Default)]
struct Model {
    pauses: HashSet<(Reach, usize)>,
    switch_is_off: bool,
    /// After Quit, memory files are the agent's to write.
    has_quit: bool,
    /// For each session, the parts that have been paused at any time since its turn began.
    touched: [[bool; 3]; SESSIONS],
    in_turn: [bool; SESSIONS],
    hidden: Vec<String>,
    kept: Vec<String>,
}

impl Model {
    fn paused(&self, session: usize, part: usize) -> bool {
        let covers = [Reach::Everywhere, Reach::Project(session / 2), Reach::Session(session)];
        covers.iter().any(|reach| self.pauses.contains(&(*reach, part)))
            || (part == EVERYTHING && (self.switch_is_off || session == 3))
    }

    fn touch(&mut self, session: usize) {
        self.touched[session] = std::array::from_fn(|part| self.touched[session][part] || self.paused(session, part));
    }

    /// For text that the log need not have even when nothing is paused.
    fn marker_that_may_be_dropped(&mut self, is_hidden: bool) -> String {
        if is_hidden { self.marker(true) } else { "An ordinary note".to_owned() }
    }

    fn marker(&mut self, is_hidden: bool) -> String {
        let marker =
            format!("mk{}q{}z", if is_hidden { "hidden" } else { "kept" }, self.hidden.len() + self.kept.len());
        if is_hidden { &mut self.hidden } else { &mut self.kept }.push(marker.clone());
        marker
    }
}

fn take_a_step_in(sandbox: &Sandbox, session: &Session, number: usize, model: &mut Model, random: &mut fastrand::Rng) {
    if !model.in_turn[number] {
        (model.in_turn[number], model.touched[number]) = (true, [false; 3]);
        model.touch(number);
        let private = format!("<PRIVATE>{}</private>", model.marker(true));
        if random.u8(..10) == 0 {
            model.touched[number][EVERYTHING] = true;
            session.prompt(&private);
        } else {
            session.prompt(&format!("work on {} {private}", model.marker(model.touched[number][EVERYTHING])));
        }
        return;
    }
    model.touch(number);
    let [everything, observations] = [EVERYTHING, OBSERVATIONS].map(|part| model.touched[number][part]);
    match random.u8(..11) {
        8 => drop(session.hook("UserPromptSubmit", json!({"prompt": model.marker(everything)}))),
        9 => {
            // The worker may be away, and then only the hook stands between the agent and the file.
            let file = sandbox.memory_dir_of(&session.folder).join("note.md");
            let text = model.marker_that_may_be_dropped(everything);
            let answer = session.before("Write", json!({"file_path": file, "content": text}));
            let is_refused = answer.refusal().is_some_and(|reason| reason.contains("paused, not saved"));
            assert!(is_refused == everything || model.has_quit, "{answer:?}");
        }
        10 => {
            let mut remember = sandbox.memlamp(&["remember", &model.marker_that_may_be_dropped(everything)]);
            let output =
                Output::of(remember.current_dir(&session.folder).env("CLAUDE_CODE_SESSION_ID", &session.id), b"");
            assert_eq!(output.succeeded, !everything, "{output:?}");
        }
        0..=2 => {
            drop(session.bash(&model.marker(everything || observations), &model.marker(everything || observations)))
        }
        3 => drop(session.failed_bash("make", &model.marker(everything || observations))),
        4 => {
            session.hook("PostCompact", json!({"compact_summary": model.marker(true)}));
        }
        ending => {
            match ending {
                5 => session.hook("Interrupt", json!({})),
                _ => session.stop(&model.marker(everything)),
            };
            model.in_turn[number] = false;
        }
    }
}

/// Each session is in the host that has its number.
fn interleave(seed: u64, hosts: [&'static str; SESSIONS]) {
    println!("seed {seed} in {hosts:?}");
    let (sandbox, mut random, mut model) = (Sandbox::new(), fastrand::Rng::with_seed(seed), Model::default());
    sandbox.api.judge([Reply::update("something")]);
    let projects = [sandbox.repo.clone(), sandbox.home.join("other")];
    sandbox.create_repo(&projects[1]);
    let mut sessions: Vec<_> = (0..SESSIONS)
        .map(|n| Session::new(&sandbox, &format!("session{n}"), &projects[n / 2]).in_host(hosts[n]))
        .collect();
    sessions[3].environment.push(("MEMLAMP_PAUSED", "1".into()));
    sessions.iter().for_each(|session| drop(session.start("startup")));
    let arguments = |reach: Reach| match reach {
        Reach::Everywhere => Vec::new(),
        Reach::Project(number) => vec!["--project", projects[number].to_str().unwrap()],
        Reach::Session(number) => vec!["--session", &sessions[number].id],
    };

    for step in 0.. {
        // Some seeds spend most of their steps paused, and need more.
        if step >= STEPS && model.kept.len() > 30 && model.hidden.len() > 30 {
            break;
        }
        let number = random.usize(..SESSIONS);
        match random.u8(..100) {
            0..=7 => {
                let reach = [Reach::Everywhere, Reach::Project(number / 2), Reach::Session(number)][random.usize(..3)];
                let part = [0, 0, 1, 2][random.usize(..4)];
                let duration: &[&str] = if random.bool() { &["--duration", "1h"] } else { &[] };
                sandbox.run(&[&["pause"], &arguments(reach)[..], PARTS[part], duration].concat());
                model.pauses.insert((reach, part));
                (0..SESSIONS).for_each(|session| model.touch(session));
            }
            8..=15 => {
                let reach = [Reach::Everywhere, Reach::Project(number / 2), Reach::Session(number)][random.usize(..3)];
                sandbox.run(&[&["resume"], &arguments(reach)[..]].concat());
                model.pauses.retain(|(own, _)| *own != reach);
                model.switch_is_off &= reach != Reach::Everywhere;
                model.has_quit &= reach != Reach::Everywhere;
            }
            16..=20 => {
                sandbox.run(&["resume", "--all"]);
                (model.pauses, model.switch_is_off, model.has_quit) = (HashSet::new(), false, false);
            }
            21 => {
                quit(&sandbox);
                model.has_quit = true;
                model.pauses.insert((Reach::Everywhere, EVERYTHING));
                (0..SESSIONS).for_each(|session| model.touch(session));
            }
            22 => {
                sandbox.write(sandbox.config_dir.join("settings.json"), r#"{"CLAUDE_MEM_ENABLED": false}"#);
                model.switch_is_off = true;
                (0..SESSIONS).for_each(|session| model.touch(session));
            }
            23..=25 => sandbox.kill_worker(),
            26 => drop(sandbox.run(&["worker", "stop"])),
            _ => take_a_step_in(&sandbox, &sessions[number], number, &mut model, &mut random),
        }
    }
    sandbox.run(&["resume", "--all"]);
    sandbox.settle();

    assert!(
        model.kept.len() > 20 && model.hidden.len() > 20 && !sandbox.api.ours().is_empty(),
        "seed {seed} tried too little"
    );
    let log = sandbox.log();
    let miscounted: Vec<_> = model.kept.iter().filter(|marker| log.matches(*marker).count() != 1).collect();
    assert!(miscounted.is_empty(), "seed {seed}: not in the log exactly once: {miscounted:?}");
    sandbox.assert_nowhere(&["mkhidden"]);
}

/// `MEMLAMP_TEST_SEEDS=50` tries more.
fn interleave_in(hosts: [&'static str; SESSIONS], usual_seeds: u64) {
    let seeds = std::env::var("MEMLAMP_TEST_SEEDS").map_or(usual_seeds, |count| count.parse().unwrap());
    (1..=seeds).for_each(|seed| interleave(seed, hosts));
}

#[test]
fn no_paused_marker_is_kept_or_sent_and_every_other_is_logged_once() {
    interleave_in(["claude-code"; SESSIONS], 6);
}

#[test]
fn the_same_holds_in_codex() {
    interleave_in(["codex"; SESSIONS], 2);
}

#[test]
fn the_same_holds_in_opencode() {
    interleave_in(["opencode"; SESSIONS], 2);
}

#[test]
fn the_same_holds_with_all_three_hosts_at_once() {
    interleave_in(["claude-code", "codex", "opencode", "codex"], 1);
}
