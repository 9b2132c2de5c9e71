//! Redaction, private text, and the bounds on what the log keeps.

use memlamp_tests::{API_KEY, Caller, Mcp, Output, Reply, Sandbox, assert_has, assert_lacks, wait_until};
use serde_json::json;

#[test]
fn a_key_is_in_no_file_and_no_request_wherever_it_appears() {
    let sandbox = Sandbox::new();
    sandbox.set("privacy.patterns", r"ACME-\d{6}");
    let keys: Vec<_> = (0..9).map(|n| format!("ghp_{}", format!("k{n}Q").repeat(12))).collect();
    sandbox.write("CLAUDE.md", format!("Deploy with {}", keys[0]));
    let summary = json!({"verdict": "UPDATE", "save": keys[1], "summary": {"learned": keys[2]}});
    let draft = Reply::write("deploy", "project", &format!("Deploys use {}", keys[3]), "the deploy token is");
    sandbox.api.judge([Reply::json(summary)]).drafter([draft]);

    let session = sandbox.session("s").with("ANTHROPIC_AUTH_TOKEN", "plainlookingsessionkey");
    session.prompt(&format!(
        "the deploy token is {} for customer ACME-123456 at 9fceb02d0ae598e95dc970b74767f19372d61af8",
        keys[4]
    ));
    session.bash(&format!("curl -H 'X: {}'", keys[5]), &format!("{}\n{API_KEY}\nplainlookingsessionkey", keys[6]));
    session.after(
        "mcp__db__connect",
        json!({"config": {"password": "swordfishpie"}}),
        json!([{"type": "text", "text": "ok"}]),
    );
    session.stop(&format!("I used {}", keys[7]));
    assert_eq!(sandbox.settle()[0]["state"], "updated");
    Mcp::start(&sandbox).call("remember", json!({"text": format!("The other token is {}", keys[8])}));

    assert_has!(sandbox.log(), "for customer [redacted] at 9fceb02d0ae598e95dc970b74767f19372d61af8");
    sandbox.assert_nowhere(&keys.iter().map(|key| &key[4..]).collect::<Vec<_>>());
    sandbox.assert_nowhere(&[API_KEY, "ACME-123456", "plainlookingsessionkey", "swordfishpie"]);
}

#[test]
fn the_contents_of_secret_files_are_not_kept() {
    let sandbox = Sandbox::new();
    let (session, file) = (sandbox.session("s"), sandbox.repo.join(".env.local"));
    session.prompt("check the configuration");
    session.after("Read", json!({"file_path": file}), json!({"type": "text", "file": {"content": "COLOUR=vicunaone"}}));
    session.after("Write", json!({"file_path": file, "content": "COLOUR=vicunatwo"}), json!({}));
    session.bash("cd app && cat .env | sort", "COLOUR=vicunathree");
    session.bash("cat > .env <<EOF\nCOLOUR=vicunafour\nEOF", "");
    session.bash("grep -r COLOUR .", "./.env:COLOUR=vicunafive");
    session.bash("cat .env.example", "COLOUR=an example");
    session.stop("Checked.");
    sandbox.settle();
    assert_has!(sandbox.log(), ".env.local [contents not kept]");
    assert_has!(sandbox.log(), "COLOUR=an example");
    sandbox.assert_nowhere(&["vicuna"]);
}

#[test]
fn private_text_is_dropped_and_a_wholly_private_prompt_hides_its_turn() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.prompt("keep <Private>koalaone</PRIVATE>this <private>koalatwo\nto the end");
    session.bash("cat notes", &format!("{0} <private>{0} koalathree", "filler ".repeat(20_000)));
    session.stop("fine");
    assert_has!(session.prompt(" <private>koalafour</private>\n").message(), "This turn is private");
    session.bash("echo koalafive", "");
    session.stop("koalasix");
    session.turn("public again", "yes");
    sandbox.settle();
    assert_eq!(sandbox.column(&["log", "--kind", "prompt"], "text"), ["public again", "keep this "]);
    sandbox.assert_nowhere(&["koala"]);
}

#[test]
fn huge_output_keeps_its_head_and_tail_and_images_are_left_out() {
    let sandbox = Sandbox::new();
    let (session, image) = (sandbox.session("s"), "iVBORw0KGgoAAAANSUhEUg".repeat(50_000));
    session.prompt("look");
    session.bash("cat big.log", &format!("the head {} the tail", "line of output\n".repeat(700_000)));
    session.after("Read", json!({"file_path": "a.png"}), json!({"type": "image", "file": {"base64": image}}));
    session.after("mcp__x__shot", json!({}), json!([{"type": "image", "source": {"data": image}}]));
    session.bash("base64 a.png", &image);
    session.stop("Seen.");
    sandbox.settle();
    let log = sandbox.log();
    assert!(log.len() < 4_000 && log.contains("the head") && log.contains("the tail"), "{log}");
    assert!(sandbox.api.from(Caller::Judge)[0].raw.len() < 12_000);
    sandbox.assert_nowhere(&["iVBORw0KGgo"]);
}

fn database_size(sandbox: &Sandbox) -> usize {
    Sandbox::files(&sandbox.data.join("db")).values().map(Vec::len).sum()
}

#[test]
fn the_log_shrinks_when_its_time_or_size_is_up_and_memories_stay() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    sandbox.set("recall.prompts", "false");
    sandbox.run(&["remember", "Deploys go out on Tuesdays"]);
    let session = sandbox.session("s");
    let megabyte: String = (0..170_000).map(|number| format!("w{} ", number % 9_973)).collect();
    for number in 0..1_000 {
        let (mut command, payload) =
            session.hook_command("UserPromptSubmit", json!({"prompt": format!("promptnumber{number}x TEXT")}));
        Output::of(&mut command, payload.replace("TEXT", &megabyte).as_bytes()).success();
    }
    session.end();
    sandbox.run(&["log", "promptnumber1x"]);
    let full = database_size(&sandbox);
    assert!((30 << 20..100 << 20).contains(&full), "{full}");

    sandbox.set("log.max_megabytes", "2");
    wait_until("the log to fit its cap", || database_size(&sandbox) < 2 << 20);
    assert_has!(sandbox.log(), "promptnumber999x");
    assert_lacks!(sandbox.kept_and_sent(), "promptnumber1x");

    sandbox.run(&["worker", "stop"]);
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    database.execute("UPDATE events SET logged = logged - 91 * 86400000", []).unwrap();
    drop(database);
    sandbox.start_worker();
    wait_until("the old rows to go", || database_size(&sandbox) < 400 << 10);
    assert!(Sandbox::files(&sandbox.data.join("logs")).values().map(Vec::len).sum::<usize>() < 10 << 10);
    sandbox.assert_nowhere(&["promptnumber"]);
    assert_eq!(sandbox.column(&["list"], "description"), ["Deploys go out on Tuesdays"]);
    sandbox.run(&["undo"]);
}

#[test]
fn a_log_setting_that_cannot_be_read_expires_nothing_until_it_is_corrected() {
    let sandbox = Sandbox::new();
    sandbox.set("log.retention_days", "365");
    sandbox.session("s").turn("some old work", "done");
    sandbox.settle();
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    database.execute("UPDATE events SET logged = logged - 200 * 86400000", []).unwrap();
    drop(database);

    let file = sandbox.data.join("config.toml");
    let mistyped = std::fs::read_to_string(&file).unwrap().replace("retention_days = 365", "retention_days = \"2y\"");
    sandbox.write(&file, mistyped);
    assert_has!(sandbox.status()["problems"], "log.retention_days");
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_has!(sandbox.log(), "some old work");
    sandbox.set("log.retention_days", "100");
    wait_until("the rows to go", || sandbox.log().is_empty());
}
