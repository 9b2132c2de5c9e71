//! When a check that fires may stop the agent, and what is counted.

use std::collections::HashSet;

use memlamp_checks::EventKind::{Heeded, Overruled, Stopped};
use memlamp_checks::{Event, EventKind, Session, Verdict};
use proptest::prelude::*;

use super::*;

fn kinds(events: &[Event]) -> Vec<EventKind> {
    events.iter().map(|event| event.kind).collect()
}

/// A batch of one call by the main agent.
fn attempt(session: &mut Session, checks: &CheckSet, call: &CallDetail) -> Verdict {
    let verdict = session.before_call(checks, None, call);
    if !verdict.holds() {
        session.after_call(call);
    }
    session.batch_ended(None);
    verdict
}

#[test]
fn a_heeded_check_is_armed_again_by_the_next_prompt() {
    let (checks, mut session) = (set(&["on: command, match: npm"]), Session::default());
    for _ in 0..2 {
        assert_eq!(kinds(&attempt(&mut session, &checks, &shell("npm ci")).events), [Stopped]);
        assert_eq!(attempt(&mut session, &checks, &shell("pnpm install")), Verdict::default());
        assert_eq!(kinds(&session.turn_ended()), [Heeded]);
        assert_eq!(session.prompt("go on"), []);
    }
}

#[test]
fn an_overruled_check_is_quiet_until_a_compaction() {
    let (checks, mut session, call) = (set(&["on: command, match: npm"]), Session::default(), shell("npm ci"));
    assert!(attempt(&mut session, &checks, &call).holds());
    let second = attempt(&mut session, &checks, &call);
    assert_eq!((second.holds(), kinds(&second.events)), (false, vec![Overruled]));
    assert_eq!(session.prompt("go on"), []);
    assert_eq!(attempt(&mut session, &checks, &call), Verdict::default());
    session.compacted();
    assert!(attempt(&mut session, &checks, &call).holds());
}

#[test]
fn a_batch_is_one_stop_and_each_agent_has_its_own() {
    let checks = set(&["on: command, match: npm", "on: command, match: git push"]);
    let (mut session, call) = (Session::default(), shell("npm test && git push"));
    let first = session.before_call(&checks, None, &call);
    assert_eq!((first.held_by.len(), kinds(&first.events)), (2, vec![Stopped, Stopped]));
    session.batch_ended(Some("other"));
    assert_eq!(session.before_call(&checks, None, &call), Verdict { events: Vec::new(), ..first });
    session.batch_ended(None);
    assert!(!session.before_call(&checks, None, &call).holds());
    assert!(session.before_call(&checks, Some("other"), &call).holds());
    // That agent never saw the rule, so it neither heeded nor overruled.
    assert_eq!(session.prompt("stop"), []);
}

#[test]
fn the_end_of_a_turn_is_held_once() {
    let checks = set(&["on: finish, path: src, unless_ran: make", "on: finish, match: sorry"]);
    let mut session = Session::default();
    attempt(&mut session, &checks, &edit("src/a"));
    assert_eq!(session.before_finish(&checks, "Done.", true).held_by[0].memory, "0");
    attempt(&mut session, &checks, &shell("make"));
    assert_eq!(session.before_finish(&checks, "Done, sorry.", true), Verdict::default());
    assert_eq!(kinds(&session.prompt("go on")), [Heeded]);

    assert!(session.before_finish(&checks, "No, sorry.", true).holds());
    let second = session.before_finish(&checks, "Still sorry.", true);
    assert_eq!((second.holds(), kinds(&second.events)), (false, vec![Overruled]));
}

#[test]
fn after_a_pause_only_checks_that_need_no_history_fire() {
    let checks = set(&[
        "on: command, match: git, unless_ran: make",
        "on: command, match: git, unless_edited: NEWS",
        "on: command, match: git, unless_asked: push",
        "on: command, match: git, path: a",
        "on: command, match: git",
        "on: edit, path: a",
    ]);
    let (mut session, call) = (Session::default(), shell("touch a; git push"));
    assert_eq!(attempt(&mut session, &checks, &call).held_by.len(), 6);
    session.paused();
    assert_eq!(session.prompt("a private matter"), []);
    let held: Vec<_> = attempt(&mut session, &checks, &call).held_by.into_iter().map(|key| key.memory).collect();
    assert_eq!(held, ["4", "5"]);
    assert!(!format!("{session:?}").contains("private"));
}

#[test]
fn an_agent_can_insist_even_if_the_end_of_its_batch_is_missed() {
    let (checks, mut session) = (set(&["on: command, match: npm"]), Session::default());
    let mut holds = |line| session.before_call(&checks, None, &shell(line)).holds();
    assert_eq!(["npm a", "npm b", "npm c", "npm c", "npm c"].map(&mut holds), [true, true, true, true, false]);
}

#[test]
fn a_held_finish_after_which_nothing_happens_is_not_heeded() {
    let (checks, mut session) = (set(&["on: finish, match: sorry"]), Session::default());
    assert!(!session.before_finish(&checks, "sorry", false).holds());
    assert!(session.before_finish(&checks, "sorry", true).holds());
    assert_eq!(session.prompt("go on"), []);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn an_agent_can_always_insist_and_no_stop_is_counted_twice(steps in prop::collection::vec((0..7, any::<bool>()), 0..60)) {
        let checks = set(&["on: command, match: npm", "on: finish, match: sorry"]);
        let (mut session, call) = (Session::default(), shell("npm ci"));
        let (mut open, mut finishes_held) = (HashSet::new(), 0);
        for (step, is_subagent) in steps {
            let subagent = is_subagent.then_some("other");
            let mut events = Vec::new();
            match step {
                0 => (events, finishes_held) = (session.prompt("go on"), 0),
                1 => events = session.before_call(&checks, subagent, &call).events,
                2 => {
                    events = session.before_call(&checks, subagent, &call).events;
                    session.batch_ended(subagent);
                    let again = session.before_call(&checks, subagent, &call);
                    prop_assert!(!again.holds());
                    events.extend(again.events);
                }
                3 => session.batch_ended(subagent),
                4 => {
                    let verdict = session.before_finish(&checks, "sorry", true);
                    finishes_held += usize::from(verdict.holds());
                    events = verdict.events;
                }
                5 => events = session.turn_ended(),
                _ => session.compacted(),
            }
            prop_assert!(finishes_held <= 1);
            for Event { kind, check, subagent } in events {
                if kind == Stopped {
                    open.insert((check, subagent));
                } else {
                    prop_assert!(open.remove(&(check, subagent)));
                }
            }
        }
    }
}
