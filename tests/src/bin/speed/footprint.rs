//! Starting from cold, and how much memory and disk memlamp takes.

use std::time::Duration;

use fastrand::Rng;
use memlamp_tests::{HookOutput, Mcp, Sandbox, Session, program};
use serde_json::json;

use crate::samples::{Samples, against, time};
use crate::stores::Store;

pub fn let_model_go(sandbox: &Sandbox) {
    sandbox.set("recall.model_idle_seconds", "1");
    std::thread::sleep(Duration::from_secs(3));
    sandbox.set("recall.model_idle_seconds", "900");
}

pub fn measure_cold(store: &Store) {
    let (sandbox, mut random, mut samples) = (&store.sandbox, Rng::with_seed(6), Samples::default());
    let mut complete = 0;
    for number in 0..7 {
        let [cold, warm] =
            ["cold", "warm"].map(|name| Session::new(sandbox, &format!("{name}-{number}"), &sandbox.repo));
        let mut timed = |name, event, fields| {
            let (mut command, payload) = cold.hook_command(event, fields);
            let (elapsed, output) = time(&mut command, &payload);
            samples.add(name, elapsed);
            HookOutput(serde_json::from_str(&output).unwrap_or_default())
        };
        sandbox.run(&["worker", "stop"]);
        let start =
            timed("Cold worker to its answer at a session's start", "SessionStart", json!({"source": "startup"}));
        assert!(!start.context().is_empty(), "the session's start got no answer");
        std::thread::sleep(Duration::from_secs(2));
        let_model_go(sandbox);
        let prompt = store.subject(&mut random).prompt(&mut random);
        let first = timed("First prompt after the model was released", "UserPromptSubmit", json!({"prompt": prompt}));
        warm.start("startup");
        complete += usize::from(first.context() == warm.prompt(&prompt).context());
    }
    println!();
    for name in samples.names() {
        println!("{name}: {:.0} ms{}", samples.median(name), against(samples.median(name), 100.0));
    }
    println!("First prompts that got what a later one gets: {complete} of 7{}", against(7.0 - complete as f64, 0.0));
}

/// A worker that has never seen a folder of 20,000 memories must still answer the first prompt before its deadline.
pub fn measure_huge() {
    let (store, mut random) = (Store { sandbox: Sandbox::new(), memories: 20_000 }, Rng::with_seed(8));
    store.sandbox.install_model();
    store.write_memories(&mut random);
    store.sandbox.run(&["worker", "stop"]);
    let (session, start) = (Session::new(&store.sandbox, "huge", &store.sandbox.repo), std::time::Instant::now());
    let timed = |event, fields| {
        let (mut command, payload) = session.hook_command(event, fields);
        time(&mut command, &payload)
    };
    println!("\n## 20,000 memories and a cold worker\n");
    let (elapsed, _) = timed("SessionStart", json!({"source": "startup"}));
    println!("Session start: {elapsed:.0} ms{}", against(elapsed, 1_000.0));
    let prompt = json!({"prompt": store.subject(&mut random).prompt(&mut random)});
    let (elapsed, mut output) = timed("UserPromptSubmit", prompt.clone());
    println!("First prompt: {elapsed:.0} ms{}", against(elapsed, 250.0));
    while !output.contains("may bear on") && start.elapsed() < Duration::from_secs(60) {
        output = timed("UserPromptSubmit", prompt.clone()).1;
    }
    println!("Until a prompt brings memories: {:.1} s", start.elapsed().as_secs_f64());
}

pub fn resident_megabytes(pid: u64) -> f64 {
    megabytes(pid, "VmRSS:")
}

pub fn megabytes(pid: u64, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}

pub fn measure_memory(store: &Store) {
    let (sandbox, mut random) = (&store.sandbox, Rng::with_seed(7));
    sandbox.run(&["worker", "stop"]);
    let worker = sandbox.start_worker();
    std::thread::sleep(Duration::from_secs(2));
    let started = resident_megabytes(worker);
    let mut servers: Vec<_> = (0..8).map(|_| Mcp::start(sandbox)).collect();
    for (number, server) in servers.iter_mut().enumerate() {
        let (session, subject) = (sandbox.session(&format!("open-{number}")), store.subject(&mut random));
        session.prompt(&subject.prompt(&mut random));
        session.before_reading(&subject.file());
        session.stop("Done.");
        server.call("recall", json!({"query": subject.prompt(&mut random)}));
    }
    sandbox.settle();
    std::thread::sleep(Duration::from_secs(2));
    let (loaded, servers_sum) =
        (resident_megabytes(worker), servers.iter().map(|mcp| resident_megabytes(mcp.pid())).sum::<f64>());
    let_model_go(sandbox);
    let programs =
        ["memlamp", "memlamp-hook", "memlamp-tray"].map(|name| program(name).metadata().unwrap().len() as usize);
    let installed =
        programs.into_iter().chain(Sandbox::files(&sandbox.data.join("models")).values().map(Vec::len)).sum::<usize>();
    println!();
    for (name, figure, target) in [
        ("Worker, started and idle", started, 20.0),
        ("Worker, idle again after use", resident_megabytes(worker), 20.0),
        ("Worker with the model loaded", loaded, 80.0),
        ("MCP server", servers_sum / 8.0, 10.0),
        ("Worker and eight sessions' MCP servers", loaded + servers_sum, 200.0),
        ("Installed, with the model", installed as f64 / f64::from(1 << 20), 80.0),
    ] {
        println!("{name}: {figure:.1} MB{}", against(figure, target));
    }
}
