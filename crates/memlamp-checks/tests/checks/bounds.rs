//! What checks may cost.

use memlamp_checks::{Action, History};

use super::*;

fn firing(checks: &CheckSet, action: Action, history: &History) -> Vec<String> {
    checks.firing(action, history).into_iter().map(|key| key.memory.clone()).collect()
}

#[test]
fn only_a_pattern_whose_literals_are_there_is_compiled() {
    let kinds = |n| {
        [
            format!(r"{{on: command, match: 'tool{n}\s+\w+'}}"),
            format!(r"{{on: command, match: '.*--flag{n}\b'}}"),
            format!(r"{{on: edit, path: '**/*.x{n}'}}"),
            format!(r"{{on: edit, match: '(?i)\bword{n}\b'}}"),
            format!("{{on: command, match: 'git push{n}|git pull{n}'}}"),
        ]
    };
    let (checks, history) = (set(&(100..140).flat_map(kinds).collect::<Vec<_>>()), History::default());
    assert_eq!(firing(&checks, Action::Call(&shell("cargo test && git pull100")), &history), ["4"]);
    assert!(firing(&checks, Action::Call(&replace("src/a.rs", "", "let a = 1;")), &history).is_empty());
    assert_eq!(checks.compiled_bytes(), 0);

    assert_eq!(firing(&checks, Action::Call(&shell("tool100 run")), &history), ["0"]);
    assert!((1..100_000).contains(&checks.compiled_bytes()));
}

#[test]
fn compiled_patterns_stay_within_their_memory() {
    let texts: Vec<_> = (10..26).map(|n| format!(r"{{on: command, match: 'tool{n} \w{{30}}'}}")).collect();
    let checks = set(&texts);
    for (index, n) in (10..26).enumerate() {
        let call = shell(&format!("tool{n} {}", "a".repeat(30)));
        assert_eq!(firing(&checks, Action::Call(&call), &History::default()), [index.to_string()]);
        assert!(checks.compiled_bytes() <= 4 << 20);
    }
}

#[test]
fn a_check_that_costs_too_much_does_not_fire_and_others_still_do() {
    // On such text, these patterns have too many states for an automaton.
    let noise = |length: usize| -> String {
        let bits = (0_u32..).flat_map(|n| format!("{:b}", n.wrapping_mul(2_654_435_761)).into_bytes());
        bits.take(length).map(char::from).collect()
    };
    let checks = set(&[
        "{on: finish, match: '1[01]{200}end'}",
        "{on: finish, match: end, unless: '0[01]{200}end'}",
        "{on: finish, match: end}",
    ]);
    let fired = |length| {
        let answer = format!("{}{}end", noise(length), "1".repeat(201));
        firing(&checks, Action::Finish { answer: &answer }, &History::default())
    };
    assert_eq!(fired(1_000), ["0", "1", "2"]);
    assert_eq!(fired(100_000), ["2"]);
}

#[test]
fn what_a_long_session_has_forgotten_stops_nothing() {
    let checks = set(&["on: command, match: git, unless_ran: make", "on: command, match: git, unless_edited: NEWS"]);
    let (mut history, push) = (History::default(), shell("git push"));
    history.record(&edit("NEWS"));
    history.record(&shell("make"));
    for n in 0..1_500 {
        history.record(&shell(&format!("echo {n} {} > ../tmp/{n}", "long ".repeat(400))));
    }
    assert!(format!("{history:?}").len() < 700_000);
    assert!(firing(&checks, Action::Call(&push), &history).is_empty());
    history.record(&edit("a.c"));
    assert_eq!(firing(&checks, Action::Call(&push), &history), ["0"]);
}
