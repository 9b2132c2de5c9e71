//! Codex and OpenCode as hosts, through the real clients, and the clients that are not hosts.

mod codex;
mod connecting;
mod old_sessions;
mod opencode;
mod strangers;

use memlamp_tests::{Reply, Sandbox};

const INIT: &[&str] = &["init", "--no-model"];
const CORRECTION: &str = "use pnpm here, never npm";

/// A judge and a drafter that make a rule with a check out of [`CORRECTION`], once.
fn expect_correction(sandbox: &Sandbox) {
    let content = "---\nname: use-pnpm\ndescription: Use pnpm here, never npm\nmetadata:\n  type: feedback\n  checks:\n    \
        - {on: command, match: 'npm install'}\n---\nUse pnpm here, never npm.\n";
    let write = serde_json::json!({"write": [{"name": "use-pnpm.md", "content": content, "quote": CORRECTION}]});
    sandbox.api.judge([Reply::update("The user wants pnpm"), Reply::skip()]).drafter([Reply::json(write)]);
}

/// One memory for each moment of recall, which its text names, and two checks.
fn remember_one_of_each(sandbox: &Sandbox) {
    for arguments in [
        &["Pinned: answer briefly", "--priority", "always"][..],
        &["Scoped: tokens rotate", "--why", "The wombat said so", "--scope", "src/auth.ts"],
        &["Invoices are rounded with bankers rounding", "--why", "The numbat said so", "--layer", "technical"],
        &[
            "When ls cannot access quokka.lock: No such file or directory\n\nRun the dingo script.",
            "--layer",
            "technical",
        ],
        &["No logging", "--check", r"on: edit, path: 'src/**', match: 'console\.log'"],
        &["Never drop tables", "--check", "on: command, match: 'touch dropped'"],
    ] {
        sandbox.run(&[&["remember"], arguments].concat());
    }
}

fn patch(file: &str, line: &str) -> String {
    format!("*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch")
}
