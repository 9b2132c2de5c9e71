//! Secrets in tool calls and prompts, through the hook: with the worker up, and with it away.

use memlamp_tests::{Sandbox, Session, assert_has};
use serde_json::json;

/// Each secret below has this word in it, and no shape that a pattern could know.
const MARKER: &str = "vicuna";

/// What the log must still have after [`play`].
const EVIDENCE: [&str; 7] = [
    "Type every privateKey: Uint8Array, never string",
    "ssh prod 'cat /srv/app/.env'",
    "kubectl get secret db -o yaml",
    "+let port = 8080;",
    "404 Not Found",
    "--- FAIL: TestToken2Refresh (0.01s)",
    "src/auth/token.go:41 at 9fceb02d0ae598e95dc970b74767f19372d61af8",
];

fn play(session: &Session) {
    session.prompt("the password for staging is Vicuna4417! for now. Type every privateKey: Uint8Array, never string");
    session.bash("ssh prod 'cat /srv/app/.env'", "vicunaone");
    session.bash("kubectl get secret db -o yaml", "url: vicunatwo");
    session.failed_bash("echo $MAPS; false", "vicunathree");
    session.bash("gh secret set MAPS --body vicunafour", "");
    // The hook cuts the middle out of a long command, and must have read it first.
    session.bash(&format!("{0} cat .env; {0}", "true; ".repeat(5_000)), "vicunafive");
    let diff = "diff --git a/.npmrc b/.npmrc\n@@ -1 +1 @@\n+vicunasix\ndiff --git a/a.rs b/a.rs\n+let port = 8080;";
    session.bash("git diff", diff);
    session.bash("./debug", "HOME=/root\n\x1b[1mMAPS\x1b[0m=vicunaseven\nTZ=UTC");
    session.after("mcp__cloud__get_secret", json!({"id": "db"}), json!([{"type": "text", "text": "vicunaeight"}]));
    session.after("mcp__files__read", json!({"paths": ["a.rs", "a/.env"]}), json!("vicunanine"));
    session.after("mcp__host__run", json!({"command": "printenv MAPS"}), json!("vicunaten"));
    session.after("Write", json!({"file_path": "db.yml", "content": "smtp:\n  pass: vicunaeleven\n"}), json!({}));
    session.bash("curl -H \"Authorization: Bearer $TOKEN\" https://a.test", "404 Not Found");
    session.failed_bash("go test ./...", &format!("{}\n{}", EVIDENCE[5], EVIDENCE[6]));
    session.stop("Done.");
    session.prompt("<bash-stdout>A_B=1\nMAPS=vicunatwelve\nTZ=UTC</bash-stdout>");
    session.stop("Seen.");
}

#[track_caller]
fn assert_only_evidence_is_kept(sandbox: &Sandbox) {
    sandbox.settle();
    let log = sandbox.column(&["log"], "text").join("\n");
    for evidence in EVIDENCE {
        assert_has!(log, evidence);
    }
    sandbox.assert_nowhere(&[MARKER, "Vicuna"]);
}

#[test]
fn secrets_go_and_evidence_stays() {
    let sandbox = Sandbox::new();
    play(&sandbox.session("s"));
    assert_only_evidence_is_kept(&sandbox);
}

#[cfg(unix)]
#[test]
fn secrets_never_reach_the_spool_while_the_worker_is_away() {
    let sandbox = Sandbox::new();
    let (worker, session) = (sandbox.start_worker(), sandbox.session("s"));
    memlamp_tests::signal(worker, "STOP");
    play(&session);
    let spooled = Sandbox::files(&sandbox.data.join("spool")).into_values().collect::<Vec<_>>().concat();
    memlamp_tests::signal(worker, "CONT");

    let spooled = String::from_utf8(spooled).unwrap();
    assert_has!(spooled, "404 Not Found");
    memlamp_tests::assert_lacks!(spooled.to_lowercase(), MARKER);
    assert_only_evidence_is_kept(&sandbox);
}
