//! Trying a check on logged turns.

use memlamp_checks::{Hit, LoggedTurn, Refusal, backtest};

use super::*;

fn turn(session: &str, calls: Vec<CallDetail>) -> LoggedTurn {
    LoggedTurn { session: session.into(), prompt: "go on".into(), calls, answer: Some("Done.".into()) }
}

#[test]
fn each_turn_has_one_hit_at_most_and_each_session_its_own_history() {
    let turns = [
        turn("a", vec![edit("a.c"), shell("make")]),
        turn("b", vec![edit("b.c"), shell("ls; git push -q"), shell("git push")]),
        turn("a", vec![shell("git push")]),
    ];
    let tried = backtest(&check("on: command, match: git push, unless_ran: make"), &turns, None);
    assert_eq!((tried.turns, tried.refusal), (3, None));
    assert_eq!(tried.hits, [Hit { turn: 1, call: Some(1), excerpt: "git push -q".into() }]);
    let tried = backtest(&check("on: finish, path: '*.c', unless_ran: make, enabled: false"), &turns, None);
    assert_eq!(tried.hits, [Hit { turn: 1, call: None, excerpt: "Done.".into() }]);
}

#[test]
fn a_check_that_fires_in_over_a_third_of_twenty_turns_is_refused() {
    let refusal = |firing: usize, all: usize| {
        let turns: Vec<_> =
            (0..all).map(|n| turn("a", vec![shell(if n < firing { "npm ci" } else { "ls" })])).collect();
        backtest(&check("on: command, match: npm"), &turns, None).refusal
    };
    assert_eq!([refusal(0, 50), refusal(19, 19), refusal(7, 21), refusal(150, 300)], [None, None, None, None]);
    assert_eq!(refusal(7, 20), Some(Refusal::TooOften { hits: 7, turns: 20 }));
    assert_eq!(refusal(200, 300), Some(Refusal::TooOften { hits: 100, turns: 200 }));
}

#[test]
fn a_relative_glob_must_fit_a_known_file() {
    let refusal =
        |text| backtest(&check(text), &[turn("a", vec![edit("new/a.c")])], Some(&["db/schema.sql".into()])).refusal;
    assert_eq!(refusal("on: edit, path: [db, '**/*.c', /etc/hosts]"), None);
    assert_eq!(refusal("on: edit, path: [db, '*.sql']"), Some(Refusal::UnknownGlob("*.sql".into())));
    assert_eq!(refusal("on: command, match: git, unless_edited: NEWS"), Some(Refusal::UnknownGlob("NEWS".into())));
}

#[test]
fn a_check_with_a_problem_is_refused_for_it() {
    let broken = memlamp_core::memory::Document::parse("---\nchecks: {on: tool}\n---\n").checks();
    assert_eq!(backtest(&broken[0], &[], None).refusal.unwrap().to_string(), "`on: tool` needs `match`");
}
