//! What ten turns cost in calls and bytes, through the real client, drafting from the log.

use fastrand::Rng;
use memlamp_tests::{Reply, Sandbox};

use crate::samples::against;
use crate::texts::{self, Subject};

pub fn measure() {
    let (sandbox, mut random) = (Sandbox::with_client(), Rng::with_seed(8));
    sandbox.set("draft.source", "log");
    let session = sandbox.session("ten-turns");
    for turn in 0..10 {
        let prompt = Subject(turn).prompt(&mut random);
        sandbox.api.judge([if turn % 5 == 2 { Reply::update("a fact") } else { Reply::skip() }]);
        sandbox.api.drafter([Reply::write(&format!("fact{turn}"), "project", "A fact worth keeping", &prompt)]);
        session.prompt(&prompt);
        (0..8).for_each(|_| drop(session.bash("npx vitest run", &texts::output(&mut random, 2_048))));
        session.stop(&texts::prose(&mut random, 150));
        sandbox.settle();
    }
    assert_eq!(sandbox.column(&["list"], "name").len(), 2);
    let (calls, kilobytes) =
        (sandbox.api.received().len(), sandbox.api.received().iter().map(|r| r.raw.len()).sum::<usize>() as f64 / 1e3);
    println!(
        "Ten turns: {calls} model calls{}, {kilobytes:.0} KB of requests{}",
        against(calls as f64, 14.0),
        against(kilobytes, 150.0)
    );
}
