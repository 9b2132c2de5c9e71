//! The checks that every tenth memory has, and the first hook that meets them after the worker has been idle.

use memlamp_tests::Session;
use serde_json::json;

use crate::footprint::let_model_go;
use crate::samples::{Samples, against, time};
use crate::stores::Store;

/// The first memory's check holds this.
pub const FORBIDDEN: &str = "release0 --force";
const DEADLINE_MS: f64 = 250.0;

/// Lines for the frontmatter of the memory with this number. Several kinds match the benchmark's own calls, and are
/// excused only by a later key, so that they are evaluated in full.
pub fn frontmatter(number: usize) -> String {
    if !number.is_multiple_of(10) {
        return String::new();
    }
    let check = match number / 10 % 10 {
        0 => format!("on: command, match: 'release{number} .*--force'"),
        1 => format!(r"on: command, match: 'npx (jest|mocha{number})\b'"),
        2 => format!("on: command, match: 'git push origin v{number}', unless_ran: 'npx vitest'"),
        3 => format!("on: command, match: 'npx vitest', unless: 'run |--seed {number}'"),
        4 => format!(r"on: edit, path: 'src/**/*.ts', match: '\blegacy{number}\('"),
        5 => format!("on: edit, path: ['gen{number}/**', '**/*.lock{number}']"),
        6 => format!(r"on: edit, match: '(?i)fixme-{number}\b'"),
        7 => format!("on: tool, match: 'create_issue', unless: 'project: P{number}'"),
        8 => format!("on: finish, path: 'db{number}/**', unless_ran: 'make migrate'"),
        _ => format!("on: finish, match: 'should (now )?work{number}', unless_asked: 'guess'"),
    };
    format!("\n  checks:\n    - {{{check}}}")
}

pub fn measure_after_idle(store: &Store) {
    let (sandbox, mut samples, mut held) = (&store.sandbox, Samples::default(), 0);
    for number in 0..7 {
        let session = Session::new(sandbox, &format!("idle-{number}"), &sandbox.repo);
        session.start("startup");
        session.prompt("ship it");
        let_model_go(sandbox);
        let call = json!({"tool_name": "Bash", "tool_input": {"command": FORBIDDEN}});
        let (mut command, payload) = session.hook_command("PreToolUse", call);
        let (elapsed, output) = time(&mut command, &payload);
        samples.add("idle", elapsed);
        held += usize::from(output.contains("\"deny\""));
        session.end();
    }
    let (median, slowest) = (samples.median("idle"), samples.percentile("idle", 100));
    println!(
        "\nFirst check of {} after an idle worker: median {median:.0} ms, slowest {slowest:.0} ms{}, held {held} of 7{}",
        store.memories / 10,
        against(slowest, DEADLINE_MS),
        if held < 7 { " MISSED (7)" } else { "" }
    );
}
