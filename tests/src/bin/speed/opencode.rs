//! How long OpenCode waits for the plugin at each event, the hook program included.

use fastrand::Rng;
use memlamp_tests::{Output, opencode_program};
use serde_json::{Value, json};

use crate::samples::{Samples, against};
use crate::stores::Store;
use crate::texts;

const TURNS: usize = 150;
const TARGET: f64 = 5.0;

pub fn measure(store: &Store) {
    let (sandbox, mut random) = (&store.sandbox, Rng::with_seed(2));
    let turn = |_| {
        let [asked, read, named] = [(); 3].map(|()| store.subject(&mut random));
        json!({
            "prompt": asked.prompt(&mut random),
            "file": sandbox.repo.join(read.file()),
            "command": format!("npx vitest run {} 2>&1 | tail -40", named.file()),
            "output": texts::output(&mut random, 2_000) + &named.error(),
        })
    };
    let [script, turns] = ["speed.js", "turns.json"].map(|name| sandbox.home.join(name));
    sandbox.write(&script, include_str!("opencode.js"));
    sandbox.write(&turns, Value::from_iter((0..TURNS).map(turn)).to_string());
    sandbox.run(&["hosts", "on", "opencode"]);
    // With this variable, OpenCode's program is the plain Bun that it is built on.
    let mut bun = sandbox.command(opencode_program());
    bun.env("BUN_BE_BUN", "1").arg(script).arg(sandbox.opencode_dir().join("plugins/memlamp.js")).arg(turns);
    let mut samples = Samples::default();
    for line in Output::of(&mut bun, b"").success().lines() {
        let (name, elapsed): (String, f64) = serde_json::from_str(line).unwrap();
        samples.add(&name, elapsed);
    }
    println!("\n| OpenCode's plugin | Median, ms | p99, ms |\n|---|---|---|");
    for name in samples.names() {
        let median = samples.median(name);
        println!("| {name} | {median:.2}{} | {:.2} |", against(median, TARGET), samples.percentile(name, 99));
    }
}
